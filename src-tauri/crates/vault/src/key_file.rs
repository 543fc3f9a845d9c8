//! `key.json`: the vault's id, and its key wrapped by the passphrase.

use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use icu_normalizer::ComposingNormalizerBorrowed;
use lanyard_model::{Code, Error, Fix, Result, Secret, random_bytes};
use serde::{Deserialize, Serialize};

use crate::database::{damaged, too_new};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct KeyFile {
    format: u32,
    /// Random. It names the keychain's entry.
    pub id: String,
    pub in_keychain: bool,
    wrapped: Option<Wrapped>,
}

/// Argon2id of the passphrase, then XChaCha20-Poly1305 of the key, bound to the vault's id.
#[derive(Serialize, Deserialize)]
struct Wrapped {
    memory_kib: u32,
    passes: u32,
    salt: String,
    nonce: String,
    ciphertext: String,
}

impl KeyFile {
    pub fn new(id: String, in_keychain: bool) -> Self {
        Self { format: FORMAT, id, in_keychain, wrapped: None }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let file: serde_json::Value = serde_json::from_slice(bytes).map_err(unreadable)?;
        if file["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            return Err(too_new());
        }
        serde_json::from_value(file).map_err(unreadable)
    }

    pub fn has_passphrase(&self) -> bool {
        self.wrapped.is_some()
    }

    pub fn wrap(&mut self, key: &Secret, passphrase: &Secret) -> Result<()> {
        // It is the owner's proof, and an agent that can read this file can guess at it without limit.
        if passphrase.expose().trim().chars().count() < 8 {
            let detail = "The passphrase is shorter than 8 characters.";
            return Err(Error::invalid(detail, "Choose one of a few words."));
        }
        let nonce = random_bytes::<24>();
        let mut wrapped = Wrapped {
            memory_kib: 64 << 10,
            passes: 3,
            salt: hex::encode(random_bytes::<16>()),
            nonce: hex::encode(nonce),
            ciphertext: String::new(),
        };
        let payload = Payload { msg: key.expose().as_bytes(), aad: self.id.as_bytes() };
        wrapped.ciphertext =
            hex::encode(wrapped.cipher(passphrase)?.encrypt(&nonce.into(), payload).map_err(unreadable)?);
        self.wrapped = Some(wrapped);
        Ok(())
    }

    pub fn unwrap(&self, passphrase: &Secret) -> Result<Secret> {
        let wrapped = self.wrapped.as_ref().ok_or_else(|| {
            let next = "Confirm in Lanyard's window, which can also set a passphrase.";
            Error::new(Code::WrongPassphrase, "This vault has no passphrase.", next)
                .with_fix(Fix::ConfirmInWindow)
        })?;
        let mut nonce = [0; 24];
        hex::decode_to_slice(&wrapped.nonce, &mut nonce).map_err(unreadable)?;
        let payload =
            Payload { msg: &hex::decode(&wrapped.ciphertext).map_err(unreadable)?, aad: self.id.as_bytes() };
        let key = wrapped.cipher(passphrase)?.decrypt(&nonce.into(), payload).map_err(|_| {
            Error::new(
                Code::WrongPassphrase,
                "That is not the vault's passphrase.",
                "Check it and try again.",
            )
        })?;
        String::from_utf8(key).map(Secret::new).map_err(unreadable)
    }
}

impl Wrapped {
    /// Space around a passphrase is ignored: `echo` on Windows leaves some in a file, and nobody would type it.
    fn cipher(&self, passphrase: &Secret) -> Result<XChaCha20Poly1305> {
        if self.memory_kib > 1 << 20 || self.passes > 32 {
            return Err(unreadable("it asks for too much memory or time"));
        }
        let params = Params::new(self.memory_kib, self.passes, 1, Some(32)).map_err(unreadable)?;
        // The same letters come as other bytes from another keyboard or OS (RFC 8265).
        let passphrase =
            Secret::new(ComposingNormalizerBorrowed::new_nfc().normalize(passphrase.expose().trim()));
        let mut derived = [0; 32];
        Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
            .hash_password_into(passphrase.expose().as_bytes(), self.salt.as_bytes(), &mut derived)
            .map_err(unreadable)?;
        Ok(XChaCha20Poly1305::new(&derived.into()))
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    damaged(format_args!("key.json cannot be read ({cause})"))
}
