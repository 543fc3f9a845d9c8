//! Keeps `docs/cli.md` and the examples in the help true to the commands' definitions.

use std::fmt::Write;
use std::path::Path;

use clap::{Arg, Command, Parser};

use super::Cli;
use super::reference::built;

const MARKER: &str = "<!-- The rest is generated from the commands' definitions by `make types`. -->\n";

#[test]
fn the_manual_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/cli.md");
    let saved = std::fs::read_to_string(&path).unwrap();
    let sections: String = commands(&built()).into_iter().skip(1).map(section).collect();
    let current = format!("{}{MARKER}{sections}", saved.split_once(MARKER).unwrap().0);
    if std::env::var_os("LANYARD_REGENERATE").is_some() {
        std::fs::write(&path, current).unwrap();
    } else {
        assert!(saved == current, "docs/cli.md is stale: run `make types`");
    }
}

#[test]
fn every_example_is_understood() {
    let all: Vec<String> = commands(&built()).into_iter().flat_map(examples).collect();
    assert!(all.len() > 30);
    for example in all {
        let words = shlex::split(&example).unwrap();
        let words = words.iter().take_while(|word| !["<", ">", "|"].contains(&word.as_str()));
        assert_eq!(Cli::try_parse_from(words).err().map(|error| error.to_string()), None, "{example}");
    }
}

fn commands(command: &Command) -> Vec<&Command> {
    let shown = command.get_subcommands().filter(|it| !it.is_hide_set());
    [command].into_iter().chain(shown.flat_map(commands)).collect()
}

fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    help.lines().map(str::trim).filter(|line| line.starts_with("lanyard ")).map(Into::into).collect()
}

fn section(command: &Command) -> String {
    let usage = command.clone().render_usage().to_string().replace("Usage: ", "").replace(" [OPTIONS]", "");
    let (name, about) = (command.get_bin_name().unwrap(), command.get_about().unwrap());
    let mut text = format!("\n## {name}\n\n{about}.\n\n```\n{usage}\n```\n");
    let mut own: Vec<_> =
        command.get_arguments().filter(|it| !it.is_global_set() && it.get_id() != "help").collect();
    own.sort_by_key(|argument| !argument.is_positional());
    // The flags with a heading of their own are `add`'s, and are listed once.
    let is_shared =
        |it: &mut &Arg| ["test", "edit"].contains(&command.get_name()) && it.get_help_heading().is_some();
    let shared = own.extract_if(.., is_shared).count();
    if !own.is_empty() {
        write!(text, "\n| Argument | Meaning |\n|---|---|\n{}", own.into_iter().map(row).collect::<String>())
            .unwrap();
    }
    if shared > 0 {
        text +=
            "\nIt also takes the options of [`add`](#lanyard-add) for reaching the server and signing in.\n";
    }
    if !examples(command).is_empty() {
        write!(text, "\n```sh\n{}\n```\n", examples(command).join("\n")).unwrap();
    }
    text
}

fn row(argument: &Arg) -> String {
    let mut meaning = format!("{}.", argument.get_help().unwrap()).replace('*', r"\*");
    let values: Vec<_> =
        argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
    if !values.is_empty() && argument.get_action().takes_values() && !argument.is_hide_possible_values_set() {
        write!(meaning, " One of {}.", values.join(", ")).unwrap();
    }
    let short = argument.get_short().map(|letter| format!("`-{letter}`, ")).unwrap_or_default();
    format!("| {short}`{}` | {meaning} |\n", argument.to_string().replace('|', r"\|"))
}
