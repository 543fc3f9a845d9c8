//! Token revocation (RFC 7009).

use lanyard_model::api::{Revocation, RevocationOutcome};
use lanyard_model::sign_in::{AuthMethod, Client, Grant};
use lanyard_model::{Secret, StepKind, StepOutcome, excerpt};
use lanyard_net::{Fetched, Fetcher};

use crate::document::text;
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
    match (refresh, access) {
        (Some(Err(denial)), _) | (None, Err(denial)) => still_held(&denial.cause),
        (_, Err(denial)) if denial.is_outage => Revocation {
            outcome: RevocationOutcome::StillHeld,
            detail: format!(
                "The refresh token is revoked, but the server may hold the access token until it expires ({}).",
                denial.cause
            ),
        },
        _ => Revocation {
            outcome: RevocationOutcome::Confirmed,
            detail: "The server confirmed that the token is revoked.".into(),
        },
    }
}

/// Why a token was not revoked.
struct Denial {
    cause: String,
    is_outage: bool,
}

async fn revoke_one(
    fetcher: &impl Fetcher,
    url: &str,
    client: &Client,
    token: &Secret,
    hint: &str,
) -> Result<(), Denial> {
    match send(fetcher, url, client, token, hint).await {
        // Servers on the Python SDK want the field even from a client that has no secret.
        Err(denial) if client.auth_method == AuthMethod::None && denial.cause.contains("client_secret") => {
            let client = Client { auth_method: AuthMethod::ClientSecretPost, ..client.clone() };
            send(fetcher, url, &client, token, hint).await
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
) -> Result<(), Denial> {
    let credential = if hint == "refresh_token" { "refresh token" } else { "access token" };
    let request = token::form(url, client, vec![("token", token.expose()), ("token_type_hint", hint)]);
    let result = match async { fetcher.fetch(StepKind::Revocation, Some(credential), request?).await }.await {
        Ok(reply) => {
            read(&reply, client, token).map_err(|cause| Denial { cause, is_outage: reply.is_outage() })
        }
        Err(failure) => Err(Denial { cause: failure.detail.trim_end_matches('.').into(), is_outage: true }),
    };
    match &result {
        Ok(()) => fetcher.note(StepKind::Revocation, StepOutcome::Ok, "confirmed".into()),
        Err(denial) => fetcher.note(StepKind::Revocation, StepOutcome::Failed, denial.cause.clone()),
    }
    result
}

fn read(reply: &Fetched, client: &Client, token: &Secret) -> Result<(), String> {
    // A web app answers any address with its page.
    if reply.is_html() {
        return Err(reply.describe());
    }
    let fields = token::fields(reply);
    if reply.status.is_success() && text(&fields, "error").is_none() {
        return Ok(());
    }
    let (code, description) = token::error_in(&fields, client, token);
    let words = [Some(reply.status.to_string()), code, description];
    Err(excerpt(&words.into_iter().flatten().collect::<Vec<_>>().join(", ")))
}
