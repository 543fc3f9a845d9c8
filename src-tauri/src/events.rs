//! Follows the broker's events for the pages, the tray, the prompt and notifications.

use std::collections::HashSet;
use std::convert::Infallible;
use std::time::Duration;

use lanyard_local::OwnerClient;
use lanyard_model::api::{Approval, BrokerStatus, Confirmation, ConnectionView, Event, VaultState};
use lanyard_model::policy::Subject;
use lanyard_model::{Result, excerpt};
use tauri::{AppHandle, Manager};
use tauri_plugin_notification::NotificationExt;

use crate::owner::Owner;
use crate::pages::{Message, Pages};
use crate::tray::{self, Health};
use crate::windows;

/// Long enough for whoever stopped the broker to see it end, or to start a newer one.
const RESTART_AFTER: Duration = Duration::from_secs(2);

/// Starts the broker, and starts it again whenever it goes away.
pub async fn follow(app: AppHandle) {
    let mut waiting = HashSet::new();
    loop {
        let Err(error) = follow_one_broker(&app, &mut waiting).await;
        app.state::<Pages>().tell_all(Message::BrokerGone { error });
        tray::show_health(&app, Health::BrokerGone);
        tokio::time::sleep(RESTART_AFTER).await;
        while crate::leaving::is_leaving() {
            tokio::time::sleep(RESTART_AFTER).await;
        }
    }
}

async fn follow_one_broker(app: &AppHandle, waiting: &mut HashSet<String>) -> Result<Infallible> {
    let owner = app.state::<Owner>();
    owner.client.start().await?;
    let mut events = owner.client.window_events().await?;
    loop {
        let event = events.next().await?;
        app.state::<Pages>().tell_all(Message::Broker(event.clone()));
        match event {
            Event::Changed | Event::Approvals => {
                let status = owner.client.status().await?;
                if status.vault == VaultState::Locked {
                    owner.forget();
                }
                announce_waiting(app, &owner.client, waiting).await;
                tray::show_health(app, health(&owner.client, &status).await);
            }
            Event::NeedsSignIn { name, .. } => {
                notify(app, &format!("{name} needs you to sign in"), "Agents cannot use it until you do.");
            }
            Event::ToolsChanged { name, .. } => {
                notify(
                    app,
                    &format!("{name} changed its tools"),
                    "Agents see the changes once you accept them.",
                );
            }
            _ => {}
        }
    }
}

/// Brings up the prompt for what is new, and takes it down when nothing waits.
async fn announce_waiting(app: &AppHandle, client: &OwnerClient, known: &mut HashSet<String>) {
    // A locked vault answers these with an error, and has nothing waiting.
    let approvals: Vec<Approval> = client.get("/api/approvals").await.unwrap_or_default();
    let confirmations: Vec<Confirmation> = client.get("/api/confirmations").await.unwrap_or_default();
    let waiting: Vec<(String, String)> = (approvals.into_iter().map(|it| (it.id.clone(), sentence(&it))))
        .chain(confirmations.into_iter().map(|it| (it.id, it.action)))
        .collect();
    if let Some((_, sentence)) = waiting.iter().find(|(id, _)| !known.contains(id)) {
        windows::show_prompt(app);
        notify(app, "Lanyard is waiting for you", sentence);
    } else if waiting.is_empty() {
        windows::close_prompt(app);
    }
    tray::show_waiting(app, waiting.len());
    *known = waiting.into_iter().map(|(id, _)| id).collect();
}

async fn health(client: &OwnerClient, status: &BrokerStatus) -> Health {
    if status.vault == VaultState::Locked {
        return Health::Locked;
    }
    let connections: Vec<ConnectionView> = client.get("/api/connections").await.unwrap_or_default();
    Health::of(&connections, status.paused)
}

fn sentence(approval: &Approval) -> String {
    let action = match &approval.subject {
        Subject::Tool(name) => format!("call {name}"),
        Subject::Resources => "read a resource".into(),
        Subject::Prompts => "get a prompt".into(),
    };
    format!("{} wants to {action} on {}.", approval.agent.runtime(), approval.connection)
}

fn notify(app: &AppHandle, title: &str, body: &str) {
    // Linux's notification servers read the body as markup, and a server chooses its tools' names.
    let body = excerpt(body).replace('<', "‹").replace('>', "›").replace('&', "＆");
    // There may be no notification server, and the window shows the same.
    let _ = app.notification().builder().title(title).body(body).show();
}
