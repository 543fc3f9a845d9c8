//! One change to one file: all of its steps or none, in a freshly read text.

use lanyard_model::api::FileChange;
use lanyard_model::runtime_file::{Original, Placed, RuntimeFile, Slot};
use lanyard_model::{AgentName, Code, ConnectionId, Error, Result, excerpt};
use serde_json::Value;

use crate::config_file::{self, Content, Lock, PRIVATE};
use crate::masking::masked;
use crate::{Document, Own, Runtime, Syntax, Target, found, git, way_back};

#[derive(Clone)]
pub enum Step {
    /// Writes Lanyard's entry, in place of any that it wrote for the same agent and connection.
    Place {
        agent: AgentName,
        connection: ConnectionId,
        slot: Slot,
        target: Target,
    },
    Rename(Placed, String),
    /// Takes Lanyard's entry out, if it is still Lanyard's.
    TakeOut(Placed),
    /// Takes the person's entry out, if it is still as the vault has it.
    Lift(Box<Original>),
    PutBack(Box<Original>),
}

pub struct Edited {
    pub change: Option<FileChange>,
    pub notes: Vec<String>,
    pub record: RuntimeFile,
}

struct Editing<'a> {
    home: &'a str,
    document: Document,
    record: RuntimeFile,
    removed: Vec<(Slot, Value)>,
    added: Vec<(Slot, Value)>,
    gets_key: bool,
    notes: Vec<String>,
}

/// `home` is Lanyard's, and `record` is what the vault has on the file. A preview writes nothing.
pub fn edit(file: &str, home: &str, record: RuntimeFile, steps: &[Step], is_preview: bool) -> Result<Edited> {
    let is_locked = steps.iter().filter_map(Step::agent).filter_map(Runtime::of).any(|runtime| runtime.locks);
    let lock = if is_locked && !is_preview { Lock::take(file)? } else { None };
    let seen = Content::read(file)?;
    let document = Document::parse(file, seen.text.as_deref().unwrap_or_default())?;
    let mut editing =
        Editing { home, document, record, removed: vec![], added: vec![], gets_key: false, notes: vec![] };
    steps.iter().try_for_each(|step| editing.take(step))?;
    let Editing { document, mut record, removed, added, gets_key, mut notes, .. } = editing;
    if removed.is_empty() && added.is_empty() {
        return Ok(Edited { change: None, notes, record });
    }
    seen.check_writable(file)?;
    if gets_key {
        notes.extend(git::check_for_key(file)?);
    }
    let shown = |entries| Document::of(document.syntax, entries).map(|it| it.text());
    let change = FileChange { path: file.into(), removed: shown(removed)?, added: shown(added)? };
    if !is_preview {
        let spare_folders = save(&document, &seen, &mut record, gets_key)?;
        drop(lock);
        config_file::remove_folders(file, spare_folders);
    }
    Ok(Edited { change: Some(change), notes, record })
}

/// Gives the number of folders that were made for the file, if it is gone again.
fn save(document: &Document, seen: &Content, record: &mut RuntimeFile, gets_key: bool) -> Result<usize> {
    let file = &document.file;
    let known = record.way_back.take().and_then(|way| Some((way_back::follow(&way, seen)?, way.folders)));
    let (first, folders) = known.unwrap_or_else(|| (seen.clone(), config_file::missing_folders(file)));
    let first_text = first.text.as_deref();
    // Some runtimes refuse to start on an empty JSON file.
    let was_blank = document.syntax == Syntax::Json
        && first_text.is_some_and(|text| text.trim_start_matches('\u{FEFF}').trim().is_empty());
    if !was_blank && Document::parse(file, first_text.unwrap_or_default())?.means_same(document) {
        return first.write(file, seen).map(|()| folders);
    }
    let new = Content { text: Some(document.text()), mode: if gets_key { Some(PRIVATE) } else { seen.mode } };
    record.way_back = Some(way_back::mark(&first, &new, folders));
    new.write(file, seen).map(|()| 0)
}

impl Step {
    fn agent(&self) -> Option<&AgentName> {
        match self {
            Self::Place { agent, .. } => Some(agent),
            Self::Rename(placed, _) | Self::TakeOut(placed) => Some(&placed.agent),
            Self::Lift(original) | Self::PutBack(original) => original.agent.as_ref(),
        }
    }
}

impl Editing<'_> {
    fn take(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Place { agent, connection, slot, target } => self.place(agent, connection, slot, target),
            Step::Rename(placed, name) => self.rename(placed, name),
            Step::TakeOut(placed) => self.take_out(placed),
            Step::Lift(original) => self.lift(original),
            Step::PutBack(original) => self.put_back(original),
        }
    }

    fn place(&mut self, agent: &AgentName, id: &ConnectionId, slot: &Slot, target: &Target) -> Result<()> {
        let runtime = Runtime::of(agent).unwrap_or(Runtime::plain());
        // A wrapper would hide the entries of a file that has none.
        let is_bare = found::slots(&self.document).iter().any(|it| it.section.is_empty());
        let slot = &if is_bare { Slot { section: vec![], ..slot.clone() } } else { slot.clone() };
        let mut old = self.own_entry(slot, agent, id);
        if old.is_none() && self.document.get(slot).is_some() {
            return Err(self.taken(slot, "Import it with `lanyard import`, or rename it or the connection."));
        }
        if let Some(earlier) =
            self.record.placed.iter().find(|it| it.is_for(agent, id) && it.slot != *slot).cloned()
        {
            old = old.or(self.own_entry(&earlier.slot, agent, id));
            self.take_out(&earlier)?;
        }
        let entry = runtime.entry(&slot.name, target, old.as_ref())?;
        self.set(slot, Some(&entry), None)?;
        // What could not be taken out is not put in.
        self.document.clone().remove(slot)?;
        let key = if let Some(Own::Key { digest, .. }) = target.own() { digest } else { None };
        self.gets_key |= key.is_some();
        self.record.placed.retain(|it| it.slot != *slot);
        let timeout_seconds = runtime.timeout_seconds(&entry);
        let placed =
            Placed { agent: agent.clone(), connection: id.clone(), slot: slot.clone(), key, timeout_seconds };
        self.record.placed.push(placed);
        Ok(())
    }

    fn rename(&mut self, placed: &Placed, name: &str) -> Result<()> {
        let Placed { agent, connection, .. } = placed;
        let slot = Slot { name: name.into(), ..placed.slot.clone() };
        let Some(mut target) = self.own_entry(&placed.slot, agent, connection).as_ref().and_then(Target::of)
        else {
            self.record.placed.iter_mut().filter(|it| *it == placed).for_each(|it| it.slot = slot.clone());
            return Ok(());
        };
        if let Target::Stdio { args, .. } = &mut target {
            args[1] = name.into();
        }
        self.place(agent, connection, &slot, &target)
    }

    fn take_out(&mut self, placed: &Placed) -> Result<()> {
        self.record.placed.retain(|it| it != placed);
        match self.own_entry(&placed.slot, &placed.agent, &placed.connection) {
            Some(_) => self.set(&placed.slot, None, None),
            None => Ok(()),
        }
    }

    fn lift(&mut self, original: &Original) -> Result<()> {
        let slot = &original.slot;
        self.record.originals.retain(|it| it != original);
        match self.document.get(slot).filter(|entry| Own::of(entry).is_none()) {
            Some(entry) if *entry != entry_of(original) => {
                let (name, file) = (excerpt(&slot.name), &self.document.file);
                self.notes.push(format!("\"{name}\" in {file} has changed since the import, so it stays."));
                return Ok(());
            }
            Some(_) => {
                self.set(slot, None, None)?;
                // What could not be put back is not taken out.
                self.document.clone().put(slot, &entry_of(original), Some(original.text.expose()))?;
            }
            None => {}
        }
        self.record.originals.push(Original { waiting: false, ..original.clone() });
        Ok(())
    }

    fn put_back(&mut self, original: &Original) -> Result<()> {
        let (slot, entry) = (&original.slot, entry_of(original));
        let is_free = |there: &Value| *there == entry || Own::of(there).is_some();
        if !original.waiting {
            if !self.document.get(slot).is_none_or(is_free) {
                return Err(
                    self.taken(slot, "Rename or remove it, and try again. The vault keeps the original.")
                );
            }
            self.record.placed.retain(|it| it.slot != *slot);
            self.set(slot, Some(&entry), Some(original.text.expose()))?;
        }
        self.record.originals.retain(|it| it != original);
        Ok(())
    }

    fn own_entry(&self, slot: &Slot, agent: &AgentName, id: &ConnectionId) -> Option<Value> {
        self.document
            .get(slot)
            .filter(|it| Own::of(it).is_some_and(|own| own.is_for(self.home, agent, id)))
            .cloned()
    }

    fn set(&mut self, slot: &Slot, entry: Option<&Value>, written: Option<&str>) -> Result<()> {
        let old = self.document.get(slot);
        if old == entry {
            return Ok(());
        }
        self.removed.extend(old.map(|old| (slot.clone(), masked(old))));
        self.added.extend(entry.map(|new| (slot.clone(), masked(new))));
        match entry {
            Some(entry) => self.document.put(slot, entry, written),
            None => self.document.remove(slot),
        }
    }

    fn taken(&self, slot: &Slot, next: &str) -> Error {
        let (name, file) = (excerpt(&slot.name), &self.document.file);
        Error::new(
            Code::RuntimeFile,
            format!("{file} has an entry \"{name}\" that Lanyard did not write."),
            next,
        )
    }
}

fn entry_of(original: &Original) -> Value {
    serde_json::from_str(original.json.expose()).unwrap_or_default()
}
