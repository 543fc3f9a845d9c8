//! The loopback callback. A port is open only while a sign-in waits on it.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::{Arc, Weak};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse};
use lanyard_model::settings::random_port;
use lanyard_model::sign_in::Callback;
use lanyard_model::{Code, Error, Result, Secret, ServerUrl};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};

/// A request that reached the callback.
pub struct Arrival {
    pub target: Secret,
    /// Takes the sentence to show in the browser.
    pub outcome: oneshot::Sender<Result<String>>,
}

pub struct Loopback {
    arrivals: mpsc::Sender<Arrival>,
    ports: Mutex<HashMap<u16, Weak<Port>>>,
}

/// Sign-ins share a port, since `state` alone tells them apart. It closes at once when the last one drops it.
pub struct Port {
    _listeners: Vec<Arc<TcpListener>>,
    _stop: tokio_util::sync::DropGuard,
}

impl Loopback {
    pub fn new(arrivals: mpsc::Sender<Arrival>) -> Self {
        Self { arrivals, ports: Mutex::default() }
    }

    /// Absent for a redirect URI that is not on loopback.
    pub fn listen_for(&self, redirect_uri: &str) -> Result<Option<Arc<Port>>> {
        let is_loopback =
            matches!(Callback::of(redirect_uri), Callback::Localhost | Callback::LoopbackAddress);
        let port = url::Url::parse(redirect_uri).ok().and_then(|url| url.port_or_known_default());
        port.filter(|_| is_loopback).map(|port| self.listen(port)).transpose()
    }

    /// `preferred`, unless another program has it.
    pub fn free_port(&self, preferred: u16) -> Result<u16> {
        let mut others = std::iter::repeat_with(random_port).take(20);
        let is_free = |port: &u16| self.listen(*port).is_ok();
        self.listen(preferred).map(|_| preferred).or_else(|taken| others.find(is_free).ok_or(taken))
    }

    fn listen(&self, number: u16) -> Result<Arc<Port>> {
        let mut ports = self.ports.lock();
        if let Some(port) = ports.get(&number).and_then(Weak::upgrade) {
            return Ok(port);
        }
        let listeners = bind(number).map_err(|cause| {
            let detail =
                format!("The sign-in has to come back on port {number}, which cannot be used: {cause}.");
            Error::new(Code::PortTaken, detail, "Close the program that has the port, and try again.")
        })?;
        let stop = tokio_util::sync::CancellationToken::new();
        for listener in &listeners {
            let router = Router::new().fallback(arrive).with_state(self.arrivals.clone());
            tokio::spawn(stop.clone().run_until_cancelled_owned(serve(Arc::downgrade(listener), router)));
        }
        let port = Arc::new(Port { _listeners: listeners, _stop: stop.drop_guard() });
        ports.insert(number, Arc::downgrade(&port));
        Ok(port)
    }
}

/// Both loopback addresses and never a wildcard. Browsers try `::1` first, so a stranger there would get the code.
fn bind(port: u16) -> io::Result<Vec<Arc<TcpListener>>> {
    let bind = |address: IpAddr| {
        let listener = std::net::TcpListener::bind((address, port))?;
        listener.set_nonblocking(true)?;
        TcpListener::from_std(listener).map(Arc::new)
    };
    let v4 = bind(Ipv4Addr::LOCALHOST.into())?;
    match bind(Ipv6Addr::LOCALHOST.into()) {
        Ok(v6) => Ok(vec![v4, v6]),
        Err(cause) if [ErrorKind::AddrInUse, ErrorKind::PermissionDenied].contains(&cause.kind()) => {
            Err(cause)
        }
        // This machine has no IPv6.
        Err(_) => Ok(vec![v4]),
    }
}

/// It holds the listener weakly, so that the port is free again the moment that it is dropped.
async fn serve(listener: Weak<TcpListener>, router: Router) {
    let accept = |context: &mut std::task::Context<'_>| {
        listener.upgrade().map_or(std::task::Poll::Pending, |it| it.poll_accept(context))
    };
    loop {
        match std::future::poll_fn(accept).await {
            Ok((stream, _)) => {
                let service = hyper_util::service::TowerToHyperService::new(router.clone());
                let http = hyper::server::conn::http1::Builder::new()
                    .keep_alive(false)
                    .serve_connection(hyper_util::rt::TokioIo::new(stream), service);
                tokio::spawn(tokio::time::timeout(std::time::Duration::from_secs(300), http));
            }
            Err(_) => tokio::time::sleep(std::time::Duration::from_millis(100)).await,
        }
    }
}

/// A stray request gets an error page and ends no sign-in.
async fn arrive(
    State(arrivals): State<mpsc::Sender<Arrival>>,
    headers: HeaderMap,
    uri: Uri,
) -> impl IntoResponse {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()?.parse::<ServerUrl>().ok());
    let (outcome, told) = oneshot::channel();
    if host.is_some_and(|host| host.is_loopback()) && uri.query().is_some() {
        drop(arrivals.send(Arrival { target: Secret::new(uri.to_string()), outcome }).await);
    } else {
        drop(outcome);
    }
    let (status, title, text) = match told.await {
        Ok(Ok(text)) => (StatusCode::OK, "Lanyard has your answer", text),
        Ok(Err(failure)) => (StatusCode::BAD_REQUEST, "Not signed in", failure.to_string()),
        Err(_) => {
            (StatusCode::NOT_FOUND, "Nothing here", "This address only receives sign-ins for Lanyard.".into())
        }
    };
    let page = format!(
        "<!doctype html><html lang=en><meta charset=utf-8><meta name=color-scheme content='light dark'><title>{title}</title>\
         <body style='font:16px/1.5 system-ui;max-width:32rem;margin:20vh auto;padding:0 1rem'><h1>{title}</h1><p>{}</p>",
        text.replace('&', "&amp;").replace('<', "&lt;")
    );
    let headers = [
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (status, headers, Html(page))
}
