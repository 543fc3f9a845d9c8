//! Lanyard's own requests for one connection: each is recorded, and shown as a step.

use std::sync::Arc;
use std::time::{Duration, Instant};

use lanyard_local::now;
use lanyard_model::activity::{Activity, Outcome};
use lanyard_model::api::Event;
use lanyard_model::connection::Connection;
use lanyard_model::{Code, Error, Result, Step, StepKind, StepOutcome, limits, shown_url};
use lanyard_net::{Fetched, Fetcher, Reach, Request};
use parking_lot::Mutex;
use url::Url;

use crate::Accounts;

/// A pause that a server asks for is sat out once, if it is no longer than this.
const SHORT_PAUSE: Duration = Duration::from_secs(5);

pub struct Trail {
    pub accounts: Arc<Accounts>,
    connection: Connection,
    job: Option<String>,
    /// For each request.
    time: Duration,
    steps: Mutex<Vec<Step>>,
    /// The request that the next note is about, and when it began.
    last: Mutex<Option<(String, Instant)>>,
}

impl Trail {
    pub fn new(accounts: &Arc<Accounts>, connection: &Connection, job: Option<String>) -> Arc<Self> {
        Arc::new(Self { job, ..Self::waiting(accounts, connection, limits::FETCH_TIME) })
    }

    /// One that gives each request `time`.
    pub fn waiting(accounts: &Arc<Accounts>, connection: &Connection, time: Duration) -> Self {
        let (accounts, connection) = (Arc::clone(accounts), connection.clone());
        Self { accounts, connection, job: None, time, steps: Mutex::default(), last: Mutex::default() }
    }

    pub fn begin(&self, sent: String) {
        *self.last.lock() = Some((sent, Instant::now()));
    }

    pub fn steps(&self) -> Vec<Step> {
        self.steps.lock().clone()
    }

    /// A failure of discovery, with the step that it came in and all the steps before.
    pub fn failed(&self, mut error: Error) -> Error {
        if matches!(
            error.code,
            Code::InvalidInput | Code::Denied | Code::ManagedFileInvalid | Code::PortTaken
        ) {
            return error;
        }
        error.steps = self.steps();
        let step = error.steps.last().map_or(StepKind::Probe, |step| step.kind).title();
        error.detail = format!("{step}: {}", self.hide(&error.detail));
        error.with_code(Code::DiscoveryFailed)
    }

    fn hide(&self, text: &str) -> String {
        self.connection.url.hide_in(text)
    }

    async fn send(
        &self,
        kind: StepKind,
        credential: Option<&'static str>,
        request: Request,
    ) -> Result<Fetched> {
        let mut shown = request.url.clone();
        shown.set_query(None);
        self.begin(format!("{} {}", request.method, shown_url(&shown)));
        let method = format!("oauth/{}", kind.title().to_lowercase().replace(' ', "-"));
        let activity = Activity {
            host: shown[url::Position::BeforeHost..url::Position::AfterPort].into(),
            credential: credential.map(|name| format!("{} {name}", self.connection.name)),
            rule: "housekeeping".into(),
            sent_bytes: request.body.as_ref().map_or(0, |body| body.len() as u64),
            ..Activity::on(&self.connection, &method, now())
        };
        let (Accounts { vault, net, .. }, started) = (&*self.accounts, Instant::now());
        let reach = Reach::of(&self.connection);
        let fetching = async {
            net.send(&vault.snapshot().settings.network, &reach, request)
                .await?
                .read(limits::DOCUMENT_BYTES)
                .await
        };
        let fetched = lanyard_net::within(self.time, fetching).await;
        let (outcome, detail, received_bytes) = match &fetched {
            Ok(reply) => {
                (Outcome::of_status(reply.status.as_u16()), reply.status.to_string(), reply.body.len() as u64)
            }
            Err(failure) => (Outcome::of_failure(failure), self.hide(&failure.detail), 0),
        };
        let micros = Activity::micros(started.elapsed());
        vault.record(Activity { outcome, detail: Some(detail), received_bytes, micros, ..activity });
        fetched
            .map(|reply| if reply.status.is_success() { reply } else { reply.hiding(|body| self.hide(body)) })
    }
}

impl Fetcher for Trail {
    async fn fetch(
        &self,
        kind: StepKind,
        credential: Option<&'static str>,
        request: Request,
    ) -> Result<Fetched> {
        let Request { method, url, headers, body } = &request;
        let first = Request {
            method: method.clone(),
            url: url.clone(),
            headers: headers.clone(),
            body: body.clone(),
        };
        let reply = self.send(kind, credential, first).await?;
        let Some(pause) = reply.retry_after().filter(|pause| *pause <= SHORT_PAUSE) else {
            return Ok(reply);
        };
        self.note(kind, StepOutcome::Miss, format!("{}: waiting as asked", reply.status));
        tokio::time::sleep(pause).await;
        self.send(kind, credential, request).await
    }

    fn note(&self, kind: StepKind, outcome: StepOutcome, received: String) {
        let (sent, began) = self.last.lock().take().unwrap_or_else(|| (String::new(), Instant::now()));
        let millis = u32::try_from(began.elapsed().as_millis()).unwrap_or(u32::MAX);
        let step = Step { kind, outcome, sent: self.hide(&sent), received: self.hide(&received), millis };
        if let Some(job) = self.job.clone() {
            self.accounts.vault.announce(Event::Step { job, step: step.clone() });
        }
        self.steps.lock().push(step);
    }

    fn check(&self, url: &Url) -> Result<()> {
        Reach::of(&self.connection).range.check(url)
    }
}
