//! What a call costs.

use anyhow::Result;

use crate::Stage;
use crate::agent::Agent;
use crate::home::RULES;
use crate::report::{compare, heading, rounds, row, target};
use crate::upstream::{SIZES, Server};

const CONTENDERS: [&str; 5] = ["direct", "nginx", "Lanyard HTTP", "mcp-remote", "Lanyard stdio"];

pub fn small(stage: &Stage) -> Result<()> {
    for (is_stateless, streams) in [(false, false), (false, true), (true, false), (true, true)] {
        let server = Server { is_stateless, streams, ..Server::USUAL };
        let mut agents = contenders(stage, server)?;
        heading(&server.name(), CONTENDERS);
        // It comes first because it also gives Node's compiler the time to do its best.
        let rates = compare(&mut agents, |agent| agent.throughput(1000))?;
        let [direct, nginx, http, remote, stdio, http_write, stdio_write] = rounds(|| {
            let mut time = |n: usize, tool| agents[n].latency(tool, 100, 300);
            let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|n| time(n, "read"));
            Ok([a?, b?, c?, d?, e?, time(2, "write")?, time(4, "write")?])
        })?;
        row("a read, µs", [direct, nginx, http, remote, stdio]);
        row("added, µs", [direct, nginx, http, remote, stdio].map(|time| time - direct));
        row("calls/s, 16 in flight", rates);
        println!(
            "  an allowed write adds {:.0} µs by HTTP, {:.0} µs by stdio",
            http_write - direct,
            stdio_write - direct
        );
        let added = |one: f64, other: f64| (one - direct) / (other - direct);
        target("added latency, mcp-remote / stdio", added(remote, stdio), 13.0..);
        target("throughput, stdio / mcp-remote", rates[4] / rates[3], 12.0..);
        target("added latency, HTTP / nginx", added(http, nginx), ..=1.15);
        target("throughput, HTTP / nginx", rates[2] / rates[1], 0.6..);
        target("added latency by stdio, write / read", added(stdio_write, stdio), ..=2.0);
        target("added latency by HTTP, write / read", added(http_write, http), ..=2.0);
    }
    Ok(())
}

pub fn sizes(stage: &Stage) -> Result<()> {
    for streams in [false, true] {
        let server = Server { streams, ..Server::USUAL };
        let mut agents = contenders(stage, server)?;
        heading(&server.name(), CONTENDERS);
        for (size, count) in SIZES.into_iter().zip([100, 100, 9, 1]) {
            let times = compare(&mut agents, |agent| Ok(agent.latency("read", size, count)? / 1000.0))?;
            row(&format!("{size} bytes, ms"), times);
            if size == 1 << 20 {
                let [_, nginx, http, remote, stdio] = times;
                target("1 MiB, mcp-remote / stdio", remote / stdio, 3.0..);
                target("1 MiB, HTTP / nginx", http / nginx, ..=2.0);
            }
        }
    }
    Ok(())
}

fn contenders(Stage { port, peers, home }: &Stage, server: Server) -> Result<[Agent; 5]> {
    let lent = home.lend(server, *port, RULES)?;
    Ok([
        peers.direct(server.url(*port), server)?,
        peers.nginx(server)?,
        home.agent(&lent.http, server)?,
        peers.mcp_remote(server.url(*port), server)?,
        home.agent(&lent.stdio, server)?,
    ])
}
