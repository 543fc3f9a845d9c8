use std::fmt;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, Serializer};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A token, key or passphrase. It prints as `[secret]`, and is not `Serialize`: the few fields that must
/// be written out say so with [`exposed`].
#[derive(Clone)]
pub struct Secret(SecretString);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into().into())
    }

    /// 256 random bits, as hex.
    pub fn random() -> Self {
        Self::new(random_hex::<32>())
    }

    /// A token as people paste it: with stray spaces, quotes or a leading `Bearer `.
    pub fn tidied(&self) -> Self {
        let text = self.expose().trim_start_matches('\u{FEFF}').trim().trim_matches(['"', '\'']);
        let bare = text.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("bearer"));
        Self::new(bare.map_or(text, |(_, token)| token.trim()))
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    /// SHA-256, as hex. Safe to store only for a random secret.
    pub fn digest(&self) -> String {
        hex::encode(Sha256::digest(self.expose()))
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.expose().as_bytes().ct_eq(other.expose().as_bytes()).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[secret]")
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

/// For `#[serde(serialize_with = "exposed")]`, on vault records and on requests to the broker.
pub fn exposed<'a, S: Serializer>(
    secret: impl Into<Option<&'a Secret>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match secret.into() {
        Some(secret) => serializer.serialize_str(secret.expose()),
        None => serializer.serialize_none(),
    }
}

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("every supported OS has a random source");
    bytes
}

/// `N` random bytes, as hex.
pub fn random_hex<const N: usize>() -> String {
    hex::encode(random_bytes::<N>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_never_prints() {
        assert_eq!(format!("{:?}", Some(Secret::new("marker"))), "Some([secret])");
    }

    #[test]
    fn a_pasted_token_is_tidied() {
        for pasted in ["abc", "abc\r\n", " Bearer abc\n", "\"bearer  abc\"", "\u{FEFF}abc"] {
            assert_eq!(Secret::new(pasted).tidied().expose(), "abc", "{pasted:?}");
        }
    }
}
