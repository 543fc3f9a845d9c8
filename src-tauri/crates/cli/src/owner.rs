//! The owner API as a command calls it: a missing vault is made, a locked one opened, and proof given.

use std::cell::RefCell;
use std::io::{self, IsTerminal};

use lanyard_local::{Body, Events, Home, OwnerClient, Proof, desktop};
use lanyard_model::api::{BrokerStatus, CreateVault};
use lanyard_model::{Code, Error, Result, Secret};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::input::{self, PASSPHRASE_FILE};
use crate::output::{Output, Text, note};

pub struct Owner {
    pub out: Output,
    /// A command about a connection has no use for a new, empty vault.
    pub makes_vault: bool,
    /// Only `unlock` may: other commands have other things on standard input.
    pub takes_piped_passphrase: bool,
    client: RefCell<OwnerClient>,
}

impl Owner {
    /// Starts the broker if need be.
    pub async fn start(home: Home, out: Output) -> Result<Self> {
        let client = OwnerClient::new(home);
        client.start().await?;
        Ok(Self { out, makes_vault: false, takes_piped_passphrase: false, client: client.into() })
    }

    /// With whatever proof has been given so far. It asks for none.
    pub fn client(&self) -> OwnerClient {
        self.client.borrow().clone()
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send("GET", path, &()).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send("POST", path, body).await
    }

    pub async fn send<T: DeserializeOwned>(
        &self,
        method: &str,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        self.persist(async |client| client.send(method, path, body).await).await
    }

    pub async fn download(&self, path: &str) -> Result<Body> {
        self.persist(async |client| client.open("GET", path, &()).await).await
    }

    /// For a reply that stays open.
    pub async fn hold(&self, path: &str, body: &impl Serialize) -> Result<Body> {
        self.persist(async |client| client.open("POST", path, body).await).await
    }

    pub async fn events(&self) -> Result<Events> {
        self.persist(async |client| client.events().await).await
    }

    pub async fn create_vault(&self) -> Result<()> {
        let is_piped = self.takes_piped_passphrase && !io::stdin().is_terminal();
        let passphrase = match input::passphrase_from_file()? {
            Some(passphrase) => passphrase,
            None if is_piped => input::secret("Passphrase")?,
            None if input::has_terminal() => {
                note(Text::new("Lanyard keeps your accounts in an encrypted vault. Choose its passphrase."));
                input::new_passphrase()?
            }
            None => {
                return Err(unasked(
                    Code::NoVault,
                    "There is no vault yet, and a new one needs a passphrase.",
                ));
            }
        };
        let request = CreateVault { passphrase: Some(passphrase.clone()), network: desktop::network() };
        match self.client().post::<BrokerStatus>("/api/vault", &request).await {
            Ok(status) => note(Text::new(format_args!("Created the vault in {}.", status.home))),
            // Another command was quicker, and will have read the same file.
            Err(error) if error.code == Code::VaultExists => {}
            Err(error) => return Err(error),
        }
        self.client.borrow_mut().proof = Some(Proof::Passphrase(passphrase));
        Ok(())
    }

    /// The broker refuses for these three reasons before it does anything, so sending again is safe.
    async fn persist<T>(&self, request: impl AsyncFn(OwnerClient) -> Result<T>) -> Result<T> {
        let mut overcome = vec![];
        loop {
            let error = match request(self.client()).await {
                Err(error) if !overcome.contains(&error.code) => error,
                other => return other,
            };
            match error.code {
                Code::NoVault if self.makes_vault => self.create_vault().await?,
                Code::ProofNeeded => self.prove(&error).await?,
                Code::VaultLocked => self.unlock(&error).await.map(drop)?,
                _ => return Err(error),
            }
            overcome.push(error.code);
        }
    }

    async fn unlock(&self, refusal: &Error) -> Result<BrokerStatus> {
        self.prove(refusal).await?;
        self.client().post("/api/vault/unlock", &()).await
    }

    async fn prove(&self, refusal: &Error) -> Result<()> {
        let client = self.client();
        if client.proof.is_some() {
            return Ok(());
        }
        let status = client.status().await?;
        let proof = if status.has_passphrase {
            Proof::Passphrase(passphrase(refusal, self.takes_piped_passphrase)?)
        } else if !status.uses_keychain {
            // The key is lost, so no proof would help.
            return Err(status.locked_because.unwrap_or_else(|| refusal.clone()));
        } else {
            note(Text::new("This vault has no passphrase, so confirm this in Lanyard's window."));
            Proof::Window
        };
        self.client.borrow_mut().proof = Some(proof);
        Ok(())
    }
}

/// The vault's passphrase, which `refusal` has asked for.
pub fn passphrase(refusal: &Error, may_be_piped: bool) -> Result<Secret> {
    match input::passphrase_from_file()? {
        Some(passphrase) => Ok(passphrase),
        None if may_be_piped && !io::stdin().is_terminal() => {
            let piped = input::line()?.filter(|line| !line.is_empty());
            piped.map(Secret::new).ok_or_else(|| unasked(refusal.code, &refusal.detail))
        }
        None if input::has_terminal() => input::hidden("Vault passphrase"),
        None => Err(unasked(refusal.code, &refusal.detail)),
    }
}

/// The route of the connection `name`, followed by `rest`.
pub fn connection(name: &str, rest: &str) -> String {
    format!("/api/connections/{}{rest}", segment(name))
}

pub fn segment(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

pub fn query(path: &str, values: &impl Serialize) -> String {
    format!("{path}?{}", serde_urlencoded::to_string(values).expect("a query is a flat list of values"))
}

fn unasked(code: Code, detail: &str) -> Error {
    Error::new(
        code,
        detail,
        format!("Run this in a terminal, or name a file with the passphrase in {PASSPHRASE_FILE}."),
    )
}
