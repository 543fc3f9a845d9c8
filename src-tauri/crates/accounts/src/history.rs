//! What a connection's last refreshes say about the next one.

use std::ops::Range;
use std::time::Duration;

use lanyard_local::now;
use lanyard_model::sign_in::Grant;
use lanyard_model::{Code, Error, Timestamp};
use lanyard_oauth::token::{Failure, FailureKind};

/// Refusals in unknown words, one after another, that count as a dead grant.
const UNRECOGNISED: u32 = 3;

#[derive(Default)]
pub struct History {
    pub attempts: u64,
    pub failures: u32,
    unrecognised: u32,
    pub last_failure: Option<Error>,
    /// From the last attempt until the next is due. A call with no usable token does not wait for that.
    pause: Range<Timestamp>,
    /// The issuer asked for the pause, so every call waits.
    is_asked_to_pause: bool,
    /// A reply was lost, so the timer goes on trying while the issuer's grace for the old token may last.
    pub is_owed: bool,
}

impl History {
    pub fn trouble(&self) -> Option<Error> {
        self.last_failure.clone().filter(|failure| failure.code != Code::SignInNeeded)
    }

    /// A clock that is set back ends the pause.
    pub fn pause_left(&self, now: Timestamp) -> Duration {
        if self.pause.contains(&now) { now.until(self.pause.end) } else { Duration::ZERO }
    }

    /// Whether the last attempt stands for a caller that came after `attempts` of them.
    pub fn answers_for(&self, attempts: u64) -> bool {
        self.attempts != attempts || (self.is_asked_to_pause && !self.pause_left(now()).is_zero())
    }

    /// When the timer has to act.
    pub fn next_due(&self, grant: &Grant, now: Timestamp) -> Option<Timestamp> {
        let due = if self.is_owed { now } else { grant.refresh_at().or(grant.expires_at)? };
        Some(due.max(now.after(self.pause_left(now))))
    }

    /// `failure` is the issuer's, and `error` is what callers are told.
    pub fn record(&mut self, failure: Option<&Failure>, error: Option<Error>) {
        let (kind, asked) =
            (failure.map(|it| it.kind), failure.and_then(|it| it.retry_after).filter(|it| !it.is_zero()));
        self.attempts += 1;
        self.failures = if error.is_some() { self.failures + 1 } else { 0 };
        if failure.is_none() {
            self.unrecognised = 0;
        }
        self.is_owed =
            kind == Some(FailureKind::Uncertain) || (self.is_owed && kind == Some(FailureKind::Outage));
        let doubling = Duration::from_secs(1 << self.failures.min(8));
        self.pause = now()..now().after(asked.unwrap_or(doubling));
        (self.is_asked_to_pause, self.last_failure) = (asked.is_some(), error);
    }

    /// Whether a failure shows that the grant is dead. One in unknown words costs no token that still works.
    pub fn is_fatal(&mut self, failure: &Failure, grant: &Grant) -> bool {
        let is_early = grant.is_due(now()) && !grant.has_lapsed(now());
        let counts = failure.kind == FailureKind::Unrecognised && !is_early;
        self.unrecognised += u32::from(counts);
        failure.kind == FailureKind::Refused || (counts && self.unrecognised >= UNRECOGNISED)
    }
}
