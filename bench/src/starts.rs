//! From starting an agent's entry to its tools being listed.

use std::time::Duration;

use anyhow::Result;

use crate::agent::Agent;
use crate::home::RULES;
use crate::report::{heading, rounds, row, target};
use crate::upstream::Server;
use crate::{Stage, delay};

pub fn near(Stage { port, peers, home, .. }: &Stage) -> Result<()> {
    let server = Server::USUAL;
    let lent = home.lend(server, *port, RULES)?;
    let start = || home.agent(&lent.stdio, server).map(|agent| millis(&agent));
    let times @ [remote, warm, cold] = rounds(|| {
        let (remote, warm) = (millis(&peers.mcp_remote(server.url(*port), server)?), start()?);
        home.run(&["broker", "stop"])?;
        Ok([remote, warm, start()?])
    })?;
    heading("on loopback", ["mcp-remote", "broker up", "broker down"]);
    row("start to tools listed, ms", times);
    target("start, mcp-remote / broker up", remote / warm, 90.0..);
    target("start, broker down / mcp-remote", cold / remote, ..0.5);
    Ok(())
}

/// Behind TLS and a long round trip, as real servers are.
pub fn far(Stage { peers, home, .. }: &Stage) -> Result<()> {
    let port = delay::start(peers.tls_port)?;
    let certificate = peers.folder().join("cert.pem").display().to_string();
    for is_stateless in [false, true] {
        let server = Server { is_stateless, ..Server::USUAL };
        let (name, url) = (format!("far-{}", server.name()), server.url(port).replace("http:", "https:"));
        home.add(&name, &url, &["--ca-file", &certificate])?;
        let lent = home.attach(&name, server, RULES)?;
        let [direct, stdio, direct_call, stdio_call] = rounds(|| {
            let mut direct = peers.direct(url.clone(), server)?;
            let mut stdio = home.agent(&lent.stdio, server)?;
            std::thread::sleep(Duration::from_secs(1));
            let stdio_call = stdio.latency("read", 100, 1)? / 1000.0;
            Ok([millis(&direct), millis(&stdio), direct.latency("read", 100, 1)? / 1000.0, stdio_call])
        })?;
        heading(&name, ["direct", "Lanyard stdio"]);
        row("start to tools listed, ms", [direct, stdio]);
        row("first call a second later, ms", [direct_call, stdio_call]);
        target("start, direct / Lanyard", direct / stdio, 20.0..);
        target(
            "round trips of the first call",
            (stdio_call / 1000.0 / delay::ROUND_TRIP.as_secs_f64()).round(),
            ..=1.0,
        );
    }
    Ok(())
}

fn millis(agent: &Agent) -> f64 {
    agent.start.as_secs_f64() * 1000.0
}
