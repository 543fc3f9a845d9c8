//! Adding, signing in, editing and testing connections.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::connection::{Header, Status, Transport};
use crate::injection::{HeaderInjection, MetadataInjection};
use crate::sign_in::{AuthMethod, Callback, ClientSource, Endpoints, OAuthChoices};
use crate::{AgentName, ConnectionId, ConnectionName, Error, Secret, Step, Timestamp, exposed};

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct AddConnection {
    /// A URL as it was pasted, or a preset's name.
    pub mcp_url: String,
    pub name: Option<ConnectionName>,
    pub label: Option<String>,
    pub allow_private: bool,
    pub ca_pem: Option<String>,
    pub transport: Option<Transport>,
    /// Absent: a bearer if there is a `token`, else whatever the server asks for.
    pub sign_in: Option<SignInKind>,
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string | null")]
    pub token: Option<Secret>,
    /// `X-API-Key` by default.
    pub api_key_header: Option<String>,
    pub headers: Vec<Header>,
    pub client_id: Option<String>,
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string | null")]
    pub client_secret: Option<Secret>,
    pub oauth: OAuthChoices,
    /// The OS routes `lanyard://` to the caller.
    pub deep_link: bool,
    /// Any text. Each step is announced under it as an event.
    pub job: Option<String>,
}

/// An absent field stays as it is, and an empty string clears one.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct EditConnection {
    pub name: Option<ConnectionName>,
    pub label: Option<String>,
    /// On another origin, it drops the tokens and the static headers.
    pub mcp_url: Option<String>,
    pub allow_private: Option<bool>,
    pub ca_pem: Option<String>,
    pub transport: Option<Transport>,
    /// Drops the override of the transport, and detects it again.
    pub detect_transport: bool,
    pub sign_in: Option<SignInKind>,
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string | null")]
    pub token: Option<Secret>,
    pub api_key_header: Option<String>,
    /// Set by name. An empty value removes the header.
    pub headers: Vec<Header>,
    pub client_id: Option<String>,
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string | null")]
    pub client_secret: Option<Secret>,
    /// Replaces all the choices.
    pub oauth: Option<OAuthChoices>,
    pub header_injection: Option<Vec<HeaderInjection>>,
    /// With no fields, it clears.
    pub metadata_injection: Option<MetadataInjection>,
    pub guidance: Option<String>,
    pub trust_updates: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SignInKind {
    None,
    Bearer,
    ApiKey,
    #[serde(rename = "oauth")]
    OAuth,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ConnectionView {
    pub id: ConnectionId,
    pub name: ConnectionName,
    /// Parts that look like keys are shown as `***`.
    pub url: String,
    pub status: Status,
    pub status_reason: Option<String>,
    pub host: String,
    pub label: Option<String>,
    /// The server's own name for itself.
    pub title: Option<String>,
    pub preset: Option<String>,
    pub sign_in: SignInKind,
    pub issuer: Option<String>,
    pub tools: u32,
    /// New or changed tools and instructions that wait for review.
    pub changes: u32,
    pub agents: Vec<AgentName>,
    pub last_used_at: Option<Timestamp>,
    /// Beside the status: an outage, a missing scope, a failed sign-in or a failed listing.
    pub trouble: Option<Error>,
    /// The sign-in that waits for its callback.
    pub signing_in: Option<SignInLink>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ConnectionDetail {
    #[serde(flatten)]
    pub connection: ConnectionView,
    pub created_at: Timestamp,
    pub allow_private: bool,
    pub has_ca: bool,
    pub transport: Option<Transport>,
    pub transport_overridden: bool,
    pub api_key_header: Option<String>,
    pub header_names: Vec<String>,
    pub choices: OAuthChoices,
    pub oauth: Option<OAuthView>,
    pub missing_scopes: Vec<String>,
    pub header_injection: Vec<HeaderInjection>,
    pub metadata_injection: Option<MetadataInjection>,
    pub guidance: Option<String>,
    pub trust_updates: bool,
    /// Of the discovery that this reply ends. Otherwise empty.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct OAuthView {
    pub endpoints: Endpoints,
    pub resource: String,
    pub client_id: String,
    pub client_source: ClientSource,
    pub auth_method: AuthMethod,
    pub redirect_uri: String,
    /// What the server says can be asked for.
    pub offered_scopes: Vec<String>,
    pub granted_scopes: Vec<String>,
    pub expires_at: Option<Timestamp>,
    pub has_refresh_token: bool,
    pub resource_metadata: Value,
    pub issuer_metadata: Value,
}

/// Of `connect`, `discover` and `test` on a saved connection.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Connect {
    /// The OS routes `lanyard://` to the caller.
    pub deep_link: bool,
    /// The browser showed an error: give up the waiting sign-in's callback form for the next one.
    pub next_callback: bool,
    pub job: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SignInLink {
    /// Checked by the address guard, and safe to hand to the browser.
    pub link: String,
    pub issuer: String,
    pub callback: Callback,
    pub scopes: Vec<String>,
    /// The label of the account to sign in as.
    pub expected_account: Option<String>,
    pub expires_at: Timestamp,
}

/// A deep link, or the final URL pasted back.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct FinishSignIn {
    #[serde(serialize_with = "exposed")]
    #[ts(type = "string")]
    pub url: Secret,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Revocation {
    pub outcome: RevocationOutcome,
    /// The same in a sentence.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RevocationOutcome {
    Confirmed,
    /// There is no endpoint, or it refused: the server still holds the token.
    StillHeld,
    NothingToRevoke,
}

/// Of a test. A challenge before sign-in counts as healthy.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Report {
    pub url: String,
    pub healthy: bool,
    pub summary: String,
    pub steps: Vec<Step>,
    pub error: Option<Error>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    pub name: String,
    pub title: String,
    pub url: String,
    pub needs: PresetNeeds,
    #[serde(default)]
    pub note: Option<String>,
    /// How to get the token or register the app.
    #[serde(default)]
    pub steps: Vec<String>,
    #[serde(default)]
    pub oauth: OAuthChoices,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum PresetNeeds {
    Nothing,
    SignIn,
    OwnApp,
    TokenOrOwnApp,
    /// The vendor admits only clients on its list.
    Unavailable,
}
