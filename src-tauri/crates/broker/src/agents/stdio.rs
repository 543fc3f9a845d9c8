//! The agent socket: one bridge to a stream, a hello and then a message to a line.

use std::sync::Arc;

use lanyard_gate::Caller;
use lanyard_local::socket::{Listener, Stream};
use lanyard_mcp::{Kind, Malformed, Message, Sink};
use lanyard_model::hello::{BRIDGE_PROTOCOL, GOODBYE, Hello};
use lanyard_model::{AgentName, Code, Error, Result, VERSION, is_outdated, limits};
use lanyard_relay::{Session, answer_alone, is_stateless, list_changed};
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter,
};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::broker::Broker;

/// One bridge. It outlives a session, which ends when the vault is locked.
struct Bridge {
    broker: Arc<Broker>,
    hello: Hello,
    handshake: Option<Message>,
    session: Option<Arc<Session>>,
    out: mpsc::Sender<Message>,
    /// Dropped with the bridge, which withdraws all that it has open.
    requests: JoinSet<()>,
}

/// With `only`, it serves that agent and no other.
pub async fn serve(broker: &Arc<Broker>, listener: Listener, only: Option<AgentName>) {
    loop {
        tokio::spawn(converse(Arc::clone(broker), listener.accept().await, only.clone()));
    }
}

async fn converse(broker: Arc<Broker>, stream: Stream, only: Option<AgentName>) -> std::io::Result<()> {
    let (mut reader, mut writer) = (BufReader::new(&stream), BufWriter::new(&stream));
    let mut line = Vec::new();
    read_line(&mut reader, &mut line).await?;
    let hello = greet(&broker, &line, only.as_ref());
    writer.write_all(format!("{}\n", serde_json::json!(hello.as_ref().map(drop))).as_bytes()).await?;
    writer.flush().await?;
    let Ok(mut hello) = hello else { return Ok(()) };

    let (out, outgoing) = mpsc::channel(64);
    let handshake = hello.handshake.take().and_then(|text| Message::check(text.into()).ok());
    let stopping = broker.stopping.clone();
    let bridge = Bridge { broker, hello, handshake, session: None, out, requests: JoinSet::new() };
    tokio::select! {
        biased;
        // The bridge then fails what is open, and takes the next request to the next broker.
        () = stopping.cancelled() => Ok(()),
        ended = bridge.read(reader) => ended,
        ended = write(writer, outgoing) => ended,
    }
}

fn greet(broker: &Broker, line: &[u8], only: Option<&AgentName>) -> Result<Hello> {
    // Read apart from the rest, which a newer bridge may have changed.
    let version = serde_json::from_slice::<serde_json::Value>(line).unwrap_or_default()["version"].take();
    // A sandbox cannot start a newer broker, so it may not stop this one.
    if only.is_none() && version.as_str().is_some_and(|version| is_outdated(VERSION, version)) {
        broker.stopping.cancel();
    }
    if broker.stopping.is_cancelled() {
        return Err(Error::new(Code::BrokerUnavailable, "The broker is restarting.", "Try again."));
    }
    let hello = serde_json::from_slice::<Hello>(line).ok().filter(|hello| hello.lanyard == BRIDGE_PROTOCOL);
    if let Some(only) = only.filter(|only| hello.as_ref().is_some_and(|hello| hello.agent != **only)) {
        return Err(Error::new(Code::Denied, format!("This socket serves only {only}."), "Name that agent."));
    }
    hello.ok_or_else(|| {
        Error::invalid("The bridge's hello is not one that this broker knows.", "Restart the agent.")
    })
}

impl Bridge {
    async fn read(mut self, mut reader: impl AsyncBufRead + Unpin) -> std::io::Result<()> {
        let (mut state, mut line) = (self.broker.state.subscribe(), Vec::new());
        let mut was_turned_away = false;
        let out = self.out.clone();
        loop {
            let next_line = async {
                // An agent that is not reading is not listened to, or its answers would pile up without end.
                if out.capacity() == 0 {
                    drop(out.reserve().await);
                }
                read_line(&mut reader, &mut line).await
            };
            tokio::select! {
                biased;
                Some(_) = self.requests.join_next() => {}
                has_line = next_line => {
                    if !has_line? {
                        return Ok(());
                    }
                    was_turned_away |= !self.take(std::mem::take(&mut line)).await;
                }
                // The vault has been unlocked, and the agent still has the error in place of its tools.
                Ok(()) = state.changed(), if was_turned_away && self.handshake.is_some() => {
                    if self.broker.current().is_ok() && self.session().await.is_ok() {
                        was_turned_away = false;
                        self.out.deliver(list_changed("tools")).await;
                    }
                }
            }
        }
    }

    /// False when there was no session for it.
    async fn take(&mut self, line: Vec<u8>) -> bool {
        if line.trim_ascii() == GOODBYE.as_bytes() {
            self.session.iter().for_each(|session| session.leave());
            return true;
        }
        let checked = if line.len() > limits::MESSAGE_BYTES {
            Err(Malformed::too_long(&line, &[]))
        } else {
            Message::check(line)
        };
        if let Some(message) =
            checked.as_ref().ok().filter(|it| it.method() == "initialize" && it.kind() == Kind::Request)
        {
            self.handshake =
                Some(message.clone()).filter(|it| !is_stateless(&it.body())).or(self.handshake.take());
        }
        let (session, out) = (self.session().await, self.out.clone());
        let answer = match (&session, checked) {
            (Ok(session), Ok(message)) => {
                let handling = session.handle(message, None, out.clone());
                self.requests.spawn(async move {
                    if let Some(reply) = handling.await {
                        out.deliver(reply.message).await;
                    }
                });
                return true;
            }
            (Ok(session), Err(malformed)) => Some(session.refuse(&malformed)),
            (Err(_), Err(malformed)) => Some(malformed.answer()),
            (Err(why), Ok(message)) => answer_alone(&message, &self.hello.connection, why),
        };
        if let Some(answer) = answer {
            out.deliver(answer).await;
        }
        session.is_ok()
    }

    async fn session(&mut self) -> Result<Arc<Session>> {
        if let Some(session) = self.session.as_ref().filter(|session| !session.has_ended()) {
            return Ok(Arc::clone(session));
        }
        let open = self.broker.open().await?;
        let connection = open.find(&self.hello.connection)?.id.clone();
        let Hello { agent, run, directory, .. } = self.hello.clone();
        let session = open
            .relay
            .session(Caller { agent: Some(agent), run: Some(run), directory, headers: vec![] }, connection)?;
        session.listen(self.out.clone());
        self.handshake.clone().into_iter().for_each(|handshake| session.resume(handshake));
        Ok(Arc::clone(self.session.insert(session)))
    }
}

/// Adds to `line` up to the next line break, and can be cancelled without loss. False at the end of input.
/// Of a line past the limit, only enough is kept to show that it is.
async fn read_line(reader: &mut (impl AsyncBufRead + Unpin), line: &mut Vec<u8>) -> std::io::Result<bool> {
    const KEPT: usize = limits::MESSAGE_BYTES + 1;
    loop {
        line.truncate(KEPT);
        let room = (KEPT + (64 << 10) - line.len()) as u64;
        if (&mut *reader).take(room).read_until(b'\n', line).await? == 0 {
            return Ok(false);
        }
        if line.pop_if(|last| *last == b'\n').is_some() {
            return Ok(true);
        }
    }
}

/// Whatever is ready goes out in one write.
async fn write(
    mut writer: impl AsyncWrite + Unpin,
    mut outgoing: mpsc::Receiver<Message>,
) -> std::io::Result<()> {
    while let Some(message) = outgoing.recv().await {
        writer
            .write_all(message.id().filter(|_| message.is_response()).unwrap_or_default().as_bytes())
            .await?;
        writer.write_u8(b'\t').await?;
        let mut line = message.into_text();
        line.push('\n');
        writer.write_all(line.as_bytes()).await?;
        if outgoing.is_empty() {
            writer.flush().await?;
        }
    }
    Ok(())
}
