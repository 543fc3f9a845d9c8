//! The vault under a passphrase. The keychain's side is tested end to end, against a real one.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use lanyard_local::{Home, now};
use lanyard_model::activity::{Activity, ActivityFilter, Outcome, Verdict};
use lanyard_model::settings::Settings;
use lanyard_model::{Code, Error, Result, Secret};
use tempfile::TempDir;
use tokio::sync::broadcast;

use crate::activity::journal::Journal;
use crate::{Folder, Vault, database, inspect};

struct Place {
    _scratch: TempDir,
    path: PathBuf,
    folder: Folder,
}

fn passphrase() -> Secret {
    Secret::new("correct horse")
}

impl Place {
    fn with_vault() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::find(Some(scratch.path().into())).unwrap();
        let folder = Folder::of(&home);
        let no_keychain = |_: &str, _: &Secret| Err(Error::invalid("There is none.", "Use a passphrase."));
        folder.create_with(no_keychain, Some(&passphrase()), Settings::default()).unwrap();
        Self { _scratch: scratch, path: home.vault_dir(), folder }
    }

    fn open(&self) -> Result<Vault> {
        Vault::open(&self.folder, self.folder.key_from_passphrase(&passphrase())?, broadcast::Sender::new(8))
    }

    fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let mut paths: Vec<_> =
            fs::read_dir(&self.path).unwrap().map(|entry| entry.unwrap().path()).collect();
        // SQLite's index of its log is made anew by whoever opens the file, and holds no data.
        paths.retain(|path| !path.ends_with("vault.db-shm"));
        paths.sort();
        paths.into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }
}

fn call(agent: &str, tool: &str, decision: Verdict, outcome: Outcome) -> Activity {
    let (agent, tool) = (agent.parse().ok(), Some(tool.into()));
    Activity { at: now(), agent, method: "tools/call".into(), tool, decision, outcome, ..Activity::default() }
}

#[tokio::test]
async fn a_change_is_made_whole_or_not_at_all_and_lasts() {
    let place = Place::with_vault();
    let vault = place.open().unwrap();
    vault.change(|it| Ok(it.settings_mut().profile.name.replace("Marker Person".into()))).await.unwrap();
    let failed = vault.change(|it| {
        it.settings_mut().paused = true;
        Err::<(), _>(Error::invalid("No.", "Stop."))
    });
    assert!(failed.await.is_err() && !vault.snapshot().settings.paused);
    assert!(place.files().iter().all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains("Marker")));
    vault.close().await;

    let settings = Arc::clone(&place.open().unwrap().snapshot().settings);
    assert_eq!((settings.profile.name.as_deref(), settings.paused), (Some("Marker Person"), false));
}

#[test]
fn only_the_passphrase_opens_it_and_a_new_one_replaces_the_old() {
    let Place { folder, .. } = &Place::with_vault();
    let key = folder.key_from_passphrase(&Secret::new("correct horse ")).unwrap();
    folder.set_passphrase(&key, &Secret::new("gr\u{FC}ne T\u{FC}r")).unwrap();
    assert_eq!(folder.set_passphrase(&key, &Secret::new("short")).unwrap_err().code, Code::InvalidInput);
    assert_eq!(folder.key_from_passphrase(&passphrase()).unwrap_err().code, Code::WrongPassphrase);
    assert_eq!(folder.key_from_passphrase(&Secret::new("gru\u{308}ne Tu\u{308}r")).unwrap(), key);
}

#[test]
fn no_new_key_is_made_over_what_is_left_of_a_vault() {
    let place = Place::with_vault();
    fs::remove_file(place.path.join("key.json")).unwrap();
    let before = place.files();
    assert_eq!(
        place.folder.create(Some(&passphrase()), Settings::default()).unwrap_err().code,
        Code::VaultExists
    );
    assert_eq!(place.open().err().unwrap().code, Code::KeyMissing);
    assert_eq!(place.files(), before);
}

#[test]
fn a_damaged_vault_is_reported_and_kept() {
    let place = Place::with_vault();
    let whole = fs::read(place.path.join("vault.db")).unwrap();
    let flipped = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    for damaged in [flipped(100), flipped(5000), whole[..3000].to_vec(), vec![]] {
        fs::write(place.path.join("vault.db"), &damaged).unwrap();
        assert_eq!(place.open().err().unwrap().code, Code::VaultDamaged);
        assert_eq!(fs::read(place.path.join("vault.db")).unwrap(), damaged);
    }
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let (newer_database, newer_key_file) = (Place::with_vault(), Place::with_vault());
    let key = newer_database.folder.key_from_passphrase(&passphrase()).unwrap();
    database::open(&newer_database.folder.database(), &key)
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    fs::write(newer_key_file.path.join("key.json"), r#"{"format": 2, "shape": "unknown"}"#).unwrap();
    for place in [newer_database, newer_key_file] {
        let before = place.files();
        assert_eq!(place.open().err().unwrap().code, Code::VaultTooNew);
        assert!(place.files() == before, "a file has changed");
    }
}

#[tokio::test]
async fn inspecting_sees_the_latest_change_and_writes_nothing() {
    let place = Place::with_vault();
    let vault = place.open().unwrap();
    vault.change(|it| Ok(std::mem::replace(&mut it.settings_mut().paused, true))).await.unwrap();
    assert!(inspect(&place.path, Some(&passphrase())).unwrap().paused);
    vault.close().await;
    let before = place.files();
    assert!(inspect(&place.path, Some(&passphrase())).unwrap().paused);
    assert_eq!(place.files(), before);
}

#[tokio::test]
async fn activity_is_filtered_paged_and_tallied() {
    let place = Place::with_vault();
    let vault = place.open().unwrap();
    vault.record(call("codex", "read", Verdict::Allowed, Outcome::Ok));
    vault.record(call("codex", "delete_100%", Verdict::Denied, Outcome::NotSent));
    let write = call("zed", "Write", Verdict::Approved, Outcome::Unknown);
    let id = vault.record_ahead(write.clone()).unwrap();
    vault.write_activity().await.unwrap();
    vault.record(Activity { id, outcome: Outcome::Error, ..write });

    let all = ActivityFilter::default;
    for (filter, ids) in [
        (all(), &[3, 2, 1][..]),
        (ActivityFilter { agent: "codex".parse().ok(), ..all() }, &[2, 1]),
        (ActivityFilter { decision: Some(Verdict::Denied), ..all() }, &[2]),
        (ActivityFilter { decision: Some(Verdict::Allowed), ..all() }, &[1]),
        (ActivityFilter { outcome: Some(Outcome::Error), ..all() }, &[3]),
        (ActivityFilter { search: Some("wRI".into()), ..all() }, &[3]),
        (ActivityFilter { search: Some("%".into()), ..all() }, &[2]),
        (ActivityFilter { outcome: Some(Outcome::Unknown), ..all() }, &[]),
        (
            ActivityFilter { since: Some(now().before(Duration::from_secs(60))), calls_only: true, ..all() },
            &[3, 2, 1],
        ),
        (ActivityFilter { since: Some(now().after(Duration::from_secs(60))), ..all() }, &[]),
        (ActivityFilter { before: Some(3), limit: Some(1), ..all() }, &[2]),
        (ActivityFilter { after: Some(0), limit: Some(2), ..all() }, &[2, 1]),
    ] {
        let page = vault.activity(filter.clone()).await.unwrap();
        assert_eq!(page.iter().map(|it| it.id).collect::<Vec<_>>(), ids, "{filter:?}");
    }
    for filter in [all(), ActivityFilter { search: Some("tools/".into()), ..all() }] {
        let hours = vault.activity_hours(filter).await.unwrap();
        let sums = hours.iter().fold([0; 3], |[a, b, c], it| [a + it.ok, b + it.failed, c + it.not_sent]);
        assert_eq!(sums, [1, 1, 1]);
    }
}

#[tokio::test]
async fn what_was_written_ahead_is_recovered_once_and_never_replaces_an_outcome() {
    let place = Place::with_vault();
    let vault = place.open().unwrap();
    let write = |tool| call("codex", tool, Verdict::Allowed, Outcome::Unknown);
    vault.record(Activity { outcome: Outcome::Ok, ..write("finished") });
    vault.close().await;
    assert_eq!(vault.record_ahead(write("late")).unwrap_err().code, Code::VaultLocked);

    let (mut journal, _) = Journal::open(&place.path, vault.key()).unwrap();
    for (id, tool) in [(1, "finished"), (2, "marker"), (3, "cut short")] {
        journal.append(&Activity { id, ..write(tool) }).unwrap();
    }
    let file = journal.turn().remove(0);
    let lines = fs::read_to_string(&file).unwrap();
    fs::write(&file, &lines[..lines.len() - 8]).unwrap();

    let vault = place.open().unwrap();
    vault.record(Activity { outcome: Outcome::Ok, ..write("next") });
    let page = vault.activity(ActivityFilter::default()).await.unwrap();
    let seen: Vec<_> = page.iter().map(|it| (it.id, it.tool.as_deref().unwrap(), it.outcome)).collect();
    assert_eq!(
        seen,
        [(3, "next", Outcome::Ok), (2, "marker", Outcome::Unknown), (1, "finished", Outcome::Ok)]
    );
    assert!(!file.exists());
}

#[tokio::test]
async fn activity_past_its_retention_is_deleted() {
    let place = Place::with_vault();
    let vault = place.open().unwrap();
    for days in [40, 20, 0] {
        let at = now().before(Duration::from_secs(days * 86_400));
        vault.record(Activity { at, ..call("codex", "read", Verdict::Allowed, Outcome::Ok) });
    }
    vault.change(|it| Ok(std::mem::replace(&mut it.settings_mut().retention_days, 25))).await.unwrap();
    vault.close().await;
    let vault = place.open().unwrap();
    assert_eq!(vault.activity(ActivityFilter::default()).await.unwrap().len(), 2);
    assert_eq!(vault.activity_hours(ActivityFilter::default()).await.unwrap().len(), 2);
}
