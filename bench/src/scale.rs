//! Ten times the connections, tools and rules, and the CLI at that size.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::Stage;
use crate::home::Home;
use crate::report::{compare, heading, row, target};
use crate::upstream::Server;

pub fn measure(Stage { port, .. }: &Stage) -> Result<()> {
    let sized = |times: usize| {
        let (home, server) = (Home::new()?, Server { tools: 50 * times, ..Server::USUAL });
        let lent = home.lend(server, *port, 20 * times)?;
        home.fill(20 * times, &Server { tools: 10, ..server }.url(*port))?;
        anyhow::Ok((home.agent(&lent.stdio, server)?, home, server))
    };
    let ((small, _small_home, _), (large, home, server)) = (sized(1)?, sized(10)?);
    let mut agents = [small, large];
    let times = compare(&mut agents, |agent| agent.latency("read", 100, 1000))?;
    heading("connections, tools, rules", ["20, 50, 20", "200, 500, 200"]);
    row("a read by stdio, µs", times);
    row("calls/s, 16 in flight", compare(&mut agents, |agent| agent.throughput(5000))?);
    target("a read, large / small", times[1] / times[0], ..=1.1);

    let name = server.name();
    let times = compare(&mut [&["list"][..], &["tools", &name], &["log"]], |args| {
        let began = Instant::now();
        let printed = home.print(args, "")?;
        let time = began.elapsed();
        ensure!(String::from_utf8(printed)?.lines().count() > 10, "`{}` printed too little", args[0]);
        Ok(time.as_secs_f64() * 1000.0)
    })?;
    println!();
    for (command, time) in ["list", "tools", "log"].into_iter().zip(times) {
        target(&format!("`lanyard {command}` in the large home, ms"), time, ..20.0);
    }
    Ok(())
}
