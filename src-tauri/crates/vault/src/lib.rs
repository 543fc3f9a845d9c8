//! The encrypted store, its key and its migrations.
//!
//! A vault is a folder of two files: `vault.db`, which is SQLCipher under a random key, and `key.json`, which
//! says where that key is. While a broker has it open, journals lie beside them.

mod activity;
mod backup;
mod database;
mod folder;
mod key_file;
mod keychain;
mod open;
mod records;
#[cfg(test)]
mod tests;
mod writer;

pub use backup::Unpacked;
pub use folder::{Folder, Key, inspect, keychain_proof};
pub use open::Vault;
