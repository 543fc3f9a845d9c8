//! Calling a tool and reading a resource. With --json the result is the server's own text.

use clap::Args;
use lanyard_model::api::{CallTool, ReadResource};
use lanyard_model::{AgentName, Code, Error, Result, excerpt};
use serde_json::Value;
use serde_json::value::RawValue;

use super::examples;
use crate::input;
use crate::output::{DIM, Text, slow};
use crate::owner::{Owner, connection};

#[derive(Args)]
#[command(after_help = examples(&[
    "call linear list_teams",
    r#"call linear get_issue '{"id": "WEB-12"}' --json"#,
    "call linear create_issue @issue.json --agent codex",
]))]
pub struct Call {
    /// A connection's name or id
    #[arg(value_parser = input::name)]
    name: String,
    /// The tool's name
    tool: String,
    /// The arguments: a JSON object, @FILE, or - for standard input
    #[arg(value_name = "JSON")]
    arguments: Option<String>,
    /// Call as this agent, under its policies. Without it the call is your own, which only `deny` stops
    #[arg(long)]
    agent: Option<AgentName>,
}

#[derive(Args)]
#[command(after_help = examples(&["read docs file:///handbook.md"]))]
pub struct Read {
    /// A connection's name or id
    #[arg(value_parser = input::name)]
    name: String,
    /// The resource's URI
    uri: String,
}

impl Call {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let arguments = self.arguments.as_deref().map(arguments).transpose()?;
        let waiting_for =
            if self.agent.is_some() { "the server, or for `lanyard approve`" } else { "the server" };
        let directory = std::env::current_dir().ok().map(|path| path.display().to_string());
        let request = CallTool { tool: self.tool, arguments, agent: self.agent, directory };
        let raw: Box<RawValue> =
            slow(waiting_for, owner.post(&connection(&self.name, "/call"), &request)).await?;
        let result = show(owner, &raw, "content")?;
        if result["isError"] == true {
            let words =
                result["content"][0]["text"].as_str().map(excerpt).unwrap_or("it gave no reason".into());
            let next = format!("Check the arguments against `lanyard tools {} {}`.", self.name, request.tool);
            return Err(Error::new(Code::ServerFailed, format!("The call failed: {words}"), next));
        }
        Ok(())
    }
}

impl Read {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let request = ReadResource { uri: self.uri };
        let raw: Box<RawValue> =
            slow("the server", owner.post(&connection(&self.name, "/read"), &request)).await?;
        show(owner, &raw, "contents").map(drop)
    }
}

/// Kept as text, so that big numbers and the order of keys reach the server as they were typed.
pub fn arguments(argument: &str) -> Result<Box<RawValue>> {
    let raw: Box<RawValue> = input::json("the arguments", argument)?;
    if !raw.get().starts_with('{') {
        return Err(Error::invalid(
            "The arguments are not a JSON object.",
            r#"Write them as {"name": "value"}."#,
        ));
    }
    Ok(raw)
}

fn show(owner: &Owner, raw: &RawValue, key: &str) -> Result<Value> {
    let result: Value = serde_json::from_str(raw.get()).unwrap_or_default();
    let plain = match result[key].as_array().filter(|parts| !parts.is_empty()) {
        Some(parts) => Text::lines(parts.iter().map(part)),
        None => Text::json(raw),
    };
    owner.out.show(raw, |_| plain)?;
    Ok(result)
}

fn part(part: &Value) -> Text {
    let part = part.get("resource").unwrap_or(part);
    part["text"].as_str().map(Text::block).unwrap_or_else(|| {
        let about: Vec<_> = ["type", "mimeType", "uri"].iter().filter_map(|key| part[key].as_str()).collect();
        Text::styled(DIM, format_args!("[{}: see --json]", about.join(" ")))
    })
}
