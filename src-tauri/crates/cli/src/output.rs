//! Results go to stdout, and everything else to stderr. Text reaches a terminal only as a [`Text`].

use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use lanyard_model::{Error, Result, Timestamp, inert};
use serde::Serialize;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

/// Inert, whoever wrote it: the only escape sequences in it are our own styles.
#[derive(Clone, Default)]
pub struct Text(String);

impl Output {
    /// `value` with --json, and else what `plain` makes of it.
    pub fn show<T: Serialize + ?Sized>(self, value: &T, plain: impl FnOnce(&T) -> Text) -> Result<()> {
        print(&if self.json { Text::json(value) } else { plain(value) })
    }

    /// For a command that has no result but its success.
    pub fn done(self, sentence: impl Display) -> Result<()> {
        self.show(&(), |()| Text::new(sentence))
    }

    /// A table, or `none` on stderr so that a script counts no line.
    pub fn list<T: Serialize, const N: usize>(
        self,
        items: &[T],
        none: &str,
        heading: [&str; N],
        row: impl FnMut(&T) -> [Text; N],
    ) -> Result<()> {
        if items.is_empty() && !self.json {
            note(Text::new(none));
        }
        self.show(items, |items| Text::table(heading, items.iter().map(row)))
    }
}

impl Text {
    /// On one line.
    pub fn new(text: impl Display) -> Self {
        Self(inert(&text.to_string()))
    }

    pub fn styled(style: Style, text: impl Display) -> Self {
        Self(format!("{style}{}{style:#}", Self::new(text)))
    }

    /// A dash stands for nothing.
    pub fn maybe(text: Option<impl Display>) -> Self {
        text.map_or_else(|| Self::styled(DIM, "-"), Self::new)
    }

    /// Keeps line breaks and tabs.
    pub fn block(text: &str) -> Self {
        let line = |line: &str| Self(line.split('\t').map(inert).collect::<Vec<_>>().join("\t"));
        Self(text.lines().map(|it| line(it).0).collect::<Vec<_>>().join("\n"))
    }

    /// A server's prose, set apart so that it cannot pass for Lanyard's.
    pub fn quoted(text: &str) -> Self {
        Self::lines(text.lines().map(|line| Self::styled(DIM, "│ ").and(Self::block(line))))
    }

    /// Empty ones are left out.
    pub fn lines(lines: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(lines, "\n")
    }

    /// Empty ones are left out.
    pub fn paragraphs(paragraphs: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(paragraphs, "\n\n")
    }

    pub fn and(self, more: Self) -> Self {
        Self(self.0 + &more.0)
    }

    pub fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [Self; N]>) -> Self {
        let mut rows = rows.peekable();
        let heading = rows.peek().map(|_| heading.map(|title| Self::styled(BOLD, title)));
        Self::columns(heading.into_iter().chain(rows))
    }

    /// Labels beside their values. Those with no value are left out.
    pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Option<Self>)>) -> Self {
        Self::columns(
            fields.into_iter().filter_map(|(label, value)| Some([Self::styled(BOLD, label), value?])),
        )
    }

    pub fn columns<const N: usize>(rows: impl Iterator<Item = [Self; N]>) -> Self {
        let tabbed = Self::lines(rows.map(|row| Self(row.map(|cell| cell.0).join("\t"))));
        let mut table = tabwriter::TabWriter::new(vec![]).ansi(true);
        table.write_all(tabbed.0.as_bytes()).expect("a Vec takes every byte");
        let table = table.into_inner().expect("a Vec takes every byte");
        Self::lines(String::from_utf8_lossy(&table).lines().map(|line| Self(line.trim_end().into())))
    }

    pub fn json(value: &(impl Serialize + ?Sized)) -> Self {
        Self::escaped(&serde_json::to_string_pretty(value).expect("the owner API's shapes are JSON"))
    }

    pub fn json_line(value: &impl Serialize) -> Self {
        Self::escaped(&serde_json::to_string(value).expect("the owner API's shapes are JSON"))
    }

    /// JSON text with the same meaning. Outside ASCII a character can only be in a string, where `\u` is safe.
    pub fn escaped(json: &str) -> Self {
        let mut text = String::with_capacity(json.len());
        for c in json.chars().filter(|c| *c != '\r') {
            if c < '\x7f' || inert(c.encode_utf8(&mut [0; 4])).starts_with(c) {
                text.push(c);
            } else {
                text.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
            }
        }
        Self(text)
    }

    fn joined(parts: impl IntoIterator<Item = Self>, by: &str) -> Self {
        Self(parts.into_iter().map(|it| it.0).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(by))
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub fn print(text: &Text) -> Result<()> {
    if text.0.is_empty() {
        Ok(())
    } else {
        written(anstream::stdout().write_all(format!("{text}\n").as_bytes()))
    }
}

/// For a file's contents, which go out byte for byte.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    written(io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()))
}

pub fn note(text: Text) {
    if !text.0.is_empty() {
        // With stderr gone there is nowhere left to complain.
        let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
    }
}

pub fn notes(sentences: &[String]) {
    note(Text::lines(sentences.iter().map(|it| Text::styled(WARN, "note: ").and(Text::new(it)))));
}

/// Says on a terminal what is being waited for, once that takes a while.
pub async fn slow<T>(waiting_for: impl Display, work: impl Future<Output = T>) -> T {
    tokio::pin!(work);
    if let Ok(done) = tokio::time::timeout(Duration::from_secs(1), &mut work).await {
        return done;
    }
    if io::stderr().is_terminal() {
        note(Text::styled(DIM, format_args!("Waiting for {waiting_for}…")));
    }
    work.await
}

/// A variant of one of the model's enums, in words.
pub fn word(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().replace('_', " ")
}

/// In the owner's time zone.
pub fn time(at: Timestamp) -> String {
    let at = jiff::Timestamp::from_millisecond(at.0).unwrap_or(jiff::Timestamp::MAX);
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Absent when there are none.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> Option<Text> {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| Text::new(items.join(", ")))
}

fn written(result: io::Result<()>) -> Result<()> {
    match result {
        // As after `| head`. The status is the one that a shell gives a program that SIGPIPE ended.
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => std::process::exit(141),
        other => other.map_err(|cause| Error::storage("write the output", cause)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_whatever_is_in_them() {
        let rows = [[Text::styled(GOOD, "日本"), Text::new("a")], [Text::new("x\ty\x1b[2J"), Text::new("b")]];
        let table = Text::table(["NAME", "NOTE"], rows.into_iter());
        let expected = "NAME           NOTE\n日本           a\nx\\ty\\u{1b}[2J  b";
        assert_eq!(anstream::adapter::strip_str(&table.0).to_string(), expected);
    }

    #[test]
    fn json_keeps_its_meaning_but_cannot_act_on_a_terminal() {
        let value = "é\u{9b}2J\u{202E}\u{E0041}\x7f\x1b";
        let shown = Text::json(value).0;
        assert_eq!(shown, r#""é\u009b2J\u202e\udb40\udc41\u007f\u001b""#);
        assert_eq!(serde_json::from_str::<String>(&shown).unwrap(), value);
    }
}
