//! What the owner changes takes effect on open sessions at once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use lanyard_mcp::{Message, Object};
use lanyard_model::connection::Connection;
use lanyard_model::{Code, Error, Snapshot};

use crate::Session;
use crate::answers::list_changed;
use crate::open_request::OpenRequest;

impl Session {
    pub(crate) fn watch(self: &Arc<Self>) {
        let (weak, relay) = (Arc::downgrade(self), Arc::clone(&self.relay));
        let (mut changes, mut before) = (relay.vault.changes(), relay.vault.snapshot());
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(async move {
            while let Some(Ok(())) = relay.closed.run_until_cancelled(changes.changed()).await {
                let (Some(session), after) = (weak.upgrade(), relay.vault.snapshot()) else { return };
                session.take_change(&before, &after);
                before = after;
            }
            let detail = "The vault was locked or the broker stopped while this was under way, so its outcome is unknown.";
            let why = Error::new(Code::BrokerUnavailable, detail, "Check whether it took effect before you call again.");
            weak.upgrade().inspect(|session| session.cut_off(&why));
        }));
    }

    /// Tells a `subscriptions/listen` of what the server would not: the owner's changes, and a stale first list.
    pub(crate) async fn announce_tool_changes(
        &self,
        listen: &Message,
        open: &OpenRequest,
    ) -> std::convert::Infallible {
        let (vault, is_stale) = (&self.relay.vault, &self.returning.is_stale);
        let (mut changes, mut before, mut staleness) =
            (vault.changes(), vault.snapshot(), is_stale.subscribe());
        let meta =
            Object::default().with("io.modelcontextprotocol/subscriptionId", listen.id().unwrap_or("null"));
        let notice = list_changed("tools").with_body(&Object::default().with("_meta", meta.to_string()));
        if listen.body().object("notifications").get("toolsListChanged") == Some("true") {
            // The server's acknowledgement must be the first message of a subscription.
            open.acknowledged.notified().await;
            loop {
                let after = vault.snapshot();
                let was_stale = is_stale.send_if_modified(std::mem::take);
                if was_stale || self.sees_other_tools(&before, &after) {
                    drop(open.out.send(notice.clone()).await);
                }
                before = after;
                tokio::select! { _ = changes.changed() => {} _ = staleness.changed() => {} }
            }
        }
        std::future::pending().await
    }

    fn take_change(&self, before: &Snapshot, after: &Snapshot) {
        let id = &self.connection;
        let attachment = self.caller.agent.as_ref().map(|agent| after.attachment(id, agent).map(drop));
        match (before.connection(id), after.connection(id), attachment) {
            (_, Err(removed), _) => {
                self.cut_off(&removed);
                self.ended.cancel();
            }
            (_, _, Some(Err(detached))) => self.cut_off(&detached),
            (Ok(old), Ok(new), _) if is_elsewhere(old, new) => self.drop_upstream(),
            _ => {}
        }
        if let Some(out) =
            self.standing().filter(|_| self.has_handshake() && self.sees_other_tools(before, after))
        {
            // An agent that is not reading will list again when it does.
            drop(out.try_send(list_changed("tools")));
        }
    }

    fn sees_other_tools(&self, before: &Snapshot, after: &Snapshot) -> bool {
        fn is_same<T>(one: Option<&Arc<T>>, other: Option<&Arc<T>>) -> bool {
            one.map(Arc::as_ptr) == other.map(Arc::as_ptr)
        }
        let id = &self.connection;
        let is_untouched = is_same(before.connections.get(id), after.connections.get(id))
            && is_same(before.catalogues.get(id), after.catalogues.get(id))
            && is_same(before.rules.get(id), after.rules.get(id))
            && is_same(before.attachments.get(id), after.attachments.get(id));
        let has_resumed = before.settings.paused && !after.settings.paused;
        has_resumed || (!is_untouched && self.tools_digest(before) != self.tools_digest(after))
    }

    /// Absent while the agent can list nothing.
    fn tools_digest(&self, snapshot: &Snapshot) -> Option<u64> {
        self.caller
            .agent
            .iter()
            .try_for_each(|agent| snapshot.attachment(&self.connection, agent).map(drop))
            .ok()?;
        let mut hasher = DefaultHasher::new();
        self.shown_tools(snapshot, snapshot.catalogue(&self.connection).offered()).ok()?.hash(&mut hasher);
        Some(hasher.finish())
    }
}

/// Whether an upstream session of `old` is no session of `new`: another address, or no longer signed in.
fn is_elsewhere(old: &Connection, new: &Connection) -> bool {
    old.url != new.url || old.transport_override != new.transport_override || old.status != new.status
}
