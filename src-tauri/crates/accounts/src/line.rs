//! The way to a connection's server under one permit: a fresh credential, and what a refusal of it means.

use std::sync::Arc;
use std::time::Instant;

use http::header::{CONTENT_TYPE, LOCATION};
use http::{Method, StatusCode};
use lanyard_gate::Permit;
use lanyard_local::now;
use lanyard_mcp::stateless::VERSION_HEADER;
use lanyard_mcp::{Message, Outgoing, Wire};
use lanyard_model::activity::{Activity, Outcome};
use lanyard_model::connection::Connection;
use lanyard_model::sign_in::Challenge;
use lanyard_model::{Code, Error, Result, ServerUrl, StepKind, StepOutcome, shown_url};
use lanyard_net::{Fetcher, Response};
use lanyard_oauth::challenge;
use parking_lot::Mutex;

use crate::credential::{self, Credential};
use crate::trail::Trail;
use crate::{Accounts, Live};

/// Sendings of one request: redirects when probing, or 401s that a newer token may mend.
const TRIES: usize = 4;

pub struct Line {
    accounts: Arc<Accounts>,
    permit: Permit,
    live: Arc<Live>,
    /// Each request is shown as a step.
    trail: Option<Arc<Trail>>,
    /// A connection as it would be, and not as it is saved. Its URL may move, and nothing is stored about it.
    probed: Option<Mutex<Probed>>,
    last_used: Mutex<Option<Arc<Credential>>>,
}

#[derive(Clone)]
pub(crate) struct Probed {
    pub connection: Arc<Connection>,
    /// Present once the server has asked for a sign-in, even with no header.
    pub challenge: Option<Challenge>,
    pub met_firewall: bool,
    /// A 403 with no challenge that is not a web page: how some servers ask for a key.
    pub met_refusal: bool,
}

impl Accounts {
    pub fn line(self: &Arc<Self>, permit: Permit) -> Line {
        let live = self.live(permit.connection());
        Line {
            accounts: Arc::clone(self),
            permit,
            live,
            trail: None,
            probed: None,
            last_used: Mutex::default(),
        }
    }
}

impl Line {
    pub fn permit(&self) -> &Permit {
        &self.permit
    }

    /// The name of the credential on the last request, or of the one that the next would have.
    pub fn credential_name(&self) -> Option<String> {
        let used = self.last_used.lock().clone();
        used.or_else(|| self.credential(self.connection().ok()?).ok())?.name.clone()
    }

    /// Whether any request got as far as being sent.
    pub fn has_sent(&self) -> bool {
        self.last_used.lock().is_some()
    }

    pub(crate) fn with_trail(self, trail: &Arc<Trail>) -> Self {
        Self { trail: Some(Arc::clone(trail)), ..self }
    }

    pub(crate) fn probing(self, connection: Connection) -> Self {
        let probed = Probed {
            connection: connection.into(),
            challenge: None,
            met_firewall: false,
            met_refusal: false,
        };
        Self { probed: Some(probed.into()), live: Arc::default(), ..self }
    }

    pub(crate) fn probed(&self) -> Option<Probed> {
        self.probed.as_ref().map(|probed| probed.lock().clone())
    }

    fn connection(&self) -> Result<Arc<Connection>> {
        match &self.probed {
            Some(probed) => Ok(Arc::clone(&probed.lock().connection)),
            None => self.accounts.vault.snapshot().connection(self.permit.connection()).cloned(),
        }
    }

    fn credential(&self, connection: Arc<Connection>) -> Result<Arc<Credential>> {
        let mut cached = self.live.credential.lock();
        if let Some(current) = cached.as_ref().filter(|it| Arc::ptr_eq(&it.connection, &connection)) {
            return Ok(Arc::clone(current));
        }
        let credential = Arc::new(Credential::new(connection, cached.as_deref())?);
        Ok(Arc::clone(cached.insert(credential)))
    }

    async fn send_once(&self, credential: &Arc<Credential>, outgoing: &Outgoing<'_>) -> Result<Response> {
        let Accounts { vault, net, .. } = &*self.accounts;
        let settings = Arc::clone(&vault.snapshot().settings);
        let request = credential.attach(&self.permit, &settings.profile, outgoing)?;
        let is_response = outgoing.message.is_some_and(Message::is_response);
        let method = if is_response {
            "response"
        } else {
            outgoing.message.map_or(outgoing.method.as_str(), Message::method)
        };
        let trail = self.trail.as_ref().filter(|_| {
            outgoing.method != Method::DELETE && !is_response && !method.starts_with("notifications/")
        });
        if let Some(trail) = trail {
            let what = outgoing.message.map(|_| format!(" ({method})")).unwrap_or_default();
            trail.begin(format!("{} {}{what}", request.method, shown_url(&request.url)));
        }
        *self.last_used.lock() = Some(Arc::clone(credential));
        let started = Instant::now();
        let response = net.send(&settings.network, &credential.reach, request).await;

        // The call's path records an agent's request, but not a sending of it that was turned away.
        let is_turned_away = response.as_ref().is_ok_and(|it| it.status() == StatusCode::UNAUTHORIZED);
        if self.permit.is_housekeeping() || is_turned_away {
            let (outcome, detail) = match &response {
                Ok(response) => {
                    (Outcome::of_status(response.status().as_u16()), response.status().to_string())
                }
                Err(failure) => (Outcome::of_failure(failure), failure.detail.clone()),
            };
            if let Some(trail) = trail {
                let shown = match (outcome, is_turned_away) {
                    (Outcome::Ok, _) | (_, true) => StepOutcome::Ok,
                    (Outcome::Error, _) => StepOutcome::Miss,
                    _ => StepOutcome::Failed,
                };
                trail.note(
                    if method == "tools/list" { StepKind::Listing } else { StepKind::Probe },
                    shown,
                    detail.clone(),
                );
            }
            vault.record(Activity {
                agent: self.permit.caller().agent.clone(),
                run: self.permit.caller().run.clone(),
                credential: credential.name.clone(),
                rule: self.permit.rule.clone(),
                outcome,
                detail: Some(detail),
                micros: Activity::micros(started.elapsed()),
                sent_bytes: outgoing.message.map_or(0, |message| message.text().len() as u64),
                received_bytes: response.as_ref().ok().and_then(Response::length).unwrap_or(0),
                ..Activity::on(&credential.connection, method, now().before(started.elapsed()))
            });
        }
        response
    }

    async fn probe(&self, probed: &Mutex<Probed>, outgoing: &Outgoing<'_>) -> Result<Response> {
        for _ in 0..TRIES {
            let connection = self.connection()?;
            let response = self.send_once(&self.credential(Arc::clone(&connection))?, outgoing).await?;
            let challenge = challenge::read(response.headers(), connection.url.expose());
            let is_page = response
                .headers()
                .get(CONTENT_TYPE)
                .is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
            let mut probed = probed.lock();
            match response.status().as_u16() {
                307 | 308 if outgoing.endpoint.is_none() => {
                    Arc::make_mut(&mut probed.connection).url = moved(&connection.url, &response)?;
                }
                status if status == 401 || (status >= 400 && challenge.is_some()) => {
                    probed.challenge = Some(challenge.unwrap_or_default());
                    return Err(crate::status::sign_in_needed(&connection, "the server asks for one"));
                }
                status => {
                    probed.met_firewall |= status == 403 && is_page;
                    probed.met_refusal |= status == 403 && !is_page;
                    return Ok(response);
                }
            }
        }
        Err(Error::new(Code::AddressRefused, "The server's URL keeps redirecting.", "Check the URL."))
    }

    /// A server that checks the token first redirects only once it has one, which no probe does.
    async fn save_slash(&self, seen: &Connection, response: &Response) -> Result<()> {
        let (id, from, to) = (seen.id.clone(), seen.url.clone(), moved(&seen.url, response)?);
        if !is_slash_only(from.expose(), to.expose()) {
            let next = "If that is the same server, change the connection's URL to it.";
            return Err(Error::new(Code::ServerFailed, format!("The server redirects to {to}."), next));
        }
        let saving = self.accounts.vault.change(move |snapshot| {
            let connection = snapshot.connection_mut(&id)?;
            if connection.url == from {
                connection.url = to;
            }
            Ok(())
        });
        saving.await
    }

    async fn send_saved(&self, outgoing: &Outgoing<'_>) -> Result<Response> {
        // Listening and closing are optional, so a server's refusal of those says nothing about the account.
        let is_optional = outgoing.message.is_none() && outgoing.headers.contains_key(VERSION_HEADER);
        let (mut tries, mut has_refreshed) = (0, false);
        loop {
            tries += 1;
            let connection = self.accounts.ready(self.connection()?).await?;
            let response = self.send_once(&self.credential(Arc::clone(&connection))?, outgoing).await;
            if !is_optional {
                self.accounts.heard(&self.live, &connection, &response);
            }
            let response = response?;
            let may_move = self.permit.is_housekeeping() && outgoing.endpoint.is_none() && tries < TRIES;
            if may_move && [307, 308].contains(&response.status().as_u16()) {
                Box::pin(self.save_slash(&connection, &response)).await?;
                continue;
            }
            if ![StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&response.status()) {
                return Ok(response);
            }
            let challenge = challenge::read(response.headers(), connection.url.expose()).unwrap_or_default();
            let lacks_scope = challenge.error.as_deref() == Some("insufficient_scope");
            // Some gateways refuse a lapsed token with a 403.
            let refuses_token = response.status() == StatusCode::UNAUTHORIZED
                || challenge.error.as_deref() == Some("invalid_token");
            // The server turned the request away unread, so even a tool call is safe to send again.
            if refuses_token && !lacks_scope && tries < TRIES {
                let is_superseded = credential::token(&*self.connection()?) != credential::token(&connection);
                if is_superseded {
                    continue;
                }
                if !has_refreshed
                    // A stream that is being resumed may have a call's result on it.
                    && (!is_optional || outgoing.headers.contains_key("last-event-id"))
                    && connection.grant().is_some_and(|grant| grant.refresh_token.is_some())
                {
                    has_refreshed = true;
                    Box::pin(self.accounts.refresh(&connection)).await?;
                    continue;
                }
            }
            return if is_optional || !(lacks_scope || refuses_token) {
                Ok(response)
            } else if lacks_scope {
                Err(Box::pin(self.accounts.lacks_scope(&connection, challenge)).await)
            } else {
                Err(Box::pin(self.accounts.turned_away(&connection, challenge)).await)
            };
        }
    }
}

impl Wire for Line {
    async fn send(&self, outgoing: Outgoing<'_>) -> Result<Response> {
        match &self.probed {
            Some(probed) => Box::pin(self.probe(probed, &outgoing)).await,
            None => self.send_saved(&outgoing).await,
        }
    }

    fn blank(&self, text: String) -> String {
        // The latest knows the tokens before it too, but a line that lasts may have used one older still.
        let (latest, used) = (self.live.credential.lock().clone(), self.last_used.lock().clone());
        let used = used.filter(|used| !latest.as_ref().is_some_and(|latest| Arc::ptr_eq(latest, used)));
        latest.into_iter().chain(used).fold(text, |text, credential| credential.blanker.blank(text))
    }
}

/// Where a 307 or 308 may take the MCP URL: on its own origin, and never down to plain http.
fn moved(from: &ServerUrl, response: &Response) -> Result<ServerUrl> {
    let own = from.expose();
    let to = response.headers().get(LOCATION).and_then(|location| own.join(location.to_str().ok()?).ok());

    match to {
        // A server behind a proxy often gets its own scheme and port wrong when it only wants to add a slash.
        Some(to)
            if to.origin() == own.origin()
                || (to.host() == own.host() && to.scheme() == "http" && is_slash_only(own, &to)) =>
        {
            let mut url = own.clone();
            url.set_path(to.path());
            // The query may carry a limit such as read-only, which a redirect must not shed.
            url.set_query(own.query().or(to.query()));
            url.as_str().parse()
        }
        to => {
            let detail = format!(
                "The server redirects to {}, on another origin.",
                to.map_or("nowhere".into(), |to| shown_url(&to))
            );
            Err(Error::new(Code::AddressRefused, detail, "If you trust that address, add it by itself."))
        }
    }
}

fn is_slash_only(from: &url::Url, to: &url::Url) -> bool {
    to.path() != from.path() && to.path().trim_end_matches('/') == from.path().trim_end_matches('/')
}
