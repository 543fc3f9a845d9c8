//! The makings of samples.

use fastrand::Rng;

/// What means something to one syntax or another, changes length with its case, or does not show.
const AWKWARD: [&str; 40] = [
    "\"", "'", "\\", "\n", "\r", "\r\n", "\t", " ", "\0", "\x1b", "\x7f", "{", "}", "[", "]", ",", ":", "=",
    "#", "&", "?", "*", "/", "..", "%", "+", "@", "$", "-", "0", "é", "ß", "İ", "Σ", "ſ", "😀", "\u{85}",
    "\u{202E}", "\u{2028}", "\u{FEFF}",
];

/// A sample, half of the time with a few slips in it.
pub fn input(sample: fn(&mut Rng) -> String, seed: u64) -> Vec<u8> {
    let rng = &mut Rng::with_seed(seed);
    let mut chars: Vec<char> = sample(rng).chars().collect();
    for _ in 0..pick(rng, &[0, 0, 0, 1, 1, 3]) {
        let start = rng.usize(..=chars.len());
        let part = start..chars.len().min(start + pick(rng, &[0, 0, 1, 4, 30]));
        let new = match rng.u8(..4) {
            0 => vec![],
            1 => chars[part.clone()].repeat(2),
            _ => pick(rng, &AWKWARD).chars().collect(),
        };
        chars.splice(part, new);
    }
    String::from_iter(chars).into()
}

pub fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

/// Three times in four it is the first.
pub fn usually<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    if rng.u8(..4) > 0 { from[0] } else { pick(rng, &from[1..]) }
}

pub fn word(rng: &mut Rng) -> String {
    let part = |rng: &mut Rng| match rng.u8(..4) {
        0 => pick(rng, &AWKWARD),
        _ => pick(rng, &["a", "b", "Team", "7"]),
    };
    (0..rng.usize(1..4)).map(|_| part(rng)).collect()
}

/// The text of a JSON value.
pub fn json(rng: &mut Rng, depth: u8) -> String {
    let quoted = |rng: &mut Rng| serde_json::Value::from(word(rng)).to_string();
    match rng.u8(..if depth == 0 { 4 } else { 7 }) {
        0 => pick(rng, &["null", "true", "0", "-0", "7", "1.50", "1E2", "18446744073709551617"]).into(),
        1 => pick(rng, &[r#""""#, r#""\u0061\/""#, r#""\ud83d\ude00""#, r#""a\\""#, "{ }", "[ ]"]).into(),
        2 | 3 => quoted(rng),
        4 => format!("[{}]", several(rng, ",", |rng| json(rng, depth - 1))),
        _ => format!("{{{}}}", several(rng, ", ", |rng| format!("{}:{}", quoted(rng), json(rng, depth - 1)))),
    }
}

pub fn several(rng: &mut Rng, between: &str, make: impl Fn(&mut Rng) -> String) -> String {
    (0..rng.usize(1..4)).map(|_| make(rng)).collect::<Vec<_>>().join(between)
}
