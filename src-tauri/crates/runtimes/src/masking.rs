//! An entry as a preview shows it. Text is hidden unless its place says that it is no secret.

use lanyard_model::ServerUrl;
use serde_json::Value;

use crate::Own;
use crate::target::{ENV_KEYS, HEADER_KEYS, URL_KEYS};

const HIDDEN: &str = "***";
const HARMLESS_KEYS: [&str; 13] = [
    "type",
    "transport",
    "name",
    "source",
    "tools",
    "approval_mode",
    "autoApprove",
    "bearer_token_env_var",
    "disabledTools",
    "disabled_tools",
    "enabled_tools",
    "excludeTools",
    "includeTools",
];

pub fn masked(entry: &Value) -> Value {
    mask("", entry, Own::of(entry).is_some())
}

fn mask(key: &str, value: &Value, is_own: bool) -> Value {
    let holds_secrets = HEADER_KEYS.contains(&key) || ENV_KEYS.contains(&key);
    let is_command = ["command", "cmd", "path", "args"].contains(&key);
    match value {
        Value::Object(map) if holds_secrets => map.keys().map(|name| (name.as_str(), HIDDEN)).collect(),
        Value::Object(map) => map.iter().map(|(key, it)| (key.as_str(), mask(key, it, is_own))).collect(),
        Value::Array(items) => items.iter().map(|it| mask(key, it, is_own)).collect(),
        Value::String(_) if HARMLESS_KEYS.contains(&key) => value.clone(),
        Value::String(_) if is_own && (is_command || URL_KEYS.contains(&key)) => value.clone(),
        Value::String(text) if text.starts_with("http") && (is_command || URL_KEYS.contains(&key)) => {
            text.parse::<ServerUrl>().map_or(HIDDEN.into(), |url| url.to_string().into())
        }
        Value::String(text) if is_command && is_plain_word(text) => value.clone(),
        Value::String(_) => HIDDEN.into(),
        _ => value.clone(),
    }
}

fn is_plain_word(text: &str) -> bool {
    let is_flag = text.starts_with('-') && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    is_flag || ["npx", "cmd", "/c", "mcp-remote", "mcp-remote@latest"].contains(&text)
}
