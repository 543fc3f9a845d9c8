//! `WWW-Authenticate`, as servers really write it. Parsers that hold to the grammar refuse single quotes,
//! unquoted URLs and a missing scheme, all of which are in use.

use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;
use lanyard_model::sign_in::Challenge;
use url::Url;

/// Absent when there is no such header. One that cannot be read gives an empty challenge.
pub fn read(headers: &HeaderMap, request_url: &Url) -> Option<Challenge> {
    // AWS API Gateway renames the header.
    let name = [WWW_AUTHENTICATE.as_str(), "x-amzn-remapped-www-authenticate"];
    let name = name.into_iter().find(|name| headers.contains_key(*name))?;
    let mut challenge = Challenge::default();
    for value in headers.get_all(name) {
        let value = String::from_utf8_lossy(value.as_bytes());
        let mut is_bearer = true;
        for (name, value) in (Parts { rest: &value }) {
            match (name.to_ascii_lowercase().as_str(), value) {
                ("resource_metadata" | "resource_metadata_uri" | "", Some(url)) => {
                    let url = request_url.join(&url).ok().filter(|_| !url.is_empty());
                    challenge.resource_metadata.extend(url.map(String::from));
                }
                ("scope", Some(scopes)) if is_bearer => challenge.scopes = split_scopes(&scopes),
                ("error", Some(error)) if is_bearer => challenge.error = Some(error),
                (scheme, None) => {
                    is_bearer = !["basic", "digest", "dpop", "negotiate", "ntlm"].contains(&scheme)
                }
                _ => {}
            }
        }
    }
    challenge.resource_metadata.truncate(8);
    Some(challenge)
}

pub fn split_scopes(scopes: &str) -> Vec<String> {
    scopes.split([' ', ',']).filter(|scope| !scope.is_empty()).map(Into::into).collect()
}

/// Yields `(scheme, None)`, `(name, Some(value))`, and `("", Some(url))` for a bare URL.
struct Parts<'a> {
    rest: &'a str,
}

impl<'a> Parts<'a> {
    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        taken
    }

    fn value(&mut self) -> String {
        let mut chars = self.rest.chars();
        let Some(quote @ ('"' | '\'')) = chars.next() else {
            return self.take_until(is_separator).into();
        };
        let mut value = String::new();
        while let Some(c) = chars.next().filter(|c| *c != quote) {
            value.extend(if c == '\\' { chars.next() } else { Some(c) });
        }
        self.rest = chars.as_str();
        value
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = (&'a str, Option<String>);

    fn next(&mut self) -> Option<Self::Item> {
        self.rest = self.rest.trim_start_matches(|c| is_separator(c) || c == '=');
        if self.rest.is_empty() {
            return None;
        }
        let unquoted = self.rest.trim_start_matches(['"', '\'']);
        if unquoted.starts_with("https://") || unquoted.starts_with("http://") {
            return Some(("", Some(self.value())));
        }
        let name = self.take_until(|c| is_separator(c) || c == '=');
        let Some(value) = self.rest.trim_start().strip_prefix('=') else { return Some((name, None)) };
        self.rest = value.trim_start();
        Some((name, Some(self.value())))
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ',' || c == ';'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(values: &[&str]) -> Challenge {
        let headers = values.iter().map(|value| (WWW_AUTHENTICATE, value.parse().unwrap())).collect();
        read(&headers, &"https://a.example/v1/mcp".parse().unwrap()).unwrap()
    }

    #[test]
    fn the_metadata_is_found_however_it_is_spelled() {
        for values in [
            &[r#"Bearer resource_metadata="https://a.example/m""#][..],
            &["bearer realm = 'x' , Resource_Metadata = 'https://a.example/m'"],
            &["Bearer resource_metadata=https://a.example/m, error=invalid_token"],
            &[r#"Bearer resource_metadata="/m""#],
            &["https://a.example/m"],
            &[r#"Basic realm="x""#, r#"Negotiate abc==, Bearer resource_metadata="/m""#],
            &[r#"Bearer error_description="see \"resource_metadata=/x\"", resource_metadata="/m""#],
        ] {
            assert_eq!(parse(values).resource_metadata, ["https://a.example/m"], "{values:?}");
        }
    }

    #[test]
    fn only_the_bearer_challenge_gives_scopes() {
        let challenge = parse(&[r#"Bearer error="insufficient_scope", scope="a b", DPoP scope="c""#]);
        assert_eq!(
            (challenge.error.unwrap().as_str(), challenge.scopes),
            ("insufficient_scope", vec!["a".into(), "b".into()])
        );
        assert_eq!(parse(&["=\"'\\"]), Challenge::default());
    }
}
