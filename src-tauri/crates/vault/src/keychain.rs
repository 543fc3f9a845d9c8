//! The OS keychain. Every call blocks, and may wait for the person to unlock it.

use std::collections::HashMap;
use std::sync::mpsc;
use std::time::Duration;

use keyring::Entry;
use keyring_core::api::CredentialStoreApi;
use lanyard_model::{Code, Error, Result, Secret};

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
#[cfg(windows)]
use windows_native_keyring_store::Store;
#[cfg(all(unix, not(target_os = "macos")))]
use zbus_secret_service_keyring_store::Store;

/// How long a change waits. The keychain's prompt has no time limit, and over SSH it is on a screen that nobody sees.
const PATIENCE: Duration = Duration::from_secs(60);

/// On Windows an entry would otherwise roam to every machine of the person's domain. Elsewhere its label would
/// not tell someone who tidies their keychain what they are about to delete.
const MODIFIERS: &[(&str, &str)] = if cfg!(windows) {
    &[("persistence", "Local")]
} else if cfg!(target_os = "macos") {
    &[]
} else {
    &[("label", "The key of Lanyard's vault")]
};

pub fn read(vault_id: &str) -> Result<Secret> {
    entry(vault_id)?.get_password().map(Secret::new).map_err(failure)
}

/// Never overwrites, and reads the key back before it is relied on.
pub fn store(vault_id: &str, key: &Secret) -> Result<()> {
    let (id, unwanted, key) = (vault_id.to_owned(), vault_id.to_owned(), key.clone());
    // A key that arrives too late belongs to a vault that says it has none there.
    within(PATIENCE, move || store_now(&id, &key), move || drop(delete_now(&unwanted)))
}

pub fn delete(vault_id: &str) -> Result<()> {
    let id = vault_id.to_owned();
    within(PATIENCE, move || delete_now(&id), || {})
}

/// The work cannot be interrupted, so if it succeeds after `time` it is undone.
fn within(
    time: Duration,
    work: impl FnOnce() -> Result<()> + Send + 'static,
    undo: impl FnOnce() + Send + 'static,
) -> Result<()> {
    // With no room in the channel, a result is either taken or known to be late.
    let (done, result) = mpsc::sync_channel(0);
    let working = std::thread::Builder::new().spawn(move || {
        if let Err(mpsc::SendError(Ok(()))) = done.send(work()) {
            undo();
        }
    });
    working.map_err(unavailable)?;
    result.recv_timeout(time).unwrap_or_else(|_| Err(unavailable("it, or its prompt, got no answer in time")))
}

fn store_now(vault_id: &str, key: &Secret) -> Result<()> {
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

fn delete_now(vault_id: &str) -> Result<()> {
    entry(vault_id)?.delete_credential().map_err(failure)
}

/// With a new store each time: `Entry::new` remembers a failed start for the life of the process.
fn entry(vault_id: &str) -> Result<Entry> {
    let modifiers = HashMap::from_iter(MODIFIERS.iter().copied());
    let inner =
        Store::new().and_then(|store| store.build("lanyard", vault_id, Some(&modifiers))).map_err(failure)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_that_nobody_answers_is_given_up_and_a_late_answer_undone() {
        let ((answer, prompt), (undo, undone)) = (mpsc::channel(), mpsc::channel());
        let waiting = within(Duration::ZERO, move || prompt.recv().unwrap(), move || undo.send(()).unwrap());
        assert_eq!(waiting.unwrap_err().code, Code::KeychainUnavailable);
        answer.send(Ok(())).unwrap();
        assert_eq!(undone.recv(), Ok(()));

        let (undo, undone) = mpsc::channel();
        assert_eq!(within(PATIENCE, || Ok(()), move || undo.send(()).unwrap()), Ok(()));
        assert!(undone.recv().is_err());
    }
}
