//! HTTP clients, shared by all connections that have the same reach.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use lanyard_model::connection::Connection;
use lanyard_model::settings::Network;
use lanyard_model::{Code, Error, Fix, Result, Secret, VERSION, is_loopback, limits};
use parking_lot::Mutex;
use reqwest::{Certificate, Client, Proxy, redirect};
use url::Url;

use crate::guard::{self, GuardedResolver};
use crate::{Lookup, Range, Request, Response};

/// Open requests to one host through one client. A client has one HTTP/2 connection to a host, on which whatever
/// is past the server's limit waits without end, and RFC 9113 has that limit at 100 or more.
const STREAMS: usize = 80;
/// What HTTP/2 lets a server send on one stream that nobody reads.
const STREAM_WINDOW: u32 = 2 << 20;

/// Where one connection's requests may go, and whom they trust.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reach {
    pub range: Range,
    pub ca_pem: Option<String>,
}

pub struct Net {
    lookup: Lookup,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    /// The settings that the clients were made with.
    network: Network,
    clients: HashMap<(Reach, Route), Vec<Lane>>,
}

struct Lane {
    client: Client,
    /// By host. Each open request holds a copy.
    seats: HashMap<String, Seat>,
}

pub(crate) type Seat = Arc<()>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Route {
    /// Plain http on loopback, which spares loading the OS's trust roots.
    Plain,
    Direct,
    /// The proxy resolves names, so only names and literals can be judged.
    Proxied,
}

impl Reach {
    pub fn of(connection: &Connection) -> Self {
        Self {
            range: Range::of(&connection.url, connection.allow_private),
            ca_pem: connection.ca_pem.clone(),
        }
    }
}

impl Default for Net {
    fn default() -> Self {
        Self::with_lookup(guard::system_lookup())
    }
}

impl Net {
    pub fn with_lookup(lookup: Lookup) -> Self {
        Self { lookup, pool: Mutex::default() }
    }

    /// Returns once the headers have come. The caller bounds the time.
    pub async fn send(&self, network: &Network, reach: &Reach, request: Request) -> Result<Response> {
        reach.range.check(&request.url)?;
        let route = route(network, &request.url);
        let (client, seat) = self.client(network, reach, route, request.url.authority())?;
        let mut outgoing = reqwest::Request::new(request.method, request.url);
        *outgoing.headers_mut() = request.headers;
        *outgoing.body_mut() = request.body.map(Into::into);
        client.execute(outgoing).await.map(|response| Response::new(response, seat)).map_err(|cause| {
            let failure = failure(&cause, route == Route::Proxied);
            // A client reads the trust roots once, and the owner may be about to add one.
            if failure.fix == Some(Fix::TrustCa) {
                self.pool.lock().clients.remove(&(reach.clone(), route));
            }
            failure
        })
    }

    fn client(
        &self,
        network: &Network,
        reach: &Reach,
        route: Route,
        host: &str,
    ) -> Result<(Client, Option<Seat>)> {
        let mut pool = self.pool.lock();
        if pool.network != *network {
            *pool = Pool { network: network.clone(), clients: HashMap::new() };
        }
        let lanes = pool.clients.entry((reach.clone(), route)).or_default();
        let has_room =
            |lane: &Lane| lane.seats.get(host).is_none_or(|seat| Arc::strong_count(seat) <= STREAMS);
        let at = lanes.iter().position(has_room).unwrap_or(lanes.len());
        if at == lanes.len() {
            lanes.push(Lane { client: self.build(network, reach, route)?, seats: HashMap::new() });
        }
        let Lane { client, seats } = &mut lanes[at];
        // Plain http is HTTP/1.1, which has a connection for each request.
        let seat = (route != Route::Plain).then(|| {
            seats.get(host).cloned().unwrap_or_else(|| Arc::clone(seats.entry(host.into()).or_default()))
        });
        Ok((client.clone(), seat))
    }

    #[expect(clippy::disallowed_methods, reason = "this is the door")]
    fn build(&self, network: &Network, reach: &Reach, route: Route) -> Result<Client> {
        let builder = Client::builder()
            // Firewalls answer 403 to a request without one.
            .user_agent(format!("Lanyard/{VERSION}"))
            .redirect(redirect::Policy::none())
            .connect_timeout(limits::CONNECT_TIME)
            // Finds a connection that died while the machine slept, before a call has waited long on it.
            .http2_keep_alive_interval(Duration::from_secs(30))
            // Room for every stream, so that those of an agent which has stopped reading hold up no others.
            .http2_initial_stream_window_size(STREAM_WINDOW)
            .http2_initial_connection_window_size(STREAM_WINDOW * STREAMS as u32)
            .no_proxy();
        let builder = match network.proxy.as_ref().filter(|_| route == Route::Proxied) {
            Some(proxy) => builder.proxy(parse_proxy(proxy)?),
            None => {
                builder.dns_resolver(GuardedResolver { range: reach.range, lookup: Arc::clone(&self.lookup) })
            }
        };
        let builder = if route == Route::Plain {
            builder.tls_certs_only([])
        } else {
            // A file that has gone must not stop the servers that never needed it.
            let files = network.trust_root_files.iter().filter_map(|path| std::fs::read(path).ok());
            let roots = files.chain(reach.ca_pem.clone().map(String::into_bytes));
            builder.tls_certs_merge(roots.filter_map(|pem| certificates(&pem).ok()).flatten())
        };
        builder.build().map_err(|cause| {
            Error::invalid(format!("TLS could not be set up: {}.", root_cause(&cause)), "Check the CA files.")
        })
    }
}

/// Whether the text holds at least one certificate.
pub fn check_ca(pem: &str) -> Result<()> {
    match certificates(pem.as_bytes()) {
        Ok(certificates) if !certificates.is_empty() => Ok(()),
        _ => Err(Error::invalid(
            "The CA file holds no certificate in PEM form.",
            "Use a file that starts with -----BEGIN CERTIFICATE-----. `openssl x509 -inform der` converts one.",
        )),
    }
}

fn certificates(pem: &[u8]) -> reqwest::Result<Vec<Certificate>> {
    Certificate::from_pem_bundle(pem.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(pem))
}

pub fn check_proxy(proxy: &Secret) -> Result<()> {
    parse_proxy(proxy).map(drop)
}

fn parse_proxy(proxy: &Secret) -> Result<Proxy> {
    let is_http =
        proxy.expose().split_once("://").is_none_or(|(scheme, _)| ["http", "https"].contains(&scheme));
    Proxy::all(proxy.expose()).ok().filter(|_| is_http).ok_or_else(|| {
        Error::invalid(
            "The proxy is not an http or https URL.",
            "Set one like http://proxy.example:3128 in the settings.",
        )
    })
}

fn route(network: &Network, url: &Url) -> Route {
    if url.scheme() == "http" {
        return Route::Plain;
    }
    if network.proxy.is_none() || is_loopback(url) {
        return Route::Direct;
    }
    let no_proxy = network.no_proxy.clone().unwrap_or_default();
    // The matcher's own `*` does not cover IP addresses.
    let is_all_excluded = no_proxy.split(',').any(|entry| entry.trim() == "*");
    let matcher = Matcher::builder().all("http://proxy").no(no_proxy).build_lossy();
    let is_excluded =
        url.origin().ascii_serialization().parse().is_ok_and(|uri| matcher.intercept(&uri).is_none());
    if is_all_excluded || is_excluded { Route::Direct } else { Route::Proxied }
}

/// Names the host and never the URL, which may hold a key. `Unreachable` means that nothing was sent.
pub(crate) fn failure(error: &reqwest::Error, is_proxied: bool) -> Error {
    if let Some(refusal) = causes(error).find_map(|cause| cause.downcast_ref::<Error>()) {
        return refusal.clone();
    }
    let host = error.url().and_then(Url::host_str).unwrap_or("the server");
    let cause = if error.is_timeout() { "it did not answer in time".into() } else { root_cause(error) };
    if !error.is_connect() {
        return Error::new(
            Code::ServerFailed,
            format!("The connection to {host} broke: {cause}."),
            "Try again.",
        );
    }
    let through = if is_proxied { " through the proxy" } else { "" };
    let detail = format!("Could not reach {host}{through}: {cause}.");
    if cause.contains("CaUsedAsEndEntity") {
        let next = "The server shows a CA's certificate as its own. It needs one with CA:FALSE, which may be self-signed.";
        return Error::new(Code::Unreachable, detail, next);
    }
    if cause.contains("UnknownIssuer") {
        let next = "If it uses a private certificate authority, give that CA's file (--ca-file).";
        return Error::new(Code::Unreachable, detail, next).with_fix(Fix::TrustCa);
    }
    Error::new(Code::Unreachable, detail, "Check the address and the network, then try again.")
}

fn root_cause(error: &reqwest::Error) -> String {
    causes(error).last().map_or_else(|| "the cause is unknown".into(), ToString::to_string)
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(std::error::Error::source(error), |cause| cause.source())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proxy_is_used_except_for_loopback_and_the_exclusions() {
        for (no_proxy, url, is_proxied) in [
            ("", "https://a.example/", true),
            ("", "https://localhost/", false),
            ("", "https://[::1]/", false),
            ("*", "https://10.0.0.1/", false),
            ("b.example, .a.example", "https://mcp.a.example:8443/", false),
            ("a.example", "https://not-a.example/", true),
            ("10.0.0.0/8", "https://10.1.2.3/", false),
        ] {
            let proxy = Some(Secret::new("http://proxy.example"));
            let network = Network { proxy, no_proxy: Some(no_proxy.into()), ..Network::default() };
            assert_eq!(
                route(&network, &url.parse().unwrap()) == Route::Proxied,
                is_proxied,
                "{no_proxy} {url}"
            );
        }
    }
}
