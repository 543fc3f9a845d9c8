use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{Policy, Rule, Rules, Scope, Subject};
use crate::connection::Start;
use crate::{AgentName, RunId, Timestamp};

/// Everything that a decision depends on, beside the connection's rules.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub asked: Asked<'a>,
    /// Absent for the owner, or to see what holds for an agent with no override.
    pub agent: Option<&'a AgentName>,
    pub run: Option<&'a RunId>,
    pub start: Start,
    /// Parsed only if a rule needs them. Absent for a listing, to which rules on arguments do not apply.
    pub arguments: Option<&'a dyn Fn() -> &'a Value>,
    /// From the administrator's managed file.
    pub floor: Option<Policy>,
    pub paused: bool,
    pub now: Timestamp,
}

#[derive(Clone, Copy, Debug)]
pub enum Asked<'a> {
    Tool { name: &'a str, read_only: bool },
    Resources,
    Prompts,
}

/// What one layer says of a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Finding {
    pub layer: Layer,
    pub policy: Policy,
    pub rule: Option<Rule>,
    /// The rule or the default, in words.
    pub reason: String,
}

/// In the order in which they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Default,
    Connection,
    Attachment,
    Agent,
    /// An `allow` on arguments, for a time or for a run.
    Grant,
    /// An `auto`, `ask` or `deny` on arguments or for a time.
    Restriction,
    Preference,
    Managed,
    Pause,
}

/// The layer that decided.
#[derive(Clone, Copy, Debug)]
pub struct Decision<'a> {
    pub policy: Policy,
    pub layer: Layer,
    pub rule: Option<&'a Rule>,
}

pub fn decide<'a>(call: &Call<'_>, rules: &'a Rules) -> Decision<'a> {
    walk(call, rules, |_| {})
}

/// Every layer that has something to say, and the one that decided.
pub fn explain(call: &Call<'_>, rules: &Rules) -> (Vec<Finding>, Finding) {
    let mut findings = vec![];
    let decision = walk(call, rules, |found| findings.push(found.finding(call.asked)));
    (findings, decision.finding(call.asked))
}

fn walk<'a>(call: &Call<'_>, rules: &'a Rules, mut note: impl FnMut(Decision<'a>)) -> Decision<'a> {
    let mut rules = rules.about(call.asked);
    rules.retain(|rule| applies(rule, call));
    let by = |layer, rule: &'a Rule| Decision { policy: rule.policy, layer, rule: Some(rule) };
    let fixed = |layer, policy| Decision { policy, layer, rule: None };
    // The exact name, else the strictest glob. One that matches only in another letter case may not loosen.
    let setting = |layer, is_scope: fn(&Scope) -> bool, otherwise: Decision<'a>| {
        let settings = || rules.iter().copied().filter(|rule| rule.is_setting() && is_scope(&rule.scope));
        let rank = |rule: &&Rule| (!rule.is_glob(), rule.policy);
        let found = by(layer, settings().max_by_key(rank)?);
        let spelled = settings().filter(|rule| rule.is_spelled_as(call.asked)).max_by_key(rank);
        let spelled = spelled.map_or(otherwise, |rule| by(layer, rule));
        Some(if spelled.policy > found.policy { spelled } else { found })
    };
    let may_write = matches!(call.asked, Asked::Tool { read_only: false, .. });

    // 1. The connection's default.
    let default = fixed(Layer::Default, if may_write { Policy::Ask } else { Policy::Allow });
    let mut decision =
        setting(Layer::Connection, |scope| *scope == Scope::Connection, default).unwrap_or(default);
    note(decision);

    // 2. The agent's override replaces it, unless it is a deny. The starting point is the weakest override.
    let start = match call.start {
        Start::ReadOnly if may_write => Some(Policy::Deny),
        Start::RuntimeAsks if may_write && decision.layer == Layer::Default => Some(Policy::Allow),
        _ => None,
    };
    let start = start.map(|policy| fixed(Layer::Attachment, policy));
    let overriding =
        setting(Layer::Agent, |scope| matches!(scope, Scope::Agent(_)), start.unwrap_or(decision));
    if let Some(found) = overriding.or(start) {
        note(found);
        if decision.policy != Policy::Deny {
            decision = found;
        }
    }

    // 3. A grant lifts anything but a deny.
    let exceptions = || rules.iter().copied().filter(|it| !it.is_setting() && it.scope != Scope::Preference);
    if let Some(rule) = exceptions().find(|rule| rule.policy == Policy::Allow) {
        note(by(Layer::Grant, rule));
        if matches!(decision.policy, Policy::Auto | Policy::Ask) {
            decision = by(Layer::Grant, rule);
        }
    }

    // 4. Then the strictest of that and everything that only tightens.
    let restrictions = exceptions().filter(|rule| rule.policy != Policy::Allow);
    let preferences = rules.iter().copied().filter(|rule| rule.scope == Scope::Preference);
    let tightening = (restrictions.map(|rule| by(Layer::Restriction, rule)))
        .chain(preferences.map(|rule| by(Layer::Preference, rule)))
        .chain(call.floor.map(|policy| fixed(Layer::Managed, policy)))
        .chain(call.paused.then(|| fixed(Layer::Pause, Policy::Deny)));
    for found in tightening {
        note(found);
        if found.policy > decision.policy {
            decision = found;
        }
    }
    decision
}

fn applies(rule: &Rule, call: &Call<'_>) -> bool {
    let holds = |condition: &super::Condition| match (call.arguments, rule.policy) {
        (None, _) => false,
        (Some(arguments), Policy::Allow) => condition.surely_holds(arguments()),
        (Some(arguments), _) => condition.may_hold(arguments()),
    };
    rule.is_live(call.now)
        && rule.run.as_ref().is_none_or(|run| Some(run) == call.run)
        && !matches!(&rule.scope, Scope::Agent(agent) if Some(agent) != call.agent)
        && rule.when.iter().all(holds)
}

impl Decision<'_> {
    pub fn reason(&self, asked: Asked<'_>) -> String {
        match (self.rule, self.layer, self.policy, asked) {
            (Some(rule), ..) => return rule.to_string(),
            (_, Layer::Managed, policy, _) => return format!("{policy} by the administrator's managed file"),
            (_, Layer::Pause, ..) => "Lanyard is paused",
            (_, Layer::Attachment, Policy::Deny, _) => "attached as read only",
            (_, Layer::Attachment, ..) => "attached to let the runtime do its own asking",
            (.., Asked::Tool { read_only: true, .. }) => "default for tools marked read-only",
            (.., Asked::Tool { .. }) => "default for tools that may write",
            (.., Asked::Resources) => "default for resources",
            (.., Asked::Prompts) => "default for prompts",
        }
        .into()
    }

    pub fn finding(&self, asked: Asked<'_>) -> Finding {
        Finding {
            layer: self.layer,
            policy: self.policy,
            rule: self.rule.cloned(),
            reason: self.reason(asked),
        }
    }
}

impl Asked<'_> {
    pub fn subject(self) -> Subject {
        match self {
            Self::Tool { name, .. } => Subject::Tool(name.into()),
            Self::Resources => Subject::Resources,
            Self::Prompts => Subject::Prompts,
        }
    }
}
