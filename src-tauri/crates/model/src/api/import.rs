//! Moving servers in from runtimes' files, and from a setup file.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{ConnectionView, FileChange};
use crate::connection::Header;
use crate::{AgentName, ConnectionId, ConnectionName, Error, Timestamp};

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Import {
    /// The absolute path of a runtime's file or a setup file. Absent: every runtime's own file.
    pub file: Option<String>,
    /// Absent: every offer that needs nothing more, as it was offered. A preview ignores it.
    pub choices: Option<Vec<ImportChoice>>,
    /// Admit private addresses for the connections that this adds.
    pub allow_private: bool,
    /// The OS routes `lanyard://` to the caller.
    pub deep_link: bool,
    /// The preview's `review`. If given, the import is refused once the files would offer something else.
    pub review: Option<String>,
    /// Any text. Each step of each discovery is announced under it as an event.
    pub job: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct ImportChoice {
    /// An offer's `key`.
    pub key: String,
    #[serde(default)]
    pub name: Option<ConnectionName>,
    /// A value for each of the offer's `needs`, by header. With none for `Authorization`, the owner signs in.
    #[serde(default)]
    pub values: Vec<Header>,
}

/// It shows no secret.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct ImportPreview {
    pub offers: Vec<Offer>,
    /// Local servers and other entries that stay as they are.
    pub left_alone: Vec<LeftAlone>,
    /// Files that cannot be read, each named with its line.
    pub problems: Vec<Error>,
    /// The file is a setup file.
    pub is_setup: bool,
    /// What a setup file would let agents do that they cannot do now, each a sentence.
    pub loosens: Vec<String>,
    pub review: String,
}

/// One account on one remote server, however many files name it.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Offer {
    pub key: String,
    /// The name that the connection gets, or has.
    pub name: ConnectionName,
    /// Parts that look like keys are shown as `***`.
    pub url: String,
    /// The connection that will be used, in place of a new one.
    pub existing: Option<ConnectionId>,
    /// The address is one that only `allow_private` admits.
    pub is_private: bool,
    /// The headers whose values move into the vault.
    pub secrets: Vec<String>,
    pub needs: Vec<Need>,
    /// The policies that come along, in words.
    pub rules: Vec<String>,
    /// The agents that it will be attached to.
    pub agents: Vec<AgentName>,
    /// Empty for a setup file.
    pub sources: Vec<ImportSource>,
    pub notes: Vec<String>,
}

/// A header whose value is not in the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Need {
    pub header: String,
    /// The variable or input that the file points to. Lanyard does not read it.
    pub reference: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ImportSource {
    pub file: String,
    /// The entry's name in that file.
    pub entry: String,
    /// Absent for a file that is no runtime's, which is read and never edited.
    pub agent: Option<AgentName>,
    /// It goes through `mcp-remote`.
    pub wrapped: bool,
    /// It asks for HTTP+SSE.
    pub legacy_sse: bool,
    /// It is switched off, so it is taken out and nothing is attached.
    pub off: bool,
    pub timeout_seconds: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct LeftAlone {
    pub file: String,
    pub entry: String,
    /// Such as "a local server".
    pub reason: String,
}

/// What became of one offer.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Imported {
    pub key: String,
    pub name: ConnectionName,
    /// While it is `pending`, the files stay as they are. The broker edits them when the sign-in succeeds.
    pub connection: Option<ConnectionView>,
    pub error: Option<Error>,
    pub changes: Vec<FileChange>,
    pub notes: Vec<String>,
}

/// An original entry that the vault keeps.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct OriginalView {
    pub connection: ConnectionId,
    /// The connection's, as it is or last was.
    pub name: ConnectionName,
    pub agent: AgentName,
    pub file: String,
    pub entry: String,
    /// It is still in the file, until the connection works.
    pub waiting: bool,
    pub imported_at: Timestamp,
}

/// Puts the originals back and detaches the agents that the import attached. The connections stay.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct UndoImport {
    /// Names or ids. Empty: all.
    pub connections: Vec<String>,
}
