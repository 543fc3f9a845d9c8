use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crate::catalogue::Catalogue;
use crate::connection::{Attachment, Connection, HttpKey};
use crate::policy::{Asked, Call, Managed, Rules};
use crate::runtime_file::{Original, Placed, RuntimeFile};
use crate::settings::Settings;
use crate::{AgentName, Code, ConnectionId, ConnectionName, Error, Result, RunId, Timestamp, excerpt};

/// Records are shared between snapshots, so a copy is cheap and the vault can see which ones changed.
pub type Table<K, V> = BTreeMap<K, Arc<V>>;

/// Everything in the vault but the activity, at one moment.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub settings: Arc<Settings>,
    pub connections: Table<ConnectionId, Connection>,
    pub catalogues: Table<ConnectionId, Catalogue>,
    pub rules: Table<ConnectionId, Rules>,
    pub attachments: Table<ConnectionId, Vec<Attachment>>,
    /// By the digest of the key.
    pub http_keys: Table<String, HttpKey>,
    /// By path.
    pub runtime_files: Table<String, RuntimeFile>,
    /// The agents that have a socket of their own, and since when.
    pub sockets: Table<AgentName, Timestamp>,
}

impl Snapshot {
    /// By id, or by name in any letter case.
    pub fn find(&self, name_or_id: &str) -> Result<&Arc<Connection>> {
        let wanted = name_or_id.trim().to_lowercase();
        let all = || self.connections.values();
        all().find(|it| it.name.as_str() == wanted || it.id.as_str() == wanted).ok_or_else(|| {
            let next = match nearest(&wanted, all().map(|it| it.name.as_str())) {
                Some(name) => format!("Did you mean \"{name}\"?"),
                None => "`lanyard list` shows the connections.".into(),
            };
            Error::new(Code::NotFound, format!("No connection is called \"{}\".", excerpt(name_or_id)), next)
        })
    }

    pub fn connection(&self, id: &ConnectionId) -> Result<&Arc<Connection>> {
        self.connections.get(id).ok_or_else(removed)
    }

    pub fn connection_mut(&mut self, id: &ConnectionId) -> Result<&mut Connection> {
        self.connections.get_mut(id).map(Arc::make_mut).ok_or_else(removed)
    }

    pub fn is_free(&self, name: &ConnectionName) -> bool {
        self.connections.values().all(|connection| connection.name != *name)
    }

    pub fn catalogue(&self, id: &ConnectionId) -> &Catalogue {
        static EMPTY: LazyLock<Catalogue> = LazyLock::new(Catalogue::default);
        self.catalogues.get(id).map_or_else(|| &*EMPTY, Arc::as_ref)
    }

    pub fn catalogue_mut(&mut self, id: &ConnectionId) -> Result<&mut Catalogue> {
        self.connection(id)?;
        Ok(Arc::make_mut(self.catalogues.entry(id.clone()).or_default()))
    }

    pub fn rules(&self, id: &ConnectionId) -> &Rules {
        static EMPTY: LazyLock<Rules> = LazyLock::new(Rules::default);
        self.rules.get(id).map_or_else(|| &*EMPTY, Arc::as_ref)
    }

    pub fn attachments(&self, id: &ConnectionId) -> &[Attachment] {
        self.attachments.get(id).map_or(&[], |attachments| attachments.as_slice())
    }

    pub fn attachment(&self, id: &ConnectionId, agent: &AgentName) -> Result<&Attachment> {
        self.attachment_where(id, agent, |_| true)
    }

    /// Not one that is for another run alone.
    pub fn attachment_in(
        &self,
        id: &ConnectionId,
        agent: &AgentName,
        run: Option<&RunId>,
    ) -> Result<&Attachment> {
        self.attachment_where(id, agent, |it| it.run.is_none() || it.run.as_ref() == run)
    }

    fn attachment_where(
        &self,
        id: &ConnectionId,
        agent: &AgentName,
        fits: impl Fn(&Attachment) -> bool,
    ) -> Result<&Attachment> {
        self.attachments(id).iter().find(|it| it.agent == *agent && fits(it)).ok_or_else(|| {
            let Some(Connection { name, .. }) = self.connections.get(id).map(Arc::as_ref) else {
                return removed();
            };
            let next = format!(
                "The owner can attach it in Lanyard, or with `lanyard attach {name} --agent {agent}`."
            );
            Error::new(Code::NotAttached, format!("\"{name}\" is not attached to {agent}."), next)
        })
    }

    /// An agent's connections by name, without those that only one run has.
    pub fn attached_to(&self, agent: &AgentName) -> impl Iterator<Item = (&Arc<Connection>, &Attachment)> {
        let lasting = self.attachments.values().flat_map(|all| all.iter()).filter(|it| it.run.is_none());
        let own = lasting.filter(|it| it.agent == *agent);
        let mut all: Vec<_> =
            own.filter_map(|it| Some((self.connections.get(&it.connection)?, it))).collect();
        all.sort_by_key(|(connection, _)| &connection.name);
        all.into_iter()
    }

    /// Every entry that Lanyard has written, with its file.
    pub fn placed(&self) -> impl Iterator<Item = (&String, &Placed)> {
        self.runtime_files.iter().flat_map(|(file, record)| record.placed.iter().map(move |it| (file, it)))
    }

    /// Every imported entry that the vault keeps, with its file.
    pub fn originals(&self) -> impl Iterator<Item = (&String, &Original)> {
        self.runtime_files.iter().flat_map(|(file, record)| record.originals.iter().map(move |it| (file, it)))
    }

    pub fn settings_mut(&mut self) -> &mut Settings {
        Arc::make_mut(&mut self.settings)
    }

    /// Takes a connection out, with all that is bound to it.
    pub fn remove(&mut self, id: &ConnectionId) {
        self.connections.remove(id);
        self.catalogues.remove(id);
        self.rules.remove(id);
        self.attachments.remove(id);
        self.http_keys.retain(|_, key| key.connection != *id);
    }

    /// A call as this snapshot sees it, with no run and no arguments yet.
    pub fn call<'a>(
        &self,
        connection: &Connection,
        agent: Option<&'a AgentName>,
        asked: Asked<'a>,
        managed: &Managed,
        now: Timestamp,
    ) -> Call<'a> {
        let attachment = self.attachments(&connection.id).iter().find(|it| Some(&it.agent) == agent);
        Call {
            asked,
            agent,
            run: None,
            start: attachment.map(|attachment| attachment.start).unwrap_or_default(),
            arguments: None,
            floor: managed.floor(connection.url.expose().host_str().unwrap_or_default(), asked),
            paused: false,
            now,
        }
    }
}

/// The name that `wanted` is most likely a slip for.
pub fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wanted: String = wanted.to_lowercase().chars().take(200).collect();
    let scored = names.map(|name| (strsim::jaro_winkler(&wanted, &name.to_lowercase()), name));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

fn removed() -> Error {
    Error::new(Code::NotFound, "The connection has been removed.", "The owner can add it again in Lanyard.")
}
