use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A JSON object whose values stay as they were written, in their order. Editing one leaves unknown fields and
/// big numbers as they are.
#[derive(Clone, Debug, Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

/// `text` as a JSON string.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The text of one valid JSON value, if that is a string.
pub(crate) fn unquoted(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') { serde_json::from_str(json).ok().map(Cow::Owned) } else { Some(inner.into()) }
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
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

impl<'a> FromIterator<(Cow<'a, str>, &'a str)> for Object<'a> {
    fn from_iter<I: IntoIterator<Item = (Cow<'a, str>, &'a str)>>(entries: I) -> Self {
        Self(entries.into_iter().map(|(key, json)| (key, json.into())).collect())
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

/// A key, borrowed unless it has an escape in it.
#[derive(Deserialize)]
pub(crate) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;

        impl<'de> Visitor<'de> for Entries {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Vec::new();
                while let Some((Key(key), value)) = map.next_entry::<_, &RawValue>()? {
                    entries.push((key, value.get().into()));
                }
                Ok(Object(entries))
            }
        }

        deserializer.deserialize_map(Entries)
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
