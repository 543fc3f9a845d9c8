use std::path::{Path, PathBuf};

use lanyard_model::{Error, Result, Secret};

use crate::files;

/// The folder that holds all of Lanyard's state. Every path follows from it alone, since runtimes pass
/// their children almost no environment.
#[derive(Clone, Debug, PartialEq)]
pub struct Home(PathBuf);

impl Home {
    /// `chosen`, else `LANYARD_HOME`, else `.lanyard` in the user's home folder.
    pub fn find(chosen: Option<PathBuf>) -> Result<Self> {
        let from_variable = || std::env::var_os("LANYARD_HOME").filter(|path| !path.is_empty());
        let path = (chosen.or_else(|| from_variable().map(PathBuf::from)))
            .or_else(|| std::env::home_dir().map(|home| home.join(".lanyard")))
            .ok_or_else(|| Error::invalid("This user has no home folder.", "Name one with --home."))?;
        let absolute = std::path::absolute(&path).map_err(|cause| Error::storage("find the home", cause))?;
        Ok(Self(absolute.components().collect()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn create(&self) -> Result<()> {
        files::create_private_dir(&self.run_dir())
    }

    pub fn vault_dir(&self) -> PathBuf {
        self.0.join("vault")
    }

    pub fn owner_socket(&self) -> PathBuf {
        self.socket("owner")
    }

    pub fn agent_socket(&self) -> PathBuf {
        self.socket("agent")
    }

    /// Held by the running broker.
    pub fn broker_lock(&self) -> PathBuf {
        self.run_dir().join("broker.lock")
    }

    /// Exists from `lock` until `unlock`, so that a new broker does not open the vault by the keychain.
    pub fn locked_marker(&self) -> PathBuf {
        self.run_dir().join("locked")
    }

    /// The agents' HTTP port while any entry has it, so that a locked broker can still say that it is locked.
    pub fn http_port_file(&self) -> PathBuf {
        self.run_dir().join("http.port")
    }

    /// The resolved files of `lanyard run`.
    pub fn runs_dir(&self) -> PathBuf {
        self.run_dir().join("runs")
    }

    /// Held by whoever is starting a broker.
    pub(crate) fn start_lock(&self) -> PathBuf {
        self.run_dir().join("start.lock")
    }

    pub(crate) fn desktop_file(&self) -> PathBuf {
        self.run_dir().join("desktop.json")
    }

    pub(crate) fn log_file(&self) -> PathBuf {
        self.run_dir().join("broker.log")
    }

    fn run_dir(&self) -> PathBuf {
        self.0.join("run")
    }

    /// The path of the socket called `name`.
    #[cfg(unix)]
    pub fn socket(&self, name: &str) -> PathBuf {
        // `sun_path` holds 104 bytes on macOS and 108 on Linux.
        const LONGEST: usize = 100;
        let path = self.run_dir().join(format!("{name}.sock"));
        if path.as_os_str().len() <= LONGEST {
            return path;
        }
        let user = rustix::process::geteuid().as_raw();
        format!("/tmp/lanyard-{user}-{}/{name}.sock", self.digest()).into()
    }

    /// The path of the named pipe called `name`.
    #[cfg(windows)]
    pub fn socket(&self, name: &str) -> PathBuf {
        format!(r"\\.\pipe\lanyard-{}-{name}", self.digest()).into()
    }

    fn digest(&self) -> String {
        let real = self.0.canonicalize().unwrap_or_else(|_| self.0.clone());
        Secret::new(real.to_string_lossy()).digest()[..16].into()
    }
}

/// The administrator's file. No variable or flag moves it.
pub fn managed_file() -> &'static Path {
    Path::new(if cfg!(windows) {
        r"C:\ProgramData\Lanyard\managed.json"
    } else if cfg!(target_os = "macos") {
        "/Library/Application Support/Lanyard/managed.json"
    } else {
        "/etc/lanyard/managed.json"
    })
}
