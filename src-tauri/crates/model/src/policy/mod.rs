//! Rules, and the one pure function that decides a call by them.

pub mod when;

mod condition;
mod decide;
mod managed;
mod rule;

pub use condition::{Condition, Test};
pub use decide::{Asked, Call, Decision, Finding, Layer, decide, explain};
pub use managed::{Floor, Managed};
pub use rule::{Policy, Rule, RuleKey, Rules, Scope, Subject};
