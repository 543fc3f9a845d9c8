use serde::Deserialize;
use wildmatch::WildMatch;

use super::{Asked, Policy};
use crate::{Code, Error, Result, ServerUrl};

/// An administrator's file. It only tightens.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Managed {
    /// No tool runs.
    pub tools_off: bool,
    pub floors: Vec<Floor>,
    /// Globs of the only hosts that may be used. Absent means any.
    pub hosts: Option<Vec<String>>,
}

/// The least strict policy that a tool may have.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Floor {
    /// A glob of the server's host.
    #[serde(default = "everything")]
    pub server: String,
    /// A glob of the tool's name.
    #[serde(default = "everything")]
    pub tool: String,
    pub policy: Policy,
}

impl Managed {
    pub fn admits(&self, host: &str) -> bool {
        self.hosts.as_ref().is_none_or(|hosts| hosts.iter().any(|glob| is_host(glob, host)))
    }

    pub fn check_host(&self, url: &ServerUrl) -> Result<()> {
        let host = url.expose().host_str().unwrap_or_default();
        if self.admits(host) {
            return Ok(());
        }
        let detail = format!("The administrator's managed file does not allow {host}.");
        Err(Error::new(Code::Denied, detail, "Do not retry. An administrator can add the host."))
    }

    pub fn floor(&self, host: &str, asked: Asked<'_>) -> Option<Policy> {
        match asked {
            _ if !self.admits(host) => Some(Policy::Deny),
            Asked::Tool { .. } if self.tools_off => Some(Policy::Deny),
            Asked::Tool { name, .. } => {
                let is_tool = |glob: &str| WildMatch::new_case_insensitive(glob).matches(name);
                let floors = self.floors.iter().filter(|it| is_host(&it.server, host) && is_tool(&it.tool));
                floors.map(|floor| floor.policy).max()
            }
            Asked::Resources | Asked::Prompts => None,
        }
    }
}

/// A name with a final dot is the same host.
fn is_host(glob: &str, host: &str) -> bool {
    WildMatch::new_case_insensitive(glob.trim_end_matches('.')).matches(host.trim_end_matches('.'))
}

fn everything() -> String {
    "*".into()
}
