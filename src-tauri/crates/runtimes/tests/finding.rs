//! What an import finds in the fixtures, however they are saved.

mod common;

use common::{FIXTURES, as_saved};
use lanyard_model::{Result, Snapshot};
use lanyard_runtimes::Document;
use lanyard_runtimes::offers::{Account, Survey, survey};

const FOUND: [&[&str]; 4] = [
    &[
        "wiki https://wiki.example/mcp",
        "pager https://pager.example/mcp Authorization=Bearer SECRET-pager 45s",
        "untyped https://untyped.example/mcp",
        "wiki-2 https://wiki.example/sse sse",
        "sql stays",
    ],
    &[
        "on-call https://pager.example/mcp X-Key=SECRET:on:call wrapped",
        "wiki https://wiki.example/mcp Authorization<WIKI",
        "from-extension stays",
    ],
    &[
        "wiki https://wiki.example/mcp Authorization<WIKI deny delete_page for codex ask edit_page for codex",
        "paused https://paused.example/mcp off",
        "a-b https://dotted.example/mcp Authorization=Bearer SECRET-${literal}",
    ],
    &["wiki https://wiki.example/mcp X-Key=SECRET #wiki deny all but [read_page] for goose"],
];

fn summary(found: &Survey) -> Vec<String> {
    let line = |Account { offer, headers, .. }: &Account| {
        let source = &offer.sources[0];
        let mut words = vec![offer.name.to_string(), offer.url.clone()];
        words.extend(headers.iter().map(|it| format!("{}={}", it.name, it.value.expose())));
        words.extend(offer.needs.iter().map(|it| format!("{}<{}", it.header, it.reference)));
        words.extend(offer.rules.clone());
        let traits = [(source.wrapped, "wrapped"), (source.legacy_sse, "sse"), (source.off, "off")];
        words.extend(traits.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word.into()));
        words.extend(source.timeout_seconds.map(|seconds| format!("{seconds}s")));
        assert!(!serde_json::json!(offer).to_string().contains("SECRET"));
        words.join(" ")
    };
    found
        .accounts
        .iter()
        .map(line)
        .chain(found.left_alone.iter().map(|it| format!("{} stays", it.entry)))
        .collect()
}

#[test]
fn each_fixture_gives_its_servers() -> Result<()> {
    for ((runtime, file, text), expected) in FIXTURES.into_iter().zip(FOUND) {
        for saved in as_saved(text) {
            let documents = [(Document::parse(file, &saved)?, Some(runtime.parse()?))];
            assert_eq!(summary(&survey(&documents, &Snapshot::default())), expected);
        }
    }
    Ok(())
}

#[test]
fn a_server_is_offered_once_unless_its_credentials_differ() -> Result<()> {
    let read =
        |(runtime, file, text): (&str, _, _)| Ok((Document::parse(file, text)?, Some(runtime.parse()?)));
    let found = survey(&FIXTURES.into_iter().map(read).collect::<Result<Vec<_>>>()?, &Snapshot::default());
    let sources = |url: &str| -> Vec<usize> {
        found.accounts.iter().filter(|it| it.offer.url == url).map(|it| it.sources.len()).collect()
    };
    assert_eq!(sources("https://wiki.example/mcp"), [4]);
    assert_eq!(sources("https://pager.example/mcp"), [1, 1]);
    Ok(())
}

#[test]
fn a_pointer_is_never_taken_for_a_token() -> Result<()> {
    for (value, expected) in [
        ("Bearer $PAT", "H<PAT"),
        ("Bearer ${PAT:-SECRET}", "H<PAT"),
        ("${input:team-pat}", "H<team-pat"),
        ("Bearer {env:PAT}", "H<PAT"),
        ("{file:~/.pat}", "H<file:~/.pat"),
        ("pa$sword", "H=pa$sword"),
    ] {
        let entry =
            serde_json::json!({"type": "remote", "url": "https://a.example/", "headers": {"H": value}});
        for file in
            [serde_json::json!({"mcp": {"a": entry}}), serde_json::json!({"mcp": {"servers": {"a": entry}}})]
        {
            let found =
                survey(&[(Document::parse("opencode.json", &file.to_string())?, None)], &Snapshot::default());
            assert_eq!(summary(&found), [format!("a https://a.example/ {expected}")]);
        }
    }
    Ok(())
}

#[test]
fn yaml_words_are_not_taken_for_truth_values_or_numbers() -> Result<()> {
    let text = "extensions:\n  a:\n    uri: https://a.example/\n    available_tools: [on, n]\n    headers: {H: 007}\n";
    let found = survey(&[(Document::parse("config.yaml", text)?, None)], &Snapshot::default());
    assert_eq!(summary(&found), ["a https://a.example/ H=007 deny all but [on, n]"]);
    Ok(())
}

#[test]
fn an_entry_with_no_end_of_variables_stays() -> Result<()> {
    let url = format!("https://a.example/{}", "${A}".repeat(100_000));
    let file = serde_json::json!({"mcpServers": {"a": {"url": url, "env": {"A": ""}}}});
    let found = survey(&[(Document::parse("mcp.json", &file.to_string())?, None)], &Snapshot::default());
    assert_eq!(summary(&found), ["a stays"]);
    Ok(())
}
