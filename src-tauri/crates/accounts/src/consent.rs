//! The link for one sign-in, with a client and a form of callback that the issuer accepts today.

use lanyard_local::now;
use lanyard_model::Result;
use lanyard_model::connection::{Connection, Status};
use lanyard_model::sign_in::{Callback, Client, ClientSource, Consent, OAuth, Terms};
use lanyard_oauth::consent;

use crate::client::{first_form, next_form, obtain, register};
use crate::client_metadata::metadata_url;
use crate::scopes::wanted_scopes;
use crate::trail::Trail;

struct Asking<'a> {
    trail: &'a Trail,
    connection: &'a Connection,
    scopes: Vec<String>,
    deep_link: bool,
}

/// The client in `oauth` is replaced where it has to be, unless the owner entered it.
pub async fn prepare(
    trail: &Trail,
    connection: &Connection,
    oauth: &mut OAuth,
    deep_link: bool,
) -> Result<Consent> {
    let scopes = wanted_scopes(connection, &oauth.issuer, Some(oauth));
    let asking = Asking { trail, connection, scopes, deep_link };
    if oauth.client.source != ClientSource::Entered {
        let first = oauth.callback.max(first_form(deep_link));
        let is_kept = asking.is_fit(oauth, first);
        if !is_kept {
            oauth.client = obtain(trail, connection, &oauth.issuer, &asking.scopes, first).await?;
        }
        if connection.choices.redirect_uri.is_none() {
            asking.try_forms(oauth, is_kept).await?;
        }
    }
    asking.begin(oauth)
}

impl Asking<'_> {
    fn begin(&self, oauth: &OAuth) -> Result<Consent> {
        let choices = &self.connection.choices;
        let terms = Terms {
            issuer: oauth.issuer.name.clone(),
            endpoints: oauth.issuer.endpoints.clone(),
            client: oauth.client.clone(),
            resource: (!choices.omit_resource).then(|| oauth.issuer.resource.clone()),
            scopes: self.scopes.clone(),
        };
        consent::begin(&oauth.issuer, terms, choices, now())
    }

    fn is_fit(&self, oauth: &OAuth, first: Callback) -> bool {
        let (Self { trail, connection, scopes, .. }, client) = (self, &oauth.client);
        // An issuer may have forgotten the client of a dead grant, or of a sign-in that never called back.
        let is_in_doubt =
            oauth.client_in_doubt || (connection.status == Status::Revoked && oauth.grant.is_some());
        !is_in_doubt
            && connection.choices.redirect_uri.as_ref().map_or_else(
                || (first..Callback::Pasted).contains(&Callback::of(&client.redirect_uri)),
                |chosen| *chosen == client.redirect_uri,
            )
            && client.expires_at.is_none_or(|expiry| now() < expiry)
            && (client.scopes.is_empty() || scopes.iter().all(|scope| client.scopes.contains(scope)))
            && metadata_url(trail, connection, &oauth.issuer)
                .map_or(client.source == ClientSource::Registered, |url| url == client.id)
            && trail.accounts.loopback.listen_for(&client.redirect_uri).is_ok()
    }

    /// Some issuers register a redirect URI and then refuse it in the browser. `is_kept` says that the client is
    /// from an earlier sign-in.
    async fn try_forms(&self, oauth: &mut OAuth, is_kept: bool) -> Result<()> {
        let (mut may_be_forgotten, mut fallback) = (is_kept && oauth.grant.is_some(), None);
        while self.is_worth_a_trial(oauth) && consent::is_refused(self.trail, &self.begin(oauth)?).await {
            if fallback.is_none() && Callback::of(&oauth.client.redirect_uri) != Callback::DeepLink {
                fallback = Some(oauth.clone());
            }
            match self.next_client(oauth, std::mem::take(&mut may_be_forgotten)).await {
                Ok(Some(client)) => {
                    (oauth.callback, oauth.client) = (Callback::of(&client.redirect_uri), client)
                }
                none => {
                    // Every form is refused, so it is probably the trial that is, and a browser would get through.
                    let Some(kept) = fallback else { return none.map(drop) };
                    *oauth = kept;
                    break;
                }
            }
        }
        Ok(())
    }

    /// An issuer that consents by itself counts a trial as a sign-in, so the CLI's first one is put off until
    /// the browser has failed to come back.
    fn is_worth_a_trial(&self, oauth: &OAuth) -> bool {
        self.deep_link
            || oauth.client.source == ClientSource::MetadataDocument
            || oauth.client_in_doubt
            || (oauth.grant.is_some() && self.connection.missing_scopes.is_empty())
    }

    /// In place of one that was refused. Absent when no form is left.
    async fn next_client(&self, oauth: &OAuth, may_be_forgotten: bool) -> Result<Option<Client>> {
        let (Self { trail, connection, scopes, .. }, issuer) = (self, &oauth.issuer);
        let form = Callback::of(&oauth.client.redirect_uri);
        let may_register = issuer.endpoints.registration.is_some();
        // The issuer may have forgotten a client that has worked before, and have nothing against its form.
        // Or it may be unable to fetch a metadata document, and still register.
        let keeps_form =
            may_register && (may_be_forgotten || oauth.client.source == ClientSource::MetadataDocument);
        match if keeps_form { Some(form) } else { next_form(form) } {
            Some(form) if may_register => register(trail, issuer, scopes, form, None).await.map(Some),
            Some(form) => obtain(trail, connection, issuer, scopes, form).await.map(Some),
            None => Ok(None),
        }
    }
}
