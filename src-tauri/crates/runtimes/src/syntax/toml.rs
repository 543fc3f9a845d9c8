//! TOML. Whole lines are added and cut where the parser says that they are. Removing a table from the library's
//! tree would take the comments above it along, so the tree edits only what lines cannot: inline tables.

use std::ops::Range;

use lanyard_model::runtime_file::Slot;
use serde_json::{Value, json};
use toml_edit::{Document, DocumentMut, Item, Key, Table};

pub fn parse(text: &str) -> Result<Value, usize> {
    let line_at = |at: usize| text.bytes().take(at).filter(|byte| *byte == b'\n').count() + 1;
    let document = Document::parse(text).map_err(|cause| line_at(cause.span().unwrap_or_default().start))?;
    Ok(to_json(document.as_item()))
}

pub fn put(text: &str, slot: &Slot, entry: &Value, written: Option<&str>) -> Option<String> {
    let rest = cut(text, slot).map_or_else(|| text.into(), |(rest, _)| rest);
    let header: Vec<_> = slot.keys().map(|key| Key::new(key).to_string()).collect();
    let pairs =
        entry.as_object()?.iter().map(|(key, it)| Some(format!("{} = {}\n", Key::new(key), to_toml(it)?)));
    let own = format!("[{}]\n{}", header.join("."), pairs.flatten().collect::<String>());
    let gap = match rest.chars().last() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    Some(format!("{rest}{gap}{}", written.unwrap_or(&own)))
}

/// The text without the entry, and the entry's lines, however far apart they are.
pub fn cut(text: &str, slot: &Slot) -> Option<(String, String)> {
    let document = Document::parse(text).ok()?;
    let mut spans = vec![];
    collect_spans(slot.keys().try_fold(document.as_item(), |item, key| item.get(key))?, &mut spans);
    let (mut rest, mut cut, mut end) = (String::new(), String::new(), 0);
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        if !spans.iter().any(|span| span.start < end && start < span.end) {
            rest.push_str(line);
            continue;
        }
        if line.starts_with('[') && rest.ends_with("\n\n") {
            rest.pop();
        }
        cut.push_str(line);
    }
    Some((rest, cut))
}

/// With no entry, it removes.
pub fn rewrite(text: &str, slot: &Slot, entry: Option<&Value>) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let section = slot.section.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key))?;
    let section = section.as_table_like_mut()?;
    match entry {
        Some(entry) => section.insert(&slot.name, Item::Value(to_toml(entry)?)),
        None => section.remove(&slot.name),
    };
    Some(document.to_string())
}

fn collect_spans(item: &Item, spans: &mut Vec<Range<usize>>) {
    let of_table = |table: &Table, spans: &mut Vec<Range<usize>>| {
        if !table.is_implicit() && !table.is_dotted() {
            // From its header to its last value, so that the comments between them go with it.
            let end = table.get_values().iter().filter_map(|(_, value)| Some(value.span()?.end)).max();
            spans.extend(table.span().map(|header| header.start..end.unwrap_or(header.end)));
        }
        table.iter().for_each(|(_, item)| collect_spans(item, spans));
    };
    match item {
        Item::Table(table) => of_table(table, spans),
        Item::ArrayOfTables(tables) => tables.iter().for_each(|table| of_table(table, spans)),
        other => spans.extend(other.span()),
    }
}

fn to_json(item: &Item) -> Value {
    use toml_edit::Value::*;
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(key, item)| (key, to_json(item))).collect();
    }
    match item.clone().into_value() {
        Ok(String(text)) => json!(text.value()),
        Ok(Integer(number)) => json!(number.value()),
        Ok(Float(number)) => json!(number.value()),
        Ok(Boolean(truth)) => json!(truth.value()),
        Ok(Datetime(time)) => json!(time.value().to_string()),
        Ok(Array(items)) => items.into_iter().map(|it| to_json(&Item::Value(it))).collect(),
        Ok(InlineTable(_)) | Err(_) => Value::Null,
    }
}

/// TOML has no null.
fn to_toml(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(truth) => (*truth).into(),
        Value::Number(number) => number.as_i64().map(Into::into).or(number.as_f64().map(Into::into))?,
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().filter_map(to_toml).collect(),
        Value::Object(map) => map.iter().filter_map(|(key, it)| Some((key, to_toml(it)?))).collect(),
    })
}
