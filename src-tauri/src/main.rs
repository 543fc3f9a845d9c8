//! The window's shell. It forwards the page's requests to the broker, and does what only a desktop program can.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod chooser;
mod commands;
mod deep_link;
mod events;
mod leaving;
mod login;
mod owner;
mod pages;
mod scheme;
mod tray;
mod windows;

use std::process::ExitCode;

use lanyard_local::Home;
use lanyard_model::Secret;
use tauri::{AppHandle, Manager, RunEvent};

use crate::owner::Owner;

/// The broker passes it for an approval or a confirmation: only the prompt is shown.
const WAITING: &str = "--waiting";
/// Start at login passes it, followed by the home: only the tray is shown.
const BACKGROUND: &str = "--background";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("Lanyard could not open its window: {failure}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args_os().map(|it| it.to_string_lossy().into_owned()).collect();
    let home = Home::find(match arguments.as_slice() {
        [_, flag, home] if flag == BACKGROUND => Some(home.into()),
        _ => None,
    })?;
    home.create()?;
    let context = tauri::generate_context!();

    // One window for each home, so that a second home never shows the first one's vault.
    let digest = Secret::new(home.path().to_string_lossy()).digest();
    let single_instance = tauri_plugin_single_instance::Builder::new()
        .dbus_id(format!("{}.home_{}", context.config().identifier, &digest[..16]))
        .callback(|app, arguments, _| show_unless_quiet(app, &arguments));

    let app = tauri::Builder::default()
        .plugin(single_instance.build())
        .plugin(tauri_plugin_deep_link::init())
        .plugin(tauri_plugin_notification::init())
        .manage(Owner::new(home))
        .manage(pages::Pages::default())
        .manage(commands::Running::default())
        .invoke_handler(tauri::generate_handler![
            commands::request,
            commands::cancel,
            commands::listen,
            commands::unlock,
            commands::create_vault,
            commands::claim_deep_link,
            commands::open_link,
            commands::save_activity,
            commands::start_at_login,
            chooser::choose_path,
            chooser::save_setup,
            leaving::set_leaving,
            leaving::quit,
        ])
        .setup(move |app| {
            let app = app.handle();
            // The window works without a tray.
            if let Ok(tray) = tray::Tray::new(app) {
                app.manage(tray);
            }
            show_unless_quiet(app, &arguments);
            deep_link::listen(app);
            tauri::async_runtime::spawn(events::follow(app.clone()));
            Ok(())
        })
        .build(context)?;

    app.run(|app, event| match event {
        // The last window has closed, and its webview is gone. The tray carries on, where there is one.
        RunEvent::ExitRequested { code: None, api, .. } if tray::is_shown(app) && !leaving::is_leaving() => {
            api.prevent_exit();
        }
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => windows::show_main(app),
        _ => {}
    });
    Ok(())
}

fn show_unless_quiet(app: &AppHandle, arguments: &[String]) {
    if !arguments.get(1).is_some_and(|flag| flag == WAITING || flag == BACKGROUND) {
        windows::show_main(app);
    }
}
