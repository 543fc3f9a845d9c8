//! `add`, and what helps before it: `test`, `presets` and `client-metadata`.

use clap::Args;
use lanyard_model::api::{AddConnection, Connect, ConnectionView, Preset, PresetNeeds, Report};
use lanyard_model::connection::Status;
use lanyard_model::sign_in::OAuthChoices;
use lanyard_model::{Code, ConnectionName, Error, Result, excerpt};
use serde_json::Value;

use super::server_flags::ServerFlags;
use super::sign_in::{self, SignIn};
use super::{connections, examples};
use crate::input;
use crate::output::{BAD, GOOD, Text, note, slow};
use crate::owner::{Owner, connection, query};
use crate::steps::{self, Job};

#[derive(Args)]
#[command(after_help = examples(&[
    "add linear",
    "add https://mcp.example.com/mcp --name work --label 'Acme account'",
    "add https://mcp.example.com/mcp --bearer < token.txt",
    "add https://mcp.corp.example/mcp --allow-private --ca-file corp.pem",
]))]
pub struct Add {
    /// The server's MCP URL, or a preset's name
    #[arg(value_name = "URL|PRESET")]
    server: String,
    /// The connection's short name [default: from the server]
    #[arg(long)]
    name: Option<ConnectionName>,
    /// Your word for this account, which agents see
    #[arg(long)]
    label: Option<String>,
    /// Discover and register, and leave signing in to `lanyard connect`
    #[arg(long)]
    no_connect: bool,
    /// Print the sign-in link, and open no browser
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    flags: ServerFlags,
}

#[derive(Args)]
#[command(after_help = examples(&["test linear", "test https://mcp.example.com/mcp"]))]
pub struct Test {
    /// A connection's name, a server's MCP URL, or a preset's name
    #[arg(value_name = "NAME|URL", value_parser = input::name)]
    server: String,
    #[command(flatten)]
    flags: ServerFlags,
}

impl Add {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let request = request(owner, self.server, self.flags).await?;
        let mut job = Job::start(owner).await?;
        let request = AddConnection { name: self.name, label: self.label, job: Some(job.id()), ..request };
        let added = job.discover(owner.post("/api/connections", &request)).await?;
        let view = &added.connection;
        if view.status != Status::Pending {
            return sign_in::conclude(owner, &added);
        }
        if self.no_connect {
            note(Text::new(format_args!("To sign in, run `lanyard connect {}`.", view.name)));
            return owner.out.show(&added, connections::detail);
        }
        let signed_in = SignIn::after_adding(view.id.to_string(), self.no_browser).run(owner).await;
        signed_in.inspect_err(|_| {
            note(Text::new(format_args!(
                "{0} is saved. To try again, run `lanyard connect {0}`.",
                view.name
            )));
        })
    }
}

impl Test {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let is_saved = |saved: &ConnectionView| saved.name.as_str().eq_ignore_ascii_case(&self.server);
        // A mistyped name gets a suggestion, and is never dialled as a host.
        let is_new = self.server.contains(['.', ':', '/'])
            || (preset(owner, &self.server).await?.is_some()
                && !owner.get::<Vec<ConnectionView>>("/api/connections").await?.iter().any(is_saved));
        let report: Report = if is_new {
            let request = request(owner, self.server, self.flags).await?;
            slow("the server", owner.post("/api/test", &request)).await?
        } else if self.flags == ServerFlags::default() {
            slow("the server", owner.post(&connection(&self.server, "/test"), &Connect::default())).await?
        } else {
            let next = "Change it with `lanyard edit`, or test its URL with these flags.";
            return Err(Error::invalid("A saved connection is tested as it is.", next));
        };
        owner.out.show(&report, |report| {
            let (style, verdict) = if report.healthy { (GOOD, "healthy: ") } else { (BAD, "not healthy: ") };
            let steps = Text::lines(report.steps.iter().map(steps::text));
            Text::paragraphs([
                Text::new(&report.url),
                steps,
                Text::styled(style, verdict).and(Text::new(&report.summary)),
            ])
        })?;
        match report.error {
            _ if report.healthy => Ok(()),
            Some(error) => Err(error),
            None => Err(Error::new(Code::ServerFailed, report.summary, "See the step that failed.")),
        }
    }
}

pub async fn presets(owner: &Owner, name: Option<String>) -> Result<()> {
    let all: Vec<Preset> = owner.get("/api/presets").await?;
    let Some(name) = name else {
        let row = |it: &Preset| [&it.name, &it.title, needs(it), &it.url].map(Text::new);
        return owner.out.list(&all, "There are no presets.", ["NAME", "SERVER", "NEEDS", "URL"], row);
    };
    let found = preset(owner, &name).await?.ok_or_else(|| {
        let next = input::suggestion(&name, all.iter().map(|it| it.name.as_str()));
        let detail = format!("No preset is called \"{}\".", excerpt(&name));
        Error::new(Code::NotFound, detail, next.unwrap_or("See `lanyard presets`.".into()))
    })?;
    owner.out.show(&[found], |[found]| instructions(found))
}

pub async fn client_metadata(owner: &Owner, url: &str) -> Result<()> {
    let document: Value = owner.get(&query("/api/client-metadata", &[("url", url)])).await?;
    owner.out.show(&document, Text::json)
}

async fn request(owner: &Owner, server: String, flags: ServerFlags) -> Result<AddConnection> {
    let preset = preset(owner, &server).await?;
    if let Some(preset) = preset.as_ref().filter(|it| !it.steps.is_empty() && flags == ServerFlags::default())
    {
        note(instructions(preset));
    }
    let request = flags.read(OAuthChoices::default())?;
    Ok(AddConnection { mcp_url: server, ..request })
}

async fn preset(owner: &Owner, name: &str) -> Result<Option<Preset>> {
    let all: Vec<Preset> = owner.get("/api/presets").await?;
    Ok(all.into_iter().find(|preset| preset.name.eq_ignore_ascii_case(name.trim())))
}

fn instructions(preset: &Preset) -> Text {
    let fields = Text::fields([
        ("Server", Some(Text::new(&preset.title))),
        ("URL", Some(Text::new(&preset.url))),
        ("Needs", Some(Text::new(needs(preset)))),
        ("Note", preset.note.as_ref().map(Text::new)),
    ]);
    let steps = preset.steps.iter().zip(1..).map(|(step, n)| Text::new(format_args!("{n}. {step}")));
    Text::paragraphs([fields, Text::lines(steps)])
}

fn needs(preset: &Preset) -> &'static str {
    match preset.needs {
        PresetNeeds::Nothing => "nothing",
        PresetNeeds::SignIn => "a sign-in",
        PresetNeeds::OwnApp => "your own app",
        PresetNeeds::TokenOrOwnApp => "a token or your own app",
        PresetNeeds::Unavailable => "the vendor's approval",
    }
}
