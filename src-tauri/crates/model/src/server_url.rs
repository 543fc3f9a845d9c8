use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use url::{Host, Url};

use crate::{Error, Result};

const HIDDEN: &str = "***";

/// An MCP server's URL. Its path and query may hold a key, so it prints with those parts hidden.
#[derive(Clone, PartialEq)]
pub struct ServerUrl(Url);

impl ServerUrl {
    pub fn expose(&self) -> &Url {
        &self.0
    }

    /// With the port, where it is not the scheme's own.
    pub fn host(&self) -> &str {
        &self.0[url::Position::BeforeHost..url::Position::AfterPort]
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.0)
    }

    /// The parts of the path and query that look like keys.
    pub fn secret_parts(&self) -> impl Iterator<Item = &str> {
        let pairs = self.0.query().into_iter().flat_map(|query| query.split('&'));
        let values = pairs.filter_map(|pair| secret_value(pair).map(|(_, value)| value));
        self.0.path().split('/').filter(|segment| looks_like_key(segment)).chain(values)
    }

    /// Those that are surely keys. The others may be ids that a tool's results need, such as a project's.
    pub fn sure_keys(&self) -> impl Iterator<Item = &str> {
        let is_plain_value =
            |part: &str| self.0.query_pairs().any(|(name, value)| value == part && !names_key(&name));
        self.secret_parts().filter(move |part| !is_plain_value(part))
    }

    /// `text` with this URL's secret parts hidden, for a server's words that may repeat them.
    pub fn hide_in(&self, text: &str) -> String {
        let parts = self.secret_parts().filter(|part| part.len() >= 6);
        parts.fold(text.to_owned(), |text, part| text.replace(part, HIDDEN))
    }
}

/// Whether a URL names this machine, as written. Other names may resolve to it too.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => is_localhost(name),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

pub fn is_localhost(name: &str) -> bool {
    name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
}

/// Any URL, without its user name, password and fragment, and with whatever looks like a key hidden.
pub fn shown_url(url: &Url) -> String {
    let path = url.path().split('/').map(|segment| if looks_like_key(segment) { HIDDEN } else { segment });
    let address = &url[url::Position::BeforeHost..url::Position::AfterPort];
    let mut shown = format!("{}://{address}{}", url.scheme(), path.collect::<Vec<_>>().join("/"));
    for (n, pair) in url.query().into_iter().flat_map(|query| query.split('&')).enumerate() {
        shown.push(if n == 0 { '?' } else { '&' });
        match secret_value(pair) {
            Some((name, _)) => shown.extend([name, HIDDEN]),
            None => shown.push_str(pair),
        }
    }
    shown
}

fn looks_like_key(segment: &str) -> bool {
    let is_well_known = segment.starts_with("oauth-") || segment.starts_with("openid-");
    let is_wordy = segment.bytes().all(|b| b.is_ascii_lowercase() || b"-_.".contains(&b));
    !is_well_known && segment.len() >= if is_wordy { 20 } else { 12 }
}

/// Splits `name=` from a value that is long, or whose name says that it is a key.
fn secret_value(pair: &str) -> Option<(&str, &str)> {
    let (name, value) = pair.split_at(pair.find('=').map_or(0, |at| at + 1));
    (!value.is_empty() && (names_key(name) || value.len() >= 10)).then_some((name, value))
}

fn names_key(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["key", "token", "secret", "auth", "pass", "sig"].iter().any(|word| name.contains(word))
}

impl FromStr for ServerUrl {
    type Err = Error;

    /// Takes a URL as people paste it: with spaces, quotes or brackets around it, or with no scheme.
    fn from_str(text: &str) -> Result<Self> {
        let invalid = |cause: &str| {
            let next = "Paste the server's MCP address, such as https://mcp.example.com/mcp.";
            Error::invalid(format!("That is not a server's URL: {cause}."), next)
        };
        let is_wrapping = |c: char| c.is_whitespace() || "\"'`<>“”‘’\u{FEFF}\u{200B}".contains(c);
        let text = text.trim_matches(is_wrapping);
        let check_length = |text: &str| match text.len() {
            ..=8192 => Ok(()),
            _ => Err(invalid("it is longer than 8,192 characters")),
        };
        check_length(text)?;
        if text.contains(char::is_whitespace) {
            return Err(invalid("it has a space or a line break in it"));
        }
        let has_scheme = text.split_once("://").is_some_and(|(start, _)| !start.contains(['/', '?']));
        let parsed = if has_scheme { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
        let mut url = Self(parsed.map_err(|cause| invalid(&cause.to_string()))?);
        if !["https", "http"].contains(&url.0.scheme()) {
            return Err(invalid("it does not start with https://"));
        }
        if !url.0.username().is_empty() || url.0.password().is_some() {
            return Err(Error::invalid(
                "The URL has a user name or a password in it.",
                "Take them out, and give the credential as a token or a header.",
            ));
        }
        if !has_scheme && url.is_loopback() {
            url.0.set_scheme("http").map_err(|()| invalid("its scheme cannot be set"))?;
        }
        url.0.set_fragment(None);
        // The vault reads it back through here, as it is now: escaped, and with no fragment after it.
        check_length(url.0.as_str())?;
        if url.0.as_str().ends_with(is_wrapping) {
            return Err(invalid("it ends in a quotation mark"));
        }
        Ok(url)
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shown_url(&self.0))
    }
}

impl fmt::Debug for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Whole, for the vault. Replies carry the `Display` form.
impl Serialize for ServerUrl {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.as_str())
    }
}

impl<'de> Deserialize<'de> for ServerUrl {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_read_as_people_paste_it() -> Result<()> {
        for pasted in [" https://a.example/mcp\n", "\"https://A.example/mcp#x\"", "<a.example/mcp>"] {
            assert_eq!(pasted.parse::<ServerUrl>()?.expose().as_str(), "https://a.example/mcp");
        }
        assert_eq!("localhost:8/mcp".parse::<ServerUrl>()?.expose().as_str(), "http://localhost:8/mcp");
        for bad in ["", "ftp://a.example", "https://me:pw@a.example", "a b", "javascript:alert(1)"] {
            assert!(bad.parse::<ServerUrl>().is_err(), "{bad}");
        }
        Ok(())
    }

    #[test]
    fn a_url_that_would_not_read_back_is_refused() {
        for bad in [&format!("https://a.example/{}", "é".repeat(2000)), "https://a.example/mcp'#top"] {
            assert!(bad.parse::<ServerUrl>().is_err(), "{bad}");
        }
    }

    #[test]
    fn keys_in_a_url_are_never_shown() -> Result<()> {
        let url: ServerUrl = "https://a.example/s/Zm9vYmFyMTIzNDU2/mcp?tools=all&key=abc123".parse()?;
        assert_eq!(format!("{url:?}"), "https://a.example/s/***/mcp?tools=all&key=***");
        assert_eq!(url.hide_in("no Zm9vYmFyMTIzNDU2 or abc123"), "no *** or ***");
        Ok(())
    }
}
