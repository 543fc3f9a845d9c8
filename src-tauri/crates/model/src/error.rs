use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Step;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every failure that a person or an agent sees: a stable code, the cause and a next step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "LanyardError")]
pub struct Error(Box<Failure>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Failure {
    #[serde(rename = "error")]
    pub code: Code,
    pub detail: String,
    pub next: String,
    /// Something that the window can offer in place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub fix: Option<Fix>,
    /// What discovery did before it failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<Step>>", optional)]
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidInput,
    NotFound,
    NameTaken,
    ProofNeeded,
    WrongPassphrase,
    NoVault,
    VaultExists,
    VaultLocked,
    KeyMissing,
    KeychainUnavailable,
    VaultDamaged,
    VaultTooNew,
    /// The vault came from a backup, and waits for the owner's choice.
    Restored,
    StorageFailed,
    BrokerUnavailable,
    AddressRefused,
    /// Nothing was sent.
    Unreachable,
    TimedOut,
    ServerFailed,
    LimitExceeded,
    DiscoveryFailed,
    SignInFailed,
    SignInDeclined,
    SignInNeeded,
    ScopeMissing,
    ListingFailed,
    NotAttached,
    UnknownTool,
    Denied,
    ApprovalWaiting,
    Paused,
    ManagedFileInvalid,
    JudgeFailed,
    PortTaken,
    RuntimeFile,
    Cancelled,
}

/// The one change that would get past a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Fix {
    /// Send `allow_private`.
    AllowPrivate,
    /// Send `ca_pem`.
    TrustCa,
    /// There is no OAuth metadata. Send `token`, or `oauth.endpoints` with a client id.
    EnterToken { redirect_uri: String },
    /// Register an app with this redirect URI, and send `client_id`.
    EnterClient { issuer: String, redirect_uri: String },
    /// Send `oauth.issuer_pair`.
    PinIssuer { listed: String, claimed: String },
    /// Send `oauth.resource`.
    PinResource { resource: String },
    /// Send `oauth.assume_pkce`.
    AssumePkce,
    /// Send `oauth.omit_resource`.
    OmitResource,
    /// Send `oauth.scopes`.
    EditScopes,
    /// Sign in again.
    Connect,
    /// Send a new `token`.
    ReplaceToken,
    /// Send the passphrase.
    EnterPassphrase,
    /// The vault has no passphrase, so the window has to confirm.
    ConfirmInWindow,
}

impl Error {
    pub fn new(code: Code, detail: impl Into<String>, next: impl Into<String>) -> Self {
        Self(Box::new(Failure { code, detail: detail.into(), next: next.into(), fix: None, steps: vec![] }))
    }

    pub fn invalid(detail: impl Into<String>, next: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, detail, next)
    }

    pub fn storage(what: impl fmt::Display, cause: impl fmt::Display) -> Self {
        let next = "Check that the disk has room and that the folder can be written, then try again.";
        Self::new(Code::StorageFailed, format!("Could not {what}: {cause}."), next)
    }

    pub fn with_fix(mut self, fix: Fix) -> Self {
        self.fix = Some(fix);
        self
    }

    pub fn with_code(mut self, code: Code) -> Self {
        self.code = code;
        self
    }
}

impl Deref for Error {
    type Target = Failure;

    fn deref(&self) -> &Failure {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Failure {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.detail, self.next)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
