//! Testing a connection, before or after saving. It registers nothing and calls no tool.

use std::sync::Arc;

use lanyard_local::now;
use lanyard_model::api::Report;
use lanyard_model::connection::{Connection, SignIn, Status};
use lanyard_model::sign_in::ClientSource;
use lanyard_model::{Fix, Result, excerpt};

use crate::discovery::{self, Seek};
use crate::trail::Trail;
use crate::{Accounts, Draft, client, edit};

impl Accounts {
    pub async fn test_draft(self: &Arc<Self>, draft: Draft) -> Report {
        let trail = Trail::new(self, &draft.connection, draft.job);
        let result =
            before_sign_in(&trail, draft.connection.clone(), draft.seek, draft.entered.is_some()).await;
        report(&trail, &draft.connection, result)
    }

    pub async fn test(self: &Arc<Self>, connection: &Connection, job: Option<String>) -> Report {
        let trail = Trail::new(self, connection, job);
        let testing = async {
            if connection.status_at(now()) == Status::Pending {
                let has_client =
                    connection.oauth().is_some_and(|oauth| oauth.client.source == ClientSource::Entered);
                return before_sign_in(&trail, connection.clone(), edit::usual_seek(connection), has_client)
                    .await;
            }
            let line =
                Arc::new(self.line(self.gate.housekeeping(connection, Arc::default())?).with_trail(&trail));
            let (transport, _) = discovery::handshake(&line, connection).await?;
            Ok(format!("The server answers, over {transport}."))
        };
        report(&trail, connection, testing.await)
    }
}

async fn before_sign_in(
    trail: &Arc<Trail>,
    mut draft: Connection,
    seek: Seek,
    has_client: bool,
) -> Result<String> {
    let survey = discovery::survey(trail, &mut draft, seek).await?;
    match (survey.unanswered, survey.issuer, draft.transport()) {
        (Some(failure), ..) => Err(failure),
        (None, Some(issuer), _) => {
            let obstacle =
                (!has_client).then(|| client::check_obtainable(trail, &draft, &issuer).err()).flatten();
            let obstacle = obstacle.map(|obstacle| format!(" {obstacle}")).unwrap_or_default();
            Ok(format!("The server asks for a sign-in at {}.{obstacle}", excerpt(&issuer.name)))
        }
        (None, None, transport) => Ok(format!(
            "The server answers{}.",
            transport.map(|it| format!(", over {it}")).unwrap_or_default()
        )),
    }
}

fn report(trail: &Trail, connection: &Connection, result: Result<String>) -> Report {
    let error = result.as_ref().err().cloned().map(|mut error| {
        error.detail = connection.url.hide_in(&error.detail);
        error
    });
    // With no credential to try, a server that asks for one is working as it should.
    let only_wants_token = connection.sign_in == SignIn::None
        && matches!(error.as_ref().and_then(|error| error.fix.as_ref()), Some(Fix::EnterToken { .. }));
    let summary = connection.url.hide_in(&result.unwrap_or_else(|error| error.to_string()));
    let error = error.filter(|_| !only_wants_token);
    Report { url: connection.url.to_string(), healthy: error.is_none(), summary, steps: trail.steps(), error }
}
