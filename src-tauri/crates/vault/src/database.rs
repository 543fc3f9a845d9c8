//! Opening the SQLCipher file, and its migrations.

use std::path::Path;

use lanyard_model::{Code, Error, Result};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use rusqlite_migration::{M, Migrations};

use crate::Key;

/// The format version is the number of these. Add to the end, and never change one that has been released.
const MIGRATIONS: &[M<'_>] = &[M::up(include_str!("format-1.sql"))];

/// Opens the file without writing to it, and refuses a format that is newer than this program.
pub fn open(path: &Path, key: &Key) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(path, flags).map_err(failure)?;
    // Closing would fold a killed broker's log into a file that may be damaged, or newer than this program.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map_err(failure)?;
    // Otherwise a wrong key prints to standard error.
    database.pragma_update(None, "cipher_log_level", "NONE").map_err(failure)?;
    database.pragma_update(None, "key", key.as_sql()).map_err(failure)?;
    if format(&database)? as usize > MIGRATIONS.len() {
        return Err(too_new());
    }
    // On macOS a plain sync does not reach the disk.
    database.pragma_update(None, "fullfsync", true).map_err(failure)?;
    database.pragma_update(None, "temp_store", "MEMORY").map_err(failure)?;
    Ok(database)
}

/// Leaves all that was written in the one file.
pub fn close(database: Connection) -> Result<()> {
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map_err(failure)?;
    database.close().map_err(|(_, cause)| failure(cause))
}

pub fn format(database: &Connection) -> Result<u32> {
    database.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failure)
}

pub fn migrate(database: &mut Connection) -> Result<()> {
    database.pragma_update(None, "journal_mode", "WAL").map_err(failure)?;
    Migrations::from_slice(MIGRATIONS)
        .to_latest(database)
        .map_err(|cause| Error::storage("upgrade the vault", cause))
}

pub fn failure(cause: rusqlite::Error) -> Error {
    match cause.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            damaged("it does not open with its key")
        }
        _ => Error::storage("use the vault", cause),
    }
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    let next = "Nothing was changed. Restore a backup, or start afresh: the old vault is kept.";
    Error::new(Code::VaultDamaged, format!("The vault is damaged: {cause}."), next)
}

pub fn too_new() -> Error {
    Error::new(
        Code::VaultTooNew,
        "The vault was written by a newer Lanyard.",
        "Upgrade Lanyard. Nothing was changed.",
    )
}

pub fn locked() -> Error {
    Error::new(
        Code::VaultLocked,
        "The vault has been locked.",
        "Unlock it in Lanyard, or with `lanyard unlock`.",
    )
}
