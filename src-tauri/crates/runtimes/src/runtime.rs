//! The runtimes: where each keeps its file, and the form of an entry in it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use lanyard_local::Places;
use lanyard_local::files::real_path;
use lanyard_model::api::RuntimeView;
use lanyard_model::runtime_file::Slot;
use lanyard_model::{AgentName, Error, Result, excerpt};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{Document, Syntax, Target};

/// How long an entry has its runtime wait for a call, which may be waiting for the owner. Zed allows no more.
const TIMEOUT_SECONDS: u32 = 600;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runtime {
    pub name: AgentName,
    pub title: String,
    /// Any of them on `PATH` shows that it is installed.
    #[serde(default)]
    programs: Vec<String>,
    /// The files that it reads. Each is the first of its `|` alternatives whose variable is set.
    files: Vec<String>,
    /// The first is the one to write, and the others are only read.
    #[serde(default)]
    project_files: Vec<String>,
    /// The key under which the user's file holds a project's entries, out of the project's repository.
    private_projects: Option<String>,
    #[serde(default = "usual_key")]
    pub key: String,
    #[serde(default = "usual_stdio")]
    stdio: Map<String, Value>,
    http: Option<Map<String, Value>>,
    /// For a new entry. The person may change them.
    #[serde(default)]
    defaults: Map<String, Value>,
    /// Its key, and how many of its unit make a second.
    timeout: Option<(String, u32)>,
    /// The characters that a server's and a tool's name may have together.
    pub name_room: Option<usize>,
    /// It holds a folder called `<file>.lock` while it writes.
    #[serde(default)]
    pub locks: bool,
    /// The runtime that takes over its imported entries.
    successor: Option<String>,
    pub note: Option<String>,
}

/// Where an agent's entries go.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    pub file: String,
    pub section: Vec<String>,
}

impl Runtime {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Runtime>> = LazyLock::new(|| {
            serde_json::from_str(include_str!("../runtimes.json")).expect("the tests read this file")
        });
        &ALL
    }

    pub fn of(agent: &AgentName) -> Option<&'static Self> {
        Self::all().iter().find(|runtime| runtime.name.as_str() == agent.runtime())
    }

    pub fn named(format: &str) -> Result<&'static Self> {
        format.parse().ok().as_ref().and_then(Self::of).ok_or_else(|| {
            let names: Vec<_> = Self::all().iter().map(|runtime| runtime.name.as_str()).collect();
            let detail = format!("No runtime is called \"{}\".", excerpt(format));
            Error::invalid(detail, format!("Use one of {}.", names.join(", ")))
        })
    }

    /// The form that most programs read, with nothing that only some of them know.
    pub fn plain() -> &'static Self {
        static PLAIN: LazyLock<Runtime> = LazyLock::new(|| {
            let http = json!({"type": "http", "url": "{url}", "headers": "{headers}"});
            let row = json!({"name": "plain", "title": "", "files": ["mcp.json"], "http": http});
            serde_json::from_value(row).expect("the row is whole")
        });
        &PLAIN
    }

    /// The agent whose file this is, with the path as that agent spells it.
    pub fn owner_of(file: &Path, places: &Places) -> Option<(PathBuf, AgentName)> {
        let real = real_path(file).ok();
        let as_users = |runtime: &Self| {
            let own = runtime.user_files(places).into_iter().find(|it| real_path(it).ok() == real)?;
            Some((own, runtime.name.clone()))
        };
        let as_projects = |runtime: &Self| {
            let tail = runtime.project_files.iter().map(Path::new).find(|tail| file.ends_with(tail))?;
            let agent = runtime.in_folder(file.ancestors().nth(tail.components().count())?)?;
            Some((Path::new(agent.project()?).join(tail), agent))
        };
        Self::all().iter().find_map(as_users).or_else(|| Self::all().iter().find_map(as_projects))
    }

    /// The agent that gets a connection in place of an entry that was imported from `agent`.
    pub fn heir(agent: &AgentName) -> Option<AgentName> {
        let own = Self::of(agent)?;
        let runtime = own.successor.as_deref().and_then(|name| Self::named(name).ok()).unwrap_or(own);
        agent.project().map_or(Some(runtime.name.clone()), |project| runtime.in_project(project))
    }

    pub fn in_project(&self, folder: &str) -> Option<AgentName> {
        format!("{}@{folder}", self.name).parse().ok()
    }

    /// Absent unless it is the whole path of a folder that exists.
    pub fn in_folder(&self, folder: &Path) -> Option<AgentName> {
        self.in_project(
            real_path(folder).ok().filter(|real| folder.is_absolute() && real.is_dir())?.to_str()?,
        )
    }

    pub fn check_http(&self) -> Result<&Map<String, Value>> {
        let refused = || Error::invalid(format!("{} takes no HTTP entry.", self.title), "Use a stdio entry.");
        self.http.as_ref().ok_or_else(refused)
    }

    pub fn syntax(&self) -> Syntax {
        Syntax::of(Path::new(&self.files[0]))
    }

    pub fn view(&self, places: &Places) -> RuntimeView {
        RuntimeView {
            name: self.name.clone(),
            title: self.title.clone(),
            installed: self.is_installed(places),
            file: self.user_file(places).unwrap_or_default().display().to_string(),
            has_projects: !self.project_files.is_empty(),
            takes_http: self.http.is_some(),
        }
    }

    pub fn is_installed(&self, places: &Places) -> bool {
        let has_own_folder = |file: &PathBuf| {
            let is_own = |folder: &Path| folder.is_dir() && Some(folder) != places.get("HOME").as_deref();
            self.successor.is_none() && file.parent().is_some_and(is_own)
        };
        self.user_files(places).iter().any(|file| file.exists() || has_own_folder(file))
            || self.programs.iter().any(|program| places.programs(program).next().is_some())
    }

    pub fn user_files(&self, places: &Places) -> Vec<PathBuf> {
        let find = |file: &String| file.split('|').find_map(|template| resolve(template, places));
        let mut files: Vec<_> = self.files.iter().filter_map(find).collect();
        files.dedup();
        files
    }

    pub fn project_files(&self, folder: &str) -> impl Iterator<Item = PathBuf> {
        self.project_files.iter().map(move |file| Path::new(folder).join(file))
    }

    /// Whether one of the runtime's own variables has moved its file.
    pub fn is_moved(&self, places: &Places) -> bool {
        let mut usual = places.clone();
        usual.0.retain(|name, _| name == "HOME" || name.starts_with("XDG_") || name.ends_with("APPDATA"));
        self.user_files(places) != self.user_files(&usual)
    }

    /// `file` is in place of the usual one. Absent when the caller has not said where its files are.
    pub fn destination(
        &self,
        project: Option<&str>,
        file: Option<PathBuf>,
        places: &Places,
    ) -> Result<Option<Destination>> {
        let (usual, mut section) = match (project, &self.private_projects) {
            (None, _) => (self.user_file(places), vec![]),
            (Some(folder), Some(key)) => {
                (self.user_file(places), vec![key.clone(), folder.replace('\\', "/")])
            }
            (Some(folder), None) => {
                let first = self.project_files(folder).next().ok_or_else(|| {
                    Error::invalid(format!("{} has no file for a project.", self.title), "Name no project.")
                })?;
                // Beside one with comments, a second file would be one too many.
                let commented = first.with_extension("jsonc");
                let is_read = self.project_files(folder).any(|it| it == commented);
                (Some(if is_read && commented.exists() { commented } else { first }), vec![])
            }
        };
        section.push(self.key.clone());
        Ok(file.or(usual).map(|file| Destination { file: file.display().to_string(), section }))
    }

    /// What the person has added to `old`, or changed in it, stays.
    pub fn entry(&self, name: &str, target: &Target, old: Option<&Value>) -> Result<Value> {
        let template = match target {
            Target::Stdio { .. } => &self.stdio,
            Target::Http { .. } => self.check_http()?,
        };
        let fill = |(key, value): (&String, &Value)| {
            let placeholder = value.as_str().and_then(|text| text.strip_prefix('{')?.strip_suffix('}'));
            Some((key.clone(), placeholder.map_or(Some(value.clone()), |part| target.part(part, name))?))
        };
        let mut entry: Map<_, _> = template.iter().filter_map(fill).collect();
        entry.extend(self.defaults.clone());
        entry.extend(self.timeout.iter().map(|(key, unit)| (key.clone(), json!(TIMEOUT_SECONDS * unit))));
        let is_ours = |key: &str| {
            self.stdio.contains_key(key) || self.http.as_ref().is_some_and(|http| http.contains_key(key))
        };
        let theirs = old.and_then(Value::as_object).into_iter().flatten().filter(|(key, _)| !is_ours(key));
        entry.extend(theirs.map(|(key, value)| (key.clone(), value.clone())));
        Ok(entry.into())
    }

    /// A file of these entries alone, as a value and as text.
    pub fn snippet(&self, entries: Vec<(Slot, Value)>) -> Result<(Value, String)> {
        let servers: Value =
            entries.iter().map(|(slot, entry)| (slot.name.as_str(), entry.clone())).collect();
        let value = json!({&self.key: servers});
        let text = match self.syntax() {
            Syntax::Json => format!("{value:#}\n"),
            other => Document::of(other, entries)?.text(),
        };
        Ok((value, text))
    }

    pub fn timeout_seconds(&self, entry: &Value) -> Option<u32> {
        let (key, unit) = self.timeout.as_ref()?;
        Some((entry[key].as_f64()? / f64::from(*unit)) as u32)
    }

    /// The first that exists, or whose folder does.
    fn user_file(&self, places: &Places) -> Option<PathBuf> {
        let files = self.user_files(places);
        let existing = files.iter().find(|file| file.exists());
        let housed = || files.iter().find(|file| file.parent().is_some_and(Path::is_dir));
        existing.or_else(housed).or(files.first()).cloned()
    }
}

/// `$APP` is where this OS keeps programs' settings, and `$CONFIG` is `~/.config` on all of them.
fn resolve(template: &str, places: &Places) -> Option<PathBuf> {
    let mut parts = template.split('/');
    let config = || places.get("XDG_CONFIG_HOME").or_else(|| Some(places.get("HOME")?.join(".config")));
    let base = match parts.next()? {
        "~" => places.get("HOME"),
        "$APP" if cfg!(windows) => places.get("APPDATA"),
        "$APP" if cfg!(target_os = "macos") => Some(places.get("HOME")?.join("Library/Application Support")),
        "$APP" | "$CONFIG" => config(),
        "$APPDATA" | "$LOCALAPPDATA" if !cfg!(windows) => None,
        variable => places.get(variable.strip_prefix('$')?),
    };
    Some(parts.fold(base?, |path, part| path.join(part)))
}

fn usual_key() -> String {
    "mcpServers".into()
}

fn usual_stdio() -> Map<String, Value> {
    ["command", "args", "env"].into_iter().map(|key| (key.into(), format!("{{{key}}}").into())).collect()
}
