//! Moving servers in from runtimes' files or a setup file, and back out.

use std::path::PathBuf;

use clap::Args;
use lanyard_model::api::{
    self, ImportChoice, ImportPreview, ImportSource, Imported, Offer, OriginalView, UndoImport,
};
use lanyard_model::connection::{Header, Status};
use lanyard_model::{Code, Error, Result, excerpt};

use super::agents::absolute;
use super::examples;
use super::runtimes::{changes, show_edits};
use super::sign_in::SignIn;
use crate::output::{BAD, BOLD, Text, WARN, listed, note, notes, slow, time};
use crate::owner::Owner;
use crate::{failure, input};

#[derive(Args)]
#[command(after_help = examples(&["import --dry-run", "import --only linear", "import team/lanyard.json", "import --undo --only linear"]))]
pub struct Import {
    /// A runtime's file, or a setup file [default: every runtime's own file]
    file: Option<PathBuf>,
    /// Show what was found, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Only the server with this name in the preview. Repeat it for more
    #[arg(long, value_name = "NAME", value_parser = input::name)]
    only: Vec<String>,
    /// Admit private addresses for the connections that this adds
    #[arg(long)]
    allow_private: bool,
    /// Do not sign in now. The entries are replaced after `lanyard connect`
    #[arg(long)]
    no_connect: bool,
    /// Only print each sign-in link
    #[arg(long)]
    no_browser: bool,
    /// Put the original entries back. The connections stay
    #[arg(long, conflicts_with_all = ["file", "dry_run", "list"])]
    undo: bool,
    /// List the original entries that the vault keeps
    #[arg(long, conflicts_with_all = ["file", "dry_run", "only"])]
    list: bool,
}

impl Import {
    pub async fn run(self, owner: &mut Owner) -> Result<()> {
        if self.undo {
            let edits = owner.post("/api/import/undo", &UndoImport { connections: self.only }).await?;
            return show_edits(owner, &edits, false);
        }
        if self.list {
            return list(owner).await;
        }
        let file = self.file.as_deref().map(absolute).transpose()?;
        let mut request = api::Import { file, allow_private: self.allow_private, ..api::Import::default() };
        let mut preview: ImportPreview = owner.post("/api/import/preview", &request).await?;
        self.narrow(&mut preview)?;
        if self.dry_run {
            return owner.out.show(&preview, describe);
        }
        note(describe(&preview));
        if preview.offers.is_empty() {
            return owner.out.show(&[] as &[Imported], |_| Text::default());
        }
        if input::can_ask() {
            input::confirm("Import these?")?;
        }
        request.choices = Some(preview.offers.iter().map(choose).collect::<Result<_>>()?);
        request.review = Some(preview.review);
        owner.makes_vault = true;
        let mut all: Vec<Imported> = slow("the servers", owner.post("/api/import", &request)).await?;
        for imported in all.iter_mut().filter(|it| !self.no_connect && it.error.is_none()) {
            imported.error = self.sign_in(owner, imported).await.err();
        }
        let originals: Vec<OriginalView> = owner.get("/api/originals").await?;
        all.iter().for_each(|imported| notes(&imported.notes));
        owner.out.show(&all, |all| Text::lines(all.iter().map(|it| outcome(it, &originals))))?;
        all.into_iter().find_map(|imported| imported.error).map_or(Ok(()), Err)
    }

    fn narrow(&self, preview: &mut ImportPreview) -> Result<()> {
        let names = |name: &String, offer: &Offer| offer.name.as_str().eq_ignore_ascii_case(name);
        if let Some(name) = self.only.iter().find(|name| !preview.offers.iter().any(|it| names(name, it))) {
            let detail = format!("No server called \"{}\" was found.", excerpt(name));
            return Err(Error::new(Code::NotFound, detail, "`lanyard import --dry-run` shows their names."));
        }
        preview.offers.retain(|it| self.only.is_empty() || self.only.iter().any(|name| names(name, it)));
        Ok(())
    }

    async fn sign_in(&self, owner: &Owner, imported: &mut Imported) -> Result<()> {
        if let Some(view) = imported.connection.as_mut().filter(|view| view.status == Status::Pending) {
            note(Text::styled(BOLD, format_args!("Signing in to {}.", view.name)));
            *view =
                SignIn::after_adding(view.id.to_string(), self.no_browser).complete(owner).await?.connection;
        }
        Ok(())
    }
}

async fn list(owner: &Owner) -> Result<()> {
    let all: Vec<OriginalView> = owner.get("/api/originals").await?;
    owner.out.list(
        &all,
        "Nothing has been imported.",
        ["CONNECTION", "ENTRY", "FILE", "STATE", "SINCE"],
        |it| {
            let state = if it.waiting { "waiting" } else { "replaced" };
            [it.name.as_str(), &it.entry, &it.file, state, &time(it.imported_at)].map(Text::new)
        },
    )
}

/// Values come from a hidden prompt, or one to a line from standard input.
fn choose(offer: &Offer) -> Result<ImportChoice> {
    let mut values = vec![];
    for need in &offer.needs {
        let question = Text::new(format_args!(
            "{} of {}, from {} (empty for none)",
            need.header, offer.name, need.reference
        ));
        let value = if input::can_ask() {
            Some(input::hidden(&question.to_string())?)
        } else {
            input::line()?.map(lanyard_model::Secret::new)
        };
        values.extend(
            value
                .filter(|it| !it.expose().trim().is_empty())
                .map(|value| Header { name: need.header.clone(), value }),
        );
    }
    Ok(ImportChoice { key: offer.key.clone(), name: None, values })
}

fn describe(preview: &ImportPreview) -> Text {
    let none = preview.offers.is_empty().then(|| Text::new("No remote server was found."));
    let left = preview
        .left_alone
        .iter()
        .map(|it| Text::new(format_args!("Left alone: \"{}\" in {} ({}).", it.entry, it.file, it.reason)));
    let loosens = preview.loosens.iter().map(|it| Text::styled(WARN, "loosens: ").and(Text::new(it)));
    let problems = preview.problems.iter().map(|it| Text::styled(BAD, "not read: ").and(failure::beside(it)));
    let rest = [Text::lines(left), Text::lines(loosens), Text::lines(problems)];
    Text::paragraphs(none.into_iter().chain(preview.offers.iter().map(offer)).chain(rest))
}

fn offer(offer: &Offer) -> Text {
    let known = offer.existing.as_ref().map(|_| "Lanyard has this connection already.");
    let private = offer.is_private.then_some("Its address needs --allow-private.");
    let remarks = known.into_iter().chain(private).chain(offer.notes.iter().map(String::as_str));
    let sources = offer.sources.iter().map(|it| ("  From", Some(source(it))));
    let fields = [
        ("  Into the vault", listed(&offer.secrets)),
        ("  Asks for", listed(offer.needs.iter().map(|it| format!("{} (from {})", it.header, it.reference)))),
        ("  Policies", listed(&offer.rules)),
        ("  Attaches to", listed(&offer.agents)),
    ];
    let fields = sources.chain(fields).chain(remarks.map(|it| ("  Note", Some(Text::new(it)))));
    Text::lines([
        Text::styled(BOLD, &offer.name).and(Text::new(format_args!("  {}", offer.url))),
        Text::fields(fields),
    ])
}

fn source(source: &ImportSource) -> Text {
    let traits = [
        (source.wrapped, ", through mcp-remote"),
        (source.legacy_sse, ", HTTP+SSE"),
        (source.off, ", switched off"),
    ];
    let traits: String = traits.into_iter().filter_map(|(holds, words)| holds.then_some(words)).collect();
    Text::new(format_args!("\"{}\" in {}{traits}", source.entry, source.file))
}

fn outcome(imported: &Imported, originals: &[OriginalView]) -> Text {
    let name = Text::styled(BOLD, format_args!("{}: ", imported.name));
    let own = originals
        .iter()
        .filter(|it| imported.connection.as_ref().is_some_and(|view| view.id == it.connection));
    let state = |it: &OriginalView| match it.waiting {
        true => Text::new(format_args!("\"{}\" stays in {} until the connection works.", it.entry, it.file)),
        false => Text::new(format_args!("Replaced \"{}\" in {}.", it.entry, it.file)),
    };
    let files = Some(Text::lines(own.map(state))).filter(|it| !it.to_string().is_empty());
    let status = imported
        .error
        .as_ref()
        .map_or(Text::maybe(imported.connection.as_ref().map(|it| it.status)), failure::beside);
    Text::lines([name.and(status), files.unwrap_or_else(|| changes(&imported.changes, false))])
}
