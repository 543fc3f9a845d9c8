//! Sessions of HTTP agents. A session's id carries its handshake, so one that this broker has never seen, or
//! has let go for being idle, is simply taken up again.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use lanyard_gate::Caller;
use lanyard_mcp::{Message, Object};
use lanyard_model::connection::{Header, HttpKey};
use lanyard_model::{Result, RunId, Secret};
use lanyard_relay::Session;
use parking_lot::Mutex;

use crate::open::Open;

const IDLE_TIME: Duration = Duration::from_secs(30 * 60);
/// Idle sessions kept beyond this many go at once, oldest first. Many agents never end theirs.
const IDLE_SESSIONS: usize = 200;
const REMEMBERED_ENDS: usize = 1000;
/// Of the handshake in an id, which has to fit in a header.
const HANDSHAKE_BYTES: usize = 2000;

#[derive(Default)]
pub struct Sessions {
    by_id: Mutex<HashMap<String, Kept>>,
    /// The runs of sessions that their agents have ended.
    ended: Mutex<VecDeque<RunId>>,
}

struct Kept {
    session: Arc<Session>,
    /// Of the key that began it.
    digest: String,
    used: Instant,
}

/// An agent, as its key identifies it.
pub struct Holder {
    pub open: Arc<Open>,
    pub key: Arc<HttpKey>,
    pub digest: String,
    /// Those of its request that the key lets it pass on.
    pub headers: Vec<Header>,
}

impl Sessions {
    pub fn begin(&self, holder: &Holder, initialize: &Message) -> Result<(String, Arc<Session>)> {
        let run = RunId::random();
        let id = session_id(&holder.digest, &run, initialize);
        let session = holder.session(run)?;
        self.keep(holder, id.clone(), &session);
        Ok((id, session))
    }

    /// Absent for an id that is not this key's, or whose session was ended.
    pub fn find(&self, holder: &Holder, id: &str) -> Result<Option<Arc<Session>>> {
        let is_its = |kept: &&mut Kept| kept.digest == holder.digest && !kept.session.has_ended();
        if let Some(kept) = self.by_id.lock().get_mut(id).filter(is_its) {
            kept.used = Instant::now();
            return Ok(Some(Arc::clone(&kept.session)));
        }
        let Some((run, handshake)) = holder.read_id(id) else { return Ok(None) };
        let params =
            BASE64_URL_SAFE_NO_PAD.decode(handshake).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let initialize = params.and_then(|params| {
            Message::check(Message::request("0", "initialize", &params).into_text().into()).ok()
        });
        let Some(initialize) = initialize.filter(|_| !self.ended.lock().contains(&run)) else {
            return Ok(None);
        };
        let session = holder.session(run)?;
        session.resume(initialize);
        self.keep(holder, id.into(), &session);
        Ok(Some(session))
    }

    pub fn end(&self, holder: &Holder, id: &str) {
        self.by_id.lock().remove(id);
        let mut ended = self.ended.lock();
        ended.extend(holder.read_id(id).map(|(run, _)| run));
        if ended.len() > REMEMBERED_ENDS {
            ended.pop_front();
        }
    }

    fn keep(&self, holder: &Holder, id: String, session: &Arc<Session>) {
        let mut by_id = self.by_id.lock();
        let mut idle: Vec<Instant> =
            by_id.values().filter(|kept| kept.session.is_idle()).map(|kept| kept.used).collect();
        idle.sort_unstable();
        let oldest_kept = idle.get(idle.len().saturating_sub(IDLE_SESSIONS)).copied();
        by_id.retain(|_, Kept { session, used, .. }| {
            !session.is_idle() || (used.elapsed() < IDLE_TIME && Some(*used) >= oldest_kept)
        });
        by_id.insert(
            id,
            Kept { session: Arc::clone(session), digest: holder.digest.clone(), used: Instant::now() },
        );
    }
}

impl Holder {
    pub fn session(&self, run: RunId) -> Result<Arc<Session>> {
        let directory = self.key.agent.project().map(Into::into);
        // All the sessions of a `lanyard run` are that one run.
        let run = if self.key.run_headers.is_some() { self.key.run.clone() } else { run };
        let (agent, headers) = (Some(self.key.agent.clone()), self.headers.clone());
        let caller = Caller { agent, run: Some(run), directory, headers };
        self.open.relay.session(caller, self.key.connection.clone())
    }

    fn read_id<'a>(&self, id: &'a str) -> Option<(RunId, &'a str)> {
        let (run, rest) = id.split_once('.')?;
        let (run, (sent, handshake)) = (run.parse().ok()?, rest.split_once('.')?);
        (sent == check(&self.digest, &run)).then_some((run, handshake))
    }
}

/// `<run>.<check>.<handshake>`, where the check binds it to the key of that digest.
pub fn session_id(digest: &str, run: &RunId, initialize: &Message) -> String {
    let params = initialize.body();
    let kept = |keys: &[&str]| Object::clone(&params).without(|key| !keys.contains(&key)).to_string();
    let forms =
        [&["protocolVersion", "capabilities", "clientInfo"][..], &["protocolVersion", "capabilities"]];
    let handshake =
        forms.into_iter().map(kept).find(|json| json.len() <= HANDSHAKE_BYTES).unwrap_or_default();
    format!("{run}.{}.{}", check(digest, run), BASE64_URL_SAFE_NO_PAD.encode(handshake))
}

fn check(digest: &str, run: &RunId) -> String {
    Secret::new(format!("{run}{digest}")).digest()[..16].into()
}
