//! Where the caller sees the runtimes' files. The broker's own environment is cleared, so every request says.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The variables that move a runtime's file, or a desktop entry of Lanyard's.
const VARIABLES: [&str; 15] = [
    "APPDATA",
    "LOCALAPPDATA",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "CLAUDE_CONFIG_DIR",
    "CLINE_DATA_DIR",
    "CLINE_DIR",
    "CLINE_MCP_SETTINGS_PATH",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "GOOSE_PATH_ROOT",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "PATH",
];

/// Values by variable. `HOME` is the user's folder on every OS.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Places(pub BTreeMap<String, String>);

impl Places {
    /// Its value is the variables as a query string.
    pub const HEADER: &str = "lanyard-places";

    /// As this process sees them.
    pub fn here() -> Self {
        let home = std::env::home_dir().and_then(|home| home.into_os_string().into_string().ok());
        let set = VARIABLES.into_iter().filter_map(|name| Some((name.into(), std::env::var(name).ok()?)));
        Self(set.chain(home.map(|home| ("HOME".into(), home))).collect())
    }

    /// From the header.
    pub fn read(value: &[u8]) -> Self {
        serde_urlencoded::from_bytes(value).unwrap_or_default()
    }

    /// A relative path would be taken from the broker's folder, so it counts as unset.
    pub fn get(&self, variable: &str) -> Option<PathBuf> {
        self.0.get(variable).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    /// The files on `PATH` that are called `program`.
    pub fn programs(&self, program: &str) -> impl Iterator<Item = PathBuf> {
        let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
        let folders = self.0.get("PATH").into_iter().flat_map(std::env::split_paths);
        folders
            .filter(|folder| folder.is_absolute())
            .flat_map(move |folder| endings.iter().map(move |end| folder.join(format!("{program}{end}"))))
            .filter(|path| path.is_file())
    }
}
