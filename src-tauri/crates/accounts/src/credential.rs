//! Attaching the credential. This is the only place that does, and it takes a permit.

use std::sync::Arc;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use lanyard_gate::Permit;
use lanyard_mcp::{Message, Outgoing};
use lanyard_model::connection::{Connection, SignIn};
use lanyard_model::injection::Profile;
use lanyard_model::{Code, Error, Result, Secret, excerpt, shown_url};
use lanyard_net::{Reach, Request};
use percent_encoding::{CONTROLS, utf8_percent_encode};

use crate::blank::Blanker;

/// A connection's secrets, ready to send and to blank. It is made again whenever the connection changes.
pub struct Credential {
    pub connection: Arc<Connection>,
    pub reach: Reach,
    /// For the activity.
    pub name: Option<String>,
    pub blanker: Blanker,
    headers: HeaderMap,
    /// Tokens that were in use before, which a long stream may still echo.
    earlier: Vec<Secret>,
}

impl Credential {
    pub fn new(connection: Arc<Connection>, before: Option<&Self>) -> Result<Self> {
        let mut headers = HeaderMap::new();
        for header in &connection.headers {
            headers.insert(header_name(&header.name)?, header_value(header.value.expose())?);
        }
        let (token, kind) = (token(&connection), &connection.sign_in);
        let name = match (token, kind) {
            (None, _) => (!headers.is_empty()).then_some("headers"),
            (Some(key), SignIn::Token { header: Some(header), .. }) => {
                headers.insert(header_name(header)?, header_value(key.expose())?);
                Some("API key")
            }
            (Some(token), _) => {
                // Always `Bearer`, whatever the issuer called the token's type.
                headers.insert(AUTHORIZATION, header_value(&format!("Bearer {}", token.expose()))?);
                Some(if connection.grant().is_some() { "access token" } else { "bearer token" })
            }
        };

        let before =
            before.into_iter().flat_map(|it| self::token(&it.connection).into_iter().chain(&it.earlier));
        let earlier: Vec<Secret> = before.filter(|old| Some(*old) != token).take(2).cloned().collect();
        let grant = connection
            .grant()
            .into_iter()
            .flat_map(|it| it.refresh_token.iter().chain(&it.terms.client.secret));
        let tokens = token.into_iter().chain(&earlier).chain(grant).map(Secret::expose);
        let values = connection.headers.iter().flat_map(|header| parts(header.value.expose()));
        let blanker = Blanker::new(tokens.chain(values).chain(connection.url.sure_keys()));
        let name = name.map(|name| format!("{} {name}", connection.name));
        Ok(Self { reach: Reach::of(&connection), name, blanker, headers, earlier, connection })
    }

    /// The request as it leaves: to this connection's URL and no other.
    pub fn attach(&self, permit: &Permit, profile: &Profile, outgoing: &Outgoing<'_>) -> Result<Request> {
        let is_covered = |message: &Message| permit.covers(message.method(), || message.body().text("name"));
        if *permit.connection() != self.connection.id
            || !outgoing.message.map_or(permit.is_housekeeping(), is_covered)
        {
            return Err(Error::new(
                Code::Denied,
                "The request is not the one that was permitted.",
                "Report this as a bug.",
            ));
        }
        let own = self.connection.url.expose();
        let url = match outgoing.endpoint.map(|endpoint| own.join(endpoint)) {
            None => own.clone(),
            Some(Ok(url)) if url.origin() == own.origin() => url,
            Some(other) => {
                let named = other.map_or_else(|_| "no URL".into(), |url| shown_url(&url));
                let detail =
                    format!("The server's endpoint event names {named}, which is not on its own origin.");
                return Err(Error::new(
                    Code::AddressRefused,
                    detail,
                    "Its operator has to correct its public address.",
                ));
            }
        };
        let mut headers = outgoing.headers.clone();
        // First, so that they never stand in for an injected value or a credential.
        let passed = permit.caller().headers.iter();
        headers.extend(
            passed.filter_map(|it| header_name(&it.name).ok().zip(header_value(it.value.expose()).ok())),
        );
        for injection in &self.connection.header_injection {
            let name = header_name(&injection.header)?;
            headers.remove(&name);
            if let Some(value) = injection.source.value(profile, permit.caller().agent.as_ref()) {
                headers.insert(name, header_value(&utf8_percent_encode(value, CONTROLS).to_string())?);
            }
        }
        headers.extend(self.headers.clone());
        Ok(Request {
            method: outgoing.method.clone(),
            url,
            headers,
            body: outgoing.message.map(Message::to_bytes),
        })
    }
}

pub fn token(connection: &Connection) -> Option<&Secret> {
    match &connection.sign_in {
        SignIn::None => None,
        SignIn::Token { token, .. } => token.as_ref(),
        SignIn::OAuth(oauth) => oauth.grant.as_ref().map(|grant| &grant.access_token),
    }
}

/// What of a header's value may be echoed alone: the word after a scheme such as `Basic`, or a cookie's value.
fn parts(value: &str) -> impl Iterator<Item = &str> {
    let words = value.split([' ', ',', ';']);
    words.clone().chain(words.filter_map(|word| Some(word.split_once('=')?.1.trim_matches('"'))))
}

/// A header that the owner may set: not one that HTTP or MCP depends on.
pub fn header_name(text: &str) -> Result<HeaderName> {
    const RESERVED: [&str; 12] = [
        "accept",
        "accept-encoding",
        "connection",
        "content-encoding",
        "content-length",
        "content-type",
        "host",
        "last-event-id",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    ];
    let refused =
        |why| Error::invalid(format!("\"{}\" {why}.", excerpt(text)), "Use a name such as X-Team-Id.");
    let name = HeaderName::try_from(text.trim()).map_err(|_| refused("is not a header's name"))?;
    if RESERVED.contains(&name.as_str()) || name.as_str().starts_with("mcp-") {
        return Err(refused("is a header that Lanyard sets itself"));
    }
    Ok(name)
}

fn header_value(text: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(text).map_err(|_| {
        Error::invalid(
            "A token or a header's value has a line break or a control character in it.",
            "Paste it again.",
        )
    })?;
    value.set_sensitive(true);
    Ok(value)
}
