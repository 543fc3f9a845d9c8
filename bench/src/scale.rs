//! Ten times the connections, tools, rules and activity, and the CLI at that size.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::Stage;
use crate::grown::{FILTERS, Grown};
use crate::report::{compare, heading, rounds, row, target};
use crate::upstream::Server;

pub fn measure(stage: &Stage) -> Result<()> {
    let homes @ [_, large] = [&Grown::new(stage.port, 1)?, stage.large()?];
    let [first, last] = [large.footprints[0], large.footprints[9]];
    heading("the broker, after calls", [&(large.calls / 10).to_string(), &large.calls.to_string()]);
    row("resident, MiB", [first[0], last[0]]);
    row("open descriptors", [first[1], last[1]]);
    target("resident, last / first", last[0] / first[0], ..=1.1);
    target("descriptors, last / first", last[1] / first[1], ..=1.1);

    // Before the next calls, whose rows would be the first that a filter meets.
    commands(large)?;

    let mut agents = [homes[0].agent()?, large.agent()?];
    heading("two homes", ["small", "large"]);
    row("connections", homes.map(|it| it.connections as f64));
    row("tools of the one that is called", homes.map(|it| it.server.tools as f64));
    row("calls in the activity", homes.map(|it| it.calls as f64));
    let [reads, writes] = ["read", "write"].map(|tool| compare(&mut agents, |it| it.latency(tool, 100, 500)));
    let (reads, writes) = (reads?, writes?);
    row("a read by stdio, µs", reads);
    row("a write by stdio, µs", writes);
    row("calls/s, 16 in flight", compare(&mut agents, |agent| agent.throughput(2000))?);
    target("a read, large / small", reads[1] / reads[0], ..=1.1);
    target("a write, large / small", writes[1] / writes[0], ..=1.1);
    Ok(())
}

fn commands(large: &Grown) -> Result<()> {
    // `least` lines of the output must have `word`. With no word, there must be no table.
    let time = |command: &str, word: &str, least: usize| {
        let [time] = rounds(|| {
            let began = Instant::now();
            let printed = large.home.print(&command.split(' ').collect::<Vec<_>>(), "")?;
            let time = began.elapsed();
            let printed = String::from_utf8(printed)?;
            let found = printed.lines().filter(|line| line.contains(word)).count();
            ensure!(if word.is_empty() { found <= 1 } else { found >= least }, "`{command}`: {printed:.600}");
            Ok([time.as_secs_f64() * 1000.0])
        })?;
        target(&format!("`lanyard {command}`, ms"), time, ..20.0);
        Ok(())
    };
    println!("\nthe large home's commands");
    time("list", "active", large.connections)?;
    for server in [Server { streams: true, ..Server::USUAL }, large.server] {
        time(&format!("tools {}", server.name()), "allow", server.tools * 4 / 5)?;
    }
    time("log", "agent-", 50)?;
    FILTERS.into_iter().try_for_each(|(flag, value, word)| time(&format!("log --{flag} {value}"), word, 1))
}
