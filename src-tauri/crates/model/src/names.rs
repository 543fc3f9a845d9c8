//! Ids and names, checked once at the edge.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, de};
use ts_rs::TS;

use crate::{Error, Result, excerpt, random_hex};

macro_rules! text_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, TS)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    };
}

text_type!(
    /// Random, and never reused. Attachments and rules are bound to it.
    ConnectionId
);
text_type!(
    /// Short, lower case, and accepted as a server name by every runtime.
    ConnectionName
);
text_type!(
    /// A runtime (`codex`), a runtime in one project (`codex@<dir>`), or any name the owner picks.
    AgentName
);
text_type!(
    /// One life of an agent.
    RunId
);

impl ConnectionId {
    pub fn random() -> Self {
        Self(format!("c_{}", random_hex::<8>()).into())
    }
}

impl RunId {
    pub fn random() -> Self {
        Self(format!("r_{}", random_hex::<8>()).into())
    }
}

impl FromStr for ConnectionId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        id(text, "c_").map(Self)
    }
}

impl FromStr for RunId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        id(text, "r_").map(Self)
    }
}

fn id(text: &str, prefix: &str) -> Result<Arc<str>> {
    let is_random_part = |rest: &str| rest.len() == 16 && rest.bytes().all(|b| b.is_ascii_hexdigit());
    if text.strip_prefix(prefix).is_some_and(is_random_part) {
        return Ok(text.into());
    }
    Err(Error::invalid(
        format!("\"{}\" is not an id.", excerpt(text)),
        format!("Copy the whole id, which starts with {prefix}."),
    ))
}

impl ConnectionName {
    const LONGEST: usize = 32;
    /// Names that Lanyard picks stay this short, since runtimes put them in front of every tool's name.
    const LONGEST_PICKED: usize = 20;
    /// Runtimes keep these for themselves.
    const RESERVED: [&str; 2] = ["workspace", "servers"];

    /// A name made from any text, numbered until `is_free` accepts it.
    pub fn pick(from: &str, is_free: impl Fn(&Self) -> bool) -> Self {
        let from = from.to_ascii_lowercase();
        let mut stem = String::new();
        let words = from.split(|c: char| !c.is_ascii_alphanumeric());
        for word in words.filter(|word| !["", "mcp", "server"].contains(word)) {
            if stem.is_empty() {
                stem.extend(word.trim_start_matches(char::is_numeric).chars().take(Self::LONGEST_PICKED));
            } else if stem.len() + word.len() < Self::LONGEST_PICKED {
                stem.extend(["-", word]);
            } else {
                break;
            }
        }
        let stem = if stem.is_empty() { "server" } else { &stem };
        (1..)
            .map(|n| Self(if n == 1 { stem.into() } else { format!("{stem}-{n}").into() }))
            .find(|name| !Self::RESERVED.contains(&name.as_str()) && is_free(name))
            .expect("there are more numbers than connections")
    }
}

impl FromStr for ConnectionName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase();
        let fits = name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.len() <= Self::LONGEST
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
            && !Self::RESERVED.contains(&name.as_str());
        if fits {
            return Ok(Self(name.into()));
        }
        Err(Error::invalid(
            format!("\"{}\" cannot be a connection's name.", excerpt(text)),
            format!(
                "Use up to {} letters, digits and hyphens, starting with a letter, such as \"{}\".",
                Self::LONGEST,
                Self::pick(text, |_| true)
            ),
        ))
    }
}

impl AgentName {
    /// The part before `@`.
    pub fn runtime(&self) -> &str {
        self.0.split_once('@').map_or(&self.0, |(runtime, _)| runtime)
    }

    /// The directory after `@`.
    pub fn project(&self) -> Option<&str> {
        self.0.split_once('@').map(|(_, project)| project)
    }
}

impl FromStr for AgentName {
    type Err = Error;

    /// The name matches in any letter case. A project's directory keeps its own.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let (name, project) = text.split_at(text.find('@').unwrap_or(text.len()));
        // The lower case of `İ` ends in a dot, which is no letter and would be refused on the way back from the vault.
        let name = name.replace('İ', "I").to_lowercase();
        let fits = name.starts_with(char::is_alphanumeric)
            && name.chars().count() <= 64
            && name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
            && project != "@"
            && project.len() <= 4096
            && !project.contains(char::is_control);
        if fits {
            return Ok(Self((name + project).into()));
        }
        Err(Error::invalid(
            format!("\"{}\" cannot be an agent's name.", excerpt(text)),
            "Use up to 64 letters, digits, hyphens, dots and underscores, such as \"codex\".",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_picked_from_any_text() {
        for (from, name) in [
            ("Linear MCP Server", "linear"),
            ("mcp-servers/everything", "servers-everything"),
            ("日本語", "server"),
            ("1Password", "password"),
            ("Workspace", "workspace-2"),
            ("a very long name that goes on and on", "a-very-long-name"),
        ] {
            assert_eq!(ConnectionName::pick(from, |_| true).as_str(), name);
        }
        assert_eq!(ConnectionName::pick("Notes", |name| name.as_str() != "notes").as_str(), "notes-2");
    }

    #[test]
    fn an_agents_name_reads_back_as_itself() -> Result<()> {
        let agent: AgentName = "İzmir".parse()?;
        assert_eq!(agent.as_str().parse::<AgentName>()?, agent);
        Ok(())
    }

    #[test]
    fn an_agent_matches_in_any_case_but_its_project_does_not() -> Result<()> {
        let agent: AgentName = " Codex@/src/Shop ".parse()?;
        assert_eq!((agent.runtime(), agent.project()), ("codex", Some("/src/Shop")));
        for bad in ["", "-x", "a\nb", "codex@", "a/b"] {
            assert!(bad.parse::<AgentName>().is_err(), "{bad:?}");
        }
        Ok(())
    }
}
