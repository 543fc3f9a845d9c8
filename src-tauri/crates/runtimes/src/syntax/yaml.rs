//! YAML in block style, edited by whole lines. The servers are a map at the top.

use std::ops::Range;

use lanyard_model::runtime_file::Slot;
use serde_json::Value;

pub fn parse(text: &str) -> Result<Value, usize> {
    if !text.split(['\n', '\r']).any(is_content) {
        return Ok(Value::Null);
    }
    // As Goose reads it: `no`, `on` and `007` are text.
    let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true };
    serde_saphyr::from_str_with_options(text, options)
        .map_err(|cause| cause.location().map_or(1, |at| at.line() as usize))
}

pub fn put(text: &str, slot: &Slot, entry: &Value, written: Option<&str>) -> Option<String> {
    let [key] = &slot.section[..] else { return None };
    let mut lines = lines(text)?;
    let section = block(&lines, 0..lines.len(), key).unwrap_or_else(|| {
        lines.push(format!("{key}:\n"));
        lines.len() - 1..lines.len()
    });
    let inside = section.start + 1..section.end;
    let indent = lines[inside.clone()].iter().find(|it| is_content(it)).map_or(2, |it| depth(it));
    if inside.is_empty() {
        // It may have said `{}` or `null`.
        let comment = lines[section.start].find(" #").map_or("\n", |at| &lines[section.start][at..]);
        lines[section.start] = format!("{key}:{comment}");
    }
    // JSON is YAML too, and leaves no doubt about what is a string.
    let pad = " ".repeat(indent);
    let pairs = entry.as_object()?.iter().map(|(key, value)| format!("{pad}{pad}{}: {value}\n", name(key)));
    let own = format!("{pad}{}:\n{}", name(&slot.name), pairs.collect::<String>());
    let place = block(&lines, inside, &slot.name).unwrap_or(section.end..section.end);
    lines.splice(place, [written.map_or(own, Into::into)]);
    Some(lines.concat())
}

pub fn remove(text: &str, slot: &Slot) -> Option<String> {
    let mut lines = lines(text)?;
    let (section, entry) = find(&lines, slot)?;
    if lines[section.clone()]
        .iter()
        .enumerate()
        .all(|(n, it)| n == 0 || entry.contains(&(section.start + n)) || !is_content(it))
    {
        // With nothing under it, the key would stand for null.
        lines[section.start] = lines[section.start].replacen(':', ": {}", 1);
    }
    lines.drain(entry);
    Some(lines.concat())
}

pub fn written(text: &str, slot: &Slot) -> Option<String> {
    let lines = lines(text)?;
    Some(lines[find(&lines, slot)?.1].concat())
}

/// The lines of the section, and those of the entry.
fn find(lines: &[String], slot: &Slot) -> Option<(Range<usize>, Range<usize>)> {
    let section = block(lines, 0..lines.len(), slot.section.first()?)?;
    Some((section.clone(), block(lines, section.start + 1..section.end, &slot.name)?))
}

/// From the line of `key` to the last one that is indented under it.
fn block(lines: &[String], within: Range<usize>, key: &str) -> Option<Range<usize>> {
    let content = within.filter(|at| is_content(&lines[*at]));
    let indent = depth(&lines[content.clone().next()?]);
    let is_key = |line: &str| {
        let mut spellings = ["", "\"", "'"].into_iter().map(|quote| format!("{quote}{key}{quote}"));
        let follows =
            |spelled: String| Some(line.trim_start().strip_prefix(&spelled)?.trim_start().starts_with(':'));
        depth(line) == indent && spellings.any(|spelled| follows(spelled) == Some(true))
    };
    let mut from_key = content.skip_while(|at| !is_key(&lines[*at]));
    let start = from_key.next()?;
    Some(start..from_key.take_while(|at| depth(&lines[*at]) > indent).last().unwrap_or(start) + 1)
}

fn name(key: &str) -> String {
    let is_word = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    // Readers of YAML 1.1 take these for truth values.
    let is_word = is_word && !["y", "n", "yes", "no", "on", "off"].contains(&key.to_lowercase().as_str());
    if is_word && key.starts_with(char::is_alphabetic) && parse(key).is_ok_and(|it| it == key) {
        key.into()
    } else {
        Value::from(key).to_string()
    }
}

/// Absent if they would not be YAML's lines, which a carriage return by itself ends too.
fn lines(text: &str) -> Option<Vec<String>> {
    (!text.contains('\r')).then(|| text.lines().map(|line| format!("{line}\n")).collect())
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

fn depth(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
