//! Lanyard's words as types, the policy decision and the owner API's shapes. No I/O.

pub mod activity;
pub mod api;
pub mod catalogue;
pub mod connection;
pub mod greeting;
pub mod hello;
pub mod injection;
pub mod limits;
pub mod policy;
pub mod runtime_file;
pub mod settings;
pub mod sign_in;

mod deep_link;
mod error;
mod names;
mod secret;
mod server_url;
mod snapshot;
mod step;
mod text;
mod time;

pub use deep_link::DeepLink;
pub use error::{Code, Error, Fix, Result};
pub use names::{AgentName, ConnectionId, ConnectionName, RunId};
pub use secret::{Secret, exposed, random_bytes, random_hex};
pub use server_url::{ServerUrl, is_localhost, is_loopback, shown_url};
pub use snapshot::{Snapshot, Table, nearest};
pub use step::{Step, StepKind, StepOutcome};
pub use text::{excerpt, inert, unless_empty};
pub use time::Timestamp;

/// The version that clients and the broker compare.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Whether a broker of version `broker` should make way for a client of version `client`.
pub fn is_outdated(broker: &str, client: &str) -> bool {
    let numbers =
        |version: &str| version.split(['.', '-']).map_while(|n| n.parse().ok()).collect::<Vec<u32>>();
    numbers(broker) < numbers(client)
}
