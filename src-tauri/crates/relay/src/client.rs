//! What a server may shape its greeting by: a client's protocol version and capabilities.

use lanyard_mcp::stateless::VERSION_KEY;
use lanyard_mcp::{Message, Object};
use lanyard_model::Secret;
use serde_json::{Value, json};

use crate::{Session, methods};

const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const INFO_KEY: &str = "io.modelcontextprotocol/clientInfo";

pub struct Client {
    pub digest: String,
    /// The `_meta` of its requests, if it is of 2026-07-28.
    pub meta: Option<String>,
}

impl Session {
    /// The client behind an opening or a list from the start. Absent when the request has anything more to it,
    /// or is not valid, since only the server can say what that deserves.
    pub(crate) fn client(&self, request: &Message) -> Option<Client> {
        let params = request.body();
        let has_more = request.method() != "initialize" && params.entries().any(|(key, _)| key != "_meta");
        // A run's own headers may have the server offer it other tools.
        if has_more || !self.caller.headers.is_empty() {
            return None;
        }
        if !methods::is_stateless(&params) {
            let initialize = self.handshake()?;
            let params = initialize.body();
            let digest = digest(&params, ["protocolVersion", "capabilities", "clientInfo"], false)?;
            return Some(Client { digest, meta: None });
        }
        let keys = [VERSION_KEY, CAPABILITIES_KEY, INFO_KEY];
        let meta = params.object("_meta").without(|key| !keys.contains(&key));
        Some(Client { digest: digest(&meta, keys, true)?, meta: Some(meta.to_string()) })
    }
}

impl Client {
    /// One of Lanyard's own requests, as this client would send it.
    pub fn stamp(&self, request: Message) -> Message {
        match &self.meta {
            Some(meta) => request.with_body(&request.body().with("_meta", meta)),
            None => request,
        }
    }
}

fn digest(
    fields: &Object<'_>,
    [version, capabilities, info]: [&str; 3],
    is_stateless: bool,
) -> Option<String> {
    let is_named = ["name", "version"].iter().all(|key| fields.object(info).text(key).is_some());
    let is_valid = is_named || (is_stateless && fields.get(info).is_none());
    let mut capabilities = serde_json::from_str::<Value>(fields.get(capabilities)?).ok()?;
    capabilities.sort_all_objects();
    let client = json!([is_stateless, fields.text(version)?, capabilities.as_object()?]);
    is_valid.then(|| Secret::new(client.to_string()).digest())
}
