//! An MCP client that checks every reply, so that a refusal cannot pass for speed.

use std::iter::{once, repeat_n};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http::HeaderMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::process::Running;
use crate::report::median;
use crate::upstream::{HANDSHAKE_VERSION, LARGE_ARGUMENT, STATELESS_VERSION, Server, TEXTS, TOKEN};
use crate::wire::{Entry, Wire};

pub struct Agent {
    pub wire: Box<dyn Wire>,
    /// From nothing to its tools being listed.
    pub start: Duration,
    /// A gateway that runs for this agent alone.
    pub gateway: Option<Running>,
    /// What a gateway puts before the server's tool names.
    prefix: &'static str,
    is_stateless: bool,
    last_id: u64,
}

#[derive(Deserialize)]
struct Reply<T> {
    id: u64,
    result: T,
}

#[derive(Deserialize)]
struct Listed {
    tools: Vec<Tool>,
}

#[derive(Deserialize)]
struct Tool {
    name: String,
}

#[derive(Deserialize)]
struct Called<'a> {
    #[serde(borrow)]
    content: [Text<'a>; 1],
}

#[derive(Deserialize)]
struct Text<'a> {
    #[serde(borrow)]
    text: &'a RawValue,
}

impl Agent {
    /// Opens as an agent of `server`'s era does, and lists the tools.
    pub fn start(entry: &Entry, server: Server, folder: &Path) -> Result<Self> {
        Self::start_behind("", entry, server, folder)
    }

    pub fn start_behind(prefix: &'static str, entry: &Entry, server: Server, folder: &Path) -> Result<Self> {
        let began = Instant::now();
        let mut agent = Self {
            wire: entry.open(folder)?,
            start: Duration::ZERO,
            gateway: None,
            prefix,
            is_stateless: server.is_stateless,
            last_id: 0,
        };
        if server.is_stateless {
            read::<IgnoredAny>(&agent.ask("server/discover", json!({}))?)?;
        } else {
            let info = json!({"name": "bench", "version": "1"});
            let params =
                json!({"protocolVersion": HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": info});
            read::<IgnoredAny>(&agent.ask("initialize", params)?)?;
            let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
            agent.wire.notify(format!("{initialized}\n").into(), &HeaderMap::new())?;
        }
        let list = agent.ask("tools/list", json!({}))?;
        agent.start = began.elapsed();
        let listed =
            read::<Listed>(&list)?.result.tools.iter().filter(|it| it.name.starts_with(prefix)).count();
        ensure!(listed == server.tools, "{listed} of {} tools were listed", server.tools);
        Ok(agent)
    }

    /// The median of `count` calls, made one after another, in microseconds.
    pub fn latency(&mut self, tool: &str, size: usize, count: usize) -> Result<f64> {
        self.median_time(call(tool, size), size, count)
    }

    /// The same for a small result and a large argument, which the server checks.
    pub fn large_argument_latency(&mut self, count: usize) -> Result<f64> {
        let arguments = json!({"bytes": 100, "large": true, "note": *LARGE_ARGUMENT});
        self.median_time(json!({"name": "read", "arguments": arguments}), 100, count)
    }

    /// Calls a second, with 16 in flight.
    pub fn throughput(&mut self, count: usize) -> Result<f64> {
        Ok(count as f64 / self.call_each(repeat_n("read", count))?.as_secs_f64())
    }

    /// With 16 in flight. Over HTTP they must all be one tool, which a header names.
    pub fn call_each(&mut self, tools: impl Iterator<Item = impl AsRef<str>>) -> Result<Duration> {
        self.calls(tools.map(|tool| call(tool.as_ref(), 100)), 100, 16)
    }

    /// Makes a call whose reply must say `why` it has no result.
    pub fn call_in_vain(&mut self, tool: &str, note: &str, why: &str) -> Result<()> {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": {"note": note}}))?;
        let reply = String::from_utf8_lossy(&reply);
        ensure!(reply.contains(why), "the reply does not say `{why}`: {reply:.300}");
        Ok(())
    }

    pub fn check_blanking(&mut self) -> Result<()> {
        let reply = self.ask("tools/call", json!({"name": "leak"}))?;
        let text = read::<Called<'_>>(&reply)?.result.content[0].text.get();
        ensure!(!text.contains(TOKEN) && !text.contains("Lanyard:"), "the credential is not blanked: {text}");
        Ok(())
    }

    fn median_time(&mut self, call: Value, size: usize, count: usize) -> Result<f64> {
        let times =
            repeat_n(call, count).map(|call| Ok(self.calls(once(call), size, 1)?.as_secs_f64() * 1e6));
        Ok(median(times.collect::<Result<_>>()?))
    }

    fn calls(
        &mut self,
        calls: impl Iterator<Item = Value>,
        size: usize,
        in_flight: usize,
    ) -> Result<Duration> {
        let first_id = self.last_id + 1;
        let mut headers = HeaderMap::new();
        let messages = calls.map(|call| self.request("tools/call", call, &mut headers));
        let messages = messages.collect::<Result<Vec<_>>>()?;
        let began = Instant::now();
        let replies = self.wire.exchange(&messages, &headers, in_flight)?;
        let time = began.elapsed();
        let mut ids = vec![];
        for reply in &replies {
            let Reply { id, result: Called { content: [Text { text }] } } = read(reply)?;
            ensure!(text.get() == TEXTS[&size], "another text came back: {:.300}", text.get());
            ids.push(id);
        }
        ids.sort_unstable();
        ensure!(ids.into_iter().eq(first_id..=self.last_id), "the replies are not one for each request");
        Ok(time)
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Bytes> {
        let mut headers = HeaderMap::new();
        let message = self.request(method, params, &mut headers)?;
        self.wire.exchange(&[message], &headers, 1)?.pop().context("no reply")
    }

    fn request(&mut self, method: &str, mut params: Value, headers: &mut HeaderMap) -> Result<Bytes> {
        if let Some(Value::String(name)) = params.get_mut("name") {
            name.insert_str(0, self.prefix);
        }
        if self.is_stateless {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            headers.insert("mcp-protocol-version", STATELESS_VERSION.parse()?);
            headers.insert("mcp-method", method.parse()?);
            if let Some(name) = params["name"].as_str() {
                headers.insert("mcp-name", name.parse()?);
            }
        } else if method != "initialize" {
            headers.insert("mcp-protocol-version", HANDSHAKE_VERSION.parse()?);
        }
        self.last_id += 1;
        let request = json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        Ok(format!("{request}\n").into())
    }
}

fn call(tool: &str, size: usize) -> Value {
    json!({"name": tool, "arguments": {"bytes": size, "note": "what an agent might say"}})
}

/// A successful reply, which may be the one event of a stream.
fn read<'a, T: Deserialize<'a>>(reply: &'a [u8]) -> Result<Reply<T>> {
    serde_json::from_slice(reply.strip_prefix(b"event: message\ndata: ").unwrap_or(reply))
        .with_context(|| format!("not the reply that was due: {:.300}", String::from_utf8_lossy(reply)))
}
