//! The agents on this machine, and what is done to their files.

use clap::Args;
use lanyard_model::api::{self, AgentView, Edits, FileChange, RuntimeView, Uninstalled};
use lanyard_model::{AgentName, Result};

use super::agents::Project;
use super::examples;
use crate::output::{BAD, BOLD, GOOD, Text, WARN, listed, note, notes};
use crate::owner::Owner;
use crate::{failure, input};

#[derive(Args)]
#[command(after_help = examples(&["repair --agent codex --dry-run"]))]
pub struct Repair {
    /// The agent whose drift `lanyard agents` shows
    #[arg(long)]
    agent: AgentName,
    #[command(flatten)]
    project: Project,
    /// Show the change to the file, and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
#[command(after_help = examples(&["uninstall --dry-run", "uninstall --revoke --delete-vault"]))]
pub struct Uninstall {
    /// Also revoke every grant at its server
    #[arg(long)]
    revoke: bool,
    /// Also delete the vault and its key
    #[arg(long)]
    delete_vault: bool,
    /// Show what would be done, and do none of it
    #[arg(long)]
    dry_run: bool,
}

impl Repair {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let route = if self.dry_run { "/api/repair/preview" } else { "/api/repair" };
        let edits = owner.post(route, &api::Repair { agent: self.project.of(self.agent)? }).await?;
        show_edits(owner, &edits, self.dry_run)
    }
}

impl Uninstall {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let mut request = api::Uninstall { revoke: self.revoke, delete_vault: self.delete_vault };
        let describe = |it: &Uninstalled, is_preview| {
            Text::paragraphs([changes(&it.changes, is_preview), Text::lines(it.steps.iter().map(Text::new))])
        };
        let preview: Uninstalled = owner.post("/api/uninstall/preview", &request).await?;
        if self.dry_run {
            notes(&preview.notes);
            return owner.out.show(&preview, |it| describe(it, true));
        }
        if input::can_ask() {
            note(describe(&preview, true));
            request.revoke =
                self.revoke || (!preview.grants.is_empty() && input::agrees("Revoke the grants too?")?);
            request.delete_vault = self.delete_vault || input::agrees("Delete the vault and its key too?")?;
            input::confirm("Uninstall?")?;
        }
        let done: Uninstalled = owner.post("/api/uninstall", &request).await?;
        owner.client().stopped().await?;
        notes(&done.notes);
        owner.out.show(&done, |it| Text::paragraphs([describe(it, false), Text::new("Done.")]))
    }
}

pub async fn runtimes(owner: &Owner) -> Result<()> {
    let all: Vec<RuntimeView> = owner.get("/api/runtimes").await?;
    owner.out.list(&all, "", ["NAME", "RUNTIME", "INSTALLED", "FILE"], |it| {
        [it.name.as_str(), &it.title, if it.installed { "yes" } else { "no" }, &it.file].map(Text::new)
    })
}

pub async fn agents(owner: &Owner) -> Result<()> {
    let all: Vec<AgentView> = owner.get("/api/agents").await?;
    let none = "No runtime was found, and nothing is attached. See `lanyard runtimes`.";
    owner.out.list(&all, none, ["AGENT", "CONNECTIONS", "FILE"], |it| {
        [
            Text::new(&it.agent),
            listed(it.attached.iter().map(|it| &it.name)).unwrap_or(Text::maybe(None::<&str>)),
            Text::maybe(it.file.as_ref()),
        ]
    })?;
    for view in all.iter().filter(|_| !owner.out.json) {
        note(Text::lines(view.problem.iter().map(failure::beside)));
        note(Text::lines(
            view.drift.iter().map(|it| Text::styled(WARN, "drift: ").and(Text::new(&it.detail))),
        ));
        if !view.drift.is_empty() {
            note(Text::new(format_args!("`lanyard repair --agent {}` mends that.", view.agent)));
        }
        view.attached.iter().for_each(|attached| notes(&attached.warnings));
    }
    Ok(())
}

pub fn show_edits(owner: &Owner, edits: &Edits, is_preview: bool) -> Result<()> {
    notes(&edits.notes);
    let none = Text::new("No file needs a change.");
    owner.out.show(edits, |it| if it.changes.is_empty() { none } else { changes(&it.changes, is_preview) })
}

/// A preview shows the entries. Afterwards the file's name is enough.
pub fn changes(changes: &[FileChange], is_preview: bool) -> Text {
    let marked = |style, sign: char, text: &str| {
        Text::lines(text.lines().map(|line| Text::styled(style, format_args!("{sign} {line}"))))
    };
    Text::lines(changes.iter().map(|it| {
        if is_preview {
            Text::lines([
                Text::styled(BOLD, &it.path),
                marked(BAD, '-', &it.removed),
                marked(GOOD, '+', &it.added),
            ])
        } else {
            Text::new(format_args!("Edited {}.", it.path))
        }
    }))
}
