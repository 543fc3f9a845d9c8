//! Agents' sessions, the catalogue and the call's path.
