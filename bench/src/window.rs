//! The real window on the large home: its first paint, and each page and filter.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::Stage;
use crate::grown::{FILTERS, Grown, SELDOM};
use crate::process::built;
use crate::report::{compare, heading, rounds, row, target};
use crate::screen::{Screen, Window};

const ROWS: &str = "[role=rowgroup] > [role=row]";
const CONNECTIONS: &str = "main li:has(.name)";

pub fn measure(stage: &Stage) -> Result<()> {
    let large = stage.large()?;
    let screen = Screen::new(&large.home)?;
    let (empty, desktop) = (built("examples/empty-window")?, built("lanyard-desktop")?);

    // What the driver has found right is what a start without a driver must paint.
    let picture = |program: &Path, shows| {
        let window = screen.drive(program)?;
        window.step("", None, &[shows])?;
        std::thread::sleep(Duration::from_secs(3));
        screen.picture()
    };
    let mut starts = [
        (&empty, picture(&empty, ("h1", "Empty"))?),
        (&desktop, picture(&desktop, (CONNECTIONS, "Active"))?),
    ];
    let times = compare(&mut starts, |(program, picture)| screen.time_to_paint(program, picture))?;
    heading("with the broker up", ["empty window", "Lanyard"]);
    row("start to first paint, ms", times);
    target("first paint, Lanyard / empty", times[1] / times[0], ..=1.3);

    let window = screen.drive(&desktop)?;
    window.step("", None, &[(CONNECTIONS, "Active")])?;
    pages(&window, large)?;
    tools(&window, large)?;
    activity(&window, large)
}

fn pages(window: &Window, large: &Grown) -> Result<()> {
    let (name, calls) = (large.server.name(), large.count(&[])?);
    let calls = chart_text(calls);
    let tour: [(_, _, &[_]); 12] = [
        ("Agents", None, &[("tbody tr:nth-child(2) th", "agent-2"), ("tbody tr:nth-child(2)", "Ask before")]),
        ("Approvals", None, &[("main h2", "Nothing is waiting")]),
        ("Activity", None, &[(ROWS, "-"), ("figcaption strong", &calls)]),
        ("Settings", None, &[("[aria-label=Profile]", "Email")]),
        ("Connections", None, &[(CONNECTIONS, "Active")]),
        ("Search connections", Some("handshake-json"), &[(CONNECTIONS, &name)]),
        (&name, None, &[("h1", &name), ("[aria-label=Agents] ul", "agent-1")]),
        ("Tools", None, &[("[role=rowgroup]", "broken")]),
        ("Rules", None, &[("[aria-label=Rules] ul", "secret-")]),
        ("Resources", None, &[("[aria-label=Resources] ul", "offers none")]),
        ("Who is asking", None, &[("[aria-label=Headers]", "Save headers")]),
        // A tab has the name of a page, and comes later.
        ("Activity", None, &[(ROWS, &name)]),
    ];
    let times: [f64; 12] = rounds(|| {
        let mut times = [0.0; 12];
        for (time, (control, value, shows)) in times.iter_mut().zip(tour) {
            *time = window.step(control, value, shows)?;
        }
        Ok(times)
    })?;
    println!("\nthe pages, and then the tabs of the connection with {} tools", large.server.tools);
    for ((control, ..), time) in tour.into_iter().zip(times) {
        target(&format!("{control}, ms"), time, ..100.0);
    }
    Ok(())
}

fn tools(window: &Window, large: &Grown) -> Result<()> {
    println!("\nfilters of Tools");
    let all = [("[role=rowgroup]", "broken"), ("[role=rowgroup] > :nth-child(2)", "Connection")];
    window.step("Tools", None, &all)?;
    let rare = format!("tool_{}", large.server.tools - 5);
    let tools = "[role=row] > .tool";
    for (value, shows) in
        [("tool_1", (tools, "tool_1")), (&rare, (tools, &rare)), ("nowhere", (".empty", "No tool"))]
    {
        filter(window, "Search tools", value, &[shows], &all)?;
    }
    filter(window, "Policies of", SELDOM, &[("[role=rowgroup] > :nth-child(2)", "Agent")], &all)
}

fn activity(window: &Window, large: &Grown) -> Result<()> {
    println!("\nfilters of Activity, with its chart");
    let calls = chart_text(large.count(&[])?);
    let all = [(ROWS, "-"), ("figcaption strong", calls.as_str())];
    window.step("Approvals", None, &[("h1", "Approvals")])?;
    window.step("Activity", None, &all)?;
    for (flag, value, word) in FILTERS {
        let calls = chart_text(large.count(&[&format!("--{flag}"), value])?);
        let rows = if word.is_empty() { (".empty", "Nothing matches") } else { (ROWS, word) };
        let control = match flag {
            "search" => "Search tools and methods".into(),
            _ => flag[..1].to_uppercase() + &flag[1..],
        };
        filter(window, &control, value, &[rows, ("figcaption strong", &calls)], &all)?;
    }
    Ok(())
}

/// Sets a filter and clears it again.
fn filter(
    window: &Window,
    control: &str,
    value: &str,
    shows: &[(&str, &str)],
    all: &[(&str, &str)],
) -> Result<()> {
    let [set, cleared] =
        rounds(|| Ok([window.step(control, Some(value), shows)?, window.step(control, Some(""), all)?]))?;
    target(&format!("{control} `{value}` (cleared in {cleared:.0}), ms"), set, ..100.0);
    Ok(())
}

/// A pattern for the chart's count, such as `12,345 calls`.
fn chart_text(calls: usize) -> String {
    fn grouped(n: usize) -> String {
        if n < 1000 { n.to_string() } else { format!("{},{:03}", grouped(n / 1000), n % 1000) }
    }
    format!("^{} call", grouped(calls))
}
