//! Permits, approvals and the judge.
