//! The person's own entries, which the vault keeps so that an import can be undone.

use std::sync::Arc;

use lanyard_local::now;
use lanyard_model::api::{Edits, OriginalView, UndoImport};
use lanyard_model::connection::Connection;
use lanyard_model::runtime_file::{Original, Placed, Successor};
use lanyard_model::{Code, Error, Result, Snapshot, excerpt};
use lanyard_runtimes::found::Direct;
use lanyard_runtimes::{Runtime, Step};

use super::proof::Owner;
use super::shapes::{Input, Reply, Shown};
use crate::open::Open;
use crate::runtime_files::{self, Files, Plan};

/// It waits for what a sign-in that has just ended makes due.
pub async fn list(owner: Owner) -> Reply<Vec<OriginalView>> {
    let Some(open) = owner.open_if_any().await? else { return Ok(Shown(vec![])) };
    Files::take(&owner.broker, &open).await.settle().await;
    let snapshot = open.vault.snapshot();
    let view = |(file, original): (&String, &Original)| {
        Some(OriginalView {
            connection: original.connection.clone(),
            name: snapshot.connection(&original.connection).map_or(&original.name, |it| &it.name).clone(),
            agent: original.agent.clone()?,
            file: file.clone(),
            entry: original.slot.name.clone(),
            waiting: original.waiting,
            imported_at: original.imported_at,
        })
    };
    Ok(Shown(snapshot.originals().filter_map(view).collect()))
}

pub async fn undo(owner: Owner, Input(UndoImport { connections }): Input<UndoImport>) -> Reply<Edits> {
    let open = owner.open().await?;
    let which = if connections.is_empty() { "every connection".into() } else { connections.join(", ") };
    owner.prove(format!("Put back the imported entries of {which}, with the tokens that they held.")).await?;
    let (files, mut edits) = (Files::take(&owner.broker, &open).await, Edits::default());
    let snapshot = open.vault.snapshot();
    // A connection that has been removed goes by its last name.
    let is_called = |original: &Original, name: &str| {
        snapshot.find(name).is_ok_and(|it| it.id == original.connection)
            || [original.name.as_str(), original.connection.as_str()].contains(&name)
    };
    if let Some(name) =
        connections.iter().find(|name| !snapshot.originals().any(|(_, it)| is_called(it, name)))
    {
        let detail = format!("The vault keeps no imported entry of \"{}\".", excerpt(name));
        return Err(
            Error::new(Code::NotFound, detail, "`lanyard import --list` shows those that it keeps.").into()
        );
    }
    let is_wanted =
        |it: &Original| connections.is_empty() || connections.iter().any(|name| is_called(it, name));
    let mut failure = None;
    for (file, original) in snapshot.originals().filter(|(_, it)| is_wanted(it)) {
        let heir = original.agent.as_ref().and_then(Runtime::heir).filter(|_| !original.was_attached);
        let (id, mut plan) = (original.connection.clone(), Plan::default());
        let is_ours = |it: &&Placed| heir.as_ref().is_some_and(|heir| it.is_for(heir, &id));
        plan.add(file, Step::PutBack(original.clone().into()));
        for placed in snapshot.runtime_files[file].placed.iter().filter(is_ours) {
            plan.add(file, Step::TakeOut(placed.clone()));
        }
        if let Some(why) = files.edit_each(plan, &mut edits).await {
            failure = Some(why);
        } else if let Some(heir) = heir.filter(|_| original.successor.is_some()) {
            let detaching = open.vault.change(move |snapshot| {
                runtime_files::detach(snapshot, &id, &heir);
                Ok(())
            });
            detaching.await?;
        }
    }
    edits.changes.extend(files.settle().await.changes);
    Ok(Shown(failure.filter(|_| edits.changes.is_empty()).map_or(Ok(edits), Err)?))
}

pub fn original(
    snapshot: &Snapshot,
    connection: &Connection,
    direct: &Direct,
    successor: Option<Successor>,
) -> Original {
    Original {
        connection: connection.id.clone(),
        name: connection.name.clone(),
        agent: direct.agent.clone(),
        slot: direct.slot.clone(),
        json: direct.json.clone(),
        text: direct.text.clone(),
        waiting: true,
        successor,
        only_tools: direct.remote.limits.only.clone(),
        was_attached: direct
            .heir()
            .is_some_and(|it| snapshot.attachment_in(&connection.id, &it, None).is_ok()),
        imported_at: now(),
    }
}

/// It is on disk before its file is touched.
pub async fn keep_original(open: &Open, file: &str, original: Original) -> Result<()> {
    let file = file.to_owned();
    let keeping = open.vault.change(move |snapshot| {
        let originals = &mut Arc::make_mut(snapshot.runtime_files.entry(file).or_default()).originals;
        originals.retain(|earlier| earlier.slot != original.slot);
        originals.push(original);
        Ok(())
    });
    keeping.await
}
