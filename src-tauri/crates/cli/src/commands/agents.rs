//! Attachments, and the entries that agents read.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use lanyard_model::api::{self, ConnectionView, Edits, Entries};
use lanyard_model::connection::{Attachment, Start};
use lanyard_model::{AgentName, Error, Result};
use serde_json::Value;

use super::examples;
use super::runtimes::{changes, show_edits};
use crate::input;
use crate::output::{Text, note, notes, time, word};
use crate::owner::Owner;

#[derive(Args)]
#[command(after_help = examples(&[
    "attach linear notion --agent codex",
    "attach linear --agent claude-code --project .",
    "attach linear --agent review-bot --start read-only --http",
    "attach linear --agent devcontainer --socket",
]))]
pub struct Attach {
    /// Connections' names or ids
    #[arg(required = true, value_name = "NAME", value_parser = input::name)]
    names: Vec<String>,
    /// A runtime such as codex, whose file is then edited, or any name that you pick
    #[arg(long)]
    agent: AgentName,
    #[command(flatten)]
    project: Project,
    /// What to make of tools that have no policy [default: as it is, else ask-before-writes]
    #[arg(long, ignore_case = true)]
    start: Option<StartFlag>,
    /// Give HTTP entries, each with a new key, in place of stdio ones
    #[arg(long)]
    http: bool,
    /// Open a socket that serves this agent only, for a container or `ssh -R`, and edit no file
    #[arg(long, conflicts_with_all = ["http", "file"])]
    socket: bool,
    /// The runtime's file, where it is not in the usual place
    #[arg(long)]
    file: Option<PathBuf>,
    /// Show the change to the file, and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
#[command(after_help = examples(&["detach linear --agent codex"]))]
pub struct Detach {
    /// Connections' names or ids
    #[arg(required = true, value_name = "NAME", value_parser = input::name)]
    names: Vec<String>,
    /// The agent that loses them
    #[arg(long)]
    agent: AgentName,
    #[command(flatten)]
    project: Project,
    /// Show the change to the file, and make none
    #[arg(long)]
    dry_run: bool,
    /// Accepted so that an `attach` line can be reused. Detaching ends every way in
    #[arg(long = "http", alias = "socket", hide = true)]
    _via: bool,
}

#[derive(Args)]
#[command(after_help = examples(&[
    "export --agent review-bot > mcp.json",
    "export --agent review-bot --format codex",
    "export --setup > lanyard.json",
]))]
pub struct Export {
    /// The agent whose entries to print
    #[arg(long, required_unless_present = "setup")]
    agent: Option<AgentName>,
    #[command(flatten)]
    project: Project,
    /// Give HTTP entries. Each time issues new keys, which are valid until detach
    #[arg(long)]
    http: bool,
    /// In the form of this runtime's file [default: {"mcpServers": {...}}]
    #[arg(long, value_name = "RUNTIME")]
    format: Option<String>,
    /// Print the setup file: connections, policies and attachments, with no secret
    #[arg(long, conflicts_with_all = ["agent", "project", "http", "format"])]
    setup: bool,
}

#[derive(Args)]
pub struct Project {
    /// The agent in this project only, which is an agent of its own
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum StartFlag {
    ReadOnly,
    AskBeforeWrites,
    RuntimeAsks,
}

impl Attach {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let start = self.start.map(|flag| match flag {
            StartFlag::ReadOnly => Start::ReadOnly,
            StartFlag::AskBeforeWrites => Start::AskBeforeWrites,
            StartFlag::RuntimeAsks => Start::RuntimeAsks,
        });
        let request = api::Attach {
            agent: self.project.of(self.agent)?,
            connections: self.names,
            start,
            http: self.http,
            socket: self.socket,
            keep_entries: false,
            file: self.file.as_deref().map(absolute).transpose()?,
        };
        if self.dry_run {
            return show_edits(owner, &owner.post("/api/attach/preview", &request).await?, true);
        }
        let entries: Entries = owner.post("/api/attach", &request).await?;
        note(Text::new(format_args!("Attached {} to {}.", request.connections.join(", "), entries.agent)));
        tell(&entries);
        let is_by_hand = entries.changes.is_empty();
        owner.out.show(&entries, |it| {
            if is_by_hand { Text::json(&it.config) } else { changes(&it.changes, false) }
        })
    }
}

impl Detach {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let request = api::Detach { agent: self.project.of(self.agent)?, connections: self.names };
        if self.dry_run {
            return show_edits(owner, &owner.post("/api/detach/preview", &request).await?, true);
        }
        let edits: Edits = owner.post("/api/detach", &request).await?;
        let done =
            Text::new(format_args!("Detached {} from {}.", request.connections.join(", "), request.agent));
        notes(&edits.notes);
        owner.out.show(&edits, |edits| Text::lines([done, changes(&edits.changes, false)]))
    }
}

impl Export {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let Some(agent) = self.agent else {
            return owner.out.show(&owner.get::<Value>("/api/setup").await?, Text::json);
        };
        let request = api::Export { agent: self.project.of(agent)?, http: self.http, format: self.format };
        let entries: Entries = owner.post("/api/export", &request).await?;
        tell(&entries);
        owner.out.show(&entries.config, |_| Text::escaped(entries.text.trim_end()))
    }
}

impl Project {
    /// A folder that is gone keeps its name, so that its agent can still be detached.
    pub fn of(&self, agent: AgentName) -> Result<AgentName> {
        let Some(folder) = &self.project else { return Ok(agent) };
        let real = lanyard_local::files::real_path(folder).unwrap_or_else(|_| folder.clone());
        format!("{}@{}", agent.runtime(), absolute(&real)?).parse()
    }
}

pub async fn attachments(owner: &Owner, agent: Option<AgentName>) -> Result<()> {
    let connections: Vec<ConnectionView> = owner.get("/api/connections").await?;
    let mut all: Vec<Attachment> = owner.get("/api/attachments").await?;
    all.retain(|it| agent.as_ref().is_none_or(|agent| it.agent == *agent));
    let none = "Nothing is attached. See `lanyard attach --help`.";
    owner.out.list(&all, none, ["AGENT", "CONNECTION", "START", "SINCE"], |it| {
        let name = connections.iter().find(|view| view.id == it.connection).map(|view| &view.name);
        [Text::new(&it.agent), Text::maybe(name), Text::new(word(it.start)), Text::new(time(it.attached_at))]
    })
}

/// The broker has another working directory.
pub fn absolute(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path).ok().and_then(|path| path.into_os_string().into_string().ok());
    whole.ok_or_else(|| {
        Error::invalid(format!("\"{}\" cannot be used as a path.", path.display()), "Check it.")
    })
}

fn tell(entries: &Entries) {
    if let Some(socket) = &entries.socket {
        note(Text::fields([
            ("Socket", Some(Text::new(&socket.path))),
            ("For docker run", Some(Text::new(&socket.mount))),
            ("For ssh", Some(Text::new(&socket.forward))),
        ]));
    }
    notes(&entries.notes);
}
