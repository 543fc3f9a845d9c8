//! The client ID metadata document, which the owner may host so that Lanyard need not register.

use lanyard_model::connection::Connection;
use lanyard_model::sign_in::{Callback, Issuer};
use lanyard_model::{Error, Result, ServerUrl};
use lanyard_net::Range;
use lanyard_oauth::registration;
use serde_json::Value;

use crate::Accounts;
use crate::client::redirect_uri;
use crate::trail::Trail;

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

/// An empty URL on the connection means that it registers, whatever the settings say.
pub fn metadata_url(trail: &Trail, connection: &Connection, issuer: &Issuer) -> Option<String> {
    let usual = || trail.accounts.vault.snapshot().settings.client_metadata_url.clone();
    let url = connection.choices.client_metadata_url.clone().or_else(usual);
    url.filter(|url| !url.is_empty() && issuer.says("client_id_metadata_document_supported"))
}
