//! The only outbound HTTP client: address guard, limits, proxy and trust roots. It follows no redirect.

mod clients;
mod fetch;
mod guard;
mod retry_after;

pub use clients::{Net, Reach, check_ca, check_proxy};
pub use fetch::{Fetched, Fetcher, Request, Response, too_long, within};
pub use guard::{Lookup, Range};
