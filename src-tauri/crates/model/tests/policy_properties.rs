//! What holds for any rules and any call. Each case has its own seed, which a failure names.

use fastrand::Rng;
use lanyard_model::connection::Start;
use lanyard_model::policy::Policy::{Allow, Ask, Auto, Deny};
use lanyard_model::policy::{Asked, Call, Condition, Policy, Rule, Scope, Subject, Test, decide};
use lanyard_model::{AgentName, RunId, Timestamp};
use serde_json::{Value, json};

const CASES: u64 = 3000;
const POLICIES: [Policy; 4] = [Allow, Auto, Ask, Deny];
const NAMES: [&str; 4] = ["send", "Send", "search", "drop"];
const GLOBS: [&str; 4] = ["*", "s*", "S*", "?ro?"];

#[test]
fn no_lower_layer_lifts_a_connections_deny() {
    for_any(|mut case, rng| {
        let subject = if rng.bool() { case.tool } else { "*" };
        if subject == "*" {
            // The connection's own setting for the exact name is the one thing above its glob.
            let exact = Subject::Tool(case.tool.into());
            case.rules
                .retain(|it| !(it.scope == Scope::Connection && it.is_setting() && it.subject == exact));
        }
        case.rules.push(Rule::setting(Scope::Connection, Subject::Tool(subject.into()), Deny));
        case.policy() == Deny
    });
}

#[test]
fn a_preference_never_loosens() {
    for_any(|mut case, rng| {
        let before = case.policy();
        case.rules.push(Rule { scope: Scope::Preference, ..any_rule(rng) });
        case.policy() >= before
    });
}

#[test]
fn the_managed_file_never_loosens_and_its_floor_holds() {
    for_any(|case, rng| {
        let (case, floor) = (Case { floor: None, ..case }, pick(rng, &POLICIES));
        case.policy().max(floor) == Case { floor: Some(floor), ..case }.policy()
    });
}

#[test]
fn pause_denies_everything() {
    for_any(|case, _| Case { paused: true, ..case }.policy() == Deny);
}

#[test]
fn adding_any_deny_never_loosens() {
    for_any(|mut case, rng| {
        let before = case.policy();
        case.rules.push(Rule { policy: Deny, ..any_rule(rng) });
        case.policy() >= before
    });
}

#[test]
fn a_grant_never_lifts_a_deny() {
    for_any(|mut case, rng| {
        let before = case.policy();
        case.rules.push(Rule { policy: Allow, expires_at: Some(Timestamp(2)), ..any_rule(rng) });
        (case.policy() == Deny) == (before == Deny)
    });
}

#[test]
fn order_and_other_agents_rules_do_not_matter() {
    for_any(|mut case, rng| {
        let before = case.policy();
        case.rules.retain(|rule| rule.scope != Scope::Agent(agent("other")));
        rng.shuffle(&mut case.rules);
        case.policy() == before
    });
}

struct Case {
    rules: Vec<Rule>,
    tool: &'static str,
    read_only: bool,
    start: Start,
    arguments: Value,
    floor: Option<Policy>,
    paused: bool,
}

impl Case {
    fn policy(&self) -> Policy {
        let call = Call {
            asked: Asked::Tool { name: self.tool, read_only: self.read_only },
            agent: Some(&agent("codex")),
            run: Some(&run(0)),
            start: self.start,
            arguments: Some(&|| &self.arguments),
            floor: self.floor,
            paused: self.paused,
            now: Timestamp(1),
        };
        decide(&call, &self.rules.clone().into()).policy
    }
}

fn for_any(holds: impl Fn(Case, &mut Rng) -> bool) {
    for seed in 0..CASES {
        let rng = &mut Rng::with_seed(seed);
        let case = Case {
            rules: (0..rng.usize(..8)).map(|_| any_rule(rng)).collect(),
            tool: pick(rng, &NAMES),
            read_only: rng.bool(),
            start: pick(rng, &[Start::ReadOnly, Start::AskBeforeWrites, Start::RuntimeAsks]),
            arguments: json!({ pick(rng, &["to", "To", "other"]): any_value(rng) }),
            floor: sometimes(rng, |rng| pick(rng, &POLICIES)),
            paused: false,
        };
        assert!(holds(case, rng), "seed {seed}");
    }
}

fn any_rule(rng: &mut Rng) -> Rule {
    let scopes =
        [Scope::Connection, Scope::Agent(agent("codex")), Scope::Agent(agent("other")), Scope::Preference];
    let condition = |rng: &mut Rng| {
        let tests = [Test::OneOf(vec![any_value(rng)]), Test::Glob("te*".into())];
        Condition { path: vec!["to".into()], test: pick(rng, &tests) }
    };
    Rule {
        scope: pick(rng, &scopes),
        subject: Subject::Tool(pick(rng, &[NAMES, GLOBS].concat()).into()),
        policy: pick(rng, &POLICIES),
        when: sometimes(rng, condition).into_iter().collect(),
        expires_at: sometimes(rng, |rng| Timestamp(rng.i64(0..4))),
        set_at: None,
        run: sometimes(rng, |rng| run(rng.u8(..2))),
    }
}

fn any_value(rng: &mut Rng) -> Value {
    pick(rng, &[json!("team"), json!("TEAM"), json!("world"), json!(["team"]), json!(1), json!(null)])
}

fn pick<T: Clone>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())].clone()
}

fn sometimes<T>(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    (rng.u8(..4) == 0).then(|| make(rng))
}

fn agent(name: &str) -> AgentName {
    name.parse().expect("it is a plain name")
}

fn run(number: u8) -> RunId {
    format!("r_{number:016x}").parse().expect("it has the form of an id")
}
