//! What a page may ask of the shell.

use std::collections::HashMap;
use std::io::Write;

use lanyard_local::{Proof, browser, desktop, files};
use lanyard_model::api::CreateVault;
use lanyard_model::{Code, Error, Result, Secret};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::value::RawValue;
use tauri::ipc::{Channel, Response};
use tauri::{AppHandle, Manager, State, WebviewWindow};
use tokio::sync::oneshot;

use crate::owner::Owner;
use crate::pages::{Message, Pages};
use crate::{login, scheme, windows};

/// The requests in flight, by the id that the page gave each. Dropping the sender cancels one.
#[derive(Default)]
pub struct Running(Mutex<HashMap<String, oneshot::Sender<()>>>);

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Csv,
    Jsonl,
}

/// Both bodies cross as JSON text, so that big numbers and the order of keys survive.
#[tauri::command]
pub async fn request(
    window: WebviewWindow,
    id: String,
    method: String,
    path: String,
    body: String,
) -> Result<Response> {
    if window.label() == windows::PROMPT && !is_for_prompt(&path) {
        return Err(Error::new(Code::Denied, "The prompt only answers what waits.", "Use the main window."));
    }
    let body = RawValue::from_string(body).map_err(|cause| {
        Error::invalid(format!("That is not JSON: {cause}."), "Correct it and try again.")
    })?;
    let (owner, running) = (window.state::<Owner>(), window.state::<Running>());
    let forward = async {
        let mut reply = owner.open(&method, &path, &body).await?;
        let mut bytes = vec![];
        while let Some(chunk) = reply.chunk().await? {
            bytes.extend_from_slice(&chunk);
        }
        Ok(Response::new(bytes))
    };
    let (cancel, cancelled) = oneshot::channel();
    running.0.lock().insert(id.clone(), cancel);
    let reply = tokio::select! {
        reply = forward => reply,
        _ = cancelled => Err(Error::new(Code::Cancelled, "It was cancelled.", "Start it again when you like.")),
    };
    running.0.lock().remove(&id);
    reply
}

#[tauri::command]
pub fn cancel(running: State<Running>, id: String) {
    running.0.lock().remove(&id);
}

#[tauri::command]
pub fn listen(window: WebviewWindow, pages: State<Pages>, channel: Channel<Message>) {
    pages.add(window.label(), channel);
}

/// Without a passphrase, the keychain is asked.
#[tauri::command]
pub async fn unlock(owner: State<'_, Owner>, passphrase: Option<Secret>) -> Result<()> {
    owner.unlock(passphrase).await
}

#[tauri::command]
pub async fn create_vault(owner: State<'_, Owner>, passphrase: Option<Secret>) -> Result<()> {
    let vault = CreateVault { passphrase, network: desktop::network() };
    owner.client.open("POST", "/api/vault", &vault).await?;
    if let Some(passphrase) = vault.passphrase {
        owner.keep(Proof::Passphrase(passphrase));
    }
    Ok(())
}

/// Whether the OS now routes `lanyard://` to this program and this home.
#[tauri::command(async)]
pub fn claim_deep_link(app: AppHandle) -> bool {
    scheme::claim(&app)
}

#[tauri::command(async)]
pub fn open_link(link: String) -> Result<()> {
    browser::open(&link)
}

/// Writes an export to the downloads folder, and returns its path. The rows never pass through the page.
#[tauri::command]
pub async fn save_activity(app: AppHandle, format: ExportFormat, query: String) -> Result<String> {
    let extension = match format {
        ExportFormat::Csv => "csv",
        ExportFormat::Jsonl => "jsonl",
    };
    let folder = (app.path().download_dir().or_else(|_| app.path().home_dir()))
        .map_err(|cause| Error::storage("find the downloads folder", cause))?;
    let path = folder.join(format!("lanyard-activity-{}.{extension}", lanyard_local::now().0));
    let route = format!("/api/activity/{extension}?{query}");
    let mut rows = app.state::<Owner>().open("GET", &route, &()).await?;
    let mut file = files::open_private(&path)?;
    while let Some(chunk) = rows.chunk().await? {
        file.write_all(&chunk).map_err(files::failed("write", &path))?;
    }
    Ok(path.display().to_string())
}

/// Sets it if `enabled` is given, and returns how it stands.
#[tauri::command(async)]
pub fn start_at_login(owner: State<Owner>, enabled: Option<bool>) -> Result<bool> {
    login::start_at_login(owner.home(), enabled)
}

fn is_for_prompt(path: &str) -> bool {
    matches!(path.split('/').collect::<Vec<_>>()[..], ["", "api", "approvals" | "confirmations", ..])
}
