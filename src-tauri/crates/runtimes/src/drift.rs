//! Where an agent's files no longer say what its attachments do.

use std::path::Path;

use lanyard_model::api::{Drift, DriftKind};
use lanyard_model::connection::Connection;
use lanyard_model::runtime_file::{Placed, Slot};
use lanyard_model::{AgentName, Result, Snapshot, excerpt};

use crate::found::{self, Direct};
use crate::{Destination, Own, read};

pub struct Finding {
    pub drift: Drift,
    pub file: String,
    pub cure: Cure,
}

pub enum Cure {
    /// Write the entry again: with a new key, if it had one.
    Place {
        slot: Slot,
        http: bool,
    },
    TakeOut(Placed),
    Lift(Box<Direct>),
}

/// What an entry has to say to reach this broker.
pub struct Broker<'a> {
    pub home: &'a str,
    pub command: &'a Path,
    pub snapshot: &'a Snapshot,
}

impl Broker<'_> {
    /// `others` are further files that the agent reads.
    pub fn examine(&self, agent: &AgentName, usual: &Destination, others: &[String]) -> Result<Vec<Finding>> {
        let snapshot = self.snapshot;
        let attached: Vec<_> = snapshot.attached_to(agent).collect();
        let mut entries: Vec<_> = snapshot
            .placed()
            .filter(|(_, it)| it.agent == *agent)
            .map(|(file, it)| (file.clone(), it.clone()))
            .collect();
        for Connection { id, name, .. } in attached.iter().map(|(connection, _)| connection.as_ref()) {
            if !entries.iter().any(|(_, it)| it.connection == *id) && !snapshot.sockets.contains_key(agent) {
                entries.push((usual.file.clone(), usual.presumed(agent, id, name.as_str())));
            }
        }
        let mut findings = vec![];
        for file in [&usual.file].into_iter().chain(others.iter().filter(|it| **it != usual.file)) {
            let owner = if *file == usual.file && usual.section.len() > 1 {
                agent.runtime().parse()?
            } else {
                agent.clone()
            };
            let directs =
                found::entries(&read(file)?, Some(&owner)).into_iter().filter_map(|(_, it)| it.ok());
            for direct in directs.filter(|it| it.agent.as_ref() == Some(agent) && !it.remote.is_off) {
                let Some((connection, _)) = attached.iter().find(|(it, _)| it.url == direct.remote.url)
                else {
                    continue;
                };
                let entry = direct.slot.name.clone();
                let detail = format!(
                    "\"{}\" in {file} goes straight to the server of \"{}\", around its policies.",
                    excerpt(&entry),
                    connection.name
                );
                let drift =
                    Drift { kind: DriftKind::Bypass, connection: connection.id.clone(), entry, detail };
                findings.push(Finding { drift, file: file.clone(), cure: Cure::Lift(direct.into()) });
            }
        }
        for (file, placed) in entries {
            let own = read(&file)?.get(&placed.slot).and_then(Own::of);
            let connection = attached.iter().map(|(it, _)| it).find(|it| it.id == placed.connection);
            let (kind, how) = match (&own, connection) {
                (_, None) => (DriftKind::Stale, "is for a connection that is no longer attached"),
                (None, _) => (DriftKind::Missing, "is gone"),
                (Some(own), Some(connection)) => match self.fault(own, &placed, connection) {
                    Some(fault) => (DriftKind::Stale, fault),
                    None => continue,
                },
            };
            let detail = format!("Lanyard's entry \"{}\" in {file} {how}.", placed.slot.name);
            let drift = Drift {
                kind,
                connection: placed.connection.clone(),
                entry: placed.slot.name.clone(),
                detail,
            };
            let http = own.map_or(placed.key.is_some(), |own| matches!(own, Own::Key { .. }));
            let cure = match connection {
                Some(it) => Cure::Place { slot: Slot { name: it.name.to_string(), ..placed.slot }, http },
                None => Cure::TakeOut(placed),
            };
            findings.push(Finding { drift, file, cure });
        }
        Ok(findings)
    }

    fn fault(&self, own: &Own, placed: &Placed, wanted: &Connection) -> Option<&'static str> {
        if !own.is_for(self.home, &placed.agent, &wanted.id) {
            return Some("is for another agent, connection or home");
        }
        match own {
            Own::Bridge { connection, .. }
                if self.snapshot.find(connection).ok().is_none_or(|it| it.id != wanted.id) =>
            {
                Some("has the connection's old name")
            }
            Own::Bridge { command, .. } => {
                let is_this_one = Path::new(command).canonicalize().ok() == self.command.canonicalize().ok();
                (!is_this_one).then_some("starts a program that is not this Lanyard")
            }
            Own::Key { port, digest, .. } => {
                let is_valid =
                    digest.as_ref().is_some_and(|digest| self.snapshot.http_keys.contains_key(digest));
                (!is_valid || self.snapshot.settings.http_port != Some(*port))
                    .then_some("has a key that is void")
            }
        }
    }
}

impl Destination {
    pub fn slot(&self, name: &str) -> Slot {
        Slot { section: self.section.clone(), name: name.into() }
    }

    /// Where an entry would be that Lanyard has no record of, such as one that the person pasted.
    pub fn presumed(&self, agent: &AgentName, id: &lanyard_model::ConnectionId, name: &str) -> Placed {
        Placed {
            agent: agent.clone(),
            connection: id.clone(),
            slot: self.slot(name),
            key: None,
            timeout_seconds: None,
        }
    }
}
