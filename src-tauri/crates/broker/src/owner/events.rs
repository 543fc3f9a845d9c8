//! The stream of events, and starting a window when something waits for the owner.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::body::Body;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use http::header::CONTENT_TYPE;
use lanyard_local::process;
use lanyard_model::api::Event;
use serde::Deserialize;

use super::proof::Owner;
use super::shapes::Params;
use crate::broker::Broker;

#[derive(Deserialize)]
pub struct Listener {
    #[serde(default)]
    window: bool,
}

/// Counts a window for as long as it listens.
struct Window(Arc<Broker>);

pub async fn stream(owner: Owner, Params(listener): Params<Listener>) -> impl IntoResponse {
    let events = owner.broker.events.subscribe();
    let window = listener.window.then(|| {
        owner.broker.proofs.windows.fetch_add(1, Ordering::Relaxed);
        Window(owner.broker)
    });
    let later = stream::unfold((events, window), async |(mut events, window)| {
        // A listener that has fallen behind reads everything again.
        let events_now = events
            .recv()
            .await
            .map_or_else(|_| vec![Event::Changed, Event::Approvals, Event::Activity], |event| vec![event]);
        Some((stream::iter(events_now), (events, window)))
    });
    let lines = stream::iter([Event::Changed]).chain(later.flatten());
    let body =
        Body::from_stream(lines.map(|event| Ok::<_, Infallible>(format!("{}\n", serde_json::json!(event)))));
    ([(CONTENT_TYPE, "application/x-ndjson")], body)
}

/// Whether a window listens, or one could be started.
pub fn have_window(broker: &Broker) -> bool {
    broker.proofs.windows.load(Ordering::Relaxed) > 0 || process::start_window(&broker.home)
}

pub async fn start_window_when_needed(broker: &Broker) {
    let mut events = broker.events.subscribe();
    let mut newest = None;
    loop {
        if matches!(events.recv().await, Ok(Event::Approvals) | Err(_)) {
            // One look covers every event so far.
            events = events.resubscribe();
            let waiting = broker.current().map(|open| open.gate.approvals()).unwrap_or_default();
            let latest = waiting.iter().map(|approval| approval.asked_at).max();
            // Once for each new question, so that a window which the owner has quit stays closed.
            if latest > newest {
                newest = latest;
                if have_window(broker) && broker.proofs.windows.load(Ordering::Relaxed) == 0 {
                    tokio::time::sleep(Duration::from_secs(5)).await;
                }
            }
            // A look costs as much as there are questions, so a burst of them shares one.
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.0.proofs.windows.fetch_sub(1, Ordering::Relaxed);
    }
}
