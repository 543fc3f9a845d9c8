//! A rule as it is typed, and a call that it may concern. The input's lines are the agent, the rule's tool or
//! glob, the tool that is called, the call's arguments, and then a `PATH=VALUE` for each condition.

use fastrand::Rng;
use lanyard_model::connection::Start;
use lanyard_model::policy::Policy::{Allow, Ask, Deny};
use lanyard_model::policy::{Asked, Call, Floor, Managed, Policy, Rule, Scope, Subject, Test, decide, when};
use lanyard_model::{AgentName, ConnectionName, Timestamp};
use serde_json::{Value, json};

use crate::chance::{json, pick, usually, word};
use crate::common::{assert_can_be_stored, assert_fit_to_show};

pub fn sample(rng: &mut Rng) -> String {
    let like = |rng: &mut Rng, text: &str| -> String {
        text.chars().map(|c| usually(rng, &[c, c, '?', '*', c.to_ascii_uppercase()])).collect()
    };
    let agent =
        [usually(rng, &["codex", "Codex@/src/", "", "É"]), &word(rng).repeat(rng.usize(..2))].concat();
    let (tool, text, value) = (word(rng), word(rng), json(rng, 1));
    let arguments = format!(r#"{{"to":{},"issue":{{"labels":[{value}]}}}}"#, json!(text));
    let mut lines = vec![agent, like(rng, &tool), tool, arguments];
    let conditions = [
        format!("to={}", like(rng, &text)),
        format!("to={}", json!([word(rng), text])),
        format!("issue.labels.0={value}"),
        format!("{}={}", pick(rng, &["To", "issue.labels", "issue..labels"]), word(rng)),
    ];
    lines.extend(conditions.into_iter().filter(|_| rng.u8(..3) == 0));
    lines.iter().map(|line| line.replace('\n', "") + "\n").collect()
}

pub fn check(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let [agent, pattern, tool, arguments, conditions @ ..] = &text.split('\n').collect::<Vec<_>>()[..] else {
        return false;
    };
    check_connection_name(agent);
    let pairs = conditions.iter().filter_map(|line| line.split_once('='));
    let pairs: Vec<_> = pairs.map(|(path, value)| (path.into(), value.into())).collect();
    let read = agent.parse::<AgentName>().and_then(|agent| Ok((agent, when::conditions(&pairs)?)));
    let Ok((agent, when)) = read.inspect_err(assert_fit_to_show) else { return false };
    let rule = Rule { when, ..Rule::setting(Scope::Agent(agent), Subject::Tool((*pattern).into()), Allow) };
    assert_can_be_stored(&rule);
    check_reads_back(&rule);
    if let Ok(arguments) = serde_json::from_str(arguments) {
        check_decisions(&rule, pattern, tool, &arguments);
    }
    true
}

fn check_connection_name(text: &str) {
    assert_can_be_stored(&ConnectionName::pick(text, |_| true));
    match text.parse::<ConnectionName>() {
        Ok(name) => assert_can_be_stored(&name),
        Err(error) => assert_fit_to_show(&error),
    }
}

/// What `policy list` prints of a condition can be typed to `policy unset`.
fn check_reads_back(rule: &Rule) {
    for condition in &rule.when {
        let (path, printed) = (condition.path.join("."), condition.to_string());
        let words = printed.strip_prefix(&path).unwrap();
        let value =
            [" is one of ", " is ", " matches "].iter().find_map(|it| words.strip_prefix(it)).unwrap();
        let typed = match &condition.test {
            Test::OneOf(values) if values.len() == 1 => format!("[{value}]"),
            _ => value.into(),
        };
        assert_eq!(when::conditions(&[(path, typed)]), Ok(vec![condition.clone()]));
    }
}

fn check_decisions(allow: &Rule, pattern: &str, tool: &str, arguments: &Value) {
    let deny = Rule { policy: Deny, ..allow.clone() };
    let is_allowed = decided(allow, tool, arguments) == Allow;
    let is_denied = decided(&deny, tool, arguments) == Deny;
    let is_meant = matches(pattern, tool)
        && allow.when.iter().all(|condition| {
            let value = condition.path.iter().try_fold(arguments, |value, key| match value {
                Value::Array(items) => items.get(key.parse::<usize>().ok()?),
                _ => value.get(key),
            });
            match (&condition.test, value) {
                (Test::OneOf(values), Some(value)) => values.contains(value),
                (Test::Glob(glob), Some(Value::String(text))) => matches(glob, text),
                _ => false,
            }
        });
    assert!(is_meant || !is_allowed, "an allow lets through more than it says");
    assert!(!is_meant || is_allowed || !allow.when.is_empty(), "an allow misses the tool that it names");
    assert!(!is_meant || is_denied, "a deny misses a call that it describes");
    if is_denied {
        let (tool, arguments) = (tool.to_ascii_uppercase(), in_capitals(arguments));
        assert_eq!(decided(&deny, &tool, &arguments), Deny, "a deny is dodged by letter case");
    }
    if matches(pattern, tool) {
        let floors = vec![Floor { server: "*".into(), tool: pattern.into(), policy: Ask }];
        let asked = Asked::Tool { name: &tool.to_ascii_uppercase(), read_only: true };
        assert_eq!(Managed { floors, ..Managed::default() }.floor("mcp.example", asked), Some(Ask));
    }
}

fn decided(rule: &Rule, tool: &str, arguments: &Value) -> Policy {
    let Scope::Agent(agent) = &rule.scope else { unreachable!("every rule here is an agent's") };
    let call = Call {
        asked: Asked::Tool { name: tool, read_only: false },
        agent: Some(agent),
        run: None,
        start: Start::AskBeforeWrites,
        arguments: Some(&|| arguments),
        floor: None,
        paused: false,
        now: Timestamp(0),
    };
    decide(&call, &vec![rule.clone()].into()).policy
}

/// A glob, read without the library: `reached[n]` says whether it can have taken `n` characters so far.
fn matches(glob: &str, text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    let mut reached: Vec<bool> = (0..=text.len()).map(|n| n == 0).collect();
    for part in glob.chars() {
        if part == '*' {
            let first = reached.iter().position(|it| *it).unwrap_or(reached.len());
            reached[first..].fill(true);
        } else {
            let taken = text.iter().zip(&reached).map(|(c, before)| *before && (part == '?' || part == *c));
            reached = [false].into_iter().chain(taken).collect();
        }
    }
    reached[text.len()]
}

fn in_capitals(value: &Value) -> Value {
    match value {
        Value::String(text) => text.to_ascii_uppercase().into(),
        Value::Array(items) => items.iter().map(in_capitals).collect(),
        Value::Object(map) => map.iter().map(|(key, it)| (key.as_str(), in_capitals(it))).collect(),
        _ => value.clone(),
    }
}
