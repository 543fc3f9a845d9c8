//! Attachments, and the entries that agents read.

use clap::{Args, ValueEnum};
use lanyard_model::api::{self, ConnectionView, Entries};
use lanyard_model::connection::{Attachment, Start};
use lanyard_model::{AgentName, Result};

use super::examples;
use crate::input;
use crate::output::{Text, note, notes, time, word};
use crate::owner::Owner;

#[derive(Args)]
#[command(after_help = examples(&["attach linear notion --agent codex", "attach linear --agent review-bot --start read-only --http"]))]
pub struct Attach {
    /// Connections' names or ids
    #[arg(required = true, value_name = "NAME", value_parser = input::name)]
    names: Vec<String>,
    /// A runtime such as codex, or any name that you pick
    #[arg(long)]
    agent: AgentName,
    /// What to make of tools that have no policy [default: as it is, else ask-before-writes]
    #[arg(long, ignore_case = true)]
    start: Option<StartFlag>,
    /// Give HTTP entries, each with a new key, in place of stdio ones
    #[arg(long)]
    http: bool,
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
}

#[derive(Args)]
#[command(after_help = examples(&["export --agent review-bot > mcp.json"]))]
pub struct Export {
    /// The agent whose entries to print
    #[arg(long)]
    agent: AgentName,
    /// Give HTTP entries. Each time issues new keys, which are valid until detach
    #[arg(long)]
    http: bool,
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
            agent: self.agent,
            connections: self.names,
            start,
            http: self.http,
            socket: false, keep_entries: false,
            file: None,
        };
        let entries: Entries = owner.post("/api/attach", &request).await?;
        note(Text::new(format_args!("Attached {} to {}.", request.connections.join(", "), entries.agent)));
        notes(&entries.notes);
        owner.out.show(&entries, |entries| Text::json(&entries.config))
    }
}

impl Detach {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let request = api::Detach { agent: self.agent, connections: self.names };
        owner.post::<()>("/api/detach", &request).await?;
        owner.out.done(format_args!("Detached {} from {}.", request.connections.join(", "), request.agent))
    }
}

impl Export {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let entries: Entries = owner
            .post("/api/export", &api::Export { agent: self.agent, http: self.http, format: None })
            .await?;
        notes(&entries.notes);
        owner.out.show(&entries.config, Text::json)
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
