//! `make bench`: Lanyard beside a direct client, nginx and other bridges. It needs Linux, and stays on loopback.
//! Arguments name the parts to run; with none, all run. `CALLS` replaces the million calls of the large home.
//! `docs/performance.md` explains the method.

mod agent;
mod calls;
mod delay;
mod footprint;
mod grown;
mod home;
mod peers;
mod process;
mod report;
mod scale;
mod screen;
mod starts;
mod upstream;
mod window;
mod wire;

use std::cell::OnceCell;

use anyhow::{Result, ensure};

use crate::grown::Grown;
use crate::home::Home;
use crate::peers::Peers;

type Part = fn(&Stage) -> Result<()>;

const PARTS: [(&str, Part); 7] = [
    ("calls", calls::small),
    ("sizes", calls::sizes),
    ("starts", starts::near),
    ("far", starts::far),
    ("memory", footprint::measure),
    ("scale", scale::measure),
    ("window", window::measure),
];

/// What all parts share.
pub struct Stage {
    /// The upstream's port.
    port: u16,
    peers: Peers,
    home: Home,
    large: OnceCell<Grown>,
}

impl Stage {
    /// It takes minutes to grow, so that is done once, for the first part that asks.
    fn large(&self) -> Result<&Grown> {
        if let Some(large) = self.large.get() {
            return Ok(large);
        }
        let large = Grown::new(self.port, 10)?;
        Ok(self.large.get_or_init(|| large))
    }
}

fn main() -> Result<()> {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let names = PARTS.map(|(name, _)| name);
    ensure!(asked.iter().all(|name| names.contains(&name.as_str())), "The parts are: {}.", names.join(", "));
    let port = upstream::start()?;
    let stage = Stage { port, peers: Peers::start(port)?, home: Home::new()?, large: OnceCell::new() };
    for (name, part) in PARTS {
        if asked.is_empty() || asked.iter().any(|it| it == name) {
            println!("\n# {name} (load average {})", report::load_average()?);
            part(&stage)?;
        }
    }
    Ok(())
}
