//! `edit`: a flag changes one thing, and an empty value clears it.

use clap::Args;
use lanyard_model::api::EditConnection;
use lanyard_model::connection::Header;
use lanyard_model::injection::MetadataInjection;
use lanyard_model::sign_in::OAuthChoices;
use lanyard_model::{ConnectionName, Error, Result, Secret};

use super::server_flags::{OAuthFlags, ServerFlags, Switch, TransportFlag};
use super::{connections, examples};
use crate::input;
use crate::output::slow;
use crate::owner::{Owner, connection};

#[derive(Args)]
#[command(after_help = examples(&[
    "edit linear --name work --label 'Acme account'",
    "edit github --bearer < new-token.txt",
    r#"edit crm --header-injection '[{"header": "X-User", "source": "user.email"}]'"#,
    r#"edit crm --metadata-injection '{"fields": [{"name": "team", "source": "static:web"}]}'"#,
]))]
pub struct Edit {
    /// A connection's name or id
    #[arg(value_name = "NAME", value_parser = input::name)]
    connection: String,
    /// Rename it
    #[arg(long)]
    name: Option<ConnectionName>,
    /// Your word for this account, which agents see. An empty value clears this and any other text
    #[arg(long)]
    label: Option<String>,
    /// Move it. On another origin it loses its tokens and headers
    #[arg(long)]
    url: Option<String>,
    /// Headers that say who is asking: a list of {header, source}, as JSON, @FILE or -
    #[arg(long, value_name = "JSON")]
    header_injection: Option<String>,
    /// Arguments that say who is asking: {argument_key, fields: [{name, source, mode, on_missing}]}, likewise
    #[arg(long, value_name = "JSON")]
    metadata_injection: Option<String>,
    /// What the judge should let run, in plain language
    #[arg(long, value_name = "TEXT")]
    guidance: Option<String>,
    /// Accept new and changed tools without review
    #[arg(long, switch())]
    trust_updates: Option<bool>,
    /// Stop sending a header
    #[arg(long, value_name = "NAME")]
    remove_header: Vec<String>,
    /// Stop trusting the connection's own certificate authority
    #[arg(long, conflicts_with = "ca_file")]
    no_ca_file: bool,
    /// Forget the client's secret
    #[arg(long, conflicts_with = "client_secret")]
    no_client_secret: bool,
    /// Forget every OAuth choice and departure, other than those given now
    #[arg(long)]
    reset_oauth: bool,
    #[command(flatten)]
    flags: ServerFlags,
}

impl Edit {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let old = connections::read(owner, &self.connection).await?;
        let header_injection = self.header_injection.map(|json| match json.trim() {
            "" => Ok(vec![]),
            json => input::json("the header injection", json),
        });
        let metadata_injection = self.metadata_injection.map(|json| match json.trim() {
            "" => Ok(MetadataInjection { argument_key: None, fields: vec![] }),
            json => input::json("the metadata injection", json),
        });
        let (header_injection, metadata_injection) =
            (header_injection.transpose()?, metadata_injection.transpose()?);
        let allow_private = self.flags.allow_private;
        let detect_transport = self.flags.transport == Some(TransportFlag::Auto);
        let changes_oauth = self.reset_oauth || self.flags.oauth != OAuthFlags::default();
        let given = self.flags.read(if self.reset_oauth { OAuthChoices::default() } else { old.choices })?;
        let removed = self.remove_header.into_iter().map(|name| Header { name, value: Secret::new("") });
        let request = EditConnection {
            name: self.name,
            label: self.label,
            mcp_url: self.url,
            allow_private,
            ca_pem: given.ca_pem.or(self.no_ca_file.then(String::new)),
            transport: given.transport,
            detect_transport,
            sign_in: given.sign_in,
            token: given.token,
            api_key_header: given.api_key_header,
            headers: removed.chain(given.headers).collect(),
            client_id: given.client_id,
            client_secret: given.client_secret.or(self.no_client_secret.then(|| Secret::new(""))),
            oauth: changes_oauth.then_some(given.oauth),
            header_injection,
            metadata_injection,
            guidance: self.guidance,
            trust_updates: self.trust_updates,
        };
        if serde_json::json!(request) == serde_json::json!(EditConnection::default()) {
            return Err(Error::invalid("No change was named.", "See `lanyard edit --help`."));
        }
        let route = connection(old.connection.id.as_str(), "");
        owner.out.show(&slow("the server", owner.send("PATCH", &route, &request)).await?, connections::detail)
    }
}
