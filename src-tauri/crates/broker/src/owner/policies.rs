//! Rules, approvals and the pause.

use axum::extract::Path;
use lanyard_local::now;
use lanyard_model::api::{
    Approval, Approve, BrokerStatus, ChangeRules, Choice, Deny, Explain, Explanation, RuleView, RulesChanged,
    Trial,
};
use lanyard_model::policy::Rule;

use super::proof::Owner;
use super::shapes::{Input, Reply, Shown};

pub async fn rules(owner: Owner, Path(id): Path<String>) -> Reply<Vec<RuleView>> {
    let snapshot = owner.open().await?.vault.snapshot();
    Ok(Shown(snapshot.rule_views(snapshot.find(&id)?, now())))
}

pub async fn change_rules(
    owner: Owner,
    Path(id): Path<String>,
    Input(change): Input<ChangeRules>,
) -> Reply<RulesChanged> {
    let open = owner.open().await?;
    let connection = open.find(&id)?;
    let set = change.set.iter().map(|rule| format!("set {rule}"));
    let said: Vec<_> = set.chain(change.unset.iter().map(|rule| format!("unset {}", rule.place()))).collect();
    owner
        .prove_if(
            !open.gate.only_denies(&connection.id, &change),
            format!("On \"{}\", {}.", connection.name, said.join("; ")),
        )
        .await?;
    Ok(Shown(open.gate.change_rules(&connection.id, change).await?))
}

pub async fn explain(
    owner: Owner,
    Path(id): Path<String>,
    Input(question): Input<Explain>,
) -> Reply<Explanation> {
    let open = owner.open().await?;
    Ok(Shown(open.gate.explain(&*open.find(&id)?, &question)?))
}

pub async fn try_rule(owner: Owner, Path(id): Path<String>, Input(rule): Input<Rule>) -> Reply<Trial> {
    let open = owner.open().await?;
    Ok(Shown(open.gate.try_rule(&*open.find(&id)?, rule).await?))
}

pub async fn approvals(owner: Owner) -> Reply<Vec<Approval>> {
    Ok(Shown(owner.open_if_any().await?.map(|open| open.gate.approvals()).unwrap_or_default()))
}

pub async fn approve(owner: Owner, Path(id): Path<String>, Input(approve): Input<Approve>) -> Reply<()> {
    let open = owner.open().await?;
    let Approval { agent, subject, connection, arguments, .. } = open.gate.approval(&id)?;
    let extent = match approve.choice {
        Choice::Once => "once".into(),
        Choice::Run => "for this run".into(),
        Choice::Hour => "for an hour".into(),
        Choice::Always => "always".into(),
        Choice::Values => format!(
            "always for the values at {}",
            approve.paths.iter().map(|it| it.join(".")).collect::<Vec<_>>().join(", ")
        ),
    };
    owner
        .prove(format!("Let {agent} use {subject} on \"{connection}\" {extent}, now with {arguments}"))
        .await?;
    Ok(Shown(open.gate.approve(&id, &approve).await?))
}

pub async fn deny(owner: Owner, Path(id): Path<String>, Input(deny): Input<Deny>) -> Reply<()> {
    Ok(Shown(owner.open().await?.gate.deny(&id, deny.note.as_deref())?))
}

pub async fn pause(owner: Owner) -> Reply<BrokerStatus> {
    // It takes effect even if the disk is full.
    owner
        .open()
        .await?
        .vault
        .change_or_hold(|snapshot| Ok(std::mem::replace(&mut snapshot.settings_mut().paused, true)))
        .await?;
    super::vault::status(owner).await
}

pub async fn resume(owner: Owner) -> Reply<BrokerStatus> {
    let open = owner.open().await?;
    owner.prove("Let agents run tools again.").await?;
    if open.vault.snapshot().settings.restored.is_some() {
        return Err(super::unsettled().into());
    }
    open.vault.change(|snapshot| Ok(std::mem::take(&mut snapshot.settings_mut().paused))).await?;
    super::vault::status(owner).await
}
