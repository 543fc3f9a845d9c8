//! The flags that say how to reach a server and sign in, shared by `add`, `test` and `edit`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use clap::{Arg, Args, ValueEnum};
use lanyard_model::api::{AddConnection, SignInKind};
use lanyard_model::connection::{Header, Transport};
use lanyard_model::sign_in::{AuthMethod, Endpoints, IssuerPair, OAuthChoices};
use lanyard_model::{Error, Result, Secret};

use crate::input::{self, changed};
use crate::output::{Text, WARN, note};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Reaching the server")]
pub struct ServerFlags {
    /// Admit a private or loopback address for this connection
    #[arg(long, switch())]
    pub allow_private: Option<bool>,
    /// Trust the certificate authorities in this PEM file, for this connection
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Override the transport that is detected
    #[arg(long, ignore_case = true)]
    pub transport: Option<TransportFlag>,
    /// Send a header on every request. Give only its name to enter the value as a secret
    #[arg(long, value_name = "NAME[: VALUE]")]
    header: Vec<String>,
    /// Sign in with a bearer token, from a prompt or standard input
    #[arg(long, group = "way", help_heading = SIGNING_IN)]
    bearer: bool,
    /// Sign in with an API key, from a prompt or standard input
    #[arg(long, group = "way", help_heading = SIGNING_IN)]
    api_key: bool,
    /// The header that carries the API key [default: X-API-Key]
    #[arg(long, value_name = "NAME", conflicts_with = "bearer", help_heading = SIGNING_IN)]
    api_key_header: Option<String>,
    /// Sign in this way, whatever the server asks for
    #[arg(long, group = "way", value_name = "WAY", ignore_case = true, help_heading = SIGNING_IN)]
    sign_in: Option<Way>,
    /// The client id of an OAuth app of your own
    #[arg(long, value_name = "ID", conflicts_with_all = ["bearer", "api_key"], help_heading = SIGNING_IN)]
    client_id: Option<String>,
    /// Read that app's secret from a prompt or standard input
    #[arg(long, alias = "client-secret-stdin", conflicts_with_all = ["bearer", "api_key"], help_heading = SIGNING_IN)]
    client_secret: bool,
    #[command(flatten)]
    pub oauth: OAuthFlags,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "OAuth")]
pub struct OAuthFlags {
    /// Where you host the document that `lanyard client-metadata` prints
    #[arg(long, value_name = "URL")]
    client_metadata_url: Option<String>,
    /// Ask for these scopes in place of those that the server names
    #[arg(long, alias = "scopes")]
    scope: Vec<String>,
    /// The authorization endpoint, for a server with no metadata
    #[arg(long, value_name = "URL")]
    authorize_url: Option<String>,
    /// The token endpoint, for a server with no metadata
    #[arg(long, value_name = "URL")]
    token_url: Option<String>,
    /// The revocation endpoint, for a server with no metadata
    #[arg(long, value_name = "URL")]
    revocation_url: Option<String>,
    /// The registration endpoint, for a server with no metadata
    #[arg(long, value_name = "URL")]
    registration_url: Option<String>,
    /// The audience to ask for
    #[arg(long)]
    audience: Option<String>,
    /// How the client proves itself at the token endpoint
    #[arg(long, value_name = "METHOD", ignore_case = true)]
    auth_method: Option<Method>,
    /// Add a parameter to the sign-in link
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::pair)]
    authorize_param: Vec<(String, String)>,
    /// Your own app's redirect URI, where it is not the one that `lanyard settings` shows
    #[arg(long, value_name = "URI")]
    redirect_uri: Option<String>,
    /// Take the issuer that the server lists and the one that its metadata claims as the same
    #[arg(long, num_args = 2, value_names = ["LISTED", "CLAIMED"], action = clap::ArgAction::Set, help_heading = DEPARTURES)]
    pin_issuer: Vec<String>,
    /// Take this resource, on the server's origin, as the server's
    #[arg(long, value_name = "RESOURCE", help_heading = DEPARTURES)]
    pin_resource: Option<String>,
    /// Go on although the issuer does not say that it does PKCE
    #[arg(long, switch(), help_heading = DEPARTURES)]
    assume_pkce: Option<bool>,
    /// Send no `resource` parameter
    #[arg(long, switch(), help_heading = DEPARTURES)]
    omit_resource: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum TransportFlag {
    Auto,
    Stateless,
    Handshake,
    Sse,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Way {
    None,
    Oauth,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    None,
    #[value(alias = "client_secret_basic")]
    Basic,
    #[value(alias = "client_secret_post")]
    Post,
}

const SIGNING_IN: &str = "Signing in";
const DEPARTURES: &str = "Departures from the specification";

/// `--flag` switches something on, and `--flag=false` off again.
pub trait Switch {
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        let optional = self.num_args(0..=1).require_equals(true).default_missing_value("true");
        optional.value_name("BOOL").value_parser(BoolishValueParser::new()).hide_possible_values(true)
    }
}

impl ServerFlags {
    /// Reads the secrets: the token, then headers' values, then the client's secret. `oauth` is what the
    /// OAuth flags change.
    pub fn read(self, oauth: OAuthChoices) -> Result<AddConnection> {
        let oauth = self.oauth.over(oauth)?;
        let ca_pem = self.ca_file.as_deref().map(certificates).transpose()?;
        let (sign_in, token) = match self.sign_in {
            _ if self.bearer => (Some(SignInKind::Bearer), Some(input::secret("Bearer token")?)),
            _ if self.api_key => (Some(SignInKind::ApiKey), Some(input::secret("API key")?)),
            Some(Way::None) => (Some(SignInKind::None), None),
            Some(Way::Oauth) => (Some(SignInKind::OAuth), None),
            None => (None, None),
        };
        let headers = self.header.iter().map(|text| header(text)).collect::<Result<_>>()?;
        let client_secret = if self.client_secret {
            Some(input::secret("Client secret")?)
        } else if self.client_id.as_ref().is_some_and(|id| !id.is_empty()) && io::stdin().is_terminal() {
            Some(input::hidden("Client secret (Enter if it has none)")?).filter(|it| !it.expose().is_empty())
        } else {
            None
        };
        Ok(AddConnection {
            allow_private: self.allow_private.unwrap_or_default(),
            ca_pem,
            transport: self.transport.and_then(|flag| match flag {
                TransportFlag::Auto => None,
                TransportFlag::Stateless => Some(Transport::Stateless),
                TransportFlag::Handshake => Some(Transport::Handshake),
                TransportFlag::Sse => Some(Transport::Sse),
            }),
            sign_in,
            token,
            api_key_header: self.api_key_header,
            headers,
            client_id: self.client_id,
            client_secret,
            oauth,
            ..AddConnection::default()
        })
    }
}

impl OAuthFlags {
    fn over(self, old: OAuthChoices) -> Result<OAuthChoices> {
        let known = old.endpoints.as_ref();
        let endpoints = match (
            changed(self.authorize_url, known.map(|it| it.authorization.clone())),
            changed(self.token_url, known.map(|it| it.token.clone())),
            changed(self.revocation_url, known.and_then(|it| it.revocation.clone())),
            changed(self.registration_url, known.and_then(|it| it.registration.clone())),
        ) {
            (Some(authorization), Some(token), revocation, registration) => {
                Some(Endpoints { authorization, token, revocation, registration })
            }
            (None, None, None, None) => None,
            _ => {
                let next = "Give both --authorize-url and --token-url.";
                return Err(Error::invalid("The endpoints are incomplete.", next));
            }
        };
        let scopes: Vec<String> =
            self.scope.iter().flat_map(|it| it.split_whitespace()).map(Into::into).collect();
        let mut authorize_params = old.authorize_params;
        authorize_params.extend(self.authorize_param);
        authorize_params.retain(|_, value| !value.is_empty());
        Ok(OAuthChoices {
            scopes: if self.scope.is_empty() { old.scopes } else { Some(scopes).filter(|it| !it.is_empty()) },
            endpoints,
            audience: changed(self.audience, old.audience),
            auth_method: (self.auth_method.map(|method| match method {
                Method::None => AuthMethod::None,
                Method::Basic => AuthMethod::ClientSecretBasic,
                Method::Post => AuthMethod::ClientSecretPost,
            }))
            .or(old.auth_method),
            authorize_params,
            redirect_uri: changed(self.redirect_uri, old.redirect_uri),
            client_metadata_url: changed(self.client_metadata_url, old.client_metadata_url),
            issuer_pair: match <[String; 2]>::try_from(self.pin_issuer) {
                Ok([listed, claimed]) => {
                    Some(IssuerPair { listed, claimed }).filter(|it| !it.listed.is_empty())
                }
                Err(_) => old.issuer_pair,
            },
            resource: changed(self.pin_resource, old.resource),
            assume_pkce: self.assume_pkce.unwrap_or(old.assume_pkce),
            omit_resource: self.omit_resource.unwrap_or(old.omit_resource),
        })
    }
}

/// To the owner API, an empty text means to stop trusting.
fn certificates(path: &Path) -> Result<String> {
    Some(input::file(path)?).filter(|pem| !pem.trim().is_empty()).ok_or_else(|| {
        Error::invalid(
            format!("{} is empty.", path.display()),
            "Name a PEM file with the authority's certificate.",
        )
    })
}

/// No error repeats the text, which may be a secret.
fn header(text: &str) -> Result<Header> {
    let (name, value) = text.split_once(':').map_or((text, None), |(name, value)| (name, Some(value.trim())));
    let name = name.trim();
    if name.is_empty() || name.contains([' ', '=']) || value == Some("") {
        let next = "Write --header 'Name: value', or --header Name to enter the value as a secret.";
        return Err(Error::invalid("A header is not a name, a colon and a value.", next));
    }
    let value = match value {
        Some(value) => {
            if ["auth", "cookie", "key", "secret", "token"]
                .iter()
                .any(|word| name.to_lowercase().contains(word))
            {
                note(Text::styled(
                    WARN,
                    format_args!(
                        "Other programs can read an argument, and your shell may keep it. `--header {name}` alone asks for the value."
                    ),
                ));
            }
            Secret::new(value)
        }
        None => {
            Secret::new(input::secret(&format!("Value of {}", lanyard_model::inert(name)))?.expose().trim())
        }
    };
    Ok(Header { name: name.into(), value })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_split_at_its_first_colon() {
        let read = header(" X-Origin : https://a.example:8 ").unwrap();
        assert_eq!((read.name.as_str(), read.value.expose()), ("X-Origin", "https://a.example:8"));
        for bad in [": marker", "X-Key=marker", "X-Key marker", "X-Key: "] {
            assert!(!header(bad).unwrap_err().to_string().contains("marker"), "{bad}");
        }
    }

    #[test]
    fn oauth_flags_change_only_the_choices_that_they_name() {
        let old = OAuthChoices {
            audience: Some("api".into()),
            resource: Some("https://a.example/".into()),
            assume_pkce: true,
            ..OAuthChoices::default()
        };
        let flags = OAuthFlags {
            scope: vec!["a b".into(), "c".into()],
            audience: Some(String::new()),
            ..OAuthFlags::default()
        };
        let scopes = Some(vec!["a".into(), "b".into(), "c".into()]);
        assert_eq!(flags.over(old.clone()).unwrap(), OAuthChoices { scopes, audience: None, ..old });
    }
}
