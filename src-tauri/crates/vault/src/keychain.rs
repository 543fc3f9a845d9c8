//! The OS keychain. Every call blocks, and may wait for the person to unlock it.

use keyring::Entry;
use keyring_core::api::CredentialStoreApi;
use lanyard_model::{Code, Error, Result, Secret};

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
#[cfg(windows)]
use windows_native_keyring_store::Store;
#[cfg(all(unix, not(target_os = "macos")))]
use zbus_secret_service_keyring_store::Store;

pub fn read(vault_id: &str) -> Result<Secret> {
    entry(vault_id)?.get_password().map(Secret::new).map_err(failure)
}

/// Never overwrites, and reads the key back before it is relied on.
pub fn store(vault_id: &str, key: &Secret) -> Result<()> {
    let entry = entry(vault_id)?;
    match entry.get_password() {
        Err(keyring::Error::NoEntry) => entry.set_password(key.expose()).map_err(failure)?,
        Err(cause) => return Err(failure(cause)),
        Ok(_) => {}
    }
    if read(vault_id)? == *key {
        Ok(())
    } else {
        Err(unavailable("it gave back another key than it was given"))
    }
}

pub fn delete(vault_id: &str) -> Result<()> {
    entry(vault_id)?.delete_credential().map_err(failure)
}

/// With a new store each time: `Entry::new` remembers a failed start for the life of the process.
fn entry(vault_id: &str) -> Result<Entry> {
    let inner = Store::new().and_then(|store| store.build("lanyard", vault_id, None)).map_err(failure)?;
    Ok(Entry { inner })
}

fn failure(cause: keyring::Error) -> Error {
    match cause {
        keyring::Error::NoEntry => Error::new(
            Code::KeyMissing,
            "The keychain no longer has the vault's key.",
            "Unlock with the passphrase if there is one. Otherwise restore a backup, or start afresh: the old vault is kept.",
        ),
        // These two carry the stored bytes.
        keyring::Error::BadEncoding(_) | keyring::Error::BadDataFormat(..) => {
            unavailable("its entry is damaged")
        }
        keyring::Error::NoStorageAccess(cause) => {
            unavailable(format!("it is locked or not set up ({cause})"))
        }
        cause => unavailable(cause),
    }
}

fn unavailable(cause: impl std::fmt::Display) -> Error {
    let detail = format!("The keychain cannot be used: {cause}.");
    Error::new(Code::KeychainUnavailable, detail, "Unlock the keychain, or use a passphrase.")
}
