//! From Connect to a saved grant. The old grant stays until the new one is on disk.

use std::sync::Arc;
use std::time::Duration;

use lanyard_local::now;
use lanyard_model::api::{Connect, Event, SignInLink};
use lanyard_model::connection::{Connection, SignIn, Status};
use lanyard_model::sign_in::{Callback, ClientSource, Consent, Grant, OAuth};
use lanyard_model::{Code, ConnectionId, Error, Fix, Result, Secret, Snapshot};
use lanyard_oauth::consent::{self, Answer, OFFLINE_ACCESS};
use lanyard_oauth::{issuer, token};

use crate::discovery::Seek;
use crate::loopback::Port;
use crate::scopes::add_scopes;
use crate::trail::Trail;
use crate::{Accounts, client, edit};

/// Sign-ins of one connection that may wait at once, such as one in each of two browsers.
const CONSENTS: usize = 4;
/// How long the browser has to come back before a link that was not tried is.
const LATE_TRIAL: Duration = Duration::from_secs(5);

/// What came of a callback that belonged to a sign-in.
pub enum Finished {
    SignedIn(ConnectionId),
    /// The sign-in goes on at a new link, which has been announced.
    Moved(ConnectionId),
}

impl Accounts {
    /// Starts again from the server's latest challenge. Absent when the connection works with no browser.
    pub async fn connect(
        self: &Arc<Self>,
        seen: Arc<Connection>,
        request: Connect,
    ) -> Result<Option<SignInLink>> {
        let mut draft = Connection::clone(&seen);
        let trail = Trail::new(self, &draft, request.job);
        self.set_trouble(&self.live(&seen.id).sign_in_trouble, None);
        if let Some(oauth) = draft.oauth_mut().filter(|_| request.next_callback) {
            oauth.callback =
                client::next_form(Callback::of(&oauth.client.redirect_uri)).unwrap_or(Callback::Localhost);
            oauth.client_in_doubt = true;
        }
        // Connect asks for whatever sign-in there is, even where the server does without.
        let seek = if seen.sign_in == SignIn::None { Seek::IfOffered } else { edit::usual_seek(&seen) };
        edit::rediscover(&trail, &mut draft, seek, None, request.deep_link).await?;
        if draft.oauth().is_none() {
            self.forget_troubles(&seen);
            return self.save_discovered(seen, draft).await.map(|()| None);
        }
        let is_untried = !request.deep_link && draft.grant().is_none();
        let consent = self.begin(&trail, seen, draft.clone(), request.deep_link).await?;
        let link = draft.link(&consent);
        if is_untried && consent.terms.client.source == ClientSource::Registered {
            let accounts = Arc::clone(self);
            self.in_background(async move {
                tokio::time::sleep(LATE_TRIAL).await;
                // Whatever fails here, the first link still waits.
                let _ = accounts.move_if_refused(&draft.id, &consent).await;
            });
        }
        Ok(Some(link))
    }

    /// Gives up the waiting sign-ins.
    pub async fn cancel_sign_in(&self, id: &ConnectionId) -> Result<()> {
        let connection = id.clone();
        let clearing = self.vault.change(move |snapshot| {
            Ok(snapshot
                .connection_mut(&connection)?
                .oauth_mut()
                .map(|oauth| std::mem::take(&mut oauth.consents)))
        });
        if clearing.await?.is_some_and(|consents| !consents.is_empty()) {
            let error =
                Error::new(Code::Cancelled, "The sign-in was given up.", "Connect again when you are ready.");
            self.vault.announce(Event::SignedIn { connection: id.clone(), error: Some(error) });
        }
        Ok(())
    }

    /// Every form of callback ends here, and `state` alone says which sign-in it belongs to.
    pub async fn finish(self: &Arc<Self>, callback: &Secret) -> Result<Finished> {
        let (answer, accounts) = (Arc::new(Answer::parse(callback.expose())?), Arc::clone(self));
        let finishing = self.spending.spawn(async move {
            let asked = Arc::clone(&answer);
            let (connection, consent) =
                accounts.vault.change_or_hold(move |snapshot| take_consent(snapshot, &asked)).await?;
            let finished = accounts.redeem(&connection, &consent, &answer).await;
            finished.inspect_err(|failure| accounts.sign_in_failed(&connection.id, failure.clone()))
        });
        finishing.await.unwrap_or_else(|_| Err(no_sign_in()))
    }

    /// A broker that restarts goes on listening for the sign-ins that were waiting.
    pub(crate) fn resume_sign_ins(self: &Arc<Self>) {
        for connection in self.vault.snapshot().connections.values() {
            for consent in connection.oauth().into_iter().flat_map(|oauth| &oauth.consents) {
                let port = self.loopback.listen_for(&consent.terms.client.redirect_uri).ok().flatten();
                self.wait_for(connection.id.clone(), consent, port);
            }
        }
    }

    async fn begin(
        self: &Arc<Self>,
        trail: &Arc<Trail>,
        seen: Arc<Connection>,
        mut draft: Connection,
        deep_link: bool,
    ) -> Result<Consent> {
        let mut oauth = draft.oauth().ok_or_else(no_sign_in)?.clone();
        let consent = crate::consent::prepare(trail, &draft, &mut oauth, deep_link)
            .await
            .map_err(|failure| trail.failed(failure))?;
        let port = self.loopback.listen_for(&consent.terms.client.redirect_uri)?;
        // Until a callback shows that the issuer knows it.
        oauth.client_in_doubt = true;
        *draft.oauth_mut().ok_or_else(no_sign_in)? = oauth;
        let (id, waiting) = (draft.id.clone(), consent.clone());
        self.save_discovered(seen, draft).await?;
        self.change_oauth(&id, |oauth| {
            oauth.consents.drain(..oauth.consents.len().saturating_sub(CONSENTS - 1));
            oauth.consents.push(waiting);
        })
        .await?;
        self.wait_for(id, &consent, port);
        Ok(consent)
    }

    /// Offers a new link where the issuer refuses the one that waits, and takes another.
    async fn move_if_refused(self: &Arc<Self>, id: &ConnectionId, waiting: &Consent) -> Result<()> {
        let still_waiting = || {
            let connection = Arc::clone(self.vault.snapshot().connection(id)?);
            let is_latest = connection.oauth().is_some_and(|oauth| oauth.consents.last() == Some(waiting));
            if is_latest { Ok(connection) } else { Err(no_sign_in()) }
        };
        let seen = still_waiting()?;
        let (trail, oauth) = (Trail::new(self, &seen, None), seen.oauth().ok_or_else(no_sign_in)?);
        let throwaway =
            |like: &Consent| consent::begin(&oauth.issuer, like.terms.clone(), &seen.choices, now());
        if !consent::is_refused(&*trail, &throwaway(waiting)?).await {
            return Ok(());
        }
        let next = self.begin(&trail, still_waiting()?, Connection::clone(&seen), false).await?;
        let is_better = !consent::is_refused(&*trail, &throwaway(&next)?).await;
        let waits = |oauth: &OAuth| oauth.consents.contains(waiting);
        if is_better && self.vault.snapshot().connection(id)?.oauth().is_some_and(waits) {
            self.vault.announce(Event::SignInMoved { connection: id.clone(), link: next.link });
            return Ok(());
        }
        self.change_oauth(id, move |oauth| oauth.consents.retain(|consent| *consent != next)).await
    }

    /// Keeps the port open while the consent waits, and ends the sign-in when its time is up.
    fn wait_for(self: &Arc<Self>, id: ConnectionId, consent: &Consent, port: Option<Arc<Port>>) {
        let (accounts, state, expires_at) = (Arc::clone(self), consent.state.clone(), consent.expires_at);
        let mut changes = self.vault.changes();
        self.in_background(async move {
            let _port = port;
            let consents = || Some(accounts.vault.snapshot().connection(&id).ok()?.oauth()?.consents.clone());
            while let Some(consents) =
                consents().filter(|all| all.iter().any(|consent| consent.state == state))
            {
                if expires_at <= now() {
                    let _ = accounts
                        .change_oauth(&id, move |oauth| oauth.consents.retain(|it| it.state != state))
                        .await;
                    if consents.len() == 1 {
                        let late = Error::new(
                            Code::SignInFailed,
                            "The browser did not come back in time.",
                            "Sign in again.",
                        );
                        accounts.sign_in_failed(&id, late.with_fix(Fix::Connect));
                    }
                    return;
                }
                let _ = tokio::time::timeout(
                    now().until(expires_at).min(Duration::from_secs(60)),
                    changes.changed(),
                )
                .await;
            }
        });
    }

    async fn redeem(
        self: &Arc<Self>,
        connection: &Arc<Connection>,
        consent: &Consent,
        answer: &Answer,
    ) -> Result<Finished> {
        let (trail, id) = (Trail::new(self, connection, None), connection.id.clone());
        answer.check_issuer(consent)?;
        if !answer.is_error("invalid_client") && !answer.is_error("unauthorized_client") {
            self.change_oauth(&id, |oauth| oauth.client_in_doubt = false).await?;
        }
        if answer.is_error("invalid_scope")
            && consent.terms.scopes.iter().any(|scope| scope == OFFLINE_ACCESS)
        {
            self.change_oauth(&id, |oauth| oauth.offline_access_refused = true).await?;
            let seen = Arc::clone(self.vault.snapshot().connection(&id)?);
            let is_deep_link = Callback::of(&consent.terms.client.redirect_uri) == Callback::DeepLink;
            let link =
                self.begin(&trail, Arc::clone(&seen), Connection::clone(&seen), is_deep_link).await?.link;
            self.vault.announce(Event::SignInMoved { connection: id.clone(), link });
            return Ok(Finished::Moved(id));
        }
        if answer.is_error("invalid_scope") {
            // It was refused without `offline_access` too, so that was not the cause.
            self.change_oauth(&id, |oauth| oauth.offline_access_refused = false).await?;
        }
        match token::exchange(&*trail, consent, &answer.code(consent, now())?, now()).await {
            Ok(grant) => {
                self.vault
                    .change_or_hold(move |snapshot| save_grant(snapshot.connection_mut(&id)?, grant))
                    .await?
            }
            Err(failure) => {
                let is_registered = consent.terms.client.source == ClientSource::Registered;
                let is_forgotten = is_registered && failure.is_about_client();
                self.change_oauth(&id, move |oauth| oauth.client_in_doubt = is_forgotten).await?;
                return Err(failure.error.with_code(Code::SignInFailed));
            }
        }
        self.forget_troubles(connection);
        Ok(Finished::SignedIn(connection.id.clone()))
    }

    fn sign_in_failed(&self, id: &ConnectionId, failure: Error) {
        self.set_trouble(&self.live(id).sign_in_trouble, Some(failure.clone()));
        self.vault.announce(Event::SignedIn { connection: id.clone(), error: Some(failure) });
    }

    async fn change_oauth(
        &self,
        id: &ConnectionId,
        edit: impl FnOnce(&mut OAuth) + Send + 'static,
    ) -> Result<()> {
        let id = id.clone();
        self.vault
            .change_or_hold(move |snapshot| {
                snapshot.connection_mut(&id)?.oauth_mut().map(edit).ok_or_else(no_sign_in)
            })
            .await
    }
}

/// A `state` works once.
fn take_consent(snapshot: &mut Snapshot, answer: &Answer) -> Result<(Arc<Connection>, Consent)> {
    let place = |connection: &Connection| {
        connection.oauth()?.consents.iter().position(|consent| answer.is_for(consent))
    };
    let (connection, at) = snapshot
        .connections
        .values()
        .find_map(|it| Some((Arc::clone(it), place(it)?)))
        .ok_or_else(no_sign_in)?;
    let oauth = snapshot.connection_mut(&connection.id)?.oauth_mut().ok_or_else(no_sign_in)?;
    let consent = oauth.consents.remove(at);
    // The owner is done with the browser, whatever comes of this one.
    oauth.consents.clear();
    Ok((connection, consent))
}

fn save_grant(connection: &mut Connection, grant: Grant) -> Result<()> {
    let oauth =
        connection.oauth_mut().filter(|oauth| issuer::is_same(&oauth.issuer.name, &grant.terms.issuer));
    let oauth = oauth.ok_or_else(no_sign_in)?;
    (oauth.client, oauth.grant) = (grant.terms.client.clone(), Some(grant));
    let stepped_up = std::mem::take(&mut connection.missing_scopes);
    if let Some(chosen) = &mut connection.choices.scopes {
        add_scopes(chosen, stepped_up);
    }
    (connection.status, connection.status_reason, connection.challenge) = (Status::Active, None, None);
    Ok(())
}

fn no_sign_in() -> Error {
    let detail = "No sign-in is waiting for this answer: it was used already, given up, or is too late.";
    Error::new(Code::SignInFailed, detail, "If the connection is not active, sign in again.")
}
