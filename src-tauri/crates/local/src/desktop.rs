//! What the broker takes from the owner's environment. It never takes it from whoever happened to start it.

use std::collections::BTreeMap;

use lanyard_model::settings::Network;
use lanyard_model::{Result, Secret};

use crate::{Home, files};

const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";

/// What it takes to reach the keychain and to start the window.
const SESSION: [&str; 12] = [
    BUS,
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "XDG_CURRENT_DESKTOP",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_DATA_DIRS",
    "HOME",
    "LANG",
    "PATH",
];

/// The proxy and the extra trust roots of this process's environment, with which a new vault's settings begin.
pub fn network() -> Network {
    let first = |names: &[&str]| names.iter().copied().find_map(variable);
    let root_files = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"].into_iter().filter_map(variable);
    let mut trust_root_files: Vec<String> = root_files
        .filter_map(|path| std::fs::canonicalize(path).ok()?.into_os_string().into_string().ok())
        .collect();
    trust_root_files.dedup();
    let proxy = first(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy", "HTTP_PROXY"]);
    Network { proxy: proxy.map(Secret::new), no_proxy: first(&["no_proxy", "NO_PROXY"]), trust_root_files }
}

/// Saves this process's session as the owner's, if it has one. True when the session bus has changed.
pub(crate) fn remember(home: &Home) -> Result<bool> {
    let current: BTreeMap<String, String> =
        SESSION.into_iter().filter_map(|name| Some((name.to_owned(), variable(name)?))).collect();
    let last = remembered(home);
    let has_display = |session: &BTreeMap<String, String>| {
        session.contains_key("DISPLAY") || session.contains_key("WAYLAND_DISPLAY")
    };
    // A shell over SSH has the desktop's bus but not its display, and must not make the broker forget that.
    let is_poorer = current.get(BUS) == last.get(BUS) && has_display(&last) && !has_display(&current);
    if current == last || is_poorer || !(current.contains_key(BUS) || has_display(&current)) {
        return Ok(false);
    }
    home.create()?;
    files::write_private(&home.desktop_file(), serde_json::json!(current).to_string().as_bytes())?;
    Ok(current.get(BUS) != last.get(BUS))
}

/// The whole environment of a process that Lanyard starts for itself: the session that the owner last had.
/// With no bus named, the standard one is used.
pub(crate) fn environment(home: &Home) -> BTreeMap<String, String> {
    let mut session = remembered(home);
    session.retain(|name, value| SESSION.contains(&name.as_str()) && !(name == BUS && is_gone(value)));
    // Windows cannot open a socket or a window without these.
    let system = ["SystemRoot", "USERPROFILE", "LOCALAPPDATA", "APPDATA", "TEMP"].into_iter();
    session.extend(system.filter(|_| cfg!(windows)).filter_map(|name| Some((name.into(), variable(name)?))));
    session
}

/// A bus of an earlier login, whose socket no longer exists.
fn is_gone(address: &str) -> bool {
    let path = address.strip_prefix("unix:path=").and_then(|rest| rest.split([',', ';']).next());
    path.is_some_and(|path| !path.contains('%') && !std::path::Path::new(path).exists())
}

fn remembered(home: &Home) -> BTreeMap<String, String> {
    let saved = std::fs::read(home.desktop_file()).unwrap_or_default();
    serde_json::from_slice(&saved).unwrap_or_default()
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
