//! `inspect`: what a vault holds, read with no broker and no network.

use std::path::PathBuf;

use clap::Args;
use lanyard_local::Home;
use lanyard_model::api::{InspectedConnection, Inspection};
use lanyard_model::{Fix, Result};

use super::{connections, examples, policy, tools};
use crate::output::{DIM, Output, Text, WARN, time, word};
use crate::{input, owner};

#[derive(Args)]
#[command(after_help = examples(&["inspect", "inspect /mnt/backup/.lanyard/vault --json"]))]
pub struct Inspect {
    /// A vault's folder, its vault.db, or a home [default: this home]
    vault: Option<PathBuf>,
}

impl Inspect {
    pub fn run(self, home: &Home, out: Output) -> Result<()> {
        let path = self.vault.as_deref().unwrap_or(home.path());
        let from_file = input::passphrase_from_file()?;
        let inspection = match lanyard_vault::inspect(path, from_file.as_ref()) {
            Err(error) if from_file.is_none() && error.fix == Some(Fix::EnterPassphrase) => {
                lanyard_vault::inspect(path, Some(&owner::passphrase(&error, false)?))
            }
            other => other,
        };
        out.show(&inspection?, plain)
    }
}

fn plain(it: &Inspection) -> Text {
    let vault = Text::fields([
        ("Vault", Some(Text::new(&it.vault))),
        ("Format", Some(Text::new(it.format))),
        ("Connections", Some(Text::new(it.connections.len()))),
        ("Agents", it.paused.then(|| Text::styled(WARN, "paused"))),
    ]);
    let rest = Text::styled(DIM, "Add --json for the raw metadata and the tools' definitions.");
    Text::paragraphs([vault].into_iter().chain(it.connections.iter().map(connection)).chain([rest]))
}

fn connection(it: &InspectedConnection) -> Text {
    let attachments = it
        .attachments
        .iter()
        .map(|it| [it.agent.to_string(), word(it.start), time(it.attached_at)].map(Text::new));
    Text::paragraphs([
        connections::detail(&it.detail),
        Text::table(tools::HEADING, it.catalogue.tools.iter().map(tools::row)),
        Text::table(policy::HEADING, it.rules.iter().map(policy::row)),
        Text::table(["AGENT", "START", "SINCE"], attachments),
    ])
}
