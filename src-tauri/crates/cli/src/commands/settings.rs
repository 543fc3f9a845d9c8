//! `settings`: a flag changes one, and an empty value clears it.

use clap::Args;
use lanyard_model::api::{EditSettings, SettingsView};
use lanyard_model::injection::Profile;
use lanyard_model::{Error, Result, Secret};

use super::examples;
use crate::input;
use crate::output::{Text, counted, listed};
use crate::owner::Owner;

#[derive(Args, Default, PartialEq)]
#[command(after_help = examples(&[
    "settings",
    "settings --proxy http://proxy.corp.example:3128 --no-proxy corp.example",
    "settings --user-email sam@example.com --user-attribute team=web",
    "settings --proxy ''",
]))]
pub struct Settings {
    /// Reach servers through this proxy. Give - to enter a URL with a password as a secret
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
    /// Hosts to reach without the proxy, with commas between them
    #[arg(long, value_name = "HOSTS")]
    no_proxy: Option<String>,
    /// Trust the certificate authorities in these PEM files beside the OS's. It replaces the list
    #[arg(long, value_name = "FILE")]
    trust_root: Vec<String>,
    /// Keep activity for this many days
    #[arg(long, value_name = "DAYS")]
    retention_days: Option<u32>,
    /// Where you host the document that `lanyard client-metadata` prints
    #[arg(long, value_name = "URL")]
    client_metadata_url: Option<String>,
    /// The value of the source user.name
    #[arg(long, value_name = "NAME", help_heading = PROFILE)]
    user_name: Option<String>,
    /// The value of the source user.email
    #[arg(long, value_name = "EMAIL", help_heading = PROFILE)]
    user_email: Option<String>,
    /// The value of the source user.id
    #[arg(long, value_name = "ID", help_heading = PROFILE)]
    user_id: Option<String>,
    /// The value of the source user.NAME
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::pair, help_heading = PROFILE)]
    user_attribute: Vec<(String, String)>,
}

const PROFILE: &str = "Your profile, for injected values";

impl Settings {
    pub async fn run(self, owner: &Owner) -> Result<()> {
        let old: SettingsView = owner.get("/api/settings").await?;
        if self == Self::default() {
            return owner.out.show(&old, plain);
        }
        let mut attributes = old.profile.attributes.clone();
        attributes.extend(self.user_attribute);
        attributes.retain(|_, value| !value.is_empty());
        let profile = Profile {
            name: input::changed(self.user_name, old.profile.name.clone()),
            email: input::changed(self.user_email, old.profile.email.clone()),
            id: input::changed(self.user_id, old.profile.id.clone()),
            attributes,
        };
        // The broker has another working directory.
        let roots = self.trust_root.iter().filter_map(|path| std::path::absolute(path).ok());
        let request = EditSettings {
            proxy: self.proxy.map(proxy).transpose()?,
            no_proxy: self.no_proxy,
            trust_root_files: (!self.trust_root.is_empty())
                .then(|| roots.map(|it| it.display().to_string()).collect()),
            profile: Some(profile).filter(|new| *new != old.profile),
            retention_days: self.retention_days,
            client_metadata_url: self.client_metadata_url,
        };
        owner.out.show(&owner.send("PATCH", "/api/settings", &request).await?, plain)
    }
}

fn proxy(url: String) -> Result<Secret> {
    if url.contains('@') {
        let next = "Use --proxy -, and give the URL at the prompt or on standard input.";
        return Err(Error::invalid("A password in an argument can be seen by other programs.", next));
    }
    if url == "-" { input::secret("Proxy URL").map(|url| url.tidied()) } else { Ok(Secret::new(url)) }
}

fn plain(it: &SettingsView) -> Text {
    let maybe = |text: &Option<String>| Some(Text::maybe(text.as_ref()));
    let attributes = it.profile.attributes.iter().map(|(name, value)| format!("{name}={value}"));
    Text::fields([
        ("Proxy", maybe(&it.proxy)),
        ("No proxy for", maybe(&it.no_proxy)),
        ("Trust roots", Some(Text::maybe(listed(&it.trust_root_files)))),
        ("Keep activity", Some(Text::new(counted(it.retention_days, "day")))),
        ("Client metadata URL", maybe(&it.client_metadata_url)),
        ("Redirect URI", Some(Text::new(&it.redirect_uri))),
        ("HTTP port", Some(Text::maybe(it.http_port))),
        ("Judge", Some(Text::maybe(it.judge.as_ref().map(|judge| &judge.model)))),
        ("User name", maybe(&it.profile.name)),
        ("User email", maybe(&it.profile.email)),
        ("User id", maybe(&it.profile.id)),
        ("User attributes", Some(Text::maybe(listed(attributes)))),
    ])
}
