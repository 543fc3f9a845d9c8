//! Token revocation (RFC 7009).

use lanyard_model::api::{Revocation, RevocationOutcome};
use lanyard_model::sign_in::{AuthMethod, Client, Grant};
use lanyard_model::{Secret, StepKind, StepOutcome, excerpt};
use lanyard_net::Fetcher;

use crate::token;

/// The refresh token, then the access token.
pub async fn revoke(fetcher: &impl Fetcher, grant: &Grant) -> Revocation {
    let still_held = |cause: &str| Revocation {
        outcome: RevocationOutcome::StillHeld,
        detail: format!(
            "The server still holds the token ({cause}). You can revoke it in your account there."
        ),
    };
    let Some(url) = &grant.terms.endpoints.revocation else {
        return still_held("it has no revocation endpoint");
    };
    let client = &grant.terms.client;
    let refresh = match &grant.refresh_token {
        Some(token) => Some(revoke_one(fetcher, url, client, token, "refresh_token").await),
        None => None,
    };
    let access = revoke_one(fetcher, url, client, &grant.access_token, "access_token").await;
    // Revoking a refresh token ends the whole grant, after which some issuers refuse the access token.
    match refresh.unwrap_or(access) {
        Ok(()) => Revocation {
            outcome: RevocationOutcome::Confirmed,
            detail: "The server confirmed that the token is revoked.".into(),
        },
        Err(cause) => still_held(&cause),
    }
}

async fn revoke_one(
    fetcher: &impl Fetcher,
    url: &str,
    client: &Client,
    token: &Secret,
    hint: &str,
) -> Result<(), String> {
    match send(fetcher, url, client, token, hint).await {
        // Servers on the Python SDK want the field even from a client that has no secret.
        Err(cause) if client.auth_method == AuthMethod::None && cause.contains("client_secret") => {
            send(
                fetcher,
                url,
                &Client { auth_method: AuthMethod::ClientSecretPost, ..client.clone() },
                token,
                hint,
            )
            .await
        }
        result => result,
    }
}

async fn send(
    fetcher: &impl Fetcher,
    url: &str,
    client: &Client,
    token: &Secret,
    hint: &str,
) -> Result<(), String> {
    let credential = if hint == "refresh_token" { "refresh token" } else { "access token" };
    let request = token::form(url, client, vec![("token", token.expose()), ("token_type_hint", hint)]);
    let result = match async { fetcher.fetch(StepKind::Revocation, Some(credential), request?).await }.await {
        // A web app answers any address with its page.
        Ok(reply) if reply.is_html() => Err(format!("{}, a web page", reply.status)),
        Ok(reply) => match token::error_in(&token::fields(&reply), client, token) {
            (None, _) if reply.status.is_success() => Ok(()),
            (code, description) => {
                let words = [Some(reply.status.to_string()), code, description];
                Err(excerpt(&words.into_iter().flatten().collect::<Vec<_>>().join(", ")))
            }
        },
        Err(failure) => Err(failure.detail.trim_end_matches('.').into()),
    };
    match &result {
        Ok(()) => fetcher.note(StepKind::Revocation, StepOutcome::Ok, "confirmed".into()),
        Err(cause) => fetcher.note(StepKind::Revocation, StepOutcome::Failed, cause.clone()),
    }
    result
}
