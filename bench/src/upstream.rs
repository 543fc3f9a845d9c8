//! An MCP server that answers at once, and only to a request that has the credential.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http::{Method, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};

pub const TOKEN: &str = "bench_4f9c1e7a2b8d4c63a5e0f71d9b3c8a26";
pub const HANDSHAKE_VERSION: &str = "2025-11-25";
pub const STATELESS_VERSION: &str = "2026-07-28";
pub const SIZES: [usize; 4] = [100, 10 << 10, LARGE, 16 << 20];
/// Of a result, and of the one large argument.
pub const LARGE: usize = 1 << 20;
/// The tools that are not called `tool_0`, `tool_1` and so on. `leak` echoes the credential, and `broken` fails.
pub const NAMED_TOOLS: [&str; 4] = ["read", "write", "leak", "broken"];

/// The text of each size of result, as a JSON string.
pub static TEXTS: LazyLock<HashMap<usize, String>> =
    LazyLock::new(|| SIZES.map(|size| (size, json!(text(size)).to_string())).into());
pub static LARGE_ARGUMENT: LazyLock<String> = LazyLock::new(|| text(LARGE));

/// How the server behaves. It travels in the URL's path.
#[derive(Clone, Copy)]
pub struct Server {
    pub is_stateless: bool,
    pub streams: bool,
    pub tools: usize,
}

impl Server {
    pub const USUAL: Self = Self { is_stateless: false, streams: false, tools: 50 };

    /// Both eras, each with both forms of reply.
    pub fn kinds() -> [Self; 4] {
        [(false, false), (false, true), (true, false), (true, true)].map(|(is_stateless, streams)| Self {
            is_stateless,
            streams,
            ..Self::USUAL
        })
    }

    pub fn name(self) -> String {
        let era = if self.is_stateless { "stateless" } else { "handshake" };
        format!("{era}-{}-{}", if self.streams { "stream" } else { "json" }, self.tools)
    }

    pub fn url(self, port: u16) -> String {
        format!("http://127.0.0.1:{port}/{}", self.name())
    }

    fn at(path: &str) -> Option<Self> {
        let tools = path.rsplit_once('-')?.1.parse().ok()?;
        let server =
            Self { is_stateless: path.contains("stateless"), streams: path.contains("stream"), tools };
        (path[1..] == server.name()).then_some(server)
    }
}

/// Gives the port.
pub fn start() -> Result<u16> {
    listen(async |stream| {
        let service = hyper::service::service_fn(answer);
        Ok(hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
    })
}

/// Serves a loopback port on a thread of its own, until the program ends.
pub fn listen<F>(serve: impl Fn(TcpStream) -> F + Send + 'static) -> Result<u16>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
    let port = listener.local_addr()?.port();
    let accepting = async move {
        while let Ok((stream, _)) = listener.accept().await {
            if stream.set_nodelay(true).is_ok() {
                tokio::spawn(serve(stream));
            }
        }
    };
    std::thread::spawn(move || runtime.block_on(accepting));
    Ok(port)
}

async fn answer(request: Request<Incoming>) -> Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let empty = |status| Ok(Response::builder().status(status).body(Full::default())?);
    let Some(server) = Server::at(head.uri.path()) else { return empty(404) };
    if head.headers.get("authorization").is_none_or(|it| !it.as_bytes().ends_with(TOKEN.as_bytes())) {
        return empty(401);
    }
    if head.method != Method::POST {
        return empty(405);
    }
    let message: Value = serde_json::from_slice(&body)?;
    let Some(id) = message.get("id") else { return empty(202) };
    let (open, close) = if server.streams { ("event: message\ndata: ", "\n\n") } else { ("", "") };
    let era = if server.is_stateless { r#""resultType":"complete","# } else { "" };
    let result = |fields: std::fmt::Arguments<'_>| {
        format!(r#"{open}{{"jsonrpc":"2.0","id":{id},"result":{{{era}{fields}}}}}{close}"#)
    };
    let text = |json: &str| result(format_args!(r#""content":[{{"type":"text","text":{json}}}]"#));
    let error = |code: i32, text: &str| {
        format!(r#"{open}{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":"{text}"}}}}{close}"#)
    };
    let info = r#""capabilities":{"tools":{}},"serverInfo":{"name":"bench","version":"1"}"#;
    let body = match (message["method"].as_str().unwrap_or_default(), server.is_stateless) {
        ("initialize", false) => result(format_args!(r#""protocolVersion":"{HANDSHAKE_VERSION}",{info}"#)),
        ("server/discover", true) => {
            result(format_args!(r#""supportedVersions":["{STATELESS_VERSION}"],{info}"#))
        }
        ("tools/list", _) => result(format_args!(r#""tools":{}"#, tools(server.tools))),
        ("tools/call", _) if message["params"]["name"] == "leak" => text(&json!(TOKEN).to_string()),
        ("tools/call", _) if message["params"]["name"] == "broken" => error(-32603, "It is broken"),
        ("tools/call", _) => {
            let arguments = &message["params"]["arguments"];
            ensure!(arguments["large"] != true || arguments["note"] == *LARGE_ARGUMENT, "another note came");
            let size = arguments["bytes"].as_u64();
            text(size.and_then(|size| TEXTS.get(&(size as usize))).context("not one of the sizes")?)
        }
        _ => error(-32601, "Unknown"),
    };
    let mut response = Response::builder()
        .header("content-type", if server.streams { "text/event-stream" } else { "application/json" });
    if message["method"] == "initialize" && !server.is_stateless {
        response = response.header("mcp-session-id", "bench");
    }
    Ok(response.body(body.into())?)
}

/// Like real output, it has line breaks and quotes to escape.
fn text(size: usize) -> String {
    let line = "The \"quick\" brown fox jumps over the lazy dog, and then does it once again.\n";
    line.chars().cycle().take(size).collect()
}

fn tools(count: usize) -> String {
    static LISTS: LazyLock<Mutex<HashMap<usize, String>>> = LazyLock::new(Mutex::default);
    let names = NAMED_TOOLS.map(String::from).into_iter().chain((0..).map(|n| format!("tool_{n}")));
    let tool = |name: String| {
        json!({
            "name": name,
            "description": "Gives a text of the size that is asked for. ".repeat(4),
            "inputSchema": {"type": "object", "properties": {"bytes": {"type": "integer"}, "note": {"type": "string"}}},
            "annotations": {"readOnlyHint": name != "write"},
        })
    };
    let mut lists = LISTS.lock().expect("only the server's thread takes this lock");
    lists.entry(count).or_insert_with(|| names.take(count).map(tool).collect::<Value>().to_string()).clone()
}
