//! The commands and the bridge.
