//! The commands. Each is a thin caller of the owner API.

mod commands;
mod failure;
mod input;
mod output;
mod owner;
mod steps;

use std::process::ExitCode;

use clap::Parser;
use lanyard_local::{Home, process};
use lanyard_model::{Error, Result};

use crate::commands::broker::Action;
use crate::commands::{Cli, Command};
use crate::output::Output;

/// `serve` is the broker, which this crate does not link.
pub fn main(serve: fn(Home) -> Result<()>) -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) => return failure::report_usage(&usage),
    };
    let out = Output { json: cli.json };
    run(cli, out, serve).map_or_else(|error| failure::report(&error, out), |()| ExitCode::SUCCESS)
}

fn run(cli: Cli, out: Output, serve: fn(Home) -> Result<()>) -> Result<()> {
    let home = Home::find(cli.home)?;
    match cli.command {
        Command::Stdio { name, agent, socket } => {
            lanyard_bridge::start(&home, &name, agent, socket);
            Ok(())
        }
        Command::Broker { action: Some(Action::Launch) } => process::launch_broker(&home),
        Command::Broker { action: Some(Action::Serve) } => serve(home),
        command => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let runtime = runtime.map_err(|cause| Error::storage("start", cause))?;
            runtime.block_on(commands::run(command, home, out))
        }
    }
}
