//! How a command ends badly: a code, the cause and a next step on stderr, and a status that is not zero.

use std::process::ExitCode;

use clap::error::ErrorKind;
use lanyard_model::{Code, Error, Fix};

use crate::output::{BAD, BOLD, Output, Text, note};

const USAGE: u8 = 2;
const INTERRUPTED: u8 = 130;

pub fn report(error: &Error, out: Output) -> ExitCode {
    let mut error = error.clone();
    if let Some(advice) = advice(&error) {
        error.next += &format!("\n{advice}");
    }
    note(if out.json { Text::json_line(&error) } else { plain(&error) });
    if error.code == Code::Cancelled { INTERRUPTED.into() } else { ExitCode::FAILURE }
}

pub fn report_usage(usage: &clap::Error) -> ExitCode {
    let words: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let json = words.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    let is_bare = usage.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
    if !usage.use_stderr() || (is_bare && !json) {
        // A closed pipe is the reader's choice.
        let _ = usage.print();
        return if is_bare { USAGE.into() } else { ExitCode::SUCCESS };
    }
    report(&secret_in_argument(&words).unwrap_or_else(|| reworded(usage)), Output { json });
    USAGE.into()
}

/// Something wrong that is shown beside a result.
pub fn beside(error: &Error) -> Text {
    Text::new(format!("{error} {}", advice(error).unwrap_or_default()).trim_end())
}

/// clap's own message would repeat the secret.
fn secret_in_argument(words: &[String]) -> Option<Error> {
    let flag = ["--bearer", "--api-key", "--client-secret"].into_iter().find(|flag| {
        words.iter().any(|word| word.strip_prefix(flag).is_some_and(|rest| rest.starts_with('=')))
            || words.windows(2).any(|pair| pair[0] == *flag && !pair[1].starts_with('-'))
    })?;
    Some(Error::invalid(
        format!("{flag} takes no value, since other programs can read a command's arguments."),
        format!("Put {flag} last, and give the secret at the prompt or on standard input."),
    ))
}

fn reworded(usage: &clap::Error) -> Error {
    let rendered = usage.render().to_string();
    let parts = rendered.split("\n\n").map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
    let (mut detail, mut next) = (String::from("A command is missing."), vec![]);
    for part in parts {
        match part.split_once(": ") {
            Some(("error", cause)) => detail = sentence(cause),
            Some(("tip", tip)) => next.push(sentence(tip)),
            Some(("Usage", _)) => next.push(part),
            _ => {}
        }
    }
    next.push("Add --help for the options and examples.".into());
    Error::invalid(detail, next.join("\n"))
}

fn sentence(clause: &str) -> String {
    let (first, rest) = clause.trim_end_matches('.').split_at_checked(1).unwrap_or(("", clause));
    format!("{}{rest}.", first.to_uppercase())
}

fn plain(error: &Error) -> Text {
    let cause =
        Text::styled(BAD.bold(), format_args!("error[{}]: ", error.code)).and(Text::new(&error.detail));
    let next =
        error.next.lines().enumerate().map(|(n, line)| {
            Text::styled(BOLD, if n == 0 { "next: " } else { "      " }).and(Text::new(line))
        });
    Text::lines([cause].into_iter().chain(next))
}

/// How the command line applies the error's fix, unless the error says so itself. The passphrase and the
/// window's confirmation are asked for unprompted.
fn advice(error: &Error) -> Option<String> {
    let own_app = "--client-id ID, and --client-secret if the app has one";
    let flags = match error.fix.as_ref()? {
        Fix::AllowPrivate => "--allow-private".into(),
        Fix::TrustCa => "--ca-file FILE".into(),
        Fix::EnterToken { redirect_uri } => format!(
            "--bearer or --api-key. For an app with the redirect URI {redirect_uri}, use \
             --authorize-url URL --token-url URL {own_app}"
        ),
        Fix::EnterClient { .. } => own_app.into(),
        Fix::PinIssuer { listed, claimed } => format!("--pin-issuer {} {}", quoted(listed), quoted(claimed)),
        Fix::PinResource { resource } => format!("--pin-resource {}", quoted(resource)),
        Fix::AssumePkce => "--assume-pkce".into(),
        Fix::OmitResource => "--omit-resource".into(),
        Fix::EditScopes => "--scope SCOPE".into(),
        Fix::ReplaceToken => "--bearer or --api-key".into(),
        Fix::Connect if !error.next.contains("lanyard connect") => {
            return Some("Run `lanyard connect` with the connection's name.".into());
        }
        Fix::Connect | Fix::EnterPassphrase | Fix::ConfirmInWindow => return None,
    };
    let is_said = flags.split(' ').next().is_some_and(|flag| error.next.contains(flag));
    (!is_said).then(|| format!("With `lanyard add` or `lanyard edit`, use {flags}."))
}

/// A server chose these words, and the owner will paste them into a shell.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_words_in_a_suggested_flag_stay_one_word() {
        let fix = Fix::PinResource { resource: "https://a.example/';$(id)".into() };
        let error = Error::invalid("", "").with_fix(fix);
        assert!(advice(&error).unwrap().ends_with(r"--pin-resource 'https://a.example/'\'';$(id)'."));
    }
}
