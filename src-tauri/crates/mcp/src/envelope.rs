//! Where the parts of a JSON-RPC message are in its text. One pass finds them, and the entries of its body too,
//! so that nothing on a call's path scans a large message again.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::object::unquoted;

pub type Place = Range<usize>;

/// Of a repeated key, the last holds.
#[derive(Default)]
pub struct Envelope {
    pub jsonrpc: Option<Place>,
    pub id: Option<Place>,
    pub method: Option<Place>,
    pub params: Option<Body>,
    pub result: Option<Body>,
    pub error: Option<Body>,
}

#[derive(Clone, Debug)]
pub struct Body {
    pub place: Place,
    /// Each key, with its quotes, and its value. A body that is not an object has none.
    entries: Vec<(Place, Place)>,
}

impl Envelope {
    /// Absent unless the text is one JSON object.
    pub fn read(text: &str) -> Option<Self> {
        let mut deserializer = serde_json::Deserializer::from_str(text);
        let envelope = deserializer.deserialize_map(Outer(text)).ok()?;
        deserializer.end().ok().map(|()| envelope)
    }
}

impl Body {
    /// `text` is the message's.
    pub fn entries<'a>(&self, text: &'a str) -> impl Iterator<Item = (Cow<'a, str>, &'a str)> {
        self.entries.iter().map(|(key, value)| {
            let key = &text[key.clone()];
            (unquoted(key).unwrap_or(key.into()), &text[value.clone()])
        })
    }
}

/// Each visitor holds the whole text.
struct Outer<'a>(&'a str);
struct Inner<'a>(&'a str);

impl<'a> Visitor<'a> for Outer<'a> {
    type Value = Envelope;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Envelope, A::Error> {
        let (text, mut envelope) = (self.0, Envelope::default());
        while let Some(key) = map.next_key::<&RawValue>()? {
            let value = |map: &mut A| map.next_value().map(|value| Some(place(text, value)));
            let body = |map: &mut A| {
                // Only a colon and white space lie between a key and its value.
                let rest = text[place(text, key).end..].trim_start_matches([':', ' ', '\t', '\r', '\n']);
                if !rest.starts_with('{') {
                    return Ok(value(map)?.map(|place| Body { place, entries: vec![] }));
                }
                let (start, entries) = (text.len() - rest.len(), map.next_value_seed(Inner(text))?);
                let last = entries.last().map_or(start, |(_, value)| value.end);
                Ok(text[last..].find('}').map(|brace| Body { place: start..last + brace + 1, entries }))
            };
            match unquoted(key.get()).as_deref() {
                Some("jsonrpc") => envelope.jsonrpc = value(&mut map)?,
                Some("id") => envelope.id = value(&mut map)?,
                Some("method") => envelope.method = value(&mut map)?,
                Some("params") => envelope.params = body(&mut map)?,
                Some("result") => envelope.result = body(&mut map)?,
                Some("error") => envelope.error = body(&mut map)?,
                _ => map.next_value().map(|IgnoredAny| ())?,
            }
        }
        Ok(envelope)
    }
}

impl<'a> DeserializeSeed<'a> for Inner<'a> {
    type Value = Vec<(Place, Place)>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Inner<'a> {
    type Value = Vec<(Place, Place)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry()? {
            entries.push((place(self.0, key), place(self.0, value)));
        }
        Ok(entries)
    }
}

/// `part` is borrowed from `text`.
fn place(text: &str, part: &RawValue) -> Place {
    let start = part.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + part.get().len()
}
