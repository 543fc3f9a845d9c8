//! The fixtures, as people really save them.

pub const FIXTURES: [(&str, &str, &str); 4] = [
    ("claude-code", "claude.json", include_str!("../fixtures/claude.json")),
    ("zed", "zed.jsonc", include_str!("../fixtures/zed.jsonc")),
    ("codex", "codex.toml", include_str!("../fixtures/codex.toml")),
    ("goose", "goose.yaml", include_str!("../fixtures/goose.yaml")),
];

pub fn as_saved(text: &str) -> [String; 6] {
    let text = text.replace("\r\n", "\n");
    let windows = text.replace('\n', "\r\n");
    [
        format!("\u{FEFF}{windows}"),
        text.replacen('\n', "\r\n", 2),
        text.trim_end().into(),
        format!("{text}\n\n"),
        windows,
        text,
    ]
}
