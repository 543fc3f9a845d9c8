//! Revision 2026-07-28: no session, and headers that mirror the body.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderName, HeaderValue};
use lanyard_model::Result;
use lanyard_model::catalogue::Tool;
use serde_json::Value;

use crate::exchange::{self, Answer};
use crate::{Kind, Message, Object, Reply, Sink, Wire, quoted};

pub const VERSION: &str = "2026-07-28";
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const VERSION_HEADER: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD_HEADER: HeaderName = HeaderName::from_static("mcp-method");
const NAME_HEADER: HeaderName = HeaderName::from_static("mcp-name");
const MIRROR_KEY: &str = "x-mcp-header";

/// An argument that a tool's schema mirrors in an `Mcp-Param-` header.
pub struct Mirror {
    pub header: HeaderName,
    path: Vec<String>,
}

/// The revision that a request names in its `_meta`. A request of the handshake's era names none.
pub fn version_of(params: &Object<'_>) -> Option<String> {
    params.object("_meta").text(VERSION_KEY)
}

/// Sends one request. Dropping the future closes the stream, which is how this revision cancels.
pub async fn request(
    wire: &impl Wire,
    message: &Message,
    headers: HeaderMap,
    sink: &impl Sink,
) -> Result<Reply> {
    let mut reply = send(wire, message, headers, sink).await?.into_reply()?;
    // A client must take a result with no type as complete, and some agents refuse it instead.
    let is_object = reply.message.body_text().is_some_and(|json| json.starts_with('{'));
    let result = reply.message.body();
    if reply.message.kind() == Kind::Result && is_object && result.get("resultType").is_none() {
        reply.message = reply.message.with_body(&result.with("resultType", quoted("complete")));
    }
    Ok(reply)
}

pub(crate) async fn send(
    wire: &impl Wire,
    message: &Message,
    mut headers: HeaderMap,
    sink: &impl Sink,
) -> Result<Answer> {
    for (name, text) in standard_headers(message) {
        headers.extend(text.map(|text| (name, encode(&text))));
    }
    exchange::answer(wire, exchange::post(wire, None, headers, message).await?, message, sink).await
}

/// The headers that a request must have, with the text of each that it must have.
pub fn standard_headers(message: &Message) -> [(HeaderName, Option<String>); 3] {
    let params = message.body();
    let name = match message.method() {
        "tools/call" | "prompts/get" => params.text("name"),
        "resources/read" => params.text("uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => params.text("taskId"),
        _ => None,
    };
    [
        (VERSION_HEADER, version_of(&params)),
        (METHOD_HEADER, Some(message.method().into())),
        (NAME_HEADER, name),
    ]
}

/// Absent when the tool breaks the rules on `x-mcp-header`, and so must be left out of a list.
pub fn mirrors(tool: &Tool) -> Option<Vec<Mirror>> {
    let mut mirrors = vec![];
    if tool.definition.get().contains(MIRROR_KEY) {
        collect(&tool.parsed()["inputSchema"], Some(&[]), &mut mirrors)?;
    }
    Some(mirrors)
}

/// `path` is absent once the walk has left plain `properties`.
fn collect(schema: &Value, path: Option<&[String]>, mirrors: &mut Vec<Mirror>) -> Option<()> {
    if let Some(items) = schema.as_array() {
        return items.iter().try_for_each(|item| collect(item, None, mirrors));
    }
    for (key, value) in schema.as_object().into_iter().flatten() {
        match key.as_str() {
            MIRROR_KEY => {
                let header = HeaderName::try_from(format!(
                    "mcp-param-{}",
                    value.as_str().filter(|it| !it.is_empty())?
                ))
                .ok()?;
                let is_plain = matches!(schema["type"].as_str(), Some("string" | "integer" | "boolean"));
                let is_unique = mirrors.iter().all(|other| other.header != header);
                mirrors.push(Mirror {
                    header,
                    path: path.filter(|path| is_plain && is_unique && !path.is_empty())?.into(),
                });
            }
            "properties" => {
                for (name, property) in value.as_object().into_iter().flatten() {
                    let path = path.map(|path| [path, std::slice::from_ref(name)].concat());
                    collect(property, path.as_deref(), mirrors)?;
                }
            }
            "default" | "const" | "enum" | "examples" => {}
            _ => collect(value, None, mirrors)?,
        }
    }
    Some(())
}

impl Mirror {
    /// Absent for an argument that is null or left out.
    pub fn text(&self, arguments: &Object<'_>) -> Option<String> {
        fn walk(object: &Object<'_>, path: &[String]) -> Option<String> {
            match path {
                [key] => object
                    .text(key)
                    .or_else(|| object.get(key).filter(|json| *json != "null").map(Into::into)),
                [key, rest @ ..] => walk(&object.object(key), rest),
                [] => None,
            }
        }
        walk(arguments, &self.path)
    }
}

pub fn encode(text: &str) -> HeaderValue {
    let is_plain = text.bytes().all(|b| (b' '..=b'~').contains(&b))
        && text.trim() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    let value = if is_plain { text.into() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) };
    HeaderValue::try_from(value).expect("printable ASCII fits in a header")
}

pub fn decode(value: &HeaderValue) -> Option<String> {
    let text = value.to_str().ok()?;
    match text.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(text.into()),
    }
}
