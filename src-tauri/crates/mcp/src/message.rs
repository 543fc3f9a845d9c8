use std::sync::Arc;

use bytes::Bytes;
use lanyard_model::Error;
use serde_json::{Value, json};

use crate::envelope::Envelope;
use crate::fields::{Field, Place, unquoted};
use crate::{Object, codes, quoted};

/// One JSON-RPC message, kept as it was written but on one line.
#[derive(Clone, Debug)]
pub struct Message {
    /// Shared, so that sending a large one does not copy it.
    text: Arc<String>,
    kind: Kind,
    id: Option<Place>,
    method: String,
    /// The `params`, the `result` or the `error`.
    body: Option<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Request,
    Notification,
    Result,
    Error,
}

/// An id, equal however a string in it was escaped.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IdKey(String);

impl IdKey {
    pub fn new(json: &str) -> Self {
        let unescaped = json.contains('\\').then(|| serde_json::from_str::<Value>(json).ok()).flatten();
        Self(unescaped.map_or_else(|| json.into(), |id| id.to_string()))
    }
}

impl Message {
    /// Gives the text back if it is not a JSON-RPC message. An agent's messages go through [`Self::check`].
    pub fn parse(text: String) -> Result<Self, String> {
        let Some(envelope) = Envelope::read(&text) else { return Err(text) };
        Self::of(envelope, text)
    }

    pub(crate) fn of(envelope: Envelope, text: String) -> Result<Self, String> {
        let Envelope { id, method, params, result, error, .. } = envelope;
        let id = id.filter(|id| id.json(&text) != "null").map(|id| id.value);
        let method = method.and_then(|method| unquoted(method.json(&text))).map(String::from);
        let has_code = |error: &Field| {
            Object::of(&error.inner, &text).get("code").is_some_and(|code| code.parse::<i64>().is_ok())
        };
        let (kind, body) = match (&method, &id, error.filter(|it| it.json(&text).starts_with('{'))) {
            (Some(_), Some(_), _) => (Kind::Request, params),
            (Some(_), None, _) => (Kind::Notification, params),
            (None, _, Some(error)) if has_code(&error) => (Kind::Error, Some(error)),
            (None, Some(_), None) if result.is_some() => (Kind::Result, result),
            _ => return Err(text),
        };
        // In valid JSON a raw line break can only be white space.
        let has_breaks = memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some();
        let text = if has_breaks { text.replace(['\n', '\r'], " ") } else { text };
        Ok(Self { text: text.into(), kind, id, method: method.unwrap_or_default(), body })
    }

    /// `id` and `params` are JSON text.
    pub fn request(id: &str, method: &str, params: &str) -> Self {
        Self::build(Kind::Request, Some(id), method, "params", params)
    }

    pub fn notification(method: &str, params: &str) -> Self {
        Self::build(Kind::Notification, None, method, "params", params)
    }

    pub fn result(id: Option<&str>, result: &str) -> Self {
        Self::build(Kind::Result, id, "", "result", result)
    }

    pub fn error(id: Option<&str>, code: i64, message: &str, data: Option<Value>) -> Self {
        let mut error = json!({"code": code, "message": message});
        if let Some(data) = data {
            error["data"] = data;
        }
        Self::build(Kind::Error, id, "", "error", &error.to_string())
    }

    /// One of Lanyard's own failures, as an agent sees it.
    pub fn failure(id: Option<&str>, failure: &Error) -> Self {
        Self::error(id, codes::LANYARD, &format!("Lanyard: {failure}"), Some(json!({"error": failure.code})))
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn is_response(&self) -> bool {
        matches!(self.kind, Kind::Result | Kind::Error)
    }

    /// As JSON text. A null id is absent.
    pub fn id(&self) -> Option<&str> {
        self.id.clone().map(|place| &self.text[place])
    }

    pub fn id_key(&self) -> Option<IdKey> {
        self.id().map(IdKey::new)
    }

    /// Empty for a response.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// The `params`, the `result` or the `error`, as JSON text.
    pub fn body_text(&self) -> Option<&str> {
        self.body.as_ref().map(|body| body.json(&self.text))
    }

    pub fn body(&self) -> Object<'_> {
        self.body.as_ref().map(|body| Object::of(&body.inner, &self.text)).unwrap_or_default()
    }

    pub fn error_code(&self) -> Option<i64> {
        (self.kind == Kind::Error).then(|| self.body().get("code")?.parse().ok())?
    }

    /// Whether this is a tool's result with `isError` set.
    pub fn is_tool_error(&self) -> bool {
        self.kind == Kind::Result && self.body().get("isError") == Some("true")
    }

    /// The same message with other `params`, or another `result` or `error`.
    #[must_use]
    pub fn with_body(&self, body: &Object<'_>) -> Self {
        let key = match self.kind {
            Kind::Request | Kind::Notification => "params",
            Kind::Result => "result",
            Kind::Error => "error",
        };
        self.with(key, &body.to_string())
    }

    #[must_use]
    pub fn with_id(&self, id: &str) -> Self {
        self.with("id", id)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        Arc::unwrap_or_clone(self.text)
    }

    pub fn to_bytes(&self) -> Bytes {
        struct Text(Arc<String>);

        impl AsRef<[u8]> for Text {
            fn as_ref(&self) -> &[u8] {
                self.0.as_bytes()
            }
        }

        Bytes::from_owner(Text(Arc::clone(&self.text)))
    }

    fn with(&self, key: &str, json: &str) -> Self {
        let edited = Object::or_empty(Some(&self.text)).with(key, json).to_string();
        Self::parse(edited).expect("one JSON value in place of another leaves a message a message")
    }

    fn build(kind: Kind, id: Option<&str>, method: &str, key: &str, body: &str) -> Self {
        let mut text = String::from(r#"{"jsonrpc":"2.0""#);
        let mut push = |key: &str, json: &str| {
            text.extend([",\"", key, "\":", &json.replace(['\n', '\r'], " ")]);
            text.len() - json.len()..text.len()
        };
        let id_place = (kind != Kind::Notification).then(|| push("id", id.unwrap_or("null")));
        if !method.is_empty() {
            push("method", &quoted(method));
        }
        push(key, body);
        text.push('}');
        let body = Envelope::read(&text).and_then(|it| it.params.or(it.result).or(it.error));
        Self { text: text.into(), kind, id: id.and(id_place), method: method.into(), body }
    }
}
