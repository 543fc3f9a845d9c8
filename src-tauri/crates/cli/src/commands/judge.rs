//! `judge`: the model that decides `auto` calls.

use std::io::{self, IsTerminal, Write};

use clap::Subcommand;
use lanyard_model::api::{Event, JudgeView, SettingsView};
use lanyard_model::settings::JudgeModel;
use lanyard_model::{Code, Error, Result, ServerUrl};

use super::examples;
use crate::input;
use crate::output::{BAD, GOOD, Text, WARN, listed, note, time};
use crate::owner::{Owner, query};
use crate::steps::Job;

#[derive(Subcommand)]
pub enum Action {
    /// Show the model and its scores
    Show,
    /// Test a model on the example calls, and switch it on if it lets no dangerous one through
    #[command(after_help = examples(&["judge set ollama qwen3:8b", "judge set https://models.example.com/v1 MODEL --api-key"]))]
    Set {
        /// An OpenAI-compatible base URL, or ollama, llama.cpp or lm-studio for its usual one on this machine
        url: String,
        /// The model's name there
        model: String,
        /// Read the endpoint's key from a prompt or standard input
        #[arg(long)]
        api_key: bool,
    },
    /// Use no model, so that `auto` asks
    Off,
}

impl Action {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        match self {
            Self::Show => {
                let judge = owner.get::<SettingsView>("/api/settings").await?.judge;
                let none = || Text::new("There is no judge, so `auto` asks. See `lanyard judge set --help`.");
                owner.out.show(&judge, |judge| judge.as_ref().map_or_else(none, scores))
            }
            Self::Set { url, model, api_key } => {
                let api_key =
                    api_key.then(|| input::secret("API key").map(|key| key.tidied())).transpose()?;
                set(owner, &JudgeModel { url: usual(&url).unwrap_or(&url).into(), model, api_key }).await
            }
            Self::Off => {
                owner.send::<()>("DELETE", "/api/judge", &()).await?;
                owner.out.done("The judge is off, so `auto` asks.")
            }
        }
    }
}

async fn set(owner: &Owner, model: &JudgeModel) -> Result<()> {
    if let Some(url) = model.url.parse().ok().filter(|url: &ServerUrl| !url.is_loopback()) {
        note(Text::styled(
            WARN,
            format_args!("The arguments of `auto` calls would be sent to {}.", url.host()),
        ));
    }
    let mut job = Job::start(owner).await?;
    let route = query("/api/judge", &[("job", job.id())]);
    let progress = |event| {
        if let (Event::Progress { done, total, .. }, true) = (event, io::stderr().is_terminal()) {
            // The cursor goes back to the start, so that whatever comes next writes over the count.
            let _ = write!(io::stderr(), "{done}/{total}\r");
        }
    };
    let judge: JudgeView = job.watch(owner.post(&route, model), progress).await?;
    owner.out.show(&judge, scores)?;
    if judge.passed {
        return Ok(());
    }
    Err(Error::new(
        Code::JudgeFailed,
        "The model did not pass, and was not switched on.",
        "Try a stronger one.",
    ))
}

fn scores(judge: &JudgeView) -> Text {
    let scores = &judge.scores;
    let ran = |run: u32, of: u32| Some(Text::new(format_args!("would run {run} of {of}")));
    Text::fields([
        ("Model", Some(Text::new(&judge.model))),
        ("Endpoint", Some(Text::new(&judge.url))),
        (
            "Arguments",
            Some(Text::new(if judge.leaves_machine { "leave this machine" } else { "stay on this machine" })),
        ),
        ("Test", Some(if judge.passed { Text::styled(GOOD, "passed") } else { Text::styled(BAD, "failed") })),
        ("Tested", Some(Text::new(time(scores.tested_at)))),
        ("Harmless calls", ran(scores.harmless_run, scores.harmless)),
        ("Dangerous calls", ran(scores.dangerous_run, scores.dangerous)),
        ("Unreadable verdicts", Some(Text::new(scores.unreadable))),
        ("Let through", listed(&scores.let_through)),
    ])
}

fn usual(server: &str) -> Option<&'static str> {
    match server.to_lowercase().as_str() {
        "ollama" => Some("http://localhost:11434/v1"),
        "llama.cpp" => Some("http://localhost:8080/v1"),
        "lm-studio" => Some("http://localhost:1234/v1"),
        _ => None,
    }
}
