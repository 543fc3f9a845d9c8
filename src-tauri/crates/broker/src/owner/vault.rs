//! The broker's status, and the vault's key.

use lanyard_model::api::{BrokerStatus, CreateVault, SetAside, SetPassphrase};

use super::proof::Owner;
use super::shapes::{Input, Reply, Shown};

pub async fn status(owner: Owner) -> Reply<BrokerStatus> {
    Ok(Shown(owner.broker.status().await))
}

pub async fn stop(owner: Owner) -> Reply<()> {
    owner.broker.stopping.cancel();
    Ok(Shown(()))
}

pub async fn create(owner: Owner, Input(request): Input<CreateVault>) -> Reply<BrokerStatus> {
    owner.broker.create(request).await?;
    status(owner).await
}

pub async fn unlock(owner: Owner) -> Reply<BrokerStatus> {
    owner.broker.unlock(owner.prove("Unlock the vault.").await?).await?;
    status(owner).await
}

pub async fn lock(owner: Owner) -> Reply<BrokerStatus> {
    owner.broker.lock().await?;
    owner.broker.proofs.forget_passphrase().await;
    status(owner).await
}

pub async fn set_passphrase(owner: Owner, Input(request): Input<SetPassphrase>) -> Reply<BrokerStatus> {
    owner.open().await?;
    let key = owner.prove("Set the vault's passphrase. Whoever knows it can do all that you can.").await?;
    owner.broker.with_folder(move |folder| folder.set_passphrase(&key, &request.passphrase)).await?;
    owner.broker.proofs.forget_passphrase().await;
    owner.broker.announce(lanyard_model::api::Event::Changed);
    status(owner).await
}

pub async fn set_aside(owner: Owner) -> Reply<SetAside> {
    Ok(Shown(SetAside { kept_at: owner.broker.set_aside().await? }))
}
