//! The broker's process, and the switch that pauses it.

use clap::Subcommand;
use lanyard_local::{Home, OwnerClient};
use lanyard_model::Result;
use lanyard_model::api::{BrokerStatus, VaultState};

use crate::failure::beside;
use crate::output::{GOOD, Output, Text, WARN, listed, slow};
use crate::owner::Owner;

#[derive(Subcommand)]
pub enum Action {
    /// Show the broker's status. It is an error if none is running
    Status,
    /// Let the broker finish its refreshes, and end it
    Stop,
    /// Move the agents' HTTP listener to a free port, after another program took its own
    RepairHttp,
    #[command(hide = true)]
    Launch,
    #[command(hide = true)]
    Serve,
}

pub async fn run(action: Option<Action>, home: Home, out: Output) -> Result<()> {
    let client = OwnerClient::new(home.clone());
    match action {
        None => out.show(&client.start().await?, plain),
        Some(Action::Status) => out.show(&client.status().await?, plain),
        Some(Action::Stop) if client.status().await.is_err() => out.done("The broker is not running."),
        Some(Action::Stop) => {
            slow("the broker to finish its refreshes", client.stop()).await?;
            out.done("The broker has stopped.")
        }
        Some(Action::RepairHttp) => {
            Owner::start(home, out).await?.post::<()>("/api/http/repair", &()).await?;
            out.done(
                "The HTTP listener has a new port. Give each agent new entries with `lanyard export --http`.",
            )
        }
        Some(Action::Launch | Action::Serve) => unreachable!("these run before there is a runtime"),
    }
}

pub async fn pause(owner: &Owner) -> Result<()> {
    let status: BrokerStatus = owner.post("/api/pause", &()).await?;
    owner.out.show(&status, |_| Text::new("Paused. No agent's request goes out until `lanyard resume`."))
}

pub async fn resume(owner: &Owner) -> Result<()> {
    let status: BrokerStatus = owner.post("/api/resume", &()).await?;
    owner.out.show(&status, |_| Text::new("Resumed."))
}

fn plain(it: &BrokerStatus) -> Text {
    let vault = match it.vault {
        VaultState::Missing => Text::new("none yet"),
        VaultState::Locked => Text::styled(WARN, "locked"),
        VaultState::Open => Text::styled(GOOD, "open"),
    };
    let keys = [it.uses_keychain.then_some("the keychain"), it.has_passphrase.then_some("a passphrase")];
    let fields = [
        ("Process", Some(Text::new(it.pid))),
        ("Version", Some(Text::new(&it.version))),
        ("Home", Some(Text::new(&it.home))),
        ("Socket", Some(Text::new(&it.socket))),
        ("Vault", Some(vault)),
        ("Because", it.locked_because.as_ref().map(beside)),
        ("Opened by", listed(keys.into_iter().flatten())),
        ("Agents", it.paused.then(|| Text::styled(WARN, "paused"))),
    ];
    Text::fields(
        fields.into_iter().chain(it.problems.iter().map(|problem| ("Problem", Some(beside(problem))))),
    )
}
