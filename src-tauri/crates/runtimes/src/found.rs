//! The entries in a file, whichever runtime's it is.

use lanyard_model::runtime_file::Slot;
use lanyard_model::{AgentName, Secret, excerpt};
use serde_json::{Value, json};

use crate::target::words;
use crate::{Document, Own, Remote, Runtime, Syntax, Target};

/// An entry that leads to a remote server by itself.
#[derive(Clone)]
pub struct Direct {
    pub file: String,
    pub slot: Slot,
    /// Absent in a file that is no runtime's.
    pub agent: Option<AgentName>,
    pub remote: Remote,
    pub timeout_seconds: Option<u32>,
    pub json: Secret,
    pub text: Secret,
}

/// Each entry that is not Lanyard's: as a remote server, or else with the reason why it is none.
pub fn entries(document: &Document, owner: Option<&AgentName>) -> Vec<(Slot, Result<Direct, String>)> {
    let read = |slot: Slot| {
        let entry = document.get(&slot)?;
        let is_built_in =
            ["builtin", "platform", "frontend"].contains(&entry["type"].as_str().unwrap_or_default());
        if is_built_in || Own::of(entry).is_some() {
            return None;
        }
        let direct = Remote::of(entry, document.syntax).map(|mut remote| {
            add_context(&mut remote, document.value(), &slot, entry, owner);
            let agent = match (&slot.section[..], owner.and_then(Runtime::of)) {
                ([_, project, _], Some(runtime)) => runtime.in_project(project),
                _ => owner.cloned(),
            };
            Direct {
                file: document.file.clone(),
                slot: slot.clone(),
                timeout_seconds: timeout_seconds(entry, owner),
                agent,
                remote,
                json: Secret::new(entry.to_string()),
                text: Secret::new(document.written(&slot)),
            }
        });
        Some((slot, direct))
    };
    slots(document).into_iter().filter_map(read).collect()
}

pub fn slots(document: &Document) -> Vec<Slot> {
    let root = document.value();
    let mut sections: Vec<Vec<&str>> = vec![vec!["mcp", "servers"]];
    for Runtime { key, .. } in Runtime::all() {
        // Other programs' `extensions` are something else.
        if !sections.contains(&vec![key]) && (key != "extensions" || document.syntax == Syntax::Yaml) {
            sections.push(vec![key]);
        }
    }
    let projects = root["projects"].as_object().into_iter().flat_map(|projects| projects.keys());
    sections.extend(projects.map(|project| vec!["projects", project, "mcpServers"]));
    if document.file.ends_with("mcp.json") && sections.iter().all(|section| root.get(section[0]).is_none()) {
        sections.push(vec![]);
    }
    let in_section = |section: &Vec<&str>| {
        // These two hold settings as well.
        let is_mixed = section.is_empty() || *section == ["mcp"];
        let map = section.iter().fold(root, |value, key| &value[key]).as_object().into_iter().flatten();
        let entries = map.filter(|(_, it)| it.is_object() && (!is_mixed || Target::of(it).is_some()));
        let section: Vec<String> = section.iter().map(|key| (*key).into()).collect();
        entries.map(|(name, _)| Slot { section: section.clone(), name: name.clone() }).collect::<Vec<_>>()
    };
    sections.iter().flat_map(in_section).collect()
}

/// What the rest of the file says about an entry.
fn add_context(remote: &mut Remote, root: &Value, slot: &Slot, entry: &Value, owner: Option<&AgentName>) {
    let is_in = |list: &Value| words(list).contains(&slot.name);
    let allowed = &root["mcp"]["allowed"];
    remote.is_off |= is_in(&root["mcp"]["excluded"]) || (allowed.is_array() && !is_in(allowed));
    for (project, settings) in root["projects"].as_object().into_iter().flatten() {
        match slot.section.get(1) {
            _ if !is_in(&settings["disabledMcpServers"]) => {}
            Some(own) => remote.is_off |= own == project,
            None => remote.notes.push(format!("It is switched off in the project {}.", excerpt(project))),
        }
    }
    let is_claude = owner.map_or(root.get("numStartups").is_some(), |it| it.runtime() == "claude-code");
    if is_claude && !remote.is_wrapped && entry["type"] == json!(null) {
        remote.notes.push("Claude Code skips this entry, since it has no \"type\".".into());
    }
}

fn timeout_seconds(entry: &Value, owner: Option<&AgentName>) -> Option<u32> {
    if let Some(runtime) = owner.and_then(Runtime::of) {
        return runtime.timeout_seconds(entry);
    }
    // With no runtime to say which unit it is, one that comes to a second or more is the likelier.
    let readings = Runtime::all().iter().filter_map(|runtime| runtime.timeout_seconds(entry));
    readings.filter(|seconds| *seconds > 0).min()
}
