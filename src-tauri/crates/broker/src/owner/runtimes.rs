//! The agents on this machine, their drift, and its repair.

use std::collections::BTreeSet;
use std::sync::Arc;

use lanyard_local::process;
use lanyard_model::api::{AgentView, Attached, Edits, Repair, RuntimeView, Via};
use lanyard_model::connection::{Attachment, Connection};
use lanyard_model::{AgentName, Result, Snapshot};
use lanyard_runtimes::drift::{self, Cure, Finding};
use lanyard_runtimes::{Runtime, Step};

use super::entries::{Viewer, name_warning};
use super::originals::{keep_original, original};
use super::shapes::{Input, Reply, Shown};
use crate::open::Open;
use crate::runtime_files::{Files, Plan, blocking};

pub async fn list(viewer: Viewer) -> Reply<Vec<RuntimeView>> {
    Ok(Shown(Runtime::all().iter().map(|runtime| runtime.view(&viewer.places)).collect()))
}

pub async fn agents(viewer: Viewer) -> Reply<Vec<AgentView>> {
    let snapshot = viewer.owner.open_if_any().await?.map(|open| open.vault.snapshot()).unwrap_or_default();
    let installed = Runtime::all().iter().filter(|it| it.is_installed(&viewer.places)).map(|it| &it.name);
    let lasting = snapshot.attachments.values().flat_map(|all| all.iter()).filter(|it| it.run.is_none());
    let known = lasting.map(|it| &it.agent).chain(snapshot.placed().map(|(_, it)| &it.agent));
    let mut views = vec![];
    for agent in installed.chain(known).collect::<BTreeSet<_>>() {
        let findings = examine(&viewer, &snapshot, agent).await;
        let attached = |(connection, attachment): (&Arc<Connection>, &Attachment)| Attached {
            connection: connection.id.clone(),
            name: connection.name.clone(),
            start: attachment.start,
            via: via(&snapshot, attachment),
            warnings: name_warning(&snapshot, agent, connection).into_iter().collect(),
        };
        views.push(AgentView {
            agent: agent.clone(),
            runtime: Runtime::of(agent).map(|runtime| runtime.view(&viewer.places)),
            project: agent.project().map(Into::into),
            file: viewer.destination(&snapshot, agent, None).ok().flatten().map(|it| it.file),
            problem: findings.as_ref().err().cloned(),
            attached: snapshot.attached_to(agent).map(attached).collect(),
            drift: findings.into_iter().flatten().map(|finding| finding.drift).collect(),
        });
    }
    Ok(Shown(views))
}

pub async fn preview_repair(viewer: Viewer, Input(Repair { agent }): Input<Repair>) -> Reply<Edits> {
    Ok(Shown(cure(&viewer, &viewer.owner.open().await?, &agent, true).await?))
}

pub async fn repair(viewer: Viewer, Input(Repair { agent }): Input<Repair>) -> Reply<Edits> {
    let open = viewer.owner.open().await?;
    cure(&viewer, &open, &agent, true).await?;
    let sentence = format!("Write the entries of {agent} again, and take out those that go around Lanyard.");
    viewer.owner.prove(sentence).await?;
    Ok(Shown(cure(&viewer, &open, &agent, false).await?))
}

async fn cure(viewer: &Viewer, open: &Arc<Open>, agent: &AgentName, is_preview: bool) -> Result<Edits> {
    let broker = &viewer.owner.broker;
    let files = if is_preview { Files::preview(broker, open) } else { Files::take(broker, open).await };
    let (snapshot, mut plan, mut edits) = (open.vault.snapshot(), Plan::default(), Edits::default());
    for Finding { drift, file, cure } in examine(viewer, &snapshot, agent).await? {
        let step = match cure {
            Cure::TakeOut(placed) => Step::TakeOut(placed),
            Cure::Place { slot, http } => {
                let via = if http { Via::Http } else { Via::Stdio };
                let target = viewer
                    .target(open, agent, snapshot.connection(&drift.connection)?, via, is_preview)
                    .await?;
                Step::Place { agent: agent.clone(), connection: drift.connection, slot, target }
            }
            Cure::Lift(direct) => {
                let mut original =
                    original(&snapshot, snapshot.connection(&drift.connection)?, &direct, None);
                original.only_tools = None;
                if !is_preview {
                    keep_original(open, &file, original.clone()).await?;
                }
                edits.notes.push(format!(
                    "The vault keeps \"{}\", and undoing the import puts it back.",
                    drift.entry
                ));
                Step::Lift(original.into())
            }
        };
        plan.add(&file, step);
    }
    files.edit(plan, &mut edits).await.map(|()| edits)
}

async fn examine(viewer: &Viewer, snapshot: &Arc<Snapshot>, agent: &AgentName) -> Result<Vec<Finding>> {
    let Some((runtime, usual)) = Runtime::of(agent).zip(viewer.destination(snapshot, agent, None)?) else {
        return Ok(vec![]);
    };
    let others = agent
        .project()
        .map_or_else(|| runtime.user_files(&viewer.places), |it| runtime.project_files(it).collect());
    let others: Vec<_> = others.iter().map(|file| file.display().to_string()).collect();
    let (home, command, snapshot, agent) =
        (viewer.home(), process::cli_path()?, Arc::clone(snapshot), agent.clone());
    blocking(move || {
        drift::Broker { home: &home, command: &command, snapshot: &snapshot }.examine(&agent, &usual, &others)
    })
    .await
}

fn via(snapshot: &Snapshot, Attachment { agent, connection, .. }: &Attachment) -> Via {
    let mut keys = snapshot.http_keys.values().filter(|key| key.run_headers.is_none());
    match snapshot.placed().find(|(_, placed)| placed.is_for(agent, connection)) {
        _ if snapshot.sockets.contains_key(agent) => Via::Socket,
        Some((_, placed)) if placed.key.is_some() => Via::Http,
        None if keys.any(|key| key.agent == *agent && key.connection == *connection) => Via::Http,
        _ => Via::Stdio,
    }
}
