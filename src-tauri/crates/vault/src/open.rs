//! An open vault. Calls read a snapshot in memory, and one thread writes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::mpsc::{self, Sender};

use arc_swap::ArcSwap;
use lanyard_model::activity::{Activity, ActivityFilter, ActivityHour};
use lanyard_model::api::Event;
use lanyard_model::{Code, ConnectionId, Error, Result, Snapshot, Timestamp};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::{broadcast, oneshot, watch};

use crate::writer::{Job, Shared, Writer};
use crate::{Folder, Key, activity, database, records};

pub struct Vault {
    shared: Arc<Shared>,
    jobs: Sender<Job>,
    last_activity_id: AtomicI64,
    /// Idle connections for reading, so that a long search of the activity holds up nothing else.
    readers: Arc<Mutex<Vec<Connection>>>,
    path: PathBuf,
    key: Key,
}

impl Vault {
    /// Blocks. `events` is told of every change and of new activity.
    pub fn open(folder: &Folder, key: Key, events: broadcast::Sender<Event>) -> Result<Self> {
        let path = folder.database();
        if !path.metadata().is_ok_and(|file| file.len() > 0) {
            return Err(database::damaged("vault.db is missing or empty"));
        }
        let mut database = database::open(&path, &key)?;
        database::migrate(&mut database)?;
        let snapshot = Arc::new(records::load(&database)?);
        let last_activity_id = activity::last_id(&database)?.into();
        let shared = Arc::new(Shared {
            snapshot: ArcSwap::new(snapshot),
            unwritten: Mutex::default(),
            changes: watch::Sender::new(()),
            events,
        });
        let (jobs, inbox) = mpsc::channel();
        let writer = Writer::new(database, Arc::clone(&shared))?;
        let thread = std::thread::Builder::new().name("vault".into()).spawn(move || writer.run(&inbox));
        thread.map_err(|cause| Error::storage("start the vault's thread", cause))?;
        Ok(Self { shared, jobs, last_activity_id, readers: Arc::default(), path, key })
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.shared.snapshot.load_full()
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
        if self.enqueue(activity).1 {
            // It fails only once the vault is closed.
            let _ = self.jobs.send(Job::Batch);
        }
    }

    /// Its id, and a future that ends once a killed process could no longer lose it.
    pub fn record_now(&self, activity: Activity) -> (i64, impl Future<Output = Result<()>>) {
        (self.enqueue(activity).0, self.work(Writer::write_activity))
    }

    /// Writes the records that are waiting for their batch.
    pub async fn write_activity(&self) -> Result<()> {
        self.work(Writer::write_activity).await
    }

    pub async fn activity(&self, filter: ActivityFilter) -> Result<Vec<Activity>> {
        let filter = self.with_connection_id(filter);
        self.read(move |database| activity::page(database, &filter)).await
    }

    pub async fn activity_hours(&self, filter: ActivityFilter) -> Result<Vec<ActivityHour>> {
        let filter = self.with_connection_id(filter);
        self.read(move |database| activity::hours(database, &filter)).await
    }

    pub async fn last_uses(&self, ids: Vec<ConnectionId>) -> Result<HashMap<ConnectionId, Timestamp>> {
        self.read(|database| activity::last_uses(database, ids)).await
    }

    /// Writes what is waiting, and closes the file.
    pub async fn close(&self) {
        let (done, closed) = oneshot::channel();
        self.readers.lock().clear();
        if self.jobs.send(Job::Close(done)).is_ok() {
            let _ = closed.await;
        }
    }

    /// The record's id, and whether it begins a batch.
    fn enqueue(&self, mut activity: Activity) -> (i64, bool) {
        let mut unwritten = self.shared.unwritten.lock();
        if activity.id == 0 {
            activity.id = self.last_activity_id.fetch_add(1, Ordering::Relaxed) + 1;
        }
        let id = activity.id;
        unwritten.push(activity);
        (id, unwritten.len() == 1)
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
        tokio::task::spawn_blocking(read).await.map_err(|_| closed())?
    }

    async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (done, result) = oneshot::channel();
        self.jobs.send(Job::Work(Box::new(|writer| drop(done.send(work(writer)))))).map_err(|_| closed())?;
        result.await.map_err(|_| closed())?
    }
}

fn closed() -> Error {
    Error::new(
        Code::VaultLocked,
        "The vault has been locked.",
        "Unlock it in Lanyard, or with `lanyard unlock`.",
    )
}
