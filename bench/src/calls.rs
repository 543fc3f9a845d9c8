//! What a call costs.

use anyhow::Result;

use crate::Stage;
use crate::agent::Agent;
use crate::home::RULES;
use crate::report::{compare, heading, rounds, row, target};
use crate::upstream::{LARGE, SIZES, Server};

const CONTENDERS: [&str; 6] = ["direct", "nginx", "mcp-proxy", "Lanyard HTTP", "mcp-remote", "Lanyard stdio"];
const PROXY: usize = 2;

pub fn small(stage: &Stage) -> Result<()> {
    for server in Server::kinds() {
        let mut agents = contenders(stage, server)?;
        heading(&server.name(), CONTENDERS);
        // It comes first because it also gives Node's compiler the time to do its best.
        let rates = compare(&mut agents, |agent| if_there(agent, |it| it.throughput(1000)))?;
        let [reads @ .., http_write, stdio_write] = rounds(|| {
            let mut time = |n: usize, tool| if_there(&mut agents[n], |it| it.latency(tool, 100, 300));
            let [a, b, c, d, e, f] = [0, 1, 2, 3, 4, 5].map(|n| time(n, "read"));
            Ok([a?, b?, c?, d?, e?, f?, time(3, "write")?, time(5, "write")?])
        })?;
        let added @ [_, nginx, _, http, remote, stdio] = reads.map(|time| time - reads[0]);
        let (http_write, stdio_write) = (http_write - reads[0], stdio_write - reads[0]);
        row("a read, µs", reads);
        row("added, µs", added);
        row("calls/s, 16 in flight", rates);
        println!("  an allowed write adds {http_write:.0} µs by HTTP, {stdio_write:.0} µs by stdio");
        target("added latency, mcp-remote / stdio", remote / stdio, 13.0..);
        target("throughput, stdio / mcp-remote", rates[5] / rates[4], 12.0..);
        target("added latency, HTTP / nginx", http / nginx, ..=1.15);
        target("throughput, HTTP / nginx", rates[3] / rates[1], 0.6..);
        target("added latency by stdio, write / read", stdio_write / stdio, ..=2.0);
        target("added latency by HTTP, write / read", http_write / http, ..=2.0);
        against_the_best("added latency", added);
        against_the_best("time a call with 16 in flight", rates.map(f64::recip));
    }
    Ok(())
}

pub fn sizes(stage: &Stage) -> Result<()> {
    for server in Server::kinds() {
        let mut agents = contenders(stage, server)?;
        heading(&server.name(), CONTENDERS);
        let arguments =
            compare(&mut agents, |agent| if_there(agent, |it| Ok(it.large_argument_latency(9)? / 1e3)))?;
        row(&format!("an argument of {LARGE} bytes, ms"), arguments);
        against_the_best("a 1 MiB argument", arguments);
        for (size, count) in SIZES.into_iter().zip([100, 100, 9, 1]) {
            // It refuses a message of more than 16 MiB.
            agents[PROXY].take_if(|_| size >= 16 << 20);
            let times = compare(&mut agents, |agent| {
                if_there(agent, |it| Ok(it.latency("read", size, count)? / 1e3))
            })?;
            row(&format!("a result of {size} bytes, ms"), times);
            if size == LARGE {
                let [_, nginx, _, http, remote, stdio] = times;
                target("1 MiB, mcp-remote / stdio", remote / stdio, 3.0..);
                target("1 MiB, HTTP / nginx", http / nginx, ..=2.0);
                against_the_best("a 1 MiB result", times);
            }
        }
    }
    Ok(())
}

fn contenders(Stage { port, peers, home, .. }: &Stage, server: Server) -> Result<[Option<Agent>; 6]> {
    let (lent, url) = (home.lend(server, *port, RULES)?, server.url(*port));
    Ok([
        Some(peers.direct(url.clone(), server)?),
        Some(peers.nginx(server)?),
        (!server.is_stateless).then(|| peers.mcp_proxy(&url, server, 1)).transpose()?,
        Some(home.agent(&lent.http, server)?),
        Some(peers.mcp_remote(url, server)?),
        Some(home.agent(&lent.stdio, server)?),
    ])
}

fn if_there(agent: &mut Option<Agent>, measure: impl Fn(&mut Agent) -> Result<f64>) -> Result<f64> {
    agent.as_mut().map_or(Ok(f64::NAN), measure)
}

/// nginx is no bridge: it knows nothing of MCP.
fn against_the_best(what: &str, [_, _, proxy, http, remote, stdio]: [f64; 6]) {
    for (way, cost) in [("HTTP", http), ("stdio", stdio)] {
        target(&format!("{what}, the best other bridge / {way}"), proxy.min(remote) / cost, 2.0..);
    }
}
