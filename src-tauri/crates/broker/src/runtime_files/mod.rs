//! The one door to runtimes' files: each edit is made together with the vault's record of it.

pub mod runs;
mod settle;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use lanyard_local::now;
use lanyard_model::api::Edits;
use lanyard_model::connection::{Attachment, Start};
use lanyard_model::runtime_file::RuntimeFile;
use lanyard_model::{AgentName, ConnectionId, Error, Result, RunId, Snapshot};
use lanyard_runtimes::Step;
use tokio::sync::{Mutex, OwnedMutexGuard};

pub use self::settle::{keep_settled, settle, settle_after, tighten};
use crate::broker::{Broker, interrupted};
use crate::open::Open;

/// What outlasts a lock of the vault.
#[derive(Default)]
pub struct Lending {
    turn: Arc<Mutex<()>>,
    /// Each `lanyard run` whose command has not ended.
    pub runs: parking_lot::Mutex<HashSet<RunId>>,
}

/// The right to edit. One request has it at a time.
#[derive(Clone)]
pub struct Files {
    open: Arc<Open>,
    home: String,
    /// Absent for a preview, which writes nothing.
    turn: Option<Arc<OwnedMutexGuard<()>>>,
}

/// Steps by file.
#[derive(Default)]
pub struct Plan(BTreeMap<String, Vec<Step>>);

impl Plan {
    pub fn add(&mut self, file: &str, step: Step) {
        self.0.entry(file.into()).or_default().push(step);
    }
}

impl Files {
    pub fn preview(broker: &Broker, open: &Arc<Open>) -> Self {
        Self { open: Arc::clone(open), home: broker.home.path().display().to_string(), turn: None }
    }

    pub async fn take(broker: &Broker, open: &Arc<Open>) -> Self {
        let turn = Arc::clone(&broker.lending.turn).lock_owned().await;
        Self { turn: Some(turn.into()), ..Self::preview(broker, open) }
    }

    /// Stops at the first file that cannot be edited.
    pub async fn edit(&self, plan: Plan, edits: &mut Edits) -> Result<()> {
        for (file, steps) in plan.0 {
            // A caller that hangs up must not part the edit from its record.
            let done = tokio::spawn(self.clone().edit_file(file, steps)).await.map_err(interrupted)??;
            edits.changes.extend(done.changes);
            edits.notes.extend(done.notes);
        }
        Ok(())
    }

    /// Goes on past a file that cannot be edited, and says so in a note.
    pub async fn edit_each(&self, plan: Plan, edits: &mut Edits) -> Option<Error> {
        let mut failure = None;
        for part in plan.0 {
            if let Err(why) = self.edit(Plan([part].into()), edits).await {
                edits.notes.push(why.to_string());
                failure = Some(why);
            }
        }
        failure
    }

    async fn edit_file(self, file: String, steps: Vec<Step>) -> Result<Edits> {
        let before = self.open.vault.snapshot().runtime_files.get(&file).cloned().unwrap_or_default();
        let (path, home, record) = (file.clone(), self.home.clone(), RuntimeFile::clone(&before));
        let is_preview = self.turn.is_none();
        let edited =
            blocking(move || lanyard_runtimes::edit(&path, &home, record, &steps, is_preview)).await?;
        let after = edited.record;
        if !is_preview && after != *before {
            let recording = self.open.vault.change_or_hold(move |snapshot| {
                // A key dies with the entry that held it.
                let old_keys = before.placed.iter().filter_map(|placed| placed.key.as_ref());
                for key in old_keys.filter(|key| after.placed.iter().all(|it| it.key.as_ref() != Some(key))) {
                    snapshot.http_keys.remove(key);
                }
                snapshot.runtime_files.insert(file, after.into());
                snapshot.runtime_files.retain(|_, record| !record.is_empty());
                Ok(())
            });
            recording.await?;
        }
        Ok(Edits { changes: edited.change.into_iter().collect(), notes: edited.notes })
    }
}

/// A lasting attachment. With no `start`, one that exists keeps its own.
pub fn attach(
    snapshot: &mut Snapshot,
    id: &ConnectionId,
    agent: &AgentName,
    start: Option<Start>,
) -> Result<()> {
    snapshot.connection(id)?;
    let attachments = Arc::make_mut(snapshot.attachments.entry(id.clone()).or_default());
    attachments.retain(|it| it.agent != *agent || it.run.is_none());
    match attachments.iter_mut().find(|attachment| attachment.agent == *agent) {
        Some(attachment) => attachment.start = start.unwrap_or(attachment.start),
        None => attachments.push(Attachment {
            agent: agent.clone(),
            connection: id.clone(),
            start: start.unwrap_or_default(),
            attached_at: now(),
            run: None,
        }),
    }
    Ok(())
}

/// The agent's overrides stay, so that detaching and attaching again never sheds a `deny`.
pub fn detach(snapshot: &mut Snapshot, id: &ConnectionId, agent: &AgentName) {
    if let Some(attachments) = snapshot.attachments.get_mut(id) {
        Arc::make_mut(attachments).retain(|attachment| attachment.agent != *agent);
    }
    snapshot.http_keys.retain(|_, key| key.connection != *id || key.agent != *agent);
    // An import that still waits would attach it again.
    settle::drop_waiting(snapshot, |it| it.connection == *id && settle::heir(it).as_ref() == Some(agent));
}

/// Files may be on a slow disk, and the broker has one thread.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(interrupted)?
}
