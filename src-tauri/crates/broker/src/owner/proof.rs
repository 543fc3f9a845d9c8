//! The owner's proof: a secret sent with the request, or a confirmation from the window, which sends one.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use axum::extract::{FromRequestParts, Path};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::AUTHORIZATION;
use http::request::Parts;
use lanyard_local::{Proof, now};
use lanyard_model::api::{Confirmation, Event};
use lanyard_model::{Code, Error, Fix, Result, Secret, inert, limits, random_hex};
use lanyard_vault::{Folder, Key};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::shapes::{Reply, Shown};
use crate::broker::Broker;
use crate::open::Open;

const CONFIRMATION_TIME: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Proofs {
    /// A digest of the last right passphrase, salted by the key, so that a script pays for Argon2 once.
    /// It is held during a check, which keeps guesses to one at a time.
    checked: tokio::sync::Mutex<Option<Secret>>,
    confirmations: Mutex<Vec<(Confirmation, oneshot::Sender<bool>)>>,
    /// Windows that are listening for events.
    pub windows: AtomicUsize,
}

/// Whoever sent a request, with whatever proof came along.
pub struct Owner {
    pub broker: Arc<Broker>,
    offered: Option<Proof>,
}

/// Withdraws a confirmation when its request ends.
struct Asking<'a>(&'a Broker, String);

impl FromRequestParts<Arc<Broker>> for Owner {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, broker: &Arc<Broker>) -> Result<Self, Infallible> {
        let offered =
            match parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' ')) {
                Some(("Bearer", proof)) => Some(Proof::Keychain(Secret::new(proof))),
                Some(("Basic", pair)) => {
                    let pair =
                        BASE64_STANDARD.decode(pair).ok().and_then(|pair| String::from_utf8(pair).ok());
                    pair.and_then(|pair| Some(Proof::Passphrase(Secret::new(pair.split_once(':')?.1))))
                }
                _ => parts.headers.contains_key("lanyard-confirm").then_some(Proof::Window),
            };
        Ok(Self { broker: Arc::clone(broker), offered })
    }
}

impl Owner {
    pub async fn open(&self) -> Result<Arc<Open>> {
        self.broker.open().await
    }

    /// Absent when there is no vault yet, where every list is empty.
    pub async fn open_if_any(&self) -> Result<Option<Arc<Open>>> {
        self.open().await.map(Some).or_else(|why| if why.code == Code::NoVault { Ok(None) } else { Err(why) })
    }

    /// `action` is one sentence that says all that the request will do. The window may show it.
    pub async fn prove(&self, action: impl Into<String>) -> Result<Key> {
        let action = inert(&action.into());
        match &self.offered {
            Some(Proof::Window) => {
                self.ask_window(action).await?;
                self.known_key().await
            }
            _ => self.prove_by_secret(&action).await,
        }
    }

    pub async fn prove_if(&self, is_needed: bool, action: impl Into<String>) -> Result<()> {
        if is_needed { self.prove(action).await.map(drop) } else { Ok(()) }
    }

    async fn prove_by_secret(&self, action: &str) -> Result<Key> {
        let needed = || {
            let (next, fix) = match self.broker.folder.key_places() {
                (_, true) => (
                    "The owner can do it in Lanyard's window, or give the vault's passphrase.",
                    Fix::EnterPassphrase,
                ),
                _ => ("The owner can do it, or confirm it, in Lanyard's window.", Fix::ConfirmInWindow),
            };
            Error::new(Code::ProofNeeded, format!("This needs the owner's proof: {action}"), next)
                .with_fix(fix)
        };
        match &self.offered {
            Some(Proof::Passphrase(passphrase)) => self.check_passphrase(passphrase.clone()).await,
            Some(Proof::Keychain(proof)) => {
                Some(self.known_key().await?).filter(|key| key.proof() == *proof).ok_or_else(needed)
            }
            Some(Proof::Window) | None => Err(needed()),
        }
    }

    /// The open vault's key, or else the keychain's.
    async fn known_key(&self) -> Result<Key> {
        match self.broker.current() {
            Ok(open) => Ok(open.vault.key().clone()),
            Err(why) if why.code == Code::NoVault => Err(why),
            Err(_) => self.broker.with_folder(Folder::key_from_keychain).await,
        }
    }

    async fn check_passphrase(&self, passphrase: Secret) -> Result<Key> {
        let mut checked = self.broker.proofs.checked.lock().await;
        let in_use = match self.broker.current() {
            Err(why) if why.code == Code::NoVault => return Err(why),
            open => open.ok().map(|open| open.vault.key().clone()),
        };
        let salted = passphrase.clone();
        let digest = |key: &Key| {
            Secret::new(Secret::new(format!("{}{}", key.proof().expose(), salted.expose())).digest())
        };
        if let Some(key) = in_use.as_ref().filter(|key| checked.as_ref() == Some(&digest(key))) {
            return Ok(key.clone());
        }
        let key = self.broker.with_folder(move |folder| folder.key_from_passphrase(&passphrase)).await?;
        // Anyone who can write the folder can make a key file, but not one that unwraps to this key.
        if in_use.is_some_and(|in_use| in_use != key) {
            return Err(Error::new(
                Code::WrongPassphrase,
                "The vault's key file is not this vault's.",
                "Put the original back.",
            ));
        }
        *checked = Some(digest(&key));
        Ok(key)
    }

    async fn ask_window(&self, action: String) -> Result<()> {
        let unconfirmed = |what: &str| {
            Error::new(
                Code::Denied,
                format!("Lanyard's window {what}."),
                "Nothing was changed. The owner can do it in the window.",
            )
        };
        let (broker, (answered, answer)) = (&self.broker, oneshot::channel());
        if !super::events::have_window(broker) {
            return Err(unconfirmed("could not be started to confirm this, and the vault has no passphrase"));
        }
        let confirmation =
            Confirmation { id: random_hex::<8>(), action, expires_at: now().after(CONFIRMATION_TIME) };
        let _asking = Asking(broker, confirmation.id.clone());
        {
            let mut confirmations = broker.proofs.confirmations.lock();
            if confirmations.len() >= limits::APPROVALS {
                return Err(unconfirmed("has too many confirmations waiting"));
            }
            confirmations.push((confirmation, answered));
        }
        broker.announce(Event::Approvals);
        match tokio::time::timeout(CONFIRMATION_TIME, answer).await {
            Ok(Ok(true)) => Ok(()),
            Ok(_) => Err(unconfirmed("refused this")),
            Err(_) => Err(unconfirmed("got no answer in time")),
        }
    }
}

impl Proofs {
    pub async fn forget_passphrase(&self) {
        self.checked.lock().await.take();
    }

    fn answer(&self, id: &str, is_confirmed: bool) -> Result<()> {
        let taken =
            self.confirmations.lock().extract_if(.., |(confirmation, _)| confirmation.id == id).next();
        let is_taken = taken.is_some_and(|(_, request)| request.send(is_confirmed).is_ok());
        is_taken.then_some(()).ok_or_else(|| {
            Error::new(Code::NotFound, "That request is no longer waiting.", "Run the command again.")
        })
    }
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.0.proofs.confirmations.lock().retain(|(confirmation, _)| confirmation.id != self.1);
        self.0.announce(Event::Approvals);
    }
}

pub async fn check(owner: Owner) -> Reply<()> {
    Ok(Shown(owner.prove_by_secret("Act as the owner.").await.map(drop)?))
}

pub async fn confirmations(owner: Owner) -> Reply<Vec<Confirmation>> {
    Ok(Shown(
        owner
            .broker
            .proofs
            .confirmations
            .lock()
            .iter()
            .map(|(confirmation, _)| confirmation.clone())
            .collect(),
    ))
}

pub async fn confirm(owner: Owner, Path(id): Path<String>) -> Reply<()> {
    owner.prove_by_secret("Confirm a request from the command line.").await?;
    Ok(Shown(owner.broker.proofs.answer(&id, true)?))
}

pub async fn refuse(owner: Owner, Path(id): Path<String>) -> Reply<()> {
    Ok(Shown(owner.broker.proofs.answer(&id, false)?))
}
