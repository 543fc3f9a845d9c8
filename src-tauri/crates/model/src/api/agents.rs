//! Attachments, and the entries that agents read.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::AgentName;
use crate::connection::Start;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Attach {
    pub agent: AgentName,
    /// Names or ids.
    pub connections: Vec<String>,
    /// Absent: as it is already, else ask before writes.
    #[serde(default)]
    pub start: Option<Start>,
    /// Give HTTP entries, each with a new key.
    #[serde(default)]
    pub http: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Detach {
    pub agent: AgentName,
    /// Names or ids.
    pub connections: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Export {
    pub agent: AgentName,
    /// Issues a new key for each connection, valid until it is detached.
    #[serde(default)]
    pub http: bool,
}

/// An agent's server entries. They hold no token.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Entries {
    pub agent: AgentName,
    /// `{"mcpServers": {...}}`.
    pub config: Value,
    /// Things that the owner should know, each a sentence.
    pub notes: Vec<String>,
}
