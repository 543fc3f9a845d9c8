//! What is generated from the commands' definitions: completions and man pages.

use std::path::PathBuf;

use clap::{Args, CommandFactory};
use lanyard_local::files::failed;
use lanyard_model::Result;

use super::{Cli, examples};
use crate::output::{Output, print_bytes};

#[derive(Args)]
#[command(after_help = examples(&[
    "completions bash > ~/.local/share/bash-completion/completions/lanyard",
    "completions fish > ~/.config/fish/completions/lanyard.fish",
]))]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

#[derive(Args)]
#[command(after_help = examples(&["man | man -l -", "man --dir ~/.local/share/man/man1"]))]
pub struct Man {
    /// Write a page for every command into this folder
    #[arg(long)]
    dir: Option<PathBuf>,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = vec![];
        clap_complete::generate(self.shell, &mut built(), "lanyard", &mut script);
        print_bytes(&script)
    }
}

impl Man {
    pub fn run(self, out: Output) -> Result<()> {
        if let Some(dir) = self.dir {
            let write =
                || std::fs::create_dir_all(&dir).and_then(|()| clap_mangen::generate_to(built(), &dir));
            write().map_err(failed("write to", &dir))?;
            return out.done(format_args!("The man pages are in {}.", dir.display()));
        }
        let mut page = vec![];
        clap_mangen::Man::new(built()).render(&mut page).expect("a Vec takes every byte");
        print_bytes(&page)
    }
}

/// With the deferred commands' options filled in.
pub fn built() -> clap::Command {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    command
}
