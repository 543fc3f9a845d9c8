//! Runs a command with a definition whose connections are lent for that run alone.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, ExitStatus};

use clap::Args;
use lanyard_local::{Body, process};
use lanyard_model::api::{RunStarted, StartRun};
use lanyard_model::{AgentName, Code, Error, Result};

use super::examples;
use crate::input;
use crate::output::{Text, note, notes};
use crate::owner::Owner;

#[derive(Args)]
#[command(after_help = examples(&["run --config reviewer.json --agent reviewer --format claude-code -- claude --mcp-config {config}"]))]
pub struct Run {
    /// The definition: a file of server entries, any of which may name a "connection"
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// The agent whose attachments and policies apply
    #[arg(long, default_value = "run")]
    agent: AgentName,
    /// Give the command this runtime's form of the file [default: the definition's own]
    #[arg(long, value_name = "RUNTIME")]
    format: Option<String>,
    /// It gets the resolved file's path in place of {config}, and in LANYARD_CONFIG. LANYARD_RUN is the run's id
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Run {
    /// Ends this process with the command's status.
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let request = StartRun {
            agent: self.agent,
            file: self.config.display().to_string(),
            text: input::file(&self.config)?,
            format: self.format,
        };
        let mut held = owner.hold("/api/runs", &request).await?;
        let RunStarted { run, file, notes: warnings } = first_line(&mut held).await?;
        // It tells a later broker that the run goes on. Where it cannot be had, the run ends with this broker.
        let _sign_of_life = File::open(&file).inspect(|file| drop(file.lock_shared()));
        note(Text::new(format_args!("Run {run}. `lanyard log --run {run}` lists what it sent.")));
        notes(&warnings);

        let fill =
            |word: &OsString| word.to_str().map_or(word.clone(), |it| it.replace("{config}", &file).into());
        let mut command = process::command(&self.command[0]);
        command
            .args(self.command[1..].iter().map(fill))
            .env("LANYARD_CONFIG", &file)
            .env("LANYARD_RUN", run.as_str());
        let status = supervise(|| command.spawn()).await;

        if owner.client().send::<()>("DELETE", &format!("/api/runs/{run}"), &()).await.is_err() {
            // The broker has stopped. The next one finds no lock, and ends the keys.
            drop(std::fs::remove_file(&file));
        }
        let status = status.map_err(|cause| {
            Error::invalid(
                format!("Could not run {}: {cause}.", self.command[0].display()),
                "Check the command after --.",
            )
        })?;
        std::process::exit(code(status))
    }
}

async fn first_line(body: &mut Body) -> Result<RunStarted> {
    let lost =
        || Error::new(Code::BrokerUnavailable, "The broker stopped before the run began.", "Try again.");
    let mut line = vec![];
    while !line.ends_with(b"\n") {
        line.extend(body.chunk().await?.ok_or_else(lost)?);
    }
    serde_json::from_slice(&line).map_err(|_| lost())
}

/// A terminal sends Ctrl-C to the command as well, which decides what it means. Other signals are passed on.
#[cfg(unix)]
async fn supervise(spawn: impl FnOnce() -> std::io::Result<Child>) -> std::io::Result<ExitStatus> {
    use rustix::process::{Pid, Signal, kill_process};
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut hang_up) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    let (mut interrupt, mut ended) = (signal(SignalKind::interrupt())?, signal(SignalKind::child())?);
    let mut child = spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        let passed = tokio::select! {
            _ = terminate.recv() => Some(Signal::TERM),
            _ = hang_up.recv() => Some(Signal::HUP),
            _ = interrupt.recv() => (!input::has_terminal()).then_some(Signal::INT),
            _ = ended.recv() => None,
        };
        // It fails only if the command has just ended.
        let _ = passed.map(|signal| kill_process(Pid::from_child(&child), signal));
    }
}

#[cfg(windows)]
async fn supervise(spawn: impl FnOnce() -> std::io::Result<Child>) -> std::io::Result<ExitStatus> {
    let _left_to_the_command = tokio::signal::windows::ctrl_c()?;
    let mut child = spawn()?;
    tokio::task::spawn_blocking(move || child.wait()).await?
}

/// As a shell reports it.
fn code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
