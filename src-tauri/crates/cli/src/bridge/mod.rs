//! `lanyard stdio`: passes JSON lines between an agent and the broker. It has no TLS, no vault and no secret,
//! and remembers only the handshake and which requests are open.

mod link;

use std::io::{self, BufRead, Read};
use std::path::PathBuf;
use std::sync::Arc;

use lanyard_local::Home;
use lanyard_mcp::Malformed;
use lanyard_model::hello::{BRIDGE_PROTOCOL, Hello};
use lanyard_model::{AgentName, Result, RunId, VERSION, limits};

use self::link::Link;

/// Returns when the agent's input closes, after a short wait for the answers that are still open.
pub fn run(home: &Home, connection: &str, agent: AgentName, socket: Option<PathBuf>) -> Result<()> {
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
    let mut input = io::stdin().lock();
    while let Some(line) = read_line(&mut input) {
        match line {
            Ok(line) if line.trim_ascii().is_empty() => {}
            Ok(line) => link.send(line),
            Err(too_long) => link::answer(too_long.answer().text()),
        }
    }
    link.finish();
    Ok(())
}

/// Absent at the end of input. A line past the limit is read to its end, but not kept.
fn read_line(input: &mut impl BufRead) -> Option<Result<Vec<u8>, Malformed>> {
    let mut line = Vec::new();
    input
        .take(limits::MESSAGE_BYTES as u64 + 2)
        .read_until(b'\n', &mut line)
        .ok()
        .filter(|read| *read > 0)?;
    if line.len() > limits::MESSAGE_BYTES + 1 {
        if line.last() != Some(&b'\n') {
            input.skip_until(b'\n').ok()?;
        }
        return Some(Err(Malformed::too_long()));
    }
    // PowerShell starts what it pipes with a byte-order mark.
    if line.starts_with(b"\xEF\xBB\xBF") {
        line.drain(..3);
    }
    line.pop_if(|last| *last == b'\n');
    Some(Ok(line))
}
