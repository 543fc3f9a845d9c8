//! Agents' sessions, the catalogue, and the call's path (`path.rs`).

mod answers;
mod catalogue;
mod client;
mod injection;
mod methods;
mod mirror;
mod open_request;
mod path;
mod record;
mod returning;
mod session;
mod shaping;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use lanyard_accounts::Accounts;
use lanyard_gate::Gate;
use lanyard_model::ConnectionId;
use lanyard_vault::Vault;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use answers::{answer_alone, list_changed};
pub use methods::is_stateless;
pub use session::Session;

pub struct Relay {
    vault: Arc<Vault>,
    gate: Arc<Gate>,
    accounts: Arc<Accounts>,
    listings: Mutex<HashMap<ConnectionId, Arc<catalogue::Listing>>>,
    sessions: AtomicUsize,
    /// The vault is being locked, or the broker is stopping.
    closed: CancellationToken,
}

impl Relay {
    pub fn new(
        vault: Arc<Vault>,
        gate: Arc<Gate>,
        accounts: Arc<Accounts>,
        closed: CancellationToken,
    ) -> Self {
        Self { vault, gate, accounts, listings: Mutex::default(), sessions: AtomicUsize::new(0), closed }
    }
}
