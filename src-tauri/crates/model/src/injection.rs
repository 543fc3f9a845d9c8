//! Values that tell a server who is asking.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{AgentName, Error, excerpt};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct HeaderInjection {
    pub header: String,
    pub source: ValueSource,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct MetadataInjection {
    /// The argument that holds the fields. Without one they are top-level arguments.
    #[serde(default)]
    pub argument_key: Option<String>,
    pub fields: Vec<InjectedField>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct InjectedField {
    pub name: String,
    pub source: ValueSource,
    #[serde(default)]
    pub mode: InjectionMode,
    #[serde(default)]
    pub on_missing: OnMissing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum InjectionMode {
    /// Overwrites what the model sent, and is hidden from the schema.
    #[default]
    Locked,
    /// Filled in only when the model left it out.
    Ai,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum OnMissing {
    Empty,
    Omit,
    #[default]
    Block,
}

/// `user.name`, `user.email`, `user.id`, `user.<attribute>`, `agent.name` or `static:<text>`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(try_from = "String")]
pub struct ValueSource(String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub name: Option<String>,
    pub email: Option<String>,
    pub id: Option<String>,
    pub attributes: BTreeMap<String, String>,
}

impl ValueSource {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Absent when the profile has no such value, or the caller is the owner and not an agent.
    pub fn value<'a>(&'a self, profile: &'a Profile, agent: Option<&'a AgentName>) -> Option<&'a str> {
        let value = match self.0.strip_prefix("user.") {
            Some("name") => profile.name.as_ref(),
            Some("email") => profile.email.as_ref(),
            Some("id") => profile.id.as_ref(),
            Some(attribute) => profile.attributes.get(attribute),
            None => return self.0.strip_prefix("static:").or(agent.map(AgentName::as_str)),
        };
        value.map(String::as_str).filter(|value| !value.is_empty())
    }
}

impl TryFrom<String> for ValueSource {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let is_attribute = text.strip_prefix("user.").is_some_and(|name| !name.is_empty());
        if is_attribute || text == "agent.name" || text.starts_with("static:") {
            return Ok(Self(text));
        }
        Err(Error::invalid(
            format!("\"{}\" is not a source.", excerpt(&text)),
            "Use user.name, user.email, user.id, user.<attribute>, agent.name or static:<text>.",
        ))
    }
}
