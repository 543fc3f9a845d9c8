//! One life of a session with a server that takes `initialize`: Streamable HTTP, or HTTP+SSE.

use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, HeaderName, Method, StatusCode};
use lanyard_model::connection::Transport;
use lanyard_model::{Result, limits};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::stream::{Stream, answer_alone, listen};
use super::{HANDSHAKE_VERSIONS, NotOpened, Opening, new_id, opening_result};
use crate::exchange::{self, Answer, Events};
use crate::stateless::VERSION_HEADER;
use crate::{IdKey, Kind, Message, Object, Outgoing, Sink, Wire, codes, quoted};

const SESSION_HEADER: HeaderName = HeaderName::from_static("mcp-session-id");
/// Tries in a row to resume a stream, with no sign that the server is still at work.
const RESUMPTIONS: u32 = 5;
/// A stream that lasted this long was closed for being idle, and not for having nothing more to say.
const LASTING: Duration = Duration::from_secs(5);

pub struct Link<W: Wire> {
    opening: Arc<Opening<W>>,
    /// The session's id and version.
    headers: HeaderMap,
    /// Where to post, for HTTP+SSE.
    endpoint: Option<String>,
    stream: Arc<Stream>,
}

/// Takes a request off the waiting list, however its future ends, and cancels one that was dropped: in this era
/// a server goes on with a request whose stream is closed.
struct Waiting<'a, W: Wire, S: Sink> {
    link: &'a Link<W>,
    id: Option<IdKey>,
    /// Absent once it has ended by itself.
    request: Option<&'a Message>,
    sink: &'a S,
}

/// Passes on what comes before an answer, but for requests that no agent is there to answer.
struct Attended<'a, W: Wire, S>(&'a Link<W>, &'a S);

impl<W: Wire> Link<W> {
    pub async fn open(opening: Arc<Opening<W>>, transport: Transport) -> Result<(Self, Message), NotOpened> {
        let stream = Arc::new(Stream::new());
        let mut link =
            Self { opening: Arc::clone(&opening), headers: HeaderMap::new(), endpoint: None, stream };
        let welcome =
            if transport == Transport::Sse { link.open_sse().await? } else { link.open_streamable().await? };
        let version = welcome.body().text("protocolVersion").and_then(|version| version.parse().ok());
        let version = version.ok_or_else(|| NotOpened::Refused(super::no_version()))?;
        link.headers.insert(VERSION_HEADER, version);
        link.tell(&opening.wire, &Message::notification("notifications/initialized", "{}")).await?;
        if transport == Transport::Handshake && opening.unasked.is_some() {
            link.spawn(listen(opening, link.headers.clone(), Arc::clone(&link.stream)));
        } else {
            link.stream.tried.cancel();
            link.stream.unheard.cancel();
        }
        Ok((link, welcome))
    }

    pub fn has_ended(&self) -> bool {
        self.stream.ended.is_cancelled()
    }

    /// Whether an answer reads as if the server has forgotten this session, and so did nothing.
    pub fn seems_forgotten(&self, answer: &Answer) -> bool {
        let (status, text) = match answer {
            Answer::Reply(reply) if reply.status.is_success() => return false,
            Answer::Reply(reply) if reply.message.error_code() == Some(codes::METHOD_NOT_FOUND) => {
                return false;
            }
            Answer::Reply(reply) => (reply.status, reply.message.text().as_bytes()),
            Answer::Foreign(fetched) => (fetched.status, fetched.body.as_ref()),
            Answer::CutShort(_) => return false,
        };
        let text = String::from_utf8_lossy(&text[..text.len().min(2000)]).to_lowercase();
        (self.endpoint.is_some() || self.headers.contains_key(SESSION_HEADER))
            && match status.as_u16() {
                404 | 410 => true,
                400 => text.contains("session") || text.contains("not initialized"),
                200 => text.contains("session not found"),
                _ => false,
            }
    }

    /// For an answer that seems so. Only a 404 or a 410 says it for sure: a tool's own error may speak of a session
    /// too, and its call must not be sent again. So a ping has to meet the same refusal.
    pub async fn is_forgotten(&self, answer: &Answer) -> bool {
        if answer.status().is_some_and(|status| [StatusCode::NOT_FOUND, StatusCode::GONE].contains(&status)) {
            return true;
        }
        let ping = Message::request(&new_id(), "ping", "{}");
        let pinging = self.request(&self.opening.wire, &ping, HeaderMap::new(), &());
        lanyard_net::within(limits::HOUSEKEEPING_TIME, pinging)
            .await
            .is_ok_and(|it| self.seems_forgotten(&it))
    }

    pub async fn request(
        &self,
        wire: &W,
        message: &Message,
        mut headers: HeaderMap,
        sink: &impl Sink,
    ) -> Result<Answer> {
        // A server may put a question about this call on the standing stream, and drops it if that is not open
        // yet. The wait is short because some servers send that stream's headers only with its first event.
        if message.method() == "tools/call" && !self.stream.tried.is_cancelled() {
            let deadline = self.stream.opened_at + Duration::from_millis(300);
            let _ = tokio::time::timeout_at(deadline, self.stream.tried.cancelled()).await;
        }
        let (answered, mut on_stream) = oneshot::channel();
        let mut waiting = Waiting { link: self, id: message.id_key(), request: Some(message), sink };
        let sink = &Attended(self, sink);
        self.stream.waiting.lock().extend(waiting.id.clone().map(|id| (id, answered)));

        headers.extend(self.headers.clone());
        let posted = async {
            let response = exchange::post(wire, self.endpoint.as_deref(), headers, message).await?;
            let is_accepted = if self.endpoint.is_some() {
                response.status().is_success()
            } else {
                response.status() == 202
            };
            if is_accepted && !response.is_event_stream() {
                exchange::drain(response);
                self.stream.outlast(self.endpoint.is_some()).await;
                return Err(exchange::cut_short());
            }
            self.resumed(exchange::answer(wire, response, message, sink).await?, message, sink).await
        };
        let answer = tokio::select! {
            biased;
            Ok(message) = &mut on_stream => message.map(|message| Answer::Reply(message.into())),
            answer = posted => answer,
        };
        waiting.request = None;
        answer
    }

    /// Any answer will do for a notification: servers acknowledge one in many ways.
    pub async fn tell(&self, wire: &W, message: &Message) -> Result<()> {
        exchange::post(wire, self.endpoint.as_deref(), self.headers.clone(), message)
            .await
            .map(exchange::drain)
    }

    async fn open_streamable(&mut self) -> Result<Message, NotOpened> {
        let wire = &*self.opening.wire;
        let mut initialize = self.opening.initialize.clone();
        loop {
            let response = exchange::post(wire, None, HeaderMap::new(), &initialize).await?;
            let (status, session) = (response.status(), response.headers().get(SESSION_HEADER).cloned());
            let answer = exchange::answer(wire, response, &initialize, &()).await?;
            // Some servers refuse a version that they do not know, where they should offer an older one.
            let is_stateless = matches!(&answer, Answer::Reply(reply) if super::is_stateless_refusal(reply));
            let asked = initialize.body().text("protocolVersion").unwrap_or_default();
            match HANDSHAKE_VERSIONS[..3].iter().find(|version| **version < asked.as_str()) {
                Some(older) if status == 400 && !is_stateless => {
                    initialize =
                        initialize.with_body(&initialize.body().with("protocolVersion", quoted(older)));
                }
                _ => {
                    let welcome = opening_result(answer)?;
                    self.headers.extend(session.map(|id| (SESSION_HEADER, id)));
                    return Ok(welcome);
                }
            }
        }
    }

    async fn open_sse(&mut self) -> Result<Message, NotOpened> {
        let opening = Arc::clone(&self.opening);
        let mut events = Events::new();
        let response = exchange::get(&*opening.wire, HeaderMap::new(), &events).await?;
        if !(response.status().is_success() && response.is_event_stream()) {
            return opening_result(
                exchange::answer(&*opening.wire, response, &opening.initialize, &()).await?,
            );
        }
        events.read(response);
        while self.endpoint.is_none() {
            let (name, data) =
                events.next().await?.ok_or_else(|| NotOpened::Refused(exchange::cut_short()))?;
            self.endpoint = (name == "endpoint").then(|| data.trim().into());
        }
        let (reader, stream, endpoint) =
            (Arc::clone(&opening), Arc::clone(&self.stream), self.endpoint.clone());
        self.spawn(async move {
            stream.read(&reader, &mut events, endpoint.as_deref()).await;
            stream.ended.cancel();
        });
        opening_result(self.request(&opening.wire, &opening.initialize, HeaderMap::new(), &()).await?)
    }

    /// A server may close a stream that has event ids before it answers, and carry on when asked by GET.
    async fn resumed(&self, mut answer: Answer, request: &Message, sink: &impl Sink) -> Result<Answer> {
        let wire = &*self.opening.wire;
        let (mut failures, mut last_id, mut retry, mut has_lasted) = (0, None, None, false);
        while let Answer::CutShort(mut events) = answer {
            // A server that has its client poll says each time when to come back.
            let told = events.retry.take();
            let is_at_work = told.is_some() || has_lasted || events.last_id() != last_id;
            (failures, last_id, retry) =
                (if is_at_work { 0 } else { failures + 1 }, events.last_id(), told.or(retry));
            if last_id.is_none() || failures > RESUMPTIONS {
                return Err(exchange::cut_short());
            }
            let pause = retry.unwrap_or(Duration::from_millis(200)).max(Duration::from_millis(50));
            tokio::time::sleep(pause * (failures + 1)).await;
            has_lasted = false;
            answer = match exchange::get(wire, self.headers.clone(), &events).await {
                Ok(response) if response.status().is_success() && response.is_event_stream() => {
                    let (status, began) = (response.status(), Instant::now());
                    events.read(response);
                    let answer = exchange::answer_from_stream(wire, status, events, request, sink).await?;
                    has_lasted = began.elapsed() > LASTING;
                    match answer {
                        Answer::Foreign(fetched) => return Err(exchange::not_mcp(&fetched)),
                        answer => answer,
                    }
                }
                // Never an answer that would have the request sent again: the server has had it.
                Ok(response) if response.status().is_client_error() => return Err(exchange::cut_short()),
                _ => Answer::CutShort(events),
            };
        }
        Ok(answer)
    }

    /// Posts the message or, with none, ends the session. It is for `drop`, which cannot wait.
    fn send_later(&self, message: Option<Message>) {
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        let (wire, endpoint, headers) =
            (Arc::clone(&self.opening.wire), self.endpoint.clone(), self.headers.clone());
        runtime.spawn(tokio::time::timeout(limits::FETCH_TIME, async move {
            match message {
                Some(message) => exchange::post(&*wire, endpoint.as_deref(), headers, &message).await,
                None => {
                    wire.send(Outgoing { method: Method::DELETE, endpoint: None, headers, message: None })
                        .await
                }
            }
            .map(exchange::drain)
        }));
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stream.ended.clone().run_until_cancelled_owned(task));
    }
}

impl<W: Wire> Drop for Link<W> {
    fn drop(&mut self) {
        self.stream.ended.cancel();
        if self.headers.contains_key(SESSION_HEADER) {
            self.send_later(None);
        }
    }
}

impl<W: Wire, S: Sink> Drop for Waiting<'_, W, S> {
    fn drop(&mut self) {
        self.id.as_ref().map(|id| self.link.stream.waiting.lock().remove(id));
        // The specification lets neither `initialize` nor a task be cancelled this way.
        let own = |request: &Message| {
            let id = request
                .id()
                .filter(|_| request.method() != "initialize" && request.body().get("task").is_none())?;
            Some(Message::notification(
                "notifications/cancelled",
                &Object::default().with("requestId", id).to_string(),
            ))
        };
        if let Some(cancellation) =
            self.request.and_then(|request| self.sink.cancellation().or_else(|| own(request)))
        {
            self.link.send_later(Some(cancellation));
        }
    }
}

impl<W: Wire, S: Sink> Sink for Attended<'_, W, S> {
    async fn deliver(&self, message: Message) {
        let Self(Link { opening, endpoint, headers, .. }, sink) = self;
        if opening.unasked.is_none() && message.kind() == Kind::Request {
            Box::pin(answer_alone(&*opening.wire, endpoint.as_deref(), headers.clone(), message)).await;
        } else {
            sink.deliver(message).await;
        }
    }
}
