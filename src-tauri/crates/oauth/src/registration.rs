//! Getting a client: the owner's own, a client ID metadata document, or dynamic registration (RFC 7591).

use lanyard_model::sign_in::{AuthMethod, Client, ClientSource, Issuer};
use lanyard_model::{Code, Error, Fix, Result, Secret, StepKind, StepOutcome, Timestamp, excerpt};
use lanyard_net::{Fetched, Fetcher, Request};
use serde_json::{Value, json};

use crate::document::{endpoint, seconds, text};

/// Why a registration failed.
pub enum Refusal {
    /// Another redirect URI may be accepted.
    ByIssuer(Error),
    /// Nothing else is worth trying now.
    Outage(Error),
}

/// S256 is always sent, but an issuer that does not support it would ignore it silently.
pub fn check_pkce(issuer: &Issuer, is_vouched_for: bool) -> Result<()> {
    let refused =
        |what, next| Error::new(Code::DiscoveryFailed, format!("{} {what}.", excerpt(&issuer.name)), next);
    match issuer.list("code_challenge_methods_supported") {
        Some(methods) if methods.contains(&"S256") => Ok(()),
        Some(_) => {
            Err(refused("does not support PKCE with S256", "Use a token, or ask its operator to add S256."))
        }
        None if is_vouched_for => Ok(()),
        None => Err(refused(
            "does not say that it supports PKCE",
            "If you know that it does, confirm that for this connection.",
        )
        .with_fix(Fix::AssumePkce)),
    }
}

/// A client that needs no registration.
pub fn known(
    issuer: &Issuer,
    source: ClientSource,
    id: String,
    secret: Option<Secret>,
    chosen: Option<AuthMethod>,
    redirect_uri: String,
) -> Client {
    // RFC 6749 has every issuer support Basic, and an app made by hand usually starts with it.
    let usual = Some(AuthMethod::ClientSecretBasic).filter(|basic| is_advertised(issuer, *basic));
    let auth_method = auth_method(issuer, chosen.or(usual), secret.is_some());
    Client { id, secret, auth_method, redirect_uri, source, expires_at: None, scopes: vec![] }
}

/// The document to host at `url`, which is then the client's id.
pub fn metadata_document(url: &str, redirect_uris: &[String]) -> Value {
    let mut document = description(redirect_uris, AuthMethod::None);
    document["client_id"] = url.into();
    document
}

/// One redirect URI at a time, since one that is refused sinks the whole list.
pub async fn register(
    fetcher: &impl Fetcher,
    issuer: &Issuer,
    registration_endpoint: &str,
    redirect_uri: &str,
    mut scopes: &[String],
) -> Result<Client, Refusal> {
    let url = endpoint(registration_endpoint).map_err(Refusal::Outage)?;
    // Issuers that name no method in their reply tend to want the secret in the body, so that comes before Basic.
    let mut methods = vec![AuthMethod::None, AuthMethod::ClientSecretPost, AuthMethod::ClientSecretBasic];
    methods.sort_by_key(|method| !is_advertised(issuer, *method));
    loop {
        let asked = methods[0];
        let mut body = description(&[redirect_uri.into()], asked);
        if issuer.list("grant_types_supported").is_some_and(|grants| !grants.contains(&"refresh_token")) {
            body["grant_types"] = json!(["authorization_code"]);
        }
        if !scopes.is_empty() {
            body["scope"] = scopes.join(" ").into();
        }
        let request = Request::post(url.clone(), "application/json", body.to_string());
        let reply = fetcher.fetch(StepKind::Registration, None, request).await.map_err(|failure| {
            fetcher.note(StepKind::Registration, StepOutcome::Failed, failure.detail.clone());
            Refusal::Outage(failure)
        })?;
        if let Some(client) = read(&reply, issuer, asked, redirect_uri, scopes) {
            fetcher.note(
                StepKind::Registration,
                StepOutcome::Ok,
                format!("{}: a client for {redirect_uri}", reply.status),
            );
            return Ok(client);
        }
        // A reply that looks like success may hold a secret.
        let said = if reply.status.is_success() {
            let error = reply.json().and_then(|reply| text(&reply, "error").map(excerpt));
            format!("{} with {}", reply.status, error.as_deref().unwrap_or("no client_id"))
        } else {
            reply.describe()
        };
        fetcher.note(StepKind::Registration, StepOutcome::Miss, format!("for {redirect_uri}, {said}"));
        let mentions = |words: &[&str]| words.iter().any(|word| said.to_lowercase().contains(word));
        if methods.len() > 1
            && mentions(&["auth_method", "auth method", "authentication method", "public client"])
        {
            methods.remove(0);
        } else if !scopes.is_empty() && mentions(&["scope"]) {
            // Some issuers register only their own scopes, and grant a resource's all the same.
            scopes = &[];
        } else {
            return Err(refusal(issuer, &reply, &said));
        }
    }
}

fn description(redirect_uris: &[String], auth_method: AuthMethod) -> Value {
    json!({
        "client_name": "Lanyard",
        "application_type": "native",
        "redirect_uris": redirect_uris,
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": auth_method,
    })
}

/// Only `client_id` is required, and a redirect URI that was not proposed is never adopted.
fn read(
    reply: &Fetched,
    issuer: &Issuer,
    asked: AuthMethod,
    redirect_uri: &str,
    scopes: &[String],
) -> Option<Client> {
    let reply = reply.json().filter(|_| reply.status.is_success())?;
    let secret = text(&reply, "client_secret").map(Secret::new);
    let named =
        reply.get("token_endpoint_auth_method").and_then(|it| serde_json::from_value(it.clone()).ok());
    Some(Client {
        id: text(&reply, "client_id")
            .map(Into::into)
            .or_else(|| Some(reply.get("client_id")?.as_u64()?.to_string()))?,
        auth_method: auth_method(issuer, named.or(Some(asked)), secret.is_some()),
        expires_at: seconds(reply.get("client_secret_expires_at")).map(|time| Timestamp(0).after(time)),
        secret,
        redirect_uri: redirect_uri.into(),
        source: ClientSource::Registered,
        scopes: scopes.into(),
    })
}

/// The method named, else an advertised one. A secret with no usable method goes in the body.
fn auth_method(issuer: &Issuer, named: Option<AuthMethod>, has_secret: bool) -> AuthMethod {
    use AuthMethod::{ClientSecretBasic, ClientSecretPost};
    match named {
        _ if !has_secret => AuthMethod::None,
        Some(method @ (ClientSecretBasic | ClientSecretPost)) => method,
        _ if is_advertised(issuer, ClientSecretBasic) && !is_advertised(issuer, ClientSecretPost) => {
            ClientSecretBasic
        }
        _ => ClientSecretPost,
    }
}

fn is_advertised(issuer: &Issuer, method: AuthMethod) -> bool {
    issuer.metadata["token_endpoint_auth_methods_supported"]
        .as_array()
        .is_some_and(|all| all.contains(&json!(method)))
}

fn refusal(issuer: &Issuer, reply: &Fetched, said: &str) -> Refusal {
    let detail = format!("{} did not register Lanyard: {said}.", excerpt(&issuer.name));
    let failure = |next: &str| Error::new(Code::DiscoveryFailed, detail, next);
    match reply.status.as_u16() {
        // A plain 500 is how some issuers refuse a redirect URI.
        500 => Refusal::ByIssuer(failure(
            "Try again later, or register an app of your own and enter its client id.",
        )),
        _ if reply.is_outage() => Refusal::Outage(failure(&reply.when_to_retry())),
        403 if reply.is_html() => Refusal::ByIssuer(failure(
            "A firewall probably blocked the request. Try another network, or enter a client id of your own.",
        )),
        401 | 403 => Refusal::ByIssuer(failure(
            "It admits approved clients only. If it lets you register an app of your own, enter that client id.",
        )),
        _ => Refusal::ByIssuer(failure("Register an app of your own there, and enter its client id.")),
    }
}
