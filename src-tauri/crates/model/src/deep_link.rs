use url::Url;

use crate::{Error, Result, Secret};

/// What a `lanyard://` link asks for. Any web page can make one.
pub enum DeepLink {
    /// The whole link, for the one validator of callbacks.
    Callback(Secret),
    /// Text for the form that adds a server. It is checked when the owner sends that form.
    Add(String),
}

impl DeepLink {
    pub fn read(link: &Url) -> Result<Self> {
        match (link.scheme(), link.host_str(), link.path().trim_end_matches('/')) {
            ("lanyard", Some("oauth"), "/callback") => Ok(Self::Callback(Secret::new(link.as_str()))),
            ("lanyard", Some("add"), "") => {
                let url = link.query_pairs().find(|(key, _)| key == "url");
                Ok(Self::Add(url.map(|(_, url)| url.into_owned()).unwrap_or_default()))
            }
            _ => Err(Error::invalid(
                "Lanyard does not know that link.",
                "A link to add a server looks like lanyard://add?url=https://mcp.example.com/mcp.",
            )),
        }
    }
}
