//! A snapshot as rows of the `records` table.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use lanyard_model::{Error, Result, Snapshot, Table};
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::{damaged, failure};

pub fn load(database: &Connection) -> Result<Snapshot> {
    Ok(Snapshot {
        settings: load_table::<String, _>(database, "settings")?.into_values().next().unwrap_or_default(),
        connections: load_table(database, "connection")?,
        catalogues: load_table(database, "catalogue")?,
        rules: load_table(database, "rules")?,
        attachments: load_table(database, "attachments")?,
        http_keys: load_table(database, "http_key")?,
        runtime_files: load_table(database, "runtime_file")?,
        sockets: load_table(database, "socket")?,
    })
}

/// A record's kind and key, and its JSON unless it is to be deleted.
type Change = (&'static str, String, Option<String>);

/// What differs. It fails for a record that cannot be stored at all.
pub fn changes(old: &Snapshot, new: &Snapshot) -> Result<Vec<Change>> {
    // Taken apart, so that a new table cannot be forgotten here.
    let Snapshot { settings, connections, catalogues, rules, attachments, http_keys, runtime_files, sockets } =
        new;
    let as_table = |settings: &Arc<_>| Table::from([("", Arc::clone(settings))]);
    let tables = [
        table_changes("settings", &as_table(&old.settings), &as_table(settings))?,
        table_changes("connection", &old.connections, connections)?,
        table_changes("catalogue", &old.catalogues, catalogues)?,
        table_changes("rules", &old.rules, rules)?,
        table_changes("attachments", &old.attachments, attachments)?,
        table_changes("http_key", &old.http_keys, http_keys)?,
        table_changes("runtime_file", &old.runtime_files, runtime_files)?,
        table_changes("socket", &old.sockets, sockets)?,
    ];
    Ok(tables.into_iter().flatten().collect())
}

/// Writes in one transaction, and has it on disk before returning.
pub fn save(database: &mut Connection, changes: &[Change]) -> Result<()> {
    database.pragma_update(None, "synchronous", "FULL").map_err(failure)?;
    let saved = database.transaction().and_then(|transaction| {
        for (kind, key, json) in changes {
            match json {
                Some(json) => transaction.execute("REPLACE INTO records VALUES (?, ?, ?)", (kind, key, json)),
                None => transaction.execute("DELETE FROM records WHERE kind = ? AND key = ?", (kind, key)),
            }?;
        }
        transaction.commit()
    });
    // Activity survives a killed process, but is not worth a wait for the disk.
    saved.and(database.pragma_update(None, "synchronous", "NORMAL")).map_err(failure)
}

fn load_table<K: FromStr + Ord, V: DeserializeOwned>(
    database: &Connection,
    kind: &str,
) -> Result<Table<K, V>> {
    let mut select =
        database.prepare_cached("SELECT key, json FROM records WHERE kind = ?").map_err(failure)?;
    let rows = select.query_map([kind], |row| <(String, String)>::try_from(row)).map_err(failure)?;
    rows.map(|row| {
        let (key, json) = row.map_err(failure)?;
        // The parser's own message could quote a secret.
        let record = key.parse().ok().zip(serde_json::from_str(&json).ok());
        record.ok_or_else(|| damaged(format_args!("a {kind} record cannot be read")))
    })
    .collect()
}

fn table_changes<K: Display + Ord, V: Serialize + DeserializeOwned>(
    kind: &'static str,
    old: &Table<K, V>,
    new: &Table<K, V>,
) -> Result<Vec<Change>> {
    let deleted =
        old.keys().filter(|key| !new.contains_key(key)).map(|key| Ok((kind, key.to_string(), None)));
    let changed = new.iter().filter(|(key, new)| !old.get(key).is_some_and(|old| Arc::ptr_eq(old, new)));
    let written = changed.map(|(key, record)| {
        // A record that could not be read back would lock the owner out of every other one.
        let json = serde_json::to_string(record).ok().filter(|json| serde_json::from_str::<V>(json).is_ok());
        json.map(|json| (kind, key.to_string(), Some(json))).ok_or_else(|| {
            Error::invalid(format!("The {kind} is nested too deeply to be stored."), "Nothing was changed.")
        })
    });
    deleted.chain(written).collect()
}
