use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// One request of a discovery or a test. It holds no secret, so it is safe to paste into a bug report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Step {
    pub kind: StepKind,
    pub outcome: StepOutcome,
    /// For example `POST https://mcp.example.com/mcp (initialize)`. Empty when nothing was sent.
    pub sent: String,
    pub received: String,
    pub millis: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    Probe,
    Challenge,
    ResourceMetadata,
    IssuerMetadata,
    Registration,
    TrialAuthorization,
    Token,
    Revocation,
    Listing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum StepOutcome {
    Ok,
    /// Not there, or refused: the next candidate is tried.
    Miss,
    Failed,
}

impl StepKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Probe => "Probe",
            Self::Challenge => "Challenge",
            Self::ResourceMetadata => "Resource metadata",
            Self::IssuerMetadata => "Issuer metadata",
            Self::Registration => "Registration",
            Self::TrialAuthorization => "Trial authorization",
            Self::Token => "Token",
            Self::Revocation => "Revocation",
            Self::Listing => "Listing",
        }
    }
}
