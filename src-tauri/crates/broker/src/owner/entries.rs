//! Where an agent's entries go, and what they lead to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::extract::FromRequestParts;
use http::request::Parts;
use lanyard_local::{Places, now, process};
use lanyard_model::api::{Entries, SocketMount, Via};
use lanyard_model::connection::{Connection, HttpKey, Status};
use lanyard_model::runtime_file::Slot;
use lanyard_model::{AgentName, Error, Result, RunId, Secret, Snapshot, excerpt, random_hex};
use lanyard_runtimes::{Destination, Runtime, Target};

use super::proof::Owner;
use crate::agents::{port, sockets};
use crate::broker::Broker;
use crate::open::Open;

const INSIDE_FOLDER: &str = "/run/lanyard";
const INSIDE_SOCKET: &str = "/run/lanyard/agent.sock";

/// The owner, with where they see the runtimes' files.
pub struct Viewer {
    pub owner: Owner,
    pub places: Places,
}

impl FromRequestParts<Arc<Broker>> for Viewer {
    type Rejection = <Owner as FromRequestParts<Arc<Broker>>>::Rejection;

    async fn from_request_parts(parts: &mut Parts, broker: &Arc<Broker>) -> Result<Self, Self::Rejection> {
        let sent = parts.headers.get(Places::HEADER).map(|value| Places::read(value.as_bytes()));
        Ok(Self { owner: Owner::from_request_parts(parts, broker).await?, places: sent.unwrap_or_default() })
    }
}

impl Viewer {
    pub fn home(&self) -> String {
        self.owner.broker.home.path().display().to_string()
    }

    /// A link on `PATH` outlasts an upgrade that moves the program itself, as Homebrew's and Nix's do.
    pub fn command(&self) -> Result<String> {
        let own = process::cli_path()?;
        let link =
            self.places.programs("lanyard").find(|it| it.canonicalize().ok() == own.canonicalize().ok());
        Ok(link.unwrap_or(own).display().to_string())
    }

    /// Absent for an agent that is no runtime. The file that it has is kept, since the window often lacks the
    /// variables of a shell.
    pub fn destination(
        &self,
        snapshot: &Snapshot,
        agent: &AgentName,
        file: Option<&str>,
    ) -> Result<Option<Destination>> {
        let Some(runtime) = Runtime::of(agent) else { return Ok(None) };
        let in_use =
            snapshot.placed().find(|(_, it)| it.agent == *agent).filter(|_| !runtime.is_moved(&self.places));
        let file = file.map(absolute).transpose()?.or(in_use.map(|(file, _)| file.into()));
        runtime.destination(agent.project(), file, &self.places)
    }

    /// With `Via::Http` it issues a key, unless this is a preview.
    pub async fn target(
        &self,
        open: &Open,
        agent: &AgentName,
        connection: &Connection,
        via: Via,
        is_preview: bool,
    ) -> Result<Target> {
        let name = connection.name.as_str();
        match via {
            Via::Stdio => Ok(Target::bridge(&self.command()?, name, agent, ["--home", &self.home()])),
            Via::Socket => Ok(Target::bridge("lanyard", name, agent, ["--socket", INSIDE_SOCKET])),
            Via::Http if is_preview => {
                let port = open.vault.snapshot().settings.http_port.unwrap_or_default();
                Ok(Target::key(port, &connection.id, &Secret::random()))
            }
            Via::Http => self.issue_key(open, agent, connection, None).await,
        }
    }

    /// The key is shown this once. The vault keeps only its digest. `run` has the headers to pass on.
    pub async fn issue_key(
        &self,
        open: &Open,
        agent: &AgentName,
        connection: &Connection,
        run: Option<(RunId, Vec<String>)>,
    ) -> Result<Target> {
        let port = port::open_for_entry(&self.owner.broker, open)?;
        let bearer = Secret::new(format!("__{}_access_token_{}__", connection.name, random_hex::<24>()));
        let (run, run_headers) = run.unzip();
        let key = HttpKey {
            agent: agent.clone(),
            connection: connection.id.clone(),
            run: run.unwrap_or_else(RunId::random),
            issued_at: now(),
            run_headers,
        };
        let digest = bearer.digest();
        let issuing = open.vault.change(move |snapshot| {
            snapshot.attachment_in(&key.connection, &key.agent, Some(&key.run))?;
            snapshot.http_keys.insert(digest, key.into());
            let settings = snapshot.settings_mut();
            (settings.http_port, settings.http_keys_voided) = (Some(port), false);
            Ok(())
        });
        issuing.await.map(|()| Target::key(port, &connection.id, &bearer))
    }

    pub fn entries(
        &self,
        agent: &AgentName,
        format: &Runtime,
        via: Via,
        targets: &[(Arc<Connection>, Target)],
    ) -> Result<Entries> {
        let entry = |(connection, target): &(Arc<Connection>, Target)| {
            let slot = Slot { section: vec![format.key.clone()], name: connection.name.to_string() };
            Ok((slot, format.entry(connection.name.as_str(), target, None)?))
        };
        let (config, text) = format.snippet(targets.iter().map(entry).collect::<Result<_>>()?)?;
        let inactive = targets.iter().map(|(it, _)| it).filter(|it| it.status_at(now()) != Status::Active);
        let mut notes: Vec<_> = inactive
            .map(|it| {
                format!("\"{}\" is {}, so its calls fail until you sign in.", it.name, it.status_at(now()))
            })
            .collect();
        notes.extend(match via {
            _ if targets.is_empty() => Some(format!(
                "Nothing is attached to {agent}. `lanyard attach <name> --agent {agent}` attaches a connection."
            )),
            Via::Http => Some("An HTTP entry cannot start the broker. Turn on start at login in Lanyard's settings, or run `lanyard broker`.".into()),
            Via::Socket => Some("Inside, `lanyard` has to be on PATH and to run as your user. It cannot start the broker from there.".into()),
            Via::Stdio => ["$", "{env:", "{file:"].iter().find(|it| text.contains(*it)).map(|sign| {
                format!("A path in the entry has \"{sign}\" in it, which some runtimes take for a variable.")
            }),
        });
        let socket = (via == Via::Socket).then(|| self.mount(agent));
        Ok(Entries { agent: agent.clone(), config, text, changes: vec![], socket, notes })
    }

    fn mount(&self, agent: &AgentName) -> SocketMount {
        let path = sockets::path(&self.owner.broker.home, agent);
        let word = |text: String| shlex::try_quote(&text).map(Into::into).unwrap_or_default();
        let (volume, forward): (String, String) = (
            word(format!("{}:{INSIDE_FOLDER}:ro", path.parent().unwrap_or(&path).display())),
            word(format!("{INSIDE_SOCKET}:{}", path.display())),
        );
        SocketMount {
            path: path.display().to_string(),
            inside: INSIDE_SOCKET.into(),
            mount: format!("-v {volume}"),
            forward: format!("-R {forward}"),
        }
    }
}

pub fn absolute(path: &str) -> Result<PathBuf> {
    let detail = || format!("\"{}\" is not an absolute path.", excerpt(path));
    Some(path.into())
        .filter(|_| Path::new(path).is_absolute())
        .ok_or_else(|| Error::invalid(detail(), "Give the whole path."))
}

/// For a connection whose tools have names that the runtime would cut short or refuse.
pub fn name_warning(snapshot: &Snapshot, agent: &AgentName, connection: &Connection) -> Option<String> {
    let runtime = Runtime::of(agent)?;
    let (room, name) = (runtime.name_room?, connection.name.as_str());
    let tools = snapshot.catalogue(&connection.id).offered().map(|tool| tool.name.as_str());
    let long: Vec<_> = tools.filter(|tool| name.len() + tool.chars().count() > room).collect();
    Some(format!(
        "{} has room for {room} characters of a server's and a tool's name together. \"{name}\" goes over that with {} of its tools, such as \"{}\". A shorter name for the connection may help.",
        runtime.title,
        long.len(),
        excerpt(long.first()?)
    ))
}

pub fn names<'a>(connections: impl IntoIterator<Item = &'a Arc<Connection>>) -> String {
    connections
        .into_iter()
        .map(|connection| format!("\"{}\"", connection.name))
        .collect::<Vec<_>>()
        .join(", ")
}
