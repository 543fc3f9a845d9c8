//! The methods that pass at all, and the policy that each comes under.

use std::borrow::Cow;

use lanyard_gate::Topic;
use lanyard_mcp::{HANDSHAKE_VERSIONS, Object, stateless};

/// Whether a request is of 2026-07-28 or later, and so belongs to no handshake.
pub fn is_stateless(params: &Object<'_>) -> bool {
    stateless::version_of(params).is_some_and(|version| !HANDSHAKE_VERSIONS.contains(&version.as_str()))
}

/// Absent for a method that is not known in the request's era.
pub fn topic<'a>(
    method: &str,
    params: &Object<'_>,
    name: Option<&'a str>,
    is_stateless: bool,
) -> Option<Topic<'a>> {
    Some(match (method, is_stateless) {
        ("tools/call", _) => Topic::Tool(name.unwrap_or_default()),
        ("resources/read", _) | ("resources/subscribe", false) => Topic::Resources,
        ("prompts/get", _) => Topic::Prompts,
        ("resources/list" | "resources/templates/list", _) => Topic::AboutResources,
        ("prompts/list", _) => Topic::AboutPrompts,
        ("completion/complete", _) if params.object("ref").text("type").as_deref() == Some("ref/prompt") => {
            Topic::AboutPrompts
        }
        ("completion/complete", _) => Topic::AboutResources,
        ("subscriptions/listen", true) => {
            let watched =
                params.object("notifications").array("resourceSubscriptions").map_or(0, |uris| uris.len());
            if watched > 0 { Topic::AboutResources } else { Topic::Session }
        }
        // A runtime whose opening fails gives the server up until it is restarted, so these pass a pause.
        ("initialize" | "ping", false) => Topic::Aside,
        ("tools/list" | "tasks/get" | "tasks/cancel", _)
        | ("logging/setLevel" | "resources/unsubscribe" | "tasks/list" | "tasks/result", false)
        | ("server/discover" | "tasks/update", true) => Topic::Session,
        _ => return None,
    })
}

/// What a request's rules and its record look at, as JSON text. Empty where there is nothing.
pub fn arguments<'a>(topic: Topic<'_>, params: &'a Object<'_>) -> Cow<'a, str> {
    match topic {
        Topic::Tool(_) => params.get("arguments").filter(|json| *json != "null").unwrap_or("{}").into(),
        Topic::Resources | Topic::Prompts => {
            params.clone().without(|key| !["uri", "name", "arguments"].contains(&key)).to_string().into()
        }
        _ => "".into(),
    }
}

/// Whether an agent's notification is passed on. The upstream session sends `initialized` and `cancelled` itself.
pub fn is_known_notification(method: &str) -> bool {
    let names = ["progress", "roots/list_changed", "tasks/status"];
    method.strip_prefix("notifications/").is_some_and(|name| names.contains(&name))
}

/// The tool's or prompt's name, or the resource's URI.
pub fn target(method: &str, params: &Object<'_>) -> Option<String> {
    params.text(if method.starts_with("resources/") { "uri" } else { "name" })
}

/// The key of the array in a list's result.
pub fn list_key(method: &str) -> Option<&'static str> {
    match method {
        "tools/list" => Some("tools"),
        "resources/list" => Some("resources"),
        "resources/templates/list" => Some("resourceTemplates"),
        "prompts/list" => Some("prompts"),
        _ => None,
    }
}
