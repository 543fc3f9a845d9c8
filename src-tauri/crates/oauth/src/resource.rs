//! Protected-resource metadata (RFC 9728).

use lanyard_model::sign_in::{Challenge, OAuthChoices};
use lanyard_model::{Code, Error, Fix, Result, ServerUrl, StepKind, excerpt};
use lanyard_net::Fetcher;
use serde_json::Value;
use url::Url;

use crate::document::{self, at_origin, texts};
use crate::issuer::is_same;

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

pub struct Resource {
    /// Byte for byte as the server wrote it. A URL type would add a slash.
    pub name: String,
    /// It names this very URL, and not a parent of it.
    pub is_exact: bool,
    /// Of its `authorization_servers`, the one in use, or else the first.
    pub issuer: String,
    pub scopes: Vec<String>,
    pub metadata: Value,
}

/// At the URLs that the challenge names, then the well-known path form, then the root. A server may list its
/// issuers in any order, and leaving the one `in_use` would cost the sign-in.
pub async fn find(
    fetcher: &impl Fetcher,
    server: &ServerUrl,
    challenge: Option<&Challenge>,
    choices: &OAuthChoices,
    in_use: Option<&str>,
) -> Result<Option<Resource>> {
    let url = server.expose();
    let named = challenge.into_iter().flat_map(|challenge| &challenge.resource_metadata);
    let path = url.path().trim_end_matches('/');
    let paths = [path, if path.is_empty() { "" } else { url.path() }, ""];
    let derived = paths.map(|path| at_origin(url, &format!("{WELL_KNOWN}{path}")));
    let candidates = named.filter_map(|named| named.parse().ok()).chain(derived).collect();

    document::find(fetcher, StepKind::ResourceMetadata, candidates, |metadata| {
        let (names, issuers) = (texts(&metadata, "resource"), texts(&metadata, "authorization_servers"));
        let fitting = names.iter().find(|name| check(server, name, choices).is_ok());
        let known = issuers.iter().find(|issuer| in_use.is_some_and(|in_use| is_same(issuer, in_use)));
        let (Some(name), Some(issuer)) = (fitting.or(names.first()), known.or(issuers.first())) else {
            return Ok(None);
        };
        let summary = format!("resource {}, issuer {}", excerpt(name), excerpt(issuer));
        let resource = Resource {
            is_exact: check(server, name, choices)?,
            name: (*name).into(),
            issuer: (*issuer).into(),
            scopes: texts(&metadata, "scopes_supported").into_iter().map(Into::into).collect(),
            metadata: metadata.into(),
        };
        Ok(Some((resource, summary)))
    })
    .await
}

/// The `resource` of a server that publishes none: its URL, with no query and no slash added.
pub fn of_url(server: &ServerUrl) -> String {
    let url = server.expose();
    url.origin().ascii_serialization() + if url.path() == "/" { "" } else { url.path() }
}

/// Whether `name` is the URL itself. Another origin is never accepted: one server could collect another's tokens.
fn check(server: &ServerUrl, name: &str, choices: &OAuthChoices) -> Result<bool> {
    let shown = server.hide_in(name);
    let mismatch = |next| {
        let detail = format!("The metadata describes {}, not {server}.", excerpt(&shown));
        Error::new(Code::DiscoveryFailed, detail, next)
    };
    let Some(named) = Url::parse(name).ok().filter(|named| named.origin() == server.expose().origin()) else {
        return Err(mismatch(if name.starts_with("http:") && server.expose().scheme() == "https" {
            "The server gives its own address as plain http, as one behind a proxy can. Its operator has to correct that."
        } else {
            "If that is the server you want, add it by that URL. Otherwise tell its operator."
        }));
    };
    match server.expose().path().trim_end_matches('/').strip_prefix(named.path().trim_end_matches('/')) {
        Some("") => Ok(true),
        Some(rest) if rest.starts_with('/') => Ok(false),
        _ if choices.resource.as_ref().is_some_and(|pinned| pinned == name || *pinned == shown) => Ok(true),
        _ => Err(mismatch("If both are the same server, accept that resource for this connection.")
            .with_fix(Fix::PinResource { resource: shown.clone() })),
    }
}
