//! One request's line in the activity. However the request ends, even by being dropped, the line is written.

use std::time::Instant;

use lanyard_gate::{Caller, Refusal};
use lanyard_local::now;
use lanyard_mcp::{Kind, Message};
use lanyard_model::activity::{Activity, Outcome, Verdict};
use lanyard_model::connection::Connection;
use lanyard_model::{Error, Result, excerpt, limits};
use lanyard_vault::Vault;

pub struct Record<'a> {
    vault: &'a Vault,
    /// Absent once there is nothing left to write.
    line: Option<Activity>,
    began: Instant,
}

impl<'a> Record<'a> {
    /// Until it is told otherwise, it stands for a request that was withdrawn before it was decided.
    pub fn new(
        vault: &'a Vault,
        connection: &Connection,
        caller: &Caller,
        method: &str,
        target: Option<&str>,
    ) -> Self {
        let line = Activity {
            agent: caller.agent.clone(),
            run: caller.run.clone(),
            tool: target.map(|target| cut(target, 1000).into()),
            decision: Verdict::Unanswered,
            outcome: Outcome::NotSent,
            ..Activity::on(connection, cut(method, 200), now())
        };
        Self { vault, line: Some(line), began: Instant::now() }
    }

    pub fn arguments(&mut self, json: &str) {
        self.edit(|line| {
            let kept = cut(json, limits::RECORDED_ARGUMENT_BYTES);
            (line.arguments, line.arguments_cut) = (Some(kept.into()), kept.len() < json.len());
        });
    }

    pub fn refused(mut self, refusal: Refusal) -> Error {
        let Refusal { error, verdict, rule, judge_reason } = refusal;
        let judged = judge_reason.map(|reason| format!(" The judge: {reason}")).unwrap_or_default();
        self.edit(|line| {
            (line.decision, line.rule, line.detail) = (verdict, rule, Some(error.detail.clone() + &judged))
        });
        error
    }

    /// A message that is not passed on at all.
    pub fn malformed(mut self, cause: &str) {
        self.edit(|line| {
            (line.decision, line.rule, line.detail) =
                (Verdict::Refused, "malformed".into(), Some(excerpt(cause)))
        });
    }

    pub fn sending(&mut self, line: &lanyard_accounts::Line, message: &Message) {
        let permit = line.permit();
        self.edit(|it| {
            (it.decision, it.rule, it.detail) = (permit.verdict, permit.rule.clone(), permit.detail.clone());
            (it.credential, it.sent_bytes) = (line.credential_name(), message.text().len() as u64);
            it.outcome = Outcome::Cancelled;
        });
        self.blank(line);
        self.began = Instant::now();
    }

    /// An agent may have come by the credential elsewhere, and put it in its arguments.
    pub fn blank(&mut self, line: &lanyard_accounts::Line) {
        // Naming the credential is what makes the line ready to blank it.
        if self.line.as_ref().is_some_and(|it| it.credential.is_none()) {
            line.credential_name();
        }
        self.edit(|it| it.arguments = it.arguments.take().map(|json| lanyard_mcp::Wire::blank(line, json)));
    }

    /// For a call that may write: it is not sent unless a killed broker would leave a trace of it.
    pub fn write_ahead(&mut self) -> Result<()> {
        let Some(line) = &mut self.line else { return Ok(()) };
        let written = self.vault.record_ahead(Activity { outcome: Outcome::Unknown, ..line.clone() });
        line.id = written.inspect_err(|_| line.outcome = Outcome::NotSent)?;
        Ok(())
    }

    /// Results are never kept, and neither are a server's error texts, which may quote them.
    pub fn answered(mut self, answer: &Message, is_tool_error: bool) {
        self.edit(|line| {
            line.outcome =
                if is_tool_error || answer.kind() == Kind::Error { Outcome::Error } else { Outcome::Ok };
            line.detail =
                line.detail.take().or_else(|| answer.error_code().map(|code| format!("error {code}")));
            line.received_bytes = answer.text().len() as u64;
        });
    }

    pub fn ended(mut self, outcome: Outcome, failure: Option<&Error>) {
        self.edit(|line| {
            (line.outcome, line.detail) = (outcome, failure.map(|failure| failure.detail.clone()));
            line.credential.take_if(|_| outcome == Outcome::NotSent);
        });
    }

    /// For a request that Lanyard answers itself, or that the session records as its own.
    pub fn discard(mut self) {
        self.line = None;
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Activity)) {
        self.line.as_mut().map(edit);
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        if let Some(line) = self.line.take() {
            self.vault.record(Activity { micros: Activity::micros(self.began.elapsed()), ..line });
        }
    }
}

fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
