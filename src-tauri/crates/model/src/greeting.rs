//! How a server last greeted each kind of client, kept so that the next of that kind need not wait for it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Secret;
use crate::catalogue::{Catalogue, Tool};

/// For each connection. The one that changed longest ago makes room.
const KEPT: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Greeting {
    /// A digest of the client's protocol version and capabilities.
    pub client: String,
    /// The result of `initialize` or `server/discover`, as JSON text.
    pub result: Option<String>,
    /// The names in its list, in the server's order, and [`Catalogue::names_digest`] at the time.
    tools: Option<(Vec<String>, String)>,
}

impl Catalogue {
    pub fn greeting(&self, client: &str) -> Option<&Greeting> {
        self.greetings.iter().find(|greeting| greeting.client == client)
    }

    /// The accepted tools among those that this client was last offered. Absent when it was offered none, or
    /// tools have come or gone since: not every agent heeds a later notice, so a doubtful list is not given.
    pub fn tools_for(&self, client: &str) -> Option<impl Iterator<Item = &Tool>> {
        let (names, among) = self.greeting(client)?.tools.as_ref()?;
        let is_current = !names.is_empty() && *among == self.names_digest();
        is_current.then(|| names.iter().filter_map(|name| self.accepted.get(name)))
    }

    /// The client's greeting, with the parts that are given in place of the stored ones.
    pub fn renewed(&self, client: &str, result: Option<String>, names: Option<Vec<String>>) -> Greeting {
        let stored = self.greeting(client).cloned().unwrap_or_default();
        let tools = names.map(|names| (names, self.names_digest())).or(stored.tools);
        Greeting { client: client.into(), result: result.or(stored.result), tools }
    }

    pub fn keep(&mut self, greeting: Greeting) {
        self.greetings.retain(|other| other.client != greeting.client);
        self.greetings.insert(0, greeting);
        self.greetings.truncate(KEPT);
    }

    /// Of the tools that the server is known to have, accepted or not.
    fn names_digest(&self) -> String {
        let names: BTreeSet<_> = self.offered().map(|tool| &tool.name).chain(self.pending.keys()).collect();
        Secret::new(serde_json::json!(names).to_string()).digest()
    }
}
