//! The token endpoint: exchanging a code, and refreshing.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use http::header::AUTHORIZATION;
use lanyard_model::sign_in::{AuthMethod, Client, Consent, Grant, Terms};
use lanyard_model::{Code, Error, Result, Secret, StepKind, StepOutcome, Timestamp, excerpt};
use lanyard_net::{Fetched, Fetcher, Request};
use serde_json::{Map, Value};
use url::form_urlencoded;

use crate::challenge::split_scopes;
use crate::document::{endpoint, seconds, text, texts};
use crate::{consent, providers};

/// The codes by which issuers say that a grant, or its client, is dead.
const DEAD: [&str; 9] = [
    "invalid_grant",
    "invalid_client",
    "unauthorized_client",
    "bad_refresh_token",
    "invalid_refresh_token",
    "refresh_token_not_found",
    "refresh_token_already_used",
    "token_revoked",
    "token_expired",
];

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub error: Error,
    /// The issuer's own words, or the status.
    pub said: String,
    /// How long the issuer asked to be left alone.
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The grant is dead.
    Refused,
    /// A refusal in words that are not known. It may pass.
    Unrecognised,
    /// No network, a 429, a 5xx, a web page or a gateway's own refusal. It says nothing about the grant.
    Outage,
    /// The request went out and no answer came, so the issuer may have rotated the token.
    Uncertain,
}

impl Failure {
    /// The issuer does not know the client, or did not find its secret.
    pub fn is_about_client(&self) -> bool {
        let words = self.error.detail.to_lowercase();
        matches!(self.kind, FailureKind::Refused | FailureKind::Unrecognised)
            && !words.contains("invalid_grant")
            && ["client", "unauthorized"].iter().any(|word| words.contains(word))
    }
}

/// `now` is read before the request, so a token never seems to last longer than it does.
pub async fn exchange(
    fetcher: &impl Fetcher,
    consent: &Consent,
    code: &Secret,
    now: Timestamp,
) -> Result<Grant, Failure> {
    let mut terms = consent.terms.clone();
    let params = vec![
        ("grant_type", "authorization_code"),
        ("code", code.expose()),
        ("code_verifier", consent.verifier.expose()),
        ("redirect_uri", &consent.terms.client.redirect_uri),
    ];
    let mut reply = ask(fetcher, &terms, "authorization code", code, params.clone()).await;
    // Metadata is often silent or wrong about where a secret goes. An issuer checks the client before it spends
    // the code, so the other place can still be tried, and the grant remembers the one that worked.
    if terms.client.secret.is_some() && reply.as_ref().is_err_and(Failure::is_about_client) {
        terms.client.auth_method = match terms.client.auth_method {
            AuthMethod::ClientSecretPost => AuthMethod::ClientSecretBasic,
            _ => AuthMethod::ClientSecretPost,
        };
        reply = ask(fetcher, &terms, "authorization code", code, params).await.or(reply);
    }
    Ok(grant(&reply?, &terms, None, &terms.scopes, now))
}

pub async fn refresh(
    fetcher: &impl Fetcher,
    old: &Grant,
    token: &Secret,
    now: Timestamp,
) -> Result<Grant, Failure> {
    let is_entra = providers::is_entra(&old.terms.issuer);
    // Any other issuer refuses a scope that was asked for and not granted (RFC 6749, section 6).
    let scopes = if is_entra { &old.terms.scopes } else { &old.scopes }.join(" ");
    let mut params = vec![("grant_type", "refresh_token"), ("refresh_token", token.expose())];
    // Without `resource`, the scopes are what decides the audience.
    if !scopes.is_empty() && (is_entra || old.terms.resource.is_none()) {
        params.push(("scope", &scopes));
    }
    let reply = ask(fetcher, &old.terms, "refresh token", token, params).await?;
    Ok(grant(&reply, &old.terms, Some(token), &old.scopes, now))
}

/// A form, with the client authenticated by exactly one method.
pub(crate) fn form<'a>(
    url: &str,
    client: &'a Client,
    mut params: Vec<(&'a str, &'a str)>,
) -> Result<Request> {
    let secret = client.secret.as_ref().map_or("", Secret::expose);
    match client.auth_method {
        AuthMethod::None => params.push(("client_id", &client.id)),
        AuthMethod::ClientSecretPost => {
            params.extend([("client_id", client.id.as_str()), ("client_secret", secret)])
        }
        AuthMethod::ClientSecretBasic => {}
    }
    let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(params).finish();
    let mut request = Request::post(endpoint(url)?, "application/x-www-form-urlencoded", body);
    if client.auth_method == AuthMethod::ClientSecretBasic {
        let mut value =
            HeaderValue::try_from(format!("Basic {}", basic_pair(client))).expect("base64 fits in a header");
        value.set_sensitive(true);
        request.headers.insert(AUTHORIZATION, value);
    }
    Ok(request)
}

/// RFC 6749, section 2.3.1: each part is form-encoded first. A `~` is left alone, as not all decode it.
fn basic_pair(client: &Client) -> String {
    let secret = client.secret.as_ref().map_or("", Secret::expose);
    BASE64_STANDARD
        .encode(format!("{}:{}", form_encoded(&client.id), form_encoded(secret)).replace("%7E", "~"))
}

fn form_encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

/// JSON or a form, whichever it is.
pub(crate) fn fields(reply: &Fetched) -> Map<String, Value> {
    let as_form =
        || form_urlencoded::parse(reply.body.trim_ascii()).map(|(name, value)| (name.into(), value.into()));
    reply.json().unwrap_or_else(|| if reply.is_html() { Map::new() } else { as_form().collect() })
}

/// The error's code and description, without the secrets that an issuer may repeat in them.
pub(crate) fn error_in(
    fields: &Map<String, Value>,
    client: &Client,
    sent: &Secret,
) -> (Option<String>, Option<String>) {
    let nested = fields.get("error").and_then(Value::as_object);
    let first = |keys: &[&str]| {
        let found = [Some(fields), nested]
            .into_iter()
            .flatten()
            .find_map(|it| keys.iter().find_map(|key| text(it, key)))?;
        let secrets = client.secret.iter().chain([sent]).map(Secret::expose);
        let spellings = secrets.flat_map(|it| [it.to_owned(), form_encoded(it)]).chain([basic_pair(client)]);
        Some(spellings.fold(found.to_owned(), |text, spelling| text.replace(&spelling, "***")))
    };
    (first(&["error", "error_code", "code"]), first(&["error_description", "message", "msg"]))
}

/// The fields of a reply that has a usable access token.
async fn ask<'a>(
    fetcher: &impl Fetcher,
    terms: &'a Terms,
    credential: &'static str,
    sent: &Secret,
    mut params: Vec<(&'a str, &'a str)>,
) -> Result<Map<String, Value>, Failure> {
    params.extend(terms.resource.as_deref().map(|resource| ("resource", resource)));
    let fetching = async {
        fetcher
            .fetch(StepKind::Token, Some(credential), form(&terms.endpoints.token, &terms.client, params)?)
            .await
    };
    let answer = match fetching.await {
        Ok(reply) => read(&reply, &terms.client, sent),
        Err(error) => {
            let was_sent = matches!(error.code, Code::ServerFailed | Code::TimedOut);
            let kind = if was_sent { FailureKind::Uncertain } else { FailureKind::Outage };
            Err(Failure { kind, said: error.detail.clone(), error, retry_after: None })
        }
    };
    match &answer {
        Ok(_) => fetcher.note(StepKind::Token, StepOutcome::Ok, "a token".into()),
        Err(failure) => fetcher.note(StepKind::Token, StepOutcome::Failed, failure.said.clone()),
    }
    answer
}

fn read(reply: &Fetched, client: &Client, sent: &Secret) -> Result<Map<String, Value>, Failure> {
    let mut fields = fields(reply);
    // Slack nests a person's token.
    if text(&fields, "access_token").is_none()
        && let Some(Value::Object(nested)) = fields.remove("authed_user")
    {
        fields.extend(nested);
    }
    if reply.status.is_success()
        && text(&fields, "error").is_none()
        && let Some(token) = text(&fields, "access_token")
    {
        let said = match text(&fields, "token_type") {
            Some(kind) if ["dpop", "mac", "pop"].contains(&&*kind.to_lowercase()) => {
                format!("it issues {kind} tokens, which are bound to a key")
            }
            _ if token.trim().contains(char::is_control) => "its token cannot go in a header".into(),
            _ => return Ok(fields),
        };
        let next = "Lanyard uses bearer tokens only. Ask the server's operator for those.";
        let error = Error::new(Code::SignInFailed, format!("The issuer cannot be used: {said}."), next);
        return Err(Failure { kind: FailureKind::Refused, error, said, retry_after: None });
    }
    let (code, description) = error_in(&fields, client, sent);
    match code.as_deref() {
        Some(code) if is_refusal(reply, Some(code)) => Err(refusal(code, description.as_deref())),
        None if is_refusal(reply, None) => Err(refusal(&reply.status.to_string(), description.as_deref())),
        code => Err(outage(reply, code)),
    }
}

/// RFC 6749, section 5.2, has an issuer refuse under a 400 or a 401. Some use a 200, a 403 or a 422. A bare 403
/// or a 404 is what a gateway says while the issuer behind it is being deployed.
fn is_refusal(reply: &Fetched, code: Option<&str>) -> bool {
    match (reply.status.as_u16(), code) {
        _ if reply.is_outage() || reply.is_html() => false,
        (_, Some("temporarily_unavailable" | "server_error" | "slow_down")) => false,
        (200..=299 | 400 | 401 | 403 | 422, Some(_)) => true,
        (_, Some(code)) => DEAD.contains(&code),
        (400 | 401 | 422, None) => !reply.is_labelled_html(),
        (_, None) => false,
    }
}

fn refusal(code: &str, description: Option<&str>) -> Failure {
    let kind = if DEAD.contains(&code) { FailureKind::Refused } else { FailureKind::Unrecognised };
    Failure { kind, error: consent::refusal(code, description), said: excerpt(code), retry_after: None }
}

fn outage(reply: &Fetched, code: Option<&str>) -> Failure {
    let said = code.map_or_else(
        || format!("{} with no token", reply.status),
        |code| format!("{}, {}", reply.status, excerpt(code)),
    );
    let next = match reply.status.as_u16() {
        300..=399 | 404 | 405 | 410 => {
            "Try again later. If it has moved, `lanyard rediscover` finds it.".into()
        }
        _ => reply.when_to_retry(),
    };
    let error =
        Error::new(Code::ServerFailed, format!("The issuer's token endpoint is unavailable ({said})."), next);
    Failure { kind: FailureKind::Outage, error, said, retry_after: reply.retry_after() }
}

/// What a reply leaves out stays as it was, and no odd field costs the tokens.
fn grant(
    reply: &Map<String, Value>,
    terms: &Terms,
    refresh_token: Option<&Secret>,
    scopes: &[String],
    now: Timestamp,
) -> Grant {
    let granted = split_scopes(&texts(reply, "scope").join(" "));
    Grant {
        terms: terms.clone(),
        access_token: Secret::new(text(reply, "access_token").unwrap_or_default().trim()),
        refresh_token: text(reply, "refresh_token").map(Secret::new).or_else(|| refresh_token.cloned()),
        scopes: if granted.is_empty() { scopes.into() } else { granted },
        obtained_at: now,
        expires_at: seconds(reply.get("expires_in")).map(|life| now.after(life)),
    }
}
