//! Refreshing: one at a time for each connection, never cancelled, and on disk before it is used.

use std::sync::Arc;
use std::time::Duration;

use lanyard_local::now;
use lanyard_model::api::Event;
use lanyard_model::connection::{Connection, SignIn, Status};
use lanyard_model::sign_in::Grant;
use lanyard_model::{Code, Error, Result, Secret, Timestamp};
use lanyard_oauth::token::{self, FailureKind};

use crate::Accounts;
use crate::status::sign_in_needed;
use crate::trail::Trail;

/// Refusals in unknown words, one after another, that count as a dead grant.
const UNRECOGNISED: u32 = 3;
/// How long a call waits for a refresh while its token is still good.
const COURTESY: Duration = Duration::from_secs(2);
/// Timers stand still while the machine sleeps, so the wall clock is read at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct History {
    attempts: u64,
    failures: u32,
    unrecognised: u32,
    last_failure: Option<Error>,
    /// For the timer. An agent's call does not wait for this.
    not_before: Timestamp,
}

impl History {
    pub fn trouble(&self) -> Option<Error> {
        self.last_failure.clone().filter(|failure| failure.code != Code::SignInNeeded)
    }
}

impl Accounts {
    /// The connection with a token that is fit to send.
    pub(crate) async fn ready(self: &Arc<Self>, connection: Arc<Connection>) -> Result<Arc<Connection>> {
        let now = now();
        let why = match (connection.status_at(now), &connection.sign_in) {
            (Status::Active, _)
            | (Status::Pending, SignIn::None)
            | (Status::Expired, SignIn::Token { .. }) => None,
            (Status::Pending, _) => Some("it has never been signed in"),
            _ => Some(
                connection
                    .status_reason
                    .as_deref()
                    .unwrap_or("the token has expired, and there is no refresh token"),
            ),
        };
        if let Some(why) = why {
            return Err(sign_in_needed(&connection, why));
        }
        let Some(grant) = connection.grant().filter(|grant| grant.is_due(now)) else { return Ok(connection) };
        let refresh = Box::pin(self.refresh(&connection));
        let usable_for = grant.expires_at.map_or(Duration::ZERO, |expiry| now.until(expiry));
        let result = if usable_for > COURTESY * 2 {
            tokio::time::timeout(COURTESY, refresh).await.unwrap_or(Ok(()))
        } else {
            refresh.await
        };
        match result {
            Err(failure) if failure.code == Code::SignInNeeded || grant.has_lapsed(lanyard_local::now()) => {
                Err(failure)
            }
            _ => self.vault.snapshot().connection(&connection.id).cloned(),
        }
    }

    /// Replaces the token in `seen`, unless that has been done already. Callers at the same time share one attempt.
    pub(crate) async fn refresh(self: &Arc<Self>, seen: &Connection) -> Result<()> {
        let (accounts, live) = (Arc::clone(self), self.live(&seen.id));
        let (id, stale) =
            (seen.id.clone(), seen.grant().map(|grant| (grant.access_token.clone(), grant.obtained_at)));
        let attempts = live.refreshes.lock().attempts;
        let task = self.spending.spawn(async move {
            let _turn = live.refreshing.lock().await;
            let connection = Arc::clone(accounts.vault.snapshot().connection(&id)?);
            let grant =
                connection.grant().filter(|it| Some((it.access_token.clone(), it.obtained_at)) == stale);
            let Some((grant, Some(token))) = grant.map(|grant| (grant, &grant.refresh_token)) else {
                return Ok(());
            };
            if live.refreshes.lock().attempts != attempts || connection.status != Status::Active {
                return live.refreshes.lock().last_failure.clone().map_or(Ok(()), Err);
            }
            if accounts.closed.is_cancelled() {
                return Err(stopping());
            }
            accounts.spend(&connection, grant, token).await
        });
        task.await.unwrap_or_else(|_| Err(stopping()))
    }

    async fn spend(self: &Arc<Self>, connection: &Connection, grant: &Grant, token: &Secret) -> Result<()> {
        let trail = Trail::new(self, connection, None);
        let mut result = token::refresh(&*trail, grant, token, now()).await;
        // The issuer may have rotated the token and lost the reply. Its grace for the old one is short.
        if result.as_ref().is_err_and(|failure| {
            failure.kind == FailureKind::Uncertain && failure.error.code != Code::TimedOut
        }) {
            result = token::refresh(&*trail, grant, token, now()).await;
        }
        let live = self.live(&connection.id);
        let unrecognised = live.refreshes.lock().unrecognised;
        let (result, unrecognised) = match result {
            Ok(new) => (self.save_refreshed(connection, token.clone(), new).await, 0),
            Err(failure) => match failure.kind {
                FailureKind::Outage | FailureKind::Uncertain => (Err(failure.error), unrecognised),
                FailureKind::Unrecognised if unrecognised + 1 < UNRECOGNISED => {
                    let detail = format!("The issuer did not refresh the token ({}).", failure.said);
                    (Err(Error::new(Code::ServerFailed, detail, "Lanyard will try again.")), unrecognised + 1)
                }
                FailureKind::Refused | FailureKind::Unrecognised => {
                    let why = format!("the issuer refused to refresh the token ({})", failure.said);
                    self.set_status(connection, Status::Revoked, Some(&why), None).await;
                    (Err(sign_in_needed(connection, &why)), 0)
                }
            },
        };
        let mut history = live.refreshes.lock();
        let failures = if result.is_ok() { 0 } else { history.failures + 1 };
        let not_before = now().after(Duration::from_secs(1 << failures.min(8)));
        if failures > 0 || history.failures > 0 {
            self.vault.announce(Event::Changed);
        }
        *history = History {
            attempts: history.attempts + 1,
            failures,
            unrecognised,
            last_failure: result.clone().err(),
            not_before,
        };
        result
    }

    async fn save_refreshed(&self, connection: &Connection, spent: Secret, new: Grant) -> Result<()> {
        let id = connection.id.clone();
        let saving = self.vault.change_or_hold(move |snapshot| {
            let grant = snapshot.connection_mut(&id)?.oauth_mut().and_then(|oauth| oauth.grant.as_mut());
            // A sign-in that ended meanwhile wins.
            if let Some(grant) = grant.filter(|grant| grant.refresh_token.as_ref() == Some(&spent)) {
                *grant = Grant { terms: grant.terms.clone(), ..new };
            }
            Ok(())
        });
        saving.await
    }

    /// Refreshes ahead of expiry with no agent calling, since some refresh tokens barely outlive their access token.
    pub(crate) async fn keep_fresh(self: Arc<Self>) {
        let mut changes = self.vault.changes();
        loop {
            let (now, mut sleep) = (now(), None::<Duration>);
            for connection in
                self.vault.snapshot().connections.values().filter(|it| it.status == Status::Active)
            {
                let Some(grant) = connection.grant() else { continue };
                let Some(due) = grant.refresh_at().or(grant.expires_at) else { continue };
                let live = self.live(&connection.id);
                let due = due.max(live.refreshes.lock().not_before.min(now.after(Duration::from_secs(300))));
                if due <= now && live.refreshing.try_lock().is_ok() {
                    let (accounts, connection) = (Arc::clone(&self), Arc::clone(connection));
                    self.in_background(async move {
                        if connection.status_at(now) == Status::Expired {
                            let why = "the token has expired, and there is no refresh token";
                            accounts.set_status(&connection, Status::Expired, Some(why), None).await;
                        } else {
                            // The failure is kept, and shown beside the status.
                            let _ = accounts.refresh(&connection).await;
                        }
                    });
                }
                let left = if due <= now { Duration::from_secs(1) } else { now.until(due) };
                sleep = Some(sleep.unwrap_or(LONGEST_SLEEP).min(left));
            }
            let _ = tokio::time::timeout(sleep.unwrap_or(Duration::MAX), changes.changed()).await;
        }
    }
}

fn stopping() -> Error {
    Error::new(Code::BrokerUnavailable, "The broker is stopping, or the vault is being locked.", "Try again.")
}
