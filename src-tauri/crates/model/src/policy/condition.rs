use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;
use wildmatch::WildMatch;

/// A test of one value in a call's arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// Keys from the top of the arguments down. A number indexes an array.
    pub path: Vec<String>,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    /// With one value, it means equals.
    OneOf(Vec<Value>),
    /// With `*` and `?`.
    Glob(String),
}

impl Condition {
    /// The value at `path`, unless a key in another letter case makes it ambiguous: some servers would read
    /// that one.
    pub fn value_at<'a>(path: &[String], arguments: &'a Value) -> Option<&'a Value> {
        path.iter().try_fold(arguments, |value, key| match value {
            Value::Object(object) if object.keys().filter(|other| fold(other) == fold(key)).count() == 1 => {
                object.get(key)
            }
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        })
    }

    /// For an `allow`: the value is there, of the same type, and exactly as named.
    pub(super) fn surely_holds(&self, arguments: &Value) -> bool {
        match (&self.test, Self::value_at(&self.path, arguments)) {
            (Test::OneOf(wanted), Some(value)) => wanted.contains(value) && !is_rounded(value),
            // `src/*` must not reach `src/../secrets`.
            (Test::Glob(glob), Some(Value::String(text))) => {
                WildMatch::new(glob).matches(text) && !text.split(['/', '\\']).any(|part| part == "..")
            }
            _ => false,
        }
    }

    /// For a rule that tightens: anything but a value that clearly differs.
    pub(super) fn may_hold(&self, arguments: &Value) -> bool {
        self.may_hold_below(&self.path, arguments)
    }

    fn may_hold_below(&self, path: &[String], value: &Value) -> bool {
        let index = path.first().and_then(|key| key.parse::<usize>().ok());
        match (path, value, index) {
            ([_, rest @ ..], Value::Array(items), Some(index)) => {
                items.get(index).is_none_or(|item| self.may_hold_below(rest, item))
            }
            ([], Value::Array(_), _) if self.test.names_a_list() => true,
            (_, Value::Array(items), _) => {
                items.is_empty() || items.iter().any(|item| self.may_hold_below(path, item))
            }
            ([key, rest @ ..], Value::Object(object), _) => {
                let mut spellings = object.iter().filter(|(other, _)| fold(other) == fold(key));
                !object.contains_key(key) || spellings.any(|(_, value)| self.may_hold_below(rest, value))
            }
            ([], Value::String(_) | Value::Number(_) | Value::Bool(_), _) => self.test.may_match(value),
            _ => true,
        }
    }
}

impl Test {
    fn names_a_list(&self) -> bool {
        matches!(self, Self::OneOf(wanted) if wanted.iter().any(Value::is_array))
    }

    fn may_match(&self, value: &Value) -> bool {
        let wanted = match self {
            Self::Glob(glob) => {
                let matches = |fold: fn(&str) -> String| {
                    value.as_str().is_none_or(|text| WildMatch::new(&fold(glob)).matches(&fold(text)))
                };
                return matches(fold_letters) || matches(fold);
            }
            Self::OneOf(wanted) => wanted,
        };
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), fold);
        let is_equal = |wanted: &Value| {
            text(wanted) == text(value) || (wanted.is_number() && wanted.as_f64() == value.as_f64())
        };
        let is_same_type = |wanted: &Value| std::mem::discriminant(wanted) == std::mem::discriminant(value);
        wanted.iter().any(is_equal) || !wanted.iter().any(is_same_type)
    }
}

/// An integer beyond 64 bits is read as a float, and then equals its neighbours.
fn is_rounded(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            number.is_f64() && number.as_f64().is_some_and(|it| it.abs() >= 2f64.powi(53))
        }
        Value::Array(items) => items.iter().any(is_rounded),
        Value::Object(object) => object.values().any(is_rounded),
        _ => false,
    }
}

/// Through upper case, so that `ſ` and `K` (the kelvin sign) fold as Go's JSON reader folds them.
fn fold(text: &str) -> String {
    text.trim().to_uppercase().to_lowercase()
}

/// Letter for letter, so that a `?` still stands for `ß`, and `Σ` is the same wherever it is in a word.
pub(super) fn fold_letters(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let upper = |c: char| Some(c.to_uppercase()).filter(|it| it.len() == 1).and_then(|mut it| it.next());
    text.chars().filter_map(|c| upper(c).unwrap_or(c).to_lowercase().next()).collect()
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.join(".");
        match &self.test {
            Test::Glob(glob) => write!(f, "{path} matches {glob}"),
            Test::OneOf(values) => match values.as_slice() {
                [value] => write!(f, "{path} is {value}"),
                _ => write!(f, "{path} is one of {}", Value::from(values.clone())),
            },
        }
    }
}
