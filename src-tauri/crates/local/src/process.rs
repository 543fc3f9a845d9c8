//! The one door through which Lanyard starts processes.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use lanyard_model::{Code, Error, Result};

use crate::files::{self, failed};
use crate::{Home, desktop, socket};

const BRIDGE: &str = "lanyard-bridge";

/// A command that does not inherit the passphrase's file.
#[expect(clippy::disallowed_methods, reason = "this is the door")]
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_remove("LANYARD_PASSPHRASE_FILE");
    command
}

/// The absolute path of `lanyard`: this program, or the one beside it.
pub fn cli_path() -> Result<PathBuf> {
    let own =
        std::env::current_exe().map_err(|cause| unavailable(format!("its own path is unknown: {cause}")))?;
    // After an upgrade, Linux reports a path that ends in " (deleted)".
    let is_cli =
        own.exists() && own.file_stem().is_some_and(|name| name != "lanyard-desktop" && name != BRIDGE);
    Ok(if is_cli { own } else { own.with_file_name(format!("lanyard{}", std::env::consts::EXE_SUFFIX)) })
}

/// Replaces this process with the `lanyard-bridge` beside it, and returns only if that cannot be done.
pub fn become_bridge<'a>(arguments: impl Iterator<Item = &'a OsStr>) {
    // Under another name, the bridge would not find this program again to start the broker.
    if let Some(own) = cli_path().ok().filter(|own| own.ends_with("lanyard")) {
        let mut bridge = command(own.with_file_name(BRIDGE));
        bridge.args(arguments);
        #[cfg(unix)]
        drop(std::os::unix::process::CommandExt::exec(&mut bridge));
    }
}

/// Starts the broker, unless one is listening already. It returns once the broker listens.
pub fn start_broker(home: &Home) -> Result<()> {
    home.create()?;
    // Fifty bridges may get here at once. One starts the broker, and the rest then find it.
    let turn = files::open_private(&home.start_lock())?;
    turn.lock().map_err(failed("lock", &home.start_lock()))?;
    if socket::connect_blocking(&home.owner_socket()).is_ok() {
        return Ok(());
    }
    let mut launcher = broker_command(home, "launch")?;
    launcher.stdout(Stdio::piped()).stderr(files::open_private(&home.log_file())?);
    let mut launcher = launcher.spawn().map_err(|cause| unavailable(cause.to_string()))?;
    let mut line = String::new();
    let report = launcher.stdout.take().map(|pipe| BufReader::new(pipe).read_line(&mut line));
    reap(launcher);
    match (report, serde_json::from_str::<Result<()>>(&line)) {
        (Some(Ok(_)), Ok(report)) => report,
        _ => Err(unavailable(format!("it stopped while starting; see {}", home.log_file().display()))),
    }
}

/// `lanyard broker launch`: starts the broker and returns, so that the broker is no agent's descendant.
/// Runtimes end whole process trees.
pub fn launch_broker(home: &Home) -> Result<()> {
    // An agent's pipes would otherwise stay open for as long as the broker runs.
    #[cfg(unix)]
    close_fds::set_fds_cloexec(3, &[]);
    broker_command(home, "serve")?.spawn().map(drop).map_err(|cause| unavailable(cause.to_string()))
}

/// The first thing that a broker does: leave the starter's terminal, keep its files private, and refuse to
/// be dumped or traced.
pub fn become_broker() -> Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{self, Resource, Rlimit};
        // It fails only for a process that leads its group already, and so was started by hand.
        let _ = process::setsid();
        process::umask(rustix::fs::Mode::from_raw_mode(0o077));
        let harden = || {
            process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
            #[cfg(target_os = "linux")]
            process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable)?;
            std::io::Result::Ok(())
        };
        harden().map_err(|cause| unavailable(format!("it could not protect its memory: {cause}")))?;
        // Each session takes a few descriptors. Where this is refused, the usual limit has to do.
        let maximum = process::getrlimit(Resource::Nofile).maximum;
        let current = Some(maximum.unwrap_or(u64::MAX).min(10_240));
        let _ = process::setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
    Ok(())
}

/// Tells [`start_broker`] that the broker listens, or why it does not.
pub fn report_start(report: Result<(), &Error>) {
    // The starter may have gone, and the broker carries on without it.
    let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(report));
}

/// Starts the window for something that waits for the owner. False where there is no display or no window.
pub fn start_window(home: &Home) -> bool {
    let session = desktop::environment(home);
    let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| session.contains_key(*name));
    let Ok(cli) = cli_path() else { return false };
    let mut window = command(cli.with_file_name(format!("lanyard-desktop{}", std::env::consts::EXE_SUFFIX)));
    window.env_clear().envs(session).env("LANYARD_HOME", home.path()).arg("--waiting");
    window.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    (has_display || !cfg!(target_os = "linux")) && window.spawn().map(reap).is_ok()
}

/// Collects the child whenever it ends, so that it leaves no zombie.
pub(crate) fn reap(mut child: Child) {
    std::thread::spawn(move || child.wait());
}

fn broker_command(home: &Home, stage: &str) -> Result<Command> {
    let mut broker = command(cli_path()?);
    broker.arg("--home").arg(home.path()).args(["broker", stage]);
    broker.env_clear().envs(desktop::environment(home)).current_dir(home.path()).stdin(Stdio::null());
    // DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut broker, 0x0000_0008 | 0x0000_0200);
    Ok(broker)
}

fn unavailable(cause: String) -> Error {
    let next = "Run `lanyard broker` in a terminal to try again.";
    Error::new(Code::BrokerUnavailable, format!("Lanyard's broker could not be started: {cause}."), next)
}
