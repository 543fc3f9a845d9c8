//! One POST and what comes back for it, as JSON or as an event stream.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use lanyard_model::{Code, Error, Result, limits};
use lanyard_net::{Fetched, Response};
use sse_core::{SseDecoder, SseEvent};

use crate::{Kind, Message, Outgoing, Wire};

/// The answer to a request, with the HTTP status that it came under.
#[derive(Clone, Debug)]
pub struct Reply {
    pub status: StatusCode,
    pub message: Message,
    /// It came on the request's own event stream, and so goes to an HTTP agent on one.
    pub is_streamed: bool,
}

/// Takes what a server sends on the way to an answer: progress, logs and requests of its own.
pub trait Sink: Sync {
    fn deliver(&self, message: Message) -> impl Future<Output = ()> + Send;

    /// The caller's own `notifications/cancelled`, if that is why its request was dropped.
    fn cancellation(&self) -> Option<Message> {
        None
    }
}

/// For a caller that wants only the answer.
impl Sink for () {
    async fn deliver(&self, _: Message) {}
}

impl Sink for tokio::sync::mpsc::Sender<Message> {
    async fn deliver(&self, message: Message) {
        // A large one waits for an empty queue, so that little is held for an agent that has stopped reading.
        let places = if message.text().len() > 64 << 10 { self.max_capacity() } else { 1 };
        // It fails only when the agent has gone.
        if let Some(place) = self.reserve_many(places).await.ok().and_then(|mut places| places.next()) {
            place.send(message);
        }
    }
}

impl From<Message> for Reply {
    fn from(message: Message) -> Self {
        Self { status: StatusCode::OK, message, is_streamed: false }
    }
}

pub(crate) enum Answer {
    Reply(Reply),
    /// No JSON-RPC answer. The body has been blanked.
    Foreign(Box<Fetched>),
    /// The stream ended first. It can be resumed if it has an event id.
    CutShort(Box<Events>),
}

/// An event stream. It outlives its response, since it carries what resuming needs.
pub(crate) struct Events {
    response: Option<Response>,
    decoder: SseDecoder,
    unread: Bytes,
    pub retry: Option<Duration>,
}

pub(crate) async fn post(
    wire: &impl Wire,
    endpoint: Option<&str>,
    mut headers: HeaderMap,
    message: &Message,
) -> Result<Response> {
    headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    wire.send(Outgoing { method: Method::POST, endpoint, headers, message: Some(message) }).await
}

pub(crate) async fn get(wire: &impl Wire, mut headers: HeaderMap, events: &Events) -> Result<Response> {
    headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
    if let Some(id) = events.last_id() {
        headers.insert("last-event-id", id);
    }
    wire.send(Outgoing { method: Method::GET, endpoint: None, headers, message: None }).await
}

pub(crate) async fn answer(
    wire: &impl Wire,
    mut response: Response,
    request: &Message,
    sink: &impl Sink,
) -> Result<Answer> {
    let status = response.status();
    if response.is_event_stream() {
        let mut events = Box::new(Events::new());
        events.read(response);
        return answer_from_stream(wire, status, events, request, sink).await;
    }
    let body = response.bytes(limits::MESSAGE_BYTES).await?;
    let mut text = String::from_utf8(body).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into());
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    Ok(match Message::parse(wire.blank(text)) {
        Ok(message) if message.is_response() => Answer::Reply(reply(status, message, request)),
        other => {
            let body = other.map_or_else(|text| text, Message::into_text).into();
            Answer::Foreign(Box::new(Fetched { status, headers: response.headers().clone(), body }))
        }
    })
}

pub(crate) async fn answer_from_stream(
    wire: &impl Wire,
    status: StatusCode,
    mut events: Box<Events>,
    request: &Message,
    sink: &impl Sink,
) -> Result<Answer> {
    let wanted = request.id_key();
    let (mut complaint, mut has_begun) = (None, false);
    while let Some((_, data)) = events.next().await? {
        match Message::parse(wire.blank(data)) {
            Ok(message) if !message.is_response() => {
                has_begun = true;
                sink.deliver(message).await;
            }
            Ok(message)
                if message.id_key() == wanted
                    || (message.kind() == Kind::Error && message.id().is_none()) =>
            {
                events.drain();
                return Ok(Answer::Reply(Reply {
                    is_streamed: status.is_success(),
                    ..reply(status, message, request)
                }));
            }
            Ok(_) => {}
            Err(text) => complaint = Some(text).filter(|text| text.contains("\"error\"")).or(complaint),
        }
    }
    match complaint.map(|text| Fetched { status, headers: HeaderMap::new(), body: text.into() }) {
        None => Ok(Answer::CutShort(events)),
        // Never an answer that would have the request sent again: the server has been at work on it.
        Some(fetched) if has_begun => Err(not_mcp(&fetched)),
        Some(fetched) => Ok(Answer::Foreign(Box::new(fetched))),
    }
}

/// Under the request's own id, which a server leaves out of an early error and may round if it is big.
fn reply(status: StatusCode, message: Message, request: &Message) -> Reply {
    let differing = request.id().filter(|id| Some(*id) != message.id());
    Reply { status, ..differing.map(|id| message.with_id(id)).unwrap_or(message).into() }
}

impl Answer {
    pub fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Reply(reply) => Some(reply.status),
            Self::Foreign(fetched) => Some(fetched.status),
            Self::CutShort(_) => None,
        }
    }

    pub fn into_reply(self) -> Result<Reply> {
        match self {
            Self::Reply(reply) => Ok(reply),
            Self::Foreign(fetched) => Err(not_mcp(&fetched)),
            Self::CutShort(_) => Err(cut_short()),
        }
    }
}

pub(crate) fn not_mcp(fetched: &Fetched) -> Error {
    let next = match fetched.status.as_u16() {
        403 if fetched.is_html() => "A firewall in front of the server probably blocked the request.",
        _ if fetched.is_outage() => &fetched.when_to_retry(),
        300..=399 => "The server may have moved. Check its URL.",
        _ => "Check that the URL is the server's MCP endpoint, which often ends in /mcp.",
    };
    Error::new(Code::ServerFailed, format!("The server gave no MCP answer: {}.", fetched.describe()), next)
}

pub(crate) fn cut_short() -> Error {
    Error::new(Code::ServerFailed, "The server closed the stream before it answered.", "Try again.")
}

impl Events {
    pub fn new() -> Self {
        let limit = const { NonZeroUsize::new(limits::MESSAGE_BYTES).expect("the limit is not zero") };
        Self { response: None, decoder: SseDecoder::with_limit(limit), unread: Bytes::new(), retry: None }
    }

    /// Goes on with the body of another response.
    pub fn read(&mut self, response: Response) {
        self.decoder.reconnect();
        (self.response, self.unread) = (Some(response), Bytes::new());
    }

    pub fn last_id(&self) -> Option<HeaderValue> {
        self.decoder.last_event_id().filter(|id| !id.is_empty())?.parse().ok()
    }

    /// The next event's name and data. A stream that breaks has simply ended.
    pub async fn next(&mut self) -> Result<Option<(String, String)>> {
        loop {
            match self.decoder.next(&mut self.unread) {
                Some(Ok(SseEvent::Message(event))) => return Ok(Some((event.event.into(), event.data))),
                Some(Ok(SseEvent::Retry(millis))) => self.retry = Some(Duration::from_millis(millis.into())),
                Some(Err(_)) => return Err(lanyard_net::too_long(limits::MESSAGE_BYTES)),
                None => {
                    let Some(response) = &mut self.response else { return Ok(None) };
                    match response.chunk().await {
                        Ok(Some(chunk)) => self.unread = chunk,
                        Ok(None) | Err(_) => self.response = None,
                    }
                }
            }
        }
    }

    fn drain(&mut self) {
        if let Some(response) = self.response.take() {
            drain(response);
        }
    }
}

/// Reads to the end in the background, so that the HTTP connection can be used again.
pub(crate) fn drain(mut response: Response) {
    let rest = async move { while let Ok(Some(_)) = response.chunk().await {} };
    tokio::spawn(tokio::time::timeout(Duration::from_secs(1), rest));
}
