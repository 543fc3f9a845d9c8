use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Milliseconds since 1970 by the wall clock, which keeps counting while the machine sleeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub fn after(self, time: Duration) -> Self {
        Self(self.0.saturating_add(millis(time)))
    }

    pub fn before(self, time: Duration) -> Self {
        Self(self.0.saturating_sub(millis(time)))
    }

    /// Zero when `later` is not later.
    pub fn until(self, later: Self) -> Duration {
        Duration::from_millis(u64::try_from(later.0.saturating_sub(self.0)).unwrap_or(0))
    }
}

/// Capped at a thousand years, so that every timestamp stays a date that can be printed.
fn millis(time: Duration) -> i64 {
    const CAP: i64 = 1000 * 365 * 86_400_000;
    i64::try_from(time.as_millis()).map_or(CAP, |millis| millis.min(CAP))
}
