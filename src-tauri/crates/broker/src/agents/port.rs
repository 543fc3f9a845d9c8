//! The agents' HTTP port. It is open only while an HTTP entry exists, and stays the same across restarts.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use lanyard_local::files;
use lanyard_model::settings::random_port;
use lanyard_model::{Code, Error, Result};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::http::Endpoint;
use crate::broker::Broker;
use crate::open::Open;

/// The listener, while there is one.
#[derive(Default)]
pub struct Port(parking_lot::Mutex<Option<(u16, JoinSet<()>)>>);

pub fn taken() -> Error {
    let detail = "Another program had the port of Lanyard's HTTP entries and may have seen their keys, so they are void.";
    Error::new(Code::PortTaken, detail, "Repair moves to a free port. Then export the HTTP entries again.")
}

/// Opens and closes the port as entries come and go.
pub async fn serve(broker: &Arc<Broker>) {
    // Before the vault is open, so that a locked broker can still say so.
    let remembered =
        std::fs::read_to_string(broker.home.http_port_file()).ok().and_then(|text| text.parse().ok());
    let mut was_taken = remembered.is_some_and(|port| listen(broker, port).is_err());
    let mut state = broker.state.subscribe();
    loop {
        let current = state.borrow_and_update().clone();
        let following = async {
            let Ok(open) = current else { return std::future::pending().await };
            let mut changes = open.vault.changes();
            loop {
                follow(broker, &open, std::mem::take(&mut was_taken)).await;
                drop(changes.changed().await);
            }
        };
        tokio::select! {
            _ = state.changed() => {}
            () = following => {}
        }
    }
}

/// The port for a new entry, listening already. While no entry names the old one, any free one will do.
pub fn open_for_entry(broker: &Arc<Broker>, open: &Open) -> Result<u16> {
    let remembered = open.vault.snapshot().settings.http_port;
    let mut candidates = remembered.into_iter().chain(std::iter::repeat_with(random_port).take(50));
    candidates.find(|port| listen(broker, *port).is_ok()).ok_or_else(|| {
        Error::new(
            Code::PortTaken,
            "No port on 127.0.0.1 could be opened.",
            "Use a stdio entry, which needs none.",
        )
    })
}

async fn follow(broker: &Arc<Broker>, open: &Open, was_taken: bool) {
    let snapshot = open.vault.snapshot();
    let file = broker.home.http_port_file();
    let Some(port) = snapshot.settings.http_port.filter(|_| !snapshot.http_keys.is_empty()) else {
        // A port that has just been opened for the first entry has no file yet, and stays.
        if std::fs::remove_file(file).is_ok() {
            broker.port.0.lock().take();
        }
        return;
    };
    if was_taken || listen(broker, port).is_err() {
        let voiding = open.vault.change_or_hold(|snapshot| {
            snapshot.http_keys.clear();
            snapshot.settings_mut().http_keys_voided = true;
            Ok(())
        });
        drop(voiding.await);
    } else if std::fs::read_to_string(&file).ok() != Some(port.to_string()) {
        // Without it, only a locked broker's message is lost.
        drop(files::write_private(&file, port.to_string().as_bytes()));
    }
}

fn listen(broker: &Arc<Broker>, port: u16) -> std::io::Result<()> {
    let mut current = broker.port.0.lock();
    if current.as_ref().is_none_or(|(open, _)| *open != port) {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let mut task = JoinSet::new();
        task.spawn(accept(TcpListener::from_std(listener)?, Arc::new(Endpoint::new(Arc::clone(broker)))));
        *current = Some((port, task));
    }
    Ok(())
}

async fn accept(listener: TcpListener, endpoint: Arc<Endpoint>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        drop(stream.set_nodelay(true));
        let endpoint = Arc::clone(&endpoint);
        let service = service_fn(move |request| Arc::clone(&endpoint).answer(request));
        // Longer than clients keep an idle connection, so that none is closed under a request.
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(Duration::from_secs(900));
        tokio::spawn(http.serve_connection(TokioIo::new(stream), service));
    }
}
