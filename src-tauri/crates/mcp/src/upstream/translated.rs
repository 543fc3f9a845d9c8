//! A server that speaks only 2026-07-28, for a client that knows only the handshake.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use lanyard_model::{Code, Error, Result, excerpt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Backoff, NotOpened, Opening, agreed_version, new_id, no_version, opening_result};
use crate::exchange::Answer;
use crate::stateless::{self, VERSION, VERSION_KEY};
use crate::{IdKey, Kind, Message, Object, Reply, Sink, Wire, codes, quoted};

/// Of one multi-round-trip request.
const ROUNDS: usize = 50;

pub struct Translated<W> {
    opening: Arc<Opening<W>>,
    capabilities: Value,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    log_level: Option<String>,
    subscriptions: BTreeSet<String>,
    listening: Option<DropGuard>,
    /// The server's questions that the client has yet to answer.
    asked: HashMap<IdKey, oneshot::Sender<Message>>,
}

/// Hands on what `subscriptions/listen` brings, as the notifications of a session.
struct Listener {
    unasked: mpsc::Sender<Message>,
    acknowledged: CancellationToken,
}

impl<W: Wire> Translated<W> {
    pub async fn open(opening: Arc<Opening<W>>) -> Result<(Self, Message), NotOpened> {
        let mut translated =
            Self { opening: Arc::clone(&opening), capabilities: Value::Null, state: Mutex::default() };
        let discover = || translated.with_meta(&Message::request(&new_id(), "server/discover", "{}"));
        let mut answer = stateless::send(&*opening.wire, &discover(), HeaderMap::new(), &()).await?;
        // The specification has a client try again with a version from the list in this error.
        if matches!(&answer, Answer::Reply(Reply { message, .. })
            if message.error_code() == Some(codes::UNSUPPORTED_VERSION) && has_version(&message.body().object("data"), "supported"))
        {
            answer = stateless::send(&*opening.wire, &discover(), HeaderMap::new(), &()).await?;
        }
        let discovered = opening_result(answer)?;
        let result = discovered.body();
        if !has_version(&result, "supportedVersions") {
            return Err(NotOpened::Refused(no_version()));
        }
        let capabilities = result.get("capabilities").unwrap_or("{}");
        let meta = result.object("_meta");
        let info = meta.get("io.modelcontextprotocol/serverInfo").or(result.get("serverInfo"));
        let mut welcome = Object::default()
            .with("protocolVersion", quoted(agreed_version(&opening.initialize)))
            .with("capabilities", capabilities)
            .with("serverInfo", info.unwrap_or(r#"{"name":"","version":""}"#));
        if let Some(instructions) = result.get("instructions") {
            welcome = welcome.with("instructions", instructions);
        }
        translated.capabilities = serde_json::from_str(capabilities).unwrap_or_default();
        translated.listen();
        Ok((translated, Message::result(opening.initialize.id(), &welcome.to_string())))
    }

    pub async fn request(
        &self,
        wire: &W,
        message: &Message,
        headers: HeaderMap,
        sink: &impl Sink,
    ) -> Result<Reply> {
        match message.method() {
            "ping" => {}
            "logging/setLevel" => self.state.lock().log_level = message.body().text("level"),
            method @ ("resources/subscribe" | "resources/unsubscribe") => {
                let uri = message.body().text("uri").unwrap_or_default();
                if method == "resources/subscribe" {
                    self.state.lock().subscriptions.insert(uri);
                } else {
                    self.state.lock().subscriptions.remove(&uri);
                }
                // An update right after this answer must not be missed.
                let _ = tokio::time::timeout(Duration::from_secs(5), self.listen().cancelled_owned()).await;
            }
            _ => return Box::pin(self.rounds(wire, message, headers, sink)).await,
        }
        Ok(Message::result(message.id(), "{}").into())
    }

    /// Notifications have no place in this revision. Cancelling is done by dropping the request.
    pub fn tell(&self, message: Message) {
        let asked = message.id_key().and_then(|id| self.state.lock().asked.remove(&id));
        drop(asked.map(|question| question.send(message)));
    }

    /// Each `input_required` becomes requests to the client, and then the request again with its answers.
    async fn rounds(
        &self,
        wire: &W,
        message: &Message,
        headers: HeaderMap,
        sink: &impl Sink,
    ) -> Result<Reply> {
        let first = self.with_meta(message);
        let mut round = first.clone();
        for number in 0..ROUNDS {
            let reply = stateless::request(wire, &round, headers.clone(), sink).await?.message;
            let result = reply.body();
            if result.text("resultType").as_deref() != Some("input_required") {
                // Always under 200: to a client of the handshake's era, a 404 means that its session has ended.
                return Ok(message
                    .id()
                    .filter(|_| number > 0)
                    .map(|id| reply.with_id(id))
                    .unwrap_or(reply)
                    .into());
            }
            let mut params = first.body();
            if let Some(state) = result.get("requestState") {
                params = params.with("requestState", state);
            }
            if result.get("inputRequests").is_some() {
                let mut answers = Object::default();
                for (key, question) in result.object("inputRequests").entries() {
                    answers = answers.with(key, self.ask(&Object::or_empty(Some(question)), sink).await?);
                }
                params = params.with("inputResponses", answers.to_string());
            }
            round = first.with_body(&params).with_id(&new_id());
        }
        Err(Error::new(
            Code::LimitExceeded,
            format!("The server still wanted input after {ROUNDS} rounds."),
            "Tell its operator.",
        ))
    }

    async fn ask(&self, question: &Object<'_>, sink: &impl Sink) -> Result<String> {
        let (id, method) = (new_id(), question.text("method").unwrap_or_default());
        let (answered, answer) = oneshot::channel();
        {
            let asked = &mut self.state.lock().asked;
            asked.retain(|_, question| !question.is_closed());
            asked.insert(IdKey::new(&id), answered);
        }
        let mut params = question.object("params");
        // The handshake's era requires an id for an elicitation by URL.
        if params.text("mode").as_deref() == Some("url") && params.get("elicitationId").is_none() {
            params = params.with("elicitationId", id.clone());
        }
        sink.deliver(Message::request(&id, &method, &params.to_string())).await;
        let answer = answer.await.ok().filter(|answer| answer.kind() == Kind::Result);
        answer.and_then(|answer| answer.body_text().map(Into::into)).ok_or_else(|| {
            let detail = format!(
                "The server needs an answer to {}, which this client did not give.",
                excerpt(&method)
            );
            Error::new(Code::ServerFailed, detail, "Use an agent that supports that request.")
        })
    }

    /// What the handshake said once goes with every request.
    fn with_meta(&self, message: &Message) -> Message {
        let (client, params) = (self.opening.initialize.body(), message.body());
        let mut meta = (params.object("_meta").with(VERSION_KEY, quoted(VERSION)))
            .with("io.modelcontextprotocol/clientCapabilities", client.get("capabilities").unwrap_or("{}"));
        if let Some(info) = client.get("clientInfo") {
            meta = meta.with("io.modelcontextprotocol/clientInfo", info);
        }
        // A session gets logs unless it asks otherwise, and this revision only when it asks.
        let default_level =
            self.capabilities.get("logging").and(self.opening.unasked.as_ref()).map(|_| "info");
        if let Some(level) = self.state.lock().log_level.as_deref().or(default_level) {
            meta = meta.with("io.modelcontextprotocol/logLevel", quoted(level));
        }
        message.with_body(&params.clone().with("_meta", meta.to_string()))
    }

    /// Listens for what is wanted now, in place of what was before. The token is cancelled once that holds.
    fn listen(&self) -> CancellationToken {
        let mut filter = json!({});
        for list in ["tools", "prompts", "resources"]
            .into_iter()
            .filter(|it| self.capabilities[it]["listChanged"] == true)
        {
            filter[format!("{list}ListChanged")] = true.into();
        }
        let subscriptions = self.state.lock().subscriptions.clone();
        if !subscriptions.is_empty() {
            filter["resourceSubscriptions"] = json!(subscriptions);
        }
        let (acknowledged, stop) = (CancellationToken::new(), CancellationToken::new());
        self.state.lock().listening = Some(stop.clone().drop_guard());
        let Some(unasked) = self.opening.unasked.clone().filter(|_| filter != json!({})) else {
            acknowledged.cancel();
            return acknowledged;
        };
        let request = self.with_meta(&Message::request(
            "0",
            "subscriptions/listen",
            &json!({"notifications": filter}).to_string(),
        ));
        let (wire, listener) =
            (Arc::clone(&self.opening.wire), Listener { unasked, acknowledged: acknowledged.clone() });
        tokio::spawn(stop.run_until_cancelled_owned(async move {
            let mut backoff = Backoff::new();
            loop {
                let reply =
                    stateless::request(&*wire, &request.with_id(&new_id()), HeaderMap::new(), &listener)
                        .await;
                listener.acknowledged.cancel();
                if reply.is_ok_and(|reply| reply.message.kind() == Kind::Error) {
                    return;
                }
                backoff.wait(None).await;
            }
        }));
        acknowledged
    }
}

impl Sink for Listener {
    async fn deliver(&self, message: Message) {
        match message.method() {
            "notifications/subscriptions/acknowledged" => self.acknowledged.cancel(),
            "notifications/cancelled" => {}
            _ => drop(self.unasked.send(message).await),
        }
    }
}

fn has_version(object: &Object<'_>, key: &str) -> bool {
    object
        .array(key)
        .is_some_and(|versions| versions.iter().any(|version| version.get().trim_matches('"') == VERSION))
}
