//! `lanyard stdio`: passes JSON lines between an agent and the broker. It has no TLS, no vault and no secret,
//! and remembers only the handshake and which requests are open.

mod link;

use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use lanyard_local::{Home, process};
use lanyard_mcp::Malformed;
use lanyard_model::hello::{BRIDGE_PROTOCOL, Hello};
use lanyard_model::{AgentName, RunId, VERSION, limits};

use self::link::Link;

/// As much as a pipe holds.
const BUFFER_BYTES: usize = 64 << 10;

/// `lanyard stdio`. It becomes `lanyard-bridge` where it can, since fifty copies of the whole program would each
/// hold five times the memory. A sandbox may be given `lanyard` alone, and Windows cannot replace a process.
pub fn start(home: &Home, connection: &str, agent: AgentName, socket: Option<PathBuf>) {
    let arguments = [home.path().as_os_str(), connection.as_ref(), agent.as_str().as_ref()];
    process::become_bridge(arguments.into_iter().chain(socket.iter().map(AsRef::as_ref)));
    run(home, connection, agent, socket);
}

/// `lanyard-bridge`, with the arguments that [`start`] gives it.
pub fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let mut read = || {
        let home = Home::find(Some(arguments.next()?.into())).ok()?;
        Some((home, arguments.next()?.into_string().ok()?, arguments.next()?.to_str()?.parse().ok()?))
    };
    let Some((home, connection, agent)) = read() else {
        eprintln!("This program is started by Lanyard. Run `lanyard stdio <name> --agent <agent>` instead.");
        return ExitCode::FAILURE;
    };
    run(&home, &connection, agent, arguments.next().map(Into::into));
    ExitCode::SUCCESS
}

/// Returns when the agent's input closes, after a short wait for the answers that are still open.
fn run(home: &Home, connection: &str, agent: AgentName, socket: Option<PathBuf>) {
    let hello = Hello {
        lanyard: BRIDGE_PROTOCOL,
        version: VERSION.into(),
        connection: connection.into(),
        agent,
        run: RunId::random(),
        directory: std::env::current_dir().ok().map(|path| path.display().to_string()),
        handshake: None,
    };
    let link = Arc::new(Link::new(home.clone(), socket, hello));
    let mut input = BufReader::with_capacity(BUFFER_BYTES, io::stdin().lock());
    while let Some(line) = read_line(&mut input) {
        match line {
            Ok(line) if line.trim_ascii().is_empty() => {}
            Ok(line) => link.send(line),
            Err(too_long) => link::answer(too_long.answer().text()),
        }
    }
    link.finish();
}

/// Absent at the end of input. A line past the limit is read to its end, where its id may be.
fn read_line(input: &mut impl BufRead) -> Option<Result<Vec<u8>, Malformed>> {
    const KEPT: usize = 1024;
    let mut line = Vec::new();
    input
        .take(limits::MESSAGE_BYTES as u64 + 2)
        .read_until(b'\n', &mut line)
        .ok()
        .filter(|read| *read > 0)?;
    if line.len() > limits::MESSAGE_BYTES + 1 {
        let mut end = line.split_off(line.len() - KEPT);
        while !end.ends_with(b"\n") && input.take(64 << 10).read_until(b'\n', &mut end).ok()? > 0 {
            end.drain(..end.len() - KEPT);
        }
        return Some(Err(Malformed::too_long(&line, &end)));
    }
    // PowerShell starts what it pipes with a byte-order mark.
    if line.starts_with(b"\xEF\xBB\xBF") {
        line.drain(..3);
    }
    line.pop_if(|last| *last == b'\n');
    Some(Ok(line))
}
