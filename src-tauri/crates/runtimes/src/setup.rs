//! The setup file: connections, policies and attachments to keep or share. It holds no secret.

use lanyard_model::api::{AddConnection, ImportPreview, Need, Offer, SignInKind};
use lanyard_model::connection::{Connection, Header, SignIn, Start, Transport};
use lanyard_model::policy::{Policy, Rule, Scope};
use lanyard_model::sign_in::{ClientSource, OAuthChoices};
use lanyard_model::{AgentName, ConnectionName, Error, Result, ServerUrl, Snapshot, Timestamp, excerpt};
use serde::{Deserialize, Serialize};

use crate::addition::missing;
use crate::{Document, offers};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    lanyard_setup: u32,
    pub connections: Vec<SetupConnection>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetupConnection {
    name: ConnectionName,
    /// Parts that look like keys are `***`.
    url: String,
    #[serde(default, skip_serializing_if = "is_default")]
    label: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    allow_private: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    ca_pem: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    transport: Option<Transport>,
    #[serde(default, skip_serializing_if = "is_default")]
    sign_in: Option<SignInKind>,
    #[serde(default, skip_serializing_if = "is_default")]
    api_key_header: Option<String>,
    /// Their names. Each person gives the values.
    #[serde(default, skip_serializing_if = "is_default")]
    headers: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    client_id: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    oauth: OAuthChoices,
    #[serde(default)]
    pub rules: Vec<Rule>,
    #[serde(default)]
    pub attachments: Vec<SetupAttachment>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetupAttachment {
    pub agent: AgentName,
    #[serde(default)]
    pub start: Start,
}

impl Setup {
    /// Without what holds only here or for now: projects' folders, and rules for a time or a run.
    pub fn of(snapshot: &Snapshot, now: Timestamp) -> Self {
        let share = |connection: &Connection| {
            let detail = snapshot.detail(connection, now);
            let is_lasting = |rule: &&Rule| {
                let is_local = matches!(&rule.scope, Scope::Agent(agent) if agent.project().is_some());
                rule.expires_at.is_none() && rule.run.is_none() && !is_local
            };
            let attachments = snapshot.attachments(&connection.id).iter();
            let attachments = attachments.filter(|it| it.run.is_none() && it.agent.project().is_none());
            SetupConnection {
                name: connection.name.clone(),
                url: detail.connection.url,
                label: connection.label.clone(),
                allow_private: connection.allow_private,
                ca_pem: connection.ca_pem.as_deref().map(certificates),
                transport: connection.transport_override,
                sign_in: (connection.sign_in != SignIn::None).then_some(detail.connection.sign_in),
                api_key_header: detail.api_key_header,
                headers: detail.header_names,
                client_id: detail
                    .oauth
                    .filter(|it| it.client_source == ClientSource::Entered)
                    .map(|it| it.client_id),
                oauth: detail.choices,
                rules: snapshot.rules(&connection.id).all().iter().filter(is_lasting).cloned().collect(),
                attachments: attachments
                    .map(|it| SetupAttachment { agent: it.agent.clone(), start: it.start })
                    .collect(),
            }
        };
        let mut connections: Vec<_> = snapshot.connections.values().map(|it| share(it)).collect();
        connections.sort_by(|one, other| one.name.cmp(&other.name));
        Self { lanyard_setup: FORMAT, connections }
    }

    /// Absent for any other kind of file.
    pub fn read(document: &Document) -> Result<Option<Self>> {
        let unfit = |cause: &str| {
            let detail = format!("The setup file {} cannot be used: {}.", document.file, excerpt(cause));
            Error::invalid(detail, "Correct it, or export it again with this version of Lanyard.")
        };
        match document.value().get("lanyard_setup") {
            None => Ok(None),
            Some(format) if *format != FORMAT => Err(unfit("its format is not one that this version knows")),
            Some(_) => {
                Self::deserialize(document.value()).map(Some).map_err(|cause| unfit(&cause.to_string()))
            }
        }
    }

    pub fn preview(&self, snapshot: &Snapshot) -> Result<ImportPreview> {
        let mut preview = ImportPreview { is_setup: true, ..ImportPreview::default() };
        for (at, shared) in self.connections.iter().enumerate() {
            let url: ServerUrl = shared.url.parse()?;
            // Two accounts on one server are told apart by name.
            let is_alone = self.connections.iter().filter(|other| other.url == shared.url).count() == 1;
            let same = || {
                snapshot.connections.values().filter(|it| it.url == url || it.url.to_string() == shared.url)
            };
            let existing = same().find(|it| it.name == shared.name).or(same().next().filter(|_| is_alone));
            let is_free = |name: &ConnectionName| {
                snapshot.is_free(name) && preview.offers.iter().all(|it| it.name != *name)
            };
            let name = match existing {
                Some(connection) => connection.name.clone(),
                None if is_free(&shared.name) => shared.name.clone(),
                None => ConnectionName::pick(shared.name.as_str(), is_free),
            };
            let loosens = shared.loosens(snapshot, existing.map(AsRef::as_ref));
            preview.loosens.extend(loosens.into_iter().map(|what| format!("\"{name}\": {what}.")));
            let own_app = shared.client_id.as_ref().filter(|_| existing.is_none());
            preview.offers.push(Offer {
                key: at.to_string(),
                url: url.to_string(),
                existing: existing.map(|it| it.id.clone()),
                is_private: existing.is_none() && !shared.allow_private && offers::is_private(&url),
                secrets: vec![],
                needs: if existing.is_some() { vec![] } else { shared.needs() },
                rules: shared.rules.iter().map(ToString::to_string).collect(),
                agents: shared.attachments.iter().map(|it| it.agent.clone()).collect(),
                sources: vec![],
                notes: own_app
                    .map(|_| {
                        format!("If its app has a secret, `lanyard edit {name} --client-secret` sets it.")
                    })
                    .into_iter()
                    .collect(),
                name,
            });
        }
        Ok(preview)
    }
}

impl SetupConnection {
    pub fn addition(&self, values: &[Header]) -> Result<AddConnection> {
        if self.url.contains("***") {
            let detail =
                format!("A part of the URL of \"{}\" looked like a key, and was left out.", self.name);
            return Err(Error::invalid(detail, "Add that connection yourself, and import the file again."));
        }
        let value = |need: &Need| {
            values
                .iter()
                .find(|it| it.name.eq_ignore_ascii_case(&need.header))
                .cloned()
                .ok_or_else(|| missing(need))
        };
        let mut headers = self.needs().iter().map(value).collect::<Result<Vec<_>>>()?;
        Ok(AddConnection {
            mcp_url: self.url.clone(),
            label: self.label.clone(),
            allow_private: self.allow_private,
            ca_pem: self.ca_pem.clone(),
            transport: self.transport,
            sign_in: self.sign_in,
            token: self.token_header().map(|_| headers.remove(0).value),
            api_key_header: self.api_key_header.clone(),
            headers,
            client_id: self.client_id.clone(),
            oauth: self.oauth.clone(),
            ..AddConnection::default()
        })
    }

    fn token_header(&self) -> Option<&str> {
        match self.sign_in? {
            SignInKind::Bearer => Some("Authorization"),
            SignInKind::ApiKey => Some(self.api_key_header.as_deref().unwrap_or("X-API-Key")),
            SignInKind::None | SignInKind::OAuth => None,
        }
    }

    /// The token's comes first.
    fn needs(&self) -> Vec<Need> {
        let headers = self.token_header().into_iter().chain(self.headers.iter().map(String::as_str));
        headers.map(|header| Need { header: header.into(), reference: "your own account".into() }).collect()
    }

    fn loosens(&self, snapshot: &Snapshot, existing: Option<&Connection>) -> Vec<String> {
        let mut said = vec![];
        for SetupAttachment { agent, start } in &self.attachments {
            let now = existing.and_then(|it| snapshot.attachment_in(&it.id, agent, None).ok());
            if now.is_none_or(|now| (now.start as u8) < (*start as u8)) {
                said.push(match start {
                    Start::ReadOnly => format!("{agent} may read"),
                    Start::AskBeforeWrites => format!("{agent} may read, and ask to write"),
                    Start::RuntimeAsks => format!("{agent} may read and write, unasked by Lanyard"),
                });
            }
        }
        // Even an `ask` loosens, where it takes the place of a `deny` or of a read-only start.
        let known = existing.map(|it| snapshot.rules(&it.id).all());
        let is_looser = |rule: &&Rule| match known {
            Some(known) => rule.policy < Policy::Deny && !known.contains(rule),
            None if matches!(rule.scope, Scope::Agent(_)) => rule.policy < Policy::Deny,
            None => rule.policy < Policy::Ask,
        };
        said.extend(self.rules.iter().filter(is_looser).map(ToString::to_string));
        if existing.is_none() {
            said.extend(self.allow_private.then(|| "private addresses are admitted".into()));
            said.extend(self.ca_pem.as_ref().map(|_| "a certificate authority of its own is trusted".into()));
            if self.oauth != OAuthChoices::default() {
                let choices = serde_json::json!(self.oauth);
                let usual = serde_json::json!(OAuthChoices::default());
                let set =
                    choices.as_object().into_iter().flatten().filter(|(name, value)| usual[name] != **value);
                said.extend(set.map(|(name, value)| format!("it signs in with {name} {value}")));
            }
        }
        said
    }
}

/// People keep a private key in the same file.
fn certificates(pem: &str) -> String {
    const END: &str = "-----END CERTIFICATE-----";
    let blocks =
        pem.split_inclusive(END).filter_map(|part| Some(&part[part.rfind("-----BEGIN CERTIFICATE-----")?..]));
    blocks.filter(|block| block.ends_with(END)).collect::<Vec<_>>().join("\n")
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
