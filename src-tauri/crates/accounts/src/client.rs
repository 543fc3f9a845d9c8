//! Giving a connection a client at its issuer.

use lanyard_model::connection::{Connection, SignIn, Status};
use lanyard_model::sign_in::{Callback, Client, ClientSource, DEEP_LINK_CALLBACK, Issuer, OAuth};
use lanyard_model::{Code, Error, Fix, Result, Secret, StepKind, StepOutcome, excerpt};
use lanyard_net::Fetcher;
use lanyard_oauth::issuer;
use lanyard_oauth::registration::{self, Refusal};

use crate::client_metadata::metadata_url;
use crate::scopes::wanted_scopes;
use crate::trail::Trail;

/// A client id that the owner entered, with its secret.
pub type Entered = (String, Option<Secret>);

/// Gives the draft this issuer and a client there. A new issuer never sees the old client or tokens.
pub async fn equip(
    trail: &Trail,
    draft: &mut Connection,
    issuer: Issuer,
    entered: Option<Entered>,
    deep_link: bool,
) -> Result<()> {
    let is_same_issuer = draft.oauth().is_some_and(|old| issuer::is_same(&old.issuer.name, &issuer.name));
    let old_entered =
        draft.oauth().map(|old| &old.client).filter(|client| client.source == ClientSource::Entered);
    if let (Some(_), Some(old), None, false) = (old_entered, draft.oauth(), &entered, is_same_issuer) {
        let detail = format!(
            "The issuer is now {}, and your client belongs to {}.",
            excerpt(&issuer.name),
            excerpt(&old.issuer.name)
        );
        return Err(needs_client(
            trail,
            &issuer,
            Error::new(Code::DiscoveryFailed, detail, "Register an app there, and enter its client id."),
        ));
    }
    let entered = entered.or_else(|| old_entered.map(|client| (client.id.clone(), client.secret.clone())));
    let old = draft.oauth().filter(|_| is_same_issuer).cloned();
    let client = match (entered, &old) {
        (Some(entered), _) => own_client(trail, draft, &issuer, entered, old.as_ref())?,
        (None, Some(old)) => {
            registration::check_pkce(&issuer, draft.choices.assume_pkce)?;
            old.client.clone()
        }
        (None, None) => {
            obtain(trail, draft, &issuer, &wanted_scopes(draft, &issuer, None), first_form(deep_link)).await?
        }
    };
    let oauth = match old {
        Some(mut old) => {
            if let Some(grant) = &mut old.grant {
                grant.terms.endpoints = issuer.endpoints.clone();
            }
            OAuth { issuer, client, ..old }
        }
        None => {
            let had_grant = draft.grant().is_some();
            draft.status = if had_grant { Status::Expired } else { Status::Pending };
            draft.status_reason = had_grant.then(|| "the server has a new issuer".into());
            // From the CLI the deep link was not tried, so it has not been refused.
            let form = Callback::of(&client.redirect_uri);
            let is_found = form != Callback::Pasted && (deep_link || form > Callback::Localhost);
            let callback = if is_found { form } else { Callback::DeepLink };
            OAuth {
                issuer,
                client,
                client_in_doubt: false,
                callback,
                offline_access_refused: false,
                grant: None,
                consents: vec![],
            }
        }
    };
    draft.sign_in = SignIn::OAuth(oauth.into());
    Ok(())
}

pub fn first_form(deep_link: bool) -> Callback {
    if deep_link { Callback::DeepLink } else { Callback::Localhost }
}

pub fn next_form(form: Callback) -> Option<Callback> {
    [Callback::Localhost, Callback::LoopbackAddress].into_iter().find(|next| *next > form)
}

/// Why an issuer gives Lanyard no client by itself, if that can be told without registering.
pub fn check_obtainable(trail: &Trail, connection: &Connection, issuer: &Issuer) -> Result<()> {
    if metadata_url(trail, connection, issuer).is_none() && issuer.endpoints.registration.is_none() {
        let detail = format!("{} offers no registration.", excerpt(&issuer.name));
        trail.note(StepKind::Registration, StepOutcome::Failed, detail.clone());
        return Err(needs_client(
            trail,
            issuer,
            Error::new(
                Code::DiscoveryFailed,
                detail,
                "Register an app of your own there, and enter its client id.",
            ),
        ));
    }
    registration::check_pkce(issuer, connection.choices.assume_pkce)
}

/// A metadata document's client, else a registration for the first form from `first` on that is accepted.
pub async fn obtain(
    trail: &Trail,
    connection: &Connection,
    issuer: &Issuer,
    scopes: &[String],
    first: Callback,
) -> Result<Client> {
    check_obtainable(trail, connection, issuer)?;
    let remembered = trail.accounts.vault.snapshot().settings.callback_port;
    if let Some(url) = metadata_url(trail, connection, issuer) {
        trail.note(
            StepKind::Registration,
            StepOutcome::Ok,
            format!("the client ID metadata document at {url}"),
        );
        let usual = || redirect_uri(first.max(Callback::Localhost), remembered);
        let redirect_uri = connection.choices.redirect_uri.clone().unwrap_or_else(usual);
        return Ok(registration::known(
            issuer,
            ClientSource::MetadataDocument,
            url,
            None,
            None,
            redirect_uri,
        ));
    }
    register(trail, issuer, scopes, first, connection.choices.redirect_uri.as_deref()).await
}

/// With a redirect URI that the owner has `chosen`, no other is tried.
pub async fn register(
    trail: &Trail,
    issuer: &Issuer,
    scopes: &[String],
    first: Callback,
    chosen: Option<&str>,
) -> Result<Client> {
    let endpoint = issuer.endpoints.registration.as_deref().unwrap_or_default();
    let port = trail.accounts.loopback.free_port(trail.accounts.vault.snapshot().settings.callback_port)?;
    let (mut form, mut at_localhost) = (first, None);
    loop {
        let uri = chosen.map_or_else(|| redirect_uri(form, port), String::from);
        let failure = match registration::register(trail, issuer, endpoint, &uri, scopes).await {
            Ok(client) => return Ok(client),
            Err(Refusal::Outage(failure)) => return Err(failure),
            Err(Refusal::ByIssuer(failure)) => failure,
        };
        match next_form(form).filter(|_| chosen.is_none()) {
            Some(next) => (at_localhost, form) = (Some(failure), next),
            // Firewalls refuse an IP address in a body, so the answer to `localhost` is the issuer's own.
            None => return Err(needs_client(trail, issuer, at_localhost.unwrap_or(failure))),
        }
    }
}

fn own_client(
    trail: &Trail,
    connection: &Connection,
    issuer: &Issuer,
    (id, secret): Entered,
    old: Option<&OAuth>,
) -> Result<Client> {
    registration::check_pkce(issuer, true)?;
    let usual = || trail.accounts.vault.snapshot().settings.redirect_uri();
    let redirect_uri = connection.choices.redirect_uri.clone().unwrap_or_else(usual);
    trail.note(StepKind::Registration, StepOutcome::Ok, format!("your own client, with {redirect_uri}"));
    let proven = old.and_then(|old| old.grant.as_ref()).map(|grant| &grant.terms.client);
    let proven = proven.filter(|client| client.id == id).map(|client| client.auth_method);
    let auth_method = connection.choices.auth_method.or(proven);
    Ok(registration::known(issuer, ClientSource::Entered, id, secret, auth_method, redirect_uri))
}

fn needs_client(trail: &Trail, issuer: &Issuer, mut failure: Error) -> Error {
    let redirect_uri = trail.accounts.vault.snapshot().settings.redirect_uri();
    failure.next += &format!(" The redirect URI to register is {redirect_uri}");
    failure.with_fix(Fix::EnterClient { issuer: issuer.name.clone(), redirect_uri })
}

pub fn redirect_uri(form: Callback, port: u16) -> String {
    match form {
        Callback::DeepLink => DEEP_LINK_CALLBACK.into(),
        Callback::LoopbackAddress => format!("http://127.0.0.1:{port}/callback"),
        Callback::Localhost | Callback::Pasted => format!("http://localhost:{port}/callback"),
    }
}
