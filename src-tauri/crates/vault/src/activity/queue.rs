//! Records that wait for their batch.

use std::path::{Path, PathBuf};

use lanyard_model::activity::{Activity, Outcome};
use lanyard_model::{Error, Result};
use parking_lot::Mutex;
use rusqlite::Connection;

use super::journal::Journal;
use super::tables;
use crate::Key;

/// Records kept in memory while the disk refuses them, beside those that were written ahead.
const BACKLOG: usize = 10_000;

pub struct Queue(Mutex<Waiting>);

struct Waiting {
    records: Vec<Activity>,
    last_id: i64,
    journal: Journal,
    /// The journal's files that go once `records` are written.
    covered: Vec<PathBuf>,
    /// Why the last batch was not written, or no more will be.
    refusal: Option<Error>,
}

impl Queue {
    /// It begins with what a killed broker had written ahead, and had not got into the database.
    pub fn open(database: &Connection, folder: &Path, key: &Key) -> Result<Self> {
        let (journal, left) = Journal::open(folder, key)?;
        let mut records = vec![];
        for record in left {
            if !tables::has(database, record.id)? {
                records.push(record);
            }
        }
        let last_id = records.iter().map(|it| it.id).fold(tables::last_id(database)?, i64::max);
        Ok(Self(Waiting { records, last_id, journal, covered: vec![], refusal: None }.into()))
    }

    /// Whether it begins a batch.
    pub fn push(&self, mut record: Activity) -> bool {
        let mut waiting = self.0.lock();
        if record.id == 0 {
            record.id = waiting.next_id();
        }
        waiting.records.push(record);
        waiting.records.len() == 1
    }

    /// Its id, and whether it begins a batch.
    pub fn push_ahead(&self, mut record: Activity) -> Result<(i64, bool)> {
        let mut waiting = self.0.lock();
        waiting.refusal.clone().map_or(Ok(()), Err)?;
        let id = waiting.next_id();
        record.id = id;
        waiting.journal.append(&record)?;
        waiting.records.push(record);
        Ok((id, waiting.records.len() == 1))
    }

    /// Writes the batch, and says whether there was one. If that fails, the records stay in the queue.
    pub fn write(&self, database: &mut Connection) -> Result<bool> {
        let mut batch = {
            let Waiting { records, journal, covered, .. } = &mut *self.0.lock();
            covered.append(&mut journal.turn());
            std::mem::take(records)
        };
        let written = if batch.is_empty() { Ok(()) } else { tables::write(database, &mut batch) };
        let mut waiting = self.0.lock();
        waiting.refusal = written.clone().err();
        if let Err(failure) = written {
            batch.append(&mut waiting.records);
            let first_kept = batch.len().saturating_sub(BACKLOG);
            let kept = batch
                .into_iter()
                .enumerate()
                .filter(|(n, it)| *n >= first_kept || it.outcome == Outcome::Unknown);
            waiting.records = kept.map(|(_, record)| record).collect();
            return Err(failure);
        }
        let covered = std::mem::take(&mut waiting.covered);
        drop(waiting);
        // One that stays is read at the next start, and found to have nothing new.
        covered.iter().for_each(|file| drop(std::fs::remove_file(file)));
        Ok(!batch.is_empty())
    }

    /// Nothing more is written ahead.
    pub fn close(&self, why: Error) {
        self.0.lock().refusal = Some(why);
    }
}

impl Waiting {
    fn next_id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }
}
