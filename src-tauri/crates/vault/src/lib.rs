//! The encrypted store, its key and its migrations.
