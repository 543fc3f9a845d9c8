//! The two windows. Each exists only while it is open, so that the tray alone keeps no webview alive.

use tauri::webview::NewWindowResponse;
use tauri::{AppHandle, Manager, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder, WindowEvent, Wry};

use crate::owner::Owner;
use crate::pages::Pages;

pub const MAIN: &str = "main";
pub const PROMPT: &str = "prompt";

pub fn show_main(app: &AppHandle) {
    change(app, |app| match app.get_webview_window(MAIN) {
        Some(window) => window.unminimize().and_then(|()| window.set_focus()),
        None => {
            let window = builder(app, MAIN, "index.html").title("Lanyard");
            open(window.inner_size(1060.0, 720.0).min_inner_size(800.0, 560.0)).map(drop)
        }
    });
}

/// On top but never focused, so that typing meant for another window cannot answer it.
pub fn show_prompt(app: &AppHandle) {
    change(app, |app| {
        if app.get_webview_window(PROMPT).is_none() {
            let window = builder(app, PROMPT, "prompt.html").title("Lanyard is waiting for you");
            let window = window.inner_size(500.0, 580.0).min_inner_size(440.0, 420.0).maximizable(false);
            open(window.always_on_top(true).focused(false))?;
        }
        Ok(())
    });
}

pub fn close_prompt(app: &AppHandle) {
    change(app, |app| app.get_webview_window(PROMPT).map_or(Ok(()), |window| window.destroy()));
}

/// One change at a time, and off the main thread, where making a webview can deadlock on Windows.
fn change(app: &AppHandle, work: fn(&AppHandle) -> tauri::Result<()>) {
    static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        let _turn = TURN.lock().await;
        if let Err(failure) = work(&app) {
            eprintln!("Lanyard could not change a window: {failure}");
        }
    });
}

fn builder<'a>(app: &'a AppHandle, label: &str, page: &str) -> WebviewWindowBuilder<'a, Wry, AppHandle> {
    WebviewWindowBuilder::new(app, label, WebviewUrl::App(page.into()))
        .data_directory(app.state::<Owner>().home().path().join("webview"))
        .general_autofill_enabled(false)
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .center()
        .prevent_overflow()
}

fn open(builder: WebviewWindowBuilder<'_, Wry, AppHandle>) -> tauri::Result<WebviewWindow> {
    let window = builder.build()?;
    let (app, label) = (window.app_handle().clone(), window.label().to_owned());
    window.on_window_event(move |event| match event {
        WindowEvent::Destroyed => app.state::<Pages>().remove(&label),
        // The prompt is made without focus, so its page gets no keys until it is given them.
        WindowEvent::Focused(true) if label == PROMPT => change(&app, |app| {
            app.get_webview_window(PROMPT).map_or(Ok(()), |window| window.as_ref().set_focus())
        }),
        _ => {}
    });
    Ok(window)
}

fn is_own_page(url: &Url) -> bool {
    let own = if cfg!(windows) { ("http", "tauri.localhost") } else { ("tauri", "localhost") };
    (url.scheme(), url.host_str().unwrap_or_default()) == own && url.port().is_none()
}
