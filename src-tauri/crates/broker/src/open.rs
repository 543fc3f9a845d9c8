//! All that exists only while the vault is open.

use std::sync::Arc;

use lanyard_accounts::{Accounts, Arrival, Finished};
use lanyard_gate::Gate;
use lanyard_local::now;
use lanyard_model::api::{ConnectionDetail, ConnectionView, Event};
use lanyard_model::connection::Connection;
use lanyard_model::{ConnectionId, Result, Secret, Step};
use lanyard_net::Net;
use lanyard_relay::Relay;
use lanyard_vault::Vault;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

pub struct Open {
    pub vault: Arc<Vault>,
    pub gate: Arc<Gate>,
    pub accounts: Arc<Accounts>,
    pub relay: Arc<Relay>,
    closed: CancellationToken,
}

impl Open {
    pub fn start(vault: Vault) -> Arc<Self> {
        let (vault, net, closed) = (Arc::new(vault), Arc::new(Net::default()), CancellationToken::new());
        let gate = Arc::new(Gate::new(Arc::clone(&vault), Arc::clone(&net)));
        let (arrivals, mut arrived) = mpsc::channel(16);
        let accounts = Accounts::start(Arc::clone(&vault), net, Arc::clone(&gate), arrivals);
        let relay = Arc::new(Relay::new(
            Arc::clone(&vault),
            Arc::clone(&gate),
            Arc::clone(&accounts),
            closed.clone(),
        ));
        let open = Arc::new(Self { vault, gate, accounts, relay, closed: closed.clone() });
        let receiver = Arc::clone(&open);
        tokio::spawn(closed.run_until_cancelled_owned(async move {
            while let Some(arrival) = arrived.recv().await {
                tokio::spawn(Arc::clone(&receiver).receive(arrival));
            }
        }));
        open
    }

    /// Refreshes under way are saved first.
    pub async fn close(&self) {
        self.closed.cancel();
        self.accounts.close().await;
        // Lets the requests that were cut off write their records.
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        self.vault.close().await;
    }

    pub fn find(&self, name_or_id: &str) -> Result<Arc<Connection>> {
        self.vault.snapshot().find(name_or_id).cloned()
    }

    /// Ends a sign-in and lists the tools, even if the caller has gone.
    pub async fn finish_sign_in(self: &Arc<Self>, callback: Secret) -> Result<Finished> {
        let open = Arc::clone(self);
        let finishing = tokio::spawn(async move {
            let finished = open.accounts.finish(&callback).await?;
            if let Finished::SignedIn(id) = &finished {
                open.list_after_sign_in(id).await;
                open.vault.announce(Event::SignedIn { connection: id.clone(), error: None });
            }
            Ok(finished)
        });
        finishing.await.map_err(crate::broker::interrupted)?
    }

    /// A failed listing keeps the connection, and is shown beside its status.
    pub async fn list_after_sign_in(&self, id: &ConnectionId) {
        let _ = self.relay.list(id).await;
    }

    pub async fn views(&self) -> Result<Vec<ConnectionView>> {
        let snapshot = self.vault.snapshot();
        let mut views: Vec<_> =
            snapshot.connections.values().map(|connection| snapshot.view(connection, now())).collect();
        views.sort_by(|one, other| one.name.cmp(&other.name));
        self.complete(&mut views).await.map(|()| views)
    }

    pub async fn detail(&self, id: &ConnectionId, steps: Vec<Step>) -> Result<ConnectionDetail> {
        let snapshot = self.vault.snapshot();
        let mut detail = ConnectionDetail { steps, ..snapshot.detail(snapshot.connection(id)?, now()) };
        self.complete(std::slice::from_mut(&mut detail.connection)).await.map(|()| detail)
    }

    /// Adds what the snapshot does not know.
    async fn complete(&self, views: &mut [ConnectionView]) -> Result<()> {
        let last_uses = self.vault.last_uses(views.iter().map(|view| view.id.clone()).collect()).await?;
        for view in views {
            view.last_used_at = last_uses.get(&view.id).copied();
            view.trouble = self.accounts.trouble(&view.id).or(view.trouble.take());
        }
        Ok(())
    }

    async fn receive(self: Arc<Self>, arrival: Arrival) {
        let sentence = self.finish_sign_in(arrival.target).await.map(|finished| match finished {
            Finished::SignedIn(_) => "You are signed in. You can close this tab.".into(),
            Finished::Moved(_) => {
                "The issuer refused one scope, so Lanyard is asking again without it in a new tab.".into()
            }
        });
        drop(arrival.outcome.send(sentence));
    }
}
