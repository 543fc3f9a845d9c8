//! The one thread that writes the vault.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use lanyard_local::now;
use lanyard_model::api::Event;
use lanyard_model::{Error, Result, Snapshot, Timestamp};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::{broadcast, oneshot, watch};

use crate::activity::{Queue, tables};
use crate::{database, records};

/// How long records of activity wait for company.
const BATCH_TIME: Duration = Duration::from_millis(50);
/// How soon to try again when the disk has refused.
const RETRY_TIME: Duration = Duration::from_secs(2);
const HOUR: Duration = Duration::from_secs(3600);

pub struct Shared {
    pub snapshot: ArcSwap<Snapshot>,
    pub activity: Queue,
    pub trouble: Mutex<Option<Error>>,
    pub changes: watch::Sender<()>,
    pub events: broadcast::Sender<Event>,
}

pub enum Job {
    Work(Box<dyn FnOnce(&mut Writer) + Send>),
    /// A batch of activity has begun.
    Batch,
    Close(oneshot::Sender<()>),
}

pub struct Writer {
    database: Connection,
    shared: Arc<Shared>,
    /// What is on disk. It is behind the shared snapshot only while a change is held in memory.
    saved: Arc<Snapshot>,
    due: Option<Instant>,
    has_news: bool,
    /// When, and to how many days, the activity was last cut.
    pruned: (Timestamp, u32),
}

impl Shared {
    pub fn announce(&self, event: Event) {
        // It fails only when nobody listens.
        let _ = self.events.send(event);
    }
}

impl Writer {
    pub fn new(database: Connection, shared: Arc<Shared>) -> Result<Self> {
        database.pragma_update(None, "synchronous", "NORMAL").map_err(database::failure)?;
        let saved = shared.snapshot.load_full();
        let due = Some(Instant::now() + BATCH_TIME);
        Ok(Self { database, shared, saved, due, has_news: false, pruned: (Timestamp(0), 0) })
    }

    pub fn run(mut self, jobs: &Receiver<Job>) {
        let closing = loop {
            let job = match self.due {
                Some(due) => jobs.recv_timeout(due.saturating_duration_since(Instant::now())),
                None => jobs.recv().map_err(Into::into),
            };
            match job {
                Ok(Job::Work(work)) => work(&mut self),
                Ok(Job::Batch) => self.catch_up_in(BATCH_TIME),
                Ok(Job::Close(done)) => break Some(done),
                Err(RecvTimeoutError::Disconnected) => break None,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.due.is_some_and(|due| due <= Instant::now()) {
                self.catch_up();
            }
        };
        self.catch_up();
        self.shared.activity.close(database::locked());
        // If it fails, the log stays beside the file and is read at the next start.
        drop(database::close(self.database));
        drop(closing);
    }

    pub fn change<T>(&mut self, edit: impl FnOnce(&mut Snapshot) -> Result<T>, must_hold: bool) -> Result<T> {
        let mut draft = Snapshot::clone(&self.shared.snapshot.load());
        let value = edit(&mut draft)?;
        let draft = Arc::new(draft);
        // One that no disk would take is never held, since every later save would fail with it.
        let changes = records::changes(&self.saved, &draft)?;
        match records::save(&mut self.database, &changes) {
            Ok(()) => self.saved = Arc::clone(&draft),
            Err(failure) if must_hold => self.report(Some(failure)),
            Err(failure) => return Err(failure),
        }
        self.catch_up_in(BATCH_TIME);
        self.shared.snapshot.store(draft);
        self.shared.changes.send_replace(());
        self.shared.announce(Event::Changed);
        Ok(value)
    }

    pub fn write_activity(&mut self) -> Result<()> {
        let written = self.shared.activity.write(&mut self.database);
        if written != Ok(false) {
            self.catch_up_in(BATCH_TIME);
        }
        written.map(|is_news| self.has_news |= is_news)
    }

    fn save_held(&mut self) -> Result<()> {
        let snapshot = self.shared.snapshot.load_full();
        if !Arc::ptr_eq(&self.saved, &snapshot) {
            records::save(&mut self.database, &records::changes(&self.saved, &snapshot)?)?;
            self.saved = snapshot;
        }
        Ok(())
    }

    fn report(&self, failure: Option<Error>) {
        let trouble = failure.map(|mut failure| {
            failure.detail += " The latest changes are held in memory, and are lost if Lanyard stops first.";
            failure
        });
        if std::mem::replace(&mut *self.shared.trouble.lock(), trouble.clone()) != trouble {
            self.shared.announce(Event::Changed);
        }
    }

    fn catch_up_in(&mut self, time: Duration) {
        self.due.get_or_insert_with(|| Instant::now() + time);
    }

    /// Does all that could wait. With nothing left, the thread sleeps until the next job.
    fn catch_up(&mut self) {
        let done = self.save_held().and(self.write_activity()).and(self.prune());
        self.due = done.is_err().then(|| Instant::now() + RETRY_TIME);
        self.report(done.err());
        if std::mem::take(&mut self.has_news) {
            self.shared.announce(Event::Activity);
        }
    }

    fn prune(&mut self) -> Result<()> {
        let days = self.saved.settings.retention_days;
        if self.pruned.1 != days || self.pruned.0.after(HOUR) < now() {
            tables::prune(&self.database, now().before(HOUR * 24 * days))?;
            self.pruned = (now(), days);
        }
        Ok(())
    }
}
