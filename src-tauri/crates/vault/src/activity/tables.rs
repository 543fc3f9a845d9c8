//! Writing and pruning the activity's tables.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use lanyard_model::activity::Activity;
use lanyard_model::{AgentName, ConnectionId, ConnectionName, Result, RunId, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};

use super::{hour_of, word};
use crate::database::failure;

/// The rows of one kind and one hour in a batch.
struct Tally {
    kind: i64,
    count: i64,
    first_id: i64,
    last_at: Timestamp,
}

/// Of records with one id, the last holds: an outcome follows what was written ahead of it.
pub fn write(database: &mut Connection, batch: &mut [Activity]) -> Result<()> {
    batch.sort_by_key(|it| it.id);
    let mut write = || {
        let transaction = database.transaction()?;
        let mut insert =
            transaction.prepare_cached("REPLACE INTO activity_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        let mut tallies = HashMap::new();
        for it in batch.chunk_by(|one, next| one.id == next.id).filter_map(<[_]>::last) {
            let whose = (&it.agent, &it.connection_id, &it.connection, &it.host, &it.credential);
            let what = (&it.method, &it.tool, it.decision, &it.rule, it.outcome);
            let tally = match tallies.entry((hour_of(it.at), whose, what)) {
                Entry::Occupied(tally) => tally.into_mut(),
                Entry::Vacant(place) => place.insert(Tally {
                    kind: kind(&transaction, it)?,
                    count: 0,
                    first_id: it.id,
                    last_at: it.at,
                }),
            };
            (tally.count, tally.last_at) = (tally.count + 1, tally.last_at.max(it.at));
            insert.execute(params![
                it.id,
                it.at.0,
                tally.kind,
                it.run.as_ref().map(RunId::as_str),
                it.detail,
                it.micros.cast_signed(),
                it.sent_bytes.cast_signed(),
                it.received_bytes.cast_signed(),
                it.arguments,
                it.arguments_cut,
            ])?;
        }
        drop(insert);
        tallies.into_iter().try_for_each(|((hour, ..), tally)| tally.add(&transaction, hour))?;
        transaction.commit()
    };
    write().map_err(failure)
}

pub fn last_id(database: &Connection) -> Result<i64> {
    database
        .query_row("SELECT coalesce(max(id), 0) FROM activity_rows", [], |row| row.get(0))
        .map_err(failure)
}

pub fn has(database: &Connection, id: i64) -> Result<bool> {
    let select = database.prepare_cached("SELECT 1 FROM activity_rows WHERE id = ?");
    select.and_then(|mut select| select.exists([id])).map_err(failure)
}

/// Ids rise with time, so this reads only the rows that it deletes.
pub fn prune(database: &Connection, before: Timestamp) -> Result<()> {
    let rows = "DELETE FROM activity_rows
        WHERE id < coalesce((SELECT min(id) FROM activity_rows WHERE at >= ?), 1 << 62)";
    let kinds = "DELETE FROM activity_kinds
        WHERE last_at < ? AND NOT EXISTS (SELECT 1 FROM activity_rows WHERE kind = activity_kinds.id)";
    let hour = hour_of(before);
    [(rows, before.0), ("DELETE FROM tallies WHERE hour < ?", hour), (kinds, hour)]
        .into_iter()
        .try_for_each(|(delete, time)| database.execute(delete, [time]).map(drop).map_err(failure))
}

/// The id of the record's kind, which is added if it is new.
fn kind(database: &Connection, it: &Activity) -> rusqlite::Result<i64> {
    let fields = params![
        it.agent.as_ref().map(AgentName::as_str),
        it.connection_id.as_ref().map(ConnectionId::as_str),
        it.connection.as_ref().map(ConnectionName::as_str),
        it.host,
        it.credential,
        it.method,
        it.tool,
        word(it.decision),
        it.rule,
        word(it.outcome),
    ];
    let find = "SELECT id FROM activity_kinds INDEXED BY kinds_by_tool
        WHERE (agent, connection_id, connection, host, credential, method, tool, decision, rule, outcome)
            IS (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let add = "INSERT INTO activity_kinds VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)";
    let found = database.prepare_cached(find)?.query_row(fields, |row| row.get(0)).optional()?;
    found.map_or_else(|| database.prepare_cached(add)?.insert(fields), Ok)
}

impl Tally {
    fn add(&self, database: &Connection, hour: i64) -> rusqlite::Result<()> {
        let add = "INSERT INTO tallies VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET count = count + excluded.count, first_id = min(first_id, excluded.first_id)";
        database.prepare_cached(add)?.execute([hour, self.kind, self.count, self.first_id])?;
        let touch = "UPDATE activity_kinds SET last_at = ?1 WHERE id = ?2 AND last_at < ?1";
        database.prepare_cached(touch)?.execute([self.last_at.0, self.kind]).map(drop)
    }
}
