//! The bridge's stream to the broker. When that breaks, the open requests fail, and the next one starts a
//! broker and replays the handshake.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lanyard_local::socket::{self, BlockingStream};
use lanyard_local::{Home, process};
use lanyard_mcp::{IdKey, Message, Object};
use lanyard_model::hello::{GOODBYE, Hello};
use lanyard_model::{Code, Error, Result};

use crate::BUFFER_BYTES;

/// How long answers are waited for once the agent's input has closed.
const DRAIN_TIME: Duration = Duration::from_secs(2);
/// Of reaching a broker, which may be on its way out.
const TRIES: u32 = 20;
const BROKER_STOPPED: &str = "The broker stopped";

pub struct Link {
    home: Home,
    /// One agent's own socket, whose broker is out of reach to start.
    socket: Option<PathBuf>,
    state: Mutex<State>,
    settled: Condvar,
}

struct State {
    hello: Hello,
    stream: Option<Arc<BlockingStream>>,
    /// Open requests, each with its id as the agent wrote it.
    open: HashMap<IdKey, String>,
    /// The agent's input has closed.
    is_finishing: bool,
}

impl Link {
    pub fn new(home: Home, socket: Option<PathBuf>, hello: Hello) -> Self {
        Self {
            home,
            socket,
            state: State { hello, stream: None, open: HashMap::new(), is_finishing: false }.into(),
            settled: Condvar::new(),
        }
    }

    /// The broker checks the message. Here it is only looked at.
    pub fn send(self: &Arc<Self>, mut line: Vec<u8>) {
        let message = Object::or_empty(std::str::from_utf8(&line).ok());
        let method = message.text("method");
        let id = message.get("id").filter(|id| method.is_some() && *id != "null").map(String::from);
        let handshake = (method.as_deref() == Some("initialize")).then(|| message.to_string());
        if method.as_deref() == Some("notifications/cancelled") {
            message.object("params").get("requestId").map(|id| self.state().open.remove(&IdKey::new(id)));
        }
        // A notification or a response means nothing to a new broker, and is no reason to start one.
        if id.is_none() && message.entries().next().is_some() && self.state().stream.is_none() {
            return;
        }
        line.push(b'\n');
        let sent = self.write(id.as_deref(), &line).or_else(|_| self.write(id.as_deref(), &line));
        if let (Err(failure), Some(id)) = (sent, &id) {
            answer(Message::failure(Some(id), &failure).text());
        }
        if handshake.is_some() {
            self.state().hello.handshake = handshake;
        }
    }

    pub fn finish(&self) {
        self.state().is_finishing = true;
        let stream = self.state().stream.clone();
        if let Some(stream) = stream.filter(|stream| writeln!(&**stream, "{GOODBYE}").is_ok()) {
            drop(self.settled.wait_timeout_while(self.state(), DRAIN_TIME, |state| !state.open.is_empty()));
            self.give_up(&stream, "The agent's input closed");
        }
    }

    /// A write that fails did not reach the broker whole, so it can be made again.
    fn write(self: &Arc<Self>, id: Option<&str>, line: &[u8]) -> Result<()> {
        let mut state = self.state();
        let stream = state.stream.clone().map_or_else(|| self.connect(&mut state), Ok)?;
        state.open.extend(id.map(|id| (IdKey::new(id), id.into())));
        drop(state);
        (&*stream).write_all(line).or_else(|cause| {
            let is_answered = id.is_some_and(|id| self.state().open.remove(&IdKey::new(id)).is_none());
            self.give_up(&stream, BROKER_STOPPED);
            if is_answered { Ok(()) } else { Err(unavailable(&cause)) }
        })
    }

    fn connect(self: &Arc<Self>, state: &mut State) -> Result<Arc<BlockingStream>> {
        let mut tries = 0;
        let stream = loop {
            tries += 1;
            let path = self.socket.clone().unwrap_or_else(|| self.home.agent_socket());
            let failure = match socket::connect_blocking(&path) {
                Ok(stream) => match greet(&stream, &state.hello) {
                    Ok(()) => break Arc::new(stream),
                    Err(failure) => failure,
                },
                Err(cause) if self.socket.is_some() => unavailable(&cause),
                Err(cause) => process::start_broker(&self.home).map(|()| unavailable(&cause))?,
            };
            if tries == TRIES || failure.code != Code::BrokerUnavailable {
                return Err(failure);
            }
            std::thread::sleep(Duration::from_millis(10) * (tries - 1));
        };
        let (link, reader) = (Arc::clone(self), Arc::clone(&stream));
        std::thread::Builder::new()
            .spawn(move || link.receive(&reader))
            .map_err(|cause| unavailable(&cause))?;
        Ok(Arc::clone(state.stream.insert(stream)))
    }

    fn receive(&self, stream: &Arc<BlockingStream>) {
        let (mut reader, mut lines) = (BufReader::with_capacity(BUFFER_BYTES, &**stream), Vec::new());
        let mut answered = Vec::new();
        loop {
            let mut id = Vec::new();
            let read = reader.read_until(b'\t', &mut id).and_then(|_| reader.read_until(b'\n', &mut lines));
            // A line that the broker's death cut short is dropped.
            if !read.is_ok_and(|count| count > 0 && lines.ends_with(b"\n")) {
                return self.give_up(stream, BROKER_STOPPED);
            }
            id.pop();
            answered.push(IdKey::new(&String::from_utf8_lossy(&id)));
            // Whatever has come whole goes out in one write.
            if memchr::memchr(b'\n', reader.buffer()).is_some() {
                continue;
            }
            let out = io::stdout().lock();
            let mut state = self.state();
            // Its requests have been failed, and must not be answered twice.
            if !state.stream.as_ref().is_some_and(|current| Arc::ptr_eq(current, stream)) {
                return;
            }
            answered.drain(..).for_each(|id| drop(state.open.remove(&id)));
            let is_last = state.is_finishing && state.open.is_empty();
            drop(state);
            print(out, &lines);
            if is_last {
                self.settled.notify_all();
            }
            lines.clear();
            lines.shrink_to(BUFFER_BYTES);
        }
    }

    /// Fails every request that is open on `stream`, after any answer that is on its way out.
    fn give_up(&self, stream: &Arc<BlockingStream>, cause: &str) {
        let detail = format!("{cause} while this was under way, so its outcome is unknown.");
        let failure =
            Error::new(Code::BrokerUnavailable, detail, "Check whether it took effect, then call again.");
        let _out = io::stdout().lock();
        let mut state = self.state();
        if state.stream.take_if(|current| Arc::ptr_eq(current, stream)).is_some() {
            state.open.drain().for_each(|(_, id)| answer(Message::failure(Some(&id), &failure).text()));
            self.settled.notify_all();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn answer(message: &str) {
    print(io::stdout().lock(), format!("{message}\n").as_bytes());
}

/// With nobody reading, the agent has gone.
fn print(mut out: impl Write, line: &[u8]) {
    if out.write_all(line).and_then(|()| out.flush()).is_err() {
        std::process::exit(0);
    }
}

/// The broker says nothing more until it is asked, so no later line is read here.
fn greet(mut stream: &BlockingStream, hello: &Hello) -> Result<()> {
    stream
        .write_all(format!("{}\n", serde_json::json!(hello)).as_bytes())
        .map_err(|cause| unavailable(&cause))?;
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).map_err(|cause| unavailable(&cause))?;
    serde_json::from_str(&line).map_err(|_| unavailable(&"it hung up"))?
}

fn unavailable(cause: &dyn std::fmt::Display) -> Error {
    Error::new(
        Code::BrokerUnavailable,
        format!("The broker cannot be reached: {cause}."),
        "Try again, or run `lanyard broker`.",
    )
}
