//! What differs per OS (paths, sockets, detaching), and the owner API's client.

pub mod browser;
pub mod desktop;
pub mod files;
pub mod process;
pub mod socket;

mod client;
mod home;
mod places;

use std::time::{SystemTime, UNIX_EPOCH};

pub use client::{Body, Events, OwnerClient, Proof};
pub use home::{Home, managed_file};
use lanyard_model::Timestamp;
pub use places::Places;

#[expect(clippy::disallowed_methods, reason = "this is the clock's door")]
pub fn now() -> Timestamp {
    Timestamp(0).after(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default())
}
