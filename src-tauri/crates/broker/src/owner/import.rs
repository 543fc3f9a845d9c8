//! Moving servers in from runtimes' files, or from a setup file.

use std::sync::Arc;

use lanyard_model::api::{AddConnection, Edits, Import, ImportChoice, ImportPreview, Imported, Offer};
use lanyard_model::connection::{Connection, Status};
use lanyard_model::policy::Policy;
use lanyard_model::runtime_file::Successor;
use lanyard_model::{Code, Error, Result, Secret, Snapshot};
use lanyard_runtimes::Runtime;
use lanyard_runtimes::offers::{self, Account, Survey};
use lanyard_runtimes::setup::{Setup, SetupConnection};

use super::entries::{Viewer, absolute};
use super::originals::{keep_original, original};
use super::setup;
use super::shapes::{Input, Reply, Shown};
use crate::open::Open;
use crate::runtime_files::{Files, blocking, tighten};

/// Where an offer comes from.
enum Source {
    Entries(Box<Account>),
    Setup(Box<SetupConnection>),
}

pub async fn preview(viewer: Viewer, Input(request): Input<Import>) -> Reply<ImportPreview> {
    let snapshot = viewer.owner.open_if_any().await?.map(|open| open.vault.snapshot()).unwrap_or_default();
    Ok(Shown(look(&viewer, snapshot, request.file.as_deref()).await?.0))
}

pub async fn import(viewer: Viewer, Input(request): Input<Import>) -> Reply<Vec<Imported>> {
    let open = viewer.owner.open().await?;
    let (preview, sources) = look(&viewer, open.vault.snapshot(), request.file.as_deref()).await?;
    let as_offered = |offer: &Offer| ImportChoice { key: offer.key.clone(), name: None, values: vec![] };
    let choices = request.choices.clone().unwrap_or_else(|| preview.offers.iter().map(as_offered).collect());
    let is_offered = |choice: &ImportChoice| preview.offers.iter().any(|offer| offer.key == choice.key);
    if request.review.as_ref().is_some_and(|review| *review != preview.review)
        || !choices.iter().all(is_offered)
    {
        return Err(Error::invalid(
            "The files no longer offer what the preview showed.",
            "Look at it again.",
        )
        .into());
    }
    let choice_of = |offer: &Offer| choices.iter().find(|choice| choice.key == offer.key);
    let taken: Vec<_> = preview
        .offers
        .iter()
        .zip(&sources)
        .filter_map(|(offer, source)| Some((offer, source, choice_of(offer)?)))
        .collect();
    viewer.owner.prove(sentence(taken.iter().map(|(offer, ..)| *offer), &preview, &request)).await?;

    let mut all = vec![];
    for (offer, source, choice) in taken {
        let (name, mut edits) = (choice.name.clone().unwrap_or_else(|| offer.name.clone()), Edits::default());
        let mut id = None;
        let importing = async {
            let adding = || match source {
                Source::Entries(account) => account.addition(&choice.values),
                Source::Setup(shared) => shared.addition(&choice.values),
            };
            let connection = match &offer.existing {
                Some(id) => open.find(id.as_str())?,
                None => add(&open, AddConnection { name: Some(name.clone()), ..adding()? }, &request).await?,
            };
            id = Some(connection.id.clone());
            match source {
                Source::Entries(account) => move_in(&viewer, &open, &connection, account, &mut edits).await,
                Source::Setup(shared) => setup::apply(&viewer, &open, &connection, shared, &mut edits).await,
            }
        };
        let error = importing.await.err();
        let connection = open.views().await?.into_iter().find(|view| Some(&view.id) == id.as_ref());
        all.push(Imported {
            key: offer.key.clone(),
            name,
            connection,
            error,
            changes: edits.changes,
            notes: edits.notes,
        });
    }
    Ok(Shown(all))
}

async fn look(
    viewer: &Viewer,
    snapshot: Arc<Snapshot>,
    file: Option<&str>,
) -> Result<(ImportPreview, Vec<Source>)> {
    let (places, file) = (viewer.places.clone(), file.map(absolute).transpose()?);
    let of_entries = |Survey { accounts, left_alone, problems }| {
        let offers = accounts.iter().map(|account: &Account| account.offer.clone()).collect();
        let preview = ImportPreview { offers, left_alone, problems, ..ImportPreview::default() };
        (preview, accounts.into_iter().map(|it| Source::Entries(it.into())).collect())
    };
    let looking = blocking(move || {
        let Some(file) = file else { return Ok(of_entries(offers::survey_all(&places, &snapshot))) };
        if !file.exists() {
            return Err(Error::new(
                Code::NotFound,
                format!("There is no file {}.", file.display()),
                "Check its path.",
            ));
        }
        let (file, owner) =
            Runtime::owner_of(&file, &places).map_or((file, None), |(file, owner)| (file, Some(owner)));
        let document = lanyard_runtimes::read(&file.to_string_lossy())?;
        Ok(match Setup::read(&document)? {
            Some(setup) => (
                setup.preview(&snapshot)?,
                setup.connections.into_iter().map(|it| Source::Setup(it.into())).collect(),
            ),
            None => of_entries(offers::survey(&[(document, owner)], &snapshot)),
        })
    });
    let (mut preview, sources): (ImportPreview, Vec<Source>) = looking.await?;
    preview.review = Secret::new(serde_json::json!((&preview.offers, &preview.loosens)).to_string()).digest();
    Ok((preview, sources))
}

fn sentence<'a>(
    offers: impl Iterator<Item = &'a Offer>,
    preview: &ImportPreview,
    request: &Import,
) -> String {
    let said = offers.map(|offer| {
        let agents: Vec<_> = offer.agents.iter().map(ToString::to_string).collect();
        format!("{} for {}", offer.url, if agents.is_empty() { "no agent".into() } else { agents.join(", ") })
    });
    let private = if request.allow_private { ", with private addresses admitted" } else { "" };
    let import = format!("Import {}{private}.", said.collect::<Vec<_>>().join("; "));
    [import].iter().chain(&preview.loosens).cloned().collect::<Vec<_>>().join(" ")
}

async fn add(open: &Open, mut request: AddConnection, import: &Import) -> Result<Arc<Connection>> {
    request.allow_private |= import.allow_private;
    (request.deep_link, request.job) = (import.deep_link, import.job.clone());
    let (id, _) = open.accounts.add(open.accounts.draft(request)?).await?;
    open.find(id.as_str())
}

/// The rules come first, so that no agent ever has more than its entry gave it.
async fn move_in(
    viewer: &Viewer,
    open: &Arc<Open>,
    connection: &Connection,
    account: &Account,
    edits: &mut Edits,
) -> Result<()> {
    if connection.status == Status::Active {
        open.list_after_sign_in(&connection.id).await;
    }
    let (files, snapshot) = (Files::take(&viewer.owner.broker, open).await, open.vault.snapshot());
    for source in &account.sources {
        let (heir, limits) = (source.heir(), source.remote.limits.clone());
        let asked = limits
            .asked
            .into_iter()
            .filter(|tool| !limits.denied.contains(tool))
            .map(|tool| (tool, Policy::Ask));
        let denied = limits.denied.iter().map(|tool| (tool.clone(), Policy::Deny));
        tighten(open, connection, heir.as_ref(), denied.chain(asked)).await?;
        let destination = match heir.filter(|_| !source.remote.is_off) {
            Some(heir) => viewer.destination(&snapshot, &heir, source.stays_in(&heir))?,
            None => None,
        };
        let command = viewer.command()?;
        let successor = destination.map(|it| Successor { file: it.file, section: it.section, command });
        keep_original(open, &source.file, original(&snapshot, connection, source, successor)).await?;
    }
    *edits = files.settle().await;
    Ok(())
}
