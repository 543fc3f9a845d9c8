//! The broker's listeners, the owner API's routes and their wiring.

mod agents;
mod broker;
mod open;
mod owner;
mod runtime_files;

use std::sync::Arc;
use std::time::{Duration, Instant};

use lanyard_local::socket::Listener;
use lanyard_local::{Home, files, process};
use lanyard_model::{Code, Error, Result};

use crate::broker::Broker;

/// How long a broker waits for the one before it to finish its refreshes.
const HANDOVER_TIME: Duration = Duration::from_secs(45);

/// Runs the broker of this home until it is stopped.
pub fn serve(home: Home) -> Result<()> {
    let start = || {
        process::become_broker()?;
        home.create()?;
        let lock = take_lock(&home)?;
        // One thread: a call is a few microseconds of work, less than handing it to another thread would cost.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| Error::storage("start the broker", cause))?;
        let entered = runtime.enter();
        // The owner's socket is the sign that the broker is up, so it comes last.
        let listeners = (Listener::bind(&home.agent_socket())?, Listener::bind(&home.owner_socket())?);
        drop(entered);
        Ok((lock, runtime, listeners))
    };
    let started = start();
    process::report_start(started.as_ref().map(drop));
    let (_lock, runtime, (agents, owner)) = started?;
    runtime.block_on(run(Broker::new(home), agents, owner));
    // A keychain prompt may be open on another thread, and must not keep the broker alive.
    runtime.shutdown_background();
    Ok(())
}

async fn run(broker: Arc<Broker>, agents: Listener, owner: Listener) {
    broker.try_keychain();
    tokio::select! {
        () = broker.keep_trying_keychain() => {}
        () = agents::stdio::serve(&broker, agents, None) => {}
        () = runtime_files::keep_settled(&broker) => {}
        () = agents::port::serve(&broker) => {}
        () = owner::serve(&broker, owner) => {}
        () = broker.stopping.cancelled() => {}
        () = terminated() => {}
    }
    broker.stopping.cancel();
    broker.close(Error::new(Code::BrokerUnavailable, "The broker is stopping.", "Try again.")).await;
}

/// One broker per home: two would spend one rotating refresh token.
fn take_lock(home: &Home) -> Result<std::fs::File> {
    let (lock, began) = (files::open_private(&home.broker_lock())?, Instant::now());
    while lock.try_lock().is_err() {
        if began.elapsed() > HANDOVER_TIME {
            let detail = "Another broker has this home, and does not answer.";
            return Err(Error::new(Code::BrokerUnavailable, detail, "End that process, and try again."));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(lock)
}

#[cfg(unix)]
async fn terminated() {
    use tokio::signal::unix::{SignalKind, signal};
    match (signal(SignalKind::terminate()), signal(SignalKind::interrupt())) {
        (Ok(mut terminate), Ok(mut interrupt)) => {
            tokio::select! { _ = terminate.recv() => {} _ = interrupt.recv() => {} }
        }
        _ => std::future::pending().await,
    }
}

#[cfg(windows)]
async fn terminated() {
    match tokio::signal::windows::ctrl_shutdown() {
        Ok(mut shutdown) => drop(shutdown.recv().await),
        Err(_) => std::future::pending().await,
    }
}
