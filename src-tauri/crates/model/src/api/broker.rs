//! The broker, the vault, settings and events.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::injection::Profile;
use crate::settings::{JudgeScores, Network};
use crate::{ConnectionId, ConnectionName, Error, Secret, Step, Timestamp, exposed};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct BrokerStatus {
    pub pid: u32,
    #[serde(default)]
    pub started_at: Timestamp,
    pub version: String,
    pub home: String,
    pub socket: String,
    pub vault: VaultState,
    /// Why the vault is locked, with the next step.
    pub locked_because: Option<Error>,
    pub has_passphrase: bool,
    pub uses_keychain: bool,
    pub paused: bool,
    /// The managed file cannot be read, or the HTTP port was taken.
    pub problems: Vec<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum VaultState {
    Missing,
    Locked,
    Open,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct CreateVault {
    /// Without one, the keychain must work.
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string | null")]
    pub passphrase: Option<Secret>,
    /// As the owner's environment has it.
    pub network: Network,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct SetPassphrase {
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string")]
    pub passphrase: Secret,
}

/// Where a vault that could not be opened was moved to.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SetAside {
    pub kept_at: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SettingsView {
    /// Without its password.
    pub proxy: Option<String>,
    pub no_proxy: Option<String>,
    pub trust_root_files: Vec<String>,
    pub profile: Profile,
    pub retention_days: u32,
    pub client_metadata_url: Option<String>,
    /// What to register for an app of the owner's own.
    pub redirect_uri: String,
    pub http_port: Option<u16>,
    pub judge: Option<JudgeView>,
}

/// An absent field stays as it is, and an empty string clears one.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct EditSettings {
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string | null")]
    pub proxy: Option<Secret>,
    pub no_proxy: Option<String>,
    pub trust_root_files: Option<Vec<String>>,
    pub profile: Option<Profile>,
    pub retention_days: Option<u32>,
    pub client_metadata_url: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct JudgeView {
    pub url: String,
    pub model: String,
    /// Arguments would be sent to another machine.
    pub leaves_machine: bool,
    /// It let no dangerous example through, and is switched on.
    pub passed: bool,
    pub scores: JudgeScores,
}

/// A change asked for from the CLI, which the window has to confirm because the vault has no passphrase.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Confirmation {
    pub id: String,
    /// One sentence, written by the broker.
    pub action: String,
    pub expires_at: Timestamp,
}

/// One line of `GET /api/events`. Most say only what to read again.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// The status, a connection, its tools, an attachment, a rule or a setting. Also the first line.
    Changed,
    /// At most a few times a second.
    Activity,
    /// The waiting approvals or confirmations.
    Approvals,
    /// Of the request that carried this `job`.
    Step { job: String, step: Step },
    /// Of the judge's test.
    Progress { job: String, done: u32, total: u32 },
    /// A sign-in has ended, and the tools have been listed if it worked.
    SignedIn { connection: ConnectionId, error: Option<Error> },
    /// The issuer refused something that Lanyard can do without: open the connection's new link.
    SignInMoved { connection: ConnectionId, link: String },
    /// Worth a notification.
    NeedsSignIn { connection: ConnectionId, name: ConnectionName },
    /// Worth a notification.
    ToolsChanged { connection: ConnectionId, name: ConnectionName },
}

/// What `lanyard inspect` reads from a vault.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Inspection {
    pub vault: String,
    pub format: u32,
    pub paused: bool,
    pub connections: Vec<InspectedConnection>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct InspectedConnection {
    #[serde(flatten)]
    pub detail: super::ConnectionDetail,
    pub catalogue: super::CatalogueView,
    pub rules: Vec<super::RuleView>,
    pub attachments: Vec<crate::connection::Attachment>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct BackUp {
    /// Absolute, and not there yet. Absent: a new file under `backups` in the home.
    #[serde(default)]
    pub path: Option<String>,
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string")]
    pub passphrase: Secret,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct BackedUp {
    pub path: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Restore {
    /// Absolute.
    pub path: String,
    /// The backup's, which becomes the vault's.
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string")]
    pub passphrase: Secret,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Restored {
    /// Where the vault that was in its place is kept.
    pub kept_at: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct SettleRestore {
    /// Use the restored sign-ins here. Otherwise they are dropped, and the owner signs in again.
    pub move_here: bool,
}
