//! A whole vault as one file: a line that is a key file, and then a SQLCipher database under that key.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;

use lanyard_local::files::{self, failed};
use lanyard_model::connection::Status;
use lanyard_model::{Code, Error, Result, Secret, Snapshot, random_hex};
use rusqlite::Connection;

use crate::database::{self, failure};
use crate::key_file::KeyFile;
use crate::{Folder, Key, keychain, records};

/// A key file is a few hundred bytes.
const LONGEST_KEY_LINE: u64 = 4096;

/// A backup that has been unpacked and checked, but is not in use yet. Dropping it deletes the unpacked copy.
pub struct Unpacked {
    scratch: tempfile::TempDir,
    key: Key,
}

impl Folder {
    /// The backup has a key of its own, so its passphrase opens nothing that is stored later.
    pub fn back_up(&self, key: &Key, passphrase: &Secret, to: &Path) -> Result<()> {
        let (own_key, mut key_file) = (Key::random(), KeyFile::new(random_hex::<16>(), false));
        key_file.wrap(own_key.secret(), passphrase)?;
        let scratch = self.scratch()?;
        let copy = scratch.path().join("copy.db");
        export(&mut database::open(&self.database(), key)?, &copy, &own_key)?;

        let folder = to.parent().unwrap_or(to);
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(file, "{}", serde_json::json!(key_file))?;
            io::copy(&mut File::open(&copy)?, &mut file)?;
            file.as_file().sync_all()?;
            file.persist_noclobber(to)?;
            files::sync_dir(folder)
        };
        write().map_err(|cause| {
            let next = "Name a new file in a folder that exists. A backup never replaces a file.";
            Error::invalid(format!("Could not write {}: {cause}.", to.display()), next)
        })
    }

    /// Unpacks a backup beside this vault, which it does not touch.
    pub fn unpack(&self, from: &Path, passphrase: &Secret) -> Result<Unpacked> {
        let unfit = |cause: &dyn std::fmt::Display| {
            let detail = format!("{} cannot be restored: {cause}.", from.display());
            Error::invalid(detail, "Name a file that `lanyard backup` made. Nothing was changed.")
        };
        let damaged = |error: Error| match error.code {
            Code::VaultDamaged => unfit(&"it is damaged, or is not a backup"),
            Code::WrongPassphrase => {
                Error::invalid("That is not the backup's passphrase.", "Check it and try again.")
            }
            _ => error,
        };
        if !from.metadata().map_err(|cause| unfit(&cause))?.is_file() {
            return Err(unfit(&"it is not a file"));
        }
        let (mut backup, mut line) =
            (BufReader::new(File::open(from).map_err(|cause| unfit(&cause))?), vec![]);
        (&mut backup).take(LONGEST_KEY_LINE).read_until(b'\n', &mut line).map_err(|cause| unfit(&cause))?;
        let backups_key = KeyFile::parse(&line)
            .and_then(|file| file.unwrap(passphrase))
            .and_then(Key::checked)
            .map_err(damaged)?;

        let scratch = self.scratch()?;
        let unpacked = Self::at(scratch.path());
        let path = scratch.path().join("copy.db");
        io::copy(&mut backup, &mut files::open_private(&path)?).map_err(failed("write", &path))?;
        let mut copy = open_checked(&path, &backups_key).map_err(damaged)?;
        // A key of its own, so that the backup's file and passphrase open nothing that is stored from now on.
        let key = Key::random();
        export(&mut copy, &unpacked.database(), &key)?;
        drop(copy);
        std::fs::remove_file(&path).map_err(failed("delete", &path))?;
        hold_back(&unpacked.database(), &key).map_err(damaged)?;

        // A new id, so that no entry in the keychain is ever overwritten.
        let mut key_file = KeyFile::new(random_hex::<16>(), false);
        key_file.wrap(key.secret(), passphrase)?;
        key_file.in_keychain = keychain::store(&key_file.id, key.secret()).is_ok();
        unpacked.save_key_file(&key_file).map(|()| Unpacked { scratch, key })
    }

    /// There must be no vault in this place.
    pub fn take(&self, unpacked: Unpacked) -> Result<Key> {
        Self::at(unpacked.scratch.path()).move_to(self.path()).map(|()| unpacked.key)
    }
}

/// Copies a database to a new file under another key.
fn export(database: &mut Connection, to: &Path, key: &Key) -> Result<()> {
    files::open_private(to)?;
    let format = database::format(database)?;
    let mut export = || {
        database.execute("ATTACH ? AS copy KEY ?", [&*to.to_string_lossy(), &key.as_sql()])?;
        let transaction = database.transaction()?;
        transaction.query_row("SELECT sqlcipher_export('copy')", [], |_| Ok(()))?;
        transaction.pragma_update(Some("copy"), "user_version", format)?;
        transaction.commit()
    };
    export().map_err(failure)
}

fn open_checked(path: &Path, key: &Key) -> Result<Connection> {
    let database = database::open(path, key)?;
    let check: String =
        database.pragma_query_value(None, "quick_check", |row| row.get(0)).map_err(failure)?;
    if check != "ok" || database::format(&database)? == 0 {
        return Err(database::damaged("it fails its check"));
    }
    Ok(database)
}

/// The machine that the backup came from may still be spending these tokens, and holding these keys.
fn hold_back(path: &Path, key: &Key) -> Result<()> {
    let mut database = database::open(path, key)?;
    database::migrate(&mut database)?;
    let old = records::load(&database)?;
    let mut new = Snapshot { http_keys: Default::default(), ..old.clone() };
    let mut held = old.settings.restored.clone().unwrap_or_default();
    for connection in new.connections.values_mut().map(Arc::make_mut) {
        if let Some(oauth) = connection.oauth_mut() {
            oauth.consents.clear();
        }
        if connection.status == Status::Active && connection.grant().is_some() {
            held.push(connection.id.clone());
            connection.status = Status::Expired;
            connection.status_reason =
                Some("it was restored from a backup, and has not been moved here".into());
        }
    }
    let settings = new.settings_mut();
    (settings.paused, settings.restored) = (true, Some(held));
    records::save(&mut database, &records::changes(&old, &new)?)?;
    database::close(database)
}
