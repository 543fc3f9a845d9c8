//! An agent's message is refused if two parsers could read it two ways: the server might then run something
//! other than what the policy saw.

use std::borrow::Cow;
use std::fmt;

use lanyard_model::{excerpt, limits};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use crate::envelope::Envelope;
use crate::{Message, Object, codes};

const ENVELOPE_KEYS: &[&str] = &["jsonrpc", "id", "method", "params", "result", "error"];
const PARAMS_KEYS: &[&str] = &[
    "name",
    "arguments",
    "uri",
    "ref",
    "_meta",
    "notifications",
    "requestState",
    "inputResponses",
    "taskId",
];

/// Why a message is refused.
#[derive(Debug)]
pub struct Malformed {
    pub id: Option<String>,
    pub code: i64,
    pub cause: String,
}

impl Malformed {
    /// Under the request's id, if that is among the small fields at the `start` or the `end` of its text.
    pub fn too_long(start: &[u8], end: &[u8]) -> Self {
        const NEAR: usize = 512;
        let start = String::from_utf8_lossy(&start[..start.len().min(NEAR)]);
        let end = String::from_utf8_lossy(&end[end.len().saturating_sub(NEAR)..]);
        let firsts = start.match_indices(',').map(|(at, _)| format!("{}}}", &start[..at]));
        let lasts = end.match_indices(',').map(|(at, _)| format!("{{{}", &end[at + 1..]));
        let pieces: Vec<String> = firsts.chain(lasts).collect();
        let find = |key| pieces.iter().find_map(|piece| Object::parse(piece)?.get(key).map(String::from));
        let id = find("id").filter(|id| is_id(id) && find("method").is_some());
        let cause = format!("it is over the limit of {} MiB", limits::MESSAGE_BYTES >> 20);
        Self { id, code: codes::INVALID_REQUEST, cause }
    }

    pub fn answer(&self) -> Message {
        Message::error(
            self.id.as_deref(),
            self.code,
            &format!("Lanyard refused this message: {}.", self.cause),
            None,
        )
    }
}

impl Message {
    /// Reads one message from an agent.
    pub fn check(bytes: Vec<u8>) -> Result<Self, Malformed> {
        let anonymous = |code, cause: &str| Malformed { id: None, code, cause: cause.into() };
        let text = String::from_utf8(bytes).map_err(|_| anonymous(codes::PARSE_ERROR, "it is not UTF-8"))?;
        let refused = |text: &str, code, cause: String| {
            let id = Object::parse(text).and_then(|it| it.get("id").filter(|id| is_id(id)).map(Into::into));
            Malformed { id, code, cause }
        };
        if text.trim_start().starts_with('[') {
            return Err(anonymous(codes::INVALID_REQUEST, "it is a batch, so send each message by itself"));
        }
        let mut deserializer = serde_json::Deserializer::from_str(&text);
        let level = Level { depth: 0, protocol_keys: ENVELOPE_KEYS };
        if let Err(cause) = level.deserialize(&mut deserializer).and_then(|()| deserializer.end()) {
            let code = if cause.is_data() { codes::INVALID_REQUEST } else { codes::PARSE_ERROR };
            return Err(refused(&text, code, cause.to_string()));
        }
        let not_json_rpc = |text: &str| refused(text, codes::INVALID_REQUEST, "it is not JSON-RPC".into());
        let envelope = Envelope::read(&text).ok_or_else(|| not_json_rpc(&text))?;
        let fault = fault(&envelope, &text);
        let message = Self::of(envelope, text).map_err(|text| not_json_rpc(&text))?;
        match fault {
            Some(cause) => Err(refused(message.text(), codes::INVALID_REQUEST, cause.into())),
            None => Ok(message),
        }
    }
}

fn fault(envelope: &Envelope, text: &str) -> Option<&'static str> {
    let Envelope { jsonrpc, id, method, params, result, error } = envelope;
    let is_call = method.is_some();
    if jsonrpc.as_ref().map(|it| it.json(text)) != Some("\"2.0\"") {
        Some("its jsonrpc is not \"2.0\"")
    } else if [is_call, result.is_some(), error.is_some()].iter().filter(|is_there| **is_there).count() != 1 {
        Some("it has more than one of method, result and error")
    } else if is_call && id.as_ref().is_some_and(|id| !is_id(id.json(text))) {
        Some("its id is neither a string nor an integer")
    } else if is_call
        && params.as_ref().map(|it| it.json(text)).is_some_and(|it| !it.starts_with('{') && it != "null")
    {
        Some("its params are not an object")
    } else {
        None
    }
}

fn is_id(json: &str) -> bool {
    json.starts_with('"') || json.trim_start_matches('-').bytes().all(|b| b.is_ascii_digit())
}

/// A key, borrowed unless it has an escape in it.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Walks one value and keeps nothing of it.
#[derive(Clone, Copy)]
struct Level {
    depth: usize,
    /// Keys that must not appear here in any other spelling.
    protocol_keys: &'static [&'static str],
}

impl Level {
    fn below<E: de::Error>(self, key: &str) -> Result<Self, E> {
        if self.depth >= limits::NESTING {
            return Err(E::custom(format_args!("it is nested over the limit of {} levels", limits::NESTING)));
        }
        let protocol_keys = match (self.depth, key) {
            (0, "params") => PARAMS_KEYS,
            // These two say which policy a request comes under.
            (1, "ref") => &["type"],
            (1, "notifications") => &["resourceSubscriptions"],
            _ => &[],
        };
        Ok(Self { depth: self.depth + 1, protocol_keys })
    }

    /// Go's reader folds case, `ſ` and the kelvin sign, and C strings end at a NUL.
    fn is_disguised(self, key: &str) -> bool {
        !self.protocol_keys.is_empty() && !self.protocol_keys.contains(&key) && {
            let bare = key.split('\0').next().unwrap_or(key).trim().to_lowercase().to_uppercase();
            self.protocol_keys.iter().any(|known| known.eq_ignore_ascii_case(&bare))
        }
    }
}

impl<'de> DeserializeSeed<'de> for Level {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($visit:ident($($kind:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for Level {
    type Value = ();

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let below = self.below("")?;
        while items.next_element_seed(below)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut keys = Vec::new();
        while let Some(Key(key)) = map.next_key()? {
            if self.is_disguised(&key) || key.contains('\0') {
                return Err(de::Error::custom(format_args!(
                    "the key \"{}\" could be read as another",
                    excerpt(&key)
                )));
            }
            map.next_value_seed(self.below(&key)?)?;
            keys.push(key);
        }
        keys.sort_unstable();
        match keys.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => {
                Err(de::Error::custom(format_args!("it has the key \"{}\" twice", excerpt(&pair[0]))))
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(rest: &str) -> Result<Message, Malformed> {
        Message::check(format!(r#"{{"jsonrpc":"2.0","id":7,"method":"tools/call",{rest}}}"#).into())
    }

    #[test]
    fn what_two_parsers_could_read_two_ways_is_refused() {
        for rest in [
            r#""params":{"name":"read","name":"delete"}"#,
            r#""params":{"name":"read","n\u0061me":"delete"}"#,
            r#""params":{"name":"read","Name":"delete"}"#,
            r#""params":{"name":"read","name\u0000":"delete"}"#,
            r#""params":{"name":"read"},"paramſ":{"name":"delete"}"#,
            r#""params":{"name":"read","arguments":{"a":[{"b":1,"b":2}]}}"#,
            r#""params":{"ref":{"type":"ref/prompt","Type":"ref/resource"}}"#,
            r#""params":{"notifications":{"resourcesubscriptions":["a://b"]}}"#,
            r#""params":["delete"]"#,
            r#""result":{}"#,
        ] {
            assert_eq!(call(rest).unwrap_err().id.as_deref(), Some("7"), "{rest}");
        }
        let deep = format!(r#""params":{{"arguments":{}{}}}"#, "[".repeat(200), "]".repeat(200));
        assert!(call(&deep).unwrap_err().cause.contains("limit of 100"));
    }

    #[test]
    fn a_key_that_is_not_text_is_refused_from_a_server_too() {
        assert!(Message::parse(r#"{"id":9,"result":{},"\ud800":1}"#.into()).is_err());
    }

    #[test]
    fn a_plain_message_passes_as_it_was_written() {
        let params = r#"{"name":"read","arguments":{"Name":1,"name":123456789012345678901234567890}}"#;
        assert_eq!(call(&format!("\n\"params\":{params}")).unwrap().body_text(), Some(params));
    }
}
