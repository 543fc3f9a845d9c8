//! The catalogue, and calls made through the owner API.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use ts_rs::TS;

use crate::policy::Finding;
use crate::{AgentName, Error, Timestamp};

/// The query of the routes that reply with a [`CatalogueView`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CatalogueFilter {
    /// Whose policies to show.
    pub agent: Option<AgentName>,
    /// Only the tool of this name.
    pub tool: Option<String>,
    /// Definitions are most of the reply. This leaves them out, except where a change waits for review.
    pub brief: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ToolView {
    pub name: String,
    pub description: Option<String>,
    /// The server's claim.
    pub read_only: bool,
    /// For the agent named in the query, or for any agent with no override.
    #[serde(flatten)]
    pub decided: Finding,
    /// What agents see. Absent for a new tool, which is withheld.
    pub accepted: Option<Value>,
    /// What the server says now, where that waits for review.
    pub pending: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct CatalogueView {
    /// New and changed ones first, then by name.
    pub tools: Vec<ToolView>,
    pub instructions: Option<String>,
    pub pending_instructions: Option<String>,
    pub resources: Vec<Value>,
    pub templates: Vec<Value>,
    pub prompts: Vec<Value>,
    pub resources_policy: Finding,
    pub prompts_policy: Finding,
    pub listed_at: Option<Timestamp>,
    /// Why the last listing changed nothing.
    pub failure: Option<Error>,
    /// Names this set of pending changes.
    pub review: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct AcceptChanges {
    /// Absent: every change, the instructions too.
    pub tools: Option<Vec<String>>,
    pub instructions: bool,
    /// The catalogue's `review` as the owner saw it. If the server has changed more since, nothing is accepted.
    pub review: Option<String>,
}

/// The reply is the tool's result as the server wrote it.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct CallTool {
    pub tool: String,
    #[serde(default)]
    #[ts(as = "Option<Value>")]
    pub arguments: Option<Box<RawValue>>,
    /// Absent: the owner's own call, which needs proof and obeys `deny`.
    #[serde(default)]
    pub agent: Option<AgentName>,
    #[serde(default)]
    pub directory: Option<String>,
}

/// The reply is the result of `resources/read` as the server wrote it.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ReadResource {
    pub uri: String,
}
