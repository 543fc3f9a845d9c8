//! One agent's session with one connection. The broker ends it, and owns a separate one upstream.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use http::HeaderMap;
use lanyard_accounts::Line;
use lanyard_gate::{Caller, Request, Topic};
use lanyard_mcp::{IdKey, Kind, Malformed, Message, Opening, Reply, Sink, Upstream, codes, own_initialize};
use lanyard_model::activity::Outcome;
use lanyard_model::catalogue::Catalogue;
use lanyard_model::connection::{Connection, Transport};
use lanyard_model::{Code, ConnectionId, Error, Result, limits};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::open_request::OpenRequest;
use crate::record::Record;
use crate::returning::Returning;
use crate::{Relay, answers, methods};

pub struct Session {
    pub(crate) relay: Arc<Relay>,
    pub(crate) caller: Arc<Caller>,
    pub(crate) connection: ConnectionId,
    initialize: Mutex<Option<Message>>,
    /// Opened on first need, and replaced when the handshake or the connection's address changes.
    upstream: Mutex<Option<Arc<Upstream<Line>>>>,
    opening: tokio::sync::Mutex<()>,
    pub(crate) requests: Mutex<HashMap<IdKey, Arc<OpenRequest>>>,
    /// Where messages go that belong to no request, while the agent listens for them.
    standing: Mutex<Option<mpsc::Sender<Message>>>,
    /// The agent's input has closed, so nothing more is held for approval.
    pub(crate) is_leaving: AtomicBool,
    pub(crate) returning: Returning,
    pub(crate) ended: CancellationToken,
}

/// Takes a request off the session's list, however its future ends.
struct Listed(Arc<Session>, IdKey);

impl Relay {
    pub fn session(self: &Arc<Self>, caller: Caller, connection: ConnectionId) -> Result<Arc<Session>> {
        if self.sessions.load(Ordering::Relaxed) >= limits::SESSIONS {
            let detail = format!("The limit of {} open sessions is reached.", limits::SESSIONS);
            return Err(Error::new(Code::LimitExceeded, detail, "Close some agents, and try again."));
        }
        self.sessions.fetch_add(1, Ordering::Relaxed);
        let session = Arc::new(Session {
            relay: Arc::clone(self),
            caller: caller.into(),
            connection,
            initialize: None.into(),
            upstream: None.into(),
            opening: ().into(),
            requests: Mutex::default(),
            standing: None.into(),
            is_leaving: false.into(),
            returning: Returning::default(),
            ended: CancellationToken::new(),
        });
        session.watch();
        Ok(session)
    }

    /// One request in a session of its own, for `lanyard call` and the window. It gives the result's JSON text.
    pub async fn call(
        self: &Arc<Self>,
        caller: Caller,
        connection: ConnectionId,
        method: &str,
        params: &str,
    ) -> Result<String> {
        let request = Message::check(Message::request("1", method, params).into_text().into());
        let request = request.map_err(|it| {
            Error::invalid(format!("The arguments cannot be sent: {}.", it.cause), "Correct them.")
        })?;
        let (session, (out, mut asked)) = (self.session(caller, connection)?, mpsc::channel(16));
        let open = OpenRequest::new(&request.body(), out);
        let turn_down = async {
            while let Some(message) = asked.recv().await {
                if message.kind() == Kind::Request {
                    session.tell(answers::unknown_method(&message, false).message).await;
                }
            }
            std::future::pending().await
        };
        let calling = async {
            tokio::select! {
                reply = session.carry(&request, None, &open) => reply,
                never = turn_down => never,
            }
        };
        let answer = lanyard_mcp::within(limits::OWNER_CALL_TIME, calling).await?.message;
        match answer.body_text().filter(|_| answer.kind() == Kind::Result) {
            Some(result) => Ok(result.into()),
            None => Err(crate::catalogue::server_error(method, &answer)),
        }
    }
}

impl Session {
    pub fn connection(&self) -> &ConnectionId {
        &self.connection
    }

    /// The vault has been locked or the connection removed, so the agent needs a new session.
    pub fn has_ended(&self) -> bool {
        self.relay.closed.is_cancelled() || self.ended.is_cancelled()
    }

    pub fn is_idle(&self) -> bool {
        self.requests.lock().is_empty() && self.standing().is_none()
    }

    /// Takes up a handshake that was answered before this session began.
    pub fn resume(&self, initialize: Message) {
        *self.initialize.lock() = Some(initialize);
        self.returning.reset();
        self.drop_upstream();
    }

    pub fn listen(&self, out: mpsc::Sender<Message>) {
        *self.standing.lock() = Some(out);
        self.tell_if_stale();
    }

    /// Takes one checked message. What comes before the answer goes to `out`, and there is no answer to a
    /// notification, a response or a cancelled request. `headers` are an HTTP agent's.
    ///
    /// What must happen in the order of arrival is done before this returns. The future does the rest.
    pub fn handle(
        self: &Arc<Self>,
        message: Message,
        headers: Option<HeaderMap>,
        out: mpsc::Sender<Message>,
    ) -> impl Future<Output = Option<Reply>> + Send + use<> {
        let session = Arc::clone(self);
        let listed = message
            .id_key()
            .filter(|_| message.kind() == Kind::Request)
            .map(|id| self.list(id, &message, out));
        let is_for_server = listed.is_none() && self.take_aside(&message);
        async move {
            let (_listed, open) = match listed {
                Some(Ok(listed)) => listed,
                Some(Err(cause)) => {
                    return Some(answers::bad_request(&message, codes::INVALID_REQUEST, &cause, None));
                }
                None => {
                    if is_for_server {
                        Box::pin(session.tell(message)).await;
                    }
                    return None;
                }
            };
            let result = tokio::select! {
                biased;
                answer = open.ended() => Err(answer?),
                // Boxed, since its 10 KiB would be copied at every step of spawning and joining a task.
                result = Box::pin(session.carry(&message, headers.as_ref(), &open)) => result,
            };
            Some(result.unwrap_or_else(|failure| answers::failure(&message, &failure)))
        }
    }

    /// Records a message that was refused unread, and gives the answer to it.
    pub fn refuse(&self, malformed: &Malformed) -> Message {
        self.record_malformed("", &malformed.cause);
        malformed.answer()
    }

    /// The agent's input has closed. Calls under way may finish, but none that is held may run.
    pub fn leave(&self) {
        self.is_leaving.store(true, Ordering::Relaxed);
        self.requests.lock().values().for_each(|open| open.withdraw());
    }

    /// Answers every open request with `why`, and ends the upstream session.
    pub fn cut_off(&self, why: &Error) {
        self.requests.lock().values().for_each(|open| open.end(Some(why.clone())));
        self.returning.stop();
        self.drop_upstream();
    }

    pub(crate) fn handshake(&self) -> Option<Message> {
        self.initialize.lock().clone()
    }

    pub(crate) fn has_handshake(&self) -> bool {
        self.initialize.lock().is_some()
    }

    pub(crate) fn drop_upstream(&self) {
        self.upstream.lock().take();
    }

    pub(crate) fn standing(&self) -> Option<mpsc::Sender<Message>> {
        self.standing.lock().clone().filter(|out| !out.is_closed())
    }

    pub(crate) async fn upstream(self: &Arc<Self>, connection: &Connection) -> Result<Arc<Upstream<Line>>> {
        if let Some(upstream) = self.upstream.lock().clone() {
            return Ok(upstream);
        }
        let _turn = self.opening.lock().await;
        if let Some(upstream) = self.upstream.lock().clone() {
            return Ok(upstream);
        }
        let agents = self.handshake();
        // An agent's own handshake is passed on wherever the server takes one, so that nothing is translated.
        let transports = match connection.transport() {
            Some(Transport::Sse) => vec![Transport::Sse],
            Some(transport) if connection.transport_override.is_some() => vec![transport],
            Some(Transport::Stateless) if agents.is_none() => {
                vec![Transport::Stateless, Transport::Handshake]
            }
            Some(_) => vec![Transport::Handshake, Transport::Stateless],
            None => vec![Transport::Handshake, Transport::Stateless, Transport::Sse],
        };
        let wire = self
            .relay
            .accounts
            .line(self.relay.gate.housekeeping(connection, Arc::clone(&self.caller))?)
            .into();
        let (unasked, mut received) = mpsc::channel(64);
        let unasked = (agents.is_some() || transports[0] == Transport::Sse).then_some(unasked);
        let opening = Opening { wire, initialize: agents.unwrap_or_else(|| own_initialize("{}")), unasked };
        let upstream = Arc::new(Box::pin(Upstream::open(opening, &transports)).await?);
        if upstream.transport() == Transport::Stateless
            && connection.transport() == Some(Transport::Handshake)
        {
            self.relay.list_soon(&connection.id);
        }
        let session = Arc::downgrade(self);
        tokio::spawn(async move {
            while let Some((message, session)) =
                received.recv().await.and_then(|it| Some((it, session.upgrade()?)))
            {
                session.pass_unasked(message).await;
            }
        });
        Ok(Arc::clone(self.upstream.lock().insert(upstream)))
    }

    /// Progress goes with its request. The rest goes where the agent listens, or else with any open request.
    pub(crate) async fn pass_unasked(self: Arc<Self>, message: Message) {
        self.notice(&message);
        let token = message.body().get("progressToken").map(IdKey::new);
        let is_its = |open: &&Arc<OpenRequest>| {
            token.is_some() && open.progress_token.as_deref().map(IdKey::new) == token
        };
        let (its, any) = {
            let requests = self.requests.lock();
            (requests.values().find(is_its).cloned(), requests.values().next().map(|open| open.out.clone()))
        };
        let out = self.standing().or(any);
        drop(self);
        match (its, out) {
            (Some(open), _) => open.pass(message).await,
            (None, Some(out)) => out.deliver(message).await,
            (None, None) => {}
        }
    }

    /// A server's word that a list has changed also renews the catalogue.
    pub(crate) fn notice(&self, message: &Message) {
        if message.method().ends_with("/list_changed") {
            self.returning.has_listed.store(true, Ordering::Relaxed);
            self.relay.list_soon(&self.connection);
        }
    }

    /// No notice tells of new instructions, so they are met here, and put to the owner by a listing.
    pub(crate) fn notice_opening(&self, result: &Message, catalogue: &Catalogue) {
        let known = catalogue.pending_instructions.as_ref().or(catalogue.instructions.as_ref());
        if result.body().text("instructions").is_some_and(|text| Some(&text) != known) {
            self.relay.list_soon(&self.connection);
        }
    }

    fn list(
        self: &Arc<Self>,
        id: IdKey,
        request: &Message,
        out: mpsc::Sender<Message>,
    ) -> Result<(Listed, Arc<OpenRequest>), String> {
        let params = request.body();
        if request.method() == "initialize" && !methods::is_stateless(&params) {
            self.resume(request.clone());
        }
        let mut requests = self.requests.lock();
        if requests.len() >= limits::OPEN_REQUESTS {
            return Err(format!(
                "Lanyard's limit of {} open requests in one session is reached.",
                limits::OPEN_REQUESTS
            ));
        }
        let Entry::Vacant(place) = requests.entry(id.clone()) else {
            return Err("A request with this id is still open.".into());
        };
        Ok((Listed(Arc::clone(self), id), Arc::clone(place.insert(OpenRequest::new(&params, out).into()))))
    }

    /// Acts on a notification or a response, and says whether the server should have it too.
    fn take_aside(&self, message: &Message) -> bool {
        match message.method() {
            "notifications/initialized" => false,
            "notifications/cancelled" => {
                // Some runtimes cancel after every call that has finished.
                let id = message.body().get("requestId").map(IdKey::new);
                let open = id.and_then(|id| self.requests.lock().get(&id).cloned());
                // It goes to the server with the request's end, and so only if the request was sent.
                open.inspect(|open| open.cancel(message.clone()));
                false
            }
            method if message.is_response() || methods::is_known_notification(method) => true,
            method => {
                self.record_malformed(method, "it has no id, and is not a known notification");
                false
            }
        }
    }

    async fn tell(&self, message: Message) {
        let Relay { vault, gate, accounts, .. } = &*self.relay;
        let (snapshot, upstream) = (vault.snapshot(), self.upstream.lock().clone());
        let (Ok(connection), Some(upstream)) = (snapshot.connection(&self.connection), upstream) else {
            return;
        };
        let method = message.method();
        let request = Request {
            caller: &self.caller,
            connection: &connection.id,
            method,
            topic: Topic::Aside,
            arguments: "",
            round: None,
        };
        let mut record = Record::new(
            vault,
            connection,
            &self.caller,
            if method.is_empty() { "response" } else { method },
            None,
        );
        let line = match gate.admit(&request, || {}).await {
            Ok(permit) => accounts.line(permit),
            Err(refusal) => return drop(record.refused(refusal)),
        };
        record.sending(&line, &message);
        match lanyard_mcp::within(limits::HOUSEKEEPING_TIME, upstream.tell(&line, message)).await {
            Ok(()) if !line.has_sent() => record.discard(),
            Ok(()) => record.ended(Outcome::Ok, None),
            Err(failure) => record.ended(Outcome::of_failure(&failure), Some(&failure)),
        }
    }

    fn record_malformed(&self, method: &str, cause: &str) {
        if let Ok(connection) = self.relay.vault.snapshot().connection(&self.connection) {
            Record::new(&self.relay.vault, connection, &self.caller, method, None).malformed(cause);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.ended.cancel();
        self.relay.sessions.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.0.requests.lock().remove(&self.1);
    }
}
