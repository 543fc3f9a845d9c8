//! The folder and the life of each `lanyard run`. That command holds a lock on its resolved file, by which
//! the next broker can tell that it still runs.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lanyard_model::RunId;

use super::settle;
use crate::broker::Broker;

/// Ends the run when it is dropped.
pub struct Running(Arc<Broker>, RunId);

impl Running {
    pub fn begin(broker: &Arc<Broker>, run: &RunId) -> Self {
        broker.lending.runs.lock().insert(run.clone());
        Self(Arc::clone(broker), run.clone())
    }
}

pub fn folder(broker: &Broker, run: &RunId) -> PathBuf {
    broker.home.runs_dir().join(run.as_str())
}

/// Returns once the run's keys are dead.
pub async fn finish(broker: &Broker, run: &RunId) {
    broker.lending.runs.lock().remove(run);
    // It is gone already if the run was ended by name.
    drop(fs::remove_dir_all(folder(broker, run)));
    // A locked vault is tidied when it opens.
    if let Ok(open) = broker.current() {
        settle(broker, &open).await;
    }
}

/// Takes up the runs of the broker before this one, and deletes the files of those that have ended.
pub(super) fn resume(broker: &Arc<Broker>) {
    for entry in fs::read_dir(broker.home.runs_dir()).into_iter().flatten().flatten() {
        let run = entry.file_name().to_str().and_then(|name| name.parse().ok());
        let Some((run, file)) = run.zip(locked_file(&entry.path())) else {
            drop(fs::remove_dir_all(entry.path()));
            continue;
        };
        let running = Running::begin(broker, &run);
        tokio::spawn(async move {
            let _running = running;
            // The OS gives the lock up however the command ends.
            drop(tokio::task::spawn_blocking(move || file.lock()).await);
        });
    }
}

fn locked_file(folder: &Path) -> Option<File> {
    let mut files = fs::read_dir(folder).ok()?.flatten().filter_map(|entry| File::open(entry.path()).ok());
    files.find(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

impl Drop for Running {
    fn drop(&mut self) {
        let (broker, run) = (Arc::clone(&self.0), self.1.clone());
        tokio::spawn(async move { finish(&broker, &run).await });
    }
}
