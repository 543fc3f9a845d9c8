//! The administrator's file, read again whenever it changes.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use lanyard_model::policy::Managed;
use lanyard_model::{Code, Error, Result};
use parking_lot::Mutex;

use crate::Gate;

/// A file's length and time of change.
type Stamp = (u64, Option<SystemTime>);

pub struct ManagedFile {
    path: PathBuf,
    absent: Arc<Managed>,
    last: Mutex<Option<(Stamp, Arc<Managed>)>>,
}

impl Gate {
    /// Fails when the file exists but cannot be read or understood, and then nothing runs.
    pub fn managed(&self) -> Result<Arc<Managed>> {
        self.managed.read().map_err(|cause| {
            let detail =
                format!("The administrator's file {} cannot be used: {cause}.", self.managed.path.display());
            Error::new(Code::ManagedFileInvalid, detail, "Nothing runs until an administrator corrects it.")
        })
    }
}

impl ManagedFile {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), absent: Arc::default(), last: Mutex::default() }
    }

    fn read(&self) -> io::Result<Arc<Managed>> {
        // Not followed at first: a link to nowhere is a file that cannot be read.
        if self.path.symlink_metadata().is_err_and(|cause| cause.kind() == ErrorKind::NotFound) {
            return Ok(Arc::clone(&self.absent));
        }
        let stamp = self.path.metadata().map(|file| (file.len(), file.modified().ok()))?;
        let mut last = self.last.lock();
        if let Some((_, managed)) = last.as_ref().filter(|(last, _)| *last == stamp) {
            return Ok(Arc::clone(managed));
        }
        let text = std::fs::read_to_string(&self.path)?;
        let text = text.trim_start_matches('\u{FEFF}');
        // Serde would take an array for the fields in order, and an empty one for no limits at all.
        if text.trim_start().starts_with('[') {
            return Err(io::Error::other("it must hold one JSON object"));
        }
        let managed = Arc::new(serde_json::from_str(text)?);
        *last = Some((stamp, Arc::clone(&managed)));
        Ok(managed)
    }
}
