//! Properties and readings that several parsers share.

use std::fmt::Debug;

use lanyard_model::{Error, inert};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The vault keeps values as JSON, and reads them back through the same checks.
#[track_caller]
pub fn assert_can_be_stored<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let stored = serde_json::to_string(value).unwrap();
    assert_eq!(serde_json::from_str::<T>(&stored).as_ref().ok(), Some(value), "{stored}");
}

/// Whatever of the input an error quotes, it cannot act on a terminal or fill it.
#[track_caller]
pub fn assert_fit_to_show(error: &Error) {
    let shown = error.to_string();
    assert_eq!(inert(&shown), shown);
    assert!(shown.chars().count() < 5000, "{shown}");
}

/// Every value that a URL's query gives `name`, read without the `url` crate.
pub fn values(url: &str, name: &str) -> Vec<String> {
    let decoded = |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    let query = url.split_once('?').and_then(|(_, rest)| rest.split('#').next()).unwrap_or_default();
    let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.filter(|(key, _)| decoded(key) == name).map(|(_, value)| decoded(value)).collect()
}

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}
