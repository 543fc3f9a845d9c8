//! The address guard. A name is judged by what it resolves to, and the connection goes to that address.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;
use lanyard_model::{Code, Error, Fix, Result, ServerUrl, is_localhost, is_loopback, shown_url};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// Resolves a name. Tests bring their own.
pub type Lookup =
    Arc<dyn Fn(String) -> Pin<Box<dyn Future<Output = std::io::Result<Vec<IpAddr>>> + Send>> + Send + Sync>;

/// How far a connection's requests may reach. Each takes in the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Range {
    Public,
    /// The owner allowed private addresses.
    Private,
    /// The owner allowed them, and the typed URL is itself loopback.
    Loopback,
}

pub(crate) struct GuardedResolver {
    pub range: Range,
    pub lookup: Lookup,
}

/// Link-local, metadata services, multicast and other addresses that no server has.
static NEVER: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    nets(
        "0.0.0.0/8 169.254.0.0/16 100.100.100.200/32 168.63.129.16/32 192.0.0.0/24 224.0.0.0/3 \
          ::/96 fe80::/10 ff00::/8 fd00:ec2::254/128 fd20:ce::254/128 2001::/32",
    )
});

/// `198.18.0.0/15` is left out: some VPN clients answer every name from it.
static PRIVATE: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    nets(
        "10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.168.0.0/16 192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 \
          fc00::/7 fec0::/10 64:ff9b:1::/48 100::/64 2001:db8::/32",
    )
});

impl Range {
    pub fn of(url: &ServerUrl, allow_private: bool) -> Self {
        match (allow_private, url.is_loopback()) {
            (false, _) => Self::Public,
            (true, false) => Self::Private,
            (true, true) => Self::Loopback,
        }
    }

    /// All that can be judged before resolving.
    pub fn check(self, url: &Url) -> Result<()> {
        let shown = || shown_url(url);
        let literal = match url.host() {
            Some(Host::Ipv4(address)) => Some(IpAddr::V4(address)),
            Some(Host::Ipv6(address)) => Some(IpAddr::V6(address)),
            Some(Host::Domain(name)) if is_localhost(name) => Some(Ipv4Addr::LOCALHOST.into()),
            _ => None,
        };
        if !(url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))) {
            let next = "Use the server's https address. If the server gave this one, its operator has to correct it.";
            return Err(Error::new(
                Code::AddressRefused,
                format!("{} is not an https address.", shown()),
                next,
            ));
        }
        if !url.username().is_empty() || url.password().is_some() {
            let detail = format!("{} has a user name or a password in it.", shown());
            return Err(Error::new(Code::AddressRefused, detail, "The server's operator has to correct it."));
        }
        // An IP address in place of a name is the owner's choice, even when it is a public one.
        literal.map_or(Ok(()), |address| {
            let needed = needed_for(address).map(|range| range.max(Self::Private));
            if needed.is_some_and(|needed| needed <= self) {
                Ok(())
            } else {
                Err(self.refusal(&shown(), needed))
            }
        })
    }

    /// The addresses that may be dialled.
    fn admit(self, name: &str, addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>> {
        // Plain http is admitted by this name, so it must not resolve to another machine.
        let fits = |address: &IpAddr| !is_localhost(name) || address.to_canonical().is_loopback();
        let (admitted, refused): (Vec<_>, Vec<_>) = addresses
            .into_iter()
            .filter(fits)
            .partition(|it| needed_for(*it).is_some_and(|needed| needed <= self));
        match refused.first() {
            Some(address) if admitted.is_empty() => {
                let mut refusal =
                    self.refusal(&format!("{name} resolves to {address}, which"), needed_for(*address));
                refusal.fix.take_if(|_| needed_for(*address) != Some(Self::Private));
                Err(refusal)
            }
            _ => Ok(admitted),
        }
    }

    fn refusal(self, subject: &str, needed: Option<Self>) -> Error {
        let refused = |what, next| Error::new(Code::AddressRefused, format!("{subject} is {what}."), next);
        let allow =
            "If you trust this server, allow private addresses for this connection (--allow-private).";
        match (needed, self) {
            (None, _) => refused("a link-local or reserved address", "Lanyard never connects to those."),
            (Some(Self::Loopback), Self::Public) => {
                refused("on this machine", allow).with_fix(Fix::AllowPrivate)
            }
            (Some(Self::Loopback), _) => refused(
                "on this machine",
                "That is allowed only when the connection's own URL is on localhost.",
            ),
            (Some(_), _) => refused("a private or bare IP address", allow).with_fix(Fix::AllowPrivate),
        }
    }
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (range, lookup) = (self.range, Arc::clone(&self.lookup));
        Box::pin(async move {
            let admitted = range.admit(name.as_str(), lookup(name.as_str().into()).await?)?;
            Ok(Box::new(admitted.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

pub(crate) fn system_lookup() -> Lookup {
    Arc::new(|name| {
        Box::pin(async { Ok(tokio::net::lookup_host((name, 0)).await?.map(|it| it.ip()).collect()) })
    })
}

/// The least range that admits an address. None does, for some.
fn needed_for(address: IpAddr) -> Option<Range> {
    let address = match address.to_canonical() {
        // NAT64 and 6to4 carry an IPv4 address, which is where the packets end up.
        IpAddr::V6(v6) => match v6.segments() {
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into()
            }
            _ => v6.into(),
        },
        v4 => v4,
    };
    let is_in = |nets: &[IpNet]| nets.iter().any(|net| net.contains(&address));
    if address.is_loopback() {
        Some(Range::Loopback)
    } else if is_in(&NEVER) {
        None
    } else if is_in(&PRIVATE) {
        Some(Range::Private)
    } else {
        Some(Range::Public)
    }
}

fn nets(list: &str) -> Vec<IpNet> {
    list.split_whitespace().map(|net| net.parse().expect("the lists above are well formed")).collect()
}

#[cfg(test)]
mod tests {
    use super::Range::{Loopback, Private, Public};
    use super::*;

    /// The least range that admits it, and every wider one must too.
    fn least(mut admits: impl FnMut(Range) -> bool) -> Option<Range> {
        let admitting: Vec<_> =
            [Public, Private, Loopback].into_iter().filter(|range| admits(*range)).collect();
        assert!(admitting.last().is_none_or(|widest| *widest == Loopback));
        admitting.first().copied()
    }

    #[test]
    fn a_url_is_judged_before_it_is_resolved() {
        for (url, needed) in [
            ("https://mcp.example/", Some(Public)),
            ("https://93.184.216.34/", Some(Private)),
            ("https://198.18.0.7/", Some(Private)),
            ("https://[fd00::1]/", Some(Private)),
            ("https://LOCALHOST./", Some(Loopback)),
            ("http://app.localhost/", Some(Loopback)),
            ("http://0x7f.1/", Some(Loopback)),
            ("https://[::ffff:127.0.0.1]/", Some(Loopback)),
            ("http://mcp.example/", None),
            ("http://10.0.0.1/", None),
            ("https://169.254.169.254/", None),
            ("https://2852039166/", None),
            ("https://[fe80::1]/", None),
            ("https://0.0.0.0/", None),
            ("https://me@mcp.example/", None),
            ("file:///etc/passwd", None),
        ] {
            assert_eq!(least(|range| range.check(&url.parse().unwrap()).is_ok()), needed, "{url}");
        }
    }

    #[test]
    fn a_name_is_judged_by_what_it_resolves_to() {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let resolve = |range, answers: &str| {
            let answers: Vec<IpAddr> = answers.split(' ').map(|address| address.parse().unwrap()).collect();
            let lookup: Lookup = Arc::new(move |_| Box::pin(std::future::ready(Ok(answers.clone()))));
            let resolved =
                runtime.block_on(GuardedResolver { range, lookup }.resolve("a.example".parse().unwrap()));
            resolved.ok().map(|addresses| addresses.map(|it| it.ip().to_string()).collect::<Vec<_>>())
        };
        for (answer, needed) in [
            ("93.184.216.34", Some(Public)),
            ("198.18.0.7", Some(Public)),
            ("2606:2800::1", Some(Public)),
            ("10.1.2.3", Some(Private)),
            ("100.64.0.9", Some(Private)),
            ("::ffff:192.168.1.1", Some(Private)),
            ("64:ff9b::a00:1", Some(Private)),
            ("127.0.0.9", Some(Loopback)),
            ("::1", Some(Loopback)),
            ("169.254.169.254", None),
            ("2002:a9fe:a9fe::", None),
            ("fd00:ec2::254", None),
            ("::", None),
        ] {
            assert_eq!(least(|range| resolve(range, answer).is_some()), needed, "{answer}");
        }
        assert_eq!(resolve(Public, "10.0.0.1 93.184.216.34").unwrap(), ["93.184.216.34"]);
    }
}
