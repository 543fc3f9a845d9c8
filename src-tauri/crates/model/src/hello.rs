//! The first line that a bridge sends on the agent socket. The broker answers with one line, a
//! `Result` as JSON, and JSON-RPC lines follow in both directions. Each of the broker's starts with the id
//! that it answers, if any, and a tab, so that the bridge need not parse it.

use serde::{Deserialize, Serialize};

use crate::{AgentName, RunId};

/// The form of [`Hello`] and of what follows it.
pub const BRIDGE_PROTOCOL: u32 = 1;

/// The bridge's last line, when its input has closed and it waits only for open answers.
pub const GOODBYE: &str = "\"goodbye\"";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    pub lanyard: u32,
    /// An older broker makes way for the bridge to start its own.
    pub version: String,
    /// A name or an id.
    pub connection: String,
    pub agent: AgentName,
    /// The same after a broker restart.
    pub run: RunId,
    pub directory: Option<String>,
    /// The agent's `initialize` request, when a broker before this one answered it.
    pub handshake: Option<String>,
}
