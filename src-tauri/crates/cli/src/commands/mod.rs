//! Every command, and where it is carried out. The doc comments here are the help and `docs/cli.md`.

pub mod broker;

mod add;
mod agents;
mod approvals;
mod backup;
mod call;
mod connections;
mod edit;
mod import;
mod inspect;
mod judge;
mod log;
#[cfg(test)]
mod manual;
mod policy;
mod reference;
mod run;
mod runtimes;
mod server_flags;
mod settings;
mod sign_in;
mod tools;
mod vault;

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use lanyard_local::Home;
use lanyard_model::{AgentName, Result};

use crate::input::name;
use crate::output::Output;
use crate::owner::Owner;

/// Sign in to remote MCP servers once, and lend the accounts to your agents
#[derive(Parser)]
#[command(name = "lanyard", version, max_term_width = 110, after_help = overview())]
pub struct Cli {
    /// The folder with all of Lanyard's state [default: LANYARD_HOME, else ~/.lanyard]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub home: Option<PathBuf>,
    /// Print the result as JSON, and an error as JSON on stderr
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

// Deferred, so that starting the bridge builds no other command's options.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Discover a server, sign in and list its tools
    Add(Box<add::Add>),
    /// Sign in again
    Connect(sign_in::SignIn),
    /// Finish a waiting sign-in with the browser's final URL, from a prompt or standard input
    Callback,
    /// List the connections
    List,
    /// Show a connection
    Show {
        /// A connection's name or id
        #[arg(value_parser = name)]
        name: String,
    },
    /// Check a connection, a URL or a preset step by step, and save nothing
    Test(Box<add::Test>),
    /// List the servers that `add` knows by name
    Presets {
        /// Show this one's steps
        name: Option<String>,
    },
    /// Change a connection
    Edit(Box<edit::Edit>),
    /// Look up a connection's endpoints again
    Rediscover {
        /// A connection's name or id
        #[arg(value_parser = name)]
        name: String,
    },
    /// Sign out, and keep the connection with its policies and attachments
    Revoke {
        /// A connection's name or id
        #[arg(value_parser = name)]
        name: String,
    },
    /// Sign out, and delete the connection with its policies and attachments
    Remove {
        /// A connection's name or id
        #[arg(value_parser = name)]
        name: String,
    },
    /// Print the client ID metadata document to host at a URL of yours
    ClientMetadata {
        /// Where it will be hosted
        url: String,
    },
    /// List a connection's tools with their policies, and review changes to them
    Tools(tools::Tools),
    /// Show a server's instructions, and how much it offers
    Catalogue(tools::Catalogue),
    /// List a connection's resources and resource templates
    Resources(tools::Catalogue),
    /// List a connection's prompts
    Prompts(tools::Catalogue),
    /// Call a tool
    Call(call::Call),
    /// Read a resource
    Read(call::Read),
    /// List the runtimes whose files Lanyard can edit
    Runtimes,
    /// List the installed runtimes and other agents, with their connections and any drift
    Agents,
    /// Let an agent use connections
    Attach(agents::Attach),
    /// Take connections away from an agent
    Detach(agents::Detach),
    /// List which agent may use which connection
    Attachments {
        /// Only this agent's
        #[arg(long)]
        agent: Option<AgentName>,
    },
    /// Print an agent's server entries, and edit no file
    Export(agents::Export),
    /// Write an agent's entries again where they are gone or stale, and take out those that go around Lanyard
    Repair(runtimes::Repair),
    /// Move the servers in runtimes' files, or in a setup file, into Lanyard
    Import(import::Import),
    /// Run a command with the connections that a definition file names
    Run(run::Run),
    /// Serve a connection on standard input and output: the command that an agent's entry starts
    Stdio {
        /// A connection's name or id
        name: String,
        /// The agent that is calling
        #[arg(long)]
        agent: AgentName,
        /// Reach the broker through this socket of `attach --socket`, and start none
        #[arg(long, value_name = "PATH")]
        socket: Option<PathBuf>,
    },
    /// Decide which tools may run
    #[command(subcommand)]
    Policy(policy::Action),
    /// List the calls that wait for you
    Approvals,
    /// Let a waiting call run
    Approve(approvals::Approve),
    /// Refuse a waiting call
    Deny(approvals::Deny),
    /// Stop every agent's requests at once
    Pause,
    /// End the pause
    Resume,
    /// Choose the model that decides `auto` calls
    Judge {
        #[command(subcommand)]
        action: Option<judge::Action>,
    },
    /// Show the activity: what went out, for whom, under which rule
    Log(log::Log),
    /// Show or change the settings and your profile
    Settings(Box<settings::Settings>),
    /// Show what a vault holds, with no broker and no network. It changes nothing and shows no secret
    Inspect(inspect::Inspect),
    /// Open the vault. The passphrase may also be piped in
    Unlock,
    /// Close the vault until `unlock`
    Lock,
    /// Set or change the vault's passphrase, from a prompt or standard input
    Passphrase,
    /// Save the whole vault as one file, under a passphrase
    Backup(backup::Backup),
    /// Use a backup in place of this vault, which is kept. It opens paused until you choose
    Restore(backup::Restore),
    /// Move a vault that cannot be opened out of the way, to start afresh
    SetAside,
    /// Put imported entries back, take Lanyard's out, turn off start at login and stop the broker
    Uninstall(runtimes::Uninstall),
    /// Start the broker if need be, and show its status
    Broker {
        #[command(subcommand)]
        action: Option<broker::Action>,
    },
    /// Print a shell's completion script
    Completions(reference::Completions),
    /// Print the man page
    Man(reference::Man),
}

pub async fn run(command: Command, home: Home, out: Output) -> Result<()> {
    use Command::*;
    let makes_vault = matches!(command, Add(_) | Test(_) | Pause | Judge { .. } | Settings(_));
    let start = async || {
        let mut owner = Owner::start(home.clone(), out).await?;
        owner.makes_vault = makes_vault;
        Result::<Owner>::Ok(owner)
    };
    match command {
        Add(add) => add.run(&start().await?).await,
        Connect(sign_in) => sign_in.run(&start().await?).await,
        Callback => sign_in::callback(&start().await?).await,
        List => connections::list(&start().await?).await,
        Show { name } => connections::show(&start().await?, &name).await,
        Test(test) => test.run(&start().await?).await,
        Presets { name } => add::presets(&start().await?, name).await,
        Edit(edit) => edit.run(&start().await?).await,
        Rediscover { name } => connections::rediscover(&start().await?, &name).await,
        Revoke { name } => connections::revoke(&start().await?, &name).await,
        Remove { name } => connections::remove(&start().await?, &name).await,
        ClientMetadata { url } => add::client_metadata(&start().await?, &url).await,
        Tools(tools) => tools.run(&start().await?).await,
        Catalogue(catalogue) => catalogue.summary(&start().await?).await,
        Resources(catalogue) => catalogue.resources(&start().await?).await,
        Prompts(catalogue) => catalogue.prompts(&start().await?).await,
        Call(call) => call.run(&start().await?).await,
        Read(read) => read.run(&start().await?).await,
        Attach(attach) => attach.run(&start().await?).await,
        Detach(detach) => detach.run(&start().await?).await,
        Attachments { agent } => agents::attachments(&start().await?, agent).await,
        Export(export) => export.run(&start().await?).await,
        Runtimes => runtimes::runtimes(&start().await?).await,
        Agents => runtimes::agents(&start().await?).await,
        Repair(repair) => repair.run(&start().await?).await,
        Import(import) => import.run(&mut start().await?).await,
        Run(run) => run.run(&start().await?).await,
        Uninstall(uninstall) => uninstall.run(&start().await?).await,
        Stdio { .. } => unreachable!("the bridge is started before there is a runtime"),
        Policy(action) => action.run(&start().await?).await,
        Approvals => approvals::list(&start().await?).await,
        Approve(approve) => approve.run(&start().await?).await,
        Deny(deny) => deny.run(&start().await?).await,
        Pause => broker::pause(&start().await?).await,
        Resume => broker::resume(&start().await?).await,
        Judge { action } => action.unwrap_or(judge::Action::Show).run(&start().await?).await,
        Log(log) => log.run(&start().await?).await,
        Settings(settings) => settings.run(&start().await?).await,
        Inspect(inspect) => inspect.run(&home, out),
        Unlock => vault::unlock(start().await?).await,
        Lock => vault::lock(&start().await?).await,
        Passphrase => vault::set_passphrase(&start().await?).await,
        Backup(backup) => backup.run(&start().await?).await,
        Restore(restore) => restore.run(&start().await?).await,
        SetAside => vault::set_aside(&start().await?).await,
        Broker { action } => broker::run(action, home, out).await,
        Completions(completions) => completions.run(),
        Man(man) => man.run(out),
    }
}

fn overview() -> String {
    let variables = [
        "LANYARD_PASSPHRASE_FILE  A file with the vault's passphrase, for scripts",
        "BROWSER                  The program that is given a sign-in link",
        "NO_COLOR                 Switches colour off",
    ];
    let first_steps =
        ["add linear", "attach linear --agent codex", "policy set linear 'delete_*' deny", "log --follow"];
    format!("{}\n\n{}", help_section("Environment", "", &variables), examples(&first_steps))
}

fn examples(commands: &[&str]) -> String {
    help_section("Examples", "lanyard ", commands)
}

fn help_section(title: &str, prefix: &str, lines: &[&str]) -> String {
    let style = *clap::builder::Styles::default().get_header();
    lines.iter().fold(format!("{style}{title}:{style:#}"), |text, line| format!("{text}\n  {prefix}{line}"))
}
