//! A runtime's file, surveyed for an import and edited. The input is the runtime's name on a line, then the file.

use std::fs;

use fastrand::Rng;
use lanyard_model::runtime_file::{Original, RuntimeFile, Slot};
use lanyard_model::{ConnectionId, Result, Snapshot, Timestamp};
use lanyard_runtimes::offers::{Survey, survey};
use lanyard_runtimes::{Document, Own, Runtime, Step, Syntax, Target, edit, found, read};
use serde_json::{Value, json};

use crate::chance::{json, pick, usually, word};

#[path = "../../src-tauri/crates/runtimes/tests/common/mod.rs"]
mod fixtures;

const HOME: &str = "/home/zoë/.lanyard";
const SECRET: &str = "S3cretOfTheOwner";

pub fn sample(rng: &mut Rng) -> String {
    let (name, _, fixture) = pick(rng, &fixtures::FIXTURES);
    let runtime =
        if rng.u8(..4) == 0 { rng.choice(Runtime::all()).unwrap() } else { Runtime::named(name).unwrap() };
    let text = if rng.bool() && runtime.name.as_str() == name {
        fixture.replacen("SECRET", SECRET, 1)
    } else {
        let entries = (0..rng.usize(..3)).map(|n| {
            let name = if rng.bool() { word(rng) } else { pick(rng, &["wiki", "no", "notes"]).into() };
            (slot(runtime, &name), entry(rng, if n == 0 { SECRET } else { "other" }))
        });
        runtime.snippet(entries.collect()).map(|(_, text)| text).unwrap_or_default()
    };
    format!("{}\n{}", runtime.name, rng.choice(fixtures::as_saved(&text)).unwrap())
}

fn entry(rng: &mut Rng, secret: &str) -> Value {
    let url =
        usually(rng, &["https://wiki.example/mcp", "http://localhost:8/sse", "${URL}", "https://${KEY}/"]);
    let mut entry = match rng.u8(..5) {
        0 => json!({"url": url, "headers": {"Authorization": format!("Bearer {secret}")}}),
        1 => json!({"serverUrl": format!("{url}?key={secret}"), "http_headers": {word(rng): word(rng)}}),
        2 => json!({"url": url, "headers": {"X-Key": "${KEY}"}, "env": {"KEY": secret}}),
        3 => json!({"command": "npx", "args": ["mcp-remote", url, "--header", format!("X-Key:{secret}")]}),
        _ => json!({"command": word(rng), "env": {"KEY": secret}}),
    };
    let extra: Value = serde_json::from_str(&json(rng, 2)).unwrap();
    entry[pick(rng, &["disabled_tools", "tools", "timeout", "enabled", "oauth", "type", "more"])] = extra;
    entry
}

pub fn check(input: &[u8]) -> bool {
    let Some((name, text)) = str::from_utf8(input).ok().and_then(|it| it.split_once('\n')) else {
        return false;
    };
    let Ok(runtime) = Runtime::named(name) else { return false };
    let document = match Document::parse(&format!("mcp.{}", runtime.syntax().extension()), text) {
        Ok(document) => document,
        Err(error) => {
            assert!(!error.to_string().contains(SECRET), "{error}");
            return false;
        }
    };
    assert_eq!(document.text(), text);
    if let (Syntax::Json, Ok(value @ Value::Object(_))) = (document.syntax, serde_json::from_str(text)) {
        assert_eq!(*document.value(), value);
    }
    let found = survey(&[(document.clone(), Some(runtime.name.clone()))], &Snapshot::default());
    check_attaching(runtime, &document, text);
    let mut shown = check_importing(&found, &document, text);
    shown.extend(found.accounts.iter().map(|account| json!(account.offer).to_string()));
    shown.push(json!(found.left_alone).to_string());
    if is_kept_as_secret(&document) {
        assert!(!shown.concat().contains(SECRET), "{shown:?}");
    }
    true
}

/// An entry is added and nothing else changes, or the file is left alone. Detaching gives the bytes back.
fn check_attaching(runtime: &Runtime, before: &Document, text: &str) {
    let (mut file, agent) = (File::new(before, text), runtime.name.clone());
    let target = Target::bridge(r"C:\Program Files\lanyard.exe", "notes", &agent, ["--home", HOME]);
    let place =
        Step::Place { agent, connection: ConnectionId::random(), slot: slot(runtime, "notes"), target };
    if file.take(&[place]).is_err() {
        return assert_eq!(file.text(), text);
    }
    let (placed, after) = (file.record.placed[0].clone(), read(&file.path).unwrap());
    assert!(after.get(&placed.slot).and_then(Own::of).is_some(), "{}", file.text());
    assert_eq!(leaves(after.value(), &[&placed.slot]), leaves(before.value(), &[&placed.slot]));
    if before.get(&placed.slot).is_none() {
        file.take(&[Step::TakeOut(placed)]).unwrap();
        // A blank JSON file stays an object.
        let was_blank =
            before.syntax == Syntax::Json && text.trim_start_matches('\u{FEFF}').trim().is_empty();
        assert!(was_blank || file.text() == text, "{}", file.text());
    }
}

/// The entries go and nothing else changes, or the file is left alone. Undoing gives the bytes back.
/// Gives what the owner was shown.
fn check_importing(found: &Survey, before: &Document, text: &str) -> Vec<String> {
    let sources: Vec<_> = found.accounts.iter().flat_map(|account| &account.sources).collect();
    let lift = |source: &&found::Direct| {
        Step::Lift(Box::new(Original {
            connection: ConnectionId::random(),
            name: "any".parse().unwrap(),
            agent: None,
            slot: source.slot.clone(),
            json: source.json.clone(),
            text: source.text.clone(),
            waiting: true,
            successor: None,
            only_tools: None,
            was_attached: false,
            imported_at: Timestamp(0),
        }))
    };
    let mut file = File::new(before, text);
    let shown = file.take(&sources.iter().map(lift).collect::<Vec<_>>());
    if shown.is_ok() {
        let slots: Vec<_> = sources.iter().map(|source| &source.slot).collect();
        assert_eq!(leaves(read(&file.path).unwrap().value(), &[]), leaves(before.value(), &slots));
        let undo: Vec<_> = file.record.originals.iter().map(|it| Step::PutBack(it.clone().into())).collect();
        file.take(&undo).unwrap();
    }
    assert_eq!(file.text(), text);
    vec![shown.unwrap_or_else(|error| error.to_string())]
}

/// Whether the marker is in the file once, as plain text in a header, a variable or a URL's `key`.
fn is_kept_as_secret(document: &Document) -> bool {
    let holds =
        |text: &Value| text.as_str().is_some_and(|it| it.contains(SECRET) && !it.contains(['$', '{']));
    let is_in = |slot: &Slot| match document.get(slot).and_then(Target::of) {
        Some(Target::Http { url, headers }) => {
            url.ends_with(&format!("/mcp?key={SECRET}")) && !url.contains(['$', '{'])
                || headers.values().any(holds)
        }
        Some(Target::Stdio { args, env, .. }) => {
            args.ends_with(&["--header".into(), format!("X-Key:{SECRET}")]) || env.values().any(holds)
        }
        None => false,
    };
    document.value().to_string().matches(SECRET).count() == 1 && found::slots(document).iter().any(is_in)
}

/// Every setting by its keys, but for those in `except`.
fn leaves(root: &Value, except: &[&Slot]) -> Vec<(Vec<String>, Value)> {
    let (mut leaves, mut waiting) = (vec![], vec![(vec![], root)]);
    while let Some((keys, value)) = waiting.pop() {
        match value {
            _ if except.iter().any(|slot| slot.keys().eq(&keys)) => {}
            Value::Null => {}
            Value::Object(map) => {
                waiting.extend(
                    map.iter().map(|(key, it)| ([&keys[..], std::slice::from_ref(key)].concat(), it)),
                );
            }
            _ => leaves.push((keys, value.clone())),
        }
    }
    leaves.sort_by(|one, other| one.0.cmp(&other.0));
    leaves
}

fn slot(runtime: &Runtime, name: &str) -> Slot {
    Slot { section: vec![runtime.key.clone()], name: name.into() }
}

struct File {
    path: String,
    record: RuntimeFile,
    _folder: tempfile::TempDir,
}

impl File {
    fn new(document: &Document, text: &str) -> Self {
        // In memory where there is such a place, since every edit is synced.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let path = folder.path().join(&document.file).display().to_string();
        fs::write(&path, text).unwrap();
        Self { path, record: RuntimeFile::default(), _folder: folder }
    }

    /// Gives the change as the owner is shown it.
    fn take(&mut self, steps: &[Step]) -> Result<String> {
        let edited = edit(&self.path, HOME, self.record.clone(), steps, false)?;
        self.record = edited.record;
        Ok(json!((edited.change, edited.notes)).to_string())
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }
}
