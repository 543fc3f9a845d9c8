//! Reads and edits runtimes' config files. A runtime is a row of `runtimes.json`. Every function blocks.

pub mod definition;
pub mod drift;
pub mod found;
pub mod offers;
pub mod setup;

mod addition;
mod config_file;
mod document;
mod edit;
mod git;
mod masking;
mod remote;
mod runtime;
mod syntax;
mod target;
mod way_back;

pub use config_file::read;
pub use document::Document;
pub use edit::{Edited, Step, edit};
pub use remote::{Limits, Remote};
pub use runtime::{Destination, Runtime};
pub use syntax::Syntax;
pub use target::{Own, Target};
