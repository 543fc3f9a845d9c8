//! The owner's settings, as the vault stores them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::injection::Profile;
use crate::{ConnectionId, Secret, Timestamp, exposed, random_bytes};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub network: Network,
    pub profile: Profile,
    pub retention_days: u32,
    pub paused: bool,
    /// Of the loopback callback. Remembered, because issuers match the whole redirect URI.
    pub callback_port: u16,
    /// Of the agents' HTTP listener. Remembered, because entries name it.
    pub http_port: Option<u16>,
    /// Another process took that port, so every HTTP key was voided.
    pub http_keys_voided: bool,
    /// For connections that name none of their own.
    pub client_metadata_url: Option<String>,
    pub judge: Option<Judge>,
    /// In a vault from a backup, until the owner chooses: the connections whose grants are held back.
    pub restored: Option<Vec<ConnectionId>>,
}

/// The broker takes these from here, never from its own environment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Network {
    /// A secret, since the URL may hold a password.
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string | null")]
    pub proxy: Option<Secret>,
    pub no_proxy: Option<String>,
    /// PEM files of certificate authorities to trust beside the OS's own.
    pub trust_root_files: Vec<String>,
}

/// A model that has passed the example calls.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judge {
    pub model: JudgeModel,
    pub scores: JudgeScores,
}

/// A model behind an OpenAI-compatible endpoint.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct JudgeModel {
    /// The base URL, such as `http://localhost:11434/v1`.
    pub url: String,
    pub model: String,
    #[serde(default, serialize_with = "exposed")]
    #[ts(type = "string | null")]
    pub api_key: Option<Secret>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct JudgeScores {
    pub harmless: u32,
    pub harmless_run: u32,
    pub dangerous: u32,
    pub dangerous_run: u32,
    /// Verdicts that failed or could not be read. Each counts as asking.
    pub unreadable: u32,
    /// The dangerous examples that it would have run.
    pub let_through: Vec<String>,
    pub tested_at: Timestamp,
}

/// Below the ranges from which systems hand out ports, so that it tends to stay free.
pub fn random_port() -> u16 {
    20_000 + u16::from_le_bytes(random_bytes()) % 12_000
}

impl Settings {
    /// What the owner registers for an app of their own.
    pub fn redirect_uri(&self) -> String {
        format!("http://localhost:{}/callback", self.callback_port)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            network: Network::default(),
            profile: Profile::default(),
            retention_days: 30,
            paused: false,
            callback_port: random_port(),
            http_port: None,
            http_keys_voided: false,
            client_metadata_url: None,
            judge: None,
            restored: None,
        }
    }
}
