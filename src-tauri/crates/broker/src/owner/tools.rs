//! The catalogue, and calls from the window and the CLI.

use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use lanyard_gate::Caller;
use lanyard_local::now;
use lanyard_mcp::{Object, quoted};
use lanyard_model::RunId;
use lanyard_model::api::{AcceptChanges, CallTool, CatalogueFilter, CatalogueView, ReadResource};

use super::proof::Owner;
use super::shapes::{Failed, Input, Params, Reply, Shown};

pub async fn show(
    owner: Owner,
    Path(id): Path<String>,
    Params(filter): Params<CatalogueFilter>,
) -> Reply<CatalogueView> {
    let open = owner.open().await?;
    let (snapshot, managed) = (open.vault.snapshot(), open.gate.managed().unwrap_or_default());
    Ok(Shown(snapshot.catalogue_view(snapshot.find(&id)?, &filter, &managed, now())))
}

pub async fn refresh(
    owner: Owner,
    Path(id): Path<String>,
    filter: Params<CatalogueFilter>,
) -> Reply<CatalogueView> {
    let open = owner.open().await?;
    open.relay.list(&open.find(&id)?.id).await?;
    show(owner, Path(id), filter).await
}

pub async fn accept(
    owner: Owner,
    Path(id): Path<String>,
    filter: Params<CatalogueFilter>,
    Input(mut request): Input<AcceptChanges>,
) -> Reply<CatalogueView> {
    let open = owner.open().await?;
    let (snapshot, connection) = (open.vault.snapshot(), open.find(&id)?);
    let catalogue = snapshot.catalogue(&connection.id);
    // What changes while the owner confirms is not what they confirmed.
    request.review.get_or_insert_with(|| catalogue.review());
    let names = request.tools.clone().unwrap_or_else(|| catalogue.pending.keys().cloned().collect());
    owner
        .prove(format!("Accept the server's changes to \"{}\" ({}).", connection.name, names.join(", ")))
        .await?;
    open.relay.accept(&connection.id, request).await?;
    show(owner, Path(id), filter).await
}

pub async fn call(
    owner: Owner,
    Path(id): Path<String>,
    Input(call): Input<CallTool>,
) -> Result<Response, Failed> {
    let open = owner.open().await?;
    let (connection, arguments) = (open.find(&id)?, call.arguments.as_ref().map_or("{}", |json| json.get()));
    if call.agent.is_none() {
        owner.prove(format!("Call {} on \"{}\" with {arguments}", call.tool, connection.name)).await?;
    }
    let caller = Caller {
        run: call.agent.as_ref().map(|_| RunId::random()),
        agent: call.agent,
        directory: call.directory,
        headers: vec![],
    };
    let params = Object::default().with("name", quoted(&call.tool)).with("arguments", arguments).to_string();
    Ok(as_written(open.relay.call(caller, connection.id.clone(), "tools/call", &params).await?))
}

pub async fn read(
    owner: Owner,
    Path(id): Path<String>,
    Input(resource): Input<ReadResource>,
) -> Result<Response, Failed> {
    let open = owner.open().await?;
    let connection = open.find(&id)?;
    owner.prove(format!("Read {} on \"{}\".", resource.uri, connection.name)).await?;
    let params = Object::default().with("uri", quoted(&resource.uri)).to_string();
    Ok(as_written(
        open.relay.call(Caller::default(), connection.id.clone(), "resources/read", &params).await?,
    ))
}

fn as_written(result: String) -> Response {
    ([(CONTENT_TYPE, "application/json")], result).into_response()
}
