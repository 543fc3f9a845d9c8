//! The catalogue: what a server offers, as stored, and the review of changes to it.

use clap::Args;
use lanyard_model::api::{AcceptChanges, CatalogueFilter, CatalogueView, ToolView};
use lanyard_model::policy::Finding;
use lanyard_model::{AgentName, Code, Error, Result, excerpt};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::{examples, policy};
use crate::output::{BAD, BOLD, GOOD, Text, WARN, counted, note, slow, time};
use crate::owner::{Owner, connection, query};
use crate::{failure, input};

#[derive(Args)]
pub struct Catalogue {
    /// A connection's name or id
    #[arg(value_parser = input::name)]
    name: String,
    /// Show the policies that hold for this agent
    #[arg(long)]
    agent: Option<AgentName>,
    /// Ask the server first
    #[arg(long)]
    refresh: bool,
    #[arg(skip)]
    needs_definitions: bool,
}

#[derive(Args)]
#[command(after_help = examples(&[
    "tools linear --agent codex",
    "tools linear create_issue",
    "tools linear --refresh --changes",
    "tools linear --accept",
]))]
pub struct Tools {
    #[command(flatten)]
    catalogue: Catalogue,
    /// Show this tool's definition
    #[arg(conflicts_with_all = ["changes", "accept"])]
    tool: Option<String>,
    /// Show what waits for review, as a diff
    #[arg(long, conflicts_with = "accept")]
    changes: bool,
    /// Accept what waits for review. Without --review it is shown first, and a terminal asks
    #[arg(long)]
    accept: bool,
    /// Accept only this tool's change, or `:instructions`
    #[arg(long, value_name = "TOOL", requires = "accept")]
    only: Vec<String>,
    /// Accept nothing if the server has changed more since --changes printed this
    #[arg(long, value_name = "TOKEN", requires = "accept")]
    review: Option<String>,
}

const INSTRUCTIONS: &str = ":instructions";
pub const HEADING: [&str; 4] = ["TOOL", "POLICY", "SERVER SAYS", "RULE"];

impl Tools {
    pub async fn run(mut self, owner: &Owner) -> Result<()> {
        self.catalogue.needs_definitions = self.tool.is_some();
        let name = &self.catalogue.name;
        let mut view = self.catalogue.refreshed(owner).await?;
        if self.accept {
            // Without the token of a review, nothing says that anyone has seen this text.
            if self.review.is_none() && waiting(&view) > 0 {
                note(changes(&view, &self.only));
                if input::can_ask() {
                    input::confirm("Let agents see this?")?;
                }
            }
            let (instructions, tools): (Vec<_>, Vec<_>) =
                self.only.iter().cloned().partition(|it| it == INSTRUCTIONS);
            let request = AcceptChanges {
                tools: (!self.only.is_empty()).then_some(tools),
                instructions: !instructions.is_empty(),
                review: self.review.or(Some(view.review.clone())),
            };
            let accepted = owner.post(&connection(name, "/tools/accept"), &request).await?;
            let count = waiting(&view).saturating_sub(waiting(&accepted));
            note(Text::new(format_args!("Accepted {}.", counted(count, "change"))));
            view = self.catalogue.stored(owner).await?;
        }
        if let Some(tool) = self.tool {
            return owner.out.show(find(&view.tools, &tool)?, definition);
        }
        if self.changes {
            let changed: Vec<_> = view.tools.iter().filter(|tool| tool.pending.is_some()).collect();
            owner.out.show(&changed, |_| changes(&view, &[]))?;
            note(Text::new(match waiting(&view) {
                0 => "Nothing waits for review.".into(),
                _ => {
                    format!("To accept these, run `lanyard tools {name} --accept --review {}`.", view.review)
                }
            }));
            return Ok(());
        }
        let none = format!("No tools are stored. Ask the server with `lanyard tools {name} --refresh`.");
        owner.out.list(&view.tools, &none, HEADING, row)?;
        if waiting(&view) > 0 {
            let count = counted(waiting(&view), "change");
            note(Text::new(format_args!("To review {count}, run `lanyard tools {name} --changes`.")));
        }
        Ok(())
    }
}

impl Catalogue {
    pub async fn summary(self, owner: &Owner) -> Result<()> {
        owner.out.show(&self.refreshed(owner).await?, |view| {
            let ruled =
                |count: usize, by: &Finding| Text::new(format_args!("{count}, ")).and(policy::finding(by));
            let fields = Text::fields([
                ("Listed", Some(Text::maybe(view.listed_at.map(time)))),
                ("Tools", Some(Text::new(view.tools.len()))),
                (
                    "Resources",
                    Some(ruled(view.resources.len() + view.templates.len(), &view.resources_policy)),
                ),
                ("Prompts", Some(ruled(view.prompts.len(), &view.prompts_policy))),
                ("To review", Some(Text::new(waiting(view)))),
            ]);
            Text::paragraphs([fields, Text::quoted(view.instructions.as_deref().unwrap_or_default())])
        })
    }

    pub async fn resources(self, owner: &Owner) -> Result<()> {
        let view = self.refreshed(owner).await?;
        let all = [view.resources, view.templates].concat();
        owner.out.list(&all, "No resources are stored.", ["URI", "NAME", "TYPE", "DESCRIPTION"], |it| {
            let uri = Text::maybe(it["uri"].as_str().or(it["uriTemplate"].as_str()));
            [uri, short(&it["name"]), short(&it["mimeType"]), short(&it["description"])]
        })
    }

    pub async fn prompts(self, owner: &Owner) -> Result<()> {
        let prompts = self.refreshed(owner).await?.prompts;
        owner.out.list(&prompts, "No prompts are stored.", ["PROMPT", "ARGUMENTS", "DESCRIPTION"], |it| {
            let arguments =
                it["arguments"].as_array().into_iter().flatten().filter_map(|it| it["name"].as_str());
            [short(&it["name"]), Text::maybe(crate::output::listed(arguments)), short(&it["description"])]
        })
    }

    async fn refreshed(&self, owner: &Owner) -> Result<CatalogueView> {
        if self.refresh {
            let route = connection(&self.name, "/tools/refresh");
            let fresh: CatalogueView = slow("the server", owner.post(&route, &())).await?;
            fresh.failure.map_or(Ok(()), Err)?;
        }
        let view = self.stored(owner).await?;
        if let Some(failure) = &view.failure {
            note(Text::styled(WARN, "The last listing changed nothing: ").and(failure::beside(failure)));
        }
        Ok(view)
    }

    async fn stored(&self, owner: &Owner) -> Result<CatalogueView> {
        let brief = !(owner.out.json || self.needs_definitions);
        let filter = CatalogueFilter { agent: self.agent.clone(), tool: None, brief };
        owner.get(&query(&connection(&self.name, "/tools"), &filter)).await
    }
}

pub fn row(tool: &ToolView) -> [Text; 4] {
    let state = state(tool).map(|it| Text::styled(WARN, format_args!(" ({it})")));
    [
        Text::new(&tool.name).and(state.unwrap_or_default()),
        policy::coloured(tool.decided.policy),
        Text::new(if tool.read_only { "read-only" } else { "may write" }),
        Text::new(&tool.decided.reason),
    ]
}

fn find<'a>(tools: &'a [ToolView], name: &str) -> Result<&'a ToolView> {
    let found = tools
        .iter()
        .find(|it| it.name == name)
        .or_else(|| tools.iter().find(|it| it.name.eq_ignore_ascii_case(name)));
    found.ok_or_else(|| {
        let next = input::suggestion(name, tools.iter().map(|it| it.name.as_str()));
        let next = next.unwrap_or("Leave the name out to list them all.".into());
        Error::new(Code::UnknownTool, format!("No tool is called \"{}\".", excerpt(name)), next)
    })
}

fn definition(tool: &ToolView) -> Text {
    let shown = tool.accepted.as_ref().or(tool.pending.as_ref());
    let fields = Text::fields([
        ("Tool", Some(Text::new(&tool.name))),
        ("Policy", Some(policy::finding(&tool.decided))),
        ("Review", state(tool).map(|it| Text::styled(WARN, it))),
    ]);
    let rest = shown.and_then(Value::as_object).into_iter().flatten();
    let rest = rest.filter(|(key, _)| !["name", "description"].contains(&key.as_str()));
    let rest: Value = rest.map(|(key, value)| (key.clone(), value.clone())).collect();
    Text::paragraphs([
        fields,
        Text::quoted(tool.description.as_deref().unwrap_or_default()),
        Text::json(&rest),
    ])
}

/// All of them, unless `only` names some.
fn changes(view: &CatalogueView, only: &[String]) -> Text {
    let is_wanted = |name: &str| only.is_empty() || only.iter().any(|it| it == name);
    let pretty =
        |definition: &Option<Value>| definition.as_ref().map(|it| format!("{it:#}")).unwrap_or_default();
    let tools = view.tools.iter().filter(|tool| is_wanted(&tool.name)).filter_map(|tool| {
        Some(diff(
            &format!("{} ({})", tool.name, state(tool)?),
            &pretty(&tool.accepted),
            &pretty(&tool.pending),
        ))
    });
    let old = view.instructions.as_deref().unwrap_or_default();
    let instructions = view.pending_instructions.iter().filter(|_| is_wanted(INSTRUCTIONS));
    Text::paragraphs(instructions.map(|new| diff("The server's instructions", old, new)).chain(tools))
}

fn diff(title: &str, old: &str, new: &str) -> Text {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let diff = TextDiff::from_slices(&old, &new);
    let lines = diff.iter_all_changes().map(|line| match line.tag() {
        ChangeTag::Equal => Text::new(format_args!("  {}", line.value())),
        ChangeTag::Delete => Text::styled(BAD, format_args!("- {}", line.value())),
        ChangeTag::Insert => Text::styled(GOOD, format_args!("+ {}", line.value())),
    });
    Text::lines([Text::styled(BOLD, title)].into_iter().chain(lines))
}

fn state(tool: &ToolView) -> Option<&'static str> {
    tool.pending.as_ref().map(|_| if tool.accepted.is_some() { "changed" } else { "new" })
}

fn waiting(view: &CatalogueView) -> usize {
    view.tools.iter().filter_map(state).count() + usize::from(view.pending_instructions.is_some())
}

fn short(text: &Value) -> Text {
    Text::maybe(text.as_str().map(excerpt))
}
