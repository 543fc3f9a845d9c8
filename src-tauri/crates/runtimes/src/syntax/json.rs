//! JSON with comments, edited through its concrete syntax tree.

use jsonc_parser::cst::{CstInputValue, CstObjectProp, CstRootNode};
use jsonc_parser::{CollectOptions, ParseOptions};
use lanyard_model::random_hex;
use lanyard_model::runtime_file::Slot;
use serde_json::Value;

/// No more than runtimes accept. Whatever else the library could read is a slip that the person should hear of.
const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn parse(text: &str) -> Result<Value, usize> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &OPTIONS);
    Ok(parsed.map_err(|cause| cause.line_display())?.value.map_or(Value::Null, Into::into))
}

pub fn put(text: &str, slot: &Slot, entry: &Value, written: Option<&str>) -> Option<String> {
    let root = CstRootNode::parse(text, &OPTIONS).ok()?;
    let section = slot.section.iter().fold(root.object_value_or_set(), |it, key| it.object_value_or_set(key));
    // The tree takes no raw text, so a stand-in holds its place.
    let stand_in = random_hex::<16>();
    let value = if written.is_some() { CstInputValue::String(stand_in.clone()) } else { input(entry) };
    match section.get(&slot.name) {
        Some(property) => property.set_value(value),
        None => drop(section.append(&slot.name, value)),
    }
    Some(root.to_string().replace(&format!("\"{stand_in}\""), written.unwrap_or_default()))
}

pub fn remove(text: &str, slot: &Slot) -> Option<String> {
    let root = CstRootNode::parse(text, &OPTIONS).ok()?;
    find(&root, slot)?.remove();
    Some(root.to_string())
}

pub fn written(text: &str, slot: &Slot) -> Option<String> {
    let root = CstRootNode::parse(text, &OPTIONS).ok()?;
    Some(find(&root, slot)?.value()?.to_string())
}

fn find(root: &CstRootNode, slot: &Slot) -> Option<CstObjectProp> {
    slot.section.iter().try_fold(root.object_value()?, |it, key| it.object_value(key))?.get(&slot.name)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => {
            CstInputValue::Object(map.iter().map(|(k, it)| (k.clone(), input(it))).collect())
        }
    }
}
