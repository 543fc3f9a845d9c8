//! The record of what went out, for whom, with which credential, under which rule.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::connection::Connection;
use crate::{AgentName, Code, ConnectionId, ConnectionName, Error, RunId, Timestamp};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Activity {
    /// Rises with time.
    pub id: i64,
    pub at: Timestamp,
    /// Absent for the owner's own calls and for Lanyard's housekeeping.
    pub agent: Option<AgentName>,
    pub run: Option<RunId>,
    pub connection_id: Option<ConnectionId>,
    /// Its name at the time.
    pub connection: Option<ConnectionName>,
    pub host: String,
    /// The name of the credential attached, never its value.
    pub credential: Option<String>,
    /// An MCP method, or one of Lanyard's own such as `oauth/token`.
    pub method: String,
    /// The tool's or prompt's name, or the resource's URI.
    pub tool: Option<String>,
    pub decision: Verdict,
    pub rule: String,
    pub outcome: Outcome,
    /// Why it failed, the owner's note, or the judge's reason.
    pub detail: Option<String>,
    pub micros: u64,
    pub sent_bytes: u64,
    pub received_bytes: u64,
    /// JSON text, cut at the stated size.
    pub arguments: Option<String>,
    pub arguments_cut: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// By a rule.
    Allowed,
    /// By the owner, when asked.
    Approved,
    /// By the judge.
    Judged,
    /// Lanyard's own request.
    #[default]
    Housekeeping,
    /// By a rule, or by the owner when asked.
    Denied,
    /// The owner was asked and had not answered.
    Unanswered,
    Paused,
    /// Not attached, not a known tool, or not a message that Lanyard passes on.
    Refused,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    /// The server answered with an error.
    Error,
    /// No answer came.
    Failed,
    Cancelled,
    NotSent,
    /// Sent, and still running or cut off by a broker that was killed.
    #[default]
    Unknown,
}

impl Activity {
    /// The start of a record of something that happens now on this connection.
    pub fn on(connection: &Connection, method: &str, now: Timestamp) -> Self {
        Self {
            at: now,
            connection_id: Some(connection.id.clone()),
            connection: Some(connection.name.clone()),
            host: connection.url.host().into(),
            method: method.into(),
            ..Self::default()
        }
    }

    pub fn micros(time: Duration) -> u64 {
        u64::try_from(time.as_micros()).unwrap_or(u64::MAX)
    }
}

impl Outcome {
    pub fn of_failure(failure: &Error) -> Self {
        if failure.code == Code::AddressRefused { Self::NotSent } else { Self::Failed }
    }

    pub fn of_status(http_status: u16) -> Self {
        if http_status < 400 { Self::Ok } else { Self::Error }
    }
}

/// The query of `GET /api/activity`. Rows come newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct ActivityFilter {
    pub agent: Option<AgentName>,
    /// A name or an id.
    pub connection: Option<String>,
    pub run: Option<RunId>,
    pub decision: Option<Verdict>,
    pub outcome: Option<Outcome>,
    /// Part of the tool's name or the method, in any letter case.
    pub search: Option<String>,
    /// Leave out Lanyard's own requests.
    pub calls_only: bool,
    pub since: Option<Timestamp>,
    /// Only ids below this one: the next page.
    pub before: Option<i64>,
    /// Only ids above this one: what is new. The oldest such rows fill the page.
    pub after: Option<i64>,
    /// 100 by default, 1,000 at most. An export has no default and no cap.
    pub limit: Option<u32>,
}

/// Tool calls in one hour, for the chart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ActivityHour {
    pub from: Timestamp,
    pub ok: u32,
    pub failed: u32,
    pub not_sent: u32,
}
