//! Discovery, registration, consent, refresh and revocation. It stores nothing, reads no clock, and sends
//! through a [`lanyard_net::Fetcher`].

pub mod challenge;
pub mod consent;
pub mod issuer;
pub mod registration;
pub mod resource;
pub mod revocation;
pub mod token;

mod document;
mod providers;
