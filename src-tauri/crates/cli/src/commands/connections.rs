//! Showing connections, and ending them.

use lanyard_model::Result;
use lanyard_model::api::{
    Connect, ConnectionDetail, ConnectionView, Revocation, RevocationOutcome, SignInKind,
};
use lanyard_model::connection::Status;
use lanyard_model::sign_in::OAuthChoices;

use crate::failure::beside;
use crate::output::{BAD, GOOD, Text, WARN, counted, listed, note, slow, time, word};
use crate::owner::{Owner, connection};
use crate::steps::Job;

pub async fn list(owner: &Owner) -> Result<()> {
    let all: Vec<ConnectionView> = owner.get("/api/connections").await?;
    let heading = ["NAME", "STATUS", "HOST", "LABEL", "TOOLS", "AGENTS", "LAST USED"];
    owner.out.list(&all, "There are no connections. Add one with `lanyard add URL`.", heading, |it| {
        [
            Text::new(&it.name),
            status(it.status),
            Text::new(&it.host),
            Text::maybe(it.label.as_ref()),
            tools(it),
            Text::maybe(listed(&it.agents)),
            Text::maybe(it.last_used_at.map(time)),
        ]
    })?;
    for (view, trouble) in all.iter().filter_map(|it| Some((it, it.trouble.as_ref()?))) {
        note(Text::styled(WARN, format_args!("{}: ", view.name)).and(beside(trouble)));
    }
    Ok(())
}

pub async fn read(owner: &Owner, name: &str) -> Result<ConnectionDetail> {
    owner.get(&connection(name, "")).await
}

pub async fn show(owner: &Owner, name: &str) -> Result<()> {
    owner.out.show(&read(owner, name).await?, detail)
}

pub async fn rediscover(owner: &Owner, name: &str) -> Result<()> {
    let mut job = Job::start(owner).await?;
    let request = Connect { job: Some(job.id()), ..Connect::default() };
    owner.out.show(&job.discover(owner.post(&connection(name, "/discover"), &request)).await?, detail)
}

pub async fn revoke(owner: &Owner, name: &str) -> Result<()> {
    let revocation = slow("the server", owner.post(&connection(name, "/revoke"), &())).await?;
    owner.out.show(&revocation, |it| ended(format!("Revoked {name}. "), it))
}

pub async fn remove(owner: &Owner, name: &str) -> Result<()> {
    let revocation = slow("the server", owner.send("DELETE", &connection(name, ""), &())).await?;
    owner.out.show(&revocation, |it| ended(format!("Removed {name}. "), it))
}

pub fn status(status: Status) -> Text {
    let style = match status {
        Status::Active => GOOD,
        Status::Pending => WARN,
        Status::Expired | Status::Revoked => BAD,
    };
    Text::styled(style, status)
}

pub fn detail(it: &ConnectionDetail) -> Text {
    let (view, oauth) = (&it.connection, it.oauth.as_ref());
    let text = |text: &Option<String>| text.as_ref().map(Text::new);
    let yes = |is: bool, text: &str| is.then(|| Text::new(text));
    let way = match view.sign_in {
        SignInKind::None => "none".into(),
        SignInKind::Bearer => "bearer token".into(),
        SignInKind::ApiKey => format!("API key in {}", it.api_key_header.as_deref().unwrap_or("a header")),
        SignInKind::OAuth => "OAuth".into(),
    };
    let expiry = oauth.and_then(|oauth| {
        let refreshed = if oauth.has_refresh_token { ", and is refreshed" } else { "" };
        Some(Text::new(format_args!("{}{refreshed}", time(oauth.expires_at?))))
    });
    let transport =
        it.transport.map(|kind| word(kind) + if it.transport_overridden { " (your choice)" } else { "" });
    let headers = it.header_injection.iter().map(|it| format!("{} from {}", it.header, it.source.as_str()));
    let arguments = it.metadata_injection.iter().flat_map(|injection| {
        let key = injection.argument_key.as_ref().map(|key| format!("{key}.")).unwrap_or_default();
        let fields = injection.fields.iter();
        fields.map(move |it| format!("{key}{} from {} ({})", it.name, it.source.as_str(), word(it.mode)))
    });
    Text::fields([
        ("Name", Some(Text::new(&view.name))),
        ("Id", Some(Text::new(&view.id))),
        ("Label", text(&view.label)),
        ("Server", text(&view.title)),
        ("URL", Some(Text::new(&view.url))),
        ("Status", Some(status(view.status))),
        ("Because", text(&view.status_reason)),
        ("Trouble", view.trouble.as_ref().map(beside)),
        ("Waiting sign-in", view.signing_in.as_ref().map(|it| Text::new(&it.link))),
        ("Sign-in", Some(Text::new(way))),
        ("Issuer", text(&view.issuer)),
        ("Authorize at", oauth.map(|it| Text::new(&it.endpoints.authorization))),
        ("Tokens from", oauth.map(|it| Text::new(&it.endpoints.token))),
        ("Revoke at", oauth.and_then(|it| text(&it.endpoints.revocation))),
        ("Client", oauth.map(|it| Text::new(format_args!("{} ({})", it.client_id, word(it.client_source))))),
        ("Redirect URI", oauth.map(|it| Text::new(&it.redirect_uri))),
        ("Scopes", oauth.and_then(|it| listed(&it.granted_scopes))),
        ("Offered scopes", oauth.and_then(|it| listed(&it.offered_scopes))),
        ("Missing scopes", listed(&it.missing_scopes)),
        ("Token expires", expiry),
        ("Departures", departures(&it.choices)),
        ("Transport", text(&transport)),
        ("Addresses", yes(it.allow_private, "private ones are admitted")),
        ("Certificates", yes(it.has_ca, "an authority of its own is trusted")),
        ("Headers", listed(&it.header_names)),
        ("Injected headers", listed(headers)),
        ("Injected arguments", listed(arguments)),
        ("Guidance", text(&it.guidance)),
        ("Tools", Some(tools(view))),
        ("Updates", yes(it.trust_updates, "accepted without review")),
        ("Agents", Some(Text::maybe(listed(&view.agents)))),
        ("Last used", text(&view.last_used_at.map(time))),
    ])
}

fn departures(choices: &OAuthChoices) -> Option<Text> {
    let all = [
        choices.issuer_pair.as_ref().map(|it| format!("{} is taken as {}", it.claimed, it.listed)),
        choices.resource.as_ref().map(|it| format!("the resource is {it}")),
        choices.assume_pkce.then(|| "PKCE is assumed".into()),
        choices.omit_resource.then(|| "no resource is sent".into()),
    ];
    listed(all.into_iter().flatten())
}

fn tools(view: &ConnectionView) -> Text {
    let changes = Text::styled(WARN, format_args!(" ({} to review)", counted(view.changes, "change")));
    Text::new(view.tools).and(if view.changes > 0 { changes } else { Text::default() })
}

fn ended(what: String, revocation: &Revocation) -> Text {
    let is_held = revocation.outcome == RevocationOutcome::StillHeld;
    Text::new(what).and(Text::styled(if is_held { WARN } else { anstyle::Style::new() }, &revocation.detail))
}
