//! `policy`: setting rules, and seeing what they do.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use lanyard_model::api::{ChangeRules, Explain, Explanation, RuleView, RulesChanged, Trial};
use lanyard_model::policy::{Finding, Policy, Rule, Scope, Subject, when};
use lanyard_model::{AgentName, Code, Error, Result, RunId};

use super::{call, examples, log};
use crate::input;
use crate::output::{BAD, GOOD, Text, WARN, counted, listed, note, notes, time, word};
use crate::owner::{Owner, connection};

#[derive(Subcommand)]
pub enum Action {
    /// Set a rule
    #[command(after_help = examples(&[
        "policy set linear 'delete_*' deny",
        "policy set github create_issue allow --agent codex --when repo=acme/web --for 8h",
        "policy set slack post_message deny --when 'channel=#exec-*'",
        "policy set docs :resources ask",
    ]))]
    Set(Proposal),
    /// Take a rule away, for whatever time or run it was set
    #[command(after_help = examples(&["policy unset github create_issue --agent codex --when repo=acme/web"]))]
    Unset(Place),
    /// List a connection's rules
    List {
        /// A connection's name or id
        #[arg(value_parser = input::name)]
        name: String,
    },
    /// Show what each layer says of a call, and which one decides
    #[command(after_help = examples(&[r#"policy explain github create_issue '{"repo": "acme/web"}' --agent codex"#]))]
    Explain {
        /// A connection's name or id
        #[arg(value_parser = input::name)]
        name: String,
        /// A tool's name, `:resources` or `:prompts`
        #[arg(value_name = "TOOL", value_parser = subject)]
        subject: Subject,
        /// The call's arguments: a JSON object, @FILE, or - for standard input
        #[arg(value_name = "JSON")]
        arguments: Option<String>,
        /// The agent that would call
        #[arg(long)]
        agent: Option<AgentName>,
    },
    /// Replay last week's calls against a rule, without setting it
    #[command(after_help = examples(&["policy try linear 'update_*' deny"]))]
    Try(Proposal),
    /// Make a batch of changes, whole or not at all, such as the `undo` that --json prints
    Apply {
        /// A connection's name or id
        #[arg(value_parser = input::name)]
        name: String,
        /// {"set": [rules], "unset": [rules]}, as JSON, @FILE or -
        #[arg(value_name = "JSON")]
        changes: String,
    },
}

#[derive(Args)]
pub struct Place {
    /// A connection's name or id
    #[arg(value_parser = input::name)]
    name: String,
    /// A tool's name, a glob with * and ?, `:resources` or `:prompts`
    #[arg(value_name = "TOOL|GLOB", value_parser = subject)]
    subject: Subject,
    /// As this agent's override, in place of the connection's default
    #[arg(long)]
    agent: Option<AgentName>,
    /// As your preference, which holds for every agent and only tightens
    #[arg(long, conflicts_with = "agent")]
    preference: bool,
    /// Only for calls with this argument. Dots split the path. The value is a glob if it has * or ?, any of a
    /// JSON list, a JSON number, boolean or quoted string, or else text. The same path twice means either
    #[arg(long, value_name = "PATH=VALUE", value_parser = input::pair)]
    when: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Proposal {
    #[command(flatten)]
    place: Place,
    /// Run it, let the judge choose between running and asking, ask you, or refuse it
    #[arg(ignore_case = true, value_parser = PossibleValuesParser::new(["allow", "auto", "ask", "deny"]).try_map(input::variant::<Policy>))]
    policy: Policy,
    /// Only for this long, such as 30m, 8h or 7d
    #[arg(long = "for", value_name = "DURATION", value_parser = input::duration)]
    duration: Option<Duration>,
    /// Only in this run
    #[arg(long, value_name = "ID")]
    run: Option<RunId>,
}

pub const HEADING: [&str; 2] = ["RULE", "UNTIL"];

impl Action {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        match self {
            Self::Set(proposal) => {
                change(
                    owner,
                    &proposal.place.name,
                    ChangeRules { set: vec![proposal.rule()?], unset: vec![] },
                )
                .await
            }
            Self::Unset(place) => {
                let like = place.rule(Policy::Deny)?;
                let all = rules(owner, &place.name).await?.into_iter().map(|it| it.rule);
                let unset: Vec<Rule> = all.filter(|rule| rule.is_about_same(&like)).collect();
                if unset.is_empty() {
                    let next = format!(
                        "See `lanyard policy list {}`, and give the same --agent and --when.",
                        place.name
                    );
                    return Err(Error::new(
                        Code::NotFound,
                        format!("There is no such rule on {}.", like.subject),
                        next,
                    ));
                }
                change(owner, &place.name, ChangeRules { set: vec![], unset }).await
            }
            Self::Apply { name, changes } => {
                change(owner, &name, input::json("the changes", &changes)?).await
            }
            Self::List { name } => {
                let none = "There are no rules: read-only tools run, and the others ask.";
                owner.out.list(&rules(owner, &name).await?, none, HEADING, row)
            }
            Self::Explain { name, subject, arguments, agent } => {
                let raw = arguments.as_deref().map(call::arguments).transpose()?;
                let arguments = raw.map(|raw| input::json("the arguments", raw.get())).transpose()?;
                let request = Explain { subject, agent, arguments };
                let explanation: Explanation = owner.post(&connection(&name, "/explain"), &request).await?;
                notes(&explanation.notes);
                owner.out.show(&explanation, explained)
            }
            Self::Try(proposal) => {
                let trial = owner.post(&connection(&proposal.place.name, "/try"), &proposal.rule()?).await?;
                owner.out.show(&trial, tried)
            }
        }
    }
}

impl Place {
    fn rule(&self, policy: Policy) -> Result<Rule> {
        let unnamed = if self.preference { Scope::Preference } else { Scope::Connection };
        let setting =
            Rule::setting(self.agent.clone().map_or(unnamed, Scope::Agent), self.subject.clone(), policy);
        Ok(Rule { when: when::conditions(&self.when)?, ..setting })
    }
}

impl Proposal {
    fn rule(&self) -> Result<Rule> {
        let expires_at = self.duration.map(|duration| lanyard_local::now().after(duration));
        Ok(Rule { expires_at, run: self.run.clone(), ..self.place.rule(self.policy)? })
    }
}

pub fn row(it: &RuleView) -> [Text; 2] {
    [Text::new(&it.text), Text::maybe(it.rule.expires_at.map(time))]
}

pub fn coloured(policy: Policy) -> Text {
    let style = match policy {
        Policy::Allow => GOOD,
        Policy::Auto | Policy::Ask => WARN,
        Policy::Deny => BAD,
    };
    Text::styled(style, policy)
}

pub fn finding(finding: &Finding) -> Text {
    coloured(finding.policy).and(Text::new(format_args!(" ({})", finding.reason)))
}

async fn rules(owner: &Owner, name: &str) -> Result<Vec<RuleView>> {
    owner.get(&connection(name, "/rules")).await
}

async fn change(owner: &Owner, name: &str, changes: ChangeRules) -> Result<()> {
    let changed: RulesChanged = owner.post(&connection(name, "/rules"), &changes).await?;
    let line = |verb: &str, rule: &Rule| {
        let until = rule.expires_at.map(|at| format!(" (until {})", time(at))).unwrap_or_default();
        Text::new(format_args!("{verb}: {rule}{until}"))
    };
    let unset = changes.unset.iter().map(|rule| line("Unset", rule));
    owner
        .out
        .show(&changed, |_| Text::lines(unset.chain(changes.set.iter().map(|rule| line("Set", rule)))))?;
    if let Some(tools) = listed(&changed.keep_their_own) {
        note(Text::new("These keep a setting of their own: ").and(tools));
    }
    notes(&changed.notes);
    Ok(())
}

fn explained(explanation: &Explanation) -> Text {
    let rows = explanation.layers.iter().map(|it| {
        let mark = Text::new(if *it == explanation.decided_by { "  <- decides" } else { "" });
        [Text::new(word(it.layer)), coloured(it.policy), Text::new(&it.reason).and(mark)]
    });
    Text::paragraphs([finding(&explanation.decided_by), Text::table(["LAYER", "POLICY", "RULE"], rows)])
}

fn tried(trial: &Trial) -> Text {
    let Trial { calls, stopped, held, freed, unknown, .. } = *trial;
    let calls = counted(calls, "call");
    let mut sentence =
        format!("Of last week's {calls}, this would have stopped {stopped}, held {held} and freed {freed}.");
    if unknown > 0 {
        sentence += &format!(" The arguments of {unknown} were too long to keep.");
    }
    Text::paragraphs([Text::new(sentence), log::table(trial.examples.iter().rev())])
}

fn subject(text: &str) -> Result<Subject, &'static str> {
    match text.trim() {
        "" => Err("it is empty"),
        ":resources" => Ok(Subject::Resources),
        ":prompts" => Ok(Subject::Prompts),
        tool => Ok(Subject::Tool(tool.into())),
    }
}
