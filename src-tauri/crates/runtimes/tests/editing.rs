//! Edits change their entry and nothing else, and undoing them gives the person's bytes back.
#![expect(clippy::unwrap_used, reason = "a test's helper fails its test")]

mod common;

use std::fs;

use common::{FIXTURES, as_saved};
use lanyard_local::Places;
use lanyard_model::runtime_file::{Original, RuntimeFile};
use lanyard_model::{ConnectionId, Result, Timestamp};
use lanyard_runtimes::{Own, Runtime, Step, Target, edit, found, read};
use tempfile::TempDir;

const HOME: &str = "/home/zoë/.lanyard";

struct Subject {
    runtime: &'static Runtime,
    file: String,
    record: RuntimeFile,
    folder: TempDir,
}

impl Subject {
    fn new(runtime: &str, text: Option<&str>) -> Self {
        let (runtime, folder) = (Runtime::named(runtime).unwrap(), tempfile::tempdir().unwrap());
        let file = folder.path().join(format!("config.{}", runtime.syntax().extension()));
        text.inspect(|text| fs::write(&file, text).unwrap());
        Self { runtime, file: file.display().to_string(), record: RuntimeFile::default(), folder }
    }

    fn take(&mut self, step: Step) -> Result<()> {
        self.record = edit(&self.file, HOME, self.record.clone(), &[step], false)?.record;
        Ok(())
    }

    fn attach(&mut self, name: &str) -> Result<()> {
        let destination =
            self.runtime.destination(None, Some(self.file.clone().into()), &Places::default())?;
        let (agent, slot) = (self.runtime.name.clone(), destination.unwrap().slot(name));
        let target = Target::bridge(r"C:\Program Files\lanyard.exe", name, &agent, ["--home", HOME]);
        self.take(Step::Place { agent, connection: ConnectionId::random(), slot: slot.clone(), target })?;
        assert!(read(&self.file)?.get(&slot).and_then(Own::of).is_some(), "{}", self.text());
        Ok(())
    }

    fn detach(&mut self, at: usize) -> Result<()> {
        self.take(Step::TakeOut(self.record.placed[at].clone()))
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.file).unwrap()
    }

    fn lift_all(&mut self) -> Result<()> {
        for direct in found::entries(&read(&self.file)?, None).into_iter().filter_map(|(_, it)| it.ok()) {
            self.take(Step::Lift(Box::new(Original {
                connection: ConnectionId::random(),
                name: "any".parse()?,
                agent: Some(self.runtime.name.clone()),
                slot: direct.slot,
                json: direct.json,
                text: direct.text,
                waiting: true,
                successor: None,
                only_tools: None,
                was_attached: false,
                imported_at: Timestamp(0),
            })))?;
        }
        Ok(())
    }

    fn put_all_back(&mut self) -> Result<()> {
        self.record.originals.clone().into_iter().try_for_each(|it| self.take(Step::PutBack(it.into())))
    }
}

#[test]
fn attaching_then_detaching_gives_the_same_bytes() -> Result<()> {
    let odd = [
        ("cursor", "{}\n"),
        ("cursor", "{\"a\":1,\"mcpServers\":{ }}\n"),
        ("cursor", "{\"mcpServers\": null}\n"),
        ("cursor", "// nothing yet\n"),
        ("codex", "\n"),
        ("codex", "mcp_servers = { x = { command = \"x\" } } # inline\n"),
        ("codex", "mcp_servers.x.command = \"x\"\n"),
        ("goose", "extensions: {} # none\nA: 1\n"),
        ("goose", "---\nA: 1\n"),
        ("goose", "extensions:\n"),
    ];
    for (runtime, text) in FIXTURES.map(|(runtime, _, text)| (runtime, text)).into_iter().chain(odd) {
        for (saved, first_out) in as_saved(text).iter().zip([0, 1].into_iter().cycle()) {
            if saved.is_empty() {
                continue;
            }
            let mut subject = Subject::new(runtime, Some(saved));
            subject.attach("notes")?;
            subject.attach("no")?;
            let edited = subject.text();
            assert_eq!(edited.starts_with('\u{FEFF}'), saved.starts_with('\u{FEFF}'));
            if !saved.replace("\r\n", "").contains('\n') && saved.contains("\r\n") {
                assert!(!edited.replace("\r\n", "").contains('\n'), "{edited:?}");
            }
            subject.detach(first_out)?;
            subject.detach(0)?;
            assert_eq!(&subject.text(), saved);
        }
    }
    Ok(())
}

#[test]
fn what_the_person_changes_meanwhile_stays() -> Result<()> {
    for (runtime, _, text) in FIXTURES {
        let mut subject = Subject::new(runtime, Some(text));
        subject.attach("notes")?;
        fs::write(&subject.file, subject.text().replacen("wiki.example", "moved.example", 1)).unwrap();
        subject.detach(0)?;
        assert_eq!(subject.text(), text.replacen("wiki.example", "moved.example", 1));
    }
    Ok(())
}

#[test]
fn every_runtime_gets_a_file_that_goes_again() -> Result<()> {
    for runtime in Runtime::all() {
        let mut subject = Subject::new(runtime.name.as_str(), None);
        subject.file = subject.file.replace("config.", "new/folder/config.");
        subject.attach("notes")?;
        subject.detach(0)?;
        assert_eq!(fs::read_dir(&subject.folder).unwrap().count(), 0, "{}", runtime.name);
    }
    Ok(())
}

#[test]
fn a_draft_that_a_crash_left_goes_at_the_next_edit() -> Result<()> {
    let mut subject = Subject::new("cursor", Some("{}"));
    fs::write(subject.folder.path().join(".config.json.lanyard"), "{").unwrap();
    subject.attach("notes")?;
    assert_eq!(fs::read_dir(&subject.folder).unwrap().count(), 1);
    Ok(())
}

#[test]
fn a_json_file_is_never_left_empty() -> Result<()> {
    let mut subject = Subject::new("gemini", Some(""));
    subject.attach("notes")?;
    subject.detach(0)?;
    assert!(serde_json::from_str::<serde_json::Value>(&subject.text()).unwrap().is_object());
    Ok(())
}

#[test]
fn lifted_entries_come_back_as_they_were_written() -> Result<()> {
    for (runtime, _, text) in FIXTURES {
        for saved in as_saved(text) {
            let mut subject = Subject::new(runtime, Some(&saved));
            subject.lift_all()?;
            let rest = subject.text().replace("SECRET-sql", "");
            assert!(!rest.contains("wiki") && !rest.contains("SECRET"), "{rest}");
            assert_eq!(rest.lines().next(), saved.lines().next());
            subject.put_all_back()?;
            assert_eq!(subject.text(), saved);
        }

        let mut subject = Subject::new(runtime, Some(text));
        let before = read(&subject.file)?;
        subject.lift_all()?;
        fs::write(&subject.file, format!("\n{}", subject.text())).unwrap();
        subject.put_all_back()?;
        assert!(read(&subject.file)?.means_same(&before));
        for comment in ["// a wrapper", "# Nobody deletes pages.", "# not the mirror", "# The team's."] {
            assert_eq!(subject.text().contains(comment), text.contains(comment), "{}", subject.text());
        }
    }
    Ok(())
}

#[test]
fn an_entry_with_a_long_number_is_lifted() -> Result<()> {
    let text = "[mcp_servers.a]\nurl = \"https://a.example/\"\nweight = 0.9238829120510785\n";
    let mut subject = Subject::new("codex", Some(text));
    subject.lift_all()?;
    assert_eq!(subject.text(), "");
    Ok(())
}

#[test]
fn an_entry_that_could_not_be_put_back_stays() {
    for text in [
        "extensions:\n  a:\n    uri: https://a.example/\n  b:\n    args: [\"one\ntwo\"]\n",
        "extensions:\n  a:\n    uri: https://a.example/\n    name: \"one\r      two\"\n",
    ] {
        let mut subject = Subject::new("goose", Some(text));
        assert!(subject.lift_all().unwrap_err().to_string().contains("without changing something else"));
        assert_eq!(subject.text(), text);
    }
}

#[test]
fn a_file_that_cannot_be_edited_safely_is_left_alone() {
    for (runtime, text, said) in [
        ("cursor", "{\n\"mcpServers\": {\n\"a\": \"SECRET", "not valid JSON at line 3"),
        ("codex", "a = 1\nb = SECRET\n", "not valid TOML at line 2"),
        ("goose", "a: 1\nb: [SECRET\n", "not valid YAML at line"),
        ("goose", "extensions:\n\r  a:\n    cmd: SECRET\n", "without changing something else"),
        ("cursor", "[]", "not a map"),
        ("cursor", "{\"mcpServers\": [\"SECRET\"]}", "without changing something else"),
        ("cursor", "{\"mcpServers\": {}, \"mcpServers\": {}}", "without changing something else"),
        ("cursor", "{\"mcpServers\": {\"notes\": {\"command\": \"SECRET\"}}}", "Lanyard did not write"),
    ] {
        let mut subject = Subject::new(runtime, Some(text));
        let failure = subject.attach("notes").unwrap_err().to_string();
        assert!(failure.contains(said) && !failure.contains("SECRET"), "{failure}");
        assert_eq!(subject.text(), text);
    }
}
