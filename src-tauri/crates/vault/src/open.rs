//! An open vault. Calls read a snapshot in memory, and one thread writes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use arc_swap::ArcSwap;
use lanyard_model::activity::{Activity, ActivityFilter, ActivityHour};
use lanyard_model::api::Event;
use lanyard_model::{ConnectionId, Error, Result, Snapshot, Timestamp};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::{broadcast, oneshot, watch};

use crate::activity::{Queue, query};
use crate::database::locked;
use crate::writer::{Job, Shared, Writer};
use crate::{Folder, Key, database, records};

pub struct Vault {
    shared: Arc<Shared>,
    jobs: Sender<Job>,
    /// Idle connections for reading, so that a long search of the activity holds up nothing else.
    readers: Arc<Mutex<Vec<Connection>>>,
    path: PathBuf,
    key: Key,
}

impl Vault {
    /// Blocks. `events` is told of every change and of new activity.
    pub fn open(folder: &Folder, key: Key, events: broadcast::Sender<Event>) -> Result<Self> {
        let path = folder.database();
        folder.check_length()?;
        let mut database = database::open(&path, &key)?;
        // In KiB. Each record is read once, and activity is appended, so a larger cache would only take memory.
        database.pragma_update(None, "cache_size", -512).map_err(database::failure)?;
        database::migrate(&mut database)?;
        let snapshot = Arc::new(records::load(&database)?);
        let shared = Arc::new(Shared {
            snapshot: ArcSwap::new(snapshot),
            activity: Queue::open(&database, folder.path(), &key)?,
            trouble: Mutex::default(),
            changes: watch::Sender::new(()),
            events,
        });
        let (jobs, inbox) = mpsc::channel();
        let writer = Writer::new(database, Arc::clone(&shared))?;
        let thread = std::thread::Builder::new().name("vault".into()).spawn(move || writer.run(&inbox));
        thread.map_err(|cause| Error::storage("start the vault's thread", cause))?;
        Ok(Self { shared, jobs, readers: Arc::default(), path, key })
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.shared.snapshot.load_full()
    }

    /// Why something is held in memory alone, while it is.
    pub fn trouble(&self) -> Option<Error> {
        self.shared.trouble.lock().clone()
    }

    /// Wakes after every change.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.shared.changes.subscribe()
    }

    pub fn announce(&self, event: Event) {
        self.shared.announce(event);
    }

    /// Edits the latest snapshot. The change is on disk before anyone sees it, or is not made at all, and a
    /// caller that gives up does not cancel it.
    pub async fn change<T: Send + 'static>(
        &self,
        edit: impl FnOnce(&mut Snapshot) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.work(|writer| writer.change(edit, false)).await
    }

    /// As [`Self::change`], but if the disk refuses, the change holds in memory and is written as soon as it
    /// can be. For a rotated token, which cannot be had again.
    pub async fn change_or_hold<T: Send + 'static>(
        &self,
        edit: impl FnOnce(&mut Snapshot) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.work(|writer| writer.change(edit, true)).await
    }

    /// Records it with the next batch. A record that has an id replaces its earlier self.
    pub fn record(&self, activity: Activity) {
        self.wake_if(self.shared.activity.push(activity));
    }

    /// As [`Self::record`], but a killed process can no longer lose it. Gives its id.
    pub fn record_ahead(&self, activity: Activity) -> Result<i64> {
        let (id, begins_batch) = self.shared.activity.push_ahead(activity)?;
        self.wake_if(begins_batch);
        Ok(id)
    }

    /// Writes the records that are waiting for their batch.
    pub async fn write_activity(&self) -> Result<()> {
        self.work(Writer::write_activity).await
    }

    pub async fn activity(&self, filter: ActivityFilter) -> Result<Vec<Activity>> {
        let filter = self.with_connection_id(filter);
        self.read(move |database| query::page(database, &filter)).await
    }

    pub async fn activity_hours(&self, filter: ActivityFilter) -> Result<Vec<ActivityHour>> {
        let filter = self.with_connection_id(filter);
        self.read(move |database| query::hours(database, &filter)).await
    }

    pub async fn last_uses(&self, ids: Vec<ConnectionId>) -> Result<HashMap<ConnectionId, Timestamp>> {
        self.read(|database| query::last_uses(database, ids)).await
    }

    /// Writes what is waiting, and closes the file.
    pub async fn close(&self) {
        let (done, closed) = oneshot::channel();
        self.readers.lock().clear();
        if self.jobs.send(Job::Close(done)).is_ok() {
            let _ = closed.await;
        }
    }

    fn wake_if(&self, begins_batch: bool) {
        if begins_batch {
            // It fails only once the vault is closed.
            let _ = self.jobs.send(Job::Batch);
        }
    }

    /// The name of a removed connection is left as it is, and still finds its records.
    fn with_connection_id(&self, mut filter: ActivityFilter) -> ActivityFilter {
        let snapshot = self.snapshot();
        let resolve = |name: String| snapshot.find(&name).map_or(name.to_lowercase(), |it| it.id.to_string());
        filter.connection = filter.connection.map(resolve);
        filter
    }

    async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // What is on disk can be read even when nothing more can be written.
        let _ = self.write_activity().await;
        let (readers, path, key) = (Arc::clone(&self.readers), self.path.clone(), self.key.clone());
        let read = move || {
            let idle = readers.lock().pop();
            let database = idle.map_or_else(|| database::open(&path, &key), Ok)?;
            let result = query(&database);
            let mut readers = readers.lock();
            readers.truncate(1);
            readers.push(database);
            result
        };
        tokio::task::spawn_blocking(read).await.map_err(|_| locked())?
    }

    async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (done, result) = oneshot::channel();
        self.jobs.send(Job::Work(Box::new(|writer| drop(done.send(work(writer)))))).map_err(|_| locked())?;
        result.await.map_err(|_| locked())?
    }
}
