//! What an entry starts or dials, whichever runtime's words it uses.

use lanyard_model::{AgentName, ConnectionId, Secret};
use serde_json::{Map, Value, json};

pub const URL_KEYS: [&str; 4] = ["httpUrl", "url", "serverUrl", "uri"];
pub const HEADER_KEYS: [&str; 2] = ["headers", "http_headers"];
pub const ENV_KEYS: [&str; 3] = ["env", "envs", "environment"];

/// It may hold secrets, so it has no `Debug`.
#[derive(Clone, PartialEq)]
pub enum Target {
    Stdio { command: String, args: Vec<String>, env: Map<String, Value> },
    Http { url: String, headers: Map<String, Value> },
}

/// An entry that leads to a broker.
#[derive(Debug)]
pub enum Own {
    Bridge { command: String, connection: String, agent: AgentName, home: String },
    Key { port: u16, connection: ConnectionId, digest: Option<String> },
}

impl Target {
    /// `place` is `["--home", folder]` or `["--socket", path]`.
    pub fn bridge(command: &str, connection: &str, agent: &AgentName, place: [&str; 2]) -> Self {
        let args = ["stdio", connection, "--agent", agent.as_str()].into_iter().chain(place);
        Self::Stdio { command: command.into(), args: args.map(Into::into).collect(), env: Map::new() }
    }

    pub fn key(port: u16, connection: &ConnectionId, key: &Secret) -> Self {
        let headers = Map::from_iter([("Authorization".into(), format!("Bearer {}", key.expose()).into())]);
        Self::Http { url: format!("http://127.0.0.1:{port}/mcp/{connection}"), headers }
    }

    pub fn of(entry: &Value) -> Option<Self> {
        let entry = unnested(entry);
        if let Some(url) = URL_KEYS.iter().find_map(|key| entry[key].as_str()) {
            return Some(Self::Http { url: url.into(), headers: first_map(entry, &HEADER_KEYS) });
        }
        let mut line =
            ["command", "cmd", "path"].iter().map(|key| words(&entry[key])).find(|it| !it.is_empty())?;
        line.extend(words(&entry["args"]));
        Some(Self::Stdio { command: line.remove(0), args: line, env: first_map(entry, &ENV_KEYS) })
    }

    pub fn own(&self) -> Option<Own> {
        match self {
            Self::Stdio { command, args, .. } => {
                let after = |flag: &str| args.iter().skip_while(|arg| *arg != flag).nth(1).cloned();
                Some(Own::Bridge {
                    command: command.clone(),
                    connection: args.get(1).filter(|_| args[0] == "stdio")?.clone(),
                    agent: after("--agent")?.parse().ok()?,
                    home: after("--home")?,
                })
            }
            Self::Http { url, headers } => {
                let (port, connection) = url.strip_prefix("http://127.0.0.1:")?.split_once("/mcp/")?;
                let key = headers.get("Authorization").and_then(|it| it.as_str()?.strip_prefix("Bearer "));
                let digest = key.map(|key| Secret::new(key).digest());
                Some(Own::Key { port: port.parse().ok()?, connection: connection.parse().ok()?, digest })
            }
        }
    }

    /// For a placeholder of `runtimes.json`. An empty map is left out.
    pub(crate) fn part(&self, placeholder: &str, name: &str) -> Option<Value> {
        match (placeholder, self) {
            ("name", _) => Some(json!(name)),
            ("command", Self::Stdio { command, .. }) => Some(json!(command)),
            ("args", Self::Stdio { args, .. }) => Some(json!(args)),
            ("command line", Self::Stdio { command, args, .. }) => {
                Some([command].into_iter().chain(args).cloned().collect())
            }
            ("url", Self::Http { url, .. }) => Some(json!(url)),
            ("env", Self::Stdio { env: map, .. }) | ("headers", Self::Http { headers: map, .. }) => {
                (!map.is_empty()).then(|| json!(map))
            }
            _ => None,
        }
    }
}

impl Own {
    pub fn of(entry: &Value) -> Option<Self> {
        Target::of(entry)?.own()
    }

    /// Whether it is this home's entry for this agent. A key does not say whose it is, only what it opens.
    pub fn is_for(&self, own_home: &str, own_agent: &AgentName, id: &ConnectionId) -> bool {
        match self {
            Self::Bridge { agent, home, .. } => home == own_home && agent == own_agent,
            Self::Key { connection, .. } => connection == id,
        }
    }
}

/// Cline may keep the target under `transport`, and older Zed under `command`.
pub fn unnested(entry: &Value) -> &Value {
    [&entry["transport"], &entry["command"]].into_iter().find(|it| it.is_object()).unwrap_or(entry)
}

pub fn first_map(entry: &Value, keys: &[&str]) -> Map<String, Value> {
    keys.iter().find_map(|key| entry[key].as_object()).cloned().unwrap_or_default()
}

/// A list's items, or a single value, as text.
pub fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(words).collect(),
        Value::String(text) => vec![text.clone()],
        Value::Number(_) | Value::Bool(_) => vec![value.to_string()],
        Value::Null | Value::Object(_) => vec![],
    }
}
