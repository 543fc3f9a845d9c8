//! The owner API. Every operation is written once, here, and `docs/owner-api.md` says which need proof.

mod activity;
mod agents;
mod backup;
mod connections;
mod entries;
mod events;
mod import;
mod originals;
mod policies;
mod proof;
mod runs;
mod runtimes;
mod settings;
mod setup;
mod shapes;
mod tools;
mod uninstall;
mod vault;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::{delete, get, post};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use lanyard_local::socket::Listener;
use lanyard_model::{Code, Error};

pub use self::backup::unsettled;
pub use self::proof::Proofs;
use self::shapes::Failed;
use crate::broker::Broker;
use crate::runtime_files::settle_after;

pub async fn serve(broker: &Arc<Broker>, listener: Listener) {
    let accept = async {
        // Built for the first caller, since a bridge that starts the broker has no use for it.
        let mut router = None;
        loop {
            let stream = listener.accept().await;
            let router = router.get_or_insert_with(|| routes(broker).with_state(Arc::clone(broker)));
            tokio::spawn(
                http1::Builder::new()
                    .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone())),
            );
        }
    };
    tokio::select! {
        () = accept => {}
        () = events::start_window_when_needed(broker) => {}
    }
}

fn routes(broker: &Arc<Broker>) -> Router<Arc<Broker>> {
    Router::new()
        .route("/api/status", get(vault::status))
        .route("/api/events", get(events::stream))
        .route("/api/stop", post(vault::stop))
        .route("/api/proof", post(proof::check))
        .route("/api/vault", post(vault::create))
        .route("/api/vault/unlock", post(vault::unlock))
        .route("/api/vault/lock", post(vault::lock))
        .route("/api/vault/passphrase", post(vault::set_passphrase))
        .route("/api/vault/set-aside", post(vault::set_aside))
        .route("/api/vault/backup", post(backup::back_up))
        .route("/api/vault/restore", post(backup::restore))
        .route("/api/vault/settle", post(backup::settle))
        .route("/api/settings", get(settings::show).patch(settings::edit))
        .route("/api/confirmations", get(proof::confirmations))
        .route("/api/confirmations/{id}/confirm", post(proof::confirm))
        .route("/api/confirmations/{id}/refuse", post(proof::refuse))
        .route("/api/presets", get(connections::presets))
        .route("/api/client-metadata", get(connections::client_metadata))
        .route("/api/connections", get(connections::list).post(connections::add))
        .route("/api/test", post(connections::test_draft))
        .route(
            "/api/connections/{id}",
            get(connections::show)
                .patch(connections::edit)
                .delete(connections::remove)
                .layer(from_fn_with_state(Arc::clone(broker), settle_after)),
        )
        .route("/api/connections/{id}/discover", post(connections::discover))
        .route("/api/connections/{id}/test", post(connections::test))
        .route(
            "/api/connections/{id}/connect",
            post(connections::connect).delete(connections::cancel_sign_in),
        )
        .route("/api/callback", post(connections::callback))
        .route("/api/connections/{id}/revoke", post(connections::revoke))
        .route("/api/connections/{id}/tools", get(tools::show))
        .route("/api/connections/{id}/tools/refresh", post(tools::refresh))
        .route("/api/connections/{id}/tools/accept", post(tools::accept))
        .route("/api/connections/{id}/call", post(tools::call))
        .route("/api/connections/{id}/read", post(tools::read))
        .route("/api/attachments", get(agents::attachments))
        .route("/api/attach", post(agents::attach))
        .route("/api/detach", post(agents::detach))
        .route("/api/export", post(agents::export))
        .route("/api/http/repair", post(agents::repair_http))
        .route("/api/runtimes", get(runtimes::list))
        .route("/api/agents", get(runtimes::agents))
        .route("/api/attach/preview", post(agents::preview_attach))
        .route("/api/detach/preview", post(agents::preview_detach))
        .route("/api/repair/preview", post(runtimes::preview_repair))
        .route("/api/repair", post(runtimes::repair))
        .route("/api/runs", post(runs::start))
        .route("/api/runs/{id}", delete(runs::end))
        .route("/api/import/preview", post(import::preview))
        .route("/api/import", post(import::import))
        .route("/api/originals", get(originals::list))
        .route("/api/import/undo", post(originals::undo))
        .route("/api/setup", get(setup::export))
        .route("/api/uninstall/preview", post(uninstall::preview))
        .route("/api/uninstall", post(uninstall::uninstall))
        .route("/api/connections/{id}/rules", get(policies::rules).post(policies::change_rules))
        .route("/api/connections/{id}/explain", post(policies::explain))
        .route("/api/connections/{id}/try", post(policies::try_rule))
        .route("/api/approvals", get(policies::approvals))
        .route("/api/approvals/{id}/approve", post(policies::approve))
        .route("/api/approvals/{id}/deny", post(policies::deny))
        .route("/api/pause", post(policies::pause))
        .route("/api/resume", post(policies::resume))
        .route("/api/judge", post(settings::set_judge).delete(settings::remove_judge))
        .route("/api/activity", get(activity::page))
        .route("/api/activity/jsonl", get(activity::json_lines))
        .route("/api/activity/csv", get(activity::csv))
        .route("/api/activity/hours", get(activity::hours))
        .fallback(no_route)
        .method_not_allowed_fallback(no_route)
}

async fn no_route() -> Failed {
    Error::new(Code::NotFound, "The owner API has no such route.", "docs/owner-api.md lists them.").into()
}
