//! Listing what a server offers. An empty, partial or failed listing leaves the stored tools as they are.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use http::HeaderMap;
use lanyard_accounts::transports_to_detect;
use lanyard_local::now;
use lanyard_mcp::{Kind, Message, Object, Opening, Reply, Upstream, codes, own_initialize, within};
use lanyard_model::api::{AcceptChanges, Event};
use lanyard_model::catalogue::{Catalogue, Tool};
use lanyard_model::connection::{Connection, Transport};
use lanyard_model::{Code, ConnectionId, Error, Result, excerpt, limits};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Relay, methods};

/// Some servers list a tool only for a client that can answer its questions, so the listing claims to.
const CAPABILITIES: &str = r#"{"sampling":{},"elicitation":{"form":{},"url":{}},"roots":{}}"#;

#[derive(Default)]
pub struct Listing {
    turn: tokio::sync::Mutex<()>,
    is_queued: AtomicBool,
}

struct Listed {
    transport: Transport,
    welcome: Message,
    tools: Vec<Tool>,
    /// Resources, templates and prompts. One that could not be listed is absent.
    others: [Option<Vec<Value>>; 3],
}

impl Relay {
    /// Lists everything and stores it. A failure is stored too, to be shown beside the status.
    pub async fn list(&self, id: &ConnectionId) -> Result<()> {
        let listing = self.listing(id);
        let _turn = listing.turn.lock().await;
        let connection = Arc::clone(self.vault.snapshot().connection(id)?);
        let listed = self.fetch(&connection).await;
        let id = id.clone();
        let storing = move |catalogue: &mut Catalogue| {
            let stored = listed.and_then(|listed| store(catalogue, listed));
            let failure = stored.as_ref().err().filter(|failure| failure.code != Code::SignInNeeded);
            catalogue.failure = failure.cloned().map(unchanged);
            stored
        };
        let transport = self.change_catalogue(&id, storing).await?.map_err(unchanged)?;
        if connection.transport != Some(transport) {
            self.vault
                .change(move |snapshot| Ok(snapshot.connection_mut(&id)?.transport.replace(transport)))
                .await?;
        }
        Ok(())
    }

    pub async fn accept(&self, id: &ConnectionId, request: AcceptChanges) -> Result<()> {
        let accepting = move |catalogue: &mut Catalogue| {
            if request.review.is_some_and(|seen| seen != catalogue.review()) {
                return Err(Error::invalid(
                    "The server has changed more since you looked.",
                    "Review the changes again.",
                ));
            }
            let Some(names) = request.tools else {
                catalogue.accept_all();
                return Ok(());
            };
            if let Some(name) = names.iter().find(|name| !catalogue.pending.contains_key(*name)) {
                return Err(Error::new(
                    Code::NotFound,
                    format!("No change to \"{}\" is waiting.", excerpt(name)),
                    "List the tools.",
                ));
            }
            catalogue.accepted.extend(names.iter().filter_map(|name| catalogue.pending.remove_entry(name)));
            if request.instructions {
                catalogue.accept_instructions();
            }
            Ok(())
        };
        self.change_catalogue(id, accepting).await?
    }

    /// Many sessions hear of one change, and some servers announce changes without end, so requests are merged.
    pub(crate) fn list_soon(self: &Arc<Self>, id: &ConnectionId) {
        let (relay, listing, id) = (Arc::clone(self), self.listing(id), id.clone());
        if listing.is_queued.swap(true, Ordering::Relaxed) {
            return;
        }
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
            drop(listing.turn.lock().await);
            let since =
                relay.vault.snapshot().catalogue(&id).listed_at.map_or(Duration::MAX, |at| at.until(now()));
            tokio::time::sleep(Duration::from_secs(1).saturating_sub(since)).await;
            listing.is_queued.store(false, Ordering::Relaxed);
            // The failure is stored.
            let _ = relay.list(&id).await;
        }));
    }

    /// Notes new and changed tools on a page that an agent asked for.
    pub(crate) async fn take_in_page(&self, id: &ConnectionId, page: &[Tool]) -> Result<()> {
        let snapshot = self.vault.snapshot();
        let catalogue = snapshot.catalogue(id);
        let room = limits::LISTED.saturating_sub(catalogue.pending.len());
        let mut seen = HashSet::new();
        let news = page.iter().filter(|tool| seen.insert(&tool.name) && catalogue.is_news(tool));
        let news: Vec<Tool> = news.take(room).cloned().collect();
        if news.is_empty() {
            return Ok(());
        }
        self.change_catalogue(id, |catalogue| news.into_iter().for_each(|tool| catalogue.notice(tool))).await
    }

    /// Raises one notification when changes begin to wait, unless the connection trusts its server's updates.
    async fn change_catalogue<T: Send + 'static>(
        &self,
        id: &ConnectionId,
        edit: impl FnOnce(&mut Catalogue) -> T + Send + 'static,
    ) -> Result<T> {
        let id = id.clone();
        // Held even if the disk refuses: a tool that has stopped being read-only must not stay allowed.
        let changing = self.vault.change_or_hold(move |snapshot| {
            let connection = Arc::clone(snapshot.connection(&id)?);
            let catalogue = snapshot.catalogue_mut(&id)?;
            let had_changes = catalogue.changes() > 0;
            let value = edit(catalogue);
            if connection.trust_updates {
                catalogue.accept_all();
            }
            let event = Event::ToolsChanged { connection: id, name: connection.name.clone() };
            Ok((value, (catalogue.changes() > 0 && !had_changes).then_some(event)))
        });
        let (value, event) = changing.await?;
        event.into_iter().for_each(|event| self.vault.announce(event));
        Ok(value)
    }

    async fn fetch(&self, connection: &Connection) -> Result<Listed> {
        let line = Arc::new(self.accounts.line(self.gate.housekeeping(connection, Arc::default())?));
        let opening =
            Opening { wire: Arc::clone(&line), initialize: own_initialize(CAPABILITIES), unasked: None };
        let upstream = Upstream::open(opening, &transports_to_detect(connection)).await?;
        let welcome = upstream.welcome().clone();
        let offers = |kind: &str| welcome.body().object("capabilities").get(kind).is_some();

        let (session, line) = (&upstream, &*line);
        let send = |request| async move { session.request(line, &request, HeaderMap::new(), &()).await };

        // Some servers have tools and do not say so.
        let tools = match all_pages("tools/list", send).await {
            Err(failure) if !offers("tools") && failure.code == Code::ServerFailed => vec![],
            listed => listed?,
        };
        let mut seen = HashSet::new();
        let tools = tools
            .iter()
            .filter_map(|it| Tool::read(it))
            .filter(|tool| seen.insert(tool.name.clone()))
            .collect();
        let other = async |kind, method| {
            let items = if offers(kind) { all_pages(method, send).await.ok()? } else { vec![] };
            let mut seen = HashSet::new();
            Some(
                items.iter().filter(|it| seen.insert(it.get())).filter_map(|it| storable(it.get())).collect(),
            )
        };
        let others = tokio::join!(
            other("resources", "resources/list"),
            other("resources", "resources/templates/list"),
            other("prompts", "prompts/list")
        );
        Ok(Listed { transport: upstream.transport(), tools, others: others.into(), welcome: welcome.clone() })
    }

    fn listing(&self, id: &ConnectionId) -> Arc<Listing> {
        Arc::clone(self.listings.lock().entry(id.clone()).or_default())
    }
}

pub fn server_error(method: &str, answer: &Message) -> Error {
    let said = excerpt(&answer.body().text("message").unwrap_or_default());
    let detail = format!(
        "The server answered {method} with error {}: {said}",
        answer.error_code().unwrap_or(codes::LANYARD)
    );
    Error::new(Code::ServerFailed, detail, "Check what was sent, or try again later.")
}

/// Follows each cursor once. The empty string is a cursor, but some servers end with it.
pub async fn all_pages<F>(method: &str, send: impl Fn(Message) -> F) -> Result<Vec<Box<RawValue>>>
where
    F: Future<Output = Result<Reply>>,
{
    let key = methods::list_key(method).unwrap_or_default();
    let (mut items, mut cursors, mut cursor, mut bytes) = (vec![], HashSet::new(), None::<String>, 0);
    for _ in 0..limits::PAGES {
        // The session may be an agent's, and no id may come twice in it.
        static PAGES_ASKED: AtomicU32 = AtomicU32::new(0);
        let id = 2_000_000_000 + PAGES_ASKED.fetch_add(1, Ordering::Relaxed) % 100_000_000;
        let params =
            cursor.iter().fold(Object::default(), |params, cursor| params.with("cursor", cursor.as_str()));
        let request = Message::request(&id.to_string(), method, &params.to_string());
        let page = within(limits::HOUSEKEEPING_TIME, send(request)).await?.message;
        let result = page.body();
        match result.array(key).filter(|_| page.kind() == Kind::Result) {
            Some(listed) => items.extend(listed.into_iter().map(ToOwned::to_owned)),
            None if cursor.as_deref() == Some("\"\"") => return Ok(items),
            None if page.kind() == Kind::Error => return Err(server_error(method, &page)),
            None => {
                return Err(Error::new(
                    Code::ServerFailed,
                    format!("The answer to {method} has no list."),
                    "Tell the server's operator.",
                ));
            }
        }
        bytes += page.text().len();
        cursor = result.get("nextCursor").filter(|json| *json != "null").map(Into::into);
        if items.len() > limits::LISTED || bytes > limits::MESSAGE_BYTES {
            break;
        }
        if !cursor.clone().is_some_and(|cursor| cursors.insert(cursor)) {
            return Ok(items);
        }
    }
    let limit =
        format!("{} pages, {} entries or {} MiB", limits::PAGES, limits::LISTED, limits::MESSAGE_BYTES >> 20);
    Err(Error::new(
        Code::LimitExceeded,
        format!("The list is over Lanyard's limit of {limit}."),
        "Narrow it at the server.",
    ))
}

/// The first listing is accepted as it is: the owner has just chosen the server.
fn store(catalogue: &mut Catalogue, listed: Listed) -> Result<Transport> {
    if listed.tools.is_empty() && catalogue.offered().next().is_some() {
        return Err(Error::new(Code::ServerFailed, "The server listed no tools.", "Try again later."));
    }
    let welcome = listed.welcome.body();
    let info = welcome.object("serverInfo");
    catalogue.title = info
        .text("title")
        .or_else(|| info.text("name"))
        .map(|title| excerpt(&title))
        .filter(|it| !it.is_empty());
    catalogue.capabilities = welcome.get("capabilities").and_then(storable).unwrap_or_default();
    catalogue.notice_all(listed.tools);
    catalogue.notice_instructions(welcome.text("instructions"));
    for (stored, new) in [&mut catalogue.resources, &mut catalogue.templates, &mut catalogue.prompts]
        .into_iter()
        .zip(listed.others)
    {
        *stored = new.unwrap_or_else(|| std::mem::take(stored));
    }
    if catalogue.listed_at.replace(now()).is_none() {
        catalogue.accept_all();
    }
    Ok(listed.transport)
}

/// Absent for a value that is nested so deeply that the catalogue around it could not be read back.
fn storable(json: &str) -> Option<Value> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    serde_json::from_str(json).ok().filter(|value| depth(value) <= limits::NESTING)
}

fn unchanged(mut failure: Error) -> Error {
    if matches!(failure.code, Code::SignInNeeded | Code::ScopeMissing) {
        return failure;
    }
    failure.detail =
        format!("The tools could not be listed, so the stored ones are unchanged. {}", failure.detail);
    failure.with_code(Code::ListingFailed)
}
