//! Rules and approvals.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::activity::Activity;
use crate::policy::{Finding, Policy, Rule, Subject};
use crate::{AgentName, ConnectionId, ConnectionName, RunId, Timestamp};

/// One batch, made whole or not at all. It needs proof unless it only adds denies.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct ChangeRules {
    pub set: Vec<Rule>,
    /// Matched by scope, subject, conditions and run, and by whether they expire. The policy is ignored.
    pub unset: Vec<Rule>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct RulesChanged {
    /// Send this to undo the batch.
    pub undo: ChangeRules,
    /// Tools that match a glob that was set, but keep a setting of their own.
    pub keep_their_own: Vec<String>,
    /// For example that a name matches no tool, or that a stricter layer still decides.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct RuleView {
    pub rule: Rule,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    pub subject: Subject,
    #[serde(default)]
    pub agent: Option<AgentName>,
    #[serde(default)]
    pub arguments: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Explanation {
    pub policy: Policy,
    pub decided_by: Finding,
    pub layers: Vec<Finding>,
    /// For example that the agent is not attached.
    pub notes: Vec<String>,
}

/// What a proposed rule would have made of last week's calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Trial {
    pub calls: u32,
    /// Would have been denied.
    pub stopped: u32,
    /// Would have waited for the owner or the judge.
    pub held: u32,
    /// Would have run with no question.
    pub freed: u32,
    /// The rule is on arguments, and theirs were too long to keep.
    pub unknown: u32,
    /// The latest of the calls that it changes.
    pub examples: Vec<Activity>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Approval {
    pub id: String,
    pub agent: AgentName,
    pub run: RunId,
    pub directory: Option<String>,
    pub connection_id: ConnectionId,
    pub connection: ConnectionName,
    pub label: Option<String>,
    pub host: String,
    pub subject: Subject,
    /// The server's words.
    pub description: Option<String>,
    /// JSON text, whole and exactly as it will be sent. For a resource or a prompt, the request's parameters.
    pub arguments: String,
    /// The rule that asks.
    pub rule: String,
    pub judge_reason: Option<String>,
    pub asked_at: Timestamp,
    /// When the agent is told to call again. An approval after that releases the identical retry once.
    pub held_until: Timestamp,
    pub expires_at: Timestamp,
    /// Only those that would take effect.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    #[default]
    Once,
    Run,
    Hour,
    Always,
    /// Always, for the values at `paths`.
    Values,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Approve {
    pub choice: Choice,
    pub paths: Vec<Vec<String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Deny {
    /// For the agent.
    pub note: Option<String>,
}
