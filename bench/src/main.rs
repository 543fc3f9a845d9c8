//! `make bench`: Lanyard beside a direct client, nginx and mcp-remote. It needs Linux, and stays on loopback.
//! Arguments name the parts to run; with none, all run. `docs/performance.md` explains the method.

mod agent;
mod calls;
mod delay;
mod footprint;
mod home;
mod peers;
mod process;
mod report;
mod scale;
mod starts;
mod upstream;
mod wire;

use anyhow::{Result, ensure};

use crate::home::Home;
use crate::peers::Peers;

type Part = fn(&Stage) -> Result<()>;

const PARTS: [(&str, Part); 6] = [
    ("calls", calls::small),
    ("sizes", calls::sizes),
    ("starts", starts::near),
    ("far", starts::far),
    ("memory", footprint::measure),
    ("scale", scale::measure),
];

/// What all parts share.
pub struct Stage {
    /// The upstream's port.
    port: u16,
    peers: Peers,
    home: Home,
}

fn main() -> Result<()> {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let names = PARTS.map(|(name, _)| name);
    ensure!(asked.iter().all(|name| names.contains(&name.as_str())), "The parts are: {}.", names.join(", "));
    let port = upstream::start()?;
    let stage = Stage { port, peers: Peers::start(port)?, home: Home::new()? };
    for (name, part) in PARTS {
        if asked.is_empty() || asked.iter().any(|it| it == name) {
            println!("\n# {name} (load average {})", report::load_average()?);
            part(&stage)?;
        }
    }
    Ok(())
}
