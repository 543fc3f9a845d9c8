//! The parsers' properties, on the same inputs every time.

use std::panic::catch_unwind;

use fastrand::Rng;
use lanyard_fuzz::{callbacks, configs, deep_links, input, messages, rules};

#[test]
fn a_message_reads_one_way_and_an_edit_keeps_the_rest() {
    for_seeds(1500, messages::sample, messages::check);
}

#[test]
fn a_callback_gives_its_code_only_with_the_exact_state_and_issuer() {
    for_seeds(1500, callbacks::sample, callbacks::check);
}

#[test]
fn a_deep_link_does_only_what_it_says() {
    for_seeds(1500, deep_links::sample, deep_links::check);
}

#[test]
fn a_config_file_comes_back_whole_and_shows_no_secret() {
    for_seeds(300, configs::sample, configs::check);
}

#[test]
fn a_rule_reads_back_and_a_deny_stays_a_deny() {
    for_seeds(3000, rules::sample, rules::check);
}

fn for_seeds(count: u64, sample: fn(&mut Rng) -> String, check: fn(&[u8]) -> bool) {
    let is_accepted = |seed: &u64| {
        let input = input(sample, *seed);
        catch_unwind(|| check(&input))
            .unwrap_or_else(|_| panic!("seed {seed}: {:?}", String::from_utf8_lossy(&input)))
    };
    let percent = (0..count).filter(is_accepted).count() as u64 * 100 / count;
    // Most properties are about one side only.
    assert!((15..=90).contains(&percent), "{percent}% of the inputs are accepted");
}
