//! A returning agent does not wait for the server. Its opening and its first list are answered from the catalogue,
//! and the server is asked in the background whether they still hold.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use http::HeaderMap;
use lanyard_mcp::{Kind, Message, Reply, Sink, stateless};
use lanyard_model::catalogue::Tool;
use lanyard_model::{Code, Result, Snapshot, limits};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, watch};
use tokio_util::sync::CancellationToken;

use crate::catalogue::{all_pages, server_error};
use crate::client::Client;
use crate::path::{WELCOME_TIME, may_open};
use crate::{Session, answers, shaping};

#[derive(Default)]
pub struct Returning {
    /// Only a first list comes from the catalogue.
    pub has_listed: AtomicBool,
    /// The definitions in that list, until they have been checked.
    shown: Mutex<Option<Vec<String>>>,
    check: Mutex<Option<Arc<Check>>>,
    /// The list was wrong, and the agent has yet to hear so.
    pub is_stale: watch::Sender<bool>,
}

/// Asking the server what the catalogue has answered. One that fails is tried again by a call that needs it.
pub struct Check {
    client: Client,
    done: OnceCell<()>,
    stopped: CancellationToken,
}

/// Takes what the server sends while it is listed.
struct Unasked<'a>(&'a Arc<Session>);

impl Returning {
    /// Nothing more is sent in the background.
    pub fn stop(&self) {
        self.check.lock().as_ref().inspect(|check| check.stopped.cancel());
    }

    /// For a new handshake.
    pub fn reset(&self) {
        self.stop();
        self.check.lock().take();
        self.has_listed.store(false, Ordering::Relaxed);
    }

    pub fn open_check(&self) -> Option<Arc<Check>> {
        self.check.lock().clone().filter(|check| !check.done.initialized())
    }
}

impl Session {
    /// The answer to an admitted request, if the catalogue has it. `is_alone` says that the request is all of
    /// its session, which could then not be told that its list was stale.
    pub(crate) fn recall(
        self: &Arc<Self>,
        request: &Message,
        snapshot: &Snapshot,
        is_alone: bool,
    ) -> Option<Reply> {
        let is_list = request.method() == "tools/list";
        let is_due = if is_list {
            !self.returning.has_listed.swap(true, Ordering::Relaxed) && !is_alone
        } else {
            matches!(request.method(), "initialize" | "server/discover")
        };
        let client = is_due.then(|| self.client(request))??;
        let connection = snapshot.connection(&self.connection).ok().filter(|it| may_open(snapshot, it))?;
        let catalogue = snapshot.catalogue(&self.connection);
        let reply = if is_list {
            let shown = self.recalled_tools(snapshot, &client)?;
            answers::list(
                request,
                "tools",
                self.returning.shown.lock().insert(shown).iter().map(String::as_str),
            )
        } else {
            let result = Message::result(request.id(), catalogue.greeting(&client.digest)?.result.as_ref()?);
            shaping::opening(&result, connection, catalogue).into()
        };
        if self.returning.open_check().is_none_or(|check| check.client.digest != client.digest) {
            let check = Arc::new(Check { client, done: OnceCell::new(), stopped: CancellationToken::new() });
            self.returning.stop();
            *self.returning.check.lock() = Some(Arc::clone(&check));
            let (session, stopped) = (Arc::clone(self), check.stopped.clone());
            tokio::spawn(stopped.run_until_cancelled_owned(async move {
                // Calls queue behind the opening, so one that hangs is given up early, and made once more.
                if tokio::time::timeout(WELCOME_TIME, session.finish(&check)).await.is_err() {
                    drop(session.finish(&check).await);
                }
            }));
        }
        Some(reply)
    }

    /// Returns once the server has been listed, and what it said is in the catalogue.
    pub(crate) async fn finish(self: &Arc<Self>, check: &Check) -> Result<()> {
        let checking = async || {
            let (result, tools) = self.ask(&check.client).await?;
            self.relay.take_in_page(&self.connection, &tools).await?;
            self.remember(&check.client, Some(&result), Some(&tools)).await;
            let snapshot = self.relay.vault.snapshot();
            self.notice_opening(&result, snapshot.catalogue(&self.connection));
            let now = self.recalled_tools(&snapshot, &check.client);
            if self.returning.shown.lock().take().is_some_and(|shown| Some(shown) != now) {
                self.returning.is_stale.send_replace(true);
                self.tell_if_stale();
            }
            Ok(())
        };
        check.done.get_or_try_init(checking).await.copied()
    }

    /// An HTTP agent may begin to listen only after the check. A stateless one hears through its subscription.
    pub(crate) fn tell_if_stale(&self) {
        if let Some(out) = self.standing().filter(|_| self.has_handshake())
            && self.returning.is_stale.send_replace(false)
        {
            drop(out.try_send(answers::list_changed("tools")));
        }
    }

    /// Stores the server's own opening result, or its whole list, for the next client of this kind.
    pub(crate) async fn remember(&self, client: &Client, opening: Option<&Message>, tools: Option<&[Tool]>) {
        // Agents get the instructions that the owner has accepted.
        let result = opening.map(|it| it.body().without(|key| key == "instructions").to_string());
        let result = result.filter(|json| json.len() <= limits::GREETING_BYTES);
        let mut seen = HashSet::new();
        let names: Option<Vec<_>> = tools.map(|tools| {
            tools.iter().map(|tool| &tool.name).filter(|name| seen.insert(*name)).cloned().collect()
        });
        let (id, client, snapshot) =
            (self.connection.clone(), client.digest.clone(), self.relay.vault.snapshot());
        let catalogue = snapshot.catalogue(&id);
        if catalogue.greeting(&client) != Some(&catalogue.renewed(&client, result.clone(), names.clone())) {
            let keeping = self.relay.vault.change(move |snapshot| {
                let catalogue = snapshot.catalogue_mut(&id)?;
                catalogue.keep(catalogue.renewed(&client, result, names));
                Ok(())
            });
            // If it cannot be stored, the next start is only slower.
            drop(keeping.await);
        }
    }

    fn recalled_tools(&self, snapshot: &Snapshot, client: &Client) -> Option<Vec<String>> {
        let tools = snapshot.catalogue(&self.connection).tools_for(&client.digest)?;
        Some(self.shown_tools(snapshot, tools).ok()?.into_iter().map(Into::into).collect())
    }

    /// The server's opening result and its tools, as this client would get them.
    async fn ask(self: &Arc<Self>, client: &Client) -> Result<(Message, Vec<Tool>)> {
        let snapshot = self.relay.vault.snapshot();
        let connection = snapshot.connection(&self.connection)?;
        let line =
            &self.relay.accounts.line(self.relay.gate.housekeeping(connection, Arc::clone(&self.caller))?);
        let upstream = &if client.meta.is_none() { Some(self.upstream(connection).await?) } else { None };
        let send = |request: Message| async move {
            let (request, sink) = (client.stamp(request), Unasked(self));
            match upstream {
                Some(upstream) => upstream.request(line, &request, HeaderMap::new(), &sink).await,
                None => stateless::request(line, &request, HeaderMap::new(), &()).await,
            }
        };
        let opening = async {
            if let Some(upstream) = upstream {
                return Ok(upstream.welcome().clone());
            }
            let discover = send(Message::request("0", "server/discover", "{}"));
            let answer =
                lanyard_mcp::within(limits::HOUSEKEEPING_TIME, discover).await.map(|reply| reply.message);
            let result = answer.and_then(|it| match it.kind() {
                Kind::Result => Ok(it),
                _ => Err(server_error("server/discover", &it)),
            });
            // It may have gone back to the handshake, which a listing finds out.
            if result.as_ref().is_err_and(|failure| failure.code == Code::ServerFailed) {
                self.relay.list_soon(&self.connection);
            }
            result
        };
        let has_tools = !snapshot.catalogue(&self.connection).accepted.is_empty();
        let tools = async { if has_tools { all_pages("tools/list", send).await } else { Ok(vec![]) } };
        let (opening, tools) = tokio::try_join!(opening, tools)?;
        Ok((opening, tools.iter().filter_map(|it| Tool::read(it)).collect()))
    }
}

impl Sink for Unasked<'_> {
    async fn deliver(&self, message: Message) {
        Arc::clone(self.0).pass_unasked(message).await;
    }
}
