//! Streamable HTTP toward agents, at `/mcp/<connection's id>`. The key says who is asking, and goes no further.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use http::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, HOST, ORIGIN};
use http::request::Parts;
use http::{HeaderMap, HeaderName, Method, Request, Response, StatusCode};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use lanyard_mcp::stateless::{self, VERSION_HEADER};
use lanyard_mcp::{HANDSHAKE_VERSIONS, Kind, Malformed, Message, Sink, codes};
use lanyard_model::connection::Header;
use lanyard_model::{Code, Error, RunId, Secret, limits};
use lanyard_relay::{Session, answer_alone, is_stateless, list_changed};
use serde_json::json;
use tokio::sync::mpsc;

use super::http_reply::{Pending, empty, own_json};
use super::http_sessions::{Holder, Sessions, session_id};
use crate::broker::Broker;

const SESSION_HEADER: HeaderName = HeaderName::from_static("mcp-session-id");

pub struct Endpoint {
    broker: Arc<Broker>,
    sessions: Sessions,
}

/// An answer that ends the request early.
struct Early(StatusCode, Box<Message>);

impl Endpoint {
    pub fn new(broker: Arc<Broker>) -> Self {
        Self { broker, sessions: Sessions::default() }
    }

    pub async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<Body>, Infallible> {
        Ok(self.route(request).await.unwrap_or_else(|Early(status, message)| own_json(status, *message)))
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Response<Body>, Early> {
        let (head, body) = request.into_parts();
        check_origin(&head.headers)?;
        // Also for the well-known paths: some runtimes take any answer there for the start of a sign-in.
        let Some(connection) = head.uri.path().strip_prefix("/mcp/") else {
            return Ok(empty(StatusCode::NOT_FOUND));
        };
        let digest = key_digest(&head.headers).ok_or_else(no_key)?;
        let open = match self.broker.open().await {
            Ok(open) => open,
            Err(why) => return self.answer_locked(&head, body, &digest, &why).await,
        };
        let key = open.vault.snapshot().http_keys.get(&digest).cloned();
        let key = key.filter(|key| key.connection.as_str() == connection).ok_or_else(no_key)?;
        let passed = key.run_headers.iter().flatten().filter_map(|name| {
            let value = std::str::from_utf8(head.headers.get(name)?.as_bytes()).ok()?;
            Some(Header { name: name.clone(), value: Secret::new(value) })
        });
        let holder = Holder { headers: passed.collect(), open, key, digest };
        let session_id = head.headers.get(SESSION_HEADER).and_then(|id| id.to_str().ok());
        match (head.method, session_id) {
            (Method::POST, _) => self.post(&holder, head.headers, body).await,
            (Method::GET, Some(id)) => {
                let (out, before) = mpsc::channel(64);
                self.session(&holder, id, None)?.listen(out);
                Ok(Pending { handling: None, before }.stream())
            }
            (Method::DELETE, Some(id)) => {
                self.session(&holder, id, None)?.cut_off(&Error::new(
                    Code::Cancelled,
                    "The session was ended.",
                    "Begin a new one.",
                ));
                self.sessions.end(&holder, id);
                Ok(empty(StatusCode::OK))
            }
            _ => Ok(empty(StatusCode::METHOD_NOT_ALLOWED)),
        }
    }

    /// No key can be checked, so this says only what anyone may know. The handshake succeeds and the standing
    /// stream tells of the unlocking, so that the agent recovers without a restart.
    async fn answer_locked(
        &self,
        head: &Parts,
        body: Incoming,
        digest: &str,
        why: &Error,
    ) -> Result<Response<Body>, Early> {
        if head.method == Method::GET {
            let ((out, before), mut state) = (mpsc::channel(1), self.broker.state.subscribe());
            tokio::spawn(async move {
                let unlocked = async { state.wait_for(Result::is_ok).await.is_ok() };
                tokio::select! {
                    true = unlocked => out.deliver(list_changed("tools")).await,
                    () = out.closed() => {}
                }
            });
            return Ok(Pending { handling: None, before }.stream());
        }
        if head.method != Method::POST {
            return Err(failed(StatusCode::SERVICE_UNAVAILABLE, None, why));
        }
        let message =
            read(&head.headers, body).await.map_err(|(status, it)| Early(status, it.answer().into()))?;
        let Some(answer) = answer_alone(&message, "lanyard", why) else {
            return Ok(empty(StatusCode::ACCEPTED));
        };
        let id = (message.method() == "initialize").then(|| session_id(digest, &RunId::random(), &message));
        let mut response = own_json(StatusCode::OK, answer);
        response.headers_mut().extend(id.and_then(|id| id.parse().ok()).map(|id| (SESSION_HEADER, id)));
        Ok(response)
    }

    async fn post(
        &self,
        holder: &Holder,
        headers: HeaderMap,
        body: Incoming,
    ) -> Result<Response<Body>, Early> {
        let alone = |id| {
            holder
                .session(holder.key.run.clone())
                .map_err(|why| failed(StatusCode::SERVICE_UNAVAILABLE, id, &why))
        };
        let message = match read(&headers, body).await {
            Ok(message) => message,
            Err((status, malformed)) => return Err(Early(status, alone(None)?.refuse(&malformed).into())),
        };
        let refuse = |code, cause: &str| {
            let malformed = Malformed { id: message.id().map(Into::into), code, cause: cause.into() };
            Err(Early(StatusCode::BAD_REQUEST, alone(message.id())?.refuse(&malformed).into()))
        };
        let version = headers.get(VERSION_HEADER).map(|version| version.to_str().unwrap_or_default());
        let is_handshake_version = version.is_none_or(|version| HANDSHAKE_VERSIONS.contains(&version));
        let session_id = headers.get(SESSION_HEADER).and_then(|id| id.to_str().ok());
        let (mut new_id, is_request) = (None, message.kind() == Kind::Request);

        let session =
            if !is_request && !message.is_response() && !message.method().starts_with("notifications/") {
                return refuse(codes::INVALID_REQUEST, "it is a request with no id");
            } else if is_stateless(&message.body()) || (!is_request && version == Some(stateless::VERSION)) {
                alone(message.id())?
            } else if version == Some(stateless::VERSION) || message.method() == "server/discover" {
                return refuse(codes::INVALID_PARAMS, "its _meta does not name the protocol version");
            } else if message.method() == "initialize" {
                let (id, session) = self
                    .sessions
                    .begin(holder, &message)
                    .map_err(|why| failed(StatusCode::SERVICE_UNAVAILABLE, message.id(), &why))?;
                new_id = id.parse().ok();
                session
            } else if !is_handshake_version {
                let data = json!({"supported": HANDSHAKE_VERSIONS, "requested": version});
                return Err(Early(
                    StatusCode::BAD_REQUEST,
                    Message::error(
                        message.id(),
                        codes::UNSUPPORTED_VERSION,
                        "Unsupported protocol version.",
                        Some(data),
                    )
                    .into(),
                ));
            } else if let Some(id) = session_id {
                self.session(holder, id, message.id())?
            } else {
                return refuse(codes::INVALID_REQUEST, "it has no Mcp-Session-Id, so send initialize first");
            };

        let (out, before) = mpsc::channel(16);
        let mut response =
            Pending { handling: Some(Box::pin(session.handle(message, Some(headers), out))), before }
                .respond()
                .await;
        response.headers_mut().extend(new_id.map(|id| (SESSION_HEADER, id)));
        Ok(response)
    }

    fn session(&self, holder: &Holder, id: &str, request: Option<&str>) -> Result<Arc<Session>, Early> {
        let found = self
            .sessions
            .find(holder, id)
            .map_err(|why| failed(StatusCode::SERVICE_UNAVAILABLE, request, &why))?;
        found.ok_or_else(|| {
            failed(
                StatusCode::NOT_FOUND,
                request,
                &Error::new(Code::NotFound, "Session not found.", "Send initialize again."),
            )
        })
    }
}

fn key_digest(headers: &HeaderMap) -> Option<String> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| Secret::new(key.trim()).digest())
}

/// No challenge goes with it, since that would start a sign-in of the agent's own.
fn no_key() -> Early {
    let detail = "The key is missing, void, or for another connection.";
    failed(
        StatusCode::UNAUTHORIZED,
        None,
        &Error::new(Code::NotAttached, detail, "The owner can export a new entry."),
    )
}

/// A web page that reaches this port by DNS rebinding has a foreign `Host`, and any other a foreign `Origin`.
fn check_origin(headers: &HeaderMap) -> Result<(), Early> {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok());
    let port = host.and_then(|host| host.strip_prefix("127.0.0.1:").or(host.strip_prefix("localhost:")));
    let port = port.filter(|port| port.parse::<u16>().is_ok());
    let is_own = |origin: &http::HeaderValue| {
        ["127.0.0.1", "localhost"]
            .iter()
            .any(|host| *origin == format!("http://{host}:{}", port.unwrap_or_default()))
    };
    if port.is_some() && headers.get_all(ORIGIN).iter().all(is_own) {
        return Ok(());
    }
    let error = Error::new(
        Code::Denied,
        "The request's Host or Origin is not this listener's own.",
        "Use the entry's URL as it is.",
    );
    Err(failed(StatusCode::FORBIDDEN, None, &error))
}

async fn read(headers: &HeaderMap, mut body: Incoming) -> Result<Message, (StatusCode, Malformed)> {
    let content_type = headers
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
        .to_ascii_lowercase();
    let mut parts = content_type.split(';').map(str::trim);
    let is_plain_json = parts.next() == Some("application/json")
        && parts.all(|part| ["charset=utf-8", "charset=\"utf-8\"", ""].contains(&part))
        && !headers.contains_key(CONTENT_ENCODING);
    if !is_plain_json {
        let cause = "it is not plain application/json in UTF-8".into();
        return Err((
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Malformed { id: None, code: codes::INVALID_REQUEST, cause },
        ));
    }
    let announced = usize::try_from(body.size_hint().lower()).ok().filter(|it| *it <= limits::MESSAGE_BYTES);
    let (mut bytes, mut is_too_long) = (Vec::with_capacity(announced.unwrap_or(0)), announced.is_none());
    while !is_too_long && let Some(frame) = body.frame().await {
        let cut_short = |_| {
            (
                StatusCode::BAD_REQUEST,
                Malformed { id: None, code: codes::PARSE_ERROR, cause: "it was cut short".into() },
            )
        };
        bytes.extend_from_slice(&frame.map_err(cut_short)?.into_data().unwrap_or_default());
        is_too_long = bytes.len() > limits::MESSAGE_BYTES;
    }
    if is_too_long {
        drop(bytes);
        // A client that is still sending would see a broken pipe, and not the refusal.
        let rest = async { while let Some(Ok(_)) = body.frame().await {} };
        drop(tokio::time::timeout(Duration::from_secs(5), rest).await);
        return Err((StatusCode::PAYLOAD_TOO_LARGE, Malformed::too_long(&[], &[])));
    }
    Message::check(bytes).map_err(|malformed| (StatusCode::BAD_REQUEST, malformed))
}

fn failed(status: StatusCode, id: Option<&str>, error: &Error) -> Early {
    Early(status, Message::failure(id, error).into())
}
