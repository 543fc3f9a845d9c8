//! Requests and replies, and reading one within a limit of size and time.

use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use lanyard_model::{Code, Error, Result, StepKind, StepOutcome, excerpt, limits};
use serde_json::{Map, Value};
use url::Url;

use crate::clients::{Seat, failure};

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

/// A reply whose body is still to come.
pub struct Response(
    reqwest::Response,
    #[expect(dead_code, reason = "it is held until the body is dropped")] Option<Seat>,
);

/// A whole reply.
#[derive(Clone, Debug)]
pub struct Fetched {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// Sends Lanyard's own requests for one connection, and keeps the record of them.
pub trait Fetcher: Sync {
    /// Within the limits on a document's size and time. `credential` names what the request carries.
    fn fetch(
        &self,
        kind: StepKind,
        credential: Option<&'static str>,
        request: Request,
    ) -> impl Future<Output = Result<Fetched>> + Send;

    /// Says what came of the last fetch or, with none since the last note, of a step that sent nothing.
    fn note(&self, kind: StepKind, outcome: StepOutcome, received: String);

    /// Whether the address guard admits a URL that will be used later, or handed to the browser.
    fn check(&self, url: &Url) -> Result<()>;
}

impl Request {
    pub fn get(url: Url) -> Self {
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
        Self { method: Method::GET, url, headers, body: None }
    }

    pub fn post(url: Url, content_type: &'static str, body: impl Into<Bytes>) -> Self {
        let mut request = Self { method: Method::POST, body: Some(body.into()), ..Self::get(url) };
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        request
    }
}

impl Response {
    pub(crate) fn new(response: reqwest::Response, seat: Option<Seat>) -> Self {
        Self(response, seat)
    }

    pub fn status(&self) -> StatusCode {
        self.0.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.0.headers()
    }

    /// As announced. A stream has none.
    pub fn length(&self) -> Option<u64> {
        self.0.content_length()
    }

    pub fn is_event_stream(&self) -> bool {
        has_type(self.headers(), "text/event-stream")
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        // A compressed body is ready for a thousand times its length, and the broker has one thread.
        tokio::task::coop::consume_budget().await;
        self.0.chunk().await.map_err(|cause| failure(&cause, false))
    }

    /// Refuses a longer body as soon as that is known.
    pub async fn bytes(&mut self, limit: usize) -> Result<Vec<u8>> {
        let announced = self.0.content_length().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        if announced.is_some_and(|length| length > limit) {
            return Err(too_long(limit));
        }
        // With room for what frames it on its way on, which would otherwise have it all copied.
        let mut body = Vec::with_capacity(announced.unwrap_or(0) + 32);
        while let Some(chunk) = self.chunk().await? {
            if body.len() + chunk.len() > limit {
                return Err(too_long(limit));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    pub async fn read(mut self, limit: usize) -> Result<Fetched> {
        // An event stream has no end and holds no document. Some servers answer every GET with one.
        let body = if self.is_event_stream() { Bytes::new() } else { self.bytes(limit).await?.into() };
        Ok(Fetched { status: self.status(), headers: std::mem::take(self.0.headers_mut()), body })
    }
}

impl Fetched {
    /// Sends and reads within the limits on a document's size and time.
    pub async fn within_limits(sending: impl Future<Output = Result<Response>>) -> Result<Self> {
        within(limits::FETCH_TIME, async { sending.await?.read(limits::DOCUMENT_BYTES).await }).await
    }

    /// The body as a JSON object, whatever its content type says.
    pub fn json(&self) -> Option<Map<String, Value>> {
        serde_json::from_slice(self.text()).ok()
    }

    fn text(&self) -> &[u8] {
        self.body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&self.body)
    }

    /// By its body. Many frameworks label whatever they send as HTML.
    pub fn is_html(&self) -> bool {
        self.text().trim_ascii_start().starts_with(b"<")
    }

    pub fn is_labelled_html(&self) -> bool {
        has_type(&self.headers, "text/html")
    }

    /// A fault that passes, as against an answer.
    pub fn is_outage(&self) -> bool {
        is_outage(self.status)
    }

    /// With its body passed through `hide`. That must come before any excerpt, which could cut a secret in two.
    #[must_use]
    pub fn hiding(self, hide: impl FnOnce(&str) -> String) -> Self {
        Self { body: hide(&String::from_utf8_lossy(&self.body)).into(), ..self }
    }

    /// The status and the start of the body. Not for a reply that may hold a token.
    pub fn describe(&self) -> String {
        if self.is_html() {
            format!("{}, a web page", self.status)
        } else if self.body.trim_ascii().is_empty() {
            self.status.to_string()
        } else {
            format!("{}: {}", self.status, excerpt(&String::from_utf8_lossy(&self.body)))
        }
    }
}

/// Gives up on a server that takes longer than `time`.
pub async fn within<T>(time: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(time, work).await.unwrap_or_else(|_| {
        let detail = format!("The server did not answer within {} seconds.", time.as_secs());
        Err(Error::new(Code::TimedOut, detail, "Try again later."))
    })
}

pub fn too_long(limit: usize) -> Error {
    let detail = format!("The server's reply is over Lanyard's limit of {} MiB.", limit >> 20);
    Error::new(Code::LimitExceeded, detail, "Ask the server for less at a time.")
}

pub(crate) fn is_outage(status: StatusCode) -> bool {
    status.is_server_error() || [408, 425, 429].contains(&status.as_u16())
}

fn has_type(headers: &HeaderMap, wanted: &str) -> bool {
    let essence = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    essence.is_some_and(|essence| essence.trim().eq_ignore_ascii_case(wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn reading_a_body_that_is_always_ready_lets_other_tasks_run() {
        let mut response = Response::new(http::Response::new("ready").into(), None);
        let other = tokio::spawn(async {});
        for _ in 0..1000 {
            response.chunk().await.unwrap();
        }
        assert!(other.is_finished());
    }
}
