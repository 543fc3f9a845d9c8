//! The system's file chooser. The page learns the path that the owner chose, and can read or write no file itself.

use std::path::PathBuf;

use lanyard_local::files;
use lanyard_model::Result;
use rfd::{AsyncFileDialog, FileHandle};
use serde_json::Value;
use tauri::{Manager, WebviewWindow};
use tokio::sync::oneshot;

use crate::owner::Owner;

/// Gives nothing if the owner cancels.
#[tauri::command]
pub async fn choose_path(window: WebviewWindow, title: String, folder: bool) -> Option<PathBuf> {
    if folder {
        ask(&window, &title, AsyncFileDialog::pick_folder).await
    } else {
        // Runtimes keep their files in hidden folders.
        ask(&window, &title, |chooser| chooser.set_show_hidden_files(true).pick_file()).await
    }
}

/// Writes the setup file where the owner says, and returns its path.
#[tauri::command]
pub async fn save_setup(window: WebviewWindow) -> Result<Option<PathBuf>> {
    let setup: Value = window.state::<Owner>().client.get("/api/setup").await?;
    let save = |chooser: AsyncFileDialog| chooser.set_file_name("lanyard-setup.json").save_file();
    let Some(path) = ask(&window, "Export the setup file", save).await else { return Ok(None) };
    std::fs::write(&path, format!("{setup:#}\n")).map_err(files::failed("write", &path))?;
    Ok(Some(path))
}

/// The chooser has to be opened on the main thread, and waited for off it.
async fn ask<Answer: Future<Output = Option<FileHandle>> + Send + 'static>(
    window: &WebviewWindow,
    title: &str,
    open: fn(AsyncFileDialog) -> Answer,
) -> Option<PathBuf> {
    let home = window.path().home_dir().unwrap_or_default();
    let chooser = AsyncFileDialog::new().set_parent(window).set_title(title).set_directory(home);
    let (send, opened) = oneshot::channel();
    window.run_on_main_thread(move || drop(send.send(open(chooser)))).ok()?;
    opened.await.ok()?.await.map(PathBuf::from)
}
