//! Answers to HTTP agents: an event stream if the server's was one or anything comes first, and else plain JSON.

use std::convert::Infallible;
use std::pin::Pin;
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderValue, Response, StatusCode};
use lanyard_mcp::{Message, Reply};
use tokio::sync::mpsc::Receiver;

/// Runtimes give up on a reply whose first byte, or next byte, is too long in coming.
const SILENCE: Duration = Duration::from_secs(10);

type Handling = Pin<Box<dyn Future<Output = Option<Reply>> + Send>>;

/// A request under way. The response owns it, so an agent that hangs up withdraws it.
pub struct Pending {
    /// Absent for a standing stream, and once the answer has come.
    pub handling: Option<Handling>,
    pub before: Receiver<Message>,
}

enum Next {
    Message(Message),
    Answer(Option<Reply>),
    Silence,
    End,
}

impl Pending {
    pub async fn respond(mut self) -> Response<Body> {
        match self.next().await {
            Next::Answer(Some(reply)) if self.before.is_empty() && !reply.is_streamed => json(reply),
            Next::Answer(Some(reply)) if self.before.is_empty() => events(event(reply.message).into()),
            Next::Answer(None) | Next::End => empty(StatusCode::ACCEPTED),
            first => self.stream_from(first),
        }
    }

    pub fn stream(self) -> Response<Body> {
        self.stream_from(Next::Silence)
    }

    fn stream_from(self, first: Next) -> Response<Body> {
        let stream = futures_util::stream::unfold(Some((self, Some(first))), async |state| {
            let (mut pending, first) = state?;
            let next = if let Some(first) = first { first } else { pending.next().await };
            let (text, goes_on) = match next {
                Next::Message(message) => (event(message), true),
                Next::Silence => (":\n\n".into(), true),
                // What the server sent before its answer stays before it.
                Next::Answer(reply) => {
                    let earlier = std::iter::from_fn(|| pending.before.try_recv().ok());
                    (earlier.chain(reply.map(|reply| reply.message)).map(event).collect(), false)
                }
                Next::End => return None,
            };
            Some((Ok::<_, Infallible>(Bytes::from(text)), goes_on.then_some((pending, None))))
        });
        events(Body::from_stream(stream))
    }

    async fn next(&mut self) -> Next {
        let has_request = self.handling.is_some();
        let handling = async {
            match &mut self.handling {
                Some(handling) => handling.await,
                None => std::future::pending().await,
            }
        };
        let before = async {
            match self.before.recv().await {
                Some(message) => Next::Message(message),
                None if has_request => std::future::pending().await,
                None => Next::End,
            }
        };
        tokio::select! {
            biased;
            reply = handling => Next::Answer(reply),
            next = before => next,
            () = tokio::time::sleep(SILENCE) => Next::Silence,
        }
    }
}

pub fn json(reply: Reply) -> Response<Body> {
    // Either would start a sign-in of the agent's own.
    let is_challenge = [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&reply.status);
    let has_body = reply.status.is_client_error() || reply.status.is_server_error();
    own_json(if has_body && !is_challenge { reply.status } else { StatusCode::OK }, reply.message)
}

pub fn own_json(status: StatusCode, message: Message) -> Response<Body> {
    typed(status, "application/json", message.into_text().into())
}

pub fn empty(status: StatusCode) -> Response<Body> {
    let mut response = Response::new(Body::empty());
    *response.status_mut() = status;
    response
}

fn typed(status: StatusCode, content_type: &'static str, body: Body) -> Response<Body> {
    let mut response = empty(status).map(|_| body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

fn events(body: Body) -> Response<Body> {
    let mut response = typed(StatusCode::OK, "text/event-stream", body);
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response
}

fn event(message: Message) -> String {
    let mut text = message.into_text();
    text.insert_str(0, "event: message\ndata: ");
    text + "\n\n"
}
