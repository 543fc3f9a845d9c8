//! Reading and exporting the activity.

use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use http::header::CONTENT_TYPE;
use lanyard_local::now;
use lanyard_model::activity::{Activity, ActivityFilter, ActivityHour};
use lanyard_model::{Error, limits};
use serde_json::{Map, Value, json};

use super::proof::Owner;
use super::shapes::{Failed, Params, Reply, Shown};

pub async fn page(owner: Owner, Params(filter): Params<ActivityFilter>) -> Reply<Vec<Activity>> {
    let Some(open) = owner.open_if_any().await? else { return Ok(Shown(vec![])) };
    let page = open.vault.activity(filter.clone()).await?;
    // A removed connection's name still finds its records. One that finds none at all is a slip.
    let name = filter.connection.filter(|_| page.is_empty());
    if let Some(Err(unknown)) = name.as_deref().map(|name| open.find(name)) {
        let any = ActivityFilter { connection: name, limit: Some(1), ..ActivityFilter::default() };
        open.vault.activity(any).await?.first().ok_or(unknown)?;
    }
    Ok(Shown(page))
}

pub async fn hours(owner: Owner, Params(mut filter): Params<ActivityFilter>) -> Reply<Vec<ActivityHour>> {
    let Some(open) = owner.open_if_any().await? else { return Ok(Shown(vec![])) };
    filter.since.get_or_insert_with(|| now().before(Duration::from_secs(86_400)));
    Ok(Shown(open.vault.activity_hours(filter).await?))
}

pub async fn json_lines(owner: Owner, Params(filter): Params<ActivityFilter>) -> Result<Response, Failed> {
    export(&owner, filter, "application/x-ndjson", vec![], |activity| format!("{}\n", json!(activity)).into())
        .await
}

pub async fn csv(owner: Owner, Params(filter): Params<ActivityFilter>) -> Result<Response, Failed> {
    // The byte-order mark is what makes Excel read it as UTF-8.
    let head =
        ["\u{FEFF}".into(), csv_row(fields(&Activity::default()).into_iter().map(|(name, _)| name))].concat();
    export(&owner, filter, "text/csv; charset=utf-8", head, |activity| {
        csv_row(fields(activity).into_values().map(cell))
    })
    .await
}

/// A page at a time, so that a million rows need no more memory than a thousand.
async fn export(
    owner: &Owner,
    mut filter: ActivityFilter,
    content_type: &'static str,
    head: Vec<u8>,
    line: fn(&Activity) -> Vec<u8>,
) -> Result<Response, Failed> {
    let open = owner.open_if_any().await?;
    let (left, after) = (filter.limit.map_or(usize::MAX, |limit| limit as usize), filter.after.take());
    filter.limit = Some(limits::ACTIVITY_PAGE);
    let pages = stream::try_unfold((open, filter, left), move |(open, mut filter, left)| async move {
        let Some(vault) = open.as_ref().map(|open| &open.vault) else { return Ok(None) };
        let mut page = vault.activity(filter.clone()).await?;
        page.retain(|activity| Some(activity.id) > after);
        page.truncate(left);
        filter.before = page.last().map(|last| last.id);
        Ok::<_, Error>(
            filter.before.map(|_| (page.iter().flat_map(line).collect(), (open, filter, left - page.len()))),
        )
    });
    Ok(([(CONTENT_TYPE, content_type)], Body::from_stream(stream::iter([Ok(head)]).chain(pages)))
        .into_response())
}

fn fields(activity: &Activity) -> Map<String, Value> {
    let Value::Object(mut fields) = json!(activity) else { return Map::new() };
    fields["at"] = jiff::Timestamp::from_millisecond(activity.at.0).unwrap_or_default().to_string().into();
    fields
}

/// A spreadsheet would run text that starts like a formula, and agents and servers choose this text.
fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text)
            if text.starts_with(['\t', '\r', '\n'])
                || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) =>
        {
            format!("'{text}")
        }
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn csv_row(cells: impl Iterator<Item = String>) -> Vec<u8> {
    // Always quoted, so that a spreadsheet that splits on `;` cannot find a formula inside a cell.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .buffer_capacity(512)
        .from_writer(vec![]);
    writer.write_record(cells).expect("memory can be written");
    writer.into_inner().expect("memory can be written")
}
