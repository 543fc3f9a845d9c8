//! A `lanyard://` link, and the server's URL that it may carry. The input is the link.

use fastrand::Rng;
use lanyard_model::{DeepLink, ServerUrl};
use url::Url;

use crate::chance::{pick, usually, word};
use crate::common::{assert_can_be_stored, assert_fit_to_show, encoded, values};

const KEY: &str = "K3y0fTheOwner9x";

pub fn sample(rng: &mut Rng) -> String {
    let server = [
        usually(rng, &["https://", "", "http://", "<HTTPS://", "https://me:pw@", "file://"]),
        usually(rng, &["mcp.example", "localhost:8", "[::1]", "0x7f.1", "bücher.example.", "a.example:443"]),
        usually(rng, &["/mcp", "", "/s/Zm9vYmFyMTIzNDU2/", "/a/../"]),
        &word(rng).repeat(usually(rng, &[0, 1, 1, 900])),
        usually(rng, &["", "?key=abc123", "?tools=all&", "#top"]),
    ]
    .concat();
    let place =
        usually(rng, &["add", "add/", "oauth/callback", "oauth/callback/", "oauth", "add/x", "x@add"]);
    let server = if rng.bool() { encoded(&server) } else { server };
    let other = pick(rng, &["", "", "state=s&code=c&", "url=&", "URL=x&"]);
    format!(
        "{}{place}?{other}url={server}",
        usually(rng, &["lanyard://", "LANYARD://", "lanyard:", "https://"])
    )
}

pub fn check(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let carried = DeepLink::read(&format!("lanyard://add?url={}", encoded(&text)).parse().unwrap());
    assert!(matches!(carried, Ok(DeepLink::Add(url)) if url == text), "a link carries any text unchanged");

    let Ok(link) = Url::parse(&text) else { return false };
    let whole = link.as_str().split('#').next().unwrap();
    match (DeepLink::read(&link), place(whole).as_deref()) {
        (Ok(DeepLink::Callback(url)), Some("oauth/callback")) => assert_eq!(url.expose(), link.as_str()),
        (Ok(DeepLink::Add(url)), Some("add/")) => {
            assert_eq!(url, values(whole, "url").into_iter().next().unwrap_or_default());
            check_server_url(&url);
        }
        (Err(error), place) => {
            assert!(!matches!(place, Some("oauth/callback" | "add/")), "a known link is refused");
            assert_fit_to_show(&error);
            return false;
        }
        (Ok(_), place) => panic!("a link to {place:?} is followed as another"),
    }
    true
}

/// The host and the path, read without the `url` crate.
fn place(link: &str) -> Option<String> {
    let rest = link.strip_prefix("lanyard://")?.split('?').next()?;
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let host = authority.rsplit('@').next()?.split(':').next()?;
    Some(format!("{host}/{}", path.trim_end_matches('/')))
}

fn check_server_url(text: &str) {
    let url = match text.parse::<ServerUrl>() {
        Ok(url) => url,
        Err(error) => return assert_fit_to_show(&error),
    };
    let whole = url.expose();
    assert!(["https", "http"].contains(&whole.scheme()));
    assert_eq!((whole.username(), whole.password(), whole.fragment()), ("", None, None));
    let is_typed_plain = text.to_ascii_lowercase().contains("http:");
    assert!(whole.scheme() == "https" || is_typed_plain || url.is_loopback(), "plain http is never guessed");
    assert_can_be_stored(&url);

    let shown: Url = url.to_string().parse().unwrap();
    assert_eq!(shown.origin(), whole.origin(), "the owner is shown the server that is dialled");

    let mut keyed = whole.clone();
    keyed.path_segments_mut().unwrap().push(KEY);
    keyed.query_pairs_mut().append_pair("k", KEY);
    if let Ok(keyed) = keyed.as_str().parse::<ServerUrl>()
        && !url.to_string().contains(KEY)
    {
        assert!(!format!("{keyed} {keyed:?}").contains(KEY), "a key in the path or the query is hidden");
        assert!(!keyed.hide_in(KEY).contains(KEY));
    }
}
