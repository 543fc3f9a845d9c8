//! Attachments, and the entries that agents read.

use std::sync::Arc;

use lanyard_local::{now, process};
use lanyard_model::api::{Attach, Detach, Entries, Export};
use lanyard_model::connection::{Attachment, Connection, HttpKey, Start, Status};
use lanyard_model::{AgentName, Error, Result, RunId, Secret, random_hex};
use serde_json::{Map, Value, json};

use super::proof::Owner;
use super::shapes::{Input, Reply, Shown};
use crate::agents::port;
use crate::open::Open;

pub async fn attachments(owner: Owner) -> Reply<Vec<Attachment>> {
    let snapshot = owner.open_if_any().await?.map(|open| open.vault.snapshot()).unwrap_or_default();
    Ok(Shown(snapshot.attachments.values().flat_map(|attachments| attachments.iter().cloned()).collect()))
}

pub async fn attach(owner: Owner, Input(request): Input<Attach>) -> Reply<Entries> {
    let open = owner.open().await?;
    let connections = find_all(&open, &request.connections)?;
    let how = match request.start {
        Some(Start::ReadOnly) => ", to read only",
        Some(Start::RuntimeAsks) => ", with writes running unasked by Lanyard",
        Some(Start::AskBeforeWrites) | None => "",
    };
    owner.prove(format!("Let {} use {}{how}.", request.agent, names(&connections))).await?;
    let (agent, attached) = (request.agent.clone(), connections.clone());
    let attaching = open.vault.change(move |snapshot| {
        for connection in attached {
            let id = snapshot.connection(&connection.id)?.id.clone();
            let attachments = Arc::make_mut(snapshot.attachments.entry(id.clone()).or_default());
            match attachments.iter_mut().find(|attachment| attachment.agent == agent) {
                Some(attachment) => attachment.start = request.start.unwrap_or(attachment.start),
                None => attachments.push(Attachment {
                    agent: agent.clone(),
                    connection: id,
                    start: request.start.unwrap_or_default(),
                    attached_at: now(),
                    run: None,
                }),
            }
        }
        Ok(())
    });
    attaching.await?;
    Ok(Shown(entries(&owner, &open, request.agent, &connections, request.http).await?))
}

/// The agent's overrides stay, so that detaching and attaching again never sheds a `deny`.
pub async fn detach(owner: Owner, Input(request): Input<Detach>) -> Reply<()> {
    let open = owner.open().await?;
    let connections = find_all(&open, &request.connections)?;
    let detaching = open.vault.change_or_hold(move |snapshot| {
        for Connection { id, .. } in connections.iter().map(Arc::as_ref) {
            if let Some(attachments) = snapshot.attachments.get_mut(id) {
                Arc::make_mut(attachments).retain(|attachment| attachment.agent != request.agent);
            }
            snapshot.http_keys.retain(|_, key| key.connection != *id || key.agent != request.agent);
        }
        Ok(())
    });
    Ok(Shown(detaching.await?))
}

pub async fn export(owner: Owner, Input(request): Input<Export>) -> Reply<Entries> {
    let open = owner.open().await?;
    let snapshot = open.vault.snapshot();
    let attached =
        snapshot.connections.values().filter(|it| snapshot.attachment(&it.id, &request.agent).is_ok());
    let mut connections: Vec<_> = attached.cloned().collect();
    connections.sort_by(|one, other| one.name.cmp(&other.name));
    owner
        .prove_if(
            request.http,
            format!("Issue HTTP keys with which {} can use {}.", request.agent, names(&connections)),
        )
        .await?;
    Ok(Shown(entries(&owner, &open, request.agent, &connections, request.http).await?))
}

pub async fn repair_http(owner: Owner) -> Reply<()> {
    let open = owner.open().await?;
    owner.prove("Move the HTTP entries to another port, which voids their keys.").await?;
    let repairing = open.vault.change(|snapshot| {
        snapshot.http_keys.clear();
        let settings = snapshot.settings_mut();
        (settings.http_port, settings.http_keys_voided) = (None, false);
        Ok(())
    });
    Ok(Shown(repairing.await?))
}

async fn entries(
    owner: &Owner,
    open: &Open,
    agent: AgentName,
    connections: &[Arc<Connection>],
    http: bool,
) -> Result<Entries> {
    let mut servers = Map::new();
    for connection in connections {
        let entry = if http {
            http_entry(owner, open, &agent, connection).await?
        } else {
            stdio_entry(owner, &agent, connection)?
        };
        servers.insert(connection.name.to_string(), entry);
    }
    let inactive = connections.iter().filter(|connection| connection.status_at(now()) != Status::Active);
    let mut notes: Vec<_> = inactive
        .map(|it| format!("\"{}\" is {}, so its calls fail until you sign in.", it.name, it.status_at(now())))
        .collect();
    if connections.is_empty() {
        notes.push(format!(
            "Nothing is attached to {agent}. `lanyard attach <name> --agent {agent}` attaches a connection."
        ));
    } else if http {
        notes.push("An HTTP entry cannot start the broker. Turn on start at login in Lanyard's settings, or run `lanyard broker`.".into());
    }
    let config = json!({"mcpServers": servers});
    Ok(Entries { agent, text: format!("{config:#}"), config, changes: vec![], socket: None, notes })
}

fn stdio_entry(owner: &Owner, agent: &AgentName, connection: &Connection) -> Result<Value> {
    let text = |path: &std::path::Path| path.to_string_lossy().into_owned();
    let home = text(owner.broker.home.path());
    Ok(
        json!({"command": text(&process::cli_path()?), "args": ["stdio", connection.name, "--agent", agent, "--home", home]}),
    )
}

/// The key is shown this once. The vault keeps only its digest.
async fn http_entry(owner: &Owner, open: &Open, agent: &AgentName, connection: &Connection) -> Result<Value> {
    let port = port::open_for_entry(&owner.broker, open)?;
    let bearer = Secret::new(format!("__{}_access_token_{}__", connection.name, random_hex::<24>()));
    let key = HttpKey {
        agent: agent.clone(),
        connection: connection.id.clone(),
        run: RunId::random(),
        issued_at: now(),
        run_headers: None,
    };
    let digest = bearer.digest();
    let issuing = open.vault.change(move |snapshot| {
        snapshot.attachment(&key.connection, &key.agent)?;
        snapshot.http_keys.insert(digest, key.into());
        let settings = snapshot.settings_mut();
        (settings.http_port, settings.http_keys_voided) = (Some(port), false);
        Ok(())
    });
    issuing.await?;
    let url = format!("http://127.0.0.1:{port}/mcp/{}", connection.id);
    Ok(
        json!({"type": "http", "url": url, "headers": {"Authorization": format!("Bearer {}", bearer.expose())}}),
    )
}

fn find_all(open: &Open, names: &[String]) -> Result<Vec<Arc<Connection>>> {
    if names.is_empty() {
        return Err(Error::invalid("No connection was named.", "Name at least one."));
    }
    names.iter().map(|name| open.find(name)).collect()
}

fn names(connections: &[Arc<Connection>]) -> String {
    connections.iter().map(|connection| format!("\"{}\"", connection.name)).collect::<Vec<_>>().join(", ")
}
