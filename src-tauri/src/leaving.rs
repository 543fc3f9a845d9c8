//! Uninstalling stops the broker for good, so the shell must not start it again or stay in the tray.

use std::sync::atomic::{AtomicBool, Ordering};

use tauri::AppHandle;

static IS_LEAVING: AtomicBool = AtomicBool::new(false);

pub fn is_leaving() -> bool {
    IS_LEAVING.load(Ordering::Relaxed)
}

/// Set before uninstalling, and cleared if that fails.
#[tauri::command]
pub fn set_leaving(is_leaving: bool) {
    IS_LEAVING.store(is_leaving, Ordering::Relaxed);
}

#[tauri::command]
pub fn quit(app: AppHandle) {
    app.exit(0);
}
