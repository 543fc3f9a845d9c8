//! Reading the activity. Only fixed text goes into a query, and every value is bound.

use std::collections::HashMap;

use lanyard_model::activity::{Activity, ActivityFilter, ActivityHour};
use lanyard_model::{ConnectionId, Result, Timestamp, limits};
use rusqlite::types::{FromSqlError, Value};
use rusqlite::{Connection, OptionalExtension, Row, params_from_iter};
use serde::de::{DeserializeOwned, IntoDeserializer};

use super::{HOUR_MILLIS, hour_of, word};
use crate::database::failure;

/// SQL with one `?`, and its value if the filter has one.
type Condition = (&'static str, Option<Value>);

pub fn page(database: &Connection, filter: &ActivityFilter) -> Result<Vec<Activity>> {
    let (kinds, mut values) = all_of(on_kinds(filter));
    // With no statistics SQLite cannot know which way is short: a run has few rows, and so may some kinds.
    let source = if filter.run.is_none() && values.len() > usize::from(filter.calls_only) {
        format!("INDEXED BY rows_by_kind WHERE kind IN (SELECT id FROM activity_kinds WHERE {kinds})")
    } else {
        format!("WHERE EXISTS (SELECT 1 FROM activity_kinds WHERE id = +kind AND {kinds} LIMIT 1)")
    };
    let (conditions, more) = all_of([
        ("run = ?", filter.run.as_ref().map(|run| text(run.as_str()))),
        (
            "id >= (SELECT min(first_id) FROM tallies WHERE hour >= ?)",
            filter.since.map(|it| hour_of(it).into()),
        ),
        ("at >= ?", filter.since.map(|since| since.0.into())),
        ("id < ?", filter.before.map(Value::from)),
        ("id > ?", filter.after.map(Value::from)),
    ]);
    values.extend(more);
    let order = if filter.after.is_some() { "ASC" } else { "DESC" };
    let limit = filter.limit.unwrap_or(100).min(limits::ACTIVITY_PAGE);
    let ids =
        format!("SELECT id FROM activity_rows {source} AND {conditions} ORDER BY id {order} LIMIT {limit}");
    rows(database, &format!("SELECT * FROM activity WHERE id IN ({ids}) ORDER BY id DESC"), values, read)
}

/// Finished tool calls in whole hours, from the one that `since` is in.
pub fn hours(database: &Connection, filter: &ActivityFilter) -> Result<Vec<ActivityHour>> {
    let (conditions, values) = all_of(on_kinds(filter).into_iter().chain([
        ("run = ?", filter.run.as_ref().map(|run| text(run.as_str()))),
        ("hour >= ?", filter.since.map(|since| hour_of(since).into())),
    ]));
    let source = match filter.run {
        None => "tallies".into(),
        Some(_) => {
            format!("(SELECT at - at % {HOUR_MILLIS} AS hour, kind, run, 1 AS count FROM activity_rows)")
        }
    };
    let select = format!(
        "SELECT hour, sum(count * (outcome = 'ok')), sum(count * (outcome NOT IN ('ok', 'not_sent'))),
            sum(count * (outcome = 'not_sent'))
         FROM {source} CROSS JOIN activity_kinds ON id = kind
         WHERE method = 'tools/call' AND outcome <> 'unknown' AND {conditions} GROUP BY hour"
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
    let select = "SELECT last_at FROM activity_kinds
        WHERE connection_id = ? AND decision IN ('allowed', 'approved', 'judged') ORDER BY last_at DESC LIMIT 1";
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

fn on_kinds(filter: &ActivityFilter) -> [Condition; 6] {
    let is_id = filter.connection.as_ref().is_some_and(|it| it.parse::<ConnectionId>().is_ok());
    [
        ("agent = ?", filter.agent.as_ref().map(|agent| text(agent.as_str()))),
        (if is_id { "connection_id = ?" } else { "connection = ?" }, filter.connection.as_deref().map(text)),
        ("decision = ?", filter.decision.map(word)),
        ("outcome = ?", filter.outcome.map(word)),
        ("instr(lower(concat_ws(' ', method, tool)), lower(?))", filter.search.as_deref().map(text)),
        ("decision <> ?", filter.calls_only.then(|| text("housekeeping"))),
    ]
}

fn all_of(conditions: impl IntoIterator<Item = Condition>) -> (String, Vec<Value>) {
    let (mut conditions, values): (Vec<_>, Vec<_>) =
        conditions.into_iter().filter_map(|(condition, value)| Some((condition, value?))).unzip();
    conditions.push("TRUE");
    (conditions.join(" AND "), values)
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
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

fn parsed<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<Option<T>> {
    let parse = |text: String| T::deserialize(text.into_deserializer());
    let value = row.get::<_, Option<String>>(column)?.map(parse).transpose();
    value.map_err(|cause: serde::de::value::Error| FromSqlError::Other(cause.into()).into())
}
