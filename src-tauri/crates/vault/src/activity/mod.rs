//! The activity: its tables, and the records that are on their way to them.

pub mod journal;
pub mod query;
mod queue;
pub mod tables;

use lanyard_model::Timestamp;
use rusqlite::types::Value;
use serde::Serialize;

pub use self::queue::Queue;

const HOUR_MILLIS: i64 = 3_600_000;

fn hour_of(time: Timestamp) -> i64 {
    time.0 / HOUR_MILLIS * HOUR_MILLIS
}

/// An enum, spelled as the API spells it.
fn word(variant: impl Serialize) -> Value {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(word)) => Value::Text(word),
        _ => Value::Null,
    }
}
