//! Stored records as replies. This is where secrets are left behind.

use serde_json::Value;

use super::{
    CatalogueFilter, CatalogueView, ConnectionDetail, ConnectionView, OAuthView, RuleView, SignInKind,
    SignInLink, ToolView,
};
use crate::catalogue::Tool;
use crate::connection::{Connection, SignIn};
use crate::policy::{Asked, Managed, decide};
use crate::sign_in::{Callback, Consent, OAuth};
use crate::{Code, Error, Fix, Snapshot, Timestamp};

impl Snapshot {
    /// Without what only a running broker knows: the last use, and an outage.
    pub fn view(&self, connection: &Connection, now: Timestamp) -> ConnectionView {
        let catalogue = self.catalogue(&connection.id);
        let waiting = connection.oauth().and_then(|oauth| oauth.consents.last());
        ConnectionView {
            id: connection.id.clone(),
            name: connection.name.clone(),
            url: connection.url.to_string(),
            status: connection.status_at(now),
            status_reason: connection.status_reason.clone(),
            host: connection.url.host().into(),
            label: connection.label.clone(),
            title: catalogue.title.clone(),
            preset: connection.preset.clone(),
            sign_in: connection.sign_in.kind(),
            issuer: connection.oauth().map(|oauth| connection.url.hide_in(&oauth.issuer.name)),
            tools: count(catalogue.offered().count()),
            changes: count(catalogue.changes()),
            agents: self.attachments(&connection.id).iter().map(|it| it.agent.clone()).collect(),
            last_used_at: None,
            trouble: connection.scope_trouble().or_else(|| catalogue.failure.clone()),
            signing_in: waiting.filter(|consent| now < consent.expires_at).map(|it| connection.link(it)),
        }
    }

    pub fn detail(&self, connection: &Connection, now: Timestamp) -> ConnectionDetail {
        let mut choices = connection.choices.clone();
        choices.resource = choices.resource.map(|resource| connection.url.hide_in(&resource));
        ConnectionDetail {
            connection: self.view(connection, now),
            created_at: connection.created_at,
            allow_private: connection.allow_private,
            has_ca: connection.ca_pem.is_some(),
            transport: connection.transport(),
            transport_overridden: connection.transport_override.is_some(),
            api_key_header: match &connection.sign_in {
                SignIn::Token { header, .. } => header.clone(),
                _ => None,
            },
            header_names: connection.headers.iter().map(|header| header.name.clone()).collect(),
            choices,
            oauth: connection.oauth().map(|oauth| oauth_view(connection, oauth)),
            missing_scopes: connection.missing_scopes.clone(),
            header_injection: connection.header_injection.clone(),
            metadata_injection: connection.metadata_injection.clone(),
            guidance: connection.guidance.clone(),
            trust_updates: connection.trust_updates,
            steps: vec![],
        }
    }

    pub fn catalogue_view(
        &self,
        connection: &Connection,
        filter: &CatalogueFilter,
        managed: &Managed,
        now: Timestamp,
    ) -> CatalogueView {
        let catalogue = self.catalogue(&connection.id);
        let finding = |asked: Asked<'_>| {
            decide(
                &self.call(connection, filter.agent.as_ref(), asked, managed, now),
                self.rules(&connection.id),
            )
            .finding(asked)
        };
        let unchanged = catalogue.offered().filter(|tool| !catalogue.pending.contains_key(&tool.name));
        let is_wanted = |tool: &&Tool| filter.tool.as_ref().is_none_or(|name| *name == tool.name);
        let tools = catalogue.pending.values().chain(unchanged).filter(is_wanted).map(|tool| {
            let [accepted, pending] =
                [&catalogue.accepted, &catalogue.pending].map(|tools| tools.get(&tool.name));
            let read_only = accepted.map_or(tool.read_only, |_| catalogue.is_read_only(&tool.name));
            ToolView {
                name: tool.name.clone(),
                description: accepted.unwrap_or(tool).description(),
                read_only,
                decided: finding(Asked::Tool { name: &tool.name, read_only }),
                accepted: accepted.filter(|_| pending.is_some() || !filter.brief).map(Tool::parsed),
                pending: pending.map(Tool::parsed),
            }
        });
        CatalogueView {
            tools: tools.collect(),
            instructions: catalogue.instructions.clone(),
            pending_instructions: catalogue.pending_instructions.clone(),
            resources: catalogue.resources.clone(),
            templates: catalogue.templates.clone(),
            prompts: catalogue.prompts.clone(),
            resources_policy: finding(Asked::Resources),
            prompts_policy: finding(Asked::Prompts),
            listed_at: catalogue.listed_at,
            failure: catalogue.failure.clone(),
            review: catalogue.review(),
        }
    }

    pub fn rule_views(&self, connection: &Connection, now: Timestamp) -> Vec<RuleView> {
        let live = self.rules(&connection.id).all().iter().filter(|rule| rule.is_live(now));
        live.map(|rule| RuleView { rule: rule.clone(), text: rule.to_string() }).collect()
    }
}

impl Connection {
    pub fn link(&self, consent: &Consent) -> SignInLink {
        SignInLink {
            link: consent.link.clone(),
            issuer: self.url.hide_in(&consent.terms.issuer),
            callback: Callback::of(&consent.terms.client.redirect_uri),
            scopes: consent.terms.scopes.clone(),
            expected_account: self.label.clone(),
            expires_at: consent.expires_at,
        }
    }

    pub fn scope_trouble(&self) -> Option<Error> {
        (!self.missing_scopes.is_empty()).then(|| self.scope_error(&self.missing_scopes))
    }

    pub fn scope_error(&self, scopes: &[String]) -> Error {
        let name = &self.name;
        let wanted =
            if scopes.is_empty() { "more permissions".into() } else { crate::excerpt(&scopes.join(" ")) };
        let detail = format!("The server wants a scope that \"{name}\" has not been granted: {wanted}.");
        let next = format!(
            "The owner can grant it by signing in again in Lanyard, or with `lanyard connect {name}`."
        );
        Error::new(Code::ScopeMissing, detail, next).with_fix(Fix::Connect)
    }
}

impl SignIn {
    pub fn kind(&self) -> SignInKind {
        match self {
            Self::None => SignInKind::None,
            Self::Token { header: None, .. } => SignInKind::Bearer,
            Self::Token { .. } => SignInKind::ApiKey,
            Self::OAuth(_) => SignInKind::OAuth,
        }
    }
}

fn oauth_view(connection: &Connection, oauth: &OAuth) -> OAuthView {
    // Metadata repeats the URL, key and all.
    let hidden = |metadata: &Value| serde_json::from_str(&connection.url.hide_in(&metadata.to_string()));
    let grant = oauth.grant.as_ref();
    let listed = oauth.issuer.resource_metadata["scopes_supported"].as_array().into_iter().flatten();
    let more =
        listed.filter_map(Value::as_str).filter(|scope| !oauth.issuer.scopes.iter().any(|it| it == scope));
    OAuthView {
        endpoints: oauth.issuer.endpoints.clone(),
        resource: connection.url.hide_in(&oauth.issuer.resource),
        client_id: oauth.client.id.clone(),
        client_source: oauth.client.source,
        auth_method: oauth.client.auth_method,
        redirect_uri: oauth.client.redirect_uri.clone(),
        offered_scopes: oauth.issuer.scopes.iter().cloned().chain(more.map(Into::into)).collect(),
        granted_scopes: grant.map(|grant| grant.scopes.clone()).unwrap_or_default(),
        expires_at: grant.and_then(|grant| grant.expires_at),
        has_refresh_token: grant.is_some_and(|grant| grant.refresh_token.is_some()),
        resource_metadata: hidden(&oauth.issuer.resource_metadata).unwrap_or_default(),
        issuer_metadata: hidden(&oauth.issuer.metadata).unwrap_or_default(),
    }
}

fn count(n: usize) -> u32 {
    u32::try_from(n).unwrap_or(u32::MAX)
}
