//! A home with many connections, tools and rules, whose activity comes from real calls.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::agent::Agent;
use crate::home::{Home, RULES};
use crate::process::{descriptors, memory};
use crate::upstream::{NAMED_TOOLS, Server};
use crate::wire::Entry;

/// A flag of `lanyard log`, its value, and a word in each row that it finds. The last finds none.
pub const FILTERS: [(&str, &str, &str); 9] = [
    ("agent", "agent-3", "agent-3"),
    ("agent", SELDOM, SELDOM),
    ("connection", "stateless-json-50", "stateless-json-50"),
    ("decision", "denied", "denied"),
    ("outcome", "error", "error"),
    ("search", "tool_1", "tool_1"),
    ("search", "broken", "broken"),
    ("search", "leak", "leak"),
    ("search", "nowhere", ""),
];

/// It calls only at the very start, as `leak` is called only then, so their rows are the oldest.
/// It alone has a policy of its own.
pub const SELDOM: &str = "seldom";
const AGENTS: [&str; 5] = ["agent-1", "agent-2", "agent-3", "agent-4", "agent-5"];
/// In each tenth of the large home's calls, every agent has one run on each connection that is used.
const RUNS_IN_A_TENTH: usize = 20;

pub struct Grown {
    pub home: Home,
    /// The one with the most tools.
    pub server: Server,
    pub connections: usize,
    pub calls: usize,
    /// The broker's resident MiB and open descriptors, after each tenth of the large home's calls.
    pub footprints: Vec<[f64; 2]>,
    entry: Entry,
}

impl Grown {
    /// Ten tenths are 200 connections, one of them with 2,000 tools and 200 rules, and a million calls.
    pub fn new(port: u16, tenths: usize) -> Result<Self> {
        let all_calls =
            std::env::var("CALLS").map_or(Ok(1_000_000), |it| it.parse::<usize>()).context("CALLS")?;
        let calls_in_a_run = (all_calls / 10 / RUNS_IN_A_TENTH).max(10);
        let (home, connections) = (Home::new()?, 20 * tenths);
        let mut used = Server::kinds().map(|server| (server, RULES));
        used[0] = (Server { tools: 200 * tenths, ..Server::USUAL }, 20 * tenths);
        let mut entries = vec![];
        for (server, rules) in used {
            entries.push(home.lend(server, port, rules)?.stdio);
        }
        home.fill(connections, &Server { tools: 10, ..Server::USUAL }.url(port))?;
        let names = used.map(|(server, _)| server.name());
        for agent in AGENTS.into_iter().chain([SELDOM]) {
            home.run(&[&["attach", "--agent", agent], &names.each_ref().map(String::as_str)[..]].concat())?;
        }
        let start = |agent, server: Server| home.agent(&home.entry(&server.name(), agent, &[])?, server);
        let server = used[0].0;
        home.run(&["policy", "set", &names[0], "write", "ask", "--agent", SELDOM])?;
        start(SELDOM, server)?.latency("read", 100, 3)?;

        let (broker, mut footprints) = (home.broker_pid()?, vec![]);
        for _ in 0..tenths {
            for (agent, (server, rules)) in
                AGENTS.iter().cycle().zip(used.iter().cycle()).take(RUNS_IN_A_TENTH)
            {
                work(&mut start(agent, *server)?, *server, *rules, calls_in_a_run)?;
            }
            // The last run ends, and its records are written.
            std::thread::sleep(Duration::from_secs(1));
            footprints.push([memory(broker, "Rss")?, descriptors(broker)?]);
        }
        let calls = tenths * RUNS_IN_A_TENTH * calls_in_a_run;
        let grown = Self { home, server, connections, calls, footprints, entry: entries.swap_remove(0) };
        let recorded = grown.count(&[])?;
        ensure!(recorded >= calls, "{recorded} of {calls} calls were recorded");
        Ok(grown)
    }

    pub fn agent(&self) -> Result<Agent> {
        self.home.agent(&self.entry, self.server)
    }

    /// How many recorded calls match these flags.
    pub fn count(&self, flags: &[&str]) -> Result<usize> {
        let hours = self.home.run(&[&["log", "--hours"], flags].concat())?;
        let hours = hours.as_array().context("not a list")?.iter();
        let counts = hours.flat_map(|hour| ["ok", "failed", "not_sent"].map(|kind| hour[kind].as_u64()));
        Ok(counts.sum::<Option<u64>>().context("not a count")? as usize)
    }
}

/// One call is denied, one fails, one in fifty writes, and the rest go round the tools that no rule names.
fn work(agent: &mut Agent, server: Server, rules: usize, calls: usize) -> Result<()> {
    agent.call_in_vain("tool_2", "secret-2", "policy denies")?;
    agent.call_in_vain("broken", "", "It is broken")?;
    let numbers = (rules..server.tools - NAMED_TOOLS.len()).cycle();
    let tool = |(call, number)| if call % 50 == 0 { "write".into() } else { format!("tool_{number}") };
    agent.call_each((2..calls).zip(numbers).map(tool)).map(drop)
}
