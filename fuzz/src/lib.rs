//! What holds for any input to the parsers that Lanyard has of its own. Each module has two functions:
//!
//! - `sample` makes up an input, most often a sound one.
//! - `check` panics if a property fails for an input, and says whether the parser accepted it.
//!
//! `tests/seeded.rs` runs them on fixed seeds, and `make fuzz` under cargo-fuzz.
#![expect(clippy::unwrap_used, reason = "a panic is how a property fails")]

pub mod callbacks;
pub mod configs;
pub mod deep_links;
pub mod messages;
pub mod rules;

mod chance;
mod common;

pub use chance::input;

/// The fuzz target for one of the modules. Samples are mixed into the mutations, so it needs no corpus.
#[macro_export]
macro_rules! target {
    ($parser:ident) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| {
            $crate::$parser::check(input);
        });

        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, longest: usize, seed: u32| {
            if !seed.is_multiple_of(32) {
                return libfuzzer_sys::fuzzer_mutate(data, size, longest);
            }
            let input = $crate::input($crate::$parser::sample, seed.into());
            let size = input.len().min(longest);
            data[..size].copy_from_slice(&input[..size]);
            size
        });
    };
}
