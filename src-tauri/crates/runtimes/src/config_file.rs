//! A runtime's file on disk. It is the person's: its link, its mode and its runtime's lock are respected.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lanyard_local::files;
use lanyard_model::{Code, Error, Result, limits};

use crate::Document;

pub const PRIVATE: u32 = 0o600;
/// A runtime that holds its lock touches it more often than this.
const STALE_LOCK: Duration = Duration::from_secs(10);

/// A file as it is, or should be.
#[derive(Clone, Default, PartialEq)]
pub struct Content {
    /// Absent when there is no file.
    pub text: Option<String>,
    pub mode: Option<u32>,
}

/// The folder `<file>.lock`, until this is dropped.
pub struct Lock(PathBuf);

/// A file that does not exist reads as an empty one.
pub fn read(file: &str) -> Result<Document> {
    Document::parse(file, &Content::read(file)?.text.unwrap_or_default())
}

impl Content {
    pub fn read(file: &str) -> Result<Self> {
        let read = || {
            let about = fs::metadata(file)?;
            // A pipe or a device would never end.
            if !about.is_file() || about.len() > limits::MESSAGE_BYTES as u64 {
                return Err(io::Error::other("it is not a plain file of a config's size"));
            }
            Ok(Self { text: Some(fs::read_to_string(file)?), mode: mode_of(&about) })
        };
        read().or_else(|cause| match cause.kind() {
            ErrorKind::NotFound => Ok(Self::default()),
            ErrorKind::InvalidData => {
                Err(Error::new(Code::RuntimeFile, format!("{file} is not UTF-8 text."), "Save it as UTF-8."))
            }
            _ => Err(failed("read", file, cause)),
        })
    }

    /// Whole or not at all, and only if the file is still as `seen`.
    pub fn write(&self, file: &str, seen: &Self) -> Result<()> {
        let real = real_path(file);
        let write = || {
            let folder = real.parent().unwrap_or(&real);
            fs::create_dir_all(folder)?;
            // It is a copy of the person's secrets. With one name, what a crash leaves goes at the next edit.
            let name = format!(".{}.lanyard", real.file_name().unwrap_or_default().display());
            drop(fs::remove_file(folder.join(&name)));
            let mut draft = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(folder)?;
            draft.write_all(self.text.as_deref().unwrap_or_default().as_bytes())?;
            set_mode(draft.as_file(), self.mode)?;
            draft.as_file().sync_all()?;
            if Self::read(file).ok().as_ref() != Some(seen) {
                return Err(io::Error::other("another program changed it meanwhile"));
            }
            match self.text {
                Some(_) => drop(draft.persist(&real)?),
                None => fs::remove_file(&real)?,
            }
            files::sync_dir(folder)
        };
        write().map_err(|cause| failed("write", file, cause))
    }

    /// A rename would get past the file's own mode, which is the person's way of saying no.
    pub fn check_writable(&self, file: &str) -> Result<()> {
        if self.mode.is_none_or(|mode| mode & 0o200 != 0) {
            return Ok(());
        }
        let next = "Make it writable. Or attach to a name of your own, and paste what `lanyard export --format` prints.";
        Err(Error::new(Code::RuntimeFile, format!("{file} is read-only."), next))
    }
}

impl Lock {
    /// Absent when the file's folder does not exist, so that nobody can be writing it.
    pub fn take(file: &str) -> Result<Option<Self>> {
        let (path, began) = (PathBuf::from(format!("{file}.lock")), Instant::now());
        loop {
            match fs::create_dir(&path) {
                Ok(()) => return Ok(Some(Self(path))),
                Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
                Err(cause)
                    if cause.kind() != ErrorKind::AlreadyExists
                        || began.elapsed() > STALE_LOCK + Duration::from_secs(1) =>
                {
                    return Err(failed("lock", file, cause));
                }
                Err(_) => {}
            }
            let age = path.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
            if age.is_none_or(|age| age < STALE_LOCK) || fs::remove_dir(&path).is_err() {
                std::thread::sleep(Duration::from_millis(25));
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // If it stays, it goes stale.
        let _ = fs::remove_dir(&self.0);
    }
}

/// Where a link leads, even one to a file that does not exist yet.
pub fn real_path(file: &str) -> PathBuf {
    let file = Path::new(file);
    let dangling = |_| Ok::<_, io::Error>(file.with_file_name(file.read_link()?));
    file.canonicalize().or_else(dangling).unwrap_or_else(|_| file.into())
}

pub fn missing_folders(file: &str) -> usize {
    real_path(file).ancestors().skip(1).take_while(|folder| !folder.exists()).count()
}

/// One that has anything in it stays.
pub fn remove_folders(file: &str, count: usize) {
    drop(real_path(file).ancestors().skip(1).take(count).try_for_each(fs::remove_dir));
}

fn failed(verb: &str, file: &str, cause: io::Error) -> Error {
    let next = "Lanyard has left it as it was. Check the file and its folder, and try again.";
    Error::new(Code::RuntimeFile, format!("Could not {verb} {file}: {cause}."), next)
}

#[cfg(unix)]
fn mode_of(about: &fs::Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(about) & 0o7777)
}

#[cfg(unix)]
fn set_mode(file: &fs::File, mode: Option<u32>) -> io::Result<()> {
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode.unwrap_or(PRIVATE)))
}

#[cfg(windows)]
fn mode_of(about: &fs::Metadata) -> Option<u32> {
    Some(if about.permissions().readonly() { 0o400 } else { PRIVATE })
}

/// A new file takes its folder's access list.
#[cfg(windows)]
fn set_mode(_: &fs::File, _: Option<u32>) -> io::Result<()> {
    Ok(())
}
