//! A server as a client of the handshake's era sees it, whichever transport it really speaks.

mod handshake;
mod link;
mod stream;
mod translated;

use std::sync::Arc;
use std::time::{Duration, Instant};

use http::HeaderMap;
use lanyard_model::connection::Transport;
use lanyard_model::{Code, Error, Result, VERSION, excerpt, limits, random_hex};
use tokio::sync::mpsc;

use self::handshake::Handshake;
use self::translated::Translated;
use crate::exchange::{self, Answer};
use crate::{Kind, Message, Object, Reply, Sink, Wire, codes, quoted};

/// Newest first.
pub const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// One upstream session. It belongs to one agent's session, and ends when it is dropped.
pub struct Upstream<W: Wire> {
    way: Way<W>,
    /// The answer to `initialize`.
    welcome: Message,
}

enum Way<W: Wire> {
    Handshake(Box<Handshake<W>>),
    Translated(Box<Translated<W>>),
}

pub struct Opening<W> {
    /// For what the session sends by itself: the handshake, listening, and closing.
    pub wire: Arc<W>,
    pub initialize: Message,
    /// Takes what the server sends outside any request. Without it, nothing listens for that.
    pub unasked: Option<mpsc::Sender<Message>>,
}

enum NotOpened {
    /// The server may speak another transport.
    Refused(Error),
    Failed(Error),
}

/// Lanyard's own `initialize`. `capabilities` is JSON text.
pub fn own_initialize(capabilities: &str) -> Message {
    let params = Object::default()
        .with("protocolVersion", quoted(HANDSHAKE_VERSIONS[0]))
        .with("capabilities", capabilities)
        .with("clientInfo", format!(r#"{{"name":"lanyard","version":"{VERSION}"}}"#));
    Message::request("0", "initialize", &params.to_string())
}

/// The version to answer `initialize` with when Lanyard answers it itself.
pub fn agreed_version(initialize: &Message) -> &'static str {
    let asked = initialize.body().text("protocolVersion");
    HANDSHAKE_VERSIONS.into_iter().find(|it| Some(*it) == asked.as_deref()).unwrap_or(HANDSHAKE_VERSIONS[0])
}

impl<W: Wire> Upstream<W> {
    /// Tries each transport in turn, and moves on after any refusal that is not about sign-in or an outage.
    pub async fn open(opening: Opening<W>, transports: &[Transport]) -> Result<Self> {
        let opening = Arc::new(opening);
        let mut refusal = None;
        for &transport in transports {
            let opened = async {
                Ok(match transport {
                    Transport::Stateless => {
                        let (way, welcome) = Translated::open(Arc::clone(&opening)).await?;
                        Self { way: Way::Translated(Box::new(way)), welcome }
                    }
                    Transport::Handshake | Transport::Sse => {
                        let (way, welcome) = Handshake::open(Arc::clone(&opening), transport).await?;
                        Self { way: Way::Handshake(Box::new(way)), welcome }
                    }
                })
            };
            match lanyard_net::within(limits::HOUSEKEEPING_TIME, async { Ok(opened.await) }).await? {
                Ok(upstream) => return Ok(upstream),
                Err(NotOpened::Failed(failure)) => return Err(failure),
                // What it said to `initialize` tells the most.
                Err(NotOpened::Refused(failure)) if transport == Transport::Handshake => {
                    refusal = Some(failure)
                }
                Err(NotOpened::Refused(failure)) => refusal = refusal.or(Some(failure)),
            }
        }
        Err(refusal.unwrap_or_else(exchange::cut_short))
    }

    pub fn transport(&self) -> Transport {
        match &self.way {
            Way::Handshake(handshake) => handshake.transport(),
            Way::Translated(_) => Transport::Stateless,
        }
    }

    /// Whether a reply shows that the server has moved to 2026-07-28 alone, and turned the request away unread.
    pub fn is_outgrown(&self, reply: &Reply) -> bool {
        self.transport() == Transport::Handshake && is_stateless_refusal(reply)
    }

    pub fn welcome(&self) -> &Message {
        &self.welcome
    }

    pub async fn request(
        &self,
        wire: &W,
        message: &Message,
        headers: HeaderMap,
        sink: &impl Sink,
    ) -> Result<Reply> {
        match &self.way {
            Way::Handshake(handshake) => handshake.request(wire, message, headers, sink).await,
            Way::Translated(translated) => translated.request(wire, message, headers, sink).await,
        }
    }

    /// A notification, or the answer to a request of the server's.
    pub async fn tell(&self, wire: &W, message: Message) -> Result<()> {
        match &self.way {
            Way::Handshake(handshake) => handshake.tell(wire, &message).await,
            Way::Translated(translated) => {
                translated.tell(message);
                Ok(())
            }
        }
    }
}

impl From<Error> for NotOpened {
    fn from(failure: Error) -> Self {
        Self::Failed(failure)
    }
}

fn is_stateless_refusal(reply: &Reply) -> bool {
    reply.status == 400
        && matches!(reply.message.error_code(), Some(codes::HEADER_MISMATCH | codes::UNSUPPORTED_VERSION))
}

/// The result of an opening request.
fn opening_result(answer: Answer) -> Result<Message, NotOpened> {
    let (status, failure) = match answer {
        Answer::Reply(reply) if reply.message.kind() == Kind::Result => return Ok(reply.message),
        Answer::Reply(Reply { status, message, .. }) => {
            let said = excerpt(&message.body().text("message").unwrap_or_default());
            let detail = format!(
                "The server refused to open a session ({status}, {}): {said}.",
                message.error_code().unwrap_or(0)
            );
            (status, Error::new(Code::ServerFailed, detail, "Check the URL, or ask the server's operator."))
        }
        Answer::Foreign(fetched) => (fetched.status, exchange::not_mcp(&fetched)),
        Answer::CutShort(_) => return Err(NotOpened::Refused(exchange::cut_short())),
    };
    // A plain 500 is how some servers meet a method that they do not know.
    let is_outage = [408, 429].contains(&status.as_u16()) || status.as_u16() > 501;
    Err(if is_outage { NotOpened::Failed(failure) } else { NotOpened::Refused(failure) })
}

/// The pause before listening again. It grows while streams end early, and a server's `retry` is its floor.
struct Backoff {
    pause: Duration,
    since: Instant,
}

impl Backoff {
    fn new() -> Self {
        Self { pause: Duration::ZERO, since: Instant::now() }
    }

    async fn wait(&mut self, retry: Option<Duration>) {
        let has_lasted = self.since.elapsed() > Duration::from_secs(10);
        self.pause = if has_lasted { Duration::ZERO } else { self.pause * 2 };
        self.pause = self.pause.clamp(Duration::from_millis(500), Duration::from_secs(300));
        tokio::time::sleep(self.pause.max(retry.unwrap_or_default())).await;
        self.since = Instant::now();
    }
}

/// For a request of Lanyard's own.
fn new_id() -> String {
    format!("\"lanyard-{}\"", random_hex::<8>())
}

fn no_version() -> Error {
    Error::new(
        Code::ServerFailed,
        "The server named no protocol version that Lanyard speaks.",
        "Check the URL, or upgrade Lanyard.",
    )
}
