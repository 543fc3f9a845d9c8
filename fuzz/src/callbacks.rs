//! What comes back from a sign-in, and the challenge that begins one. The input is read as both.

use fastrand::Rng;
use http::header::{HeaderValue, WWW_AUTHENTICATE};
use lanyard_model::Timestamp;
use lanyard_model::sign_in::{Challenge, Consent};
use lanyard_oauth::challenge;
use lanyard_oauth::consent::Answer;
use serde_json::json;
use url::Url;

use crate::chance::{several, usually, word};
use crate::common::{assert_fit_to_show, encoded, values};

const STATE: &str = "St4te_-x";
const ISSUER: &str = "https://id.example/acme/v2";
const ANY_TENANT: &str = "https://id.example/{tenantid}/v2";
const EXPIRY: Timestamp = Timestamp(1000);

pub fn sample(rng: &mut Rng) -> String {
    if rng.u8(..8) == 0 {
        let names = ["resource_metadata", "scope", "error", "realm", "DPoP scope"];
        let pair = |rng: &mut Rng| format!("{}=\"{}\"", usually(rng, &names), word(rng));
        return format!("Bearer {}", several(rng, ", ", pair));
    }
    let issuers = [
        ISSUER,
        "",
        "https://id.example/acme/v2/",
        "https://ID.example/acme/v2",
        "https://id.example/other/v2",
        "https://id.example//v2",
        "https://id.example/a/b/v2",
        "https://id.example.other.example/acme/v2",
        "http://id.example/acme/v2",
    ];
    let mut pairs = vec![
        format!("state={}", usually(rng, &[STATE, "%53t4te_-x", "st4te_-x", "St4te_-", "St4te_-x+", ""])),
        format!("{}={}", usually(rng, &["iss", "i%73s", "ISS", "x"]), encoded(usually(rng, &issuers))),
        format!("{}={}", usually(rng, &["code", "error", "Code"]), encoded(&word(rng))),
        usually(rng, &["", "state=other", "iss=x", "code=", "error=access_denied", "error_description=%1b"])
            .into(),
    ];
    rng.shuffle(&mut pairs);
    let start = usually(rng, &["lanyard://oauth/callback", "/callback", " <http://localhost:8/callback"]);
    format!("{start}?{}{}", pairs.join("&"), usually(rng, &["", "#_=_", "#&state=other", ">\n"]))
}

pub fn check(input: &[u8]) -> bool {
    check_challenge(input);
    let text = String::from_utf8_lossy(input);
    let url = text.trim().trim_matches(['"', '\'', '<', '>']);
    let answer = match Answer::parse(&text) {
        Ok(answer) => answer,
        Err(error) => {
            assert_fit_to_show(&error);
            return false;
        }
    };
    let only = |name| {
        let mut all = values(url, name);
        all.dedup();
        assert!(all.len() < 2, "{name} is given in two ways");
        all.pop()
    };
    let (state, iss, error) = (only("state"), only("iss"), only("error"));
    let code = only("code").filter(|code| !code.is_empty());

    for (expected, is_required) in
        [(Some(ISSUER), true), (Some(ISSUER), false), (Some(ANY_TENANT), true), (None, false)]
    {
        let consent = consent(expected, is_required);
        assert_eq!(answer.is_for(&consent), state.as_deref() == Some(STATE));
        assert!(answer.code(&consent, EXPIRY).is_err(), "a late answer gives no code");
        let is_from_issuer = iss.as_ref().map_or(!is_required, |iss| is_issuer(expected, iss));
        match answer.code(&consent, Timestamp(0)) {
            Ok(given) => {
                assert!(is_from_issuer && error.is_none(), "{iss:?} is taken for {expected:?}");
                assert_eq!(Some(given.expose()), code.as_deref());
            }
            Err(refusal) => {
                assert!(!is_from_issuer || error.is_some() || code.is_none(), "{refusal}");
                assert_fit_to_show(&refusal);
                // The same refusal without them shows that it repeats nothing of them.
                let mut bare = vec![("iss", &iss)];
                let description = only("error_description");
                if is_from_issuer {
                    bare.extend([("error", &error), ("error_description", &description)]);
                }
                let pairs =
                    bare.iter().filter_map(|(name, it)| Some(format!("&{name}={}", encoded(it.as_ref()?))));
                let bare = Answer::parse(&format!("?state={}", String::from_iter(pairs))).unwrap();
                assert_eq!(bare.code(&consent, Timestamp(0)), Err(refusal));
            }
        }
    }
    state.as_deref() == Some(STATE)
}

fn is_issuer(expected: Option<&str>, iss: &str) -> bool {
    match (expected, &iss.split('/').collect::<Vec<_>>()[..]) {
        (Some(ANY_TENANT), ["https:", "", "id.example", tenant, "v2"]) => {
            !tenant.is_empty() && tenant.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        }
        (Some(ANY_TENANT), _) => false,
        (Some(exact), _) => iss == exact,
        (None, _) => Url::parse(iss)
            .is_ok_and(|it| (it.scheme(), it.host_str(), it.port()) == ("https", Some("id.example"), None)),
    }
}

fn consent(expected_iss: Option<&str>, iss_required: bool) -> Consent {
    let endpoints =
        json!({"authorization": "https://id.example/authorize", "token": "https://id.example/token"});
    let client =
        json!({"id": "c", "auth_method": "none", "redirect_uri": "", "source": "registered", "scopes": []});
    serde_json::from_value(json!({
        "state": STATE,
        "verifier": "v",
        "link": "",
        "terms": {"issuer": ISSUER, "endpoints": endpoints, "client": client, "scopes": []},
        "expected_iss": expected_iss,
        "iss_required": iss_required,
        "expires_at": EXPIRY,
    }))
    .unwrap()
}

fn check_challenge(input: &[u8]) {
    let read = |header: &[u8]| {
        let headers = [(WWW_AUTHENTICATE, HeaderValue::from_bytes(header).ok()?)].into_iter().collect();
        Some(challenge::read(&headers, &"https://mcp.example/mcp".parse().unwrap()).unwrap())
    };
    let Some(found) = read(input) else { return };
    assert!(found.resource_metadata.len() <= 8);
    assert!(found.resource_metadata.iter().all(|url| Url::parse(url).is_ok()));
    assert!(found.scopes.iter().all(|scope| !scope.is_empty() && !scope.contains(' ')));

    // Whatever is in quotes is a value, and never a parameter or a scheme.
    let text = String::from_utf8_lossy(input);
    let quoted = format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
    let header =
        format!(r#"Basic realm={quoted}, Bearer error={quoted}, scope="a b", resource_metadata="/m""#);
    let meant = Challenge {
        resource_metadata: vec!["https://mcp.example/m".into()],
        scopes: vec!["a".into(), "b".into()],
        error: Some(text.into()),
    };
    assert_eq!(read(header.as_bytes()), Some(meant));
}
