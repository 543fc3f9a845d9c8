//! Hands a link to the owner's browser, as one argument and with no shell.

use std::process::{Command, Stdio};

use lanyard_model::{Error, Result, is_loopback};

use crate::process;

/// Opens an https link, or an http one on loopback, in the program that `BROWSER` names or else the OS's own.
pub fn open(link: &str) -> Result<()> {
    let is_web = |url: &url::Url| url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url));
    let url = url::Url::parse(link).ok().filter(is_web).ok_or_else(|| {
        Error::invalid("That link is not an https address.", "Lanyard opens no other kind of link.")
    })?;
    let launchers = match std::env::var("BROWSER").ok().filter(|named| !named.trim().is_empty()) {
        Some(named) => vec![named_browser(&named, url.as_str())],
        None => open::commands(url.as_str()),
    };
    let mut cause = String::from("there is none");
    for mut launcher in launchers {
        launcher.env_remove("LANYARD_PASSPHRASE_FILE");
        match launcher.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
            Ok(child) => {
                process::reap(child);
                return Ok(());
            }
            Err(failure) => cause = failure.to_string(),
        }
    }
    Err(Error::invalid(format!("Could not start a browser: {cause}."), "Copy the link into a browser."))
}

/// `BROWSER` is a program's path, or a program and its arguments with `%s` where the link goes.
fn named_browser(named: &str, link: &str) -> Command {
    let is_path = std::path::Path::new(named).is_file();
    let words: Vec<&str> = if is_path { vec![named] } else { named.split_whitespace().collect() };
    let mut browser = process::command(words[0]);
    browser.args(words[1..].iter().map(|word| if *word == "%s" { link } else { word }));
    if !words.contains(&"%s") {
        browser.arg(link);
    }
    browser
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_web_links_are_opened() {
        for link in ["file:///etc/passwd", "javascript:alert(1)", "http://example.com/", "-n", "ms-msdt:/id"]
        {
            assert_eq!(open(link).unwrap_err().detail, "That link is not an https address.", "{link}");
        }
    }

    #[test]
    fn the_link_is_one_argument() {
        let link = "https://a.example/?a=1&b=$(id);c";
        let arguments =
            |named| named_browser(named, link).get_args().map(ToOwned::to_owned).collect::<Vec<_>>();
        assert_eq!(arguments("firefox"), [link]);
        assert_eq!(arguments("firefox %s -P work"), [link, "-P", "work"]);
    }
}
