//! What the vault remembers of a runtime's file. Entries carry no marker, so this is how Lanyard finds its own.

use serde::{Deserialize, Serialize};

use crate::{AgentName, ConnectionId, ConnectionName, Secret, Timestamp, exposed};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuntimeFile {
    pub placed: Vec<Placed>,
    pub originals: Vec<Original>,
    pub way_back: Option<WayBack>,
}

/// Where an entry is in its file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    /// The keys that lead to the map of servers.
    pub section: Vec<String>,
    pub name: String,
}

/// An entry that Lanyard wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placed {
    pub agent: AgentName,
    pub connection: ConnectionId,
    pub slot: Slot,
    /// The digest of an HTTP entry's key.
    pub key: Option<String>,
    /// How long the entry has the runtime wait for a call.
    pub timeout_seconds: Option<u32>,
}

/// The person's own entry, which an import replaces and its undo puts back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original {
    pub connection: ConnectionId,
    /// The connection's, for when it has been removed.
    pub name: ConnectionName,
    /// Absent for a file that is no runtime's, which is never edited.
    pub agent: Option<AgentName>,
    pub slot: Slot,
    #[serde(serialize_with = "exposed")]
    pub json: Secret,
    /// As it was written, with its comments.
    #[serde(serialize_with = "exposed")]
    pub text: Secret,
    /// It stays in the file until the connection works.
    pub waiting: bool,
    /// Where Lanyard's entry goes then. Absent for an entry that is switched off.
    pub successor: Option<Successor>,
    /// The only tools that it let through.
    pub only_tools: Option<Vec<String>>,
    /// The agent had the connection before, and keeps it after an undo.
    pub was_attached: bool,
    pub imported_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Successor {
    pub file: String,
    pub section: Vec<String>,
    pub command: String,
}

/// From the file as Lanyard last wrote it, back to the person's own bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WayBack {
    /// Of what Lanyard wrote.
    pub digest: String,
    /// The lengths of the start and the end that both have in common.
    pub kept: (usize, usize),
    /// What was between them. Absent when there was no file.
    #[serde(serialize_with = "exposed")]
    pub middle: Option<Secret>,
    /// What it had before a key made it private.
    pub mode: Option<u32>,
    /// How many folders were made for it.
    pub folders: usize,
}

impl RuntimeFile {
    pub fn is_empty(&self) -> bool {
        self.placed.is_empty() && self.originals.is_empty()
    }
}

impl Slot {
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.section.iter().chain([&self.name]).map(String::as_str)
    }
}

impl Placed {
    pub fn is_for(&self, agent: &AgentName, connection: &ConnectionId) -> bool {
        self.agent == *agent && self.connection == *connection
    }
}
