//! `log`: the activity, paged, followed or exported.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use lanyard_model::activity::{Activity, ActivityFilter, ActivityHour, Outcome, Verdict};
use lanyard_model::api::Event;
use lanyard_model::limits::ACTIVITY_PAGE;
use lanyard_model::{AgentName, Result, RunId, Timestamp};

use super::examples;
use crate::input;
use crate::output::{BAD, DIM, GOOD, Text, WARN, note, print, print_bytes, time, word};
use crate::owner::{Owner, query};

#[derive(Args)]
#[command(after_help = examples(&[
    "log --agent codex --since 2h",
    "log --follow --calls-only",
    "log --decision denied --json",
    "log --export csv > activity.csv",
]))]
pub struct Log {
    /// Only this agent's
    #[arg(long)]
    agent: Option<AgentName>,
    /// Only this connection's
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
    /// Only this run's
    #[arg(long, value_name = "ID")]
    run: Option<RunId>,
    /// Only those with this decision
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(DECISIONS).try_map(input::variant::<Verdict>))]
    decision: Option<Verdict>,
    /// Only those with this outcome
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(OUTCOMES).try_map(input::variant::<Outcome>))]
    outcome: Option<Outcome>,
    /// Only those with this text in the tool's name or the method
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Leave out Lanyard's own requests
    #[arg(long)]
    calls_only: bool,
    /// Only since a time ago, such as 2h, or a date, such as 2027-01-31 or '2027-01-31 14:00'
    #[arg(long, value_name = "WHEN", value_parser = since)]
    since: Option<Timestamp>,
    /// Only ids below this one: the page before
    #[arg(long, value_name = "ID", conflicts_with = "follow")]
    before: Option<i64>,
    /// Only ids above this one: the page after
    #[arg(long, value_name = "ID")]
    after: Option<i64>,
    /// At most this many [default: 100, or all for an export]. A table ends with the newest, and JSON starts with it
    #[arg(long, short = 'n', value_name = "COUNT")]
    limit: Option<u32>,
    /// Go on to print each request as it ends. With --json, one object a line
    #[arg(long, short, group = "form")]
    follow: bool,
    /// Write a file to standard output, newest first
    #[arg(long, group = "form", value_name = "FORMAT", ignore_case = true)]
    export: Option<Format>,
    /// Count tool calls by the hour, for the last day unless --since is given
    #[arg(long, group = "form")]
    hours: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Jsonl,
    Csv,
}

const DECISIONS: [&str; 8] =
    ["allowed", "approved", "judged", "housekeeping", "denied", "unanswered", "paused", "refused"];
const OUTCOMES: [&str; 6] = ["ok", "error", "failed", "cancelled", "not_sent", "unknown"];
const HEADING: [&str; 9] =
    ["ID", "TIME", "AGENT", "CONNECTION", "REQUEST", "DECISION", "OUTCOME", "TOOK", "RULE"];

impl Log {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let filter = ActivityFilter {
            agent: self.agent,
            connection: self.connection,
            run: self.run,
            decision: self.decision,
            outcome: self.outcome,
            search: self.search,
            calls_only: self.calls_only,
            since: self.since,
            before: self.before,
            after: self.after,
            limit: self.limit,
        };
        match self.export {
            Some(Format::Jsonl) => return export(owner, &query("/api/activity/jsonl", &filter)).await,
            Some(Format::Csv) => return export(owner, &query("/api/activity/csv", &filter)).await,
            None if self.follow => return follow(owner, filter).await,
            None if self.hours => return hours(owner, &filter).await,
            None => {}
        }
        let limit = self.limit.unwrap_or(100);
        let rows = read(owner, filter, limit).await?;
        owner.out.show(&rows, |rows| table(rows.iter().rev()))?;
        match rows.last() {
            _ if owner.out.json => {}
            None => note(Text::new("There is no such activity.")),
            Some(oldest) if rows.len() == limit as usize && self.after.is_none() => {
                note(Text::styled(DIM, format_args!("For older activity, add --before {}.", oldest.id)));
            }
            Some(_) => {}
        }
        Ok(())
    }
}

pub fn table<'a>(rows: impl Iterator<Item = &'a Activity>) -> Text {
    Text::table(HEADING, rows.map(row))
}

/// Newest first, over as many pages as it takes.
async fn read(owner: &Owner, mut filter: ActivityFilter, mut wanted: u32) -> Result<Vec<Activity>> {
    let mut rows = vec![];
    while wanted > 0 {
        let size = wanted.min(ACTIVITY_PAGE);
        filter.limit = Some(size);
        let page: Vec<Activity> = owner.get(&query("/api/activity", &filter)).await?;
        wanted = if page.len() < size as usize { 0 } else { wanted - size };
        if filter.after.is_some() {
            filter.after = page.first().map(|row| row.id);
            rows.splice(..0, page);
        } else {
            filter.before = page.last().map(|row| row.id);
            rows.extend(page);
        }
    }
    Ok(rows)
}

/// A call that may write is recorded before it is sent. It is held back until its outcome is known, so that
/// each request is printed once.
async fn follow(owner: &Owner, filter: ActivityFilter) -> Result<()> {
    let mut events = owner.events().await?;
    let wanted = filter.outcome;
    let show = |rows: &[Activity]| {
        let rows = rows.iter().rev().filter(|row| wanted.is_none_or(|outcome| row.outcome == outcome));
        print(&if owner.out.json {
            Text::lines(rows.map(Text::json_line))
        } else {
            Text::columns(rows.map(row))
        })
    };
    // The outcome is matched here, since a running call has yet to get its own.
    let any = ActivityFilter { outcome: None, ..filter.clone() };
    let mut newest =
        read(owner, ActivityFilter { after: None, ..any.clone() }, 1).await?.first().map_or(0, |row| row.id);
    let earlier = ActivityFilter { before: Some(newest + 1), ..filter };
    let holds_back = wanted != Some(Outcome::Unknown);
    let mut running = if holds_back { still_running(owner, &earlier).await? } else { BTreeSet::new() };
    let limit = earlier.limit.unwrap_or(if earlier.after.is_some() { u32::MAX } else { 20 });
    let mut rows = read(owner, earlier, limit).await?;
    rows.retain(|row| !running.contains(&row.id));
    show(&rows)?;
    loop {
        if !matches!(events.next().await?, Event::Activity) {
            continue;
        }
        let mut rows = read(owner, ActivityFilter { after: Some(newest), ..any.clone() }, u32::MAX).await?;
        newest = rows.first().map_or(newest, |row| row.id);
        for id in std::mem::take(&mut running).into_iter().rev() {
            rows.extend(
                read(owner, ActivityFilter { after: Some(id - 1), before: Some(id + 1), ..any.clone() }, 1)
                    .await?,
            );
        }
        running = rows
            .extract_if(.., |row| holds_back && row.outcome == Outcome::Unknown)
            .map(|row| row.id)
            .collect();
        show(&rows)?;
    }
}

/// A call with no outcome from before this broker started was cut off, and will never have one.
async fn still_running(owner: &Owner, filter: &ActivityFilter) -> Result<BTreeSet<i64>> {
    let since = filter.since.max(Some(owner.client().status().await?.started_at));
    let unended = ActivityFilter { outcome: Some(Outcome::Unknown), since, ..filter.clone() };
    Ok(read(owner, unended, u32::MAX).await?.iter().map(|row| row.id).collect())
}

async fn export(owner: &Owner, route: &str) -> Result<()> {
    let mut body = owner.download(route).await?;
    let mut for_terminal = io::stdout().is_terminal().then(Vec::new);
    while let Some(chunk) = body.chunk().await? {
        match &mut for_terminal {
            Some(whole) => whole.extend(chunk),
            None => print_bytes(&chunk)?,
        }
    }
    print(&Text::block(input::without_mark(&String::from_utf8_lossy(&for_terminal.unwrap_or_default()))))
}

async fn hours(owner: &Owner, filter: &ActivityFilter) -> Result<()> {
    let hours: Vec<ActivityHour> = owner.get(&query("/api/activity/hours", filter)).await?;
    owner.out.list(&hours, "There were no calls.", ["FROM", "OK", "FAILED", "NOT SENT"], |it| {
        [Text::new(time(it.from)), Text::new(it.ok), Text::new(it.failed), Text::new(it.not_sent)]
    })
}

fn row(it: &Activity) -> [Text; 9] {
    let decision = match it.decision {
        Verdict::Allowed | Verdict::Approved | Verdict::Judged => GOOD,
        Verdict::Housekeeping => DIM,
        Verdict::Unanswered | Verdict::Paused => WARN,
        Verdict::Denied | Verdict::Refused => BAD,
    };
    let outcome = match it.outcome {
        Outcome::Ok => GOOD,
        Outcome::Error | Outcome::Failed => BAD,
        Outcome::Cancelled | Outcome::NotSent | Outcome::Unknown => DIM,
    };
    let request = match &it.tool {
        Some(tool) if it.method == "tools/call" => tool.clone(),
        Some(subject) => format!("{} {subject}", it.method),
        None => it.method.clone(),
    };
    let detail = it.detail.as_ref().map(|detail| Text::styled(DIM, format_args!(": {detail}")));
    [
        Text::styled(DIM, it.id),
        Text::new(time(it.at)),
        Text::maybe(it.agent.as_ref()),
        Text::new(it.connection.as_ref().map_or(it.host.as_str(), |name| name.as_str())),
        Text::new(lanyard_model::excerpt(&request)),
        Text::styled(decision, word(it.decision)),
        Text::styled(outcome, word(it.outcome)),
        Text::maybe((it.outcome != Outcome::NotSent).then(|| format!("{} ms", it.micros.div_ceil(1000)))),
        Text::new(&it.rule).and(detail.unwrap_or_default()),
    ]
}

/// A date with no offset is in the owner's time zone.
fn since(text: &str) -> Result<Timestamp, &'static str> {
    let local = || text.parse::<jiff::civil::DateTime>()?.to_zoned_datetime(jiff::tz::TimeZone::system());
    let date = text.parse::<jiff::Timestamp>().or_else(|_| local().map(|it| it.timestamp()));
    (date.map(|at| Timestamp(at.as_millisecond())))
        .or_else(|_| input::duration(text).map(|ago| lanyard_local::now().before(ago)))
        .map_err(|_| "give a time ago such as 2h, or a date such as 2027-01-31")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn since_takes_a_date_but_does_not_guess_at_one() {
        assert_eq!(since("1970-01-01T01:00:01+01:00"), Ok(Timestamp(1000)));
        assert_eq!(time(since("2027-01-31").unwrap()), "2027-01-31 00:00:00");
        assert_eq!(time(since("2027-01-31 14:00").unwrap()), "2027-01-31 14:00:00");
        for unclear in ["01/02/2027", "5", "yesterday", ""] {
            assert!(since(unclear).is_err(), "{unclear}");
        }
    }

    #[test]
    fn every_offered_word_is_one_of_the_models() {
        assert!(DECISIONS.iter().all(|it| input::variant::<Verdict>(it.to_uppercase()).is_ok()));
        assert!(OUTCOMES.iter().all(|it| input::variant::<Outcome>(it.to_uppercase()).is_ok()));
    }
}
