//! Adding a connection. A failed discovery saves nothing.

use std::sync::Arc;

use lanyard_local::now;
use lanyard_model::api::{AddConnection, PresetNeeds, SignInKind};
use lanyard_model::connection::{Connection, SignIn, Status};
use lanyard_model::sign_in::OAuthChoices;
use lanyard_model::{
    Code, ConnectionId, ConnectionName, Error, Result, Secret, ServerUrl, Step, nearest, unless_empty,
};

use crate::Accounts;
use crate::client::{self, Entered};
use crate::discovery::{self, Seek};
use crate::edit;
use crate::trail::Trail;

/// A connection that has been checked as input, but not yet tried.
pub struct Draft {
    pub(crate) connection: Connection,
    pub(crate) seek: Seek,
    pub(crate) entered: Option<Entered>,
    pub(crate) job: Option<String>,
    is_named: bool,
    deep_link: bool,
    is_unusual: bool,
}

impl Draft {
    pub fn url(&self) -> &ServerUrl {
        &self.connection.url
    }

    /// It is not simply a public server, signed in to as that server or a preset says.
    pub fn needs_proof(&self) -> bool {
        self.connection.is_private() || self.is_unusual
    }
}

impl Accounts {
    pub fn draft(&self, request: AddConnection) -> Result<Draft> {
        let preset = self.preset(&request.mcp_url);
        if let Some(preset) = preset.as_ref().filter(|preset| preset.needs == PresetNeeds::Unavailable) {
            let detail = format!(
                "{} admits only the clients on its own list, and Lanyard is not on it.",
                preset.title
            );
            return Err(Error::new(Code::DiscoveryFailed, detail, "Ask the vendor to admit Lanyard."));
        }
        let url: ServerUrl = preset.as_ref().map_or(&request.mcp_url, |preset| &preset.url).parse()?;
        if preset.is_none() && !url.is_loopback() && !request.mcp_url.contains(['.', ':', '/']) {
            let presets = Self::presets("");
            let near = nearest(&request.mcp_url, presets.iter().map(|preset| preset.name.as_str()));
            let next = near
                .map_or("Paste the server's URL. `lanyard presets` lists the presets.".into(), |it| {
                    format!("Did you mean \"{it}\"?")
                });
            return Err(Error::invalid("That is neither a URL nor a preset's name.", next));
        }
        let suggested = preset.as_ref().map(|preset| preset.oauth.clone()).unwrap_or_default();
        let choices = over(request.oauth, suggested.clone());
        let departures = |it: &OAuthChoices| {
            (
                it.endpoints.clone(),
                it.issuer_pair.clone(),
                it.resource.clone(),
                it.redirect_uri.clone(),
                it.assume_pkce,
                it.omit_resource,
            )
        };
        let is_unusual = departures(&choices) != departures(&suggested);

        let snapshot = self.vault.snapshot();
        let stem = preset.as_ref().map_or_else(|| stem(&url), |preset| preset.name.clone());
        let mut connection = Connection {
            id: ConnectionId::random(),
            name: request
                .name
                .clone()
                .unwrap_or_else(|| ConnectionName::pick(&stem, |name| snapshot.is_free(name))),
            label: request.label.and_then(unless_empty),
            preset: preset.map(|preset| preset.name),
            url,
            allow_private: request.allow_private,
            ca_pem: request.ca_pem,
            transport: None,
            transport_override: request.transport,
            sign_in: SignIn::None,
            choices,
            headers: vec![],
            status: Status::Active,
            status_reason: None,
            challenge: None,
            missing_scopes: vec![],
            header_injection: vec![],
            metadata_injection: None,
            guidance: None,
            trust_updates: false,
            created_at: now(),
        };
        edit::set_headers(&mut connection, request.headers);
        let entered = entered(request.client_id, request.client_secret)?;
        let wants_oauth = entered.is_some() || request.sign_in == Some(SignInKind::OAuth);
        let kind = request.sign_in.or(wants_oauth.then_some(SignInKind::OAuth));
        let seek = edit::set_sign_in(&mut connection, kind, request.token, request.api_key_header)?;
        edit::check(&mut connection)?;
        let (job, deep_link, is_named) = (request.job, request.deep_link, request.name.is_some());
        Ok(Draft {
            connection,
            seek: seek.unwrap_or(Seek::IfOffered),
            entered,
            job,
            is_named,
            deep_link,
            is_unusual,
        })
    }

    /// Discovers, registers and saves.
    pub async fn add(self: &Arc<Self>, draft: Draft) -> Result<(ConnectionId, Vec<Step>)> {
        let Draft { mut connection, seek, entered, job, is_named, deep_link, .. } = draft;
        edit::check_name(&self.vault.snapshot(), &connection)?;
        let trail = Trail::new(self, &connection, job);
        let discovery = async {
            let survey = discovery::survey(&trail, &mut connection, seek).await?;
            if let Some(issuer) = survey.issuer {
                client::equip(&trail, &mut connection, issuer, entered, deep_link).await?;
            }
            Ok(survey.title)
        };
        let title = discovery.await.map_err(|failure| trail.failed(failure))?;

        // An address says nothing about a server, so its own name is better.
        let stem = title
            .filter(|_| connection.url.is_loopback() || is_bare_address(&connection.url))
            .or(connection.preset.clone())
            .unwrap_or_else(|| stem(&connection.url));
        let saving = self.vault.change(move |snapshot| {
            if !is_named {
                connection.name = ConnectionName::pick(&stem, |name| snapshot.is_free(name));
            }
            edit::check_name(snapshot, &connection)?;
            let id = connection.id.clone();
            snapshot.connections.insert(id.clone(), connection.into());
            Ok(id)
        });
        Ok((saving.await?, trail.steps()))
    }
}

pub(crate) fn entered(id: Option<String>, secret: Option<Secret>) -> Result<Option<Entered>> {
    let secret =
        secret.map(|secret| Secret::new(secret.expose().trim())).filter(|secret| !secret.expose().is_empty());
    match (id.and_then(unless_empty), secret) {
        (None, Some(_)) => Err(Error::invalid("A client secret was given with no client id.", "Give both.")),
        (id, secret) => Ok(id.map(|id| (id, secret))),
    }
}

/// The owner's choices, with a preset's wherever they made none.
fn over(own: OAuthChoices, mut preset: OAuthChoices) -> OAuthChoices {
    preset.authorize_params.extend(own.authorize_params);
    OAuthChoices {
        scopes: own.scopes.or(preset.scopes),
        endpoints: own.endpoints.or(preset.endpoints),
        audience: own.audience.or(preset.audience),
        auth_method: own.auth_method.or(preset.auth_method),
        authorize_params: preset.authorize_params,
        redirect_uri: own.redirect_uri.or(preset.redirect_uri),
        client_metadata_url: own.client_metadata_url.or(preset.client_metadata_url),
        issuer_pair: own.issuer_pair.or(preset.issuer_pair),
        resource: own.resource.or(preset.resource),
        assume_pkce: own.assume_pkce || preset.assume_pkce,
        omit_resource: own.omit_resource || preset.omit_resource,
    }
}

fn is_bare_address(url: &ServerUrl) -> bool {
    url.expose().domain().is_none_or(|name| name.trim_end_matches('.') == "localhost")
}

/// The first part of the URL that says whose it is: `linear` of `mcp.linear.app`, or `wiki` of
/// `localhost:8080/wiki/mcp`. With none, the address at least tells two servers apart.
fn stem(url: &ServerUrl) -> String {
    let is_telling = |part: &&str| !["mcp", "api", "www", "app", "ai", "server"].contains(part);
    let host = url.expose().host_str().unwrap_or_default();
    if !is_bare_address(url) {
        let mut parts = host.rsplit_once('.').map_or(host, |(start, _)| start).split('.');
        return parts.find(is_telling).unwrap_or(host).into();
    }
    // Only a plain word, so that no key in the path becomes a name.
    let is_word = |part: &&str| {
        part.len() > 2
            && part.bytes().all(|b| b.is_ascii_lowercase() || b == b'-')
            && !["sse", "http", "stream", "messages"].contains(part)
            && url.secret_parts().all(|secret| secret != *part)
    };
    match url.expose().path().split('/').filter(is_telling).find(is_word) {
        Some(word) => word.into(),
        None if url.is_loopback() => {
            format!("localhost-{}", url.expose().port_or_known_default().unwrap_or_default())
        }
        None => format!("ip-{host}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_that_gives_no_name_is_named_by_its_url() {
        for (url, name) in [
            ("https://mcp.linear.app/sse", "linear"),
            ("http://wiki.localhost:8080/mcp", "wiki"),
            ("http://localhost:8080/api/v1/wiki/mcp", "wiki"),
            ("http://127.0.0.1:8080/mcp", "localhost-8080"),
            ("http://[::1]:9000/sse", "localhost-9000"),
            ("https://10.1.2.3/mcp", "ip-10-1-2-3"),
            ("https://10.1.2.3/abcdefghijklmnopqrstuvwx/mcp", "ip-10-1-2-3"),
        ] {
            assert_eq!(ConnectionName::pick(&stem(&url.parse().unwrap()), |_| true).as_str(), name, "{url}");
        }
    }
}
