//! The few things that particular issuers need, and that others refuse. Keyed on the validated issuer.

use lanyard_model::sign_in::Issuer;

pub fn authorize_params(
    issuer: &Issuer,
    wants_offline_access: bool,
) -> &'static [(&'static str, &'static str)] {
    if host(&issuer.name) == "accounts.google.com" {
        return &[("access_type", "offline"), ("prompt", "consent")];
    }
    // OpenID Connect Core, section 11, has a provider ignore `offline_access` unless consent is forced. Those that
    // hold to it also publish this field of OpenID discovery. Entra does neither, and forcing consent there
    // puts up an administrator's approval wall.
    let is_strict_openid = issuer.metadata.get("claim_types_supported").is_some() && !is_entra(&issuer.name);
    if wants_offline_access && is_strict_openid { &[("prompt", "consent")] } else { &[] }
}

/// Entra gives a token for the wrong scopes when a refresh does not repeat them.
pub fn is_entra(issuer: &str) -> bool {
    let host = host(issuer);
    ["login.microsoftonline.com", "login.microsoftonline.us", "sts.windows.net"].contains(&host.as_str())
        || host.ends_with(".ciamlogin.com")
}

/// Whether an issuer's error says that it does not take `resource`.
pub fn refuses_resource(error: &str) -> bool {
    ["AADSTS9010010", "AADSTS901002", "invalid_target"].iter().any(|code| error.contains(code))
}

fn host(issuer: &str) -> String {
    url::Url::parse(issuer).ok().and_then(|url| url.host_str().map(Into::into)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn consent_is_forced_only_where_a_refresh_token_depends_on_it() {
        let params = |name: &str, metadata| {
            let endpoints = json!({"authorization": name, "token": name});
            let issuer = json!({
                "name": name, "endpoints": endpoints, "resource": "", "scopes": [],
                "metadata": metadata, "resource_metadata": null,
            });
            authorize_params(&serde_json::from_value(issuer).unwrap(), true)
        };
        let openid = || json!({"claim_types_supported": ["normal"]});
        assert_eq!(
            params("https://accounts.google.com/", json!({})),
            [("access_type", "offline"), ("prompt", "consent")]
        );
        assert_eq!(params("https://id.example", openid()), [("prompt", "consent")]);
        assert_eq!(params("https://login.microsoftonline.com/common/v2.0", openid()), []);
        assert_eq!(params("https://accounts.google.com.example", json!({})), []);
    }
}
