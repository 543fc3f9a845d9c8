//! The headers that mirror a request's body. Policy is decided from the body, so a header that disagrees with
//! it is refused, and those that go to the server are made from the body.

use http::{HeaderMap, HeaderName};
use lanyard_mcp::stateless::{self, VERSION_HEADER};
use lanyard_mcp::{Message, Object};
use lanyard_model::catalogue::Tool;

/// The first of an HTTP agent's headers that is missing, repeated or not what the body says.
pub fn mismatch(
    message: &Message,
    headers: &HeaderMap,
    tool: Option<&Tool>,
    is_stateless: bool,
) -> Option<HeaderName> {
    let is_repeated =
        |name: &&HeaderName| name.as_str().starts_with("mcp-") && headers.get_all(*name).iter().count() > 1;
    // An agent of the handshake's era need send none of them, and hardly any does.
    let is_mirror = |name: &str| matches!(name, "mcp-method" | "mcp-name") || name.starts_with("mcp-param-");
    let repeated = headers.keys().find(is_repeated).cloned();
    if repeated.is_some() || !(is_stateless || headers.keys().any(|name| is_mirror(name.as_str()))) {
        return repeated;
    }
    let params = message.body();
    let standard = stateless::standard_headers(message)
        .into_iter()
        .filter(|(name, _)| is_stateless || name != VERSION_HEADER);
    let mut expected = standard.chain(mirrored(tool, &params));
    let differs = |(name, text): &(HeaderName, Option<String>)| match (
        headers.get(name).map(stateless::decode),
        text,
    ) {
        (None, text) => is_stateless && text.is_some(),
        (Some(Some(sent)), Some(text)) => {
            sent != *text && !(name.as_str().starts_with("mcp-param-") && is_same_number(&sent, text))
        }
        (Some(_), _) => true,
    };
    expected.find(differs).map(|(name, _)| name)
}

/// An agent's `Mcp-Param-` headers that Lanyard does not know, and the known ones as the arguments now are.
pub fn for_server(agent: Option<&HeaderMap>, tool: Option<&Tool>, arguments: &str) -> HeaderMap {
    let passed = agent.into_iter().flatten().filter(|(name, _)| name.as_str().starts_with("mcp-param-"));
    let mut headers: HeaderMap = passed.map(|(name, value)| (name.clone(), value.clone())).collect();
    for mirror in tool.and_then(stateless::mirrors).unwrap_or_default() {
        headers.remove(&mirror.header);
        headers.extend(
            mirror
                .text(&Object::or_empty(Some(arguments)))
                .map(|text| (mirror.header, stateless::encode(&text))),
        );
    }
    headers
}

fn mirrored(tool: Option<&Tool>, params: &Object<'_>) -> Vec<(HeaderName, Option<String>)> {
    let mirrors = tool.and_then(stateless::mirrors).unwrap_or_default();
    mirrors
        .into_iter()
        .map(|mirror| (mirror.header.clone(), mirror.text(&params.object("arguments"))))
        .collect()
}

fn is_same_number(one: &str, other: &str) -> bool {
    let integer = |text: &str| text.strip_suffix(".0").unwrap_or(text).parse::<i128>().ok();
    integer(one).is_some() && integer(one) == integer(other)
}
