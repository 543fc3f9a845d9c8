//! Adding, signing in, editing, testing and removing connections.

use axum::extract::Path;
use lanyard_accounts::{Accounts, Draft, Finished};
use lanyard_model::api::{
    AddConnection, Connect, ConnectionDetail, ConnectionView, EditConnection, FinishSignIn, Preset, Report,
    Revocation, SignInLink,
};
use lanyard_model::connection::{Connection, Status};
use lanyard_model::{ConnectionId, Result, ServerUrl, Step};
use serde::Deserialize;
use serde_json::Value;

use super::proof::Owner;
use super::shapes::{Input, Params, Reply, Shown, changes};
use crate::open::Open;

#[derive(Deserialize)]
pub struct DocumentUrl {
    url: String,
}

/// They can be shown with no vault, and with a locked one.
pub async fn presets(owner: Owner) -> Reply<Vec<Preset>> {
    let redirect_uri = owner.open().await.map(|open| open.vault.snapshot().settings.redirect_uri());
    Ok(Shown(Accounts::presets(redirect_uri.as_deref().unwrap_or("(shown once the vault is open)"))))
}

pub async fn client_metadata(owner: Owner, Params(document): Params<DocumentUrl>) -> Reply<Value> {
    Ok(Shown(owner.open().await?.accounts.client_metadata(&document.url)?))
}

pub async fn list(owner: Owner) -> Reply<Vec<ConnectionView>> {
    let Some(open) = owner.open_if_any().await? else { return Ok(Shown(vec![])) };
    Ok(Shown(open.views().await?))
}

pub async fn show(owner: Owner, Path(id): Path<String>) -> Reply<ConnectionDetail> {
    let open = owner.open().await?;
    Ok(Shown(open.detail(&open.find(&id)?.id, vec![]).await?))
}

pub async fn add(owner: Owner, Input(request): Input<AddConnection>) -> Reply<ConnectionDetail> {
    let open = owner.open().await?;
    let (id, steps) = open.accounts.add(draft(&owner, &open, request, "Add").await?).await?;
    listed(&open, &id, steps).await
}

pub async fn test_draft(owner: Owner, Input(request): Input<AddConnection>) -> Reply<Report> {
    let open = owner.open().await?;
    Ok(Shown(open.accounts.test_draft(draft(&owner, &open, request, "Test").await?).await))
}

pub async fn edit(
    owner: Owner,
    Path(id): Path<String>,
    Input(request): Input<EditConnection>,
) -> Reply<ConnectionDetail> {
    let open = owner.open().await?;
    let id = open.find(&id)?.id.clone();
    let url = request.mcp_url.as_deref().map(str::parse::<ServerUrl>).transpose()?;
    let shown = EditConnection { mcp_url: url.map(|url| url.to_string()), ..request.clone() };
    let changes = changes(&shown, &["token", "client_secret", "headers", "ca_pem"]);
    owner.prove(format!("Change \"{}\": {changes}.", open.find(id.as_str())?.name)).await?;
    let trusts = request.trust_updates == Some(true);
    let steps = open.accounts.edit(open.find(id.as_str())?, request).await?;
    if trusts {
        open.relay.accept(&id, Default::default()).await?;
    }
    if steps.is_empty() { Ok(Shown(open.detail(&id, steps).await?)) } else { listed(&open, &id, steps).await }
}

pub async fn discover(
    owner: Owner,
    Path(id): Path<String>,
    Input(request): Input<Connect>,
) -> Reply<ConnectionDetail> {
    let open = owner.open().await?;
    let connection = reachable(&owner, &open, &id, "Discover").await?;
    let id = connection.id.clone();
    listed(&open, &id, open.accounts.rediscover(connection, request).await?).await
}

pub async fn test(owner: Owner, Path(id): Path<String>, Input(request): Input<Connect>) -> Reply<Report> {
    let open = owner.open().await?;
    Ok(Shown(open.accounts.test(&*reachable(&owner, &open, &id, "Test").await?, request.job).await))
}

pub async fn connect(
    owner: Owner,
    Path(id): Path<String>,
    Input(request): Input<Connect>,
) -> Reply<Option<SignInLink>> {
    let open = owner.open().await?;
    let connection = reachable(&owner, &open, &id, "Sign in to").await?;
    // With no browser in the way, anyone could otherwise undo the owner's revocation.
    let is_undoing =
        connection.status == Status::Revoked && connection.oauth().is_none() && !connection.is_private();
    owner.prove_if(is_undoing, format!("Use \"{}\" again, which you revoked.", connection.name)).await?;
    let id = connection.id.clone();
    let link = open.accounts.connect(connection, request).await?;
    if link.is_none() {
        open.list_after_sign_in(&id).await;
    }
    Ok(Shown(link))
}

pub async fn cancel_sign_in(owner: Owner, Path(id): Path<String>) -> Reply<()> {
    let open = owner.open().await?;
    Ok(Shown(open.accounts.cancel_sign_in(&open.find(&id)?.id).await?))
}

pub async fn callback(owner: Owner, Input(request): Input<FinishSignIn>) -> Reply<ConnectionDetail> {
    let open = owner.open().await?;
    let (Finished::SignedIn(id) | Finished::Moved(id)) = open.finish_sign_in(request.url).await?;
    Ok(Shown(open.detail(&id, vec![]).await?))
}

pub async fn revoke(owner: Owner, Path(id): Path<String>) -> Reply<Revocation> {
    let open = owner.open().await?;
    let connection = open.find(&id)?;
    owner.prove(format!("Revoke the sign-in of \"{}\".", connection.name)).await?;
    Ok(Shown(open.accounts.revoke(&connection.id).await?))
}

pub async fn remove(owner: Owner, Path(id): Path<String>) -> Reply<Revocation> {
    let open = owner.open().await?;
    let connection = open.find(&id)?;
    owner
        .prove(format!("Remove \"{}\", with its sign-in, policies and attachments.", connection.name))
        .await?;
    Ok(Shown(open.accounts.remove(&connection.id).await?))
}

async fn draft(owner: &Owner, open: &Open, request: AddConnection, verb: &str) -> Result<Draft> {
    let shown = AddConnection { mcp_url: String::new(), job: None, deep_link: false, ..request.clone() };
    let draft = open.accounts.draft(request)?;
    let choices = changes(&shown, &["token", "client_secret", "headers", "ca_pem"]);
    owner.prove_if(draft.needs_proof(), format!("{verb} {}, with {choices}.", draft.url())).await?;
    Ok(draft)
}

/// Anyone may have Lanyard talk to a public server. A private one takes the owner.
async fn reachable(owner: &Owner, open: &Open, id: &str, verb: &str) -> Result<std::sync::Arc<Connection>> {
    let connection = open.find(id)?;
    owner
        .prove_if(connection.is_private(), format!("{verb} the private server \"{}\".", connection.name))
        .await?;
    open.find(connection.id.as_str())
}

/// The connection, with its tools listed if it is signed in.
async fn listed(open: &Open, id: &ConnectionId, steps: Vec<Step>) -> Reply<ConnectionDetail> {
    if open.find(id.as_str())?.status == Status::Active {
        open.list_after_sign_in(id).await;
    }
    Ok(Shown(open.detail(id, steps).await?))
}
