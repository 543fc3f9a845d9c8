//! Leaving the machine as Lanyard found it.

use std::path::PathBuf;
use std::sync::Arc;

use lanyard_local::Places;
use lanyard_model::api::{Edits, Uninstall, Uninstalled};
use lanyard_model::{Code, Error, Result};
use lanyard_runtimes::{Runtime, Step};
use lanyard_vault::Folder;

use super::entries::Viewer;
use super::shapes::{Input, Reply, Shown};
use crate::open::Open;
use crate::runtime_files::{Files, Plan};

pub async fn preview(viewer: Viewer, Input(request): Input<Uninstall>) -> Reply<Uninstalled> {
    Ok(Shown(take_leave(&viewer, &request, true).await?))
}

pub async fn uninstall(viewer: Viewer, Input(request): Input<Uninstall>) -> Reply<Uninstalled> {
    let revoke = if request.revoke { ", revoke every grant" } else { "" };
    let delete = if request.delete_vault { ", delete the vault" } else { "" };
    let sentence =
        format!("Uninstall: put imported entries back, take Lanyard's out{revoke}{delete} and stop.");
    viewer.owner.prove_if(viewer.owner.open_if_any().await?.is_some(), sentence).await?;
    let done = take_leave(&viewer, &request, false).await?;
    viewer.owner.broker.stopping.cancel();
    Ok(Shown(done))
}

async fn take_leave(viewer: &Viewer, request: &Uninstall, is_preview: bool) -> Result<Uninstalled> {
    let (broker, mut done) = (&viewer.owner.broker, Uninstalled::default());
    if let Some(open) = viewer.owner.open_if_any().await? {
        let files = if is_preview { Files::preview(broker, &open) } else { Files::take(broker, &open).await };
        let mut edits = Edits::default();
        let failure = files.edit_each(leaving(viewer, &open), &mut edits).await;
        (done.changes, done.notes) = (edits.changes, edits.notes);
        let snapshot = open.vault.snapshot();
        let holds_originals = !is_preview && snapshot.originals().next().is_some();
        if let Some(mut why) = failure.filter(|_| request.delete_vault && holds_originals) {
            why.detail += " The vault has the only copy of an imported entry, so it was not deleted.";
            return Err(why);
        }
        for connection in snapshot.connections.values().filter(|connection| connection.grant().is_some()) {
            done.grants.push(connection.name.clone());
            if request.revoke {
                done.steps.push(format!("Revoke the grant of \"{}\".", connection.name));
            }
            if request.revoke && !is_preview {
                let revocation = open.accounts.revoke(&connection.id).await?;
                done.notes.push(format!("\"{}\": {}", connection.name, revocation.detail));
            }
        }
        let vault = broker.home.vault_dir();
        if request.delete_vault {
            done.steps.push(format!("Delete the vault in {}, and its key.", vault.display()));
        } else {
            done.notes.push(format!("The vault stays in {}.", vault.display()));
        }
        if request.delete_vault && !is_preview {
            broker
                .close(Error::new(Code::NoVault, "Lanyard has been uninstalled.", "Set it up again."))
                .await;
            done.notes.extend(broker.with_folder(Folder::delete).await?.map(|why| why.detail.clone()));
        }
    }
    for entry in desktop_entries(&viewer.places).filter(|entry| entry.exists()) {
        done.steps.push(format!("Remove {}.", entry.display()));
        if !is_preview && let Err(cause) = std::fs::remove_file(&entry) {
            done.notes.push(format!("Could not remove {}: {cause}.", entry.display()));
        }
    }
    if cfg!(windows) {
        done.notes.push("If start at login is on, turn it off in Lanyard's settings.".into());
    }
    done.steps.push("Stop the broker.".into());
    Ok(done)
}

fn leaving(viewer: &Viewer, open: &Arc<Open>) -> Plan {
    let (snapshot, mut plan) = (open.vault.snapshot(), Plan::default());
    // Before the others, so that an original gets its old place in the file.
    snapshot.originals().for_each(|(file, original)| plan.add(file, Step::PutBack(original.clone().into())));
    snapshot.placed().for_each(|(file, placed)| plan.add(file, Step::TakeOut(placed.clone())));
    for Runtime { name: agent, .. } in Runtime::all() {
        let Ok(Some(usual)) = viewer.destination(&snapshot, agent, None) else { continue };
        for (connection, _) in snapshot.attached_to(agent) {
            plan.add(
                &usual.file,
                Step::TakeOut(usual.presumed(agent, &connection.id, connection.name.as_str())),
            );
        }
    }
    plan
}

/// Start at login on Linux and on macOS, and the handler of `lanyard://`.
fn desktop_entries(places: &Places) -> impl Iterator<Item = PathBuf> {
    let in_home = |path: &str| Some(places.get("HOME")?.join(path));
    let data = places.get("XDG_DATA_HOME").or(in_home(".local/share"));
    let handler = data.map(|data| data.join("applications/lanyard-desktop-handler.desktop"));
    [in_home(".config/autostart/Lanyard.desktop"), in_home("Library/LaunchAgents/Lanyard.plist"), handler]
        .into_iter()
        .flatten()
}
