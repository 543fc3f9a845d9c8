//! What the shell tells the open pages. Each has a channel of its own and cannot hear Tauri's events,
//! among which are deep links with their authorization codes.

use std::collections::HashMap;

use lanyard_model::api::Event;
use lanyard_model::{ConnectionId, Error};
use parking_lot::Mutex;
use serde::Serialize;
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager};

use crate::windows;

#[derive(Clone, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Message {
    /// It holds until the next `changed`.
    BrokerGone {
        error: Error,
    },
    /// Fill in the form, and fetch nothing.
    ShowAdd {
        url: String,
    },
    ShowConnection {
        connection: ConnectionId,
    },
    ShowApprovals,
    LinkFailed {
        error: Error,
    },
    #[serde(untagged)]
    Broker(Event),
}

#[derive(Default)]
pub struct Pages(Mutex<Listeners>);

#[derive(Default)]
struct Listeners {
    channels: HashMap<String, Channel<Message>>,
    /// The latest word on whether the broker is there, for a page that loads later.
    presence: Option<Message>,
    /// For a main window that has not loaded yet.
    unsent: Option<Message>,
}

impl Pages {
    pub fn add(&self, label: &str, channel: Channel<Message>) {
        let mut listeners = self.0.lock();
        let unsent = listeners.unsent.take_if(|_| label == windows::MAIN);
        for message in listeners.presence.clone().into_iter().chain(unsent) {
            deliver(&channel, message);
        }
        listeners.channels.insert(label.into(), channel);
    }

    pub fn remove(&self, label: &str) {
        self.0.lock().channels.remove(label);
    }

    pub fn tell_all(&self, message: Message) {
        let mut listeners = self.0.lock();
        listeners.channels.values().for_each(|channel| deliver(channel, message.clone()));
        if matches!(message, Message::BrokerGone { .. } | Message::Broker(Event::Changed)) {
            listeners.presence = Some(message);
        }
    }
}

/// Brings up the main window, and tells it `message` as soon as it listens.
pub fn show(app: &AppHandle, message: Message) {
    windows::show_main(app);
    let pages = app.state::<Pages>();
    let mut listeners = pages.0.lock();
    match listeners.channels.get(windows::MAIN) {
        Some(channel) => deliver(channel, message),
        None => listeners.unsent = Some(message),
    }
}

fn deliver(channel: &Channel<Message>, message: Message) {
    // It fails only for a page that is closing.
    let _ = channel.send(message);
}
