//! What a server's answers mean for a connection. A failure changes a status and deletes nothing.

use std::sync::Arc;

use lanyard_local::now;
use lanyard_model::api::Event;
use lanyard_model::connection::{Connection, SignIn, Status};
use lanyard_model::sign_in::{Challenge, Grant};
use lanyard_model::{Code, Error, Fix, Result};
use lanyard_net::Response;

use crate::{Accounts, Live, credential};

const ONLY_TOKEN_REFUSED: &str = "the server refuses the token, and there is no refresh token";

/// A token that cannot be refreshed is still tried after a refusal, which may have been the server's own fault.
pub fn is_still_tried(connection: &Connection) -> bool {
    let is_only_refused = |grant: &Grant| {
        connection.status_reason.as_deref() == Some(ONLY_TOKEN_REFUSED) && !grant.has_lapsed(now())
    };
    connection.status == Status::Expired
        && (connection.oauth().is_none() || connection.grant().is_some_and(is_only_refused))
}

/// What an agent is told in place of a challenge, which would start a sign-in of its own.
pub fn sign_in_needed(connection: &Connection, why: &str) -> Error {
    let name = &connection.name;
    let (next, fix) = match connection.sign_in {
        SignIn::Token { .. } => (
            format!("The owner can replace the token in Lanyard, or with `lanyard edit {name}`."),
            Fix::ReplaceToken,
        ),
        _ => (format!("The owner can sign in from Lanyard, or with `lanyard connect {name}`."), Fix::Connect),
    };
    let detail = format!("\"{name}\" needs a sign-in: {}.", why.trim_end_matches('.'));
    Error::new(Code::SignInNeeded, detail, next + " Do not retry until then.").with_fix(fix)
}

impl Accounts {
    /// Keeps the outage beside the status up to date.
    pub(crate) fn heard(
        self: &Arc<Self>,
        live: &Live,
        connection: &Arc<Connection>,
        response: &Result<Response>,
    ) {
        let trouble = match response {
            Ok(response) if (502..=504).contains(&response.status().as_u16()) => Some(Error::new(
                Code::ServerFailed,
                format!("The server answered {}.", response.status()),
                "Try again later.",
            )),
            Ok(response) if response.status() == 401 => return,
            Ok(_) => None,
            Err(failure) => Some(failure.clone()),
        };
        self.set_trouble(&live.server_trouble, trouble);
        let is_accepted = response.as_ref().is_ok_and(|response| response.status().is_success());
        if is_accepted && is_still_tried(connection) {
            let (accounts, connection) = (Arc::clone(self), Arc::clone(connection));
            self.in_background(
                async move { accounts.set_status(&connection, Status::Active, None, None).await },
            );
        }
    }

    /// A 401 that no refresh can mend.
    pub(crate) async fn turned_away(&self, connection: &Connection, challenge: Challenge) -> Error {
        let (status, why) = match &connection.sign_in {
            SignIn::None => (Status::Pending, "the server now asks for one"),
            SignIn::Token { .. } => (Status::Expired, "the server refuses the token"),
            _ if connection.grant().is_some_and(|grant| grant.refresh_token.is_some()) => {
                (connection.status, "the server refuses even a fresh token")
            }
            _ => (Status::Expired, ONLY_TOKEN_REFUSED),
        };
        let error = sign_in_needed(connection, why);
        if status == Status::Active {
            self.set_trouble(&self.live(&connection.id).server_trouble, Some(error.clone()));
        }
        self.set_status(connection, status, Some(why), Some(challenge)).await;
        error
    }

    /// The working token stays. Only the owner can widen it, and an agent never opens a browser.
    pub(crate) async fn lacks_scope(&self, connection: &Connection, challenge: Challenge) -> Error {
        let error = connection.scope_error(&challenge.scopes);
        if !challenge.scopes.iter().all(|scope| connection.missing_scopes.contains(scope)) {
            let id = connection.id.clone();
            let saving = self.vault.change(move |snapshot| {
                let missing = &mut snapshot.connection_mut(&id)?.missing_scopes;
                crate::scopes::add_scopes(missing, challenge.scopes);
                missing.truncate(200);
                Ok(())
            });
            if saving.await.is_ok() {
                self.vault.announce(Event::NeedsSignIn {
                    connection: connection.id.clone(),
                    name: connection.name.clone(),
                });
            }
        }
        error
    }

    /// Does nothing if the connection has had a new token since `seen`.
    pub(crate) async fn set_status(
        &self,
        seen: &Connection,
        status: Status,
        why: Option<&str>,
        challenge: Option<Challenge>,
    ) {
        if seen.status == status && (challenge.is_none() || seen.challenge == challenge) {
            return;
        }
        let (id, token) = (seen.id.clone(), credential::token(seen).cloned());
        let why = why.filter(|_| status != Status::Active).map(String::from);
        let saving = self.vault.change_or_hold(move |snapshot| {
            let connection = snapshot.connection_mut(&id)?;
            let is_current = credential::token(connection) == token.as_ref();
            let is_news = is_current && connection.status != status;
            if is_current {
                (connection.status, connection.status_reason) = (status, why);
                connection.challenge = challenge.or(connection.challenge.take());
            }
            Ok(is_news)
        });
        if saving.await == Ok(true) && status != Status::Active {
            self.vault.announce(Event::NeedsSignIn { connection: seen.id.clone(), name: seen.name.clone() });
        }
    }

    pub(crate) fn set_trouble(&self, place: &parking_lot::Mutex<Option<Error>>, trouble: Option<Error>) {
        let mut place = place.lock();
        if *place != trouble {
            *place = trouble;
            self.vault.announce(Event::Changed);
        }
    }

    /// After a new sign-in or a revocation, old troubles no longer apply.
    pub(crate) fn forget_troubles(&self, connection: &Connection) {
        let live = self.live(&connection.id);
        *live.refreshes.lock() = crate::history::History::default();
        self.set_trouble(&live.server_trouble, None);
        self.set_trouble(&live.sign_in_trouble, None);
    }
}
