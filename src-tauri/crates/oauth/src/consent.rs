//! The link that the owner opens, and the one validator of what comes back.

use std::collections::BTreeMap;

use http::HeaderValue;
use http::header::{ACCEPT, LOCATION};
use lanyard_model::sign_in::{Consent, Issuer, OAuthChoices, Terms};
use lanyard_model::{Code, Error, Fix, Result, Secret, StepKind, StepOutcome, Timestamp, excerpt, limits};
use lanyard_net::{Fetched, Fetcher, Request};
use oauth2::{CsrfToken, PkceCodeChallenge};
use url::Url;

use crate::document::endpoint;
use crate::providers;

pub const OFFLINE_ACCESS: &str = "offline_access";

/// The query of a callback, in whichever form it came.
pub struct Answer(BTreeMap<String, Secret>);

pub fn begin(issuer: &Issuer, terms: Terms, choices: &OAuthChoices, now: Timestamp) -> Result<Consent> {
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let state = CsrfToken::new_random_len(32);
    let scopes = terms.scopes.join(" ");
    let mut link = endpoint(&terms.endpoints.authorization)?;

    // Later ones win, and no name is repeated.
    let mut params: BTreeMap<String, String> = link.query_pairs().into_owned().collect();
    let needed =
        providers::authorize_params(issuer, terms.scopes.iter().any(|scope| scope == OFFLINE_ACCESS));
    params.extend(needed.iter().map(|(name, value)| ((*name).into(), (*value).into())));
    params.extend(choices.authorize_params.clone());
    params.remove("resource");
    let ours = [
        ("response_type", Some("code")),
        ("client_id", Some(&terms.client.id)),
        ("redirect_uri", Some(&terms.client.redirect_uri)),
        ("state", Some(state.secret())),
        ("code_challenge", Some(challenge.as_str())),
        ("code_challenge_method", Some(challenge.method())),
        ("scope", Some(scopes.as_str()).filter(|scopes| !scopes.is_empty())),
        ("resource", terms.resource.as_deref()),
        ("audience", choices.audience.as_deref()),
    ];
    params.extend(ours.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into()))));
    link.query_pairs_mut().clear().extend_pairs(params);

    Ok(Consent {
        state: Secret::new(state.into_secret()),
        verifier: Secret::new(verifier.into_secret()),
        link: link.into(),
        terms,
        expected_iss: issuer.claimed.clone(),
        iss_required: issuer.says("authorization_response_iss_parameter_supported"),
        expires_at: now.after(limits::SIGN_IN_TIME),
    })
}

/// Asks for the sign-in page as a browser would, to learn of a refusal that only the browser would show.
/// The consent is thrown away afterwards. No answer is no refusal.
pub async fn is_refused(fetcher: &impl Fetcher, throwaway: &Consent) -> bool {
    let Ok(url) = Url::parse(&throwaway.link) else { return false };
    let mut request = Request::get(url.clone());
    request.headers.insert(ACCEPT, HeaderValue::from_static("text/html,*/*"));
    let redirect_uri = &throwaway.terms.client.redirect_uri;
    let (is_refused, received) = match fetcher.fetch(StepKind::TrialAuthorization, None, request).await {
        Ok(reply) if looks_refused(&reply, &url) => {
            (true, format!("{redirect_uri} is refused: {}", reply.describe()))
        }
        Ok(reply) => (false, format!("{}: {redirect_uri} is not refused", reply.status)),
        Err(failure) => (false, failure.detail.clone()),
    };
    fetcher.note(
        StepKind::TrialAuthorization,
        if is_refused { StepOutcome::Miss } else { StepOutcome::Ok },
        received,
    );
    is_refused
}

fn looks_refused(reply: &Fetched, url: &Url) -> bool {
    let location = reply.headers.get(LOCATION).and_then(|location| url.join(location.to_str().ok()?).ok());
    if let Some(location) = location {
        let is_about_client =
            |code: &str| !["invalid_scope", "invalid_target", "access_denied"].contains(&code);
        return location.path().to_lowercase().contains("error")
            || location.query_pairs().any(|(name, code)| name == "error" && is_about_client(&code));
    }
    let page = String::from_utf8_lossy(&reply.body).to_lowercase().replace('_', " ");
    let says_so = ["invalid redirect", "redirect uri mismatch", "redirect uri is not"]
        .iter()
        .any(|it| page.contains(it));
    (reply.status.is_client_error() && !reply.is_outage()) || reply.status == 500 || says_so
}

impl Answer {
    /// From a deep link, a request's target, or the final URL as it was pasted.
    pub fn parse(callback: &str) -> Result<Self> {
        let callback = callback.trim().trim_matches(['"', '\'', '<', '>']);
        let query =
            callback.split_once('?').map_or("", |(_, query)| query.split('#').next().unwrap_or(query));
        let mut params = BTreeMap::new();
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            let value = Secret::new(value);
            if params.insert(name.clone().into_owned(), value.clone()).is_some_and(|earlier| earlier != value)
            {
                return Err(failed(format!("The answer gives \"{}\" twice.", excerpt(&name))));
            }
        }
        if !params.contains_key("state") {
            let next = "Paste the whole address that the browser ended on, with its code and state.";
            return Err(Error::invalid("That is not the answer to a sign-in: it has no state.", next));
        }
        Ok(Self(params))
    }

    pub fn is_for(&self, consent: &Consent) -> bool {
        self.0.get("state") == Some(&consent.state)
    }

    pub fn is_error(&self, code: &str) -> bool {
        self.text("error") == Some(code)
    }

    /// Checked first: nothing else in an answer from the wrong issuer is shown or used.
    pub fn check_issuer(&self, consent: &Consent) -> Result<()> {
        let expected = excerpt(consent.expected_iss.as_ref().unwrap_or(&consent.terms.issuer));
        match self.text("iss") {
            None if consent.iss_required => {
                Err(failed(format!("The answer does not say that it is from {expected}, which promises to.")))
            }
            Some(iss) if !is_expected(consent, iss) => {
                Err(failed(format!("The answer is from {}, not from {expected}.", excerpt(iss))))
            }
            _ => Ok(()),
        }
    }

    /// The authorization code.
    pub fn code(&self, consent: &Consent, now: Timestamp) -> Result<Secret> {
        self.check_issuer(consent)?;
        if consent.expires_at <= now {
            return Err(failed(format!(
                "The sign-in took over {} minutes.",
                limits::SIGN_IN_TIME.as_secs() / 60
            )));
        }
        match (self.text("error"), self.0.get("code")) {
            (Some("access_denied"), _) => {
                Err(refusal("access_denied", self.text("error_description")).with_code(Code::SignInDeclined))
            }
            (Some(code), _) => Err(refusal(code, self.text("error_description"))),
            (None, Some(code)) if !code.expose().is_empty() => Ok(code.clone()),
            (None, _) => Err(failed("The answer has neither a code nor an error.".into())),
        }
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(Secret::expose)
    }
}

/// Exact, with no normalising. An issuer with no metadata has no name, so its endpoints' origins stand in.
fn is_expected(consent: &Consent, iss: &str) -> bool {
    let Some(expected) = &consent.expected_iss else {
        let origin = |url: &str| Url::parse(url).ok().filter(Url::has_host).map(|url| url.origin());
        let endpoints = &consent.terms.endpoints;
        return [&endpoints.authorization, &endpoints.token].iter().any(|url| origin(url) == origin(iss));
    };
    // Entra's shared metadata has this in place of the tenant. It can only have got here by a pinned pair.
    match expected.split_once("{tenantid}") {
        Some((start, end)) => {
            let tenant = iss.strip_prefix(start).and_then(|it| it.strip_suffix(end)).unwrap_or_default();
            !tenant.is_empty() && tenant.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        }
        None => iss == expected,
    }
}

/// An OAuth error from the authorize or the token endpoint, with the change that usually gets past it.
pub(crate) fn refusal(code: &str, description: Option<&str>) -> Error {
    let said =
        excerpt(&description.map_or_else(|| code.into(), |description| format!("{code}: {description}")));
    let refused =
        |next| Error::new(Code::SignInFailed, format!("The issuer refused the sign-in ({said})."), next);
    match code {
        _ if providers::refuses_resource(&said) => {
            refused("It may not take `resource`. Omit that for this connection, and check the scopes.")
                .with_fix(Fix::OmitResource)
        }
        "invalid_scope" => {
            refused("Edit the connection's scopes, and sign in again.").with_fix(Fix::EditScopes)
        }
        "invalid_client" | "unauthorized_client" => refused(
            "Sign in again. If you entered the client yourself, check its id, secret and redirect URI.",
        )
        .with_fix(Fix::Connect),
        _ => refused("Sign in again.").with_fix(Fix::Connect),
    }
}

fn failed(detail: String) -> Error {
    Error::new(Code::SignInFailed, detail, "Nothing was saved from it. Sign in again.").with_fix(Fix::Connect)
}
