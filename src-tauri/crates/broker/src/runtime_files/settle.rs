//! Brings the files into line with the vault, whichever route changed it: entries follow a rename, go with
//! their attachment, and replace imported ones once the connection works.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use lanyard_local::now;
use lanyard_model::api::{ChangeRules, Edits, Explain};
use lanyard_model::connection::{Connection, Status};
use lanyard_model::policy::{Policy, Rule, Scope, Subject};
use lanyard_model::runtime_file::{Original, Slot};
use lanyard_model::{AgentName, Result, RunId, Snapshot};
use lanyard_runtimes::{Runtime, Step, Target};

use super::{Files, Plan, attach, runs};
use crate::agents::sockets::Sockets;
use crate::broker::Broker;
use crate::open::Open;

pub async fn keep_settled(broker: &Arc<Broker>) {
    let (mut state, mut sockets) = (broker.state.subscribe(), Sockets::default());
    // First, since settling ends the keys of every run that is not known.
    runs::resume(broker);
    loop {
        let current = state.borrow_and_update().clone();
        let following = async {
            let Ok(open) = current else { return std::future::pending().await };
            let mut changes = open.vault.changes();
            loop {
                sockets.follow(broker, &open.vault.snapshot());
                settle(broker, &open).await;
                drop(changes.changed().await);
            }
        };
        tokio::select! {
            _ = state.changed() => {}
            () = following => {}
        }
    }
}

/// For a route whose caller may read the files as soon as it has the reply.
pub async fn settle_after(State(broker): State<Arc<Broker>>, request: Request, next: Next) -> Response {
    let is_reading = request.method().is_safe();
    let response = next.run(request).await;
    if let Some(open) = broker.current().ok().filter(|_| !is_reading) {
        settle(&broker, &open).await;
    }
    response
}

/// What fails here shows as drift, and is tried again with the next change.
pub async fn settle(broker: &Broker, open: &Arc<Open>) {
    let (snapshot, runs) = (open.vault.snapshot(), broker.lending.runs.lock().clone());
    let lent = snapshot.attachments.values().flat_map(|all| all.iter()).filter_map(|it| it.run.clone());
    let keys = snapshot.http_keys.values().filter(|key| key.run_headers.is_some()).map(|key| key.run.clone());
    let ended: Vec<RunId> = lent.chain(keys).filter(|run| !runs.contains(run)).collect();
    if !ended.is_empty() || snapshot.sockets.keys().any(|agent| snapshot.attached_to(agent).next().is_none())
    {
        let tidying = open.vault.change_or_hold(move |snapshot| {
            snapshot.http_keys.retain(|_, key| !ended.contains(&key.run));
            for all in snapshot.attachments.values_mut().filter(|all| all.iter().any(|it| it.run.is_some())) {
                Arc::make_mut(all).retain(|it| it.run.as_ref().is_none_or(|run| !ended.contains(run)));
            }
            let before = snapshot.clone();
            snapshot.sockets.retain(|agent, _| before.attached_to(agent).next().is_some());
            Ok(())
        });
        drop(tidying.await);
    }
    if !snapshot.runtime_files.is_empty() {
        Files::take(broker, open).await.settle().await;
    }
}

impl Files {
    pub async fn settle(&self) -> Edits {
        let (snapshot, mut plan, mut edits) = (self.open.vault.snapshot(), Plan::default(), Edits::default());
        for (file, placed) in snapshot.placed() {
            match snapshot
                .attachment_in(&placed.connection, &placed.agent, None)
                .and(snapshot.connection(&placed.connection))
            {
                Err(_) => plan.add(file, Step::TakeOut(placed.clone())),
                Ok(it) if it.name.as_str() == placed.slot.name => {}
                Ok(it) => plan.add(file, Step::Rename(placed.clone(), it.name.to_string())),
            }
        }
        self.edit_each(plan, &mut edits).await;

        for (file, record) in &snapshot.runtime_files {
            let mut waiting: Vec<_> = record.originals.iter().filter(|it| it.waiting).collect();
            waiting.sort_by_key(|original| &original.connection);
            for originals in waiting.chunk_by(|one, other| one.connection == other.connection) {
                if let Err(why) = self.replace(file, originals, &mut edits).await {
                    edits.notes.push(why.to_string());
                }
            }
        }
        edits
    }

    /// One connection's originals in one file.
    async fn replace(&self, file: &str, originals: &[&Original], edits: &mut Edits) -> Result<()> {
        let (open, id) = (&self.open, originals[0].connection.clone());
        let snapshot = open.vault.snapshot();
        let Ok(connection) = snapshot.connection(&id) else {
            return self.forget(move |it| it.connection == id).await;
        };
        if connection.status_at(now()) != Status::Active || snapshot.catalogue(&id).listed_at.is_none() {
            return Ok(());
        }
        // The new entry comes first, unless it needs the old one's place.
        let (mut elsewhere, mut here) = (Plan::default(), Plan::default());
        for original in originals.iter().filter(|it| it.agent.is_some()) {
            here.add(file, Step::Lift(Original::clone(original).into()));
        }
        for original in originals {
            let agent = heir(original);
            let is_attached =
                agent.as_ref().is_some_and(|agent| snapshot.attachment_in(&id, agent, None).is_ok());
            if let Some(only) = original.only_tools.as_ref().filter(|_| !is_attached || original.was_attached)
            {
                let others = snapshot.catalogue(&id).offered().map(|tool| tool.name.clone());
                let others = others.filter(|name| !only.contains(name));
                tighten(open, connection, agent.as_ref(), others.map(|name| (name, Policy::Deny))).await?;
            }
            let Some((agent, successor)) = agent.zip(original.successor.as_ref()) else { continue };
            if !is_attached {
                let (id, agent) = (id.clone(), agent.clone());
                open.vault.change(move |snapshot| attach(snapshot, &id, &agent, None)).await?;
            }
            let name = connection.name.as_str();
            let target = Target::bridge(&successor.command, name, &agent, ["--home", &self.home]);
            let slot = Slot { section: successor.section.clone(), name: name.into() };
            let plan = if successor.file == file { &mut here } else { &mut elsewhere };
            plan.add(&successor.file, Step::Place { agent, connection: id.clone(), slot, target });
        }
        self.edit(elsewhere, edits).await?;
        self.edit(here, edits).await?;
        self.forget(move |it| it.connection == id && it.agent.is_none()).await
    }

    async fn forget(&self, is_unwanted: impl Fn(&Original) -> bool + Send + 'static) -> Result<()> {
        let snapshot = self.open.vault.snapshot();
        if !snapshot
            .runtime_files
            .values()
            .flat_map(|it| &it.originals)
            .any(|it| it.waiting && is_unwanted(it))
        {
            return Ok(());
        }
        let forgetting = self.open.vault.change(move |snapshot| {
            drop_waiting(snapshot, is_unwanted);
            Ok(())
        });
        forgetting.await
    }
}

/// Sets tools' policies for an agent, or else for the connection, wherever they are stricter than today's.
pub async fn tighten(
    open: &Open,
    connection: &Connection,
    agent: Option<&AgentName>,
    tools: impl Iterator<Item = (String, Policy)>,
) -> Result<()> {
    let (scope, mut set) = (agent.cloned().map_or(Scope::Connection, Scope::Agent), vec![]);
    for (name, policy) in tools.filter(|(name, _)| !name.is_empty()) {
        let question = Explain { subject: Subject::Tool(name), agent: agent.cloned(), arguments: None };
        let is_denied = open.gate.explain(connection, &question)?.policy == Policy::Deny;
        let rule = Rule::setting(scope.clone(), question.subject, policy);
        let is_set = open.vault.snapshot().rules(&connection.id).all().contains(&rule);
        if !is_set && (policy == Policy::Deny || !is_denied) {
            set.push(rule);
        }
    }
    if set.is_empty() {
        return Ok(());
    }
    open.gate.change_rules(&connection.id, ChangeRules { set, unset: vec![] }).await.map(drop)
}

pub fn drop_waiting(snapshot: &mut Snapshot, is_unwanted: impl Fn(&Original) -> bool) {
    let goes = |original: &Original| original.waiting && is_unwanted(original);
    for record in snapshot.runtime_files.values_mut().filter(|record| record.originals.iter().any(goes)) {
        Arc::make_mut(record).originals.retain(|original| !goes(original));
    }
    snapshot.runtime_files.retain(|_, record| !record.is_empty());
}

pub fn heir(original: &Original) -> Option<AgentName> {
    Runtime::heir(original.agent.as_ref()?)
}
