//! What signing in with OAuth leaves in the vault, and the owner's choices about it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{Secret, Timestamp, exposed};

pub const DEEP_LINK_CALLBACK: &str = "lanyard://oauth/callback";

/// The owner's, or a preset's, choices for one connection. Departures from the specification are here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct OAuthChoices {
    /// In place of the scopes that the server asks for.
    pub scopes: Option<Vec<String>>,
    /// For a server with no metadata.
    pub endpoints: Option<Endpoints>,
    pub audience: Option<String>,
    pub auth_method: Option<AuthMethod>,
    pub authorize_params: BTreeMap<String, String>,
    /// The exact redirect URI of the owner's own app, where it is not Lanyard's usual one.
    pub redirect_uri: Option<String>,
    /// Where the owner hosts Lanyard's client ID metadata document.
    pub client_metadata_url: Option<String>,
    /// Departure: these two issuer names are the same issuer.
    pub issuer_pair: Option<IssuerPair>,
    /// Departure: this `resource`, on the same origin as the URL but not a parent of it, is the server's.
    pub resource: Option<String>,
    /// Departure: the issuer does PKCE although it does not say so.
    pub assume_pkce: bool,
    /// Departure: send no `resource`.
    pub omit_resource: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct IssuerPair {
    /// As the server lists it.
    pub listed: String,
    /// As the issuer's own metadata has it.
    pub claimed: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Endpoints {
    pub authorization: String,
    pub token: String,
    #[serde(default)]
    pub revocation: Option<String>,
    #[serde(default)]
    pub registration: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum AuthMethod {
    None,
    ClientSecretBasic,
    ClientSecretPost,
}

/// What a server's `WWW-Authenticate` said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Challenge {
    pub resource_metadata: Vec<String>,
    pub scopes: Vec<String>,
    pub error: Option<String>,
}

/// What discovery found behind a server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Issuer {
    /// The address that its metadata was looked up under. Clients and tokens are filed under this.
    pub name: String,
    /// Its own spelling, which a callback's `iss` must match. Absent when there is no metadata.
    pub claimed: Option<String>,
    pub endpoints: Endpoints,
    /// Byte for byte as the server wrote it.
    pub resource: String,
    /// The scopes that the server asks for.
    pub scopes: Vec<String>,
    pub metadata: Value,
    pub resource_metadata: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Client {
    pub id: String,
    #[serde(serialize_with = "exposed")]
    pub secret: Option<Secret>,
    pub auth_method: AuthMethod,
    pub redirect_uri: String,
    pub source: ClientSource,
    pub expires_at: Option<Timestamp>,
    /// The scopes that it was registered for, since some issuers refuse any other.
    pub scopes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ClientSource {
    Entered,
    MetadataDocument,
    Registered,
}

/// Where the issuer sends the browser back to, in the order of trying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Callback {
    DeepLink,
    Localhost,
    LoopbackAddress,
    /// Any other redirect URI: the owner pastes the final URL back.
    Pasted,
}

/// The issuer, client and `resource` of one sign-in. Exchange, refresh and revocation repeat them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub issuer: String,
    pub endpoints: Endpoints,
    pub client: Client,
    pub resource: Option<String>,
    /// As asked for.
    pub scopes: Vec<String>,
}

/// A sign-in that is waiting for its callback. It is stored, so that it outlives the window and the broker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Consent {
    #[serde(serialize_with = "exposed")]
    pub state: Secret,
    #[serde(serialize_with = "exposed")]
    pub verifier: Secret,
    pub link: String,
    pub terms: Terms,
    pub expected_iss: Option<String>,
    pub iss_required: bool,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub terms: Terms,
    #[serde(serialize_with = "exposed")]
    pub access_token: Secret,
    #[serde(serialize_with = "exposed")]
    pub refresh_token: Option<Secret>,
    /// As granted.
    pub scopes: Vec<String>,
    pub obtained_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OAuth {
    pub issuer: Issuer,
    /// For the next sign-in. A grant keeps the client that it was made with.
    pub client: Client,
    /// The issuer may have forgotten the client, so the next sign-in registers afresh.
    pub client_in_doubt: bool,
    /// The first form that the issuer has not refused.
    pub callback: Callback,
    pub offline_access_refused: bool,
    pub grant: Option<Grant>,
    pub consents: Vec<Consent>,
}

impl Issuer {
    /// Whether the metadata has `key` set to true.
    pub fn says(&self, key: &str) -> bool {
        self.metadata[key] == true
    }

    /// The metadata's list of strings at `key`.
    pub fn list(&self, key: &str) -> Option<Vec<&str>> {
        Some(self.metadata[key].as_array()?.iter().filter_map(Value::as_str).collect())
    }
}

impl Callback {
    pub fn of(redirect_uri: &str) -> Self {
        match url::Url::parse(redirect_uri) {
            _ if redirect_uri == DEEP_LINK_CALLBACK => Self::DeepLink,
            Ok(url) if url.scheme() == "http" && url.host_str() == Some("localhost") => Self::Localhost,
            Ok(url) if url.scheme() == "http" && url.host_str() == Some("127.0.0.1") => Self::LoopbackAddress,
            _ => Self::Pasted,
        }
    }
}

impl Grant {
    pub fn has_lapsed(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }

    /// Five minutes before expiry, or with a third of the token's life left if that is later.
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.refresh_at().is_some_and(|due| due <= now)
    }

    pub fn refresh_at(&self) -> Option<Timestamp> {
        let expiry = self.expires_at.filter(|_| self.refresh_token.is_some())?;
        Some(expiry.before((self.obtained_at.until(expiry) / 3).min(Duration::from_secs(300))))
    }
}
