//! The three syntaxes. Each proposes edits of text with plain line feeds, and `Document` keeps the first that
//! reads back as it should.

mod json;
mod toml;
mod yaml;

use std::path::Path;

use lanyard_model::runtime_file::Slot;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    /// With comments and trailing commas.
    Json,
    Toml,
    Yaml,
}

impl Syntax {
    pub fn of(file: &Path) -> Self {
        match file.extension().and_then(|it| it.to_str()).map(str::to_ascii_lowercase).as_deref() {
            Some("toml") => Self::Toml,
            Some("yaml" | "yml") => Self::Yaml,
            _ => Self::Json,
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Toml => "toml",
            Self::Yaml => "yaml",
        }
    }

    /// A failure gives only its line, since a parser's own message may quote a secret.
    pub(crate) fn parse(self, text: &str) -> Result<Value, usize> {
        match self {
            Self::Json => json::parse(text),
            Self::Toml => toml::parse(text),
            Self::Yaml => yaml::parse(text),
        }
    }

    /// `written` is the entry as [`Self::written`] once gave it.
    pub(crate) fn put(self, text: &str, slot: &Slot, entry: &Value, written: Option<&str>) -> Vec<String> {
        let put = match self {
            Self::Json => json::put,
            Self::Toml => toml::put,
            Self::Yaml => yaml::put,
        };
        let as_written = written.and_then(|_| put(text, slot, entry, written));
        let last_resort = (self == Self::Toml).then(|| toml::rewrite(text, slot, Some(entry))).flatten();
        [as_written, put(text, slot, entry, None), last_resort].into_iter().flatten().collect()
    }

    pub(crate) fn remove(self, text: &str, slot: &Slot) -> Vec<String> {
        let proposed = match self {
            Self::Json => [json::remove(text, slot), None],
            Self::Toml => [toml::cut(text, slot).map(|(rest, _)| rest), toml::rewrite(text, slot, None)],
            Self::Yaml => [yaml::remove(text, slot), None],
        };
        proposed.into_iter().flatten().collect()
    }

    /// An entry's own text, with the comments in it.
    pub(crate) fn written(self, text: &str, slot: &Slot) -> Option<String> {
        match self {
            Self::Json => json::written(text, slot),
            Self::Toml => toml::cut(text, slot).map(|(_, cut)| cut),
            Self::Yaml => yaml::written(text, slot),
        }
    }
}
