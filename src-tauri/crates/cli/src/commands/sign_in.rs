//! Signing in: the link goes to a browser, and the answer comes by loopback or is pasted back.

use clap::Args;
use lanyard_local::{Events, browser, now};
use lanyard_model::api::{Connect, ConnectionDetail, Event, FinishSignIn, SignInLink};
use lanyard_model::{Code, ConnectionId, Error, Result, Secret, Timestamp};
use tokio::sync::mpsc;

use super::{connections, examples};
use crate::output::{BOLD, Text, WARN, listed, note};
use crate::owner::{Owner, connection};
use crate::steps::Job;
use crate::{failure, input};

#[derive(Args)]
#[command(after_help = examples(&["connect linear", "connect linear --no-browser"]))]
pub struct SignIn {
    /// A connection's name or id
    #[arg(value_parser = input::name)]
    name: String,
    /// Print the sign-in link, and open no browser
    #[arg(long)]
    no_browser: bool,
    /// The browser showed an error about the redirect URI: try its next form
    #[arg(long)]
    next_callback: bool,
    /// Give up the sign-in that is waiting
    #[arg(long, conflicts_with_all = ["no_browser", "next_callback"])]
    cancel: bool,
    #[arg(skip)]
    is_just_added: bool,
}

impl SignIn {
    pub fn after_adding(name: String, no_browser: bool) -> Self {
        Self { name, no_browser, next_callback: false, cancel: false, is_just_added: true }
    }

    pub async fn run(self, owner: &Owner) -> Result<()> {
        if self.cancel {
            owner.send::<()>("DELETE", &connection(&self.name, "/connect"), &()).await?;
            return owner.out.done("No sign-in is waiting now.");
        }
        conclude(owner, &self.complete(owner).await?)
    }

    pub async fn complete(self, owner: &Owner) -> Result<ConnectionDetail> {
        let id = connections::read(owner, &self.name).await?.connection.id;
        let route = connection(id.as_str(), "/connect");
        let mut events = owner.events().await?;
        let mut job = Job::start(owner).await?;
        // Connecting discovers again, and the same steps twice are worth showing only if they fail.
        let announced = (!self.is_just_added).then(|| job.id());
        let request = Connect { deep_link: false, next_callback: self.next_callback, job: announced };
        let link: Option<SignInLink> = job.show_steps(owner.post(&route, &request), |_| &[]).await?;
        if let Some(link) = link {
            tokio::select! {
                // First, so that Ctrl-C is caught from the moment that the link is shown.
                biased;
                Ok(()) = tokio::signal::ctrl_c() => {
                    owner.client().send::<()>("DELETE", &route, &()).await?;
                    return Err(Error::new(Code::Cancelled, "The sign-in was given up.", "Start it again when you are ready."));
                }
                ended = self.wait(owner, &id, &link, &mut events) => ended?,
            }
        }
        connections::read(owner, id.as_str()).await
    }

    async fn wait(
        &self,
        owner: &Owner,
        id: &ConnectionId,
        link: &SignInLink,
        events: &mut Events,
    ) -> Result<()> {
        note(Text::fields([
            ("Sign in at", Some(Text::new(&link.issuer))),
            ("As", link.expected_account.as_ref().map(Text::new)),
            ("Scopes", listed(&link.scopes)),
        ]));
        self.open(&link.link);
        note(Text::new(
            "Waiting. If the browser ends on a page that does not load, paste that page's URL here.",
        ));
        let mut pasted = pasted_lines();
        let mut expires_at = link.expires_at;
        loop {
            tokio::select! {
                biased;
                event = events.next() => match event? {
                    Event::SignedIn { connection, error } if connection == *id => return error.map_or(Ok(()), Err),
                    Event::SignInMoved { connection, link } if connection == *id => {
                        note(Text::new("The issuer refused that link, so here is another."));
                        self.open(&link);
                        expires_at = now().after(lanyard_model::limits::SIGN_IN_TIME);
                    }
                    _ => {}
                },
                Some(url) = pasted.recv() => {
                    // An answer that ends the sign-in also comes as an event. After a slip, it goes on.
                    if let Err(error) = finish(owner, url).await {
                        note(Text::styled(WARN, "That did not finish the sign-in: ").and(failure::beside(&error)));
                    }
                }
                () = until(expires_at) => {
                    let detail = "The sign-in was not finished in time.";
                    return Err(Error::new(Code::SignInFailed, detail, "Start it again with `lanyard connect`."));
                }
            }
        }
    }

    fn open(&self, link: &str) {
        note(Text::styled(BOLD, link));
        if !self.no_browser
            && let Err(error) = browser::open(link)
        {
            note(failure::beside(&error));
        }
    }
}

pub async fn callback(owner: &Owner) -> Result<()> {
    conclude(owner, &finish(owner, input::secret("The browser's final URL")?).await?)
}

/// Shows the connection. It is a failure that its tools could not be listed, although it stays saved.
pub fn conclude(owner: &Owner, detail: &ConnectionDetail) -> Result<()> {
    owner.out.show(detail, connections::detail)?;
    detail.connection.trouble.clone().filter(|it| it.code == Code::ListingFailed).map_or(Ok(()), Err)
}

async fn finish(owner: &Owner, url: Secret) -> Result<ConnectionDetail> {
    owner.post("/api/callback", &FinishSignIn { url: url.tidied() }).await
}

async fn until(time: Timestamp) {
    tokio::time::sleep(now().until(time)).await;
}

/// On a thread of its own, since a read of standard input cannot be cancelled.
fn pasted_lines() -> mpsc::Receiver<Secret> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        let lines = std::iter::from_fn(|| input::line().ok()?).filter(|line| !line.trim().is_empty());
        lines.map(Secret::new).try_for_each(|line| sender.blocking_send(line))
    });
    receiver
}
