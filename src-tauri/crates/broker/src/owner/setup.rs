//! Exporting the setup file, and giving a connection what one says.

use std::sync::Arc;

use lanyard_local::now;
use lanyard_model::Result;
use lanyard_model::api::{Attach, ChangeRules, Edits};
use lanyard_model::connection::{Connection, Status};
use lanyard_runtimes::Runtime;
use lanyard_runtimes::setup::{Setup, SetupAttachment, SetupConnection};
use serde_json::{Value, json};

use super::agents::Attaching;
use super::entries::Viewer;
use super::proof::Owner;
use super::shapes::{Reply, Shown};
use crate::open::Open;

pub async fn export(owner: Owner) -> Reply<Value> {
    let snapshot = owner.open_if_any().await?.map(|open| open.vault.snapshot()).unwrap_or_default();
    Ok(Shown(json!(Setup::of(&snapshot, now()))))
}

/// The rules come first, so that no agent ever has more than the file gives it.
pub async fn apply(
    viewer: &Viewer,
    open: &Arc<Open>,
    connection: &Connection,
    shared: &SetupConnection,
    edits: &mut Edits,
) -> Result<()> {
    let id = &connection.id;
    if connection.status == Status::Active {
        open.list_after_sign_in(id).await;
    }
    open.gate.change_rules(id, ChangeRules { set: shared.rules.clone(), unset: vec![] }).await?;
    for SetupAttachment { agent, start } in &shared.attachments {
        // A shared file does not choose folders to write in.
        let is_here =
            Runtime::of(agent).is_some_and(|it| it.is_installed(&viewer.places) && agent.project().is_none());
        let request = Attach {
            agent: agent.clone(),
            connections: vec![id.to_string()],
            start: Some(*start),
            http: false,
            socket: false,
            keep_entries: !is_here || open.vault.snapshot().attachment_in(id, agent, None).is_ok(),
            file: None,
        };
        match Attaching::new(viewer, open, &request)?.carry_out().await {
            Ok(entries) => edits.changes.extend(entries.changes),
            Err(why) => edits.notes.push(format!("It is not attached to {agent}. {why}")),
        }
    }
    Ok(())
}
