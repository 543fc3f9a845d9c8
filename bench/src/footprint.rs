//! Memory with fifty connections and fifty bridges, and CPU while they are idle.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::Stage;
use crate::agent::Agent;
use crate::home::{Home, RULES};
use crate::process::{cpu_time, memory};
use crate::report::{heading, row, target};
use crate::upstream::Server;

const IDLE_TIME: Duration = Duration::from_secs(10);

pub fn measure(Stage { port, peers, .. }: &Stage) -> Result<()> {
    let (home, server) = (Home::new()?, Server::USUAL);
    let mut entries = vec![];
    for n in 0..10 {
        let name = format!("used-{n}");
        home.add(&name, &server.url(*port), &[])?;
        entries.push(home.attach(&name, server, RULES)?.stdio);
    }
    home.fill(50, &server.url(*port))?;
    home.run(&["broker", "stop"])?;

    let used = |agent: Result<Agent>| {
        let mut agent = agent?;
        agent.latency("read", 100, 20)?;
        Ok(agent)
    };
    let bridges = entries.iter().cycle().take(50).map(|entry| used(home.agent(entry, server)));
    let bridges = bridges.collect::<Result<Vec<_>>>()?;
    let remote = used(peers.mcp_remote(server.url(*port), server))?;
    let proxy = used(peers.mcp_proxy(&server.url(*port), server, 50))?;
    let broker = home.broker_pid()?;
    // Threads that the start has left over end after ten seconds.
    std::thread::sleep(Duration::from_secs(12));
    let before = cpu_time(broker)?;
    std::thread::sleep(IDLE_TIME);
    let spent = |(thread, time): (_, Duration)| time - before.get(&thread).copied().unwrap_or_default();
    let idle: Duration = cpu_time(broker)?.into_iter().map(spent).sum();

    let of = |agent: &Agent, field| {
        let pid = agent.wire.pid().or(agent.gateway.as_ref().map(|it| it.0.id()));
        memory(pid.context("not a process")?, field)
    };
    let figures = |field| {
        let all = bridges.iter().map(|bridge| of(bridge, field)).sum::<Result<f64>>()?;
        anyhow::Ok([of(&remote, field)?, all / 50.0, of(&proxy, field)?, memory(broker, field)?])
    };
    let (resident, proportional) = (figures("Rss")?, figures("Pss")?);
    heading("50 connections, 50 bridges", ["mcp-remote", "a bridge", "mcp-proxy", "the broker"]);
    row("resident, MiB", resident);
    row("proportional (PSS), MiB", proportional);
    target("resident, mcp-remote / a bridge", resident[0] / resident[1], 25.0..);
    target("resident, mcp-proxy / the broker", resident[2] / resident[3], 2.0..);
    target("the broker, resident MiB", resident[3], ..=20.0);
    target("the broker and all bridges, MiB of PSS", 50.0 * proportional[1] + proportional[3], ..=40.0);
    target(&format!("the broker's CPU in {IDLE_TIME:?} of idling, ms"), idle.as_secs_f64() * 1000.0, ..=0.0);
    Ok(())
}
