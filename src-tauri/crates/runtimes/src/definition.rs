//! An agent's definition, whose entries may name a connection. `lanyard run` resolves it for one run.

use std::sync::Arc;

use lanyard_local::now;
use lanyard_model::connection::{Connection, Status};
use lanyard_model::runtime_file::Slot;
use lanyard_model::{Error, Result, ServerUrl, Snapshot, excerpt};
use serde_json::{Map, Value, json};

use crate::target::{ENV_KEYS, HEADER_KEYS, URL_KEYS, first_map};
use crate::{Document, Runtime, Syntax, Target, found};

/// Keys that say what an entry starts or dials, besides its URL, headers and environment.
const TARGET_KEYS: [&str; 5] = ["type", "command", "cmd", "args", "name"];

pub struct Definition {
    document: Document,
    /// The entries that go through the broker.
    pub lent: Vec<Lent>,
    pub notes: Vec<String>,
}

pub struct Lent {
    slot: Slot,
    pub connection: Arc<Connection>,
    /// The person's own.
    pub headers: Map<String, Value>,
}

impl Definition {
    pub fn read(mut document: Document, snapshot: &Snapshot) -> Result<Self> {
        check_spacing(document.value())?;
        let (mut lent, mut notes) = (vec![], vec![]);
        for slot in found::slots(&document) {
            let Some(mut entry) = document.get(&slot).and_then(Value::as_object).cloned() else { continue };
            let Some(named) = entry.shift_remove("connection") else { continue };
            let (entry, name) = (Value::from(entry), excerpt(&slot.name));
            document.put(&slot, &entry, None)?;
            let headers = first_map(&entry, &HEADER_KEYS);
            if named.is_null() || named == "" {
                continue;
            }
            if headers.keys().any(|it| it.eq_ignore_ascii_case("authorization"))
                || entry.get("bearer_token_env_var").is_some()
            {
                notes.push(format!(
                    "\"{name}\" has an Authorization of its own, so it goes straight to its server."
                ));
                continue;
            }
            let found = snapshot.find(named.as_str().unwrap_or_default());
            found.iter().try_for_each(|connection| check_target(&entry, &name, connection))?;
            let why = match found {
                Ok(connection) if connection.status_at(now()) == Status::Active => {
                    lent.push(Lent { slot, connection: Arc::clone(connection), headers });
                    continue;
                }
                Ok(connection) => {
                    format!("The connection \"{}\" is {}.", connection.name, connection.status_at(now()))
                }
                Err(unknown) => unknown.detail.clone(),
            };
            notes.push(format!("{why} The agent runs without \"{name}\"."));
            document.remove(&slot)?;
        }
        Ok(Self { document, lent, notes })
    }

    /// The resolved text, given a way to the broker for each of `lent`. With no format it keeps its own.
    pub fn resolve(&mut self, ways: Vec<Target>, format: Option<&Runtime>) -> Result<(Syntax, String)> {
        for (Lent { slot, headers: own, .. }, way) in self.lent.iter().zip(ways) {
            let (Target::Http { url, headers }, Some(mut entry)) = (way, self.document.get(slot).cloned())
            else {
                continue;
            };
            let is_codex = self.document.syntax == Syntax::Toml;
            let url_key = URL_KEYS.into_iter().find(|key| entry.get(key).is_some());
            if entry["type"] == "sse" || (url_key.is_none() && entry["type"].is_null() && !is_codex) {
                entry["type"] = json!("http");
            }
            entry[url_key.unwrap_or("url")] = json!(url);
            let usual = if is_codex { "http_headers" } else { "headers" };
            let header_key = HEADER_KEYS.into_iter().find(|key| entry.get(key).is_some()).unwrap_or(usual);
            entry[header_key] = own.clone().into_iter().chain(headers).collect();
            self.document.put(slot, &entry, None)?;
        }
        let Some(runtime) = format else { return Ok((self.document.syntax, self.document.text())) };
        let mut entries = vec![];
        for slot in found::slots(&self.document) {
            let entry = self.document.get(&slot).cloned().unwrap_or_default();
            let entry = self.convert(&slot, &entry, runtime)?;
            entries.push((Slot { section: vec![runtime.key.clone()], ..slot }, entry));
        }
        Ok((runtime.syntax(), runtime.snippet(entries)?.1))
    }

    fn convert(&self, slot: &Slot, entry: &Value, runtime: &Runtime) -> Result<Value> {
        let Some(target) = Target::of(entry) else { return Ok(entry.clone()) };
        let mut rest = entry.as_object().cloned().unwrap_or_default();
        let lists = [&TARGET_KEYS[..], &URL_KEYS, &HEADER_KEYS, &ENV_KEYS];
        rest.retain(|key, _| !lists.iter().any(|list| list.contains(&key.as_str())));
        let mut converted = runtime.entry(&slot.name, &target, Some(&rest.into()))?;
        if entry["type"] == "sse" && ["http", "streamableHttp"].iter().any(|it| converted["type"] == *it) {
            converted["type"] = json!("sse");
        }
        // Only an entry of Lanyard's is sure to need no sign-in.
        if let Some(converted) =
            converted.as_object_mut().filter(|it| target.own().is_none() && it.contains_key("oauth"))
        {
            converted.shift_remove("oauth");
            converted.extend(entry.get("oauth").map(|own| ("oauth".into(), own.clone())));
        }
        Ok(converted)
    }
}

/// With no space after the colon, or a no-break one from a web page, YAML reads the whole entry as a piece of text.
fn check_spacing(root: &Value) -> Result<()> {
    let mut entries =
        root.as_object().into_iter().flat_map(Map::values).filter_map(Value::as_object).flatten();
    let slip = entries.find(|(_, entry)| entry.as_str().is_some_and(|text| text.starts_with("connection:")));
    slip.map_or(Ok(()), |(name, _)| {
        let detail = format!("\"{}\" has no plain space after \"connection:\".", excerpt(name));
        Err(Error::invalid(detail, "Type one there. Pasted text may have a no-break space."))
    })
}

/// A definition that expects one server must not silently get another.
fn check_target(entry: &Value, name: &str, connection: &Connection) -> Result<()> {
    let plain = |url: &ServerUrl| url.expose().as_str().trim_end_matches('/').to_owned();
    match Target::of(entry) {
        None => Ok(()),
        Some(Target::Http { url, .. })
            if url.parse().is_ok_and(|url| plain(&url) == plain(&connection.url)) =>
        {
            Ok(())
        }
        Some(_) => Err(Error::invalid(
            format!(
                "\"{name}\" names the connection \"{}\", but not its URL, {}.",
                connection.name, connection.url
            ),
            "Correct the entry's url or its connection.",
        )),
    }
}
