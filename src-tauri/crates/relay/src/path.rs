//! A call's path, top to bottom. The listener has identified the agent and refused what two parsers could read
//! two ways. Everything else that stands between an agent and a server is here, in order.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use http::HeaderMap;
use lanyard_accounts::Line;
use lanyard_gate::{Permit, Refusal, Request, Topic};
use lanyard_mcp::{Kind, Message, Reply, codes, stateless};
use lanyard_model::activity::Outcome;
use lanyard_model::catalogue::Tool;
use lanyard_model::connection::{Connection, Status, Transport};
use lanyard_model::{Code, Error, Result, Snapshot};

use crate::open_request::{OpenRequest, Passing};
use crate::record::Record;
use crate::{Relay, Session, answers, injection, methods, mirror, shaping};

/// A runtime gives a server up for good if it is slow to start.
pub const WELCOME_TIME: Duration = Duration::from_secs(8);

impl Session {
    pub(crate) async fn carry(
        self: &Arc<Self>,
        message: &Message,
        headers: Option<&HeaderMap>,
        open: &OpenRequest,
    ) -> Result<Reply> {
        let Relay { vault, gate, accounts, .. } = &*self.relay;
        let (id, caller) = (&self.connection, &self.caller);
        let (method, params) = (message.method(), message.body());
        let (is_stateless, target) = (methods::is_stateless(&params), methods::target(method, &params));
        let mut snapshot = vault.snapshot();
        let connection = Arc::clone(snapshot.connection(id)?);
        let mut record = Record::new(vault, &connection, caller, method, target.as_deref());

        // 1. Check the message: a known method, with headers that say what the body says.
        let tool = accepted(&snapshot, &connection, method, target.as_deref());
        if let Some(name) = headers.and_then(|headers| mirror::mismatch(message, headers, tool, is_stateless))
        {
            let cause = format!("The header {name} is missing, repeated, or not what the body says.");
            record.malformed(&cause);
            return Ok(answers::bad_request(message, codes::HEADER_MISMATCH, &cause, None));
        }
        let Some(topic) = methods::topic(method, &params, target.as_deref(), is_stateless) else {
            record.malformed("the method is not known");
            return Ok(answers::unknown_method(message, is_stateless));
        };

        // 2. Find the attachment. The gate checks it again, but nothing below may run for a stranger.
        if let Some(Err(failure)) = caller.agent.as_ref().map(|agent| snapshot.attachment(id, agent)) {
            return Err(record.refused(failure.into()));
        }
        match self.with_catalogue(snapshot, method, topic).await {
            Ok(current) => snapshot = current,
            Err(failure) => return Err(record.refused(failure.into())),
        }
        let (connection, catalogue) = (snapshot.connection(id)?, snapshot.catalogue(id));
        let tool = accepted(&snapshot, connection, method, target.as_deref());
        if is_stateless && matches!(connection.transport(), Some(Transport::Handshake | Transport::Sse)) {
            record.discard();
            return Ok(answers::needs_handshake(message));
        }

        // 3. Fill in injected values first, so that rules and the owner see what will really be sent.
        let mut arguments = methods::arguments(topic, &params);
        if !arguments.is_empty() && !arguments.starts_with('{') {
            record.malformed("the arguments are not an object");
            let cause = "The arguments are not an object.";
            return Ok(Message::error(message.id(), codes::INVALID_PARAMS, cause, None).into());
        }
        let mut injected = None;
        if let Some((injection, tool)) = connection.metadata_injection.as_ref().zip(tool) {
            let (profile, agent) = (&snapshot.settings.profile, caller.agent.as_ref());
            match injection::fill(injection, tool, &arguments, profile, agent) {
                Ok(filled) => arguments = filled.into(),
                Err(failure) => return Err(record.refused(failure.into())),
            }
            injected = Some(message.with_body(&params.clone().with("arguments", &*arguments)));
        }
        let outgoing = injected.as_ref().unwrap_or(message);
        if !arguments.is_empty() {
            record.arguments(&arguments);
        }

        // 4. Decide the policy, and 5. wait for approval if need be.
        let round = params.get("requestState").or(params.get("inputResponses").map(|_| ""));
        let request = Request { caller, connection: id, method, topic, arguments: &arguments, round };
        let permit = match self.admit(&request, open).await {
            Ok(permit) => permit,
            Err(refusal) => {
                if let Ok(permit) = gate.housekeeping(connection, Arc::clone(caller)) {
                    record.blank(&accounts.line(permit));
                }
                let failure = record.refused(refusal);
                let denied_list = methods::list_key(method)
                    .filter(|_| failure.code == Code::Denied && topic != Topic::Session);
                return denied_list.map(|key| answers::list(message, key, std::iter::empty())).ok_or(failure);
            }
        };
        // What these three send is recorded by the check in the background, or by the upstream session.
        let recalled = self.recall(message, &snapshot, is_stateless && headers.is_some());
        if recalled.is_some() || matches!(method, "ping" | "initialize") {
            record.discard();
            return match recalled {
                Some(reply) => Ok(reply),
                None if method == "ping" => Ok(Message::result(message.id(), "{}").into()),
                None => Ok(Box::pin(self.welcome(message, connection)).await?.into()),
            };
        }

        // 6. Record. A call that may write is recorded before it is sent.
        let line = accounts.line(permit);
        let may_write = tool.is_some_and(|tool| !catalogue.is_read_only(&tool.name));
        record.sending(&line, outgoing);
        if may_write {
            record.write_ahead()?;
        }

        // 7. Attach the credential, 8. relay, and 9. blank any echo of it: the line does all three.
        let mirrored = mirror::for_server(headers, tool, &arguments);
        let relayed = self.relay_over(&line, connection, outgoing, mirrored, is_stateless, open).await;

        // 10. Record the outcome.
        let Reply { status, message: answer, is_streamed } = match relayed {
            Ok(reply) => reply,
            Err(failure) => {
                let outcome = if line.has_sent() { Outcome::of_failure(&failure) } else { Outcome::NotSent };
                record.ended(outcome, Some(&failure));
                return self.without_answer(message, &snapshot, failure, may_write && line.has_sent());
            }
        };
        let is_tool_error = answer.is_tool_error();
        record.answered(&answer, is_tool_error);
        if line.permit().was_asked() && answer.body().text("resultType").as_deref() == Some("input_required")
        {
            gate.expect_round(line.permit(), answer.body().get("requestState"));
        }

        // 11. Show only what the owner has accepted.
        let changed = tool.filter(|tool| catalogue.pending.contains_key(&tool.name));
        let message = match (method, answer.kind(), changed) {
            ("tools/list", Kind::Result, _) => Box::pin(self.shape_tools(message, &answer)).await?,
            ("server/discover", Kind::Result, _) => Box::pin(self.shape_opening(message, &answer)).await?,
            (_, kind, Some(tool)) if is_tool_error || kind == Kind::Error => {
                shaping::with_pending_change(&answer, &tool.name)
            }
            _ => answer,
        };
        Ok(Reply { status, message, is_streamed })
    }

    /// A snapshot whose catalogue is fit to decide this request by.
    async fn with_catalogue(
        self: &Arc<Self>,
        mut snapshot: Arc<Snapshot>,
        method: &str,
        topic: Topic<'_>,
    ) -> Result<Arc<Snapshot>> {
        let (Relay { vault, gate, .. }, id) = (&*self.relay, &self.connection);
        let needs_catalogue =
            matches!(method, "initialize" | "server/discover" | "tools/list" | "tools/call");
        if needs_catalogue && snapshot.catalogue(id).listed_at.is_none() && !snapshot.settings.paused {
            if let (Err(failure), Topic::Tool(_)) = (Box::pin(self.relay.list(id)).await, topic) {
                return Err(failure);
            }
            snapshot = vault.snapshot();
        }
        // What came from the catalogue may be out of date, and a tool may have stopped being read-only since.
        if let (Topic::Tool(name), Some(check)) = (topic, self.returning.open_check())
            && !snapshot.settings.paused
            && gate.rests_on_read_only(&snapshot, &self.caller, id, name).is_ok_and(|rests| rests)
        {
            Box::pin(self.finish(&check)).await?;
            snapshot = vault.snapshot();
        }
        Ok(snapshot)
    }

    /// What the agent is told when the server gave no answer.
    fn without_answer(
        &self,
        request: &Message,
        snapshot: &Snapshot,
        mut failure: Error,
        is_sent_write: bool,
    ) -> Result<Reply> {
        let unread = [Code::Unreachable, Code::AddressRefused, Code::SignInNeeded, Code::ScopeMissing];
        if is_sent_write && !unread.contains(&failure.code) {
            failure.next =
                "The call may have run, and was not sent again. Check its effect before you repeat it."
                    .into();
        }
        // With its tools in sight, the model learns the reason when it calls one.
        let catalogue = snapshot.catalogue(&self.connection);
        let is_first_page = request.method() == "tools/list" && request.body().get("cursor").is_none();
        if is_first_page && catalogue.offered().next().is_some() {
            let tools = self.shown_tools(snapshot, catalogue.offered())?;
            return Ok(answers::list(request, "tools", tools.iter().map(AsRef::as_ref)));
        }
        Err(failure)
    }

    async fn admit(&self, request: &Request<'_>, open: &OpenRequest) -> Result<Permit, Refusal> {
        let hold = || {
            open.is_held.store(true, Ordering::Relaxed);
            if self.is_leaving.load(Ordering::Relaxed) {
                open.withdraw();
            }
        };
        // The second branch is reached only if the first has to wait.
        let admitted = tokio::select! {
            biased;
            admitted = self.relay.gate.admit(request, hold) => admitted,
            never = open.report_waiting() => match never {},
        };
        open.is_held.store(false, Ordering::Relaxed);
        admitted
    }

    async fn relay_over(
        self: &Arc<Self>,
        line: &Line,
        connection: &Connection,
        message: &Message,
        headers: HeaderMap,
        is_stateless: bool,
        open: &OpenRequest,
    ) -> Result<Reply> {
        let sink = Passing(self, open);
        if !is_stateless {
            let upstream = self.upstream(connection).await?;
            let reply = upstream.request(line, message, headers.clone(), &sink).await?;
            if !upstream.is_outgrown(&reply) {
                return Ok(reply);
            }
            self.drop_upstream();
            let upstream = self.upstream(connection).await?;
            return Box::pin(upstream.request(line, message, headers, &sink)).await;
        }
        tokio::select! {
            biased;
            reply = stateless::request(line, message, headers, &sink) => reply,
            never = self.announce_tool_changes(message, open), if message.method() == "subscriptions/listen" => match never {},
        }
    }

    /// The server's answer to the handshake or, when it cannot be had, one from the catalogue. The upstream
    /// session is then opened by the next request, so the agent recovers without a restart.
    async fn welcome(self: &Arc<Self>, initialize: &Message, connection: &Connection) -> Result<Message> {
        let snapshot = self.relay.vault.snapshot();
        let catalogue = snapshot.catalogue(&connection.id);
        if may_open(&snapshot, connection)
            && let Ok(upstream) = lanyard_mcp::within(WELCOME_TIME, self.upstream(connection)).await
        {
            return self.shape_opening(initialize, upstream.welcome()).await;
        }
        let own = answers::welcome(initialize, connection.name.as_str(), catalogue);
        Ok(shaping::opening(&own, connection, catalogue))
    }
}

/// Whether an agent's arrival may send anything to the server.
pub fn may_open(snapshot: &Snapshot, connection: &Connection) -> bool {
    !snapshot.settings.paused && connection.status != Status::Revoked
}

fn accepted<'a>(
    snapshot: &'a Snapshot,
    connection: &Connection,
    method: &str,
    name: Option<&str>,
) -> Option<&'a Tool> {
    snapshot.catalogue(&connection.id).accepted.get(name.filter(|_| method == "tools/call")?)
}
