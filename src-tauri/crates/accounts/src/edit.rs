//! Editing and re-discovering. What would stop a connection from working is tried before it is saved.

use std::sync::Arc;

use lanyard_model::api::{Connect, EditConnection, SignInKind};
use lanyard_model::connection::{Connection, Header, SignIn, Status};
use lanyard_model::{Code, ConnectionId, Error, Result, Secret, Snapshot, Step, unless_empty};
use lanyard_oauth::issuer;

use crate::client::{self, Entered};
use crate::credential::{Credential, header_name};
use crate::discovery::{self, Seek};
use crate::trail::Trail;
use crate::{Accounts, add};

impl Accounts {
    pub async fn edit(self: &Arc<Self>, seen: Arc<Connection>, request: EditConnection) -> Result<Vec<Step>> {
        let mut draft = Connection::clone(&seen);
        set_plain(&mut draft, &request);
        check_name(&self.vault.snapshot(), &draft)?;
        // The URL as it is shown, keys hidden, means no change.
        let url = request.mcp_url.as_ref().filter(|url| **url != seen.url.to_string());
        draft.url = url.map_or(Ok(draft.url), |url| url.parse())?;
        let is_other_server = draft.url.expose().origin() != seen.url.expose().origin();
        if is_other_server {
            // Nothing that was meant for one server goes to another.
            (draft.sign_in, draft.headers, draft.challenge, draft.preset) =
                (SignIn::None, vec![], None, None);
            set_headers(&mut draft, request.headers.clone());
            // The old endpoints would have the old issuer make a token for the new server.
            draft.choices = request.oauth.clone().unwrap_or_default();
        }
        let secret_only =
            request.client_secret.as_ref().and(draft.oauth()).map(|oauth| oauth.client.id.clone());
        let entered = add::entered(request.client_id.clone().or(secret_only), request.client_secret.clone())?;
        let kind = request.sign_in.or(entered.as_ref().map(|_| SignInKind::OAuth));
        let seek = set_sign_in(&mut draft, kind, request.token.clone(), request.api_key_header.clone())?;
        check(&mut draft)?;

        let needs_discovery = seek.is_some()
            || draft.url != seen.url
            || draft.choices != seen.choices
            || request.detect_transport;
        let trail = Trail::new(self, &draft, None);
        if needs_discovery {
            let seek =
                seek.unwrap_or_else(|| if is_other_server { Seek::IfOffered } else { usual_seek(&draft) });
            rediscover(&trail, &mut draft, seek, entered, false).await?;
            self.forget_troubles(&seen);
        }
        let saving = self.vault.change(move |snapshot| {
            check_name(snapshot, &draft)?;
            let stored = snapshot.connection_mut(&seen.id)?;
            set_plain(stored, &request);
            if is_other_server {
                stored.missing_scopes.clear();
            }
            (stored.choices, stored.headers, stored.preset) =
                (draft.choices.clone(), draft.headers.clone(), draft.preset.clone());
            if needs_discovery { adopt(stored, &seen, draft) } else { Ok(()) }
        });
        saving.await.map(|()| trail.steps())
    }

    /// Updates the endpoints, and keeps the client while the issuer is the same.
    pub async fn rediscover(self: &Arc<Self>, seen: Arc<Connection>, request: Connect) -> Result<Vec<Step>> {
        let mut draft = Connection::clone(&seen);
        let trail = Trail::new(self, &draft, request.job);
        rediscover(&trail, &mut draft, usual_seek(&seen), None, request.deep_link).await?;
        self.save_discovered(seen, draft).await.map(|()| trail.steps())
    }

    pub(crate) async fn save_discovered(&self, seen: Arc<Connection>, draft: Connection) -> Result<()> {
        let id: ConnectionId = seen.id.clone();
        self.vault.change(move |snapshot| adopt(snapshot.connection_mut(&id)?, &seen, draft)).await
    }
}

pub async fn rediscover(
    trail: &Arc<Trail>,
    draft: &mut Connection,
    seek: Seek,
    entered: Option<Entered>,
    deep_link: bool,
) -> Result<()> {
    let discovery = async {
        match discovery::survey(trail, draft, seek).await?.issuer {
            Some(issuer) => client::equip(trail, draft, issuer, entered, deep_link).await,
            None => {
                (draft.status, draft.status_reason, draft.challenge) = (Status::Active, None, None);
                Ok(())
            }
        }
    };
    discovery.await.map_err(|failure| trail.failed(failure))
}

/// The way of signing in that a connection has stays, unless it has none and the server has asked for one.
pub fn usual_seek(connection: &Connection) -> Seek {
    match connection.sign_in {
        SignIn::OAuth(_) => Seek::Always,
        SignIn::Token { .. } => Seek::Never,
        SignIn::None => Seek::IfAsked,
    }
}

/// Takes what a discovery found into the stored connection, whose token may have been rotated since `seen`.
fn adopt(stored: &mut Connection, seen: &Connection, mut draft: Connection) -> Result<()> {
    if stored.url != seen.url || stored.sign_in.kind() != seen.sign_in.kind() {
        return Err(Error::invalid("The connection was edited meanwhile.", "Try again."));
    }
    let is_same_origin = draft.url.expose().origin() == stored.url.expose().origin();
    let has_moved = draft.url.expose().path() != stored.url.expose().path();
    let pair = stored.oauth_mut().zip(draft.oauth_mut());
    match pair.filter(|(old, new)| is_same_origin && issuer::is_same(&old.issuer.name, &new.issuer.name)) {
        // A token goes only to its own resource, and one host may serve several.
        Some((old, new))
            if has_moved
                && old.issuer.resource.trim_end_matches('/') != new.issuer.resource.trim_end_matches('/') =>
        {
            (new.grant, new.consents) = (None, vec![]);
            (stored.status, stored.status_reason, stored.challenge) = (Status::Pending, None, None);
        }
        Some((old, new)) => {
            (new.grant, new.consents) = (old.grant.take(), std::mem::take(&mut old.consents));
            if let Some(grant) = &mut new.grant {
                grant.terms.endpoints = new.issuer.endpoints.clone();
                // The owner's own app may have a new secret.
                if grant.terms.client.id == new.client.id {
                    grant.terms.client = new.client.clone();
                }
            }
        }
        None => {
            (stored.status, stored.status_reason, stored.challenge) =
                (draft.status, draft.status_reason, draft.challenge)
        }
    }
    (stored.url, stored.transport, stored.sign_in) = (draft.url, draft.transport, draft.sign_in);
    Ok(())
}

/// All that needs no request to the server.
fn set_plain(connection: &mut Connection, request: &EditConnection) {
    let set_text = |place: &mut Option<String>, new: &Option<String>| {
        *place = new.clone().map_or(place.take(), unless_empty)
    };
    connection.name = request.name.clone().unwrap_or_else(|| connection.name.clone());
    set_text(&mut connection.label, &request.label);
    set_text(&mut connection.ca_pem, &request.ca_pem);
    set_text(&mut connection.guidance, &request.guidance);
    connection.allow_private = request.allow_private.unwrap_or(connection.allow_private);
    connection.trust_updates = request.trust_updates.unwrap_or(connection.trust_updates);
    connection.transport_override =
        request.transport.or(connection.transport_override).filter(|_| !request.detect_transport);
    set_headers(connection, request.headers.clone());
    if let Some(choices) = &request.oauth {
        if choices.scopes != connection.choices.scopes {
            connection.missing_scopes.clear();
        }
        connection.choices = choices.clone();
    }
    if let Some(injection) = &request.header_injection {
        connection.header_injection.clone_from(injection);
    }
    if let Some(injection) = &request.metadata_injection {
        connection.metadata_injection =
            Some(injection.clone()).filter(|injection| !injection.fields.is_empty());
    }
}

pub fn set_headers(connection: &mut Connection, headers: Vec<Header>) {
    for Header { name, value } in headers {
        let (name, value) = (name.trim(), value.expose().trim());
        connection.headers.retain(|old| !old.name.eq_ignore_ascii_case(name));
        connection
            .headers
            .extend((!value.is_empty()).then(|| Header { name: name.into(), value: Secret::new(value) }));
    }
}

/// Absent when nothing about signing in was given.
pub fn set_sign_in(
    connection: &mut Connection,
    kind: Option<SignInKind>,
    token: Option<Secret>,
    header: Option<String>,
) -> Result<Option<Seek>> {
    let (old_header, old_token) = match &connection.sign_in {
        SignIn::Token { header, token } => (header.clone(), token.clone()),
        _ => (None, None),
    };
    let header = header.and_then(unless_empty);
    let implied =
        if header.is_some() || old_header.is_some() { SignInKind::ApiKey } else { SignInKind::Bearer };
    let header = match kind.or((token.is_some() || header.is_some()).then_some(implied)) {
        None => return Ok(None),
        Some(SignInKind::None | SignInKind::OAuth) if token.is_some() => {
            return Err(Error::invalid(
                "A token was given along with another way of signing in.",
                "Choose one.",
            ));
        }
        Some(SignInKind::OAuth) => return Ok(Some(Seek::Always)),
        Some(SignInKind::None) => {
            connection.sign_in = SignIn::None;
            return Ok(Some(Seek::Never));
        }
        Some(SignInKind::Bearer) => None,
        Some(SignInKind::ApiKey) => Some(header.or(old_header).unwrap_or_else(|| "X-API-Key".into())),
    };
    // In an `Authorization` header of the owner's own naming, a leading `Bearer` is part of the value.
    let is_whole_value = header.as_ref().is_some_and(|header| header.eq_ignore_ascii_case("authorization"));
    let token =
        token.map(|token| if is_whole_value { Secret::new(token.expose().trim()) } else { token.tidied() });
    let token = token.or(old_token).filter(|token| !token.expose().is_empty());
    let token = token.ok_or_else(|| Error::invalid("The token is empty.", "Paste the token."))?;
    connection.sign_in = SignIn::Token { header, token: Some(token) };
    Ok(Some(Seek::Never))
}

/// Tidies the owner's input, and refuses what could never be sent.
pub fn check(connection: &mut Connection) -> Result<()> {
    connection.ca_pem.as_deref().map(lanyard_net::check_ca).transpose()?;
    let choices = &mut connection.choices;
    if let Some(url) = choices.client_metadata_url.as_mut().filter(|url| !url.is_empty()) {
        *url = Accounts::check_metadata_url(url)?;
    }
    if let Some(scopes) = &mut choices.scopes {
        *scopes = lanyard_oauth::challenge::split_scopes(&scopes.join(" "));
    }
    if choices.redirect_uri.as_ref().is_some_and(|uri| url::Url::parse(uri).is_err()) {
        return Err(Error::invalid("The redirect URI is not a URL.", "Copy it exactly as it is registered."));
    }
    let mut taken: Vec<_> =
        connection.headers.iter().map(|header| header.name.clone()).chain(["Authorization".into()]).collect();
    if let SignIn::Token { header, .. } = &connection.sign_in {
        taken.extend(header.clone());
    }
    for injection in &connection.header_injection {
        let name = header_name(&injection.header)?;
        if taken.iter().any(|other| name == other.as_str()) {
            return Err(Error::invalid(
                format!("The header {name} would be set twice."),
                "Inject it under another name.",
            ));
        }
        taken.push(name.to_string());
    }
    if connection.metadata_injection.iter().flat_map(|it| &it.fields).any(|field| field.name.is_empty()) {
        return Err(Error::invalid(
            "An injected field has no name.",
            "Name it as the tool's argument is named.",
        ));
    }
    Credential::new(connection.clone().into(), None).map(drop)
}

pub fn check_name(snapshot: &Snapshot, connection: &Connection) -> Result<()> {
    if snapshot.connections.values().any(|other| other.name == connection.name && other.id != connection.id) {
        let detail = format!("There is a connection called \"{}\" already.", connection.name);
        return Err(Error::new(Code::NameTaken, detail, "Choose another name."));
    }
    Ok(())
}
