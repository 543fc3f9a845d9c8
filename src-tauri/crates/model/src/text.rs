//! Text from servers and agents, made safe to show.

/// Spells out control, bidirectional and invisible characters, so that they cannot act on a terminal
/// or disguise what is shown. Line breaks and tabs are spelled out too.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || is_invisible(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The start of `text` on one line, for quoting in an error.
pub fn excerpt(text: &str) -> String {
    const LENGTH: usize = 200;
    let mut words = text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let start: String = words.by_ref().take(LENGTH).collect();
    inert(&start) + if words.next().is_some() { "…" } else { "" }
}

/// Trimmed. An empty field means that there is no value.
pub fn unless_empty(text: String) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{180E}' | '\u{200B}'..='\u{200F}'
        | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0E}'
        | '\u{FEFF}' | '\u{FFA0}' | '\u{FFF9}'..='\u{FFFB}' | '\u{E0000}'..='\u{E0FFF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn server_text_cannot_act_on_a_terminal() {
        assert_eq!(inert("a\x1b[2Jb\u{202E}c\u{E0041}é日"), r"a\u{1b}[2Jb\u{202e}c\u{e0041}é日");
        assert_eq!(excerpt("  one\r\n two "), "one two");
        assert_eq!(excerpt(&"é".repeat(300)).chars().count(), 201);
    }
}
