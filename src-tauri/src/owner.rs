//! The owner API, called with the owner's proof. The proof never leaves this side.

use lanyard_local::{Body, Home, OwnerClient, Proof};
use lanyard_model::{Code, Error, Fix, Result, Secret};
use parking_lot::Mutex;
use serde::Serialize;

pub struct Owner {
    /// Sends no proof.
    pub client: OwnerClient,
    proof: Mutex<Option<Proof>>,
}

impl Owner {
    pub fn new(home: Home) -> Self {
        Self { client: OwnerClient::new(home), proof: Mutex::default() }
    }

    pub fn home(&self) -> &Home {
        self.client.home()
    }

    /// Adds the proof only where the broker asks for it, so that reading never wakes a locked keychain.
    /// `proof_needed` then means that the page has to ask for the passphrase.
    pub async fn open(&self, method: &str, path: &str, body: &impl Serialize) -> Result<Body> {
        match self.client.open(method, path, body).await {
            Err(refusal) if refusal.code == Code::ProofNeeded => {}
            reply => return reply,
        }
        match self.with(self.proof().await?).open(method, path, body).await {
            Err(refusal) if matches!(refusal.code, Code::ProofNeeded | Code::WrongPassphrase) => {
                self.forget();
                Err(passphrase_needed("The proof that the window held no longer opens the vault."))
            }
            reply => reply,
        }
    }

    /// Opens the vault if it is locked, and keeps the passphrase for this launch once the broker accepts it.
    pub async fn unlock(&self, passphrase: Option<Secret>) -> Result<()> {
        let proof = match passphrase {
            Some(passphrase) => Proof::Passphrase(passphrase),
            None => self.keychain_proof().await?,
        };
        self.with(proof.clone()).open("POST", "/api/vault/unlock", &()).await?;
        self.keep(proof);
        Ok(())
    }

    pub fn keep(&self, proof: Proof) {
        *self.proof.lock() = Some(proof);
    }

    pub fn forget(&self) {
        *self.proof.lock() = None;
    }

    async fn proof(&self) -> Result<Proof> {
        if let Some(proof) = self.proof.lock().clone() {
            return Ok(proof);
        }
        match self.keychain_proof().await {
            Ok(proof) => {
                self.keep(proof.clone());
                Ok(proof)
            }
            Err(cause) if self.client.status().await?.has_passphrase => Err(passphrase_needed(&cause.detail)),
            Err(cause) => Err(cause),
        }
    }

    async fn keychain_proof(&self) -> Result<Proof> {
        let home = self.home().clone();
        let read = tauri::async_runtime::spawn_blocking(move || lanyard_vault::keychain_proof(&home)).await;
        read.map_err(|cause| Error::storage("read the keychain", cause))?.map(Proof::Keychain)
    }

    fn with(&self, proof: Proof) -> OwnerClient {
        let mut client = self.client.clone();
        client.proof = Some(proof);
        client
    }
}

fn passphrase_needed(detail: &str) -> Error {
    Error::new(Code::ProofNeeded, detail, "Enter the vault's passphrase.").with_fix(Fix::EnterPassphrase)
}
