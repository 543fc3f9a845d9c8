//! A connection as the vault stores it. These types hold secrets, and no reply of the owner API can carry
//! them: replies must derive `TS`, and these do not.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::injection::{HeaderInjection, MetadataInjection};
use crate::sign_in::{Challenge, Grant, OAuth, OAuthChoices};
use crate::{AgentName, ConnectionId, ConnectionName, RunId, Secret, ServerUrl, Timestamp, exposed};

/// One account on one server.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Connection {
    pub id: ConnectionId,
    pub name: ConnectionName,
    /// The owner's word for this account, such as "work".
    pub label: Option<String>,
    pub preset: Option<String>,
    pub url: ServerUrl,
    pub allow_private: bool,
    pub ca_pem: Option<String>,
    /// Unknown until the server has answered with a credential attached.
    pub transport: Option<Transport>,
    pub transport_override: Option<Transport>,
    pub sign_in: SignIn,
    pub choices: OAuthChoices,
    pub headers: Vec<Header>,
    pub status: Status,
    /// Why the status is `revoked` or `expired`.
    pub status_reason: Option<String>,
    /// The server's latest, where the next sign-in starts.
    pub challenge: Option<Challenge>,
    pub missing_scopes: Vec<String>,
    pub header_injection: Vec<HeaderInjection>,
    pub metadata_injection: Option<MetadataInjection>,
    /// For the judge, in plain language.
    pub guidance: Option<String>,
    /// Accept new and changed tools unreviewed.
    pub trust_updates: bool,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SignIn {
    None,
    /// A pasted token, as a bearer or in a header of its own. Absent once the owner has revoked it.
    Token {
        header: Option<String>,
        #[serde(serialize_with = "exposed")]
        token: Option<Secret>,
    },
    #[serde(rename = "oauth")]
    OAuth(Box<OAuth>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    Active,
    Expired,
    Revoked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Transport {
    /// Streamable HTTP of 2026-07-28. The server may take the handshake as well.
    Stateless,
    /// Streamable HTTP with `initialize`, 2025-03-26 to 2025-11-25.
    Handshake,
    /// HTTP+SSE of 2024-11-05.
    Sse,
}

/// Sent on every request to the server. The value is a secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Header {
    pub name: String,
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string")]
    pub value: Secret,
}

/// An agent's right to use a connection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Attachment {
    pub agent: AgentName,
    pub connection: ConnectionId,
    pub start: Start,
    pub attached_at: Timestamp,
    /// It is for this `lanyard run` alone, and ends with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub run: Option<RunId>,
}

/// What an attachment makes of tools that have no setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    ReadOnly,
    #[default]
    AskBeforeWrites,
    RuntimeAsks,
}

/// What an HTTP entry's bearer is good for. The vault files it under the bearer's digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HttpKey {
    pub agent: AgentName,
    pub connection: ConnectionId,
    /// The run of requests that belong to no session.
    pub run: RunId,
    pub issued_at: Timestamp,
    /// For the key of a `lanyard run`, which ends with it: the definition's own headers, to be passed on.
    pub run_headers: Option<Vec<String>>,
}

impl Connection {
    /// A token with no refresh token expires by the clock alone.
    pub fn status_at(&self, now: Timestamp) -> Status {
        let is_spent = |grant: &Grant| grant.refresh_token.is_none() && grant.has_lapsed(now);
        if self.status == Status::Active && self.grant().is_some_and(is_spent) {
            Status::Expired
        } else {
            self.status
        }
    }

    /// The owner has let it reach further, or trust more, than a public server needs.
    pub fn is_private(&self) -> bool {
        self.allow_private || self.ca_pem.is_some()
    }

    pub fn transport(&self) -> Option<Transport> {
        self.transport_override.or(self.transport)
    }

    pub fn oauth(&self) -> Option<&OAuth> {
        if let SignIn::OAuth(oauth) = &self.sign_in { Some(oauth) } else { None }
    }

    pub fn oauth_mut(&mut self) -> Option<&mut OAuth> {
        if let SignIn::OAuth(oauth) = &mut self.sign_in { Some(oauth) } else { None }
    }

    pub fn grant(&self) -> Option<&Grant> {
        self.oauth()?.grant.as_ref()
    }
}

impl std::fmt::Display for Transport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Stateless => "Streamable HTTP (2026-07-28)",
            Self::Handshake => "Streamable HTTP (handshake)",
            Self::Sse => "HTTP+SSE",
        })
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
