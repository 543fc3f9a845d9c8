//! The authorization server's metadata (RFC 8414 and OpenID discovery).

use lanyard_model::sign_in::{Challenge, Endpoints, Issuer, IssuerPair, OAuthChoices};
use lanyard_model::{Code, Error, Fix, Result, ServerUrl, StepKind, excerpt};
use lanyard_net::Fetcher;
use serde_json::Value;
use url::Url;

use crate::document::{self, at_origin, endpoint, text};
use crate::resource::{self, Resource};

const OAUTH: &str = "/.well-known/oauth-authorization-server";
const OPENID: &str = "/.well-known/openid-configuration";

/// With no resource metadata the server's own origin is tried. Absent means that the issuer publishes nothing.
pub async fn find(
    fetcher: &impl Fetcher,
    server: &ServerUrl,
    challenge: Option<&Challenge>,
    resource: Option<Resource>,
    choices: &OAuthChoices,
) -> Result<Option<Issuer>> {
    let origin = || server.expose().origin().ascii_serialization();
    let (name, claimed, endpoints, metadata) = if let Some(endpoints) = &choices.endpoints {
        let name = endpoint(&endpoints.token)?.origin().ascii_serialization();
        (name, choices.issuer_pair.clone().map(|pair| pair.claimed), endpoints.clone(), Value::Null)
    } else {
        let name = resource.as_ref().map_or_else(origin, |resource| resource.issuer.clone());
        match metadata(fetcher, &name, choices.issuer_pair.as_ref()).await? {
            Some((claimed, endpoints, metadata)) => (name, Some(claimed), endpoints, metadata),
            None => return Ok(None),
        }
    };
    for url in [&endpoints.authorization, &endpoints.token] {
        fetcher.check(&endpoint(url)?)?;
    }
    let challenged = challenge.map(|challenge| challenge.scopes.clone()).filter(|scopes| !scopes.is_empty());
    let (resource, listed, resource_metadata) = match resource {
        Some(Resource { name, scopes, metadata, .. }) => (name, scopes, metadata),
        None => (resource::of_url(server), vec![], Value::Null),
    };
    let scopes = challenged.unwrap_or(listed);
    Ok(Some(Issuer { name, claimed, endpoints, resource, scopes, metadata, resource_metadata }))
}

/// Equal, or equal but for a slash after the host. Both spellings lead to the same document.
pub fn is_same(one: &str, other: &str) -> bool {
    let is_with_root_slash =
        |long: &str, short| long.strip_suffix('/') == Some(short) && long.matches('/').count() == 3;
    one == other || is_with_root_slash(one, other) || is_with_root_slash(other, one)
}

async fn metadata(
    fetcher: &impl Fetcher,
    name: &str,
    pinned: Option<&IssuerPair>,
) -> Result<Option<(String, Endpoints, Value)>> {
    let url = endpoint(name)?;
    fetcher.check(&url)?;
    document::find(fetcher, StepKind::IssuerMetadata, candidates(&url), |metadata| {
        let owned = |key| text(&metadata, key).map(String::from);
        let (Some(claimed), Some(authorization), Some(token)) =
            (owned("issuer"), owned("authorization_endpoint"), owned("token_endpoint"))
        else {
            return Ok(None);
        };
        if !is_same(name, &claimed)
            && !pinned.is_some_and(|pair| pair.listed == name && pair.claimed == claimed)
        {
            let detail = format!(
                "The server names the issuer {}, but the metadata there calls itself {}.",
                excerpt(name),
                excerpt(&claimed)
            );
            let next = "If you trust that both are the same issuer, pin this pair for this connection.";
            let fix = Fix::PinIssuer { listed: name.into(), claimed };
            return Err(Error::new(Code::DiscoveryFailed, detail, next).with_fix(fix));
        }
        let (revocation, registration) = (owned("revocation_endpoint"), owned("registration_endpoint"));
        let summary = format!("issuer {}", excerpt(&claimed));
        Ok(Some((
            (claimed, Endpoints { authorization, token, revocation, registration }, metadata.into()),
            summary,
        )))
    })
    .await
}

/// In the specification's order, and then the appended OAuth form that some servers use.
fn candidates(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    [[OAUTH, path], [OPENID, path], [path, OPENID], [path, OAUTH]]
        .map(|it| at_origin(issuer, &it.concat()))
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_root_slash_is_forgiven() {
        assert!(
            is_same("https://a.example/", "https://a.example")
                && is_same("https://a.example", "https://a.example/")
        );
        for other in ["https://a.example/t/", "https://A.example/t", "https://a.example"] {
            assert!(!is_same("https://a.example/t", other), "{other}");
        }
    }
}
