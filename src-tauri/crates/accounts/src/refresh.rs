//! Refreshing: one at a time for each connection, never cancelled, and on disk before it is used.

use std::sync::Arc;
use std::time::Duration;

use lanyard_local::now;
use lanyard_model::api::Event;
use lanyard_model::connection::{Connection, SignIn, Status};
use lanyard_model::sign_in::Grant;
use lanyard_model::{Code, Error, Result, Secret, limits};
use lanyard_oauth::token::{self, Failure, FailureKind};

use crate::Accounts;
use crate::status::{is_still_tried, sign_in_needed};
use crate::trail::Trail;

const LAPSED: &str = "the token has expired, and there is no refresh token";
/// How long a broker that is stopping waits for a refresh. The next broker waits a little longer for it.
const STOP_TIME: Duration = Duration::from_secs(40);
/// How long a call waits for a refresh while its token is still good.
const COURTESY: Duration = Duration::from_secs(2);
/// Timers stand still while the machine sleeps, so the wall clock is read at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

impl Accounts {
    /// The connection with a token that is fit to send.
    pub(crate) async fn ready(self: &Arc<Self>, connection: Arc<Connection>) -> Result<Arc<Connection>> {
        let now = now();
        // It lapsed by a clock that has been put right since.
        if connection.status_reason.as_deref() == Some(LAPSED)
            && connection.grant().is_some_and(|grant| !grant.has_lapsed(now))
        {
            Box::pin(self.set_status(&connection, Status::Active, None, None)).await;
            return self.vault.snapshot().connection(&connection.id).cloned();
        }
        let why = match (connection.status_at(now), &connection.sign_in) {
            (Status::Active, _) | (Status::Pending, SignIn::None) => None,
            _ if is_still_tried(&connection) => None,
            (Status::Pending, _) => Some("it has never been signed in"),
            _ => Some(connection.status_reason.as_deref().unwrap_or(LAPSED)),
        };
        if let Some(why) = why {
            return Err(sign_in_needed(&connection, why));
        }
        let Some(grant) = connection.grant().filter(|grant| grant.is_due(now)) else { return Ok(connection) };
        let usable_for = grant.expires_at.map_or(Duration::ZERO, |expiry| now.until(expiry));
        let result = if usable_for <= COURTESY * 2 {
            Box::pin(self.refresh(&connection)).await
        } else if self.live(&connection.id).refreshes.lock().pause_left(now).is_zero() {
            tokio::time::timeout(COURTESY, Box::pin(self.refresh(&connection))).await.unwrap_or(Ok(()))
        } else {
            Ok(())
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
            if live.refreshes.lock().answers_for(attempts) || connection.status != Status::Active {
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
        let trail = Trail::waiting(self, connection, limits::REFRESH_TIME);
        let asking = async {
            match token::refresh(&trail, grant, token, now()).await {
                // The issuer may have rotated the token and lost the reply. Its grace for the old one is short.
                Err(failure)
                    if failure.kind == FailureKind::Uncertain && failure.error.code != Code::TimedOut =>
                {
                    let again = token::refresh(&trail, grant, token, now()).await;
                    again.map_err(|it| {
                        if it.kind == FailureKind::Outage { Failure { kind: failure.kind, ..it } } else { it }
                    })
                }
                answer => answer,
            }
        };
        let out_of_time = async {
            self.closed.cancelled().await;
            tokio::time::sleep(STOP_TIME).await;
        };
        let answer = tokio::select! {
            answer = asking => answer,
            () = out_of_time => return Err(stopping()),
        };
        let live = self.live(&connection.id);
        let result = match &answer {
            Ok(new) => self.save_refreshed(connection, token.clone(), new.clone()).await,
            Err(failure) if live.refreshes.lock().is_fatal(failure, grant) => {
                let why = format!("the issuer refused to refresh the token ({})", failure.said);
                self.set_status(connection, Status::Revoked, Some(&why), None).await;
                Err(sign_in_needed(connection, &why))
            }
            Err(failure) if failure.kind == FailureKind::Unrecognised => {
                let detail = format!("The issuer did not refresh the token ({}).", failure.said);
                Err(Error::new(Code::ServerFailed, detail, "Lanyard will try again."))
            }
            Err(failure) => Err(failure.error.clone()),
        };
        let mut history = live.refreshes.lock();
        if result.is_err() || history.failures > 0 {
            self.vault.announce(Event::Changed);
        }
        history.record(answer.as_ref().err(), result.clone().err());
        if history.is_owed {
            self.refresh_owed.notify_one();
        }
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
                let live = self.live(&connection.id);
                let Some(due) = live.refreshes.lock().next_due(grant, now) else { continue };
                if due <= now && live.refreshing.try_lock().is_ok() {
                    let (accounts, connection) = (Arc::clone(&self), Arc::clone(connection));
                    self.in_background(async move {
                        if connection.status_at(now) == Status::Expired {
                            accounts.set_status(&connection, Status::Expired, Some(LAPSED), None).await;
                        } else {
                            // The failure is kept, and shown beside the status.
                            let _ = accounts.refresh(&connection).await;
                        }
                    });
                }
                let left = if due <= now { Duration::from_secs(1) } else { now.until(due) };
                sleep = Some(sleep.unwrap_or(LONGEST_SLEEP).min(left));
            }
            tokio::select! {
                _ = tokio::time::timeout(sleep.unwrap_or(Duration::MAX), changes.changed()) => {}
                () = self.refresh_owed.notified() => {}
            }
        }
    }
}

fn stopping() -> Error {
    Error::new(Code::BrokerUnavailable, "The broker is stopping, or the vault is being locked.", "Try again.")
}
