//! Giving the person's bytes back. Taking an entry out cannot know whether the map around it was there before,
//! or on how many lines, so the part of the file that Lanyard's edits changed is kept until they are all undone.

use lanyard_model::Secret;
use lanyard_model::runtime_file::WayBack;

use crate::config_file::Content;

/// What the file was before Lanyard's edits, if nobody else has changed it since.
pub fn follow(way: &WayBack, now: &Content) -> Option<Content> {
    let text = now.text.as_deref().filter(|text| digest(text) == way.digest)?;
    let (start, end) = (text.get(..way.kept.0)?, text.get(text.len().checked_sub(way.kept.1)?..)?);
    Some(Content {
        text: way.middle.as_ref().map(|it| [start, it.expose(), end].concat()),
        mode: way.mode.or(now.mode),
    })
}

pub fn mark(before: &Content, after: &Content, folders: usize) -> WayBack {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
    }
    let mode = before.mode.filter(|mode| after.mode != Some(*mode));
    let (old, after) =
        (before.text.as_deref().unwrap_or_default(), after.text.as_deref().unwrap_or_default());
    let start = shared(old.chars().zip(after.chars()));
    let end = shared(old[start..].chars().rev().zip(after[start..].chars().rev()));
    let middle = before.text.as_ref().map(|_| Secret::new(&old[start..old.len() - end]));
    WayBack { digest: digest(after), kept: (start, end), middle, mode, folders }
}

fn digest(text: &str) -> String {
    Secret::new(text).digest()
}
