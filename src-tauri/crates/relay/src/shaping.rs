//! Agents see the definitions and instructions that the owner accepted, less what is denied.

use std::borrow::Cow;

use lanyard_mcp::{Kind, Message, Object, quoted, stateless};
use lanyard_model::catalogue::{Catalogue, Tool};
use lanyard_model::connection::{Connection, Transport};
use lanyard_model::{Result, Snapshot, excerpt};

use crate::{Session, injection};

impl Session {
    /// The definitions of those accepted tools that this agent may see.
    pub(crate) fn shown_tools<'a>(
        &self,
        snapshot: &'a Snapshot,
        tools: impl Iterator<Item = &'a Tool>,
    ) -> Result<Vec<Cow<'a, str>>> {
        let connection = snapshot.connection(&self.connection)?;
        let shows = self.relay.gate.shows(snapshot, &self.caller, &self.connection)?;
        let is_valid = |tool: &Tool| {
            connection.transport() != Some(Transport::Stateless) || stateless::mirrors(tool).is_some()
        };
        let definition = |tool: &'a Tool| match &connection.metadata_injection {
            Some(injection) => injection::hide(injection, tool.definition.get()).into(),
            None => tool.definition.get().into(),
        };
        Ok(tools.filter(|tool| shows(&tool.name) && is_valid(tool)).map(definition).collect())
    }

    /// One page of the server's list, as this agent may see it. The cursor passes untouched.
    pub(crate) async fn shape_tools(&self, request: &Message, page: &Message) -> Result<Message> {
        let result = page.body();
        let listed: Vec<Tool> =
            result.array("tools").unwrap_or_default().into_iter().filter_map(Tool::read).collect();
        self.relay.take_in_page(&self.connection, &listed).await?;
        let is_last = result.get("nextCursor").is_none_or(|json| json == "null");
        if let Some(client) = self.client(request).filter(|_| is_last) {
            self.remember(&client, None, Some(&listed)).await;
        }
        let snapshot = self.relay.vault.snapshot();
        let accepted = &snapshot.catalogue(&self.connection).accepted;
        let mut seen = std::collections::HashSet::new();
        let tools =
            listed.iter().filter(|tool| seen.insert(&tool.name)).filter_map(|tool| accepted.get(&tool.name));
        let tools = format!("[{}]", self.shown_tools(&snapshot, tools)?.join(","));
        Ok(page.with_body(&kept_private(result.with("tools", tools))))
    }

    /// The server's own answer to an opening request, as this agent may see it.
    pub(crate) async fn shape_opening(&self, request: &Message, result: &Message) -> Result<Message> {
        if let Some(client) = self.client(request) {
            self.remember(&client, Some(result), None).await;
        }
        let snapshot = self.relay.vault.snapshot();
        self.notice_opening(result, snapshot.catalogue(&self.connection));
        Ok(opening(result, snapshot.connection(&self.connection)?, snapshot.catalogue(&self.connection)))
    }
}

/// The result of `initialize` or `server/discover`.
pub fn opening(result: &Message, connection: &Connection, catalogue: &Catalogue) -> Message {
    let own = result.body();
    let mut shaped = kept_private(own.clone());
    let label = connection
        .label
        .as_ref()
        .map(|label| format!("This is the owner's \"{label}\" account on {}.", connection.url.host()));
    let instructions: Vec<&str> = label.iter().chain(&catalogue.instructions).map(String::as_str).collect();
    shaped = match instructions.as_slice() {
        [] => shaped.without(|key| key == "instructions"),
        parts => shaped.with("instructions", quoted(&parts.join("\n\n"))),
    };
    // The owner's policies change the list too. In a session Lanyard can say so, whatever the server does.
    let capabilities = own.object("capabilities");
    if capabilities.get("tools").is_some() && own.get("protocolVersion").is_some() {
        let tools = capabilities.object("tools").with("listChanged", "true").to_string();
        shaped = shaped.with("capabilities", capabilities.clone().with("tools", tools).to_string());
    }
    result.with_body(&shaped)
}

/// A failed call of a tool that has changed says so, since that may be why it failed.
pub fn with_pending_change(answer: &Message, tool: &str) -> Message {
    let note = format!(
        "Lanyard: the server has changed \"{}\", and the change waits for the owner's review.",
        excerpt(tool)
    );
    let body = answer.body();
    if answer.kind() == Kind::Error {
        let text = format!("{} ({note})", body.text("message").unwrap_or_default());
        return answer.with_body(&body.with("message", quoted(&text)));
    }
    let note = serde_json::json!({"type": "text", "text": note}).to_string();
    let content = body.array("content").unwrap_or_default();
    let content: Vec<&str> = content.iter().map(|item| item.get()).chain([note.as_str()]).collect();
    answer.with_body(&body.clone().with("content", format!("[{}]", content.join(","))))
}

/// What one agent is shown must not be cached for another, or outlast a change of policy by long.
fn kept_private(mut result: Object<'_>) -> Object<'_> {
    const LONGEST_MILLIS: f64 = 5000.0;
    if result.get("ttlMs").and_then(|json| json.parse::<f64>().ok()).is_some_and(|ttl| ttl > LONGEST_MILLIS) {
        result = result.with("ttlMs", LONGEST_MILLIS.to_string());
    }
    if result.get("cacheScope").is_some() { result.with("cacheScope", quoted("private")) } else { result }
}
