//! The decision, layer by layer, as `docs/policies.md` states it.

use lanyard_model::connection::Start;
use lanyard_model::policy::Policy::{Allow, Ask, Auto, Deny};
use lanyard_model::policy::{
    Asked, Call, Condition, Layer, Managed, Policy, Rule, Rules, Scope, Subject, Test, decide, explain,
};
use lanyard_model::{AgentName, RunId, Timestamp};
use serde_json::{Value, json};

const NOW: Timestamp = Timestamp(1000);
const UNSET_OR_ANY: [Option<Policy>; 5] = [None, Some(Allow), Some(Auto), Some(Ask), Some(Deny)];
const STARTS: [Start; 3] = [Start::ReadOnly, Start::AskBeforeWrites, Start::RuntimeAsks];
const WRITE: Asked = Asked::Tool { name: "send", read_only: false };

/// What steps 1 and 2 make of a tool: the connection's setting down, the agent's override across.
/// The first column, where the agent has none, is [`without_override`].
const OVERRIDDEN: [[Policy; 4]; 5] = [
    [Allow, Auto, Ask, Deny],
    [Allow, Auto, Ask, Deny],
    [Allow, Auto, Ask, Deny],
    [Allow, Auto, Ask, Deny],
    [Deny, Deny, Deny, Deny],
];

/// By the connection's setting: none, allow, auto, ask, deny.
fn without_override(read_only: bool, start: Start) -> [Policy; 5] {
    match (read_only, start) {
        (true, _) | (false, Start::RuntimeAsks) => [Allow, Allow, Auto, Ask, Deny],
        (false, Start::AskBeforeWrites) => [Ask, Allow, Auto, Ask, Deny],
        (false, Start::ReadOnly) => [Deny; 5],
    }
}

#[test]
fn every_combination_of_layers() {
    let (agent, arguments) = (codex(), json!({"to": "team"}));
    let read_arguments = || &arguments;
    let sizes = [2, 3, 5, 5, 2, 4, 5, 5, 2];
    for case in 0..sizes.iter().product() {
        let mut rest: usize = case;
        let [read_only, start, connection, own, grant, restriction, preference, floor, paused] =
            sizes.map(|size| (rest % size, rest /= size).0);
        let (read_only, start, paused) = (read_only == 1, STARTS[start], paused == 1);
        let grant = (grant == 1).then_some(Allow);
        let restriction = [None, Some(Auto), Some(Ask), Some(Deny)][restriction];
        let (preference, floor) = (UNSET_OR_ANY[preference], UNSET_OR_ANY[floor]);

        let set = match own {
            0 => without_override(read_only, start)[connection],
            own => OVERRIDDEN[connection][own - 1],
        };
        let lifted = grant.filter(|_| set != Deny).unwrap_or(set);
        let tightening = [restriction, preference, floor, paused.then_some(Deny)];
        let expected = tightening.into_iter().flatten().fold(lifted, Policy::max);

        let on_arguments = |rule| when(rule, "to", Test::OneOf(vec![json!("team")]));
        let rules = [
            UNSET_OR_ANY[connection].map(|policy| rule(Scope::Connection, "send", policy)),
            UNSET_OR_ANY[own].map(|policy| rule(Scope::Agent(codex()), "send", policy)),
            grant.map(|policy| on_arguments(rule(Scope::Agent(codex()), "send", policy))),
            restriction.map(|policy| on_arguments(rule(Scope::Connection, "send", policy))),
            preference.map(|policy| rule(Scope::Preference, "send", policy)),
        ];
        let rules = Rules::from(rules.into_iter().flatten().collect::<Vec<_>>());
        let asked = Asked::Tool { name: "send", read_only };
        let call = Call { start, floor, paused, arguments: Some(&read_arguments), ..call(asked, &agent) };
        let (layers, decided_by) = explain(&call, &rules);
        assert_eq!(decide(&call, &rules).policy, expected, "{start:?}, {asked:?}: {layers:#?}");
        assert_eq!(decided_by.policy, expected);
        assert!(layers.contains(&decided_by), "{decided_by:?} is not among {layers:#?}");
    }
}

#[test]
fn names_and_globs() {
    let other = Scope::Agent("codex@/work".parse().unwrap());
    let (ours, theirs) = (Scope::Agent(codex()), Scope::Connection);
    let cases = [
        ("the name beats a glob", vec![(&theirs, "s*", Deny), (&theirs, "send", Allow)], Allow),
        ("the strictest glob wins", vec![(&theirs, "*", Allow), (&theirs, "s???", Deny)], Deny),
        ("a denying glob is absolute", vec![(&theirs, "s*", Deny), (&ours, "send", Allow)], Deny),
        ("an agent's glob replaces a name", vec![(&theirs, "send", Ask), (&ours, "*", Allow)], Allow),
        ("an allow needs the letter case", vec![(&theirs, "Send", Allow), (&theirs, "S*", Allow)], Ask),
        ("a deny ignores it", vec![(&theirs, "SEND", Deny)], Deny),
        ("a denying glob ignores it", vec![(&theirs, "SE*", Deny)], Deny),
        ("another spelling lifts no deny", vec![(&theirs, "*", Deny), (&theirs, "SEND", Ask)], Deny),
        ("another spelling lifts no ask", vec![(&theirs, "SEND", Auto), (&ours, "S*", Auto)], Ask),
        ("a glob matches the whole name", vec![(&theirs, "s?n", Deny), (&theirs, "end*", Deny)], Ask),
        ("a project's agent is another agent", vec![(&other, "send", Allow)], Ask),
        (
            "every preference counts",
            vec![(&Scope::Preference, "*", Deny), (&Scope::Preference, "send", Ask)],
            Deny,
        ),
    ];
    for (case, rules, expected) in cases {
        let rules: Vec<_> =
            rules.into_iter().map(|(scope, name, it)| rule(scope.clone(), name, it)).collect();
        assert_eq!(decide(&call(WRITE, &codex()), &rules.into()).policy, expected, "{case}");
    }
}

#[test]
fn a_grant_ends_with_its_time_or_its_run() {
    let (agent, run) = (codex(), RunId::random());
    let allow = rule(Scope::Agent(codex()), "send", Allow);
    for (grant, expected) in [
        (Rule { expires_at: Some(Timestamp(NOW.0 + 1)), ..allow.clone() }, (Allow, Layer::Grant)),
        (Rule { expires_at: Some(NOW), ..allow.clone() }, (Ask, Layer::Default)),
        (Rule { run: Some(run.clone()), ..allow.clone() }, (Allow, Layer::Grant)),
        (Rule { run: Some(RunId::random()), ..allow }, (Ask, Layer::Default)),
    ] {
        let rules = vec![grant].into();
        let decision = decide(&Call { run: Some(&run), ..call(WRITE, &agent) }, &rules);
        assert_eq!((decision.policy, decision.layer), expected, "{rules:?}");
    }
}

#[test]
fn resources_and_prompts_have_policies_of_their_own() {
    let rules =
        vec![rule(Scope::Connection, "*", Deny), Rule::setting(Scope::Connection, Subject::Prompts, Ask)]
            .into();
    let agent = codex();
    let policy = |asked| decide(&Call { start: Start::ReadOnly, ..call(asked, &agent) }, &rules).policy;
    assert_eq!([policy(Asked::Resources), policy(Asked::Prompts)], [Allow, Ask]);
}

#[test]
fn values_that_earn_an_allow_and_values_that_meet_a_deny() {
    let (web, seven) = (Test::OneOf(vec![json!("acme/web")]), Test::OneOf(vec![json!(7)]));
    let huge = Test::OneOf(vec![serde_json::from_str("123456789012345678901234567890").unwrap()]);
    let sources = Test::Glob("src/*".into());
    let (letter, list) = (Test::Glob("a?".into()), Test::OneOf(vec![json!(["a"]), json!("b")]));
    // The path, the test, the arguments, whether an allow holds, whether a deny holds.
    let cases = [
        ("v", &web, r#"{"v": "acme/web"}"#, true, true),
        ("v", &web, r#"{"v": "acme/api"}"#, false, false),
        ("v", &web, r#"{"v": "ACME/Web"}"#, false, true),
        ("v", &web, r#"{"v": " acme/web\n"}"#, false, true),
        ("v", &web, r#"{"v": ["acme/web"]}"#, false, true),
        ("v", &web, r#"{"v": ["acme/api", ["acme/web"]]}"#, false, true),
        ("v", &web, r#"{"v": ["acme/api"]}"#, false, false),
        ("v", &web, r#"{"v": "acme/web", "V": "acme/api"}"#, false, true),
        ("v", &web, r#"{"v": "acme/api", "V": "acme/web"}"#, false, true),
        ("v", &web, r#"{}"#, false, true),
        ("v", &web, r#"{"v": null}"#, false, true),
        ("v", &web, r#"{"v": 3}"#, false, true),
        ("v", &web, r#"{"v": {"name": "acme/web"}}"#, false, true),
        ("v", &seven, r#"{"v": 7}"#, true, true),
        ("v", &seven, r#"{"v": 7.0}"#, false, true),
        ("v", &seven, r#"{"v": "7"}"#, false, true),
        ("v", &seven, r#"{"v": 8}"#, false, false),
        ("v", &huge, r#"{"v": 123456789012345678901234567891}"#, false, true),
        ("v", &sources, r#"{"v": "src/main.rs"}"#, true, true),
        ("v", &sources, r#"{"v": "src/../.env"}"#, false, true),
        ("v", &sources, r#"{"v": "SRC/main.rs"}"#, false, true),
        ("v", &sources, r#"{"v": "docs/a.md"}"#, false, false),
        ("v", &sources, r#"{"v": 5}"#, false, true),
        ("v", &letter, r#"{"v": "aß"}"#, true, true),
        ("v", &letter, r#"{"v": "A "}"#, false, true),
        ("v", &list, r#"{"v": ["a"]}"#, true, true),
        ("a.v", &web, r#"{"a": {"v": "acme/web"}}"#, true, true),
        ("a.v", &web, r#"{"a": [{"v": "acme/api"}, {"v": "acme/web"}]}"#, false, true),
        ("a.v", &web, r#"{"a": "{\"v\": \"acme/web\"}"}"#, false, true),
        ("a.1", &web, r#"{"a": ["acme/api", "acme/web"]}"#, true, true),
        ("a.0", &web, r#"{"a": ["acme/api", "acme/web"]}"#, false, false),
    ];
    for (path, test, text, allows, denies) in cases {
        let (agent, arguments) = (codex(), serde_json::from_str::<Value>(text).unwrap());
        let read_arguments = || &arguments;
        let call = Call { arguments: Some(&read_arguments), ..call(WRITE, &agent) };
        let holds = |policy| {
            let rules = vec![when(rule(Scope::Connection, "send", policy), path, test.clone())].into();
            decide(&call, &rules).policy == policy
        };
        assert_eq!((holds(Allow), holds(Deny)), (allows, denies), "{path} {test:?} on {text}");
    }
}

#[test]
fn a_deny_holds_for_letters_whose_lower_case_is_longer_or_depends_on_their_place() {
    for (glob, name) in [("a?", "aİ"), ("aΣ*", "aΣb")] {
        let (agent, rules) = (codex(), vec![rule(Scope::Connection, glob, Deny)].into());
        assert_eq!(
            decide(&call(Asked::Tool { name, read_only: true }, &agent), &rules).policy,
            Deny,
            "{glob}"
        );
    }
}

#[test]
fn a_rule_replaces_only_one_with_the_same_conditions_in_any_order() {
    let with = |policy, paths: [&str; 2]| {
        let condition = |path: &str| Condition { path: vec![path.into()], test: Test::Glob("*".into()) };
        Rule { when: paths.map(condition).into(), ..rule(Scope::Connection, "send", policy) }
    };
    let old = Rules::from(vec![with(Deny, ["a", "a"]), with(Ask, ["a", "b"])]);
    let new = old.with(&[with(Auto, ["a", "b"]), with(Allow, ["b", "a"])], NOW);
    assert_eq!(new.all(), [with(Deny, ["a", "a"]), with(Allow, ["b", "a"])]);
}

#[test]
fn a_clock_that_goes_back_ends_a_grant_but_not_a_deny() {
    for (policy, back, expected) in
        [(Allow, 30_000, Allow), (Allow, 86_400_000, Ask), (Deny, 86_400_000, Deny)]
    {
        let timed = Rule { expires_at: Some(Timestamp(2000)), ..rule(Scope::Connection, "send", policy) };
        let (agent, rules) = (codex(), Rules::default().with(&[timed], NOW));
        let call = Call { now: Timestamp(NOW.0 - back), ..call(WRITE, &agent) };
        assert_eq!(decide(&call, &rules).policy, expected, "{policy}, {back} ms back");
    }
}

#[test]
fn the_managed_file_sets_floors_by_server_and_tool() {
    let floors = json!({
        "hosts": ["*.acme.example"],
        "floors": [{"server": "git.*", "policy": "auto"}, {"tool": "SE*", "policy": "ask"}],
    });
    let read = Asked::Tool { name: "read", read_only: true };
    for (file, host, asked, expected) in [
        (&floors, "git.acme.example", read, Some(Auto)),
        (&floors, "GIT.acme.example.", WRITE, Some(Ask)),
        (&floors, "mail.acme.example", read, None),
        (&floors, "acme.example.other.example", Asked::Resources, Some(Deny)),
        (&json!({"hosts": []}), "git.acme.example", read, Some(Deny)),
        (&json!({"tools_off": true}), "git.acme.example", read, Some(Deny)),
        (&json!({"tools_off": true}), "git.acme.example", Asked::Prompts, None),
    ] {
        let managed: Managed = serde_json::from_value(file.clone()).unwrap();
        assert_eq!(managed.floor(host, asked), expected, "{file} on {host}");
    }
    assert!(serde_json::from_value::<Managed>(json!({"tool_off": true})).is_err());
}

fn codex() -> AgentName {
    "codex".parse().expect("it is a plain name")
}

fn rule(scope: Scope, tool: &str, policy: Policy) -> Rule {
    Rule::setting(scope, Subject::Tool(tool.into()), policy)
}

fn when(rule: Rule, path: &str, test: Test) -> Rule {
    Rule { when: vec![Condition { path: path.split('.').map(String::from).collect(), test }], ..rule }
}

fn call<'a>(asked: Asked<'a>, agent: &'a AgentName) -> Call<'a> {
    let start = Start::AskBeforeWrites;
    Call {
        asked,
        agent: Some(agent),
        run: None,
        start,
        arguments: None,
        floor: None,
        paused: false,
        now: NOW,
    }
}
