//! The owner API's requests and replies. `docs/owner-api.md` lists the routes.

mod agents;
mod broker;
mod connections;
mod policies;
mod tools;
mod views;

pub use agents::*;
pub use broker::*;
pub use connections::*;
pub use policies::*;
pub use tools::*;
