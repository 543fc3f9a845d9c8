//! A session's standing GET stream, on which HTTP+SSE sends everything, and Streamable HTTP what belongs to no request.

use std::collections::HashMap;
use std::sync::Arc;

use http::HeaderMap;
use lanyard_model::{Code, Result, limits};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Backoff, Opening};
use crate::exchange::{self, Events};
use crate::{IdKey, Kind, Message, Sink, Wire, codes};

/// What the link shares with the task that reads its standing GET stream.
pub struct Stream {
    /// Requests whose answers may come on that stream.
    pub waiting: Mutex<HashMap<IdKey, oneshot::Sender<Result<Message>>>>,
    /// The first GET has been answered, one way or the other.
    pub tried: CancellationToken,
    pub opened_at: Instant,
    /// Nothing reads it any more.
    pub unheard: CancellationToken,
    pub ended: CancellationToken,
}

/// The standing GET stream of Streamable HTTP, which a server need not offer.
pub async fn listen<W: Wire>(opening: Arc<Opening<W>>, headers: HeaderMap, stream: Arc<Stream>) {
    let (mut events, mut backoff, mut is_offered) = (Events::new(), Backoff::new(), false);
    loop {
        let response = exchange::get(&*opening.wire, headers.clone(), &events).await;
        stream.tried.cancel();
        let asked = response.as_ref().ok().and_then(|response| response.retry_after());
        match response {
            Ok(response) if response.status().is_success() && response.is_event_stream() => {
                is_offered = true;
                events.read(response);
                stream.read(&opening, &mut events, None).await;
            }
            Ok(response)
                if response.status().is_server_error()
                    || [409, 429].contains(&response.status().as_u16()) => {}
            // The token has lapsed, and the next call renews it.
            Ok(response) if response.status() == 401 && is_offered => {}
            Err(failure) if !matches!(failure.code, Code::NotFound | Code::NotAttached) => {}
            _ => return stream.unheard.cancel(),
        }
        backoff.wait(events.retry.max(asked)).await;
    }
}

/// In a session that no agent opened, Lanyard answers the server's requests, since the server may wait for that.
pub async fn answer_alone(wire: &impl Wire, endpoint: Option<&str>, headers: HeaderMap, request: Message) {
    let answer = match request.method() {
        "ping" => Message::result(request.id(), "{}"),
        "roots/list" => Message::result(request.id(), r#"{"roots":[]}"#),
        _ => Message::error(request.id(), codes::METHOD_NOT_FOUND, "Nobody is here to answer.", None),
    };
    drop(exchange::post(wire, endpoint, headers, &answer).await.map(exchange::drain));
}

impl Stream {
    pub fn new() -> Self {
        let ended = CancellationToken::new();
        Self {
            waiting: Mutex::default(),
            tried: CancellationToken::new(),
            opened_at: Instant::now(),
            unheard: ended.child_token(),
            ended,
        }
    }

    /// Returns once no answer can be expected on it. HTTP+SSE sends every answer there. A Streamable HTTP server
    /// that only acknowledges a request has no right to, so it gets a short while.
    pub async fn outlast(&self, is_sse: bool) {
        if is_sse {
            return self.ended.cancelled().await;
        }
        let _ = tokio::time::timeout(limits::HOUSEKEEPING_TIME, self.unheard.cancelled()).await;
    }

    /// Only HTTP+SSE has an `endpoint`.
    pub async fn read<W: Wire>(&self, opening: &Opening<W>, events: &mut Events, endpoint: Option<&str>) {
        loop {
            let data = match events.next().await {
                Ok(Some((_, data))) => data,
                Ok(None) => return,
                // Over HTTP+SSE it was the answer to one of these, and the session ends with the stream.
                Err(too_long) if endpoint.is_some() => {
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
            } else if message.kind() == Kind::Request {
                answer_alone(&*opening.wire, endpoint, HeaderMap::new(), message).await;
            }
        }
    }
}
