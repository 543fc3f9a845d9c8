//! Reads and edits runtimes' config files.
