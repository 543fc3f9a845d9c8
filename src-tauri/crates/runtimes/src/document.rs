//! A config file's text and its meaning, kept in step. An edit holds only if it changes nothing else.

use std::path::Path;

use lanyard_model::runtime_file::Slot;
use lanyard_model::{Code, Error, Result, excerpt};
use serde_json::{Map, Value};
use similar::{Algorithm, DiffTag};

use crate::Syntax;

const MARK: &str = "\u{FEFF}";

#[derive(Clone)]
pub struct Document {
    /// For messages.
    pub file: String,
    pub syntax: Syntax,
    /// As it was read.
    original: String,
    /// With plain line feeds and no byte-order mark.
    text: String,
    value: Value,
}

impl Document {
    /// The file's name gives the syntax.
    pub fn parse(file: &str, original: &str) -> Result<Self> {
        let syntax = Syntax::of(Path::new(file));
        let text = original.trim_start_matches(MARK).replace("\r\n", "\n");
        let unfit = |detail: String| {
            Error::new(Code::RuntimeFile, detail, "Lanyard has left it alone. Correct it, and try again.")
        };
        let value = match syntax.parse(&text) {
            Ok(Value::Null) => Map::new().into(),
            Ok(value) if value.is_object() => value,
            Ok(_) => return Err(unfit(format!("{file} is not a map of settings, from line 1."))),
            Err(line) => {
                let kind = syntax.extension().to_uppercase();
                return Err(unfit(format!("{file} is not valid {kind} at line {line}.")));
            }
        };
        Ok(Self { file: file.into(), syntax, original: original.into(), text, value })
    }

    /// A document of these entries alone.
    pub fn of(syntax: Syntax, entries: impl IntoIterator<Item = (Slot, Value)>) -> Result<Self> {
        let mut document = Self::parse(&format!("entries.{}", syntax.extension()), "")?;
        entries.into_iter().try_for_each(|(slot, entry)| document.put(&slot, &entry, None))?;
        Ok(document)
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn get(&self, slot: &Slot) -> Option<&Value> {
        slot.keys().try_fold(&self.value, |value, key| value.get(key))
    }

    /// An entry's own text, with the comments in it.
    pub fn written(&self, slot: &Slot) -> String {
        self.syntax.written(&self.text, slot).unwrap_or_default()
    }

    /// `written` is used where it still says what `entry` does.
    pub fn put(&mut self, slot: &Slot, entry: &Value, written: Option<&str>) -> Result<()> {
        self.take(slot, Some(entry), self.syntax.put(&self.text, slot, entry, written))
    }

    pub fn remove(&mut self, slot: &Slot) -> Result<()> {
        self.take(slot, None, self.syntax.remove(&self.text, slot))
    }

    /// Whether both say the same, apart from empty maps.
    pub fn means_same(&self, other: &Self) -> bool {
        pruned(&self.value) == pruned(&other.value)
    }

    /// Every line that is unchanged has the ending that it had, and new ones have the file's first.
    pub fn text(&self) -> String {
        let body = self.original.trim_start_matches(MARK);
        let mut text = self.original[..self.original.len() - body.len()].to_owned();
        let old: Vec<_> = body.split_inclusive('\n').collect();
        let new: Vec<_> = self.text.split_inclusive('\n').collect();
        let plain: Vec<_> = old.iter().map(|line| line.replace("\r\n", "\n")).collect();
        let plain: Vec<_> = plain.iter().map(String::as_str).collect();
        let ending = if old.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
        for change in similar::capture_diff_slices(Algorithm::Myers, &plain, &new) {
            text.push_str(&match change.as_tag_tuple() {
                (DiffTag::Equal, lines, _) => old[lines].concat(),
                (_, _, lines) => new[lines].concat().replace('\n', ending),
            });
        }
        text
    }

    fn take(&mut self, slot: &Slot, entry: Option<&Value>, proposed: Vec<String>) -> Result<()> {
        let mut wanted = self.value.clone();
        let is_set = set(&mut wanted, slot, entry).is_some();
        let wanted = pruned(&wanted);
        let mut read = proposed.into_iter().filter_map(|text| Some((self.syntax.parse(&text).ok()?, text)));
        (self.value, self.text) =
            read.find(|(value, _)| is_set && pruned(value) == wanted).ok_or_else(|| {
                let detail = format!(
                    "The entry \"{}\" cannot be changed in {} without changing something else.",
                    excerpt(&slot.name),
                    self.file
                );
                let next =
                    format!("Check that \"{}\" is there once, and is a plain map.", slot.section.join("."));
                Error::new(Code::RuntimeFile, detail, next)
            })?;
        Ok(())
    }
}

/// Absent when something on the way is not a map.
fn set(root: &mut Value, slot: &Slot, entry: Option<&Value>) -> Option<()> {
    fn as_map(value: &mut Value) -> Option<&mut Map<String, Value>> {
        if value.is_null() {
            *value = Map::new().into();
        }
        value.as_object_mut()
    }
    let section =
        slot.section.iter().try_fold(root, |it, key| Some(as_map(it)?.entry(key).or_insert(Value::Null)));
    as_map(section?)?.insert(slot.name.clone(), entry.cloned().unwrap_or_default());
    Some(())
}

/// Without nulls and empty maps.
fn pruned(value: &Value) -> Value {
    let Value::Object(map) = value else { return value.clone() };
    let kept = map.iter().map(|(key, it)| (key.clone(), pruned(it))).filter(|(_, it)| !it.is_null());
    Some(kept.collect::<Map<_, _>>()).filter(|map| !map.is_empty()).map_or(Value::Null, Value::Object)
}
