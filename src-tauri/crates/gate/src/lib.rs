//! Permits, approvals and the judge. Nothing reaches a server without a [`Permit`], and only this crate makes one.

mod admit;
mod approvals;
mod choices;
mod judge;
mod managed;
mod permit;
mod rules;

use std::sync::Arc;

use lanyard_net::Net;
use lanyard_vault::Vault;

pub use admit::{Refusal, Request, Topic};
pub use judge::view as judge_view;
pub use permit::{Caller, Permit};

pub struct Gate {
    vault: Arc<Vault>,
    net: Arc<Net>,
    managed: managed::ManagedFile,
    approvals: approvals::Approvals,
}

impl Gate {
    pub fn new(vault: Arc<Vault>, net: Arc<Net>) -> Self {
        let approvals = approvals::Approvals::new(Arc::clone(&vault));
        Self { vault, net, managed: managed::ManagedFile::at(lanyard_local::managed_file()), approvals }
    }
}
