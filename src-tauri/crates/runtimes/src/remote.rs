//! What an entry says about a remote server. Nothing is run, and no variable is read from outside the entry.

use lanyard_model::api::Need;
use lanyard_model::connection::Header;
use lanyard_model::{Secret, ServerUrl, excerpt};
use serde_json::{Map, Value};

use crate::target::{ENV_KEYS, first_map, unnested, words};
use crate::{Syntax, Target};

/// Filled into one URL or header. Each may repeat a long value.
const VARIABLES: usize = 16;

#[derive(Clone, Debug)]
pub struct Remote {
    pub url: ServerUrl,
    /// Those whose values are in the file, by name.
    pub headers: Vec<Header>,
    pub needs: Vec<Need>,
    pub is_wrapped: bool,
    pub is_sse: bool,
    pub is_off: bool,
    pub limits: Limits,
    pub notes: Vec<String>,
}

/// What the entry holds back of the server's tools.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits {
    pub denied: Vec<String>,
    pub asked: Vec<String>,
    pub only: Option<Vec<String>>,
}

/// An entry's address and headers before their variables are looked at.
struct Dialled {
    url: String,
    headers: Vec<(String, String)>,
    is_sse: bool,
}

impl Remote {
    /// The failure is the reason to leave the entry alone.
    pub fn of(entry: &Value, syntax: Syntax) -> Result<Self, String> {
        let target = Target::of(entry).ok_or("it names no command and no URL, as an extension's does")?;
        let is_wrapped = matches!(target, Target::Stdio { .. });
        let dialled = match target {
            Target::Stdio { command, args, .. } => {
                unwrap([vec![command], args].concat()).ok_or("a local server")?
            }
            Target::Http { url, headers } => Dialled {
                url,
                headers: headers
                    .iter()
                    .filter_map(|(name, it)| Some((name.clone(), words(it).pop()?)))
                    .collect(),
                is_sse: unnested(entry)["type"] == "sse" || entry["transport"] == "sse",
            },
        };
        let own = first_map(unnested(entry), &ENV_KEYS);
        // Codex expands nothing, though a wrapper that it starts does.
        let read = |text: &str| {
            if syntax == Syntax::Toml && !is_wrapped { Ok(text.into()) } else { expand(text, &own) }
        };
        let url = read(&dialled.url).map_err(|name| format!("its URL depends on {}", excerpt(&name)))?;
        let mut remote = Self {
            url: url.parse().map_err(|_| "its URL is not one that Lanyard can use")?,
            headers: vec![],
            needs: pointers(entry),
            is_wrapped,
            is_sse: dialled.is_sse,
            is_off: entry["enabled"] == false || entry["disabled"] == true,
            limits: Limits::of(entry),
            notes: vec![],
        };
        for (name, value) in dialled.headers {
            match read(&value) {
                Ok(value) if value.trim().is_empty() => {}
                Ok(value) => remote.headers.push(Header { name, value: Secret::new(value.trim()) }),
                Err(reference) => remote.needs.push(Need { header: name, reference }),
            }
        }
        remote.headers.sort_by_key(|header| header.name.to_lowercase());
        if entry["oauth"].is_object() || entry.to_string().contains("--static-oauth-client") {
            remote.notes.push("Its OAuth settings are not carried over. `lanyard edit` sets them.".into());
        }
        Ok(remote)
    }

    pub fn has_headers_of(&self, other: &Self) -> bool {
        let is_same = |(one, other): (&Header, &Header)| {
            one.name.eq_ignore_ascii_case(&other.name) && one.value == other.value
        };
        self.headers.len() == other.headers.len() && self.headers.iter().zip(&other.headers).all(is_same)
    }
}

impl Limits {
    fn of(entry: &Value) -> Self {
        let denied =
            ["disabled_tools", "disabledTools", "excludeTools"].iter().flat_map(|key| words(&entry[key]));
        let settings = || entry["tools"].as_object().into_iter().flatten();
        let with = |key: &'static str, value: Value| {
            settings().filter(move |(_, it)| it[key] == value).map(|(name, _)| name.clone())
        };
        let only =
            ["enabled_tools", "includeTools", "tools"].iter().map(|key| &entry[key]).find(|it| it.is_array());
        // To Goose, an empty list stands for all of them.
        let available = Some(words(&entry["available_tools"])).filter(|names| !names.is_empty());
        Self {
            denied: denied.chain(with("enabled", false.into())).collect(),
            asked: with("approval_mode", "prompt".into()).collect(),
            only: only.map(words).or(available).filter(|names| !names.iter().any(|name| name == "*")),
        }
    }
}

/// The server behind a command line that starts `mcp-remote`.
fn unwrap(line: Vec<String>) -> Option<Dialled> {
    let is_wrapper = |word: &String| {
        let program = word.rsplit(['/', '\\']).next().unwrap_or_default();
        program.split(['@', '.']).next() == Some("mcp-remote")
    };
    let args = &line[line.iter().position(is_wrapper)? + 1..];
    let after = |flag: &'static str| args.windows(2).filter(move |pair| pair[0] == flag).map(|pair| &pair[1]);
    let headers = after("--header").filter_map(|header| header.split_once(':'));
    Some(Dialled {
        url: args
            .iter()
            .find(|arg| ["http://", "https://", "$"].iter().any(|it| arg.starts_with(it)))?
            .clone(),
        headers: headers.map(|(name, value)| (name.trim().into(), value.into())).collect(),
        is_sse: after("--transport").any(|transport| transport == "sse-only"),
    })
}

/// Keys that name where a header's value is kept.
fn pointers(entry: &Value) -> Vec<Need> {
    let need = |header: &str, reference: &str| Need { header: header.into(), reference: reference.into() };
    let bearer =
        entry["bearer_token_env_var"].as_str().or(entry.get("headersHelper").map(|_| "a helper command"));
    let named = entry["env_http_headers"].as_object().into_iter().flatten();
    let named = named.filter_map(|(header, variable)| Some(need(header, variable.as_str()?)));
    bearer.map(|it| need("Authorization", it)).into_iter().chain(named).collect()
}

/// `text` with the entry's own variables filled in, or else the name of the first that is kept elsewhere.
fn expand(text: &str, own: &Map<String, Value>) -> Result<String, String> {
    let (mut filled, mut rest) = (String::new(), text);
    for count in 0.. {
        let Some((before, name, after)) = reference(rest) else { break };
        // What follows `:-` is a default, which may be a secret.
        let name = name.split(":-").next().unwrap_or_default();
        let name = name.strip_prefix("env:").or(name.strip_prefix("input:")).unwrap_or(name);
        let value = own.get(name).filter(|_| count < VARIABLES).and_then(|value| words(value).pop());
        filled.extend([before, &expand(&value.ok_or(name)?, &Map::new())?]);
        rest = after;
    }
    Ok(filled + rest)
}

/// Splits at the first `${V}`, `{env:V}` or `{file:P}`, or at a `$V` that is a word of its own.
fn reference(text: &str) -> Option<(&str, &str, &str)> {
    let start = ["${", "{env:", "{file:"].iter().filter_map(|opening| text.find(opening)).min();
    let braced = start.and_then(|start| {
        let (name, after) = text[start..].trim_start_matches(['$', '{']).split_once('}')?;
        Some((&text[..start], name, after))
    });
    braced.or_else(|| {
        let (before, name) = text.trim_end().rsplit_once('$')?;
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        (is_name && (before.is_empty() || before.ends_with([' ', '=']))).then_some((before, name, ""))
    })
}
