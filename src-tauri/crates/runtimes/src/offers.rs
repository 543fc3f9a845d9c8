//! What an import finds: each account once, with the entries that name it.

use std::path::PathBuf;

use lanyard_local::Places;
use lanyard_model::api::{ImportSource, LeftAlone, Need, Offer};
use lanyard_model::connection::{Connection, Header, SignIn};
use lanyard_model::runtime_file::Slot;
use lanyard_model::{AgentName, ConnectionName, Error, Secret, ServerUrl, Snapshot, excerpt};

use crate::found::{self, Direct};
use crate::{Document, Runtime, read};

#[derive(Default)]
pub struct Survey {
    pub accounts: Vec<Account>,
    pub left_alone: Vec<LeftAlone>,
    pub problems: Vec<Error>,
}

pub struct Account {
    pub offer: Offer,
    pub url: ServerUrl,
    pub headers: Vec<Header>,
    pub sources: Vec<Direct>,
}

/// Every runtime's own files, and those of the projects that have an attachment.
pub fn survey_all(places: &Places, snapshot: &Snapshot) -> Survey {
    let own = Runtime::all()
        .iter()
        .flat_map(|it| it.user_files(places).into_iter().map(|file| (file, it.name.clone())));
    let agents = snapshot.attachments.values().flat_map(|all| all.iter()).map(|it| &it.agent);
    let of_project = |agent: &AgentName| -> Option<Vec<(PathBuf, AgentName)>> {
        Some(Runtime::of(agent)?.project_files(agent.project()?).map(|file| (file, agent.clone())).collect())
    };
    let (mut seen, mut documents, mut problems) = (vec![], vec![], vec![]);
    for (file, agent) in own.chain(agents.filter_map(of_project).flatten()) {
        let Some(real) = file.canonicalize().ok().filter(|real| !seen.contains(real)) else { continue };
        seen.push(real);
        match read(&file.to_string_lossy()) {
            Ok(document) => documents.push((document, Some(agent))),
            Err(problem) => problems.push(problem),
        }
    }
    Survey { problems, ..survey(&documents, snapshot) }
}

/// Of documents, each with the agent whose file it is.
pub fn survey(documents: &[(Document, Option<AgentName>)], snapshot: &Snapshot) -> Survey {
    let (mut survey, mut directs, mut slots) = (Survey::default(), vec![], vec![]);
    for (document, owner) in documents {
        for (slot, direct) in found::entries(document, owner.as_ref()) {
            let (file, entry) = (document.file.clone(), slot.name.clone());
            slots.push((file.clone(), slot));
            match direct {
                Ok(direct) => directs.push(direct),
                Err(reason) => survey.left_alone.push(LeftAlone { file, entry, reason }),
            }
        }
    }
    for sources in group(&directs) {
        let headers = sources
            .iter()
            .map(|it| &it.remote.headers)
            .find(|it| !it.is_empty())
            .cloned()
            .unwrap_or_default();
        let url = sources[0].remote.url.clone();
        let mut connections = snapshot.connections.values();
        let existing = connections.find(|it| it.url == url && headers.iter().all(|header| sends(it, header)));
        let is_free = |name: &ConnectionName| {
            snapshot.is_free(name)
                && survey.accounts.iter().all(|other| other.offer.name != *name)
                && !is_a_neighbours(name, &sources, &slots)
        };
        let name = existing
            .map_or_else(|| ConnectionName::pick(&sources[0].slot.name, is_free), |it| it.name.clone());
        let offer = describe(name, existing.map(AsRef::as_ref), &headers, &sources);
        survey.accounts.push(Account { offer, url, headers, sources });
    }
    survey
}

impl Direct {
    /// The agent that gets the connection in its place.
    pub fn heir(&self) -> Option<AgentName> {
        Runtime::heir(self.agent.as_ref()?)
    }

    /// Its own file, if Lanyard's entry goes there too. A project's goes where it will not be committed.
    pub fn stays_in(&self, heir: &AgentName) -> Option<&str> {
        (self.agent.as_ref() == Some(heir) && heir.project().is_none()).then_some(&self.file)
    }
}

/// Whether only `allow_private` admits it, as far as its spelling tells.
pub fn is_private(url: &ServerUrl) -> bool {
    url.is_loopback() || url.expose().domain().is_none() || url.expose().scheme() != "https"
}

/// One URL is one account, unless the files have different credentials for it.
fn group(directs: &[Direct]) -> Vec<Vec<Direct>> {
    let is_same_account = |one: &Direct, other: &Direct| {
        let mut credentials = directs
            .iter()
            .map(|it| &it.remote)
            .filter(|it| it.url == one.remote.url && !it.headers.is_empty());
        let first = credentials.next();
        one.remote.url == other.remote.url
            && (one.remote.has_headers_of(&other.remote)
                || first.is_none_or(|first| credentials.all(|it| it.has_headers_of(first))))
    };
    let mut groups: Vec<Vec<Direct>> = vec![];
    for direct in directs {
        match groups.iter_mut().find(|group| is_same_account(&group[0], direct)) {
            Some(group) => group.push(direct.clone()),
            None => groups.push(vec![direct.clone()]),
        }
    }
    groups
}

fn sends(connection: &Connection, header: &Header) -> bool {
    let is_named = |name: &str| name.eq_ignore_ascii_case(&header.name);
    let is_token = matches!(&connection.sign_in, SignIn::Token { header: name, token: Some(token) }
        if is_named(name.as_deref().unwrap_or("Authorization")) && token.tidied() == header.value.tidied());
    is_token || connection.headers.iter().any(|it| is_named(&it.name) && it.value == header.value)
}

/// Whether another entry beside one of the sources has this name.
fn is_a_neighbours(name: &ConnectionName, sources: &[Direct], slots: &[(String, Slot)]) -> bool {
    slots.iter().filter(|(_, slot)| slot.name == name.as_str()).any(|(file, slot)| {
        let beside: Vec<_> =
            sources.iter().filter(|it| it.file == *file && it.slot.section == slot.section).collect();
        !beside.is_empty() && beside.iter().all(|it| it.slot != *slot)
    })
}

fn describe(
    name: ConnectionName,
    existing: Option<&Connection>,
    headers: &[Header],
    sources: &[Direct],
) -> Offer {
    let url = &sources[0].remote.url;
    let (mut needs, mut agents, mut rules, mut notes) = (Vec::<Need>::new(), vec![], vec![], vec![]);
    for source in sources {
        let (remote, heir) = (&source.remote, source.heir());
        for need in remote.needs.iter().filter(|_| existing.is_none()) {
            let mut known = headers.iter().map(|it| &it.name).chain(needs.iter().map(|it| &it.header));
            if !known.any(|name| name.eq_ignore_ascii_case(&need.header)) {
                needs.push(need.clone());
            }
        }
        let whom = heir.as_ref().map(|agent| format!(" for {agent}")).unwrap_or_default();
        rules.extend(remote.limits.denied.iter().map(|tool| format!("deny {}{whom}", excerpt(tool))));
        rules.extend(remote.limits.asked.iter().map(|tool| format!("ask {}{whom}", excerpt(tool))));
        rules.extend(
            remote
                .limits
                .only
                .iter()
                .map(|only| format!("deny all but [{}]{whom}", excerpt(&only.join(", ")))),
        );
        notes.extend(remote.notes.clone());
        if source.agent.is_none() {
            notes.push(format!("{} is not where a runtime keeps its file, so it is only read.", source.file));
        } else if source.agent.as_ref().is_some_and(|it| it.project().is_some())
            && source.slot.section.len() < 3
        {
            notes.push(format!("If others share {}, do not commit this change.", source.file));
        }
        if source.agent.is_some() && !remote.is_off && source.slot.name != name.as_str() {
            let old = excerpt(&source.slot.name);
            notes.push(format!(
                "\"{old}\" becomes \"{name}\", so a runtime's own rules for the old name no longer apply."
            ));
        }
        if remote.headers.is_empty() && !headers.is_empty() {
            notes.push("An entry with no token of its own will use the one that another entry has.".into());
        }
        agents.extend(heir.filter(|agent| !remote.is_off && !agents.contains(agent)));
    }
    notes.sort();
    notes.dedup();
    let source = |it: &Direct| ImportSource {
        file: it.file.clone(),
        entry: it.slot.name.clone(),
        agent: it.agent.clone(),
        wrapped: it.remote.is_wrapped,
        legacy_sse: it.remote.is_sse,
        off: it.remote.is_off,
        timeout_seconds: it.timeout_seconds,
    };
    Offer {
        key: Secret::new(format!("{} {:?}", sources[0].file, sources[0].slot)).digest()[..12].into(),
        name,
        url: url.to_string(),
        existing: existing.map(|it| it.id.clone()),
        is_private: existing.is_none() && is_private(url),
        secrets: headers.iter().map(|header| header.name.clone()).collect(),
        needs,
        rules,
        agents,
        sources: sources.iter().map(source).collect(),
        notes,
    }
}
