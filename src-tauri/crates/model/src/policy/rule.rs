use std::collections::{HashMap, HashSet};
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use wildmatch::WildMatch;

use super::condition::fold_letters;
use super::{Asked, Condition};
use crate::{AgentName, RunId, Timestamp};

/// How far the clock may be corrected without ending a grant.
const CLOCK_SLACK: Duration = Duration::from_secs(60);

/// In rising strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    Allow,
    Auto,
    Ask,
    Deny,
}

/// With no condition, expiry or run, a rule is a plain setting. Otherwise it is an exception: an `allow`
/// lifts, and any other policy tightens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub scope: Scope,
    pub subject: Subject,
    pub policy: Policy,
    /// All of them must hold.
    #[serde(default)]
    pub when: Vec<Condition>,
    #[serde(default)]
    pub expires_at: Option<Timestamp>,
    /// Of an `allow` for a time, so that a clock that goes back does not prolong it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub set_at: Option<Timestamp>,
    #[serde(default)]
    pub run: Option<RunId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The connection's default.
    Connection,
    /// One agent's override.
    Agent(AgentName),
    /// The owner's preference, which holds for every agent and only tightens.
    Preference,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// A tool's name, or a glob with `*` and `?`.
    Tool(String),
    Resources,
    Prompts,
}

/// Setting a rule replaces the one with the same key.
#[derive(PartialEq, Eq, Hash)]
pub struct RuleKey<'a> {
    about: (&'a Scope, &'a Subject, Vec<&'a Condition>),
    run: Option<&'a RunId>,
    is_timed: bool,
}

/// One connection's rules, indexed so that a call reads only those that can concern it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Rule>", into = "Vec<Rule>")]
pub struct Rules {
    all: Vec<Rule>,
    by_lower_case_name: HashMap<String, Vec<usize>>,
    globs: Vec<(WildMatch, usize)>,
    others: Vec<usize>,
}

impl Rule {
    pub fn setting(scope: Scope, subject: Subject, policy: Policy) -> Self {
        Self { scope, subject, policy, when: vec![], expires_at: None, set_at: None, run: None }
    }

    pub fn is_setting(&self) -> bool {
        self.when.is_empty() && self.expires_at.is_none() && self.run.is_none()
    }

    pub fn is_glob(&self) -> bool {
        matches!(&self.subject, Subject::Tool(name) if name.contains(['*', '?']))
    }

    /// Whether a rule that concerns a call also has its tool's letter case.
    pub(super) fn is_spelled_as(&self, asked: Asked<'_>) -> bool {
        match (&self.subject, asked) {
            (Subject::Tool(pattern), Asked::Tool { name, .. }) if self.policy != Policy::Allow => {
                pattern == name || WildMatch::new(pattern).matches(name)
            }
            _ => true,
        }
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        self.expires_at.is_none_or(|expiry| now < expiry)
            && self.set_at.is_none_or(|set| now.until(set) <= CLOCK_SLACK)
    }

    /// The rule in words, without its policy.
    pub fn place(&self) -> String {
        self.to_string().split_once(' ').map_or_else(String::new, |(_, place)| place.into())
    }

    pub fn key(&self) -> RuleKey<'_> {
        // Any order will do, if it does not depend on the one in which they were written.
        let mut when: Vec<_> = self.when.iter().collect();
        when.sort_by_cached_key(|it| BuildHasherDefault::<DefaultHasher>::new().hash_one(it));
        when.dedup();
        RuleKey {
            about: (&self.scope, &self.subject, when),
            run: self.run.as_ref(),
            is_timed: self.expires_at.is_some(),
        }
    }

    /// The same scope, subject and conditions, for whatever time or run.
    pub fn is_about_same(&self, other: &Self) -> bool {
        self.key().about == other.key().about
    }
}

impl Rules {
    pub fn all(&self) -> &[Rule] {
        &self.all
    }

    /// These rules with `set` put in, and without those that have expired.
    pub fn with(&self, set: &[Rule], now: Timestamp) -> Self {
        let stamped = |rule: &Rule| {
            let is_timed_grant = rule.policy == Policy::Allow && rule.expires_at.is_some();
            // An undo brings a grant back as it was.
            let set_at = rule.set_at.unwrap_or(now).min(now);
            Rule { set_at: is_timed_grant.then_some(set_at), ..rule.clone() }
        };
        let set: Vec<Rule> = set.iter().map(stamped).collect();
        let mut seen = HashSet::new();
        let newest_first = self.all.iter().filter(|rule| rule.is_live(now)).chain(&set).rev();
        let mut all: Vec<Rule> = newest_first.filter(|rule| seen.insert(rule.key())).cloned().collect();
        all.reverse();
        all.into()
    }

    pub fn without(&self, is_unwanted: impl Fn(&Rule) -> bool) -> Self {
        self.all.iter().filter(|rule| !is_unwanted(rule)).cloned().collect::<Vec<_>>().into()
    }

    /// Whether any rule names this, for whichever agent and arguments.
    pub fn concern(&self, asked: Asked<'_>) -> bool {
        !self.about(asked).is_empty()
    }

    /// Allows match a name exactly. Rules that tighten ignore letter case.
    pub(super) fn about(&self, asked: Asked<'_>) -> Vec<&Rule> {
        let rule = |at: &usize| &self.all[*at];
        let name = match asked {
            _ if self.all.is_empty() => return vec![],
            Asked::Tool { name, .. } => name,
            Asked::Resources | Asked::Prompts => {
                return self.others.iter().map(rule).filter(|rule| rule.subject == asked.subject()).collect();
            }
        };
        let lower = fold_letters(name);
        let named = self.by_lower_case_name.get(&lower).into_iter().flatten().map(rule).filter(|rule| {
            rule.policy != Policy::Allow || matches!(&rule.subject, Subject::Tool(exact) if exact == name)
        });
        let spelling = |at| if rule(at).policy == Policy::Allow { name } else { &lower };
        let globbed =
            self.globs.iter().filter(|(glob, at)| glob.matches(spelling(at))).map(|(_, at)| rule(at));
        named.chain(globbed).collect()
    }
}

impl From<Vec<Rule>> for Rules {
    fn from(all: Vec<Rule>) -> Self {
        let mut rules = Self::default();
        for (at, rule) in all.iter().enumerate() {
            match &rule.subject {
                Subject::Tool(glob) if rule.is_glob() => {
                    let glob = if rule.policy == Policy::Allow { glob.clone() } else { fold_letters(glob) };
                    rules.globs.push((WildMatch::new(&glob), at));
                }
                Subject::Tool(name) => {
                    rules.by_lower_case_name.entry(fold_letters(name)).or_default().push(at)
                }
                Subject::Resources | Subject::Prompts => rules.others.push(at),
            }
        }
        Self { all, ..rules }
    }
}

impl From<Rules> for Vec<Rule> {
    fn from(rules: Rules) -> Self {
        rules.all
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tool(name) => name,
            Self::Resources => "resources",
            Self::Prompts => "prompts",
        })
    }
}

/// For example `allow create_issue for codex when repo is "acme/web"`.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.policy, self.subject)?;
        match &self.scope {
            Scope::Connection => {}
            Scope::Agent(agent) => write!(f, " for {agent}")?,
            Scope::Preference => f.write_str(" as the owner's preference")?,
        }
        for (n, condition) in self.when.iter().enumerate() {
            write!(f, " {} {condition}", if n == 0 { "when" } else { "and" })?;
        }
        match (&self.run, self.expires_at) {
            (Some(run), _) => write!(f, ", in run {run}"),
            (None, Some(_)) => f.write_str(", for a time"),
            (None, None) => Ok(()),
        }
    }
}
