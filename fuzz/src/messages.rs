//! A JSON-RPC message, read as an agent's and as a server's. The input is the message.

use fastrand::Rng;
use lanyard_mcp::{IdKey, Kind, Malformed, Message};
use lanyard_model::limits;
use serde_json::{Value, json};

use crate::chance::{json, pick, usually};

const ENVELOPE_KEYS: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];

pub fn sample(rng: &mut Rng) -> String {
    let depth = usually(rng, &[0, 1, limits::NESTING - 3, limits::NESTING - 2]);
    let value = format!("{}{}{}", "[".repeat(depth), json(rng, 3), "]".repeat(depth));
    let method = usually(rng, &[r#""tools/call""#, r#""tools\/call""#, r#""""#, "7"]);
    let name = usually(rng, &["_meta", "name", r"n\u0061me", "Name", r"name\u0000", "argumentſ"]);
    let mut members = match rng.u8(..4) {
        0 => {
            let flag =
                pick(rng, &[r#""isError":true"#, r#""isError" : true"#, r#""isError":false"#, r#""a":1"#]);
            vec![format!(r#""result":{{"content":{value},"b":{{"isError":true}},{flag}}}"#)]
        }
        1 => {
            vec![format!(r#""error":{{"code":{},"data":{value}}}"#, usually(rng, &["-32601", "1.5", "null"]))]
        }
        _ => vec![
            format!(r#""method":{method}"#),
            format!(r#""params": {{"name":"send","arguments":{value},"{name}":{{}} }}"#),
        ],
    };
    let ids = ["7", r#""a""#, r#""\u0061""#, "-1", "null", "1.0", "[]", "123456789012345678901234567890"];
    members.push(format!(r#""{}":{}"#, usually(rng, &["id", r"\u0069d", "x"]), usually(rng, &ids)));
    members.push(format!(r#""jsonrpc":{}"#, usually(rng, &[r#""2.0""#, r#""2.0""#, r#""1.0""#, "2.0"])));
    if rng.u8(..4) == 0 {
        members.push(format!(
            r#""{}":{}"#,
            pick(rng, &["id", "ID", "method", "error", "params", r"\u0072esult", "}", r"\ud800"]),
            json(rng, 1)
        ));
    }
    rng.shuffle(&mut members);
    for member in &mut members {
        *member = member.replacen(':', usually(rng, &[":", " : ", "\n:\t"]), 1);
    }
    format!("{{{}}}{}", members.join(usually(rng, &[",", " ,\r\n\t"])), usually(rng, &["", "\n", " {}"]))
}

pub fn check(input: &[u8]) -> bool {
    let value = serde_json::from_slice::<Value>(input);
    if let Ok(text) = str::from_utf8(input) {
        match (Message::parse(text.into()), &value) {
            (Ok(message), Ok(value)) => check_server_message(&message, value),
            // It may hold what `Value` cannot, such as 1e999 or half of a surrogate pair.
            (Ok(message), Err(_)) => {
                serde_json::from_str::<serde::de::IgnoredAny>(text).unwrap();
                let edited = message.with_id("1");
                assert_eq!((edited.method(), edited.body_text()), (message.method(), message.body_text()));
            }
            (Err(given_back), _) => assert_eq!(given_back, text),
        }
    }
    match Message::check(input.into()) {
        Ok(message) => {
            check_agent_message(&message, &value.unwrap());
            let unbroken = input.iter().map(|byte| if b"\r\n".contains(byte) { b' ' } else { *byte });
            assert_eq!(message.text().as_bytes().trim_ascii(), Vec::from_iter(unbroken).trim_ascii());
            true
        }
        Err(refusal) => {
            check_refusal(&refusal, input, value.ok());
            false
        }
    }
}

fn check_server_message(message: &Message, value: &Value) {
    check_reading(message, value);
    let mut edited = value.clone();
    if message.id().is_some() {
        edited["id"] = json!("other");
        check_reading(&message.with_id(r#""other""#), &edited);
    }
    let mut edited = value.clone();
    if let Some(body) = edited.get_mut(body_key(message.kind())).and_then(Value::as_object_mut) {
        body.insert("name".into(), json!([1]));
        let new = message.with_body(&message.body().with("name", "[1]"));
        check_reading(&new, &edited);
        let others = |message: &Message| -> Vec<_> {
            let body = message.body();
            body.entries().filter(|(key, _)| *key != "name").map(|(key, it)| format!("{key}:{it}")).collect()
        };
        assert_eq!(others(&new), others(message), "an edit keeps the rest as it was written");
    }
}

fn check_agent_message(message: &Message, value: &Value) {
    check_server_message(message, value);
    assert_eq!(keys_written(message.text()), keys_read(value), "a key is there twice");
    assert!(depth(value) <= limits::NESTING);
    assert_eq!(value["jsonrpc"], "2.0");
    assert_eq!(["method", "result", "error"].iter().filter_map(|key| value.get(key)).count(), 1);
    for (object, known) in [(value, &ENVELOPE_KEYS[..]), (&value["params"], &["name", "arguments", "uri"])] {
        for key in object.as_object().into_iter().flat_map(|it| it.keys()) {
            // As Go reads a key, and as C does.
            let folded = key.split('\0').next().unwrap().replace('ſ', "s").to_ascii_lowercase();
            assert!(folded == *key || !known.contains(&folded.as_str()), "{key:?} could be read as {folded}");
        }
    }
    // Of a message that is too long, only the two ends are kept.
    let text = message.text().as_bytes();
    let id = Malformed::too_long(text, text).id;
    let wanted = message.id().filter(|_| !message.is_response());
    assert!(id.as_deref() == wanted || (id.is_none() && text.len() > 500), "{id:?} is taken for {wanted:?}");
    if !message.is_response() {
        assert!(value["params"].is_object() || value["params"].is_null());
        assert!(value.get("id").is_none_or(|id| id.is_string() || id.is_number()));
    }
}

/// Everything that the message says of itself is what serde_json reads.
fn check_reading(message: &Message, value: &Value) {
    let read = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert!(!message.text().contains(['\n', '\r']), "a message is one line");
    assert_eq!(read(message.text()), *value);
    let kind = match (value["method"].is_string(), value["id"].is_null()) {
        (true, false) => Kind::Request,
        (true, true) => Kind::Notification,
        (false, _) if value["error"].is_object() => Kind::Error,
        (false, _) => Kind::Result,
    };
    assert_eq!(message.kind(), kind);
    assert_eq!(message.method(), value["method"].as_str().unwrap_or_default());
    assert_eq!(message.id().map(read).unwrap_or_default(), value["id"]);
    if value["id"].is_string() {
        assert_eq!(message.id_key(), Some(IdKey::new(&value["id"].to_string())));
    }
    let body = &value[body_key(kind)];
    assert_eq!(message.body_text().map(read).unwrap_or_default(), *body);
    assert_eq!(read(&message.body().to_string()), if body.is_object() { body.clone() } else { json!({}) });
    assert_eq!(message.body().text("name").as_deref(), body["name"].as_str());
    assert_eq!(message.error_code().is_some(), kind == Kind::Error);
    assert!(message.error_code().is_none_or(|code| body["code"].as_f64() == Some(code as f64)));
    assert_eq!(message.is_tool_error(), kind == Kind::Result && body["isError"] == true);
}

fn check_refusal(refusal: &Malformed, input: &[u8], value: Option<Value>) {
    let answer = refusal.answer();
    assert!(!answer.text().contains(['\n', '\r']) && answer.text().len() < input.len() + 4000);
    assert_eq!(Message::parse(answer.text().into()).unwrap().error_code(), Some(refusal.code));
    let Some(value) = value else { return };
    let id = &serde_json::from_str::<Value>(answer.text()).unwrap()["id"];
    let is_answerable = value["id"].is_string() || value["id"].is_i64();
    assert!(*id == value["id"] || (id.is_null() && !is_answerable), "the refusal is not for {}", value["id"]);
}

fn body_key(kind: Kind) -> &'static str {
    match kind {
        Kind::Request | Kind::Notification => "params",
        Kind::Result => "result",
        Kind::Error => "error",
    }
}

/// Each has a colon outside the strings.
fn keys_written(json: &str) -> usize {
    let unescaped = json.replace(r"\\", "").replace("\\\"", "");
    unescaped.split('"').step_by(2).map(|outside| outside.matches(':').count()).sum()
}

fn keys_read(value: &Value) -> usize {
    value.as_object().map_or(0, |map| map.len()) + inside(value).map(keys_read).sum::<usize>()
}

fn depth(value: &Value) -> usize {
    inside(value).map(|it| depth(it) + 1).max().unwrap_or(0)
}

fn inside(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values()))
}
