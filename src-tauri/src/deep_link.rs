//! `lanyard://` links, whether they find the program running or start it.

use lanyard_model::api::{ConnectionDetail, FinishSignIn};
use lanyard_model::{Error, Result, Secret};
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
    match (link.host_str(), link.path().trim_end_matches('/')) {
        (Some("oauth"), "/callback") => {
            let client = &app.state::<Owner>().client;
            client.start().await?;
            let callback = FinishSignIn { url: Secret::new(link) };
            let signed_in: ConnectionDetail = client.post("/api/callback", &callback).await?;
            Ok(Message::ShowConnection { connection: signed_in.connection.id })
        }
        (Some("add"), "") => {
            let url = link.query_pairs().find(|(key, _)| key == "url").map(|(_, url)| url.into_owned());
            Ok(Message::ShowAdd { url: url.unwrap_or_default() })
        }
        _ => Err(Error::invalid(
            "Lanyard does not know that link.",
            "A link to add a server looks like lanyard://add?url=https://mcp.example.com/mcp.",
        )),
    }
}
