//! A throw-away Lanyard with a keychain of its own, driven by public commands only.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;

use crate::agent::Agent;
use crate::process::{self, Running};
use crate::upstream::{Server, TOKEN};
use crate::wire::Entry;

/// On each connection that is called.
pub const RULES: usize = 10;

pub struct Home {
    program: PathBuf,
    lent: RefCell<HashMap<String, Lent>>,
    /// Stops the broker and removes the folder once its input ends, as it does however this program ends.
    sweeper: Child,
    /// The keychain and its bus.
    daemons: Vec<Running>,
    folder: TempDir,
}

/// A connection that the agent `bench` may use.
#[derive(Clone)]
pub struct Lent {
    pub stdio: Entry,
    pub http: Entry,
}

impl Home {
    pub fn new() -> Result<Self> {
        let program = process::built("lanyard")?;
        let folder = tempfile::tempdir()?;
        let mut sweeper = process::command("sh", folder.path());
        let sweep = r#"trap '' HUP INT TERM; read -r _; "$0" --home "$1/lanyard" broker stop; rm -rf "$1""#;
        sweeper.args(["-c", sweep]).arg(&program).arg(folder.path()).stdout(Stdio::null());
        let mut home =
            Self { program, lent: RefCell::default(), sweeper: sweeper.spawn()?, daemons: vec![], folder };
        std::fs::write(home.folder.path().join("passphrase"), "a passphrase for the benchmark")?;
        let mut bus = home.command("dbus-daemon");
        bus.arg(concat!("--config-file=", env!("CARGO_MANIFEST_DIR"), "/bus.conf"));
        bus.args(["--nofork", "--address", &home.bus()]).stderr(Stdio::null());
        home.daemons.push(Running(bus.spawn()?));
        process::wait_until("the bus listens", || home.folder.path().join("bus").exists())?;
        let mut keychain = home.command("gnome-keyring-daemon");
        keychain.args(["--foreground", "--unlock", "--components=secrets"]).stderr(Stdio::null());
        home.daemons.push(Running(process::fed(&mut keychain, "login")?));
        let wait = ["wait", "--session", "--timeout", "20", "org.freedesktop.secrets"];
        process::output(home.command("gdbus").args(wait), "")?;
        home.run(&["unlock"])?;
        Ok(home)
    }

    pub fn run(&self, args: &[&str]) -> Result<Value> {
        Ok(serde_json::from_slice(&self.print(&[args, &["--json"]].concat(), "")?)?)
    }

    pub fn print(&self, args: &[&str], input: &str) -> Result<Vec<u8>> {
        process::output(self.command(&self.program).args(args), input)
    }

    pub fn add(&self, name: &str, url: &str, options: &[&str]) -> Result<()> {
        self.print(&[&["add", url, "--name", name, "--allow-private", "--bearer"], options].concat(), TOKEN)?;
        Ok(())
    }

    /// Adds connections that nobody calls, until there are `count` in all.
    pub fn fill(&self, count: usize, url: &str) -> Result<()> {
        let present = self.run(&["list"])?.as_array().context("not a list")?.len();
        (present..count).try_for_each(|n| self.add(&format!("other-{n}"), url, &[]))
    }

    /// Adds the server on first use.
    pub fn lend(&self, server: Server, port: u16, rules: usize) -> Result<Lent> {
        let name = server.name();
        if !self.lent.borrow().contains_key(&name) {
            self.add(&name, &server.url(port), &[])?;
            let lent = self.attach(&name, server, rules)?;
            self.lent.borrow_mut().insert(name.clone(), lent);
        }
        Ok(self.lent.borrow()[&name].clone())
    }

    /// One rule allows `write`. The others are names, globs and argument rules, and match no measured call.
    pub fn attach(&self, name: &str, server: Server, rules: usize) -> Result<Lent> {
        self.run(&["attach", name, "--agent", "bench"])?;
        self.run(&["policy", "set", name, "write", "allow"])?;
        for n in 1..rules {
            let rule = match n % 3 {
                0 => format!("delete_{n}_* deny"),
                1 => format!("tool_{n} ask"),
                _ => format!("tool_{n} deny --when note=secret-{n}*"),
            };
            self.run(&["policy", "set", name].into_iter().chain(rule.split(' ')).collect::<Vec<_>>())?;
        }
        let lent =
            Lent { stdio: self.entry(name, "bench", &[])?, http: self.entry(name, "bench", &["--http"])? };
        self.agent(&lent.stdio, server)?.check_blanking()?;
        Ok(lent)
    }

    pub fn entry(&self, name: &str, agent: &str, options: &[&str]) -> Result<Entry> {
        let mut entries = self.run(&[&["export", "--agent", agent], options].concat())?;
        Ok(serde_json::from_value(entries["mcpServers"][name].take())?)
    }

    pub fn agent(&self, entry: &Entry, server: Server) -> Result<Agent> {
        Agent::start(entry, server, self.folder.path())
    }

    pub fn broker_pid(&self) -> Result<u32> {
        Ok(serde_json::from_value(self.run(&["broker", "status"])?["pid"].take())?)
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let folder = self.folder.path();
        let mut command = process::command(program, folder);
        command.env("LANYARD_HOME", folder.join("lanyard")).env("DBUS_SESSION_BUS_ADDRESS", self.bus());
        command.env("LANYARD_PASSPHRASE_FILE", folder.join("passphrase"));
        command
    }

    fn bus(&self) -> String {
        format!("unix:path={}/bus", self.folder.path().display())
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        // Waiting closes its input.
        drop(self.sweeper.wait());
    }
}
