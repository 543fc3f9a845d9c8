//! Looking for a metadata document at several addresses in turn.

use lanyard_model::{Code, Error, Result, StepKind, StepOutcome, shown_url};
use lanyard_net::{Fetcher, Request};
use serde_json::{Map, Value};
use url::Url;

/// The first document that `read` accepts. `read` gives `None` for one that lacks the required fields, and an
/// error for one that fails a check. Absent means that every address clearly has none: an outage or a failed
/// check is an error, so that no caller falls back on a guess.
pub async fn find<T>(
    fetcher: &impl Fetcher,
    kind: StepKind,
    mut candidates: Vec<Url>,
    read: impl Fn(Map<String, Value>) -> Result<Option<(T, String)>>,
) -> Result<Option<T>> {
    let (mut invalid, mut outage) = (None, None);
    while !candidates.is_empty() {
        let url = candidates.remove(0);
        candidates.retain(|other| *other != url);
        let fetched = match fetcher.fetch(kind, None, Request::get(url.clone())).await {
            Ok(fetched) => fetched,
            Err(failure) => {
                let is_miss = failure.code == Code::LimitExceeded;
                fetcher.note(
                    kind,
                    if is_miss { StepOutcome::Miss } else { StepOutcome::Failed },
                    failure.detail.clone(),
                );
                // A host that does not answer would take as long again for each of its other addresses.
                candidates.retain(|other| other.origin() != url.origin() || failure.code != Code::TimedOut);
                outage = outage.or(Some(failure).filter(|_| !is_miss));
                continue;
            }
        };
        match fetched.json().filter(|_| fetched.status == 200).map(&read) {
            Some(Ok(Some((found, summary)))) => {
                fetcher.note(kind, StepOutcome::Ok, format!("{}: {summary}", fetched.status));
                return Ok(Some(found));
            }
            Some(Err(failure)) => {
                fetcher.note(kind, StepOutcome::Failed, failure.detail.clone());
                invalid = invalid.or(Some(failure));
            }
            _ if fetched.is_outage() => {
                fetcher.note(kind, StepOutcome::Failed, fetched.describe());
                let detail = format!("{} answered {}.", shown_url(&url), fetched.describe());
                outage = outage.or(Some(Error::new(Code::ServerFailed, detail, fetched.when_to_retry())));
            }
            _ => fetcher.note(kind, StepOutcome::Miss, fetched.describe()),
        }
    }
    invalid.or(outage).map_or(Ok(None), Err)
}

/// `path` on the origin of `url`.
pub fn at_origin(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

/// Null and the empty string mean absent.
pub fn text<'a>(document: &'a Map<String, Value>, key: &str) -> Option<&'a str> {
    document.get(key)?.as_str().filter(|text| !text.is_empty())
}

/// A list of strings, or one string where a list belongs.
pub fn texts<'a>(document: &'a Map<String, Value>, key: &str) -> Vec<&'a str> {
    let values = document
        .get(key)
        .map_or(&[][..], |value| value.as_array().map_or(std::slice::from_ref(value), |it| it));
    values.iter().filter_map(Value::as_str).filter(|text| !text.is_empty()).collect()
}

/// A count of seconds, written as a number or as a string. Zero means unknown.
pub fn seconds(value: Option<&Value>) -> Option<std::time::Duration> {
    let seconds = value?.as_f64().or_else(|| value?.as_str()?.trim().parse().ok())?;
    std::time::Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero())
}

/// An endpoint that the server or the owner named.
pub fn endpoint(text: &str) -> Result<Url> {
    Url::parse(text.trim()).map_err(|cause| {
        let detail = format!("\"{}\" is not a URL: {cause}.", lanyard_model::excerpt(text));
        Error::new(
            Code::DiscoveryFailed,
            detail,
            "Correct it if you entered it. Otherwise tell the server's operator.",
        )
    })
}
