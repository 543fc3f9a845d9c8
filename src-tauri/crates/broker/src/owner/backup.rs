//! Moving everything to another machine.

use std::path::PathBuf;

use lanyard_local::{files, now};
use lanyard_model::api::{BackUp, BackedUp, BrokerStatus, Restore, Restored, SettleRestore};
use lanyard_model::connection::Status;
use lanyard_model::{Code, Error, Result};

use super::proof::Owner;
use super::shapes::{Input, Reply, Shown};

/// Why a restored vault is paused.
pub fn unsettled() -> Error {
    Error::new(
        Code::Restored,
        "This vault was restored from a backup. If the old machine kept using the same sign-ins, servers would end both.",
        "Move them here if it no longer runs Lanyard (`lanyard restore --move-here`), or sign in again (`--sign-in-again`).",
    )
}

pub async fn back_up(owner: Owner, Input(request): Input<BackUp>) -> Reply<BackedUp> {
    let open = owner.open().await?;
    let usual = owner.broker.home.path().join("backups");
    let path = match &request.path {
        Some(path) => absolute(path)?,
        None => usual.join(format!("lanyard-{}.backup", now().0)),
    };
    let shown = path.display().to_string();
    let key = owner.prove(format!("Copy the whole vault, every token included, to {shown} under a passphrase of the command's choosing.")).await?;
    open.vault.write_activity().await?;
    let writing = owner.broker.with_folder(move |folder| {
        if request.path.is_none() {
            files::create_private_dir(&usual)?;
        }
        folder.back_up(&key, &request.passphrase, &path)
    });
    Ok(Shown(writing.await.map(|()| BackedUp { path: shown })?))
}

pub async fn restore(owner: Owner, Input(request): Input<Restore>) -> Reply<Restored> {
    let path = absolute(&request.path)?;
    if owner.broker.folder.exists() && !owner.broker.is_lost().await {
        owner
            .prove(format!("Set this vault aside, and use the backup {} in its place.", path.display()))
            .await?;
    }
    let unpacked = owner.broker.with_folder(move |folder| folder.unpack(&path, &request.passphrase)).await?;
    let kept_at = owner.broker.replace(unpacked).await?;
    owner.broker.proofs.forget_passphrase().await;
    Ok(Shown(Restored { kept_at }))
}

/// Signing in again revokes nothing, since the old machine goes on using those grants.
pub async fn settle(
    owner: Owner,
    Input(SettleRestore { move_here }): Input<SettleRestore>,
) -> Reply<BrokerStatus> {
    let open = owner.open().await?;
    let action =
        if move_here { "Use the restored sign-ins on this machine" } else { "Drop the restored sign-ins" };
    owner.prove(format!("{action}, and let agents run tools again.")).await?;
    let settling = open.vault.change(move |snapshot| {
        let settings = snapshot.settings_mut();
        let held = settings.restored.take().ok_or_else(|| {
            Error::invalid("No restored vault is waiting for a choice.", "Nothing was changed.")
        })?;
        settings.paused = false;
        // One that has been signed in to again, or removed, is settled already.
        for id in held {
            let Some(connection) =
                snapshot.connection_mut(&id).ok().filter(|it| it.status == Status::Expired)
            else {
                continue;
            };
            if move_here {
                (connection.status, connection.status_reason) = (Status::Active, None);
            } else if let Some(oauth) = connection.oauth_mut() {
                // Some issuers end a client's earlier grant at each sign-in, so this machine registers its own.
                (oauth.grant, oauth.client_in_doubt) = (None, true);
                connection.status_reason =
                    Some("its sign-in stays with the machine that the backup came from".into());
            }
        }
        Ok(())
    });
    settling.await?;
    super::vault::status(owner).await
}

/// The broker's working directory is not the caller's.
fn absolute(path: &str) -> Result<PathBuf> {
    let path = PathBuf::from(path.trim().trim_matches('"'));
    let relative = || Error::invalid("The path does not start at the root.", "Give the file's full path.");
    Some(path).filter(|path| path.is_absolute()).ok_or_else(relative)
}
