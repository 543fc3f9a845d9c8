//! Opening, closing and keying the vault.

use std::io::{self, IsTerminal};

use lanyard_model::api::{BrokerStatus, SetAside, SetPassphrase, VaultState};
use lanyard_model::{Result, Secret};

use crate::input;
use crate::output::Text;
use crate::owner::Owner;

pub async fn unlock(mut owner: Owner) -> Result<()> {
    owner.takes_piped_passphrase = true;
    match owner.client().status().await?.vault {
        VaultState::Missing => owner.create_vault().await?,
        VaultState::Locked => owner.post::<BrokerStatus>("/api/vault/unlock", &()).await.map(drop)?,
        VaultState::Open => {}
    }
    owner.out.show(&owner.client().status().await?, |_| Text::new("The vault is open."))
}

pub async fn lock(owner: &Owner) -> Result<()> {
    let status: BrokerStatus = owner.client().post("/api/vault/lock", &()).await?;
    owner.out.show(&status, |_| Text::new("The vault is locked. Agents' calls fail until `lanyard unlock`."))
}

/// The old one is checked before a new one is asked for. The window confirms each request, so once will do.
pub async fn check_passphrase(owner: &Owner) -> Result<()> {
    if owner.client().status().await?.has_passphrase { owner.post("/api/proof", &()).await } else { Ok(()) }
}

pub fn new_passphrase() -> Result<Secret> {
    if io::stdin().is_terminal() { input::new_passphrase() } else { input::secret("New passphrase") }
}

pub async fn set_passphrase(owner: &Owner) -> Result<()> {
    check_passphrase(owner).await?;
    let passphrase = new_passphrase()?;
    let status: BrokerStatus = owner.post("/api/vault/passphrase", &SetPassphrase { passphrase }).await?;
    owner.out.show(&status, |_| Text::new("The passphrase is set."))
}

pub async fn set_aside(owner: &Owner) -> Result<()> {
    let moved: SetAside = owner.client().post("/api/vault/set-aside", &()).await?;
    owner.out.show(&moved, |it| Text::new(format_args!("The old vault is kept at {}.", it.kept_at)))
}
