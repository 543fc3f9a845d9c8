//! `lanyard://` links, whether they find the program running or start it.

use lanyard_model::api::{ConnectionDetail, FinishSignIn};
use lanyard_model::{DeepLink, Result};
use tauri::{AppHandle, Manager, Url};
use tauri_plugin_deep_link::DeepLinkExt;

use crate::owner::Owner;
use crate::pages::{self, Message};
use crate::scheme;

pub fn listen(app: &AppHandle) {
    let handle = app.clone();
    app.deep_link().on_open_url(move |event| follow_all(&handle, event.urls()));
    // The link that started the program arrived before that handler was set.
    follow_all(app, app.deep_link().get_current().ok().flatten().unwrap_or_default());

    let handle = app.clone();
    tauri::async_runtime::spawn_blocking(move || scheme::claim(&handle));
}

fn follow_all(app: &AppHandle, links: Vec<Url>) {
    for link in links {
        let app = app.clone();
        tauri::async_runtime::spawn(async move {
            let message = follow(&app, link).await.unwrap_or_else(|error| Message::LinkFailed { error });
            pages::show(&app, message);
        });
    }
}

async fn follow(app: &AppHandle, link: Url) -> Result<Message> {
    match DeepLink::read(&link)? {
        DeepLink::Callback(url) => {
            let client = &app.state::<Owner>().client;
            client.start().await?;
            let signed_in: ConnectionDetail = client.post("/api/callback", &FinishSignIn { url }).await?;
            Ok(Message::ShowConnection { connection: signed_in.connection.id })
        }
        DeepLink::Add(url) => Ok(Message::ShowAdd { url }),
    }
}
