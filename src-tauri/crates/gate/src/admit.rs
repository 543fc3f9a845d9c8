//! Whether one request may go out: by policy, by the judge, or by asking the owner.

use std::cell::OnceCell;
use std::sync::Arc;

use lanyard_local::now;
use lanyard_model::activity::Verdict;
use lanyard_model::policy::{Asked, Call, Layer, Policy, decide};
use lanyard_model::{Code, ConnectionId, Error, Result, Secret, Snapshot, excerpt, nearest};
use serde_json::Value;

use crate::approvals::Answer;
use crate::{Caller, Gate, Permit};

pub struct Request<'a> {
    pub caller: &'a Arc<Caller>,
    pub connection: &'a ConnectionId,
    pub method: &'a str,
    pub topic: Topic<'a>,
    /// JSON text, exactly as it will be sent.
    pub arguments: &'a str,
    /// The `requestState` that continues a multi-round-trip request, or the empty text for one with none.
    pub round: Option<&'a str>,
}

/// Which policy a request comes under.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic<'a> {
    Tool(&'a str),
    Resources,
    Prompts,
    /// Listing or completing these: refused with a `deny`, and never worth a question.
    AboutResources,
    AboutPrompts,
    /// Any other request. It needs an attachment, and stops with the pause.
    Session,
    /// A notification or an answer. It needs an attachment.
    Aside,
}

#[derive(Debug)]
pub struct Refusal {
    pub error: Error,
    pub verdict: Verdict,
    pub rule: String,
    /// For the activity. The agent is not told, or it could tune its call to the judge.
    pub judge_reason: Option<String>,
}

/// What the rules say, when they do not refuse.
pub(crate) struct Ruling {
    pub policy: Policy,
    pub rule: String,
}

impl Gate {
    /// `on_hold` is called if the request has to wait. Dropping the future withdraws the question.
    pub async fn admit(&self, request: &Request<'_>, on_hold: impl FnOnce()) -> Result<Permit, Refusal> {
        let ruling = self.rule(&self.vault.snapshot(), request)?;
        if ruling.policy == Policy::Allow {
            return Ok(permit(request, Verdict::Allowed, ruling.rule));
        }
        on_hold();
        Box::pin(self.ask(request, ruling)).await
    }

    /// Lets the next round of an approved request through, once, if it comes with this state.
    pub fn expect_round(&self, permit: &Permit, state: Option<&str>) {
        if let Some(approved) = &permit.approved {
            self.approvals.expect_round(approved, state.unwrap_or_default(), permit.verdict);
        }
    }

    /// Whether the caller sees a tool in lists.
    pub fn shows(
        &self,
        snapshot: &Snapshot,
        caller: &Caller,
        id: &ConnectionId,
    ) -> Result<impl Fn(&str) -> bool> {
        let policy = self.policy_by_name(snapshot, caller, id)?;
        Ok(move |name: &str| policy(snapshot.catalogue(id).asked(name)) != Policy::Deny)
    }

    /// Whether a tool's policy would be stricter if it were not marked read-only.
    pub fn rests_on_read_only(
        &self,
        snapshot: &Snapshot,
        caller: &Caller,
        id: &ConnectionId,
        name: &str,
    ) -> Result<bool> {
        let policy = self.policy_by_name(snapshot, caller, id)?;
        Ok(policy(snapshot.catalogue(id).asked(name)) < policy(Asked::Tool { name, read_only: false }))
    }

    /// Leaves out the rules on arguments.
    fn policy_by_name(
        &self,
        snapshot: &Snapshot,
        caller: &Caller,
        id: &ConnectionId,
    ) -> Result<impl Fn(Asked<'_>) -> Policy> {
        let (managed, connection, now) = (self.managed()?, snapshot.connection(id)?, now());
        Ok(move |asked: Asked<'_>| {
            let call = snapshot.call(connection, caller.agent.as_ref(), asked, &managed, now);
            decide(&Call { run: caller.run.as_ref(), ..call }, snapshot.rules(id)).policy
        })
    }

    async fn ask(&self, request: &Request<'_>, ruling: Ruling) -> Result<Permit, Refusal> {
        let mut changes = self.vault.changes();
        let snapshot = self.vault.snapshot();
        let subject = fingerprint(&snapshot, request);
        // Time has passed, so the rules are read again before anything is sent.
        let release = |verdict, detail| {
            let snapshot = self.vault.snapshot();
            self.rule(&snapshot, request)?;
            if fingerprint(&snapshot, request) != subject {
                let error = Error::new(
                    Code::Denied,
                    "The tool changed while the call waited.",
                    "List the tools and call again.",
                );
                return Err(Refusal::from(error));
            }
            Ok(Permit {
                detail,
                approved: Some(subject.clone()),
                ..permit(request, verdict, ruling.rule.clone())
            })
        };
        if let Some(verdict) = request.round.and_then(|state| self.approvals.take_round(&subject, state)) {
            return release(verdict, None);
        }
        let mut reason = None;
        if ruling.policy == Policy::Auto && !self.approvals.is_known(&subject) {
            let judgement = self.judge(&snapshot, request).await;
            if judgement.may_run && self.rule(&self.vault.snapshot(), request)?.policy <= Policy::Auto {
                return release(Verdict::Judged, Some(judgement.reason));
            }
            reason = Some(judgement.reason);
        }

        let question = self.question(&snapshot, request, &ruling, reason.clone())?;
        let mut held = self.approvals.hold(subject.clone(), question)?;
        let refused = |verdict, error| Refusal {
            error,
            verdict,
            rule: ruling.rule.clone(),
            judge_reason: reason.clone(),
        };
        loop {
            tokio::select! {
                biased;
                answer = held.answer() => return match answer {
                    Some(Answer::Approved) => release(Verdict::Approved, reason.clone()),
                    Some(Answer::Denied(note)) => Err(refused(Verdict::Denied, denied_by_owner(note.as_deref()))),
                    None => Err(refused(Verdict::Unanswered, Error::new(
                        Code::ApprovalWaiting,
                        "This call is waiting for the owner's approval, and has not run.",
                        "Tell them to approve it in Lanyard or with `lanyard approvals`, then call again with exactly the same arguments.",
                    ))),
                },
                Ok(()) = changes.changed() => {
                    let ruling = self.rule(&self.vault.snapshot(), request)?;
                    if ruling.policy == Policy::Allow && !held.is_being_approved() {
                        return Ok(permit(request, Verdict::Allowed, ruling.rule));
                    }
                }
            }
        }
    }

    fn rule(&self, snapshot: &Snapshot, request: &Request<'_>) -> Result<Ruling, Refusal> {
        let (id, agent) = (request.connection, request.caller.agent.as_ref());
        let connection = snapshot.connection(id)?;
        agent.map(|agent| snapshot.attachment_in(id, agent, request.caller.run.as_ref())).transpose()?;
        let managed = self.managed()?;
        let denial = |error, rule: &str| Refusal {
            error,
            verdict: Verdict::Denied,
            rule: rule.into(),
            judge_reason: None,
        };
        managed
            .check_host(&connection.url)
            .map_err(|error| denial(error, "the administrator's managed file"))?;
        if snapshot.settings.paused && agent.is_some() && request.topic != Topic::Aside {
            let error = Error::new(
                Code::Paused,
                "The owner has paused all agents, so nothing was sent.",
                "Do not retry until they resume.",
            );
            return Err(Refusal {
                error,
                verdict: Verdict::Paused,
                rule: "Lanyard is paused".into(),
                judge_reason: None,
            });
        }
        let Some(asked) = asked(snapshot, request)? else {
            return Ok(Ruling { policy: Policy::Allow, rule: "attached".into() });
        };
        let parsed = OnceCell::new();
        let arguments =
            || parsed.get_or_init(|| serde_json::from_str::<Value>(request.arguments).unwrap_or_default());
        let is_about = matches!(request.topic, Topic::AboutResources | Topic::AboutPrompts);
        let call = Call {
            run: request.caller.run.as_ref(),
            arguments: if is_about { None } else { Some(&arguments) },
            ..snapshot.call(connection, agent, asked, &managed, now())
        };
        let decision = decide(&call, snapshot.rules(id));
        let rule = decision.reason(asked);
        match decision.policy {
            Policy::Deny => {
                let whose =
                    if decision.layer == Layer::Managed { "An administrator's" } else { "The owner's" };
                let detail = format!(
                    "{whose} policy denies this on \"{}\" ({rule}), so nothing was sent.",
                    connection.name
                );
                Err(denial(
                    Error::new(Code::Denied, detail, "Do not retry. Tell the owner if you need it."),
                    &rule,
                ))
            }
            _ if agent.is_none() => Ok(Ruling { policy: Policy::Allow, rule: "the owner's own call".into() }),
            _ if is_about => Ok(Ruling { policy: Policy::Allow, rule }),
            policy => Ok(Ruling { policy, rule }),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self {
            rule: error.code.to_string().replace('_', " "),
            error,
            verdict: Verdict::Refused,
            judge_reason: None,
        }
    }
}

/// Only exact names in the accepted catalogue pass at all.
pub(crate) fn asked<'a>(snapshot: &Snapshot, request: &Request<'a>) -> Result<Option<Asked<'a>>> {
    let catalogue = snapshot.catalogue(request.connection);
    Ok(Some(match request.topic {
        Topic::Tool(name) if catalogue.accepted.contains_key(name) => catalogue.asked(name),
        Topic::Tool(name) if catalogue.pending.contains_key(name) => {
            let detail = format!("The tool \"{}\" is new, and waits for the owner's review.", excerpt(name));
            return Err(Error::new(
                Code::UnknownTool,
                detail,
                "They can accept it in Lanyard, or with `lanyard tools --accept`.",
            ));
        }
        Topic::Tool(name) => {
            // An agent is not told the names of tools that may be hidden from it.
            let names = catalogue.offered().map(|tool| tool.name.as_str());
            let near = request.caller.agent.is_none().then(|| nearest(name, names)).flatten();
            let next = near.map_or("Use a name from the list of tools.".into(), |near| {
                format!("Did you mean \"{}\"?", excerpt(near))
            });
            return Err(Error::new(Code::UnknownTool, format!("Unknown tool: \"{}\".", excerpt(name)), next));
        }
        Topic::Resources | Topic::AboutResources => Asked::Resources,
        Topic::Prompts | Topic::AboutPrompts => Asked::Prompts,
        Topic::Session | Topic::Aside => return Ok(None),
    }))
}

fn permit(request: &Request<'_>, verdict: Verdict, rule: String) -> Permit {
    let tool = if let Topic::Tool(name) = request.topic { Some(name.into()) } else { None };
    Permit {
        caller: Arc::clone(request.caller),
        connection: request.connection.clone(),
        request: Some((request.method.into(), tool)),
        verdict,
        rule,
        detail: None,
        approved: None,
    }
}

/// What one approval covers: one agent, connection, tool definition and exact arguments.
fn fingerprint(snapshot: &Snapshot, request: &Request<'_>) -> String {
    let accepted = &snapshot.catalogue(request.connection).accepted;
    let tool = if let Topic::Tool(name) = request.topic { accepted.get(name) } else { None };
    let parts = (&request.caller.agent, request.connection, request.method, tool, request.arguments);
    Secret::new(serde_json::json!(parts).to_string()).digest()
}

fn denied_by_owner(note: Option<&str>) -> Error {
    let note = note.map(|note| format!(" Their note: {note}")).unwrap_or_default();
    Error::new(
        Code::Denied,
        format!("The owner denied this call, so nothing was sent.{note}"),
        "Do not retry it unchanged.",
    )
}
