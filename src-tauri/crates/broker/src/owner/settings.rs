//! The owner's settings, and the judge.

use lanyard_accounts::Accounts;
use lanyard_gate::judge_view;
use lanyard_model::api::{EditSettings, JudgeView, SettingsView};
use lanyard_model::settings::JudgeModel;
use lanyard_model::{Error, Result, Secret, ServerUrl, unless_empty};
use serde::Deserialize;

use super::proof::Owner;
use super::shapes::{Input, Params, Reply, Shown};

#[derive(Deserialize)]
pub struct Job {
    job: Option<String>,
}

pub async fn show(owner: Owner) -> Reply<SettingsView> {
    let settings = &owner.open().await?.vault.snapshot().settings;
    Ok(Shown(SettingsView {
        proxy: settings.network.proxy.as_ref().map(without_password),
        no_proxy: settings.network.no_proxy.clone(),
        trust_root_files: settings.network.trust_root_files.clone(),
        profile: settings.profile.clone(),
        retention_days: settings.retention_days,
        client_metadata_url: settings.client_metadata_url.clone(),
        redirect_uri: settings.redirect_uri(),
        http_port: settings.http_port,
        judge: settings.judge.as_ref().map(judge_view),
    }))
}

pub async fn edit(owner: Owner, Input(edit): Input<EditSettings>) -> Reply<SettingsView> {
    let open = owner.open().await?;
    let shown = EditSettings {
        proxy: edit.proxy.as_ref().map(|proxy| Secret::new(without_password(proxy))),
        ..edit.clone()
    };
    owner.prove(format!("Change the settings: {}.", super::shapes::changes(&shown, &[]))).await?;
    let proxy = edit.proxy.map(|proxy| unless_empty(proxy.expose().into()).map(Secret::new));
    proxy.iter().flatten().try_for_each(lanyard_net::check_proxy)?;
    edit.trust_root_files.iter().flatten().try_for_each(|path| check_root_file(path))?;
    let metadata_url = edit
        .client_metadata_url
        .map(|url| unless_empty(url).map(|url| Accounts::check_metadata_url(&url)).transpose());
    let metadata_url = metadata_url.transpose()?;
    if edit.retention_days.is_some_and(|days| !(1..=3650).contains(&days)) {
        return Err(Error::invalid(
            "Activity can be kept for 1 to 3,650 days.",
            "Choose a number in that range.",
        )
        .into());
    }
    let saving = open.vault.change(move |snapshot| {
        let settings = snapshot.settings_mut();
        let network = &mut settings.network;
        // The proxy as it is shown, with no password, means no change.
        let is_as_shown = |new: &Option<Secret>| {
            new.as_ref().map(|it| it.expose().into()) == network.proxy.as_ref().map(without_password)
        };
        network.proxy = proxy.filter(|new| !is_as_shown(new)).unwrap_or(network.proxy.take());
        network.no_proxy = edit.no_proxy.map_or(network.no_proxy.take(), unless_empty);
        network.trust_root_files =
            edit.trust_root_files.unwrap_or(std::mem::take(&mut network.trust_root_files));
        settings.profile = edit.profile.unwrap_or(std::mem::take(&mut settings.profile));
        settings.retention_days = edit.retention_days.unwrap_or(settings.retention_days);
        settings.client_metadata_url = metadata_url.unwrap_or(settings.client_metadata_url.take());
        Ok(())
    });
    saving.await?;
    show(owner).await
}

pub async fn set_judge(
    owner: Owner,
    Params(Job { job }): Params<Job>,
    Input(model): Input<JudgeModel>,
) -> Reply<JudgeView> {
    let (open, url) = (owner.open().await?, model.url.parse::<ServerUrl>()?);
    owner
        .prove(format!(
            "Let the model {} at {url} see calls' arguments and decide which run unasked.",
            model.model
        ))
        .await?;
    Ok(Shown(open.gate.try_judge(model, job).await?))
}

pub async fn remove_judge(owner: Owner) -> Reply<()> {
    let open = owner.open().await?;
    owner.prove("Switch the judge off.").await?;
    open.vault.change(|snapshot| Ok(snapshot.settings_mut().judge.take())).await?;
    Ok(Shown(()))
}

fn without_password(proxy: &Secret) -> String {
    let (scheme, rest) = proxy.expose().split_once("://").unwrap_or(("http", proxy.expose()));
    rest.rsplit_once('@')
        .map_or_else(|| proxy.expose().into(), |(_, address)| format!("{scheme}://***@{address}"))
}

fn check_root_file(path: &str) -> Result<()> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::invalid(format!("{path} cannot be used: {cause}."), "Give the full path of a PEM file.")
    };
    if !std::path::Path::new(path).is_absolute() || !std::path::Path::new(path).is_file() {
        return Err(unreadable(&"it is not the full path of a file"));
    }
    lanyard_net::check_ca(&std::fs::read_to_string(path).map_err(|cause| unreadable(&cause))?)
}
