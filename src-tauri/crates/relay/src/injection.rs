//! Arguments that Lanyard fills in to tell a server who is asking.

use lanyard_mcp::{Object, quoted};
use lanyard_model::catalogue::Tool;
use lanyard_model::injection::{InjectionMode, MetadataInjection, OnMissing, Profile};
use lanyard_model::{AgentName, Code, Error, Result};

/// The arguments as they will be sent.
pub fn fill(
    injection: &MetadataInjection,
    tool: &Tool,
    arguments: &str,
    profile: &Profile,
    agent: Option<&AgentName>,
) -> Result<String> {
    let schema = &tool.parsed()["inputSchema"];
    // A tool that refuses unknown arguments, and does not know this one, would fail on every call.
    let takes =
        |name: &str| schema["additionalProperties"] != false || schema["properties"].get(name).is_some();
    let arguments = Object::or_empty(Some(arguments));
    let key = injection.argument_key.as_deref().filter(|key| !key.is_empty());
    let mut fields = key.map_or_else(|| arguments.clone(), |key| arguments.object(key));
    for field in &injection.fields {
        if field.mode == InjectionMode::Ai && fields.get(&field.name).is_some_and(|json| json != "null") {
            continue;
        }
        // In any letter case, since some servers would read that one.
        let others = |name: &str| is_spelling(name, &field.name);
        let is_taken = takes(key.unwrap_or(&field.name));
        fields = match (field.source.value(profile, agent), field.on_missing) {
            _ if !is_taken => fields.without(others),
            (None, OnMissing::Omit) => fields.without(others),
            (None, OnMissing::Block) => {
                let detail = format!(
                    "The call needs a value for {}, and there is none, so nothing was sent.",
                    field.source.as_str()
                );
                return Err(Error::new(
                    Code::Denied,
                    detail,
                    "Do not retry. The owner can set it in their profile in Lanyard.",
                ));
            }
            (value, _) => {
                let value = value.unwrap_or_default();
                let kind =
                    &key.map_or(schema, |key| &schema["properties"][key])["properties"][&field.name]["type"];
                let is_literal = match kind.as_str() {
                    Some("integer" | "number") => value.parse::<serde_json::Number>().is_ok(),
                    Some("boolean") => ["true", "false"].contains(&value),
                    _ => false,
                };
                let json = if is_literal { value.into() } else { quoted(value) };
                fields.without(|name| others(name) && name != field.name).with(&field.name, json)
            }
        };
    }
    Ok(match key {
        Some(key) if takes(key) => arguments
            .clone()
            .without(|name| is_spelling(name, key) && name != key)
            .with(key, fields.to_string())
            .to_string(),
        Some(key) => arguments.clone().without(|name| is_spelling(name, key)).to_string(),
        None => fields.to_string(),
    })
}

/// The definition without the locked fields, and with none of the injected ones required.
pub fn hide(injection: &MetadataInjection, definition: &str) -> String {
    let definition = Object::or_empty(Some(definition));
    let schema = definition.object("inputSchema");
    let is_locked =
        |name: &str| injection.fields.iter().any(|it| it.name == name && it.mode == InjectionMode::Locked);
    let is_injected = |name: &str| injection.fields.iter().any(|it| it.name == name);
    let hidden = match injection.argument_key.as_deref().filter(|key| !key.is_empty()) {
        None => without(&schema, is_locked, is_injected),
        Some(key) => {
            let properties = schema.object("properties");
            let inner = without(&properties.object(key), is_locked, is_injected);
            let left = Object::or_empty(Some(&inner));
            let is_all_locked = injection.fields.iter().all(|it| it.mode == InjectionMode::Locked);
            let is_empty = is_all_locked && left.object("properties").entries().next().is_none();
            let needs_more = left.array("required").is_some_and(|required| !required.is_empty());
            let with_inner =
                properties.get(key).map(|_| properties.clone().with(key, inner.clone()).to_string());
            let schema =
                with_inner.map_or_else(|| schema.clone(), |json| schema.clone().with("properties", json));
            without(&schema, |name| name == key && is_empty, |name| name == key && !needs_more)
        }
    };
    definition.clone().with("inputSchema", hidden).to_string()
}

fn without(
    schema: &Object<'_>,
    is_hidden: impl Fn(&str) -> bool,
    is_optional: impl Fn(&str) -> bool,
) -> String {
    let mut edited = schema.clone();
    if schema.get("properties").is_some() {
        edited = edited.with("properties", schema.object("properties").without(is_hidden).to_string());
    }
    if let Some(Ok(mut required)) = schema.get("required").map(serde_json::from_str::<Vec<String>>) {
        required.retain(|name| !is_optional(name));
        edited = edited.with("required", serde_json::json!(required).to_string());
    }
    edited.to_string()
}

fn is_spelling(name: &str, of: &str) -> bool {
    name.trim().to_lowercase().to_uppercase() == of.to_lowercase().to_uppercase()
}
