//! Blanking any echo of a credential. It works on whole messages, so no chunk's edge can split one.

use std::borrow::Cow;
use std::sync::LazyLock;

use lanyard_mcp::quoted;
use lanyard_model::Secret;
use memchr::memmem::Finder;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

const BLANK: &str = "[blanked by Lanyard]";
/// Anything shorter would match ordinary text.
const SHORTEST: usize = 8;

#[derive(Default)]
pub struct Blanker {
    /// Each as it is, and percent-encoded.
    spellings: Vec<Secret>,
    /// Each secret's longest run of letters and digits, which no usual encoding changes.
    anchors: Vec<Finder<'static>>,
}

impl Blanker {
    pub fn new<'a>(secrets: impl Iterator<Item = &'a str>) -> Self {
        let mut blanker = Self::default();
        for secret in secrets.filter(|secret| secret.len() >= SHORTEST) {
            let runs = secret.split(|c: char| !c.is_ascii_alphanumeric());
            blanker
                .anchors
                .push(Finder::new(runs.max_by_key(|run| run.len()).unwrap_or_default()).into_owned());
            const UNRESERVED: &percent_encoding::AsciiSet =
                &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
            blanker.spellings.extend([
                Secret::new(secret),
                Secret::new(utf8_percent_encode(secret, UNRESERVED).to_string()),
            ]);
        }
        blanker.spellings.dedup();
        blanker
    }

    pub fn blank(&self, text: String) -> String {
        let is_suspect = self.anchors.iter().any(|anchor| anchor.find(text.as_bytes()).is_some())
            || (!self.anchors.is_empty() && has_escaped_letter(&text));
        if !is_suspect {
            return text;
        }
        // Inside JSON strings first, however they are escaped, and then wherever else it stands.
        let text = self.in_strings(&text);
        self.replace(&text).into_owned()
    }

    fn replace<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let present = self.spellings.iter().map(Secret::expose).filter(|secret| text.contains(secret));
        present.fold(text.into(), |text, secret| text.replace(secret, BLANK).into())
    }

    /// A result's text is often JSON itself, so strings within strings are looked into as well.
    fn in_strings(&self, mut rest: &str) -> String {
        let mut blanked = String::with_capacity(rest.len());
        while let Some(start) = rest.find('"') {
            let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
            let Some(Ok(plain)) = strings.next() else { break };
            let end = start + strings.byte_offset();
            let inner = if plain.contains('\\') { self.in_strings(&plain) } else { plain.clone() };
            let inner = self.replace(&inner);
            blanked.push_str(&rest[..start]);
            blanked.push_str(&if inner == plain {
                Cow::from(&rest[start..end])
            } else {
                quoted(&inner).into()
            });
            rest = &rest[end..];
        }
        blanked + rest
    }
}

/// No usual writer escapes a letter or a digit, and one that does would hide an anchor.
fn has_escaped_letter(text: &str) -> bool {
    static ESCAPE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(b"\\u00"));
    ESCAPE.find_iter(text.as_bytes()).any(|at| {
        text.get(at + 4..at + 6)
            .and_then(|hex| u8::from_str_radix(hex, 16).ok())
            .is_some_and(|b| b.is_ascii_alphanumeric())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_is_blanked_however_it_is_escaped() {
        let blanker = Blanker::new(["tok/EN+123456=", "short"].into_iter());
        for echo in [
            "tok/EN+123456=",
            r"tok\/EN\u002B123456\u003d",
            r"tok/EN+\u003123456=",
            "tok%2FEN%2B123456%3D",
            r#"{\"t\":\"tok\\/EN+123456=\"}"#,
        ] {
            let blanked = blanker.blank(format!(r#"{{"n":1.0,"a":"\u00e9 short","text":"Bearer {echo}"}}"#));
            assert!(blanked.starts_with(r#"{"n":1.0,"a":"\u00e9 short","text":"Bearer "#), "{blanked}");
            assert!(blanked.contains(BLANK) && !blanked.contains("23456"), "{blanked}");
            serde_json::from_str::<serde_json::Value>(&blanked).unwrap();
        }
        assert_eq!(blanker.blank("<p>\"bad tok/EN+123456=".into()), format!("<p>\"bad {BLANK}"));
    }
}
