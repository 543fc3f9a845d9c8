//! MCP messages, event streams and upstream transports. It sends through [`Wire`], and never sees a credential.

pub mod codes;
pub mod stateless;

mod envelope;
mod exchange;
mod fields;
mod message;
mod object;
mod strict;
mod upstream;
mod wire;

pub use exchange::{Reply, Sink};
pub use lanyard_net::within;
pub use message::{IdKey, Kind, Message};
pub use object::{Object, quoted};
pub use strict::Malformed;
pub use upstream::{HANDSHAKE_VERSIONS, Opening, Upstream, agreed_version, own_initialize};
pub use wire::{Outgoing, Wire};
