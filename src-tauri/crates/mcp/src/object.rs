use std::borrow::Cow;
use std::fmt;

use serde_json::value::RawValue;

use crate::fields::{self, Field, unquoted};

/// A JSON object whose values stay as they were written, in their order. Editing one leaves unknown fields and
/// big numbers as they are.
#[derive(Clone, Debug, Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

/// `text` as a JSON string.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        fields::read(json, &[]).map(|fields| Self::of(&fields, json))
    }

    pub(crate) fn of(fields: &[Field], text: &'a str) -> Self {
        Self(fields.iter().map(|field| (field.name(text), field.json(text).into())).collect())
    }

    /// Empty when `json` is absent or is not an object.
    pub fn or_empty(json: Option<&'a str>) -> Self {
        json.and_then(Self::parse).unwrap_or_default()
    }

    /// The value's JSON text.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_ref())
    }

    pub fn text(&self, key: &str) -> Option<String> {
        unquoted(self.get(key)?).map(Into::into)
    }

    pub fn object(&self, key: &str) -> Object<'_> {
        Object::or_empty(self.get(key))
    }

    /// Absent when the value is not an array.
    pub fn array(&self, key: &str) -> Option<Vec<&RawValue>> {
        serde_json::from_str(self.get(key)?).ok()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), value.as_ref()))
    }

    /// Sets a key to JSON text, where it stands or else at the end.
    #[must_use]
    pub fn with(mut self, key: &str, json: impl Into<Cow<'a, str>>) -> Self {
        let at = self.0.iter().position(|(name, _)| name == key).unwrap_or(self.0.len());
        self = self.without(|name| name == key);
        self.0.insert(at, (key.to_owned().into(), json.into()));
        self
    }

    #[must_use]
    pub fn without(mut self, is_unwanted: impl Fn(&str) -> bool) -> Self {
        self.0.retain(|(name, _)| !is_unwanted(name));
        self
    }
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (n, (key, value)) in self.entries().enumerate() {
            write!(f, "{}{}:{value}", if n == 0 { "" } else { "," }, quoted(key))?;
        }
        f.write_str("}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_leaves_the_rest_as_it_was_written() {
        let object =
            Object::parse(r#"{"z":123456789012345678901234567890,"b":1.0,"a":{"x": "\u00e9"}}"#).unwrap();
        let edited = object.with("b", "2").with("c", quoted("\"")).to_string();
        assert_eq!(edited, r#"{"z":123456789012345678901234567890,"b":2,"a":{"x": "\u00e9"},"c":"\""}"#);
    }
}
