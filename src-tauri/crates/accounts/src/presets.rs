//! Servers that can be added by name. A preset makes an ordinary connection.

use lanyard_model::ServerUrl;
use lanyard_model::api::Preset;

use crate::Accounts;

impl Accounts {
    pub fn presets(redirect_uri: &str) -> Vec<Preset> {
        let filled = include_str!("../presets.json").replace("{redirect_uri}", redirect_uri);
        serde_json::from_str(&filled).expect("a test reads the presets")
    }

    /// By its name, its title or its URL.
    pub(crate) fn preset(&self, text: &str) -> Option<Preset> {
        let (text, url) = (text.trim(), text.parse::<ServerUrl>().ok());
        Self::presets(&self.vault.snapshot().settings.redirect_uri()).into_iter().find(|preset| {
            [&preset.name, &preset.title].iter().any(|name| name.eq_ignore_ascii_case(text))
                || preset.url.parse().ok() == url
        })
    }
}

#[cfg(test)]
mod tests {
    use lanyard_model::ConnectionName;
    use lanyard_net::Range;

    use super::*;

    #[test]
    fn every_preset_has_a_usable_name_and_a_public_url() {
        let presets = Accounts::presets("http://localhost:1/callback");
        assert!(presets.len() >= 30);
        for preset in presets {
            preset.name.parse::<ConnectionName>().unwrap();
            Range::Public.check(preset.url.parse::<ServerUrl>().unwrap().expose()).unwrap();
        }
    }
}
