//! The vault's folder: making it, finding its key, and reading it with no broker.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lanyard_local::files::{self, failed};
use lanyard_local::{Home, now};
use lanyard_model::api::{InspectedConnection, Inspection};
use lanyard_model::policy::Managed;
use lanyard_model::settings::Settings;
use lanyard_model::{Code, Error, Fix, Result, Secret, Snapshot, random_hex};
use sha2::{Digest, Sha256};

use crate::key_file::KeyFile;
use crate::{database, keychain, records};

const DATABASE: &str = "vault.db";
const LOG: &str = "vault.db-wal";
const KEY_FILE: &str = "key.json";

/// Every method blocks.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

/// The vault's 256-bit key.
#[derive(Clone, Debug, PartialEq)]
pub struct Key(Secret);

/// The window's proof. The CLI must never call this.
pub fn keychain_proof(home: &Home) -> Result<Secret> {
    Folder::of(home).key_from_keychain().map(|key| key.proof())
}

/// Reads the vault at `path` (its folder, a file in it, or its home) and changes no byte of it. Without a
/// passphrase it takes the key from the keychain, and fails with [`Fix::EnterPassphrase`] if one would help.
pub fn inspect(path: &Path, passphrase: Option<&Secret>) -> Result<Inspection> {
    let beside = path.parent().filter(|_| path.is_file()).unwrap_or(path);
    let folder = [beside.to_owned(), beside.join("vault")].into_iter().map(Folder).find(Folder::exists);
    let folder = folder.ok_or_else(|| {
        let next = format!("Name a vault's folder, which holds {DATABASE} and {KEY_FILE}.");
        Error::new(Code::NoVault, format!("There is no vault at {}.", path.display()), next)
    })?;
    let key = passphrase.map_or_else(|| folder.key_from_keychain(), |it| folder.key_from_passphrase(it))?;

    folder.check_length()?;

    // SQLite writes beside a file in WAL mode even to read it, so read a copy. The copy is still encrypted.
    let scratch = tempfile::tempdir().map_err(|cause| Error::storage("make a temporary folder", cause))?;
    for name in [DATABASE, LOG].into_iter().filter(|name| folder.0.join(name).exists()) {
        let mut copy = files::open_private(&scratch.path().join(name))?;
        let original = folder.0.join(name);
        fs::File::open(&original)
            .and_then(|mut it| std::io::copy(&mut it, &mut copy))
            .map_err(failed("read", &original))?;
    }
    let mut copy = database::open(&scratch.path().join(DATABASE), &key)?;
    let format = database::format(&copy)?;
    database::migrate(&mut copy)?;
    let snapshot = records::load(&copy)?;

    let mut connections: Vec<_> = snapshot.connections.values().collect();
    connections.sort_by_key(|connection| &connection.name);
    let connections = connections.into_iter().map(|connection| InspectedConnection {
        detail: snapshot.detail(connection, now()),
        catalogue: snapshot.catalogue_view(connection, &Default::default(), &Managed::default(), now()),
        rules: snapshot.rule_views(connection, now()),
        attachments: snapshot.attachments(&connection.id).to_vec(),
    });
    let vault = folder.0.display().to_string();
    Ok(Inspection { vault, format, paused: snapshot.settings.paused, connections: connections.collect() })
}

impl Folder {
    pub fn of(home: &Home) -> Self {
        Self(home.vault_dir())
    }

    /// Either file is enough: a new key must never be made over what is left of a vault.
    pub fn exists(&self) -> bool {
        [DATABASE, KEY_FILE].iter().any(|name| self.0.join(name).exists())
    }

    /// Whether the key is in the keychain, and whether it is under a passphrase.
    pub fn key_places(&self) -> (bool, bool) {
        self.key_file().map(|file| (file.in_keychain, file.has_passphrase())).unwrap_or_default()
    }

    /// Uses the keychain where there is one. With no passphrase, there has to be.
    pub fn create(&self, passphrase: Option<&Secret>, settings: Settings) -> Result<Key> {
        self.create_with(keychain::store, passphrase, settings)
    }

    /// `store` puts the key in the keychain under the vault's id.
    pub(crate) fn create_with(
        &self,
        store: fn(&str, &Secret) -> Result<()>,
        passphrase: Option<&Secret>,
        settings: Settings,
    ) -> Result<Key> {
        if self.exists() {
            return Err(Error::new(Code::VaultExists, "This home has a vault already.", "Unlock that one."));
        }
        let key = Key::random();
        let mut key_file = KeyFile::new(random_hex::<16>(), false);
        passphrase.map(|passphrase| key_file.wrap(&key.0, passphrase)).transpose()?;
        match store(&key_file.id, &key.0) {
            Ok(()) => key_file.in_keychain = true,
            Err(failure) if passphrase.is_none() => {
                return Err(failure.with_code(Code::KeychainUnavailable).with_fix(Fix::EnterPassphrase));
            }
            Err(_) => {}
        }

        // Made beside its place and renamed, so that a crash leaves a whole vault or none.
        let scratch = self.scratch()?;
        let draft = Self::at(scratch.path());
        draft.save_key_file(&key_file)?;
        files::open_private(&draft.database())?;
        let mut database = database::open(&draft.database(), &key)?;
        database::migrate(&mut database)?;
        let first = Snapshot { settings: Arc::new(settings), ..Snapshot::default() };
        records::save(&mut database, &records::changes(&Snapshot::default(), &first)?)?;
        database::close(database)?;
        draft.move_to(&self.0).map(|()| key)
    }

    pub fn key_from_keychain(&self) -> Result<Key> {
        let file = self.key_file()?;
        let key = if file.in_keychain { keychain::read(&file.id) } else { Err(needs_passphrase()) };
        key.and_then(Key::checked)
            .map_err(|it| if file.has_passphrase() { it.with_fix(Fix::EnterPassphrase) } else { it })
    }

    pub fn key_from_passphrase(&self, passphrase: &Secret) -> Result<Key> {
        self.key_file()?.unwrap(passphrase).and_then(Key::checked)
    }

    pub fn set_passphrase(&self, key: &Key, passphrase: &Secret) -> Result<()> {
        let mut file = self.key_file()?;
        file.wrap(&key.0, passphrase)?;
        self.save_key_file(&file)
    }

    /// Moves the vault out of the way, whole, and says where to.
    pub fn set_aside(&self) -> Result<PathBuf> {
        let kept = self.0.with_extension(format!("old-{}", now().0));
        self.move_to(&kept).map(|()| kept)
    }

    pub(crate) fn at(path: &Path) -> Self {
        Self(path.into())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// A folder beside this one, so that it can be renamed into its place.
    pub(crate) fn scratch(&self) -> Result<tempfile::TempDir> {
        let home = self.0.parent().unwrap_or(&self.0);
        tempfile::tempdir_in(home).map_err(failed("write in", home))
    }

    /// The vault goes first, so that it is never left without its key. Gives the reason if the key stays.
    pub fn delete(&self) -> Result<Option<Error>> {
        let file = self.key_file()?;
        fs::remove_dir_all(&self.0).map_err(failed("delete", &self.0))?;
        Ok(file.in_keychain.then(|| keychain::delete(&file.id).err()).flatten())
    }

    /// SQLite would take an empty file for a new database, and meet a missing end only much later.
    pub(crate) fn check_length(&self) -> Result<()> {
        const PAGE_BYTES: u64 = 4096;
        let length = |name| self.0.join(name).metadata().map_or(0, |file| file.len());
        match length(DATABASE) {
            0 => Err(database::damaged("vault.db is missing or empty")),
            // A full disk can cut a page short, and the log then still has it.
            bytes if bytes % PAGE_BYTES != 0 && length(LOG) == 0 => {
                Err(database::damaged("vault.db is cut short"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.0.join(DATABASE)
    }

    pub(crate) fn move_to(&self, place: &Path) -> Result<()> {
        let synced = |()| place.parent().map_or(Ok(()), files::sync_dir);
        fs::rename(&self.0, place).and_then(synced).map_err(failed("create", place))
    }

    fn key_file(&self) -> Result<KeyFile> {
        let path = self.0.join(KEY_FILE);
        let bytes = fs::read(&path).map_err(|cause| {
            let next = format!("Put back the {KEY_FILE} that belongs beside {DATABASE}, or start afresh.");
            Error::new(Code::KeyMissing, format!("Could not read {}: {cause}.", path.display()), next)
        })?;
        KeyFile::parse(&bytes)
    }

    pub(crate) fn save_key_file(&self, file: &KeyFile) -> Result<()> {
        files::write_private(&self.0.join(KEY_FILE), format!("{:#}\n", serde_json::json!(file)).as_bytes())
    }
}

impl Key {
    /// Shows that its holder could read the key, without giving the key away.
    pub fn proof(&self) -> Secret {
        Secret::new(Secret::new(format!("lanyard owner's proof {}", self.0.expose())).digest())
    }

    /// Not the database's own key, since no key should serve two ciphers.
    pub(crate) fn for_journal(&self) -> [u8; 32] {
        Sha256::digest(format!("lanyard's journal {}", self.0.expose())).into()
    }

    pub(crate) fn random() -> Self {
        Self(Secret::random())
    }

    /// As SQLCipher takes a raw key.
    pub(crate) fn as_sql(&self) -> String {
        format!("x'{}'", self.0.expose())
    }

    pub(crate) fn secret(&self) -> &Secret {
        &self.0
    }

    /// SQLCipher would take anything but 64 hex digits for a passphrase.
    pub(crate) fn checked(key: Secret) -> Result<Self> {
        let is_raw = key.expose().len() == 64 && key.expose().bytes().all(|b| b.is_ascii_hexdigit());
        if is_raw { Ok(Self(key)) } else { Err(database::damaged("its stored key is malformed")) }
    }
}

fn needs_passphrase() -> Error {
    Error::new(Code::VaultLocked, "The vault is locked.", "Unlock it in Lanyard, or with `lanyard unlock`.")
}
