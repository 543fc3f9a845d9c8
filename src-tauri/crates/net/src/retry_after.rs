//! `Retry-After` (RFC 9110, section 10.2.3).

use std::time::Duration;

use http::header::{DATE, RETRY_AFTER};
use http::{HeaderMap, StatusCode};
use lanyard_model::limits;

use crate::fetch::is_outage;
use crate::{Fetched, Response};

impl Response {
    pub fn retry_after(&self) -> Option<Duration> {
        read(self.status(), self.headers())
    }
}

impl Fetched {
    pub fn retry_after(&self) -> Option<Duration> {
        read(self.status, &self.headers)
    }

    /// The next step after an outage.
    pub fn when_to_retry(&self) -> String {
        let pause = match self.retry_after().map(|pause| pause.as_secs()) {
            Some(seconds @ 2..120) => format!("{seconds} seconds"),
            Some(seconds @ 120..) => format!("{} minutes", seconds.div_ceil(60)),
            _ => return "Try again later.".into(),
        };
        format!("It asks for a pause. Try again after {pause}.")
    }
}

/// The pause that an overloaded server asks for. A date is counted from the reply's own, since clocks differ.
fn read(status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let date = |name| {
        let parsed = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header(name)?);
        parsed.ok().map(|date| date.as_millisecond())
    };
    let pause = match header(RETRY_AFTER).filter(|_| is_outage(status))?.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => Duration::from_millis((date(RETRY_AFTER)? - date(DATE)?).try_into().ok()?),
    };
    Some(pause.min(limits::RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_seconds_or_a_date_and_has_a_limit() {
        for (status, asked, seconds) in [
            (429, "30", Some(30)),
            (503, "Sun, 06 Nov 1994 08:51:07 GMT", Some(90)),
            (503, "Sun, 06 Nov 1994 08:00:00 GMT", None),
            (429, "18446744073709551615", Some(900)),
            (429, "-1", None),
            (429, "soon", None),
            (400, "30", None),
        ] {
            let headers = [(RETRY_AFTER, asked), (DATE, "Sun, 06 Nov 1994 08:49:37 GMT")];
            let headers = headers.into_iter().map(|(name, value)| (name, value.parse().unwrap())).collect();
            assert_eq!(
                read(StatusCode::from_u16(status).unwrap(), &headers),
                seconds.map(Duration::from_secs),
                "{status} {asked}"
            );
        }
    }
}
