//! Revoking and removing. Both always take effect here, and say what the server did.

use std::sync::Arc;

use lanyard_model::api::{Revocation, RevocationOutcome};
use lanyard_model::connection::{Connection, SignIn, Status};
use lanyard_model::{ConnectionId, Result, Snapshot};
use lanyard_oauth::revocation;

use crate::Accounts;
use crate::trail::Trail;

type Cut = fn(&mut Snapshot, &ConnectionId) -> Result<()>;

impl Accounts {
    /// The connection stays, with its client, policies and attachments.
    pub async fn revoke(self: &Arc<Self>, id: &ConnectionId) -> Result<Revocation> {
        self.end(id, |snapshot, id| {
            let connection = snapshot.connection_mut(id)?;
            match &mut connection.sign_in {
                SignIn::None => {}
                SignIn::Token { token, .. } => *token = None,
                SignIn::OAuth(oauth) => (oauth.grant, oauth.consents) = (None, vec![]),
            }
            mark_revoked(connection);
            Ok(())
        })
        .await
    }

    pub async fn remove(self: &Arc<Self>, id: &ConnectionId) -> Result<Revocation> {
        self.end(id, |snapshot, id| {
            snapshot.remove(id);
            Ok(())
        })
        .await
        .inspect(|_| drop(self.live.lock().remove(id)))
    }

    /// Cuts the connection off first, then tells the issuer. A caller that gives up does not part the two.
    async fn end(self: &Arc<Self>, id: &ConnectionId, cut: Cut) -> Result<Revocation> {
        let (accounts, id) = (Arc::clone(self), id.clone());
        let ending = self.spending.spawn(async move {
            let before = accounts.cut_off(id, cut).await?;
            Ok(tell_issuer(&Trail::new(&accounts, &before, None), &before).await)
        });
        ending.await.unwrap_or_else(|_| {
            Ok(still_held("Lanyard stopped before the server answered, so it may still hold the token."))
        })
    }

    /// Gives the connection as it was.
    async fn cut_off(&self, id: ConnectionId, cut: Cut) -> Result<Arc<Connection>> {
        self.cancel_sign_in(&id).await?;
        let live = self.live(&id);
        // A refresh under way would leave a newer token alive at the issuer. No agent goes on while it is awaited.
        if live.refreshing.try_lock().is_err() {
            let id = id.clone();
            self.vault.change(move |snapshot| snapshot.connection_mut(&id).map(mark_revoked)).await?;
        }
        let _turn = live.refreshing.lock().await;
        let cutting = self.vault.change(move |snapshot| {
            let before = Arc::clone(snapshot.connection(&id)?);
            cut(snapshot, &id).map(|()| before)
        });
        cutting.await.inspect(|before| self.forget_troubles(before))
    }
}

fn mark_revoked(connection: &mut Connection) {
    (connection.status, connection.status_reason) = (Status::Revoked, Some("the owner revoked it".into()));
}

async fn tell_issuer(trail: &Trail, connection: &Connection) -> Revocation {
    match (connection.grant(), &connection.sign_in) {
        (Some(grant), _) => revocation::revoke(trail, grant).await,
        (None, SignIn::Token { token: Some(_), .. }) => still_held(
            "The server still holds the token, since a pasted one can be revoked only where it was made.",
        ),
        _ => Revocation {
            outcome: RevocationOutcome::NothingToRevoke,
            detail: "There was no token to revoke.".into(),
        },
    }
}

fn still_held(detail: &str) -> Revocation {
    Revocation { outcome: RevocationOutcome::StillHeld, detail: detail.into() }
}
