//! Files and folders that are the owner's alone from the moment they exist.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use lanyard_model::{Error, Result};

pub fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(failed("create", path))?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let owner = path.symlink_metadata().map_err(failed("read", path))?.uid();
        if owner != rustix::process::geteuid().as_raw() {
            let detail = format!("{} belongs to another user.", path.display());
            return Err(Error::invalid(detail, "Use a home of your own, with --home."));
        }
    }
    Ok(())
}

/// Opens for appending, and creates it if need be.
pub fn open_private(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path).map_err(failed("open", path))
}

/// Replaces the file whole or not at all, and has it on disk before returning.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        sync_dir(folder)
    };
    write().map_err(failed("write", path))
}

/// Makes a rename in the folder last. Windows cannot open a folder as a file, and journals renames itself.
pub fn sync_dir(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// With no link in it, and on Windows without the `\\?\` that other programs would not recognise.
pub fn real_path(path: &Path) -> io::Result<std::path::PathBuf> {
    dunce::canonicalize(path)
}

/// For `map_err`: "Could not `verb` `path`: cause."
pub fn failed<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Error + 'a {
    move |cause| Error::storage(format_args!("{verb} {}", path.display()), cause)
}
