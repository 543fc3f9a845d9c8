//! An account that was found in runtimes' files, as a connection to add.

use lanyard_model::api::{AddConnection, Need, SignInKind};
use lanyard_model::connection::{Header, Transport};
use lanyard_model::{Error, Result, excerpt};

use crate::offers::Account;

impl Account {
    /// `values` are the owner's, for the offer's needs.
    pub fn addition(&self, values: &[Header]) -> Result<AddConnection> {
        let is_sse = self.sources.iter().all(|source| source.remote.is_sse);
        let mut request = AddConnection {
            mcp_url: self.url.expose().to_string(),
            transport: is_sse.then_some(Transport::Sse),
            ..AddConnection::default()
        };
        let given = values.iter().filter(|header| !header.value.expose().trim().is_empty());
        for need in &self.offer.needs {
            match given.clone().find(|header| header.name.eq_ignore_ascii_case(&need.header)) {
                Some(header) => request.headers.push(header.clone()),
                // Without it a server may still answer, but as nobody.
                None if need.header.eq_ignore_ascii_case("authorization") => {
                    request.sign_in = Some(SignInKind::OAuth)
                }
                None => return Err(missing(need)),
            }
        }
        request.headers.extend(self.headers.clone());
        let is_named =
            |header: &Header, words: &[&str]| words.iter().any(|it| header.name.to_lowercase().contains(it));
        let find = |words: &[&str]| request.headers.iter().position(|header| is_named(header, words));
        if let Some(at) =
            find(&["authorization"]).or(find(&["key", "token"])).filter(|_| request.sign_in.is_none())
        {
            let Header { name, value } = request.headers.remove(at);
            let scheme = value.expose().trim().split_once(' ').map(|(scheme, _)| scheme);
            let was_typed = self.headers.iter().all(|header| header.name != name);
            let is_bearer = name.eq_ignore_ascii_case("authorization")
                && scheme.map_or(was_typed, |scheme| scheme.eq_ignore_ascii_case("bearer"));
            // In any other header, a leading `Bearer` is part of the value.
            if is_bearer || scheme.is_none() || name.eq_ignore_ascii_case("authorization") {
                (request.token, request.api_key_header) = (Some(value), (!is_bearer).then_some(name));
            } else {
                request.headers.push(Header { name, value });
            }
        }
        Ok(request)
    }
}

pub fn missing(need: &Need) -> Error {
    let detail = format!(
        "The header {} comes from {}, which Lanyard does not read.",
        excerpt(&need.header),
        excerpt(&need.reference)
    );
    Error::invalid(detail, "Import it in the window or in a terminal, where its value is asked for.")
}
