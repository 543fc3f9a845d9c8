//! Choosing the client, and the form of callback that the issuer accepts.

use std::sync::Arc;

use lanyard_local::now;
use lanyard_model::connection::{Connection, SignIn, Status};
use lanyard_model::sign_in::{
    Callback, Client, ClientSource, Consent, DEEP_LINK_CALLBACK, Issuer, OAuth, Terms,
};
use lanyard_model::{Code, Error, Fix, Result, Secret, ServerUrl, StepKind, StepOutcome, excerpt};
use lanyard_net::{Fetcher, Range};
use lanyard_oauth::consent::{self, OFFLINE_ACCESS};
use lanyard_oauth::issuer;
use lanyard_oauth::registration::{self, Refusal};
use serde_json::Value;

use crate::Accounts;
use crate::trail::Trail;

/// A client id that the owner entered, with its secret.
pub type Entered = (String, Option<Secret>);

impl Accounts {
    /// The document to host at `url`.
    pub fn client_metadata(&self, url: &str) -> Result<Value> {
        let port = self.vault.snapshot().settings.callback_port;
        let redirect_uris =
            [Callback::Localhost, Callback::LoopbackAddress].map(|form| redirect_uri(form, port));
        Ok(registration::metadata_document(&Self::check_metadata_url(url)?, &redirect_uris))
    }

    pub fn check_metadata_url(text: &str) -> Result<String> {
        let url = text.parse::<ServerUrl>()?.expose().clone();
        if url.path() == "/" || Range::Private.check(&url).is_err() {
            let next = "Use one such as https://example.com/lanyard-client.json.";
            return Err(Error::invalid(
                "A client ID metadata document needs an https URL with a path.",
                next,
            ));
        }
        Ok(url.into())
    }
}

/// Gives the draft this issuer and a client there. A new issuer never sees the old client or tokens.
pub async fn equip(
    trail: &Arc<Trail>,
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
        (Some((id, secret)), _) => {
            registration::check_pkce(&issuer, true)?;
            let usual = || trail.accounts.vault.snapshot().settings.redirect_uri();
            let redirect_uri = draft.choices.redirect_uri.clone().unwrap_or_else(usual);
            trail.note(
                StepKind::Registration,
                StepOutcome::Ok,
                format!("your own client, with {redirect_uri}"),
            );
            let proven = old.as_ref().and_then(|old| old.grant.as_ref()).map(|grant| &grant.terms.client);
            let proven = proven.filter(|client| client.id == id).map(|client| client.auth_method);
            registration::known(
                &issuer,
                ClientSource::Entered,
                id,
                secret,
                draft.choices.auth_method.or(proven),
                redirect_uri,
            )
        }
        (None, Some(old)) => {
            registration::check_pkce(&issuer, draft.choices.assume_pkce)?;
            old.client.clone()
        }
        (None, None) => {
            let first = if deep_link { Callback::DeepLink } else { Callback::Localhost };
            obtain(trail, draft, &issuer, &scopes(draft, &issuer, None), first).await?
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

/// A consent with a client that is fit to use now. The client in `oauth` is replaced where it has to be.
pub async fn consent(
    trail: &Arc<Trail>,
    connection: &Connection,
    oauth: &mut OAuth,
    deep_link: bool,
) -> Result<Consent> {
    let scopes = scopes(connection, &oauth.issuer, Some(oauth));
    let begin = |oauth: &OAuth| {
        let terms = Terms {
            issuer: oauth.issuer.name.clone(),
            endpoints: oauth.issuer.endpoints.clone(),
            client: oauth.client.clone(),
            resource: (!connection.choices.omit_resource).then(|| oauth.issuer.resource.clone()),
            scopes: scopes.clone(),
        };
        consent::begin(&oauth.issuer, terms, &connection.choices, now())
    };
    if oauth.client.source == ClientSource::Entered {
        return begin(oauth);
    }

    let first = oauth.callback.max(if deep_link { Callback::DeepLink } else { Callback::Localhost });
    let client = &oauth.client;
    // An issuer may have forgotten the client of a dead grant, or of a sign-in that never called back.
    let is_in_doubt =
        oauth.client_in_doubt || (connection.status == Status::Revoked && oauth.grant.is_some());
    let is_fit = !is_in_doubt
        && connection.choices.redirect_uri.as_ref().map_or_else(
            || (first..Callback::Pasted).contains(&Callback::of(&client.redirect_uri)),
            |chosen| *chosen == client.redirect_uri,
        )
        && client.expires_at.is_none_or(|expiry| now() < expiry)
        && (client.scopes.is_empty() || scopes.iter().all(|scope| client.scopes.contains(scope)))
        && metadata_url(trail, connection, &oauth.issuer)
            .map_or(client.source == ClientSource::Registered, |url| url == client.id)
        && trail.accounts.loopback.listen_for(&client.redirect_uri).is_ok();
    if !is_fit {
        oauth.client = obtain(trail, connection, &oauth.issuer, &scopes, first).await?;
    }
    if connection.choices.redirect_uri.is_some() {
        return begin(oauth);
    }

    // Some issuers register a redirect URI and then refuse it in the browser. An issuer that consents by itself
    // counts a trial as a sign-in, so the CLI's first one is put off until the browser has failed to come back.
    let (mut may_renew, mut fallback) = (is_fit, None);
    loop {
        let form = Callback::of(&oauth.client.redirect_uri);
        let is_document = oauth.client.source == ClientSource::MetadataDocument;
        let is_worth_a_trial = deep_link
            || is_document
            || oauth.client_in_doubt
            || (oauth.grant.is_some() && connection.missing_scopes.is_empty());
        if !is_worth_a_trial || !consent::is_refused(&**trail, &begin(oauth)?).await {
            break;
        }
        fallback = fallback.or_else(|| (form != Callback::DeepLink).then(|| oauth.clone()));
        // The issuer may have forgotten a client that has worked before, and have nothing against its form.
        // Or it may be unable to fetch a metadata document, and still register.
        let may_register = oauth.issuer.endpoints.registration.is_some();
        let next = if (std::mem::take(&mut may_renew) && oauth.grant.is_some() || is_document) && may_register
        {
            Some(form)
        } else {
            next_form(form)
        };
        let renewed = async {
            Some(if may_register {
                register(trail, &oauth.issuer, &scopes, next?, None).await
            } else {
                obtain(trail, connection, &oauth.issuer, &scopes, next?).await
            })
        };
        match (renewed.await, fallback.take()) {
            (Some(Ok(client)), kept) => {
                (oauth.callback, oauth.client, fallback) = (Callback::of(&client.redirect_uri), client, kept)
            }
            // Every form is refused, so it is probably the trial that is, and a browser would get through.
            (_, Some(kept)) => {
                *oauth = kept;
                break;
            }
            (Some(Err(failure)), None) => return Err(failure),
            (None, None) => break,
        }
    }
    begin(oauth)
}

pub fn next_form(form: Callback) -> Option<Callback> {
    [Callback::Localhost, Callback::LoopbackAddress].into_iter().find(|next| *next > form)
}

pub fn add_scopes(scopes: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for scope in more {
        if !scopes.contains(&scope) {
            scopes.push(scope);
        }
    }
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

/// The owner's choice, else what the server asks for. What was asked for before is never lost by stepping up.
fn scopes(connection: &Connection, issuer: &Issuer, oauth: Option<&OAuth>) -> Vec<String> {
    let mut scopes = connection.choices.scopes.clone().unwrap_or_else(|| {
        let mut scopes = issuer.scopes.clone();
        let earlier = oauth.and_then(|oauth| oauth.grant.as_ref()).map(|grant| grant.terms.scopes.clone());
        add_scopes(&mut scopes, earlier.unwrap_or_default());
        scopes
    });
    add_scopes(&mut scopes, connection.missing_scopes.clone());
    if oauth.is_some_and(|oauth| oauth.offline_access_refused) {
        scopes.retain(|scope| scope != OFFLINE_ACCESS);
    // Alone, it would take the place of the issuer's default scopes.
    } else if !scopes.is_empty()
        && issuer.list("scopes_supported").is_some_and(|all| all.contains(&OFFLINE_ACCESS))
    {
        add_scopes(&mut scopes, [OFFLINE_ACCESS.into()]);
    }
    scopes
}

/// A metadata document's client, else a registration for the first form from `first` on that is accepted.
async fn obtain(
    trail: &Arc<Trail>,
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
async fn register(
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

/// An empty URL on the connection means that it registers, whatever the settings say.
fn metadata_url(trail: &Trail, connection: &Connection, issuer: &Issuer) -> Option<String> {
    let usual = || trail.accounts.vault.snapshot().settings.client_metadata_url.clone();
    let url = connection.choices.client_metadata_url.clone().or_else(usual);
    url.filter(|url| !url.is_empty() && issuer.says("client_id_metadata_document_supported"))
}

fn needs_client(trail: &Trail, issuer: &Issuer, mut failure: Error) -> Error {
    let redirect_uri = trail.accounts.vault.snapshot().settings.redirect_uri();
    failure.next += &format!(" The redirect URI to register is {redirect_uri}");
    failure.with_fix(Fix::EnterClient { issuer: issuer.name.clone(), redirect_uri })
}

fn redirect_uri(form: Callback, port: u16) -> String {
    match form {
        Callback::DeepLink => DEEP_LINK_CALLBACK.into(),
        Callback::LoopbackAddress => format!("http://127.0.0.1:{port}/callback"),
        Callback::Localhost | Callback::Pasted => format!("http://localhost:{port}/callback"),
    }
}
