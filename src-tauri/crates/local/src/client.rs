//! The owner API's client, shared by the window and the CLI.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use lanyard_model::api::{BrokerStatus, Event, VaultState};
use lanyard_model::{Code, Error, Result, Secret, VERSION, is_outdated};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Home, Places, desktop, process, socket};

#[derive(Clone, Debug)]
pub struct OwnerClient {
    home: Home,
    /// Sent with every request.
    pub proof: Option<Proof>,
}

/// How a request shows that it is the owner's.
#[derive(Clone, Debug)]
pub enum Proof {
    Passphrase(Secret),
    /// Derived from the key in the keychain. Only the window has it.
    Keychain(Secret),
    /// Hold the request until the owner confirms it in the window.
    Window,
}

/// A reply that is read as it arrives.
pub struct Body(Incoming);

pub struct Events {
    body: Body,
    unread: Vec<u8>,
}

impl OwnerClient {
    /// A client that starts nothing.
    pub fn new(home: Home) -> Self {
        Self { home, proof: None }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Makes sure that a broker runs which is no older than this program, and which knows this session's bus.
    pub async fn start(&self) -> Result<BrokerStatus> {
        let bus_changed = desktop::remember(&self.home)?;
        if let Ok(status) = self.status().await {
            // A process cannot safely change its own environment, so a broker that still needs the keychain
            // makes way for one on the new bus.
            let needs_bus = bus_changed && status.vault != VaultState::Open;
            if !needs_bus && !is_outdated(&status.version, VERSION) {
                return Ok(status);
            }
            self.stop().await?;
        }
        let home = self.home.clone();
        tokio::task::spawn_blocking(move || process::start_broker(&home)).await.map_err(lost)??;
        self.status().await
    }

    pub async fn status(&self) -> Result<BrokerStatus> {
        self.get("/api/status").await
    }

    /// Returns once the broker has finished its refreshes and ended.
    pub async fn stop(&self) -> Result<()> {
        self.post::<()>("/api/stop", &()).await?;
        self.stopped().await
    }

    /// Returns once a broker that is stopping has ended.
    pub async fn stopped(&self) -> Result<()> {
        let lock = crate::files::open_private(&self.home.broker_lock())?;
        tokio::task::spawn_blocking(move || lock.lock()).await.map_err(lost)?.map_err(lost)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send("GET", path, &()).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send("POST", path, body).await
    }

    /// Dropping the future cancels the work, where it is safe to cancel.
    pub async fn send<T: DeserializeOwned>(
        &self,
        method: &str,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        self.open(method, path, body).await?.json().await
    }

    /// Returns once the broker has subscribed, so that no later event is missed.
    pub async fn events(&self) -> Result<Events> {
        self.subscribe("/api/events").await
    }

    /// The same for a window, which the broker then has no need to start.
    pub async fn window_events(&self) -> Result<Events> {
        self.subscribe("/api/events?window=true").await
    }

    async fn subscribe(&self, path: &str) -> Result<Events> {
        Ok(Events { body: self.open("GET", path, &()).await?, unread: vec![] })
    }

    /// A body of `()` or `null` is not sent.
    pub async fn open(&self, method: &str, path: &str, body: &impl Serialize) -> Result<Body> {
        let unfit = |cause: String| {
            Error::invalid(format!("The request is malformed: {cause}."), "Check its values.")
        };
        let body = serde_json::to_vec(body).map_err(|cause| unfit(cause.to_string()))?;
        let request = http::Request::builder().method(method).uri(path).header(HOST, "lanyard");
        let places = serde_urlencoded::to_string(Places::here()).map_err(|cause| unfit(cause.to_string()))?;
        let request = request.header(Places::HEADER, places);
        let request = match &self.proof {
            Some(Proof::Passphrase(passphrase)) => {
                let pair = BASE64_STANDARD.encode(format!("owner:{}", passphrase.expose()));
                request.header(AUTHORIZATION, format!("Basic {pair}"))
            }
            Some(Proof::Keychain(proof)) => {
                request.header(AUTHORIZATION, format!("Bearer {}", proof.expose()))
            }
            Some(Proof::Window) => request.header("lanyard-confirm", "window"),
            None => request,
        };
        let body = Full::new(if body == b"null" { Bytes::new() } else { body.into() });
        let request = request.header(CONTENT_TYPE, "application/json").body(body);

        let stream = socket::connect(&self.home.owner_socket()).await.map_err(|_| {
            Error::new(
                Code::BrokerUnavailable,
                "The broker is not running.",
                "Start it with `lanyard broker`.",
            )
        })?;
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(lost)?;
        tokio::spawn(connection);
        let reply =
            sender.send_request(request.map_err(|cause| unfit(cause.to_string()))?).await.map_err(lost)?;
        let is_success = reply.status().is_success();
        let body = Body(reply.into_body());
        if is_success { Ok(body) } else { Err(body.json().await?) }
    }
}

impl Body {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        let frame = self.0.frame().await.transpose().map_err(lost)?;
        Ok(frame.and_then(|frame| frame.into_data().ok()))
    }

    async fn json<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_slice(&self.0.collect().await.map_err(lost)?.to_bytes()).map_err(lost)
    }
}

impl Events {
    /// Fails when the broker goes away. Cancelling it loses no event.
    pub async fn next(&mut self) -> Result<Event> {
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                return serde_json::from_slice(self.unread.drain(..=end).as_slice()).map_err(lost);
            }
            self.unread.extend(self.body.chunk().await?.ok_or_else(|| lost("it stopped"))?);
        }
    }
}

fn lost(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::BrokerUnavailable, format!("The broker did not answer: {cause}."), "Try again.")
}
