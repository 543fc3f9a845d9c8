//! Local sockets that only the owner's OS user can use: Unix sockets, or named pipes on Windows.

use std::io;
use std::path::Path;

pub use interprocess::local_socket::Stream as BlockingStream;
pub use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::traits::tokio::{Listener as _, Stream as _};
use interprocess::local_socket::traits::{Stream as _, StreamCommon};
use interprocess::local_socket::{GenericFilePath, ListenerOptions, ToFsName};
use lanyard_model::Result;

use crate::files::failed;

pub struct Listener(interprocess::local_socket::tokio::Listener);

impl Listener {
    /// Replaces a stale socket, so the caller must hold the broker's lock.
    pub fn bind(path: &Path) -> Result<Self> {
        #[cfg(unix)]
        path.parent().map(crate::files::create_private_dir).transpose()?;
        let bind = || {
            let options = ListenerOptions::new().name(path.to_fs_name::<GenericFilePath>()?);
            owner_only(options.try_overwrite(true))?.create_tokio()
        };
        bind().map(Self).map_err(failed("listen on", path))
    }

    /// The next connection from the owner's OS user.
    pub async fn accept(&self) -> Stream {
        loop {
            match self.0.accept().await {
                Ok(stream) if check_peer(&stream).is_ok() => return stream,
                Ok(_) => {}
                // Out of descriptors, most likely. Some will be closed soon.
                Err(_) => tokio::time::sleep(std::time::Duration::from_millis(100)).await,
            }
        }
    }
}

pub async fn connect(path: &Path) -> io::Result<Stream> {
    let stream = Stream::connect(path.to_fs_name::<GenericFilePath>()?).await?;
    check_peer(&stream).map(|()| stream)
}

pub fn connect_blocking(path: &Path) -> io::Result<BlockingStream> {
    let stream = BlockingStream::connect(path.to_fs_name::<GenericFilePath>()?)?;
    check_peer(&stream).map(|()| stream)
}

/// In both directions: a passphrase must not go to a socket that another user planted.
#[cfg(unix)]
fn check_peer(stream: &impl StreamCommon) -> io::Result<()> {
    if stream.peer_creds()?.euid() == Some(rustix::process::geteuid().as_raw()) {
        return Ok(());
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, "the other end is another user's process"))
}

/// The pipe's access list has already done it.
#[cfg(windows)]
fn check_peer(_: &impl StreamCommon) -> io::Result<()> {
    Ok(())
}

/// The broker's umask and the socket's folder do it.
#[cfg(unix)]
fn owner_only(options: ListenerOptions<'_>) -> io::Result<ListenerOptions<'_>> {
    Ok(options)
}

#[cfg(windows)]
fn owner_only(options: ListenerOptions<'_>) -> io::Result<ListenerOptions<'_>> {
    use interprocess::os::windows::local_socket::ListenerOptionsExt;
    use interprocess::os::windows::security_descriptor::SecurityDescriptor;
    // Full access for the pipe's owner, and nothing inherited.
    let access = SecurityDescriptor::deserialize(widestring::u16cstr!("D:P(A;;GA;;;OW)"))?;
    Ok(options.security_descriptor(access))
}
