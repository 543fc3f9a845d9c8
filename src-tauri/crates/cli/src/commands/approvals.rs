//! Calls that wait for the owner.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lanyard_model::Result;
use lanyard_model::api::{self, Approval, Choice};
use lanyard_model::policy::{Subject, when};

use super::examples;
use crate::input;
use crate::output::{BOLD, Text, listed, note, time, word};
use crate::owner::{Owner, segment};

#[derive(Args)]
#[command(after_help = examples(&["approve ID", "approve ID --for hour", "approve ID --value repo"]))]
pub struct Approve {
    /// From `lanyard approvals`
    #[arg(value_parser = input::name)]
    id: String,
    /// Also allow this agent's later calls of the tool: in this run, for an hour, or always
    #[arg(long = "for", value_name = "SPAN", default_value = "once", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(["once", "run", "hour", "always"]).try_map(input::variant::<Choice>))]
    choice: Choice,
    /// Always allow calls that have this call's value at this path
    #[arg(long, value_name = "PATH", conflicts_with = "choice")]
    value: Vec<String>,
}

#[derive(Args)]
#[command(after_help = examples(&["deny ID --note 'Use the staging project'"]))]
pub struct Deny {
    /// From `lanyard approvals`
    #[arg(value_parser = input::name)]
    id: String,
    /// Tell the agent why
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

pub async fn list(owner: &Owner) -> Result<()> {
    let waiting: Vec<Approval> = owner.get("/api/approvals").await?;
    owner.out.show(&waiting, |waiting| {
        if waiting.is_empty() {
            note(Text::new("No call is waiting."));
        }
        Text::paragraphs(waiting.iter().map(prompt))
    })
}

impl Approve {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let paths: Vec<_> = self.value.iter().map(|path| when::path(path)).collect::<Result<_>>()?;
        let choice = if paths.is_empty() { self.choice } else { Choice::Values };
        let route = format!("/api/approvals/{}/approve", segment(&self.id));
        owner.post::<()>(&route, &api::Approve { choice, paths }).await?;
        owner.out.done(match choice {
            Choice::Once => "Approved once.",
            Choice::Run => "Approved for this run.",
            Choice::Hour => "Approved for an hour.",
            Choice::Always => "Approved from now on.",
            Choice::Values => "Approved from now on, for those values.",
        })
    }
}

impl Deny {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let route = format!("/api/approvals/{}/deny", segment(&self.id));
        owner.post::<()>(&route, &api::Deny { note: self.note }).await?;
        owner.out.done("Denied.")
    }
}

/// The arguments are shown whole, as they will be sent.
fn prompt(it: &Approval) -> Text {
    let action = match &it.subject {
        Subject::Tool(name) => format!("call {name}"),
        Subject::Resources => "read a resource".into(),
        Subject::Prompts => "get a prompt".into(),
    };
    let label = it.label.as_ref().map(|label| format!("{label}, ")).unwrap_or_default();
    let flags = it.choices.iter().map(|choice| match choice {
        Choice::Values => "--value PATH".into(),
        choice => format!("--for {}", word(choice)),
    });
    Text::lines([
        Text::styled(
            BOLD,
            format_args!("{} wants to {action} on {} ({label}{})", it.agent, it.connection, it.host),
        ),
        Text::fields([
            ("Id", Some(Text::new(&it.id))),
            ("Directory", it.directory.as_ref().map(Text::new)),
            ("Arguments", Some(Text::new(&it.arguments))),
            ("Rule", Some(Text::new(&it.rule))),
            ("Judge", it.judge_reason.as_ref().map(Text::new)),
            ("Until", Some(Text::new(time(it.expires_at)))),
            ("Choices", listed(flags)),
        ]),
        Text::quoted(it.description.as_deref().unwrap_or_default()),
    ])
}
