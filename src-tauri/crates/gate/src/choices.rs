//! What the owner is asked, and what each of their choices does.

use std::time::Duration;

use lanyard_local::now;
use lanyard_model::api::{Approval, Approve, Choice};
use lanyard_model::policy::{Call, Condition, Policy, Rule, Scope, Subject, Test, decide};
use lanyard_model::{AgentName, ConnectionId, Error, Result, RunId, Snapshot, excerpt, random_hex};
use serde_json::Value;

use crate::admit::Ruling;
use crate::approvals::{Answer, KEPT_FOR};
use crate::{Gate, Request, admit};

impl Gate {
    pub fn approvals(&self) -> Vec<Approval> {
        let snapshot = self.vault.snapshot();
        let with_choices = |approval| Approval { choices: self.choices(&snapshot, &approval), ..approval };
        self.approvals.waiting().into_iter().map(with_choices).collect()
    }

    pub fn approval(&self, id: &str) -> Result<Approval> {
        self.approvals.approving(id, false)
    }

    /// The choice's rule is on disk before the call is released.
    pub async fn approve(&self, id: &str, approve: &Approve) -> Result<()> {
        let approval = self.approval(id)?;
        let Some(rule) = rule_for(&approval, approve)? else {
            return self.approvals.answer(id, Answer::Approved, true);
        };
        if !self.would_allow(&self.vault.snapshot(), &approval, &rule) {
            let detail =
                format!("That choice would have no effect, since a stricter rule asks ({}).", approval.rule);
            return Err(Error::invalid(detail, "Approve once, or change that rule."));
        }
        self.approvals.approving(id, true)?;
        let saving = self.vault.change(move |snapshot| {
            let id = &snapshot.connection(&approval.connection_id)?.id.clone();
            snapshot.rules.insert(id.clone(), snapshot.rules(id).with(&[rule], now()).into());
            Ok(())
        });
        saving.await.inspect_err(|_| drop(self.approvals.approving(id, false)))?;
        // The agent may have withdrawn meanwhile. The rule stands all the same.
        let _ = self.approvals.answer(id, Answer::Approved, false);
        Ok(())
    }

    pub fn deny(&self, id: &str, note: Option<&str>) -> Result<()> {
        let note =
            note.map(str::trim).filter(|note| !note.is_empty()).map(|note| note.chars().take(2000).collect());
        self.approvals.answer(id, Answer::Denied(note), true)
    }

    pub(crate) fn question(
        &self,
        snapshot: &Snapshot,
        request: &Request<'_>,
        ruling: &Ruling,
        judge_reason: Option<String>,
    ) -> Result<Approval> {
        let connection = snapshot.connection(request.connection)?;
        let (Some(agent), Some(asked)) = (&request.caller.agent, admit::asked(snapshot, request)?) else {
            return Err(Error::invalid(
                "Only an agent's request can be put to the owner.",
                "Name the agent.",
            ));
        };
        let subject = asked.subject();
        let accepted = &snapshot.catalogue(&connection.id).accepted;
        let tool = if let Subject::Tool(name) = &subject { accepted.get(name) } else { None };
        let asked_at = now();
        Ok(Approval {
            id: random_hex::<4>(),
            agent: agent.clone(),
            run: request.caller.run.clone().unwrap_or_else(RunId::random),
            directory: request.caller.directory.clone(),
            connection_id: connection.id.clone(),
            connection: connection.name.clone(),
            label: connection.label.clone(),
            host: connection.url.host().into(),
            description: tool.and_then(|tool| tool.parsed()["description"].as_str().map(Into::into)),
            subject,
            arguments: request.arguments.into(),
            rule: ruling.rule.clone(),
            judge_reason,
            asked_at,
            held_until: asked_at.after(patience(snapshot, agent, request.connection)),
            expires_at: asked_at.after(KEPT_FOR),
            choices: vec![],
        })
    }

    fn choices(&self, snapshot: &Snapshot, approval: &Approval) -> Vec<Choice> {
        let arguments = parsed(approval);
        let keys = arguments.as_object().into_iter().flatten().map(|(key, _)| vec![key.clone()]);
        let paths: Vec<_> =
            keys.take(100).filter(|path| Condition::value_at(path, &arguments).is_some()).take(1).collect();
        let takes_effect = |choice: &Choice| {
            let rule = rule_for(approval, &Approve { choice: *choice, paths: paths.clone() });
            rule.is_ok_and(|rule| rule.is_none_or(|rule| self.would_allow(snapshot, approval, &rule)))
        };
        [Choice::Once, Choice::Run, Choice::Hour, Choice::Always, Choice::Values]
            .into_iter()
            .filter(takes_effect)
            .collect()
    }

    /// Whether the same call would run unasked with this rule added.
    fn would_allow(&self, snapshot: &Snapshot, approval: &Approval, rule: &Rule) -> bool {
        let id = &approval.connection_id;
        let (Ok(connection), Ok(managed)) = (snapshot.connection(id), self.managed()) else { return false };
        let asked = snapshot.catalogue(id).asked_about(&approval.subject);
        let arguments = parsed(approval);
        let arguments = || &arguments;
        let call = snapshot.call(connection, Some(&approval.agent), asked, &managed, now());
        let call = Call { run: Some(&approval.run), arguments: Some(&arguments), ..call };
        // A server may put a `*` in a tool's name, and a rule for that would be a glob.
        !rule.is_glob()
            && decide(&call, &snapshot.rules(id).with(std::slice::from_ref(rule), now())).policy
                == Policy::Allow
    }
}

/// Just under the time after which a runtime gives up on a call: the one in its entry, or else its default.
fn patience(snapshot: &Snapshot, agent: &AgentName, id: &ConnectionId) -> Duration {
    let entries = snapshot.placed().filter(|(_, placed)| placed.is_for(agent, id));
    if let Some(seconds) = entries.map(|(_, placed)| placed.timeout_seconds).min().flatten() {
        return Duration::from_secs((seconds - seconds.div_ceil(10).min(20)).into()).min(KEPT_FOR);
    }
    Duration::from_secs(match agent.runtime() {
        "copilot" | "vscode" => 25,
        "claude-code" | "codex" | "gemini" | "goose" => 280,
        _ => 50,
    })
}

fn rule_for(approval: &Approval, approve: &Approve) -> Result<Option<Rule>> {
    let always = Rule::setting(Scope::Agent(approval.agent.clone()), approval.subject.clone(), Policy::Allow);
    let within_hours = |hours: u64| Some(now().after(Duration::from_secs(hours * 3600)));
    Ok(Some(match approve.choice {
        Choice::Once => return Ok(None),
        // The broker cannot tell when every kind of run ends, so the rule also has an expiry.
        Choice::Run => Rule { run: Some(approval.run.clone()), expires_at: within_hours(24), ..always },
        Choice::Hour => Rule { expires_at: within_hours(1), ..always },
        Choice::Always => always,
        Choice::Values if approve.paths.is_empty() => {
            return Err(Error::invalid(
                "No argument was picked.",
                "Pick at least one value that the rule should require.",
            ));
        }
        Choice::Values => {
            let arguments = parsed(approval);
            let conditions = approve.paths.iter().map(|path| {
                let value = Condition::value_at(path, &arguments).ok_or_else(|| {
                    Error::invalid(
                        format!("The call has no argument {}.", excerpt(&path.join("."))),
                        "Pick one that it has.",
                    )
                })?;
                Ok(Condition { path: path.clone(), test: Test::OneOf(vec![value.clone()]) })
            });
            Rule { when: conditions.collect::<Result<_>>()?, ..always }
        }
    }))
}

fn parsed(approval: &Approval) -> Value {
    serde_json::from_str(&approval.arguments).unwrap_or_default()
}
