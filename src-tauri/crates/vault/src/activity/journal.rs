//! Records that a killed broker must not lose, until their batch is in the database. Appending one takes a few
//! microseconds, where a commit of its own would take more than the rest of the call.
//!
//! Each line of an `ahead-*` file is the base64 of a nonce and of the record's JSON under XChaCha20-Poly1305.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit};
use lanyard_local::files::{self, failed};
use lanyard_model::activity::Activity;
use lanyard_model::{Result, random_bytes, random_hex};

use crate::Key;

const PREFIX: &str = "ahead-";

pub struct Journal {
    folder: PathBuf,
    cipher: XChaCha20Poly1305,
    current: Option<File>,
    /// Every file that is still needed, with the current one last.
    files: Vec<PathBuf>,
}

impl Journal {
    /// With the records that an earlier broker left. A line that it did not finish stood for nothing sent.
    pub fn open(folder: &Path, key: &Key) -> Result<(Self, Vec<Activity>)> {
        let cipher = XChaCha20Poly1305::new(&key.for_journal().into());
        let mut journal = Self { folder: folder.into(), cipher, current: None, files: vec![] };
        let mut left = vec![];
        for entry in folder.read_dir().map_err(failed("read", folder))?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX) {
                let bytes = std::fs::read(entry.path()).map_err(failed("read", &entry.path()))?;
                left.extend(bytes.split(|byte| *byte == b'\n').filter_map(|line| journal.unseal(line)));
                journal.files.push(entry.path());
            }
        }
        Ok((journal, left))
    }

    pub fn append(&mut self, record: &Activity) -> Result<()> {
        let line = self.seal(record);
        let file = match &mut self.current {
            Some(file) => file,
            None => {
                let path = self.folder.join(format!("{PREFIX}{}", random_hex::<8>()));
                let file = files::open_private(&path)?;
                self.files.push(path);
                self.current.insert(file)
            }
        };
        line.and_then(|line| file.write_all(line.as_bytes())).map_err(failed("write in", &self.folder))
    }

    /// Later records go to a new file. The files until now are the caller's to delete.
    pub fn turn(&mut self) -> Vec<PathBuf> {
        self.current = None;
        std::mem::take(&mut self.files)
    }

    /// The line break comes first, so that a line cut short by a full disk spoils no other.
    fn seal(&self, record: &Activity) -> io::Result<String> {
        let nonce = random_bytes::<24>();
        let sealed = self.cipher.encrypt(&nonce.into(), &*serde_json::to_vec(record)?);
        let mut line = String::from("\n");
        BASE64_STANDARD.encode_string([&nonce, &*sealed.map_err(io::Error::other)?].concat(), &mut line);
        Ok(line)
    }

    fn unseal(&self, line: &[u8]) -> Option<Activity> {
        let bytes = BASE64_STANDARD.decode(line).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk::<24>()?;
        serde_json::from_slice(&self.cipher.decrypt(&(*nonce).into(), sealed).ok()?).ok()
    }
}
