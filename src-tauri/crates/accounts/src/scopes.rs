//! The scopes that a sign-in asks for.

use lanyard_model::connection::Connection;
use lanyard_model::sign_in::{Issuer, OAuth};
use lanyard_oauth::consent::OFFLINE_ACCESS;

/// The owner's choice, else what the server asks for. What was asked for before is never lost by stepping up.
pub fn wanted_scopes(connection: &Connection, issuer: &Issuer, oauth: Option<&OAuth>) -> Vec<String> {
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

pub fn add_scopes(scopes: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for scope in more {
        if !scopes.contains(&scope) {
            scopes.push(scope);
        }
    }
}
