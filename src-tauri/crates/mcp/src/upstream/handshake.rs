//! A session that outlives the server's own: one that has expired is opened again unseen.

use std::collections::BTreeMap;
use std::sync::Arc;

use http::HeaderMap;
use lanyard_model::connection::Transport;
use lanyard_model::{Result, limits};

use super::link::Link;
use super::{NotOpened, Opening};
use crate::{Kind, Message, Reply, Sink, Wire};

pub struct Handshake<W: Wire> {
    opening: Arc<Opening<W>>,
    transport: Transport,
    link: tokio::sync::Mutex<Arc<Link<W>>>,
    /// The log level and the subscriptions, to ask for again in a new session.
    standing: parking_lot::Mutex<BTreeMap<Option<String>, Message>>,
}

impl<W: Wire> Handshake<W> {
    pub async fn open(opening: Arc<Opening<W>>, transport: Transport) -> Result<(Self, Message), NotOpened> {
        let (link, welcome) = Link::open(Arc::clone(&opening), transport).await?;
        Ok((
            Self { opening, transport, link: Arc::new(link).into(), standing: BTreeMap::new().into() },
            welcome,
        ))
    }

    pub fn transport(&self) -> Transport {
        self.transport
    }

    /// A request is sent a second time only when the server has said that it knows no such session.
    pub async fn request(
        &self,
        wire: &W,
        message: &Message,
        headers: HeaderMap,
        sink: &impl Sink,
    ) -> Result<Reply> {
        let link = self.link(None).await?;
        let mut answer = link.request(wire, message, headers.clone(), sink).await?;
        if link.seems_forgotten(&answer) && Box::pin(link.is_forgotten(&answer)).await {
            answer = Box::pin(self.link(Some(&link)).await?.request(wire, message, headers, sink)).await?;
        }
        answer.into_reply().inspect(|reply| self.remember(message, reply))
    }

    pub async fn tell(&self, wire: &W, message: &Message) -> Result<()> {
        let link = Arc::clone(&*self.link.lock().await);
        link.tell(wire, message).await
    }

    /// The link in use, or a new one if that has ended or is the `forgotten` one.
    async fn link(&self, forgotten: Option<&Arc<Link<W>>>) -> Result<Arc<Link<W>>> {
        let mut link = self.link.lock().await;
        if link.has_ended() || forgotten.is_some_and(|forgotten| Arc::ptr_eq(forgotten, &link)) {
            *link = Arc::new(lanyard_net::within(limits::HOUSEKEEPING_TIME, Box::pin(self.reopen())).await?);
        }
        Ok(Arc::clone(&link))
    }

    async fn reopen(&self) -> Result<Link<W>> {
        let opened = Link::open(Arc::clone(&self.opening), self.transport).await;
        let (link, _) =
            opened.map_err(|(NotOpened::Refused(failure) | NotOpened::Failed(failure))| failure)?;
        let standing: Vec<_> = self.standing.lock().values().cloned().collect();
        for request in &standing {
            link.request(&self.opening.wire, request, HeaderMap::new(), &()).await?;
        }
        Ok(link)
    }

    fn remember(&self, request: &Message, reply: &Reply) {
        let key = || request.body().text("uri");
        match request.method() {
            _ if reply.message.kind() != Kind::Result => None,
            "logging/setLevel" | "resources/subscribe" => self.standing.lock().insert(key(), request.clone()),
            "resources/unsubscribe" => self.standing.lock().remove(&key()),
            _ => None,
        };
    }
}
