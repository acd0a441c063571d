// SPDX-License-Identifier: BSD-3-Clause
//! Encrypts what a store must give back as it was, yet may not read.
//!
//! A sealed value is a random nonce, the ChaCha20-Poly1305 ciphertext, and its tag.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, MAX_TAG_LEN, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SystemRandom, generate};

/// One namespace's cipher.
#[derive(Clone)]
pub(crate) struct Sealer {
    key: [u8; 32],
    label_key: [u8; 32],
}

impl Sealer {
    /// How much longer a value is once sealed.
    pub(crate) const OVERHEAD_BYTES: usize = NONCE_LEN + MAX_TAG_LEN;

    pub(crate) fn new(namespace_key: &[u8; 32]) -> Self {
        Self {
            key: blake3::derive_key("velocity 2027-01-04 sealing of records", namespace_key),
            label_key: blake3::derive_key("velocity 2027-01-04 labels of records", namespace_key),
        }
    }

    /// Names some content without giving it away. Under another secret it has another name.
    pub(crate) fn label(&self, content: &[u8]) -> String {
        hex::encode(&blake3::keyed_hash(&self.label_key, content).as_bytes()[..16])
    }

    /// The value opens only for the same `place`, so a store cannot pass it off as another.
    pub(crate) fn seal(&self, place: &str, content: &[u8]) -> Vec<u8> {
        let nonce: [u8; NONCE_LEN] =
            generate(&SystemRandom::new()).expect("the system has random numbers").expose();
        let mut sealed = content.to_vec();
        self.cipher()
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(place),
                &mut sealed,
            )
            .expect("a record is far below the cipher's limit");
        [&nonce[..], &sealed].concat()
    }

    /// `None` if the value was sealed under another secret or for another place, or was changed.
    pub(crate) fn open(&self, place: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = sealed.split_first_chunk()?;
        let (nonce, mut sealed) = (Nonce::assume_unique_for_key(*nonce), sealed.to_vec());
        Some(self.cipher().open_in_place(nonce, Aad::from(place), &mut sealed).ok()?.to_vec())
    }

    fn cipher(&self) -> LessSafeKey {
        LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &self.key).expect("it has 32 bytes"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Secret;

    fn sealer(secret_char: &str, namespace: &str) -> Sealer {
        Secret::new(&secret_char.repeat(32)).unwrap().sealer(namespace)
    }

    #[test]
    fn a_value_opens_only_unchanged_in_its_place_under_its_key() {
        let acme = sealer("a", "acme");
        let mut sealed = acme.seal("here", b"declined");
        assert_eq!(sealed.len(), b"declined".len() + Sealer::OVERHEAD_BYTES);
        assert_eq!(acme.open("here", &sealed).unwrap(), b"declined");
        assert_eq!(acme.open("there", &sealed), None);
        assert_eq!(acme.open("here", &sealed[..5]), None);
        for other in [sealer("b", "acme"), sealer("a", "beta")] {
            assert_eq!(other.open("here", &sealed), None);
            assert_ne!(other.label(b"declined"), acme.label(b"declined"));
        }
        sealed[NONCE_LEN] ^= 1;
        assert_eq!(acme.open("here", &sealed), None);
    }

    #[test]
    fn stored_values_still_open() {
        let stored = "bc2f4bbcb59e610d0aa09a822833c8740a314752d5583338b75b87d75005197d84e1add5";
        let stored = hex::decode(stored).unwrap();
        assert_eq!(sealer("a", "acme").open("here", &stored).unwrap(), b"declined");
    }
}
