//! The owner API's requests and replies. `docs/owner-api.md` lists the routes.

mod agents;
mod broker;
mod connections;
mod import;
mod policies;
mod tools;
mod views;

pub use agents::*;
pub use broker::*;
pub use connections::*;
pub use import::*;
pub use policies::*;
pub use tools::*;

/// What a reply can be. Stored records that hold secrets do not derive `TS`, so they cannot be one.
pub trait Shape: serde::Serialize + ts_rs::TS {}

impl<T: serde::Serialize + ts_rs::TS> Shape for T {}
