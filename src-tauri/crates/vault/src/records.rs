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

/// Writes what differs, in one transaction, and has it on disk before returning.
pub fn save(database: &mut Connection, old: &Snapshot, new: &Snapshot) -> Result<()> {
    // Taken apart, so that a new table cannot be forgotten here.
    let Snapshot { settings, connections, catalogues, rules, attachments, http_keys, runtime_files, sockets } =
        new;
    database.pragma_update(None, "synchronous", "FULL").map_err(failure)?;
    let transaction = database.transaction().map_err(failure)?;
    let saved = (|| {
        let as_table = |settings: &Arc<_>| Table::from([("", Arc::clone(settings))]);
        save_table(&transaction, "settings", &as_table(&old.settings), &as_table(settings))?;
        save_table(&transaction, "connection", &old.connections, connections)?;
        save_table(&transaction, "catalogue", &old.catalogues, catalogues)?;
        save_table(&transaction, "rules", &old.rules, rules)?;
        save_table(&transaction, "attachments", &old.attachments, attachments)?;
        save_table(&transaction, "http_key", &old.http_keys, http_keys)?;
        save_table(&transaction, "runtime_file", &old.runtime_files, runtime_files)?;
        save_table(&transaction, "socket", &old.sockets, sockets)?;
        transaction.commit().map_err(failure)
    })();
    // Activity survives a killed process, but is not worth a wait for the disk.
    saved.and(database.pragma_update(None, "synchronous", "NORMAL").map_err(failure))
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

fn save_table<K: Display + Ord, V: Serialize + DeserializeOwned>(
    database: &Connection,
    kind: &str,
    old: &Table<K, V>,
    new: &Table<K, V>,
) -> Result<()> {
    for key in old.keys().filter(|key| !new.contains_key(key)) {
        database
            .execute("DELETE FROM records WHERE kind = ? AND key = ?", [kind, &key.to_string()])
            .map_err(failure)?;
    }
    for (key, record) in
        new.iter().filter(|(key, new)| !old.get(key).is_some_and(|old| Arc::ptr_eq(old, new)))
    {
        let json = serde_json::to_string(record).map_err(|cause| Error::storage("write the vault", cause))?;
        // A record that could not be read back would lock the owner out of every other one.
        if serde_json::from_str::<V>(&json).is_err() {
            return Err(Error::invalid(
                format!("The {kind} is nested too deeply to be stored."),
                "Nothing was changed.",
            ));
        }
        database
            .execute("REPLACE INTO records VALUES (?, ?, ?)", [kind, &key.to_string(), &json])
            .map_err(failure)?;
    }
    Ok(())
}
