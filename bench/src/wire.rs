//! The two ways of reaching a server. Neither looks into a reply, so that checking stays off the clock.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Request};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;
use tokio::io::{AsyncRead, AsyncWrite};
use url::Url;

use crate::process::{self, Running};

/// A server's entry, as in an agent's config file.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Entry {
    Stdio { command: PathBuf, args: Vec<String> },
    Http { url: String, headers: BTreeMap<String, String> },
}

pub trait Wire {
    /// Sends `messages`, `in_flight` at a time, and gives the replies in any order. `headers` are for HTTP.
    fn exchange(&mut self, messages: &[Bytes], headers: &HeaderMap, in_flight: usize) -> Result<Vec<Bytes>>;

    fn notify(&mut self, message: Bytes, headers: &HeaderMap) -> Result<()>;

    fn pid(&self) -> Option<u32>;
}

impl Entry {
    /// `folder` is the child's home, and has the certificate that https is checked against.
    pub fn open(&self, folder: &Path) -> Result<Box<dyn Wire>> {
        Ok(match self {
            Self::Stdio { command, args } => {
                let mut child = process::command(command, folder).args(args).stderr(Stdio::null()).spawn()?;
                let (input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
                Box::new(Pipes {
                    input,
                    output: BufReader::with_capacity(64 << 10, output),
                    child: Running(child),
                })
            }
            Self::Http { url, headers } => {
                let url = Url::parse(url)?;
                let mut headers: HeaderMap = headers
                    .iter()
                    .map(|(name, value)| Ok((name.parse()?, value.parse()?)))
                    .collect::<Result<_>>()?;
                headers.insert("host", url.authority().parse()?);
                headers.insert("content-type", HeaderValue::from_static("application/json"));
                headers.insert("accept", HeaderValue::from_static("application/json, text/event-stream"));
                let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
                Box::new(Http {
                    url,
                    headers,
                    certificate: folder.join("cert.pem"),
                    senders: vec![],
                    runtime,
                })
            }
        })
    }
}

struct Pipes {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    child: Running,
}

impl Wire for Pipes {
    fn exchange(&mut self, messages: &[Bytes], _: &HeaderMap, in_flight: usize) -> Result<Vec<Bytes>> {
        let (mut replies, mut unsent) = (vec![], messages.iter());
        unsent.by_ref().take(in_flight).try_for_each(|message| self.input.write_all(message))?;
        while replies.len() < messages.len() {
            let mut line = vec![];
            ensure!(self.output.read_until(b'\n', &mut line)? > 0, "the bridge has ended");
            replies.push(line.into());
            unsent.next().map(|message| self.input.write_all(message)).transpose()?;
        }
        Ok(replies)
    }

    fn notify(&mut self, message: Bytes, _: &HeaderMap) -> Result<()> {
        Ok(self.input.write_all(&message)?)
    }

    fn pid(&self) -> Option<u32> {
        Some(self.child.0.id())
    }
}

struct Http {
    url: Url,
    headers: HeaderMap,
    certificate: PathBuf,
    /// One connection for each request in flight.
    senders: Vec<SendRequest<Full<Bytes>>>,
    runtime: tokio::runtime::Runtime,
}

impl Wire for Http {
    fn exchange(&mut self, messages: &[Bytes], headers: &HeaderMap, in_flight: usize) -> Result<Vec<Bytes>> {
        while self.senders.len() < in_flight {
            self.senders.push(self.runtime.block_on(self.connect())?);
        }
        let (unsent, replies, session) =
            (RefCell::new(messages.iter()), RefCell::new(vec![]), RefCell::new(None));
        let next = || unsent.borrow_mut().next();
        let drive = async |sender: &mut SendRequest<Full<Bytes>>| {
            while let Some(message) = next() {
                let mut request = Request::post(self.url.path()).body(message.clone().into())?;
                request.headers_mut().extend(self.headers.clone());
                request.headers_mut().extend(headers.clone());
                sender.ready().await?;
                let (mut head, body) = sender.send_request(request).await?.into_parts();
                let body = body.collect().await?.to_bytes();
                ensure!(head.status.is_success(), "{}: {body:?}", head.status);
                session.replace(head.headers.remove("mcp-session-id"));
                replies.borrow_mut().push(body);
            }
            Ok(())
        };
        let senders = self.senders.iter_mut().take(in_flight);
        self.runtime.block_on(futures_util::future::try_join_all(senders.map(drive)))?;
        self.headers.extend(session.take().map(|id| (http::HeaderName::from_static("mcp-session-id"), id)));
        Ok(replies.take())
    }

    fn notify(&mut self, message: Bytes, headers: &HeaderMap) -> Result<()> {
        self.exchange(&[message], headers, 1).map(drop)
    }

    fn pid(&self) -> Option<u32> {
        None
    }
}

impl Http {
    async fn connect(&self) -> Result<SendRequest<Full<Bytes>>> {
        let stream = tokio::net::TcpStream::connect(self.url.authority()).await?;
        stream.set_nodelay(true)?;
        if self.url.scheme() == "http" {
            return speak(stream).await;
        }
        let mut roots = rustls::RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(&self.certificate)?)?;
        let config =
            rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
                .with_safe_default_protocol_versions()?
                .with_root_certificates(roots)
                .with_no_client_auth();
        speak(
            tokio_rustls::TlsConnector::from(Arc::new(config))
                .connect("127.0.0.1".try_into()?, stream)
                .await?,
        )
        .await
    }
}

async fn speak(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> Result<SendRequest<Full<Bytes>>> {
    let (sender, connection) = handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender)
}
