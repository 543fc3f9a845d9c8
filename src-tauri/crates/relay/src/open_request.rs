//! A request that an agent is waiting on, and what reaches the agent meanwhile.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use lanyard_mcp::{Message, Object, Sink, quoted};
use lanyard_model::{Code, Error};
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};

use crate::Session;

/// Often enough for every runtime's idle timer.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

pub struct OpenRequest {
    pub out: mpsc::Sender<Message>,
    /// As JSON text.
    pub progress_token: Option<String>,
    /// Steps that Lanyard reported while the call was held. The server's come after them, since progress must rise.
    own_steps: AtomicU32,
    pub is_held: AtomicBool,
    /// The server has taken up this `subscriptions/listen`.
    pub acknowledged: Notify,
    ended: Notify,
    /// What to answer with. An agent that cancels gets no answer.
    end: Mutex<Option<Error>>,
    /// The agent's own, for the server if it has had the request.
    cancellation: Mutex<Option<Box<Message>>>,
}

/// Takes what the server sends on the way to one request's answer.
pub struct Passing<'a>(pub &'a Session, pub &'a OpenRequest);

impl OpenRequest {
    pub fn new(params: &Object<'_>, out: mpsc::Sender<Message>) -> Self {
        let progress_token = params.object("_meta").get("progressToken").map(Into::into);
        Self {
            out,
            progress_token,
            own_steps: 0.into(),
            is_held: false.into(),
            acknowledged: Notify::new(),
            ended: Notify::new(),
            end: None.into(),
            cancellation: None.into(),
        }
    }

    pub fn end(&self, answer: Option<Error>) {
        *self.end.lock() = answer;
        self.ended.notify_one();
    }

    pub fn cancel(&self, cancellation: Message) {
        *self.cancellation.lock() = Some(cancellation.into());
        self.end(None);
    }

    pub async fn ended(&self) -> Option<Error> {
        self.ended.notified().await;
        self.end.lock().take()
    }

    /// A held call whose agent is leaving must not run on a late click.
    pub fn withdraw(&self) {
        if self.is_held.load(Ordering::Relaxed) {
            let detail = "The agent's input closed while the call waited for approval, so nothing was sent.";
            self.end(Some(Error::new(
                Code::Denied,
                detail,
                "The owner can allow the tool with `lanyard policy set`.",
            )));
        }
    }

    /// Reports progress for as long as it is polled.
    pub async fn report_waiting(&self) -> std::convert::Infallible {
        loop {
            if let Some(token) = &self.progress_token {
                let params = Object::default()
                    .with("progressToken", token)
                    .with("progress", self.own_steps.fetch_add(1, Ordering::Relaxed).to_string())
                    .with("message", quoted("Waiting for approval in Lanyard"));
                self.out.deliver(Message::notification("notifications/progress", &params.to_string())).await;
            }
            tokio::time::sleep(PROGRESS_EVERY).await;
        }
    }

    pub async fn pass(&self, mut message: Message) {
        let steps = self.own_steps.load(Ordering::Relaxed);
        if steps > 0 && message.method() == "notifications/progress" {
            let mut params = message.body();
            for key in ["progress", "total"] {
                if let Some(value) =
                    params.get(key).and_then(|json| json.parse::<f64>().ok()).filter(|it| it.is_finite())
                {
                    params = params.with(key, (value + f64::from(steps)).to_string());
                }
            }
            message = message.with_body(&params);
        }
        let is_acknowledgement = message.method() == "notifications/subscriptions/acknowledged";
        self.out.deliver(message).await;
        if is_acknowledgement {
            self.acknowledged.notify_one();
        }
    }
}

impl Sink for Passing<'_> {
    async fn deliver(&self, message: Message) {
        self.0.notice(&message);
        self.1.pass(message).await;
    }

    fn cancellation(&self) -> Option<Message> {
        self.1.cancellation.lock().take().map(|cancellation| *cancellation)
    }
}
