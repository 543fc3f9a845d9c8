//! What the owner types, pipes in or saves in a file. A question is asked only on a terminal.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use lanyard_model::{Code, Error, Result, Secret, excerpt, nearest};
use serde::de::DeserializeOwned;

use crate::output::{Text, note};

pub const PASSPHRASE_FILE: &str = "LANYARD_PASSPHRASE_FILE";

/// Whether someone is there to answer. Standard input may be a pipe all the same.
pub fn has_terminal() -> bool {
    io::stdin().is_terminal() || io::stderr().is_terminal()
}

/// Whether a question can be answered by typing.
pub fn can_ask() -> bool {
    io::stdin().is_terminal()
}

pub fn agrees(question: &str) -> Result<bool> {
    eprint!("{question} [y/N] ");
    Ok(line()?.is_some_and(|answer| ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())))
}

pub fn confirm(question: &str) -> Result<()> {
    let declined =
        || Error::new(Code::Cancelled, "Nothing was changed.", "Run the command again to go ahead.");
    agrees(question)?.then_some(()).ok_or_else(declined)
}

/// From a hidden prompt, or the next line of piped standard input.
pub fn secret(what: &str) -> Result<Secret> {
    let given =
        if io::stdin().is_terminal() { hidden(what)? } else { Secret::new(line()?.unwrap_or_default()) };
    if given.expose().trim().is_empty() {
        let next = "Type it at the prompt, or pipe it to standard input on a line of its own.";
        return Err(Error::invalid(format!("{what}: nothing was given."), next));
    }
    Ok(given)
}

pub fn hidden(question: &str) -> Result<Secret> {
    let answer = rpassword::prompt_password(format!("{question}: "));
    answer.map(Secret::new).map_err(|cause| match cause.kind() {
        io::ErrorKind::Interrupted | io::ErrorKind::UnexpectedEof => {
            Error::new(Code::Cancelled, "The question was not answered.", "Run the command again.")
        }
        _ => unreadable("the terminal", &cause),
    })
}

/// The next line of standard input, or nothing at its end.
pub fn line() -> Result<Option<String>> {
    let line =
        io::stdin().lines().next().transpose().map_err(|cause| unreadable("standard input", &cause))?;
    Ok(line.map(|line| without_mark(&line).into()))
}

pub fn passphrase_from_file() -> Result<Option<Secret>> {
    let Some(path) = std::env::var_os(PASSPHRASE_FILE).filter(|path| !path.is_empty()) else {
        return Ok(None);
    };
    let path = Path::new(&path);
    let passphrase = passphrase_in(&file(path)?).ok_or_else(|| {
        let detail = format!("{} does not hold a passphrase on one line.", path.display());
        Error::invalid(
            detail,
            format!("Put the passphrase, and nothing else, in the file that {PASSPHRASE_FILE} names."),
        )
    });
    passphrase.map(Some)
}

/// Asked for twice, since a slip would lock the owner out.
pub fn new_passphrase() -> Result<Secret> {
    loop {
        let first = hidden("New passphrase")?;
        if first.expose().is_empty() {
            note(Text::new("The passphrase cannot be empty."));
        } else if hidden("The same again")? == first {
            return Ok(first);
        } else {
            note(Text::new("The two differ. Try again."));
        }
    }
}

pub fn file(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).map_err(|cause| unreadable(path.display(), &cause))?;
    Ok(without_mark(&text).into())
}

/// `argument` is the JSON itself, `@FILE`, or `-` for standard input.
pub fn json<T: DeserializeOwned>(what: &str, argument: &str) -> Result<T> {
    let text = match argument.strip_prefix('@') {
        Some(path) => file(Path::new(path))?,
        None if argument == "-" => {
            io::read_to_string(io::stdin()).map_err(|cause| unreadable("standard input", &cause))?
        }
        None => argument.into(),
    };
    serde_json::from_str(without_mark(&text)).map_err(|cause| {
        let next = if cause.is_data() {
            "Correct that value. Add --help for the shape and examples."
        } else {
            "Correct the JSON. Where a shell takes its quotes away, save it in a file and give @FILE."
        };
        Error::invalid(format!("Could not read {what}: {cause}."), next)
    })
}

/// An absent flag keeps the old value, and an empty one clears it.
pub fn changed(flag: Option<String>, old: Option<String>) -> Option<String> {
    flag.or(old).filter(|text| !text.is_empty())
}

/// For clap: `NAME=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    let (name, value) = pair.ok_or_else(|| format!("\"{}\" is not of the form NAME=VALUE", excerpt(text)))?;
    Ok((name.trim().into(), value.into()))
}

/// For clap: a connection's name, or an id. An empty one would name another route.
pub fn name(text: &str) -> Result<String, &'static str> {
    Some(text.trim()).filter(|name| !name.is_empty()).map(Into::into).ok_or("it is empty")
}

/// For clap: a variant of one of the model's enums, in any letter case.
pub fn variant<T: DeserializeOwned>(word: String) -> serde_json::Result<T> {
    serde_json::from_value(word.to_lowercase().replace('-', "_").into())
}

/// For clap.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text).ok().filter(|it| !it.is_zero()).ok_or("give a time such as 30m, 8h or 7d")
}

/// "Did you mean …?", for a near miss.
pub fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    nearest(typed, known).map(|name| format!("Did you mean \"{}\"?", excerpt(name)))
}

/// Spaces are part of a passphrase, as they are at the prompt. Empty lines around it are not.
fn passphrase_in(text: &str) -> Option<Secret> {
    let mut lines = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
    lines.next().filter(|_| lines.next().is_none()).map(Secret::new)
}

pub fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{FEFF}')
}

fn unreadable(what: impl std::fmt::Display, cause: &io::Error) -> Error {
    let next = if cause.kind() == io::ErrorKind::InvalidData {
        "Save it as UTF-8 text."
    } else {
        "Check that it is there and that you may read it."
    };
    Error::invalid(format!("Could not read {what}: {cause}."), next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passphrase_file_is_read_as_people_save_it() {
        for saved in ["é b", "é b\n", "é b\r\n", "\u{FEFF}é b\r\n\r\n", "\né b\r"] {
            assert_eq!(passphrase_in(without_mark(saved)), Some(Secret::new("é b")), "{saved:?}");
        }
        assert_eq!(passphrase_in(" a \n"), Some(Secret::new(" a ")));
        for unclear in ["", " \n", "one\ntwo\n"] {
            assert_eq!(passphrase_in(unclear), None, "{unclear:?}");
        }
    }
}
