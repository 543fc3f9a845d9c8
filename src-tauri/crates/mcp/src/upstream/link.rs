//! One life of a session with a server that takes `initialize`: Streamable HTTP, or HTTP+SSE.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, HeaderName, Method};
use lanyard_model::connection::Transport;
use lanyard_model::{Code, Result, limits};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Backoff, HANDSHAKE_VERSIONS, NotOpened, Opening, opening_result};
use crate::exchange::{self, Answer, Events};
use crate::stateless::VERSION_HEADER;
use crate::{IdKey, Message, Outgoing, Sink, Wire, codes, quoted};

const SESSION_HEADER: HeaderName = HeaderName::from_static("mcp-session-id");

pub struct Link<W: Wire> {
    opening: Arc<Opening<W>>,
    /// The session's id and version.
    headers: HeaderMap,
    /// Where to post, for HTTP+SSE.
    endpoint: Option<String>,
    stream: Arc<Stream>,
}

/// What the link shares with the task that reads its standing GET stream.
struct Stream {
    /// Requests whose answers may come on that stream.
    waiting: Mutex<HashMap<IdKey, oneshot::Sender<Result<Message>>>>,
    /// The first GET has been answered, one way or the other.
    tried: CancellationToken,
    opened_at: Instant,
    /// Nothing reads it any more.
    unheard: CancellationToken,
    ended: CancellationToken,
}

/// Takes a request off the waiting list, however its future ends.
struct Waiting<'a>(&'a Stream, Option<IdKey>);

impl<W: Wire> Link<W> {
    pub async fn open(opening: Arc<Opening<W>>, transport: Transport) -> Result<(Self, Message), NotOpened> {
        let ended = CancellationToken::new();
        let stream = Arc::new(Stream {
            waiting: Mutex::default(),
            tried: CancellationToken::new(),
            opened_at: Instant::now(),
            unheard: ended.child_token(),
            ended,
        });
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

    /// Whether an answer says that the server has forgotten this session, and so did nothing.
    pub fn is_forgotten(&self, answer: &Answer) -> bool {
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
        let waiting = Waiting(&self.stream, message.id_key());
        self.stream.waiting.lock().extend(waiting.1.clone().map(|id| (id, answered)));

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
        tokio::select! {
            biased;
            Ok(message) = &mut on_stream => Ok(Answer::Reply(message?.into())),
            answer = posted => answer,
        }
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
        let (reader, stream) = (Arc::clone(&opening), Arc::clone(&self.stream));
        self.spawn(async move {
            stream.read(&reader, &mut events, true).await;
            stream.ended.cancel();
        });
        opening_result(self.request(&opening.wire, &opening.initialize, HeaderMap::new(), &()).await?)
    }

    /// A server may close a stream that has event ids before it answers, and carry on when asked by GET.
    async fn resumed(&self, mut answer: Answer, request: &Message, sink: &impl Sink) -> Result<Answer> {
        let wire = &*self.opening.wire;
        let (mut failures, mut last_id) = (0, None);
        while let Answer::CutShort(mut events) = answer {
            failures = if events.last_id() == last_id { failures + 1 } else { 0 };
            last_id = events.last_id();
            if last_id.is_none() || failures > 5 {
                return Err(exchange::cut_short());
            }
            let pause = events.retry.unwrap_or(Duration::from_millis(200)) * (failures + 1);
            tokio::time::sleep(pause.min(Duration::from_secs(60))).await;
            answer = match exchange::get(wire, self.headers.clone(), &events).await {
                Ok(response) if response.status().is_success() && response.is_event_stream() => {
                    let status = response.status();
                    events.read(response);
                    match exchange::answer_from_stream(wire, status, events, request, sink).await? {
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

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stream.ended.clone().run_until_cancelled_owned(task));
    }
}

impl<W: Wire> Drop for Link<W> {
    fn drop(&mut self) {
        self.stream.ended.cancel();
        let (wire, headers) = (Arc::clone(&self.opening.wire), std::mem::take(&mut self.headers));
        if let Some(runtime) =
            tokio::runtime::Handle::try_current().ok().filter(|_| headers.contains_key(SESSION_HEADER))
        {
            let goodbye = async move {
                wire.send(Outgoing { method: Method::DELETE, endpoint: None, headers, message: None }).await
            };
            runtime.spawn(tokio::time::timeout(limits::FETCH_TIME, goodbye));
        }
    }
}

/// The standing GET stream of Streamable HTTP, which a server need not offer.
async fn listen<W: Wire>(opening: Arc<Opening<W>>, headers: HeaderMap, stream: Arc<Stream>) {
    let (mut events, mut backoff) = (Events::new(), Backoff::new());
    loop {
        let response = exchange::get(&*opening.wire, headers.clone(), &events).await;
        stream.tried.cancel();
        match response {
            Ok(response) if response.status().is_success() && response.is_event_stream() => {
                events.read(response);
                stream.read(&opening, &mut events, false).await;
            }
            Ok(response)
                if response.status().is_server_error()
                    || [409, 429].contains(&response.status().as_u16()) => {}
            Err(failure) if !matches!(failure.code, Code::NotFound | Code::NotAttached) => {}
            _ => return stream.unheard.cancel(),
        }
        backoff.wait(events.retry).await;
    }
}

impl Stream {
    /// Returns once no answer can be expected on it. HTTP+SSE sends every answer there. A Streamable HTTP server
    /// that only acknowledges a request has no right to, so it gets a short while.
    async fn outlast(&self, is_sse: bool) {
        if is_sse {
            return self.ended.cancelled().await;
        }
        let _ = tokio::time::timeout(limits::HOUSEKEEPING_TIME, self.unheard.cancelled()).await;
    }

    async fn read<W: Wire>(&self, opening: &Opening<W>, events: &mut Events, is_sse: bool) {
        loop {
            let data = match events.next().await {
                Ok(Some((_, data))) => data,
                Ok(None) => return,
                // Over HTTP+SSE it was the answer to one of these, and the session ends with the stream.
                Err(too_long) if is_sse => {
                    return self
                        .waiting
                        .lock()
                        .drain()
                        .for_each(|(_, it)| drop(it.send(Err(too_long.clone()))));
                }
                Err(_) => return,
            };
            let Ok(message) = Message::parse(opening.wire.blank(data)) else { continue };
            if message.is_response() {
                let waiting = message.id_key().and_then(|id| self.waiting.lock().remove(&id));
                drop(waiting.map(|request| request.send(Ok(message))));
            } else if let Some(unasked) = &opening.unasked {
                unasked.deliver(message).await;
            }
        }
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.1.as_ref().map(|id| self.0.waiting.lock().remove(id));
    }
}
