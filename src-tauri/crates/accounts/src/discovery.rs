//! Finding out how a server is reached and how it wants a sign-in.

use std::sync::Arc;

use http::HeaderMap;
use lanyard_mcp::{Message, Opening, Upstream, own_initialize};
use lanyard_model::connection::{Connection, SignIn, Transport};
use lanyard_model::sign_in::{Challenge, Issuer};
use lanyard_model::{Code, Error, Fix, Result, StepKind, StepOutcome, excerpt, limits};
use lanyard_net::Fetcher;
use lanyard_oauth::{issuer, resource};

use crate::Line;
use crate::trail::Trail;

/// Whether to look for OAuth.
#[derive(Clone, Copy, PartialEq)]
pub enum Seek {
    /// The owner chose no sign-in, or a token.
    Never,
    /// Only once the server has sent a challenge.
    IfAsked,
    IfOffered,
    Always,
}

pub struct Survey {
    /// Absent when the connection works as it is.
    pub issuer: Option<Issuer>,
    /// The server's own name for itself.
    pub title: Option<String>,
    /// Why it gave neither a session nor a challenge, although it publishes metadata.
    pub unanswered: Option<Error>,
}

/// `server/discover`, then `initialize`, then GET, unless the owner has said which.
pub fn transports_to_detect(connection: &Connection) -> Vec<Transport> {
    let all = || vec![Transport::Stateless, Transport::Handshake, Transport::Sse];
    connection.transport_override.map_or_else(all, |transport| vec![transport])
}

/// Opens a session and lists once, since some servers ask for a sign-in only then. It never calls a tool.
pub async fn handshake(line: &Arc<Line>, connection: &Connection) -> Result<(Transport, Option<String>)> {
    let opening = Opening { wire: Arc::clone(line), initialize: own_initialize("{}"), unasked: None };
    let upstream = Upstream::open(opening, &transports_to_detect(connection)).await?;
    let welcome = upstream.welcome().body();
    if welcome.object("capabilities").get("tools").is_some() {
        let list = Message::request("1", "tools/list", "{}");
        let listing = lanyard_net::within(
            limits::HOUSEKEEPING_TIME,
            upstream.request(line, &list, HeaderMap::new(), &()),
        );
        // Any other failure belongs to the listing, which keeps the connection.
        if let Some(failure) =
            listing.await.err().filter(|it| matches!(it.code, Code::SignInNeeded | Code::ScopeMissing))
        {
            return Err(failure);
        }
    }
    let info = welcome.object("serverInfo");
    Ok((upstream.transport(), info.text("title").or_else(|| info.text("name"))))
}

/// Probes with no OAuth token, and follows the challenge to the issuer. The draft's URL and transport are updated.
pub async fn survey(trail: &Arc<Trail>, draft: &mut Connection, seek: Seek) -> Result<Survey> {
    let accounts = &trail.accounts;
    let mut bare = draft.clone();
    if seek != Seek::Never {
        bare.sign_in = SignIn::None;
    }
    let permit = accounts.gate.housekeeping(draft, Arc::default())?;
    let line = Arc::new(accounts.line(permit).with_trail(trail).probing(bare));
    let opened = handshake(&line, draft).await;
    let probed = line.probed().expect("this line is probing");
    draft.url = probed.connection.url.clone();
    let (title, failure) = match opened {
        Ok((transport, title)) => {
            draft.transport = Some(transport);
            (title, None)
        }
        Err(failure) => (None, Some(failure)),
    };
    let as_it_is = || Survey { issuer: None, title: title.clone(), unanswered: None };
    let is_challenged = probed.challenge.is_some();
    if let Some(challenge) = &probed.challenge {
        trail.note(StepKind::Challenge, StepOutcome::Ok, describe(challenge));
    }
    let redirect_uri = accounts.vault.snapshot().settings.redirect_uri();
    match &failure {
        None if seek == Seek::Never => return Ok(as_it_is()),
        Some(_) if seek == Seek::Never && (is_challenged || probed.met_refusal) => {
            return Err(turned_away(draft, redirect_uri));
        }
        Some(failure)
            if !is_challenged
                && (seek == Seek::Never || probed.met_firewall || failure.code != Code::ServerFailed) =>
        {
            return Err(failure.clone());
        }
        _ => {}
    }

    // A server that lets anyone in may still want a sign-in for its calls, and has said so if one was tried.
    let challenge = merge(probed.challenge, draft.challenge.clone());
    let is_wanted = challenge.is_some() || seek == Seek::Always;
    // Headers that get the owner in are the way that they chose.
    let works_as_it_is = failure.is_none() && !is_wanted;
    if works_as_it_is && (seek == Seek::IfAsked || !draft.headers.is_empty()) {
        return Ok(as_it_is());
    }
    let in_use = draft.oauth().map(|oauth| oauth.issuer.name.as_str());
    let resource =
        match resource::find(&**trail, &draft.url, challenge.as_ref(), &draft.choices, in_use).await {
            // Metadata at the root of an open server's host may be about another endpoint.
            Ok(resource) => resource.filter(|resource| is_wanted || failure.is_some() || resource.is_exact),
            Err(_) if !is_wanted || draft.choices.endpoints.is_some() => None,
            Err(invalid) => return Err(invalid),
        };
    let probe_failed = |failure: Error| {
        trail.note(StepKind::Probe, StepOutcome::Failed, failure.detail.clone());
        let fix = Fix::EnterToken { redirect_uri: redirect_uri.clone() };
        if !probed.met_refusal {
            return failure;
        }
        Error::new(failure.code, &failure.detail, "If it takes a token or an API key, enter that.")
            .with_fix(fix)
    };
    if resource.is_none() && !is_wanted {
        return failure.map(probe_failed).map_or_else(|| Ok(as_it_is()), Err);
    }
    let named = resource.as_ref().and_then(|it| it.metadata["resource_name"].as_str()).map(String::from);
    let is_named = resource.is_some();
    let unanswered = failure.filter(|_| !is_challenged);
    let issuer = match issuer::find(&**trail, &draft.url, challenge.as_ref(), resource, &draft.choices)
        .await?
    {
        Some(issuer) => issuer,
        None if works_as_it_is => return Ok(as_it_is()),
        None => {
            let detail = if is_named {
                "The server names an issuer that publishes no metadata."
            } else {
                "The server wants a sign-in, but publishes no OAuth metadata."
            };
            let next = "If it takes a token or an API key, enter that. If it uses OAuth, enter its endpoints and a client id.";
            let fix = Fix::EnterToken { redirect_uri: redirect_uri.clone() };
            return Err(unanswered.map_or_else(
                || Error::new(Code::DiscoveryFailed, detail, next).with_fix(fix),
                probe_failed,
            ));
        }
    };
    Ok(Survey { issuer: Some(issuer), title: title.or(named), unanswered })
}

/// The probe's challenge, and then the one that the server last gave to a real request.
fn merge(probed: Option<Challenge>, stored: Option<Challenge>) -> Option<Challenge> {
    let Some(mut challenge) = probed else { return stored };
    if let Some(stored) = stored {
        challenge.resource_metadata.extend(stored.resource_metadata);
        crate::scopes::add_scopes(&mut challenge.scopes, stored.scopes);
    }
    Some(challenge)
}

fn describe(challenge: &Challenge) -> String {
    let metadata = challenge.resource_metadata.iter().filter_map(|url| url.parse().ok());
    let mut parts: Vec<String> =
        metadata.map(|url| format!("metadata at {}", lanyard_model::shown_url(&url))).collect();
    parts.extend(
        (!challenge.scopes.is_empty()).then(|| format!("scopes {}", excerpt(&challenge.scopes.join(" ")))),
    );
    if parts.is_empty() { "sign-in is required, and no metadata is named".into() } else { parts.join(", ") }
}

fn turned_away(draft: &Connection, redirect_uri: String) -> Error {
    let (detail, next) = match draft.sign_in {
        SignIn::Token { .. } => (
            "The server refused the token.",
            "Check that it is whole and current, and which header it goes in.",
        ),
        _ => ("The server asks for a sign-in.", "Let Lanyard discover how, or enter a token."),
    };
    Error::new(Code::DiscoveryFailed, detail, next).with_fix(Fix::EnterToken { redirect_uri })
}
