//! `lanyard run`. A run lasts as long as its caller stays on the line, so not even a kill leaves its keys alive.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Path;
use futures_util::{StreamExt, stream};
use lanyard_local::{files, now};
use lanyard_model::RunId;
use lanyard_model::api::{RunStarted, StartRun};
use lanyard_model::connection::{Attachment, Start};
use lanyard_runtimes::definition::Definition;
use lanyard_runtimes::{Document, Runtime};

use super::entries::{Viewer, names};
use super::proof::Owner;
use super::shapes::{Failed, Input, Reply, Shown};
use crate::runtime_files::runs::{Running, finish, folder};

pub async fn start(viewer: Viewer, Input(request): Input<StartRun>) -> Result<Body, Failed> {
    let (broker, agent) = (&viewer.owner.broker, &request.agent);
    let format = request.format.as_deref().map(Runtime::named).transpose()?;
    let open = viewer.owner.open_if_any().await?;
    let snapshot = open.as_ref().map(|open| open.vault.snapshot()).unwrap_or_default();
    let mut definition = Definition::read(Document::parse(&request.file, &request.text)?, &snapshot)?;
    let connections = definition.lent.iter().map(|lent| &lent.connection);
    let beyond: Vec<_> =
        connections.filter(|it| snapshot.attachment_in(&it.id, agent, None).is_err()).cloned().collect();
    viewer
        .owner
        .prove_if(!beyond.is_empty(), format!("Let {agent} use {} for one run.", names(&beyond)))
        .await?;

    let run = RunId::random();
    let (running, mut ways) = (Running::begin(broker, &run), vec![]);
    if let Some(open) = open {
        for connection in beyond {
            let (id, start) = (connection.id.clone(), Start::default());
            let lent = Attachment {
                agent: agent.clone(),
                connection: id.clone(),
                start,
                attached_at: now(),
                run: Some(run.clone()),
            };
            let attaching = open.vault.change(move |snapshot| {
                snapshot.connection(&id)?;
                Arc::make_mut(snapshot.attachments.entry(id).or_default()).push(lent);
                Ok(())
            });
            attaching.await?;
        }
        for lent in &definition.lent {
            let passed = (run.clone(), lent.headers.keys().cloned().collect());
            ways.push(viewer.issue_key(&open, agent, &lent.connection, Some(passed)).await?);
        }
    }
    let (syntax, text) = definition.resolve(ways, format)?;
    files::create_private_dir(&folder(broker, &run))?;
    let file = folder(broker, &run).join(format!("config.{}", syntax.extension()));
    files::write_private(&file, text.as_bytes())?;

    let started = RunStarted { run, file: file.display().to_string(), notes: definition.notes };
    let line = stream::iter([Ok::<_, Infallible>(format!("{}\n", serde_json::json!(started)))]);
    let held = stream::once(async move {
        let _running = running;
        std::future::pending().await
    });
    Ok(Body::from_stream(line.chain(held)))
}

/// For a caller that has to know that the keys are dead.
pub async fn end(owner: Owner, Path(run): Path<String>) -> Reply<()> {
    finish(&owner.broker, &run.parse()?).await;
    Ok(Shown(()))
}
