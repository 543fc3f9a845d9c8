//! Answers that Lanyard gives itself.

use http::StatusCode;
use lanyard_mcp::{
    HANDSHAKE_VERSIONS, Kind, Message, Object, Reply, agreed_version, codes, quoted, stateless,
};
use lanyard_model::catalogue::Catalogue;
use lanyard_model::{Code, Error, VERSION, excerpt};
use serde_json::{Value, json};

use crate::methods::is_stateless;

/// The answer to a message when there is no session for it. With the vault locked the handshake still
/// succeeds, so that the agent recovers without a restart. Every other request gets the reason.
pub fn answer_alone(message: &Message, name: &str, why: &Error) -> Option<Message> {
    let may_pass = !matches!(why.code, Code::NotFound | Code::NoVault | Code::LimitExceeded);
    match message.method() {
        _ if message.kind() != Kind::Request => None,
        "initialize" if may_pass => Some(welcome(message, name, &Catalogue::default())),
        "ping" => Some(Message::result(message.id(), "{}")),
        _ => Some(failure(message, why).message),
    }
}

pub fn list_changed(list: &str) -> Message {
    Message::notification(&format!("notifications/{list}/list_changed"), "{}")
}

/// The result of `initialize`, from what is stored.
pub fn welcome(initialize: &Message, name: &str, catalogue: &Catalogue) -> Message {
    let changing = json!({"listChanged": true});
    let unknown = || json!({"tools": changing, "resources": changing, "prompts": changing});
    let result = json!({
        "protocolVersion": agreed_version(initialize),
        "capabilities": if catalogue.capabilities.is_object() { catalogue.capabilities.clone() } else { unknown() },
        "serverInfo": {"name": catalogue.title.as_deref().unwrap_or(name), "version": VERSION},
    });
    Message::result(initialize.id(), &result.to_string())
}

/// A refusal of a call is a tool's result, which is what reaches the model.
pub fn failure(request: &Message, error: &Error) -> Reply {
    let is_refusal = matches!(
        error.code,
        Code::Denied
            | Code::ApprovalWaiting
            | Code::Paused
            | Code::SignInNeeded
            | Code::ScopeMissing
            | Code::ManagedFileInvalid
    );
    let coded = |code| {
        Message::error(request.id(), code, &format!("Lanyard: {error}"), Some(json!({"error": error.code})))
    };
    match request.method() {
        "tools/call" if is_refusal => {
            let content = json!([{"type": "text", "text": format!("Lanyard: {error}")}]);
            let meta = json!({"lanyard/error": error.code});
            result(
                request,
                Object::default()
                    .with("content", content.to_string())
                    .with("isError", "true")
                    .with("_meta", meta.to_string()),
            )
        }
        // The agent then falls back on the handshake, which can be answered with no server.
        "server/discover" => coded(codes::METHOD_NOT_FOUND).into(),
        _ if error.code == Code::UnknownTool => coded(codes::INVALID_PARAMS).into(),
        _ => Message::failure(request.id(), error).into(),
    }
}

/// One page that is the whole list.
pub fn list<'a>(request: &Message, key: &str, items: impl Iterator<Item = &'a str>) -> Reply {
    let list = Object::default().with(key, format!("[{}]", items.collect::<Vec<_>>().join(",")));
    let is_cacheable = is_stateless(&request.body());
    result(
        request,
        if is_cacheable { list.with("ttlMs", "0").with("cacheScope", quoted("private")) } else { list },
    )
}

pub fn unknown_method(request: &Message, is_stateless: bool) -> Reply {
    let text = format!("Method not found: {}", excerpt(request.method()));
    let status = if is_stateless { StatusCode::NOT_FOUND } else { StatusCode::OK };
    Reply { status, ..Message::error(request.id(), codes::METHOD_NOT_FOUND, &text, None).into() }
}

/// For a request of 2026-07-28 to a server that knows only the handshake.
pub fn needs_handshake(request: &Message) -> Reply {
    let text = "This server takes the initialize handshake only.";
    if request.method() == "server/discover" {
        return Message::error(request.id(), codes::METHOD_NOT_FOUND, text, None).into();
    }
    let data = json!({"supported": HANDSHAKE_VERSIONS, "requested": stateless::version_of(&request.body())});
    bad_request(request, codes::UNSUPPORTED_VERSION, text, Some(data))
}

pub fn bad_request(request: &Message, code: i64, text: &str, data: Option<Value>) -> Reply {
    Reply { status: StatusCode::BAD_REQUEST, ..Message::error(request.id(), code, text, data).into() }
}

fn result(request: &Message, result: Object<'_>) -> Reply {
    let result =
        if is_stateless(&request.body()) { result.with("resultType", quoted("complete")) } else { result };
    Message::result(request.id(), &result.to_string()).into()
}
