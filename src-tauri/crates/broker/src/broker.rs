//! The broker's state: no vault, a locked one, or an open one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use lanyard_local::{Home, files, now};
use lanyard_model::api::{BrokerStatus, CreateVault, Event, VaultState};
use lanyard_model::settings::Settings;
use lanyard_model::{Code, Error, Fix, Result, Timestamp, VERSION};
use lanyard_vault::{Folder, Key, Unpacked, Vault};
use tokio::sync::{Mutex, MutexGuard, broadcast, watch};
use tokio_util::sync::CancellationToken;

use crate::agents::port::{self, Port};
use crate::open::Open;
use crate::owner::{Proofs, unsettled};
use crate::runtime_files::Lending;

/// How long a request waits for the keychain, which may be showing a prompt.
const KEYCHAIN_PATIENCE: Duration = Duration::from_secs(3);

pub struct Broker {
    pub home: Home,
    pub folder: Folder,
    pub events: broadcast::Sender<Event>,
    pub stopping: CancellationToken,
    pub proofs: Proofs,
    pub port: Port,
    pub lending: Lending,
    /// The open vault, or why there is none.
    pub state: watch::Sender<Result<Arc<Open>>>,
    started_at: Timestamp,
    /// Held while the vault is made, opened or closed.
    turn: Mutex<()>,
    is_trying_keychain: watch::Sender<bool>,
    /// The keychain was slow to refuse, so a person probably dismissed its prompt.
    was_dismissed: AtomicBool,
}

impl Broker {
    pub fn new(home: Home) -> Arc<Self> {
        let folder = Folder::of(&home);
        Arc::new(Self {
            state: watch::Sender::new(Err(if folder.exists() { locked() } else { no_vault() })),
            home,
            folder,
            events: broadcast::Sender::new(256),
            stopping: CancellationToken::new(),
            proofs: Proofs::default(),
            port: Port::default(),
            lending: Lending::default(),
            started_at: now(),
            turn: Mutex::default(),
            is_trying_keychain: watch::Sender::new(false),
            was_dismissed: false.into(),
        })
    }

    pub fn announce(&self, event: Event) {
        // It fails only when nobody listens.
        let _ = self.events.send(event);
    }

    /// Without waiting or trying anything.
    pub fn current(&self) -> Result<Arc<Open>> {
        self.state.borrow().clone()
    }

    /// The open vault. A locked one is first tried with the keychain, which may have come up since.
    pub async fn open(self: &Arc<Self>) -> Result<Arc<Open>> {
        if self.current().is_err() {
            if !self.was_dismissed.load(Ordering::Relaxed) {
                self.try_keychain();
            }
            let mut is_trying = self.is_trying_keychain.subscribe();
            drop(tokio::time::timeout(KEYCHAIN_PATIENCE, is_trying.wait_for(|is_trying| !is_trying)).await);
        }
        self.current()
    }

    pub async fn status(self: &Arc<Self>) -> BrokerStatus {
        let open = self.open().await;
        let (uses_keychain, has_passphrase) = self.folder.key_places();
        let settings = open.as_ref().ok().map(|open| Arc::clone(&open.vault.snapshot().settings));
        let voided = settings.as_ref().filter(|settings| settings.http_keys_voided).map(|_| port::taken());
        let restored = settings.as_ref().and_then(|settings| settings.restored.as_ref()).map(|_| unsettled());
        BrokerStatus {
            pid: std::process::id(),
            started_at: self.started_at,
            version: VERSION.into(),
            home: self.home.path().display().to_string(),
            socket: self.home.owner_socket().display().to_string(),
            vault: match &open {
                Ok(_) => VaultState::Open,
                Err(why) if why.code == Code::NoVault => VaultState::Missing,
                Err(_) => VaultState::Locked,
            },
            has_passphrase,
            uses_keychain,
            paused: settings.is_some_and(|settings| settings.paused),
            problems: open
                .iter()
                .filter_map(|open| open.gate.managed().err())
                .chain(open.iter().filter_map(|open| open.vault.trouble()))
                .chain(voided)
                .chain(restored)
                .collect(),
            locked_because: open.err().filter(|why| why.code != Code::NoVault),
        }
    }

    pub async fn create(&self, request: CreateVault) -> Result<()> {
        let settings = Settings { network: request.network, ..Settings::default() };
        let key = {
            let _turn = self.turn.lock().await;
            self.with_folder(move |folder| folder.create(request.passphrase.as_ref(), settings)).await?
        };
        self.unlock(key).await
    }

    pub async fn unlock(&self, key: Key) -> Result<()> {
        self.unlock_in_turn(&self.turn.lock().await, key).await
    }

    async fn unlock_in_turn(&self, _: &MutexGuard<'_, ()>, key: Key) -> Result<()> {
        if self.current().is_err() && !self.stopping.is_cancelled() {
            let events = self.events.clone();
            let vault = self.with_folder(|folder| Vault::open(folder, key, events)).await;
            // Absent unless the owner had locked it.
            let _ = std::fs::remove_file(self.home.locked_marker());
            self.set(vault.map(Open::start));
        }
        self.current().map(drop)
    }

    /// It stays locked, keychain or not, until the owner unlocks it.
    pub async fn lock(self: &Arc<Self>) -> Result<()> {
        if !self.folder.exists() {
            return Err(no_vault());
        }
        self.to_the_end(async |broker| {
            let turn = broker.turn.lock().await;
            let marked = files::open_private(&broker.home.locked_marker());
            broker.close_in_turn(&turn, broker.with_way_in(locked())).await;
            marked.map(drop)
        })
        .await
    }

    pub async fn close(self: &Arc<Self>, why: Error) {
        let closing = self.to_the_end(async |broker| {
            broker.close_in_turn(&broker.turn.lock().await, why).await;
            Ok(())
        });
        // It fails only if the task panics, and the vault is then no longer in use either.
        drop(closing.await);
    }

    /// For work that a caller which hangs up must not leave half done. A vault that was opened again before the
    /// last one's refreshes were saved would spend their tokens a second time.
    async fn to_the_end<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(Arc<Self>) -> F,
    ) -> Result<T> {
        tokio::spawn(work(Arc::clone(self))).await.map_err(interrupted)?
    }

    async fn close_in_turn(&self, _: &MutexGuard<'_, ()>, why: Error) {
        let open = self.current();
        self.set(Err(why));
        if let Ok(open) = open {
            open.close().await;
        }
    }

    /// Puts a restored vault in place, and says where the one before it is kept.
    pub async fn replace(self: &Arc<Self>, unpacked: Unpacked) -> Result<Option<String>> {
        self.to_the_end(async |broker| {
            let turn = broker.turn.lock().await;
            broker.close_in_turn(&turn, locked()).await;
            let moving = broker.with_folder(|folder| {
                let kept = folder.exists().then(|| folder.set_aside()).transpose()?;
                Ok((kept, folder.take(unpacked)?))
            });
            let (kept, key) = moving.await?;
            broker.unlock_in_turn(&turn, key).await.map(|()| kept.map(|path| path.display().to_string()))
        })
        .await
    }

    /// The vault is damaged, or only a passphrase could open it, which may be forgotten. No proof is possible then.
    pub async fn is_lost(self: &Arc<Self>) -> bool {
        self.open().await.is_err_and(|why| match why.code {
            Code::KeyMissing | Code::VaultDamaged => true,
            Code::VaultLocked | Code::KeychainUnavailable => !self.folder.key_places().0,
            _ => false,
        })
    }

    /// Says where the vault is kept. One that the keychain could still open stays.
    pub async fn set_aside(self: &Arc<Self>) -> Result<String> {
        if !self.is_lost().await {
            let detail = "The vault's key is not lost, so it stays where it is.";
            return Err(Error::invalid(detail, "Unlock it, or the keychain."));
        }
        let _turn = self.turn.lock().await;
        let kept = self.with_folder(Folder::set_aside).await?;
        self.set(Err(no_vault()));
        Ok(kept.display().to_string())
    }

    /// Runs blocking work on the vault's folder off the broker's thread.
    pub async fn with_folder<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Folder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let folder = self.folder.clone();
        tokio::task::spawn_blocking(move || work(&folder)).await.map_err(interrupted)?
    }

    /// Starts an attempt, unless one is under way or the owner has locked the vault.
    pub fn try_keychain(self: &Arc<Self>) {
        if !self.folder.exists() || self.stopping.is_cancelled() {
            return;
        }
        if self.home.locked_marker().exists() {
            return self.stay_locked(self.with_way_in(locked()));
        }
        if self.is_trying_keychain.send_replace(true) {
            return;
        }
        let broker = Arc::clone(self);
        tokio::spawn(async move {
            let began = Instant::now();
            match broker.with_folder(Folder::key_from_keychain).await {
                Ok(key) => {
                    let turn = broker.turn.lock().await;
                    if !broker.home.locked_marker().exists() {
                        drop(broker.unlock_in_turn(&turn, key).await);
                    }
                }
                Err(why) => {
                    broker.was_dismissed.store(began.elapsed() > Duration::from_secs(2), Ordering::Relaxed);
                    broker.stay_locked(broker.with_way_in(explained(why)));
                }
            }
            broker.is_trying_keychain.send_replace(false);
        });
    }

    /// So that sessions which are already waiting recover when the keychain comes up late.
    pub async fn keep_trying_keychain(self: &Arc<Self>) {
        let (mut state, mut pause) = (self.state.subscribe(), Duration::from_secs(1));
        loop {
            let is_worth_trying = |state: &Result<Arc<Open>>| {
                state.is_err() && self.folder.key_places().0 && !self.home.locked_marker().exists()
            };
            drop(state.wait_for(is_worth_trying).await);
            tokio::time::sleep(if self.was_dismissed.load(Ordering::Relaxed) {
                Duration::from_secs(600)
            } else {
                pause
            })
            .await;
            pause = (pause * 2).min(Duration::from_secs(30));
            if self.current().is_err() {
                self.try_keychain();
            }
        }
    }

    fn with_way_in(&self, why: Error) -> Error {
        match self.folder.key_places() {
            (_, true) => why.with_fix(Fix::EnterPassphrase),
            _ if why.code == Code::VaultLocked => why.with_fix(Fix::ConfirmInWindow),
            _ => why,
        }
    }

    fn stay_locked(&self, why: Error) {
        // What the passphrase has shown about the vault itself matters more than a missing keychain.
        let says_more = |old: &Error| {
            matches!(old.code, Code::VaultDamaged | Code::VaultTooNew)
                && why.code == Code::KeychainUnavailable
        };
        if self.current().is_err_and(|old| old != why && !says_more(&old)) {
            self.set(Err(why));
        }
    }

    fn set(&self, state: Result<Arc<Open>>) {
        drop(self.state.send_replace(state));
        self.announce(Event::Changed);
    }
}

pub fn interrupted(cause: tokio::task::JoinError) -> Error {
    Error::new(Code::BrokerUnavailable, format!("The broker's work was cut short: {cause}."), "Try again.")
}

fn locked() -> Error {
    Error::new(
        Code::VaultLocked,
        "The vault is locked.",
        "The owner can unlock it in Lanyard, or with `lanyard unlock`.",
    )
}

/// The keychain's failure as the reason for a locked vault.
fn explained(mut why: Error) -> Error {
    if why.code == Code::KeychainUnavailable {
        why.detail = format!("The vault is locked. {}", why.detail);
        why.next = "The owner can unlock the keychain, or the vault with `lanyard unlock`.".into();
    }
    why
}

fn no_vault() -> Error {
    Error::new(
        Code::NoVault,
        "Lanyard has no connections yet.",
        "Add one in the window, or with `lanyard add <url>`.",
    )
}
