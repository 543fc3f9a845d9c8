//! The tray: health, what waits, pause and quit.

use lanyard_model::api::ConnectionView;
use lanyard_model::connection::Status;
use tauri::menu::{Menu, MenuEvent, MenuItem, PredefinedMenuItem};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{AppHandle, Manager, Wry};

use crate::owner::Owner;
use crate::pages::{self, Message};
use crate::windows;

pub struct Tray {
    icon: TrayIcon,
    health: MenuItem<Wry>,
    waiting: MenuItem<Wry>,
    pause: MenuItem<Wry>,
}

#[derive(PartialEq)]
pub enum Health {
    BrokerGone,
    Locked,
    Paused,
    Open { active: usize, troubled: usize },
}

impl Tray {
    pub fn new(app: &AppHandle) -> tauri::Result<Self> {
        let item = |id, text, enabled| MenuItem::with_id(app, id, text, enabled, None::<&str>);
        let line = || PredefinedMenuItem::separator(app);
        let health = item("health", "Starting", false)?;
        let waiting = item("waiting", "Nothing is waiting", false)?;
        let pause = item("pause", "Pause all agents", false)?;
        let (open, quit) = (item("open", "Open Lanyard", true)?, item("quit", "Quit", true)?);
        let menu = Menu::with_items(app, &[&health, &waiting, &line()?, &open, &pause, &line()?, &quit])?;
        let icon = TrayIconBuilder::new().icon(tauri::include_image!("icons/128x128.png")).tooltip("Lanyard");
        Ok(Self { icon: icon.menu(&menu).on_menu_event(choose).build(app)?, health, waiting, pause })
    }
}

impl Health {
    pub fn of(connections: &[ConnectionView], paused: bool) -> Self {
        let active =
            connections.iter().filter(|it| it.status == Status::Active && it.trouble.is_none()).count();
        if paused { Self::Paused } else { Self::Open { active, troubled: connections.len() - active } }
    }

    fn text(&self) -> String {
        match *self {
            Self::BrokerGone => "The broker is not running".into(),
            Self::Locked => "The vault is locked".into(),
            Self::Paused => "Paused: no agent can call anything".into(),
            Self::Open { active: 0, troubled: 0 } => "No connections yet".into(),
            Self::Open { active: 1, troubled: 0 } => "1 connection is active".into(),
            Self::Open { active, troubled: 0 } => format!("{active} connections are active"),
            Self::Open { troubled: 1, .. } => "1 connection needs attention".into(),
            Self::Open { troubled, .. } => format!("{troubled} connections need attention"),
        }
    }
}

// A change to the tray fails only while the program is ending, so these two ignore it.

pub fn show_health(app: &AppHandle, health: Health) {
    let Some(tray) = app.try_state::<Tray>() else { return };
    let _ = tray.health.set_text(health.text());
    let _ = tray.icon.set_tooltip(Some(format!("Lanyard: {}", health.text())));
    let _ = tray.pause.set_text(if health == Health::Paused { "Resume agents" } else { "Pause all agents" });
    let _ = tray.pause.set_enabled(matches!(health, Health::Paused | Health::Open { .. }));
}

pub fn show_waiting(app: &AppHandle, count: usize) {
    let Some(tray) = app.try_state::<Tray>() else { return };
    let text = if count == 0 { "Nothing is waiting".into() } else { format!("{count} waiting for you") };
    let _ = tray.waiting.set_text(text);
    let _ = tray.waiting.set_enabled(count > 0);
}

/// Whether the owner can see the tray. On Linux the icon is made whether or not anything shows it.
pub fn is_shown(app: &AppHandle) -> bool {
    #[cfg(target_os = "linux")]
    {
        let has_host = || -> zbus::Result<bool> {
            let bus = zbus::blocking::fdo::DBusProxy::new(&zbus::blocking::Connection::session()?)?;
            Ok(bus.name_has_owner("org.kde.StatusNotifierWatcher".try_into()?)?)
        };
        if !has_host().unwrap_or(false) {
            return false;
        }
    }
    app.try_state::<Tray>().is_some()
}

fn choose(app: &AppHandle, event: MenuEvent) {
    match event.id.as_ref() {
        "open" => windows::show_main(app),
        "waiting" => pages::show(app, Message::ShowApprovals),
        "pause" => drop(tauri::async_runtime::spawn(switch_pause(app.clone()))),
        "quit" => app.exit(0),
        _ => {}
    }
}

async fn switch_pause(app: AppHandle) {
    let owner = app.state::<Owner>();
    let is_paused = owner.client.status().await.is_ok_and(|status| status.paused);
    // The main window can ask for the passphrase, and can say what is wrong.
    if owner.open("POST", if is_paused { "/api/resume" } else { "/api/pause" }, &()).await.is_err() {
        windows::show_main(&app);
    }
}
