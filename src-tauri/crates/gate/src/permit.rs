use std::sync::Arc;

use lanyard_model::activity::Verdict;
use lanyard_model::connection::{Connection, Header};
use lanyard_model::{AgentName, ConnectionId, Result, RunId};

use crate::Gate;

/// All that Lanyard sends by itself. None of it runs a tool or reads a resource.
const HOUSEKEEPING: [&str; 13] = [
    "server/discover",
    "initialize",
    "notifications/initialized",
    "tools/list",
    "resources/list",
    "resources/templates/list",
    "prompts/list",
    "subscriptions/listen",
    "logging/setLevel",
    "resources/subscribe",
    "ping",
    "notifications/cancelled",
    // An answer to a request of the server's has no method.
    "",
];

/// Who is asking.
#[derive(Debug, Default)]
pub struct Caller {
    /// Absent for the owner, and for Lanyard itself.
    pub agent: Option<AgentName>,
    pub run: Option<RunId>,
    pub directory: Option<String>,
    /// The person's own, from the definition of a `lanyard run`. They go to the server.
    pub headers: Vec<Header>,
}

/// The right to send one request, or Lanyard's own housekeeping, on one connection.
#[derive(Debug)]
pub struct Permit {
    pub(crate) caller: Arc<Caller>,
    pub(crate) connection: ConnectionId,
    /// The method and, for a call, the tool. Absent for housekeeping.
    pub(crate) request: Option<(String, Option<String>)>,
    pub verdict: Verdict,
    pub rule: String,
    /// The judge's reason, where it was asked.
    pub detail: Option<String>,
    /// Names what the owner or the judge let through, for a request that takes several rounds.
    pub(crate) approved: Option<String>,
}

impl Gate {
    /// For listing, probing and keeping a session open, on behalf of `caller`.
    pub fn housekeeping(&self, connection: &Connection, caller: Arc<Caller>) -> Result<Permit> {
        self.managed()?.check_host(&connection.url)?;
        Ok(Permit {
            caller,
            connection: connection.id.clone(),
            request: None,
            verdict: Verdict::Housekeeping,
            rule: "housekeeping".into(),
            detail: None,
            approved: None,
        })
    }
}

impl Permit {
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn connection(&self) -> &ConnectionId {
        &self.connection
    }

    /// The owner or the judge let it through.
    pub fn was_asked(&self) -> bool {
        self.approved.is_some()
    }

    pub fn is_housekeeping(&self) -> bool {
        self.request.is_none()
    }

    /// `tool` gives the name in the message, and is called only for `tools/call`.
    pub fn covers(&self, method: &str, tool: impl FnOnce() -> Option<String>) -> bool {
        match &self.request {
            None => HOUSEKEEPING.contains(&method),
            Some((permitted, name)) => {
                permitted == method && (method != "tools/call" || (name.is_some() && *name == tool()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn permit(request: Option<(&str, &str)>) -> Permit {
        Permit {
            caller: Arc::default(),
            connection: ConnectionId::random(),
            request: request.map(|(method, tool)| (method.into(), Some(tool.into()))),
            verdict: Verdict::Allowed,
            rule: String::new(),
            detail: None,
            approved: None,
        }
    }

    #[test]
    fn a_permit_covers_only_what_it_was_made_for() {
        let named = |name: &'static str| move || Some(name.to_owned());
        assert!(permit(None).covers("tools/list", || None));
        assert!(
            !permit(None).covers("tools/call", named("read"))
                && !permit(None).covers("resources/read", || None)
        );
        let read = permit(Some(("tools/call", "read")));
        assert!(read.covers("tools/call", named("read")));
        assert!(!read.covers("tools/call", named("delete")) && !read.covers("prompts/get", named("read")));
    }
}
