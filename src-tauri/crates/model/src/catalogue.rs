//! What a server offers, and which of it the owner has accepted.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::greeting::Greeting;
use crate::policy::{Asked, Subject};
use crate::{Error, Secret, Timestamp};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Catalogue {
    /// What agents see. A tool that the server drops stays here, so that it needs no review if it returns.
    pub accepted: BTreeMap<String, Tool>,
    /// New and changed definitions, waiting for the owner.
    pub pending: BTreeMap<String, Tool>,
    /// Accepted tools that the last whole listing did not have.
    pub dropped: HashSet<String>,
    pub instructions: Option<String>,
    pub pending_instructions: Option<String>,
    /// The server's own name for itself.
    pub title: Option<String>,
    pub capabilities: Value,
    pub resources: Vec<Value>,
    pub templates: Vec<Value>,
    pub prompts: Vec<Value>,
    pub greetings: Vec<Greeting>,
    pub listed_at: Option<Timestamp>,
    /// Why the last listing changed nothing.
    pub failure: Option<Error>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    /// The server's claim.
    pub read_only: bool,
    /// As the server wrote it.
    pub definition: Box<RawValue>,
}

impl Catalogue {
    /// A tool that stops being read-only loses its default `allow` at once, before any review.
    pub fn is_read_only(&self, name: &str) -> bool {
        self.accepted.get(name).is_some_and(|tool| tool.read_only)
            && self.pending.get(name).is_none_or(|tool| tool.read_only)
    }

    pub fn asked<'a>(&self, name: &'a str) -> Asked<'a> {
        Asked::Tool { name, read_only: self.is_read_only(name) }
    }

    pub fn asked_about<'a>(&self, subject: &'a Subject) -> Asked<'a> {
        match subject {
            Subject::Tool(name) => self.asked(name),
            Subject::Resources => Asked::Resources,
            Subject::Prompts => Asked::Prompts,
        }
    }

    /// Changes whenever the pending changes do.
    pub fn review(&self) -> String {
        let definitions = self.pending.values().map(|tool| tool.definition.get());
        Secret::new(definitions.chain(self.pending_instructions.as_deref()).collect::<String>()).digest()
    }

    /// Accepted, and still on the server.
    pub fn offered(&self) -> impl Iterator<Item = &Tool> {
        self.accepted.values().filter(|tool| !self.dropped.contains(&tool.name))
    }

    pub fn changes(&self) -> usize {
        self.pending.len() + usize::from(self.pending_instructions.is_some())
    }

    /// Whether [`Self::notice`] would change anything.
    pub fn is_news(&self, tool: &Tool) -> bool {
        let known = self.pending.get(&tool.name).or_else(|| self.accepted.get(&tool.name));
        self.dropped.contains(&tool.name) || !known.is_some_and(|known| known.is_same(tool))
    }

    /// Takes in one definition that the server listed.
    pub fn notice(&mut self, tool: Tool) {
        self.dropped.remove(&tool.name);
        if self.accepted.get(&tool.name).is_some_and(|accepted| accepted.is_same(&tool)) {
            self.pending.remove(&tool.name);
        } else {
            self.pending.insert(tool.name.clone(), tool);
        }
    }

    /// Takes in a whole listing.
    pub fn notice_all(&mut self, tools: Vec<Tool>) {
        self.dropped = self.accepted.keys().cloned().collect();
        self.pending.clear();
        tools.into_iter().for_each(|tool| self.notice(tool));
    }

    pub fn notice_instructions(&mut self, instructions: Option<String>) {
        self.instructions.take_if(|_| instructions.is_none());
        self.pending_instructions = instructions.filter(|text| self.instructions.as_ref() != Some(text));
    }

    pub fn accept_all(&mut self) {
        self.accepted.append(&mut self.pending);
        self.accept_instructions();
    }

    pub fn accept_instructions(&mut self) {
        self.instructions = self.pending_instructions.take().or(self.instructions.take());
    }
}

impl Tool {
    /// Absent when the definition is not an object with a name.
    pub fn read(definition: &RawValue) -> Option<Self> {
        #[derive(Deserialize)]
        struct Head {
            name: String,
            #[serde(default)]
            annotations: Value,
        }
        let head: Head = serde_json::from_str(definition.get()).ok()?;
        let read_only = head.annotations["readOnlyHint"] == true;
        Some(Self { name: head.name, read_only, definition: definition.to_owned() })
    }

    /// Spacing and the order of keys are no change.
    pub fn is_same(&self, other: &Self) -> bool {
        self.definition.get() == other.definition.get() || {
            let parsed = self.parsed();
            !parsed.is_null() && parsed == other.parsed()
        }
    }

    pub fn description(&self) -> Option<String> {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(self.definition.get()).ok()?;
        serde_json::from_str(fields.get("description")?.get()).ok()
    }

    pub fn parsed(&self) -> Value {
        serde_json::from_str(self.definition.get()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tool(json: &str) -> Tool {
        Tool::read(serde_json::from_str(json).unwrap()).unwrap()
    }

    #[test]
    fn a_change_waits_for_review_but_loses_read_only_at_once() {
        let first = r#"{"name":"a","annotations":{"readOnlyHint":true}}"#;
        let mut catalogue = Catalogue::default();
        catalogue.notice_all(vec![tool(first)]);
        catalogue.accept_all();
        assert!(catalogue.is_read_only("a"));
        assert!(!catalogue.is_news(&tool(r#"{"annotations": {"readOnlyHint": true}, "name": "a"}"#)));

        catalogue.notice_all(vec![tool(r#"{"name":"a"}"#), tool(r#"{"name":"b"}"#)]);
        assert_eq!(catalogue.offered().map(|tool| tool.definition.get()).collect::<Vec<_>>(), [first]);
        assert_eq!((catalogue.changes(), catalogue.is_read_only("a")), (2, false));

        catalogue.notice_all(vec![tool(first)]);
        assert_eq!((catalogue.changes(), catalogue.is_read_only("a")), (0, true));
    }
}
