//! Runtimes, attachments, and the entries that agents read.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::connection::Start;
use crate::{AgentName, ConnectionId, ConnectionName, Error, RunId};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Attach {
    /// A runtime's name edits its file, and `<runtime>@<absolute folder>` that of one project.
    pub agent: AgentName,
    /// Names or ids.
    pub connections: Vec<String>,
    /// Absent: as it is already, else ask before writes.
    #[serde(default)]
    pub start: Option<Start>,
    /// Give HTTP entries, each with a new key.
    #[serde(default)]
    pub http: bool,
    /// Open a socket that serves this agent only, and edit no file.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub socket: bool,
    /// Edit no file and issue no key: for changing only `start`.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub keep_entries: bool,
    /// The runtime's file, where it is not in the usual place. An absolute path.
    #[serde(default)]
    #[ts(optional)]
    pub file: Option<String>,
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
    /// The runtime whose form to use. Absent: `{"mcpServers": {...}}`.
    #[serde(default)]
    #[ts(optional)]
    pub format: Option<String>,
}

/// Mends all of one agent's drift.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Repair {
    pub agent: AgentName,
}

/// An agent's server entries. They hold no token.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Entries {
    pub agent: AgentName,
    /// `{"mcpServers": {...}}`, unless a format was asked for.
    pub config: Value,
    /// The same as a snippet to copy, in the format's own syntax.
    pub text: String,
    /// Empty when no file was edited.
    pub changes: Vec<FileChange>,
    /// The agent's own socket, when one was asked for.
    pub socket: Option<SocketMount>,
    /// Things that the owner should know, each a sentence.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SocketMount {
    /// On this machine. Its folder holds nothing else.
    pub path: String,
    /// Where the entries expect it.
    pub inside: String,
    /// Arguments for `docker run` and its kin.
    pub mount: String,
    /// Arguments for `ssh`.
    pub forward: String,
}

/// What was done to runtimes' files or, from a preview, what would be.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Edits {
    pub changes: Vec<FileChange>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct FileChange {
    pub path: String,
    /// The entries that go, in the file's syntax. Secrets are shown as `***`.
    pub removed: String,
    /// The entries that come, likewise.
    pub added: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct RuntimeView {
    /// Its name as an agent and as a format, such as `claude-code`.
    pub name: AgentName,
    pub title: String,
    pub installed: bool,
    /// The user's file, which need not exist.
    pub file: String,
    pub has_projects: bool,
    pub takes_http: bool,
}

/// An installed runtime, or any agent that has an attachment.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct AgentView {
    pub agent: AgentName,
    /// Absent for a name that the owner picked, which gets a snippet.
    pub runtime: Option<RuntimeView>,
    pub project: Option<String>,
    /// The file that attaching edits.
    pub file: Option<String>,
    /// Why that file cannot be read.
    pub problem: Option<Error>,
    pub attached: Vec<Attached>,
    pub drift: Vec<Drift>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Attached {
    pub connection: ConnectionId,
    pub name: ConnectionName,
    pub start: Start,
    pub via: Via,
    /// Names that are too long for the runtime, each a sentence.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Stdio,
    Http,
    Socket,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Drift {
    pub kind: DriftKind,
    pub connection: ConnectionId,
    /// The entry's name in the file.
    pub entry: String,
    /// The same in a sentence.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DriftKind {
    /// Lanyard's entry is gone.
    Missing,
    /// Lanyard's entry no longer reaches the broker.
    Stale,
    /// A direct entry to the same server goes around the broker.
    Bypass,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct StartRun {
    pub agent: AgentName,
    /// The definition file's name, which gives its syntax.
    pub file: String,
    pub text: String,
    /// The runtime whose form to use. Absent: the definition's own.
    #[serde(default)]
    pub format: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct RunStarted {
    pub run: RunId,
    /// The resolved file, which goes when the run ends.
    pub file: String,
    pub notes: Vec<String>,
}

/// Entries are always put back or taken out, start at login is turned off, and the broker stops.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Uninstall {
    /// Revoke every OAuth grant at its server.
    pub revoke: bool,
    /// Delete the vault and its key.
    pub delete_vault: bool,
}

/// What uninstalling did or, from a preview, would do.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Uninstalled {
    pub changes: Vec<FileChange>,
    /// Each other thing, in a sentence.
    pub steps: Vec<String>,
    /// The connections that have a grant to revoke.
    pub grants: Vec<ConnectionName>,
    /// What is left for the owner to do.
    pub notes: Vec<String>,
}
