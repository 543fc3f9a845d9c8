//! Where the fields of a JSON object are in its text. serde_json checks the text and finds the keys, and each value
//! is what lies between two of them. Asking it for the values as `RawValue` would have it scan each one twice.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

pub type Place = Range<usize>;

#[derive(Clone, Debug)]
pub struct Field {
    /// With its quotes.
    key: Place,
    pub value: Place,
    /// The value's own fields, if it is an object and they were asked for.
    pub inner: Vec<Field>,
}

/// Absent unless the text is one JSON object whose keys are text. The same pass looks into the values of `opened`.
pub fn read(text: &str, opened: &[&str]) -> Option<Vec<Field>> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let mut fields = Keys { text, opened }.deserialize(&mut deserializer).ok()?;
    deserializer.end().ok()?;
    close(text, &mut fields, text.trim_ascii_end().len());
    fields.iter().all(|field| unquoted(&text[field.key.clone()]).is_some()).then_some(fields)
}

/// The text of one valid JSON value, if that is a string. Half of a surrogate pair is not text.
pub fn unquoted(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') { serde_json::from_str(json).ok().map(Cow::Owned) } else { Some(inner.into()) }
}

impl Field {
    pub fn name<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let key = &text[self.key.clone()];
        unquoted(key).unwrap_or(key.into())
    }

    pub fn json<'a>(&self, text: &'a str) -> &'a str {
        &text[self.value.clone()]
    }
}

/// Ends each value before the next key, and the last before the brace that closes the object at `end`.
fn close(text: &str, fields: &mut [Field], end: usize) {
    let mut next = end - 1;
    for field in fields.iter_mut().rev() {
        let before = text[..next].trim_ascii_end();
        field.value.end = before.strip_suffix(',').unwrap_or(before).trim_ascii_end().len();
        close(text, &mut field.inner, field.value.end);
        next = field.key.start;
    }
}

struct Keys<'a> {
    text: &'a str,
    opened: &'a [&'a str],
}

impl<'a> DeserializeSeed<'a> for Keys<'a> {
    type Value = Vec<Field>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Keys<'a> {
    type Value = Vec<Field>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (text, mut fields) = (self.text, Vec::new());
        while let Some(key) = map.next_key::<&RawValue>()? {
            let start = key.get().as_ptr().addr() - text.as_ptr().addr();
            let key = start..start + key.get().len();
            let rest = text[key.end..].trim_ascii_start();
            let rest = rest.strip_prefix(':').unwrap_or(rest).trim_ascii_start();
            let mut field = Field { key, value: text.len() - rest.len()..text.len(), inner: vec![] };
            if rest.starts_with('{') && self.opened.contains(&&*field.name(text)) {
                field.inner = map.next_value_seed(Keys { text, opened: &[] })?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
            fields.push(field);
        }
        Ok(fields)
    }
}
