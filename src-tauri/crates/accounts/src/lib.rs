//! A connection's life: sign-in, tokens, refresh and status.

mod add;
mod blank;
mod client;
mod client_metadata;
mod consent;
mod credential;
mod discovery;
mod edit;
mod history;
mod line;
mod loopback;
mod presets;
mod refresh;
mod report;
mod revoke;
mod scopes;
mod sign_in;
mod status;
mod trail;

use std::collections::HashMap;
use std::sync::Arc;

use lanyard_gate::Gate;
use lanyard_model::{ConnectionId, Error};
use lanyard_net::Net;
use lanyard_vault::Vault;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use add::Draft;
pub use discovery::transports_to_detect;
pub use line::Line;
pub use loopback::Arrival;
pub use sign_in::Finished;

pub struct Accounts {
    vault: Arc<Vault>,
    net: Arc<Net>,
    gate: Arc<Gate>,
    live: Mutex<HashMap<ConnectionId, Arc<Live>>>,
    loopback: loopback::Loopback,
    /// Exchanges and refreshes: work that spends something, and so must be saved before the broker stops.
    spending: TaskTracker,
    /// Wakes the timer for a refresh whose reply was lost.
    refresh_owed: Notify,
    closed: CancellationToken,
}

/// What only a running broker knows of a connection.
#[derive(Default)]
struct Live {
    /// Held while the grant is spent or revoked.
    refreshing: tokio::sync::Mutex<()>,
    refreshes: Mutex<history::History>,
    credential: Mutex<Option<Arc<credential::Credential>>>,
    /// The last request's failure to reach the server or to be let in.
    server_trouble: Mutex<Option<Error>>,
    sign_in_trouble: Mutex<Option<Error>>,
}

impl Accounts {
    /// Callbacks that reach a loopback port are handed to `arrivals`, to take the same way as any other.
    pub fn start(
        vault: Arc<Vault>,
        net: Arc<Net>,
        gate: Arc<Gate>,
        arrivals: mpsc::Sender<Arrival>,
    ) -> Arc<Self> {
        let accounts = Arc::new(Self {
            vault,
            net,
            gate,
            live: Mutex::default(),
            loopback: loopback::Loopback::new(arrivals),
            spending: TaskTracker::new(),
            refresh_owed: Notify::new(),
            closed: CancellationToken::new(),
        });
        accounts.in_background(Arc::clone(&accounts).keep_fresh());
        accounts.resume_sign_ins();
        accounts
    }

    /// Starts no more refreshes, and returns once those under way are saved.
    pub async fn close(&self) {
        self.closed.cancel();
        self.spending.close();
        self.spending.wait().await;
    }

    /// What is wrong beside the status, as far as only a running broker knows.
    pub fn trouble(&self, id: &ConnectionId) -> Option<Error> {
        let live = self.live(id);
        let troubles = [
            live.sign_in_trouble.lock().clone(),
            live.refreshes.lock().trouble(),
            live.server_trouble.lock().clone(),
        ];
        troubles.into_iter().flatten().next()
    }

    fn live(&self, id: &ConnectionId) -> Arc<Live> {
        Arc::clone(self.live.lock().entry(id.clone()).or_default())
    }

    fn in_background(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(task));
    }
}
