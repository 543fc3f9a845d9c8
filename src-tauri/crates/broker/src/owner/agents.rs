//! Attaching, detaching, and the entries that agents read.

use std::path::Path;
use std::sync::Arc;

use lanyard_local::now;
use lanyard_model::api::{Attach, Detach, Edits, Entries, Export, Via};
use lanyard_model::connection::{Attachment, Connection, Start};
use lanyard_model::{AgentName, Error, Result, Snapshot};
use lanyard_runtimes::{Destination, Own, Runtime, Step, Syntax, Target};

use super::entries::{Viewer, name_warning, names};
use super::proof::Owner;
use super::shapes::{Input, Reply, Shown};
use crate::open::Open;
use crate::runtime_files::{self, Files, Plan};

/// An `Attach` that has been checked.
pub struct Attaching<'a> {
    viewer: &'a Viewer,
    open: &'a Arc<Open>,
    agent: AgentName,
    connections: Vec<Arc<Connection>>,
    start: Option<Start>,
    via: Via,
    destination: Option<Destination>,
}

pub async fn attachments(owner: Owner) -> Reply<Vec<Attachment>> {
    let snapshot = owner.open_if_any().await?.map(|open| open.vault.snapshot()).unwrap_or_default();
    Ok(Shown(snapshot.attachments.values().flat_map(|attachments| attachments.iter().cloned()).collect()))
}

pub async fn preview_attach(viewer: Viewer, Input(request): Input<Attach>) -> Reply<Edits> {
    let open = viewer.owner.open().await?;
    Ok(Shown(Attaching::new(&viewer, &open, &request)?.preview().await?))
}

pub async fn attach(viewer: Viewer, Input(request): Input<Attach>) -> Reply<Entries> {
    let open = viewer.owner.open().await?;
    let attaching = Attaching::new(&viewer, &open, &request)?;
    attaching.preview().await?;
    viewer.owner.prove(attaching.sentence()).await?;
    Ok(Shown(attaching.carry_out().await?))
}

pub async fn preview_detach(viewer: Viewer, Input(request): Input<Detach>) -> Reply<Edits> {
    let (open, mut edits) = (viewer.owner.open().await?, Edits::default());
    let plan =
        taking_out(&viewer, &open.vault.snapshot(), &request.agent, &find_all(&open, &request.connections)?);
    Files::preview(&viewer.owner.broker, &open).edit_each(plan, &mut edits).await;
    Ok(Shown(edits))
}

/// The agent is cut off first, whatever becomes of its file.
pub async fn detach(viewer: Viewer, Input(request): Input<Detach>) -> Reply<Edits> {
    let (open, mut edits) = (viewer.owner.open().await?, Edits::default());
    let (agent, connections) =
        (in_real_project(&request.agent).unwrap_or(request.agent), find_all(&open, &request.connections)?);
    let files = Files::take(&viewer.owner.broker, &open).await;
    let plan = taking_out(&viewer, &open.vault.snapshot(), &agent, &connections);
    let detaching = open.vault.change_or_hold(move |snapshot| {
        connections.iter().for_each(|connection| runtime_files::detach(snapshot, &connection.id, &agent));
        Ok(())
    });
    detaching.await?;
    files.edit_each(plan, &mut edits).await;
    Ok(Shown(edits))
}

pub async fn export(viewer: Viewer, Input(Export { agent, http, format }): Input<Export>) -> Reply<Entries> {
    let open = viewer.owner.open().await?;
    let format = format.as_deref().map_or(Ok(Runtime::plain()), Runtime::named)?;
    let snapshot = open.vault.snapshot();
    let connections: Vec<_> = snapshot.attached_to(&agent).map(|(connection, _)| connection).collect();
    if http {
        format.check_http()?;
        let names = names(connections.iter().copied());
        viewer.owner.prove(format!("Issue HTTP keys with which {agent} can use {names}.")).await?;
    }
    let via = via(http, !http && snapshot.sockets.contains_key(&agent))?;
    let mut targets = vec![];
    for connection in connections {
        targets.push((Arc::clone(connection), viewer.target(&open, &agent, connection, via, false).await?));
    }
    Ok(Shown(viewer.entries(&agent, format, via, &targets)?))
}

pub async fn repair_http(owner: Owner) -> Reply<()> {
    let open = owner.open().await?;
    owner.prove("Move the HTTP entries to another port, which voids their keys.").await?;
    let repairing = open.vault.change(|snapshot| {
        snapshot.http_keys.clear();
        let settings = snapshot.settings_mut();
        (settings.http_port, settings.http_keys_voided) = (None, false);
        Ok(())
    });
    Ok(Shown(repairing.await?))
}

impl<'a> Attaching<'a> {
    pub fn new(viewer: &'a Viewer, open: &'a Arc<Open>, request: &Attach) -> Result<Self> {
        let (snapshot, connections) = (open.vault.snapshot(), find_all(open, &request.connections)?);
        let via = via(request.http && !request.keep_entries, request.socket && !request.keep_entries)?;
        let is_written = via != Via::Socket && !request.keep_entries;
        let agent = if is_written { in_real_project(&request.agent)? } else { request.agent.clone() };
        let runtime = Runtime::of(&agent).filter(|_| is_written);
        if let Some(file) = &request.file
            && runtime.is_none_or(|runtime| runtime.syntax() != Syntax::of(Path::new(file)))
        {
            let next = "Name a runtime as the agent, and a file of its own kind.";
            return Err(Error::invalid(format!("The entries of {agent} cannot go into that file."), next));
        }
        let destination = runtime.map(|_| viewer.destination(&snapshot, &agent, request.file.as_deref()));
        let destination = destination.transpose()?.flatten();
        Ok(Self { viewer, open, agent, connections, start: request.start, via, destination })
    }

    /// Fails as attaching would.
    pub async fn preview(&self) -> Result<Edits> {
        self.write(&Files::preview(&self.viewer.owner.broker, self.open), &self.targets(true).await?).await
    }

    /// If the file cannot be edited, nothing new stays attached.
    pub async fn carry_out(&self) -> Result<Entries> {
        let Self { viewer, open, agent, .. } = self;
        let (files, before) = (Files::take(&viewer.owner.broker, open).await, open.vault.snapshot());
        let ids: Vec<_> = self.connections.iter().map(|connection| connection.id.clone()).collect();
        let new: Vec<_> =
            ids.iter().filter(|id| before.attachment_in(id, agent, None).is_err()).cloned().collect();
        let (attached, start, via, is_written) =
            (agent.clone(), self.start, self.via, self.destination.is_some());
        let attaching = open.vault.change(move |snapshot| {
            ids.iter().try_for_each(|id| runtime_files::attach(snapshot, id, &attached, start))?;
            if via == Via::Socket {
                snapshot.sockets.entry(attached).or_insert_with(|| now().into());
            } else if is_written {
                snapshot.sockets.remove(&attached);
            }
            Ok(())
        });
        attaching.await?;
        let mut targets = vec![];
        let writing = async {
            targets = self.targets(false).await?;
            self.write(&files, &targets).await
        };
        let edits = match writing.await {
            Ok(edits) => edits,
            Err(why) => {
                let issued: Vec<_> = targets.iter().filter_map(|(_, target)| target.own()).collect();
                let agent = agent.clone();
                let undoing = open.vault.change_or_hold(move |snapshot| {
                    new.iter().for_each(|id| runtime_files::detach(snapshot, id, &agent));
                    let is_issued = |key: &String| {
                        issued.iter().any(|it| matches!(it, Own::Key { digest: Some(it), .. } if it == key))
                    };
                    snapshot.http_keys.retain(|key, _| !is_issued(key));
                    Ok(())
                });
                return undoing.await.and(Err(why));
            }
        };
        let mut entries = viewer.entries(agent, Runtime::plain(), self.via, &targets)?;
        entries.notes.extend(edits.notes);
        Ok(Entries { changes: edits.changes, ..entries })
    }

    fn sentence(&self) -> String {
        let how = match self.start {
            Some(Start::ReadOnly) => ", to read only",
            Some(Start::RuntimeAsks) => ", with writes running unasked by Lanyard",
            Some(Start::AskBeforeWrites) | None => "",
        };
        let way = match self.via {
            Via::Stdio => "",
            Via::Http => ", by HTTP keys",
            Via::Socket => ", through a socket of its own",
        };
        let file = self.destination.as_ref().map(|it| format!(", and edit {}", it.file)).unwrap_or_default();
        format!("Let {} use {}{how}{way}{file}.", self.agent, names(&self.connections))
    }

    async fn targets(&self, is_preview: bool) -> Result<Vec<(Arc<Connection>, Target)>> {
        let mut targets = vec![];
        for connection in &self.connections {
            let target = self.viewer.target(self.open, &self.agent, connection, self.via, is_preview).await?;
            targets.push((Arc::clone(connection), target));
        }
        Ok(targets)
    }

    async fn write(&self, files: &Files, targets: &[(Arc<Connection>, Target)]) -> Result<Edits> {
        let (snapshot, agent) = (self.open.vault.snapshot(), &self.agent);
        let warnings =
            self.connections.iter().filter_map(|connection| name_warning(&snapshot, agent, connection));
        let (mut edits, mut plan) = (Edits { changes: vec![], notes: warnings.collect() }, Plan::default());
        let Some(destination) = &self.destination else { return Ok(edits) };
        for (connection, target) in targets.iter().cloned() {
            let (slot, connection) = (destination.slot(connection.name.as_str()), connection.id.clone());
            plan.add(&destination.file, Step::Place { agent: agent.clone(), connection, slot, target });
        }
        files.edit(plan, &mut edits).await?;
        edits.notes.extend(Runtime::of(agent).and_then(|runtime| runtime.note.clone()));
        Ok(edits)
    }
}

/// The entries that Lanyard wrote, or else one that the person pasted into the usual file.
fn taking_out(
    viewer: &Viewer,
    snapshot: &Snapshot,
    agent: &AgentName,
    connections: &[Arc<Connection>],
) -> Plan {
    let (usual, mut plan) = (viewer.destination(snapshot, agent, None).ok().flatten(), Plan::default());
    for Connection { id, name, .. } in connections.iter().map(Arc::as_ref) {
        let mut written = snapshot.placed().filter(|(_, it)| it.is_for(agent, id)).peekable();
        if let Some(usual) = usual.as_ref().filter(|_| written.peek().is_none()) {
            plan.add(&usual.file, Step::TakeOut(usual.presumed(agent, id, name.as_str())));
        }
        written.for_each(|(file, placed)| plan.add(file, Step::TakeOut(placed.clone())));
    }
    plan
}

/// A project has one name, however its folder was spelled.
fn in_real_project(agent: &AgentName) -> Result<AgentName> {
    let Some((runtime, folder)) = Runtime::of(agent).zip(agent.project()) else { return Ok(agent.clone()) };
    runtime.in_folder(Path::new(folder)).ok_or_else(|| {
        Error::invalid(format!("{folder} is not a folder."), "Give the whole path of the project's folder.")
    })
}

fn via(http: bool, socket: bool) -> Result<Via> {
    match (http, socket) {
        (true, true) => Err(Error::invalid("An entry is either HTTP or a socket.", "Choose one.")),
        (true, false) => Ok(Via::Http),
        (false, true) => Ok(Via::Socket),
        (false, false) => Ok(Via::Stdio),
    }
}

fn find_all(open: &Open, names: &[String]) -> Result<Vec<Arc<Connection>>> {
    if names.is_empty() {
        return Err(Error::invalid("No connection was named.", "Name at least one."));
    }
    let mut all = names.iter().map(|name| open.find(name)).collect::<Result<Vec<_>>>()?;
    all.sort_by(|one, other| one.name.cmp(&other.name));
    all.dedup_by(|one, other| one.id == other.id);
    Ok(all)
}
