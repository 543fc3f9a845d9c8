//! Sockets that each serve one agent, for a container or another machine. Each has a folder to itself, since
//! a mounted socket would not outlast a restart of the broker.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use lanyard_local::Home;
use lanyard_local::socket::Listener;
use lanyard_model::{AgentName, Secret, Snapshot};
use tokio::task::JoinSet;

use super::stdio;
use crate::broker::Broker;

/// They stay open while the vault is locked, to say so.
#[derive(Default)]
pub struct Sockets(HashMap<AgentName, JoinSet<()>>);

pub fn path(home: &Home, agent: &AgentName) -> PathBuf {
    home.socket(&format!("{}/agent", &Secret::new(agent.as_str()).digest()[..12]))
}

impl Sockets {
    pub fn follow(&mut self, broker: &Arc<Broker>, snapshot: &Snapshot) {
        self.0.retain(|agent, _| snapshot.sockets.contains_key(agent));
        for agent in snapshot.sockets.keys() {
            // One that cannot be opened is tried again with the next change.
            if !self.0.contains_key(agent)
                && let Ok(listener) = Listener::bind(&path(&broker.home, agent))
            {
                let (broker, only) = (Arc::clone(broker), Some(agent.clone()));
                self.0
                    .entry(agent.clone())
                    .or_default()
                    .spawn(async move { stdio::serve(&broker, listener, only).await });
            }
        }
    }
}
