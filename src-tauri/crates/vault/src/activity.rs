//! The `activity` table.

use std::collections::HashMap;

use lanyard_model::activity::{Activity, ActivityFilter, ActivityHour, Outcome, Verdict};
use lanyard_model::{AgentName, ConnectionId, ConnectionName, Result, RunId, Timestamp, limits};
use rusqlite::types::{FromSqlError, Value};
use rusqlite::{Connection, OptionalExtension, Row, params, params_from_iter};
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer};

use crate::database::failure;

const HOUR_MILLIS: i64 = 3_600_000;

pub fn write(database: &mut Connection, batch: &[Activity]) -> Result<()> {
    let mut write = || {
        let transaction = database.transaction()?;
        // An outcome follows its record under the same id, and touches no index.
        let mut insert = transaction.prepare_cached(
            "INSERT INTO activity VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET credential = excluded.credential, outcome = excluded.outcome,
                detail = excluded.detail, micros = excluded.micros, received_bytes = excluded.received_bytes",
        )?;
        for it in batch {
            insert.execute(params![
                it.id,
                it.at.0,
                it.agent.as_ref().map(AgentName::as_str),
                it.run.as_ref().map(RunId::as_str),
                it.connection_id.as_ref().map(ConnectionId::as_str),
                it.connection.as_ref().map(ConnectionName::as_str),
                it.host,
                it.credential,
                it.method,
                it.tool,
                word(it.decision),
                it.rule,
                word(it.outcome),
                it.detail,
                it.micros.cast_signed(),
                it.sent_bytes.cast_signed(),
                it.received_bytes.cast_signed(),
                it.arguments,
                it.arguments_cut,
            ])?;
        }
        drop(insert);
        tally(&transaction, batch)?;
        transaction.commit()
    };
    write().map_err(failure)
}

fn tally(database: &Connection, batch: &[Activity]) -> rusqlite::Result<()> {
    let mut tallies = HashMap::<_, i64>::new();
    for it in batch.iter().filter(|it| it.method == "tools/call" && it.outcome != Outcome::Unknown) {
        let agent = it.agent.as_ref().map_or("", AgentName::as_str);
        let id = it.connection_id.as_ref().map_or("", ConnectionId::as_str);
        let name = it.connection.as_ref().map_or("", ConnectionName::as_str);
        *tallies.entry((hour_of(it.at), agent, id, name, it.decision, it.outcome)).or_default() += 1;
    }
    let add = "INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET calls = calls + excluded.calls";
    tallies.into_iter().try_for_each(|((hour, agent, id, name, decision, outcome), calls)| {
        let row = params![hour.0, agent, id, name, word(decision), word(outcome), calls];
        database.prepare_cached(add)?.execute(row).map(drop)
    })
}

fn hour_of(time: Timestamp) -> Timestamp {
    Timestamp(time.0 / HOUR_MILLIS * HOUR_MILLIS)
}

pub fn last_id(database: &Connection) -> Result<i64> {
    database.query_row("SELECT coalesce(max(id), 0) FROM activity", [], |row| row.get(0)).map_err(failure)
}

/// Ids rise with time, so this reads only the rows that it deletes.
pub fn prune(database: &Connection, before: Timestamp) -> Result<()> {
    let delete =
        "DELETE FROM activity WHERE id < coalesce((SELECT min(id) FROM activity WHERE at >= ?), 1 << 62)";
    database.execute(delete, [before.0]).map_err(failure)?;
    database.execute("DELETE FROM tallies WHERE at < ?", [hour_of(before).0]).map(drop).map_err(failure)
}

pub fn page(database: &Connection, filter: &ActivityFilter) -> Result<Vec<Activity>> {
    let (conditions, values) = conditions(filter);
    let order = if filter.after.is_some() { "ASC" } else { "DESC" };
    let limit = filter.limit.unwrap_or(100).min(limits::ACTIVITY_PAGE);
    let select = format!("SELECT * FROM activity WHERE {conditions} ORDER BY id {order} LIMIT {limit}");
    let mut rows = rows(database, &select, values, read)?;
    rows.sort_by_key(|activity| -activity.id);
    Ok(rows)
}

/// Whole hours, from the one that `since` is in.
pub fn hours(database: &Connection, filter: &ActivityFilter) -> Result<Vec<ActivityHour>> {
    let filter =
        ActivityFilter { since: filter.since.map(hour_of), before: None, after: None, ..filter.clone() };
    let (conditions, values) = conditions(&filter);
    let source = if filter.run.is_none() && filter.search.is_none() {
        "tallies"
    } else {
        "(SELECT *, 1 AS calls FROM activity WHERE method = 'tools/call' AND outcome <> 'unknown')"
    };
    let select = format!(
        "SELECT at / {HOUR_MILLIS} * {HOUR_MILLIS}, sum(calls * (outcome = 'ok')),
            sum(calls * (outcome NOT IN ('ok', 'not_sent'))), sum(calls * (outcome = 'not_sent'))
         FROM {source} WHERE {conditions} GROUP BY 1"
    );
    rows(database, &select, values, |row| {
        Ok(ActivityHour {
            from: Timestamp(row.get(0)?),
            ok: row.get(1)?,
            failed: row.get(2)?,
            not_sent: row.get(3)?,
        })
    })
}

pub fn last_uses(database: &Connection, ids: Vec<ConnectionId>) -> Result<HashMap<ConnectionId, Timestamp>> {
    let select =
        "SELECT at FROM activity WHERE connection_id = ? AND decision IN ('allowed', 'approved', 'judged')
        ORDER BY id DESC LIMIT 1";
    let mut select = database.prepare_cached(select).map_err(failure)?;
    let mut last_uses = HashMap::new();
    for id in ids {
        let at = select.query_row([id.as_str()], |row| row.get(0)).optional().map_err(failure)?;
        last_uses.extend(at.map(|at| (id, Timestamp(at))));
    }
    Ok(last_uses)
}

fn rows<T>(
    database: &Connection,
    select: &str,
    values: Vec<Value>,
    read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    let mut select = database.prepare(select).map_err(failure)?;
    select.query_map(params_from_iter(values), read).and_then(Iterator::collect).map_err(failure)
}

/// Only fixed text goes into the query. Every value is bound.
fn conditions(filter: &ActivityFilter) -> (String, Vec<Value>) {
    let text = |text: &str| Value::Text(text.into());
    let is_id = filter.connection.as_ref().is_some_and(|it| it.parse::<ConnectionId>().is_ok());
    // SQLite uses a partial index only for a query that repeats its condition.
    let decision = match filter.decision {
        Some(Verdict::Allowed) => "decision = ?",
        _ => "decision = ? AND decision <> 'allowed'",
    };
    let outcome = match filter.outcome {
        Some(Outcome::Ok | Outcome::Unknown) => "outcome = ?",
        _ => "outcome = ? AND outcome NOT IN ('ok', 'unknown')",
    };
    // A run has the fewest rows, and SQLite cannot know that. A `+` keeps it from a column's own index.
    let by_run = if filter.run.is_some() { "+" } else { "" };
    let (agent, id) = (format!("{by_run}agent = ?"), format!("{by_run}connection_id = ?"));
    let all = [
        (agent.as_str(), filter.agent.as_ref().map(|agent| text(agent.as_str()))),
        (if is_id { id.as_str() } else { "connection = ?" }, filter.connection.as_deref().map(text)),
        ("run = ?", filter.run.as_ref().map(|run| text(run.as_str()))),
        (decision, filter.decision.map(word)),
        (outcome, filter.outcome.map(word)),
        ("instr(lower(concat_ws(' ', method, tool)), lower(?))", filter.search.as_deref().map(text)),
        ("decision <> ?", filter.calls_only.then(|| text("housekeeping"))),
        ("at >= ?", filter.since.map(|since| since.0.into())),
        ("id < ?", filter.before.map(Value::from)),
        ("id > ?", filter.after.map(Value::from)),
    ];
    let (mut conditions, values): (Vec<_>, Vec<_>) =
        all.into_iter().filter_map(|(condition, value)| Some((condition, value?))).unzip();
    conditions.push("TRUE");
    (conditions.join(" AND "), values)
}

fn read(row: &Row<'_>) -> rusqlite::Result<Activity> {
    let count = |column| row.get(column).map(i64::cast_unsigned);
    Ok(Activity {
        id: row.get("id")?,
        at: Timestamp(row.get("at")?),
        agent: parsed(row, "agent")?,
        run: parsed(row, "run")?,
        connection_id: parsed(row, "connection_id")?,
        connection: parsed(row, "connection")?,
        host: row.get("host")?,
        credential: row.get("credential")?,
        method: row.get("method")?,
        tool: row.get("tool")?,
        decision: parsed(row, "decision")?.unwrap_or_default(),
        rule: row.get("rule")?,
        outcome: parsed(row, "outcome")?.unwrap_or_default(),
        detail: row.get("detail")?,
        micros: count("micros")?,
        sent_bytes: count("sent_bytes")?,
        received_bytes: count("received_bytes")?,
        arguments: row.get("arguments")?,
        arguments_cut: row.get("arguments_cut")?,
    })
}

/// An enum, spelled as the API spells it.
fn word(variant: impl Serialize) -> Value {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(word)) => Value::Text(word),
        _ => Value::Null,
    }
}

fn parsed<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<Option<T>> {
    let parse = |text: String| T::deserialize(text.into_deserializer());
    let value = row.get::<_, Option<String>>(column)?.map(parse).transpose();
    value.map_err(|cause: serde::de::value::Error| FromSqlError::Other(cause.into()).into())
}
