// SPDX-License-Identifier: BSD-3-Clause
//! Turns personal data into the keyed hashes that backends store.
//!
//! Stored data depends on every byte here: another context, tag or layout would read zeros.

use std::fmt;
use std::hash::Hasher as _;

use siphasher::sip128::{Hasher128, SipHasher24};
use velocity_sandbox::contract::Hash;

use crate::event::{Facts, Subject};
use crate::sealing::Sealer;

const MIN_SECRET_CHARS: usize = 32;
const ROOT_CONTEXT: &str = "velocity 2027-01-02 root of the namespaces' hashing keys";

/// What all keys for hashing and sealing derive from. Replicas that share a store must share it.
#[derive(Clone)]
pub struct Secret([u8; 32]);

/// The secret is short enough to be guessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the secret must have at least {MIN_SECRET_CHARS} characters")]
pub struct SecretTooShort;

impl Secret {
    /// Derives the root key from the operator's text, which is not kept.
    ///
    /// # Errors
    /// If the text has fewer than 32 characters.
    pub fn new(text: &str) -> Result<Self, SecretTooShort> {
        if text.chars().count() < MIN_SECRET_CHARS {
            return Err(SecretTooShort);
        }
        Ok(Self(blake3::derive_key(ROOT_CONTEXT, text.as_bytes())))
    }

    pub(crate) fn hasher(&self, namespace: &str) -> Hasher {
        let mut key = [0; 16];
        blake3::Hasher::new_keyed(&self.0)
            .update(namespace.as_bytes())
            .finalize_xof()
            .fill(&mut key);
        Hasher(SipHasher24::new_with_key(&key))
    }

    pub(crate) fn sealer(&self, namespace: &str) -> Sealer {
        // No namespace's name has a slash, so this is no hashing key.
        Sealer::new(blake3::keyed_hash(&self.0, format!("{namespace}/seal").as_bytes()).as_bytes())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

/// Keeps equal text in different roles from hashing alike.
#[derive(Clone, Copy)]
enum Domain {
    Fingerprint = 0,
    Subject = 1,
    Per = 2,
    Member = 3,
    ClaimKey = 4,
    ClaimDigest = 5,
    Audited = 6,
}

/// One namespace's keyed hash.
#[derive(Clone, Copy)]
pub(crate) struct Hasher(SipHasher24);

impl Hasher {
    pub(crate) fn fingerprint(&self) -> Hash {
        self.begin(Domain::Fingerprint).finish()
    }

    pub(crate) fn subject(&self, subject: Subject<'_>) -> Hash {
        self.begin(Domain::Subject).part(subject.kind).part(subject.value).finish()
    }

    /// Stands for a subject in the audit log, which so cannot be joined with a backup of its data.
    pub(crate) fn audited(&self, subject: Subject<'_>) -> Hash {
        self.begin(Domain::Audited).part(subject.kind).part(subject.value).finish()
    }

    /// The dimensions come as names and values, sorted by name.
    pub(crate) fn per<'a>(&self, dimensions: impl IntoIterator<Item = (&'a str, &'a str)>) -> Hash {
        self.begin(Domain::Per).pairs(dimensions).finish()
    }

    pub(crate) fn member(&self, value: &str) -> Hash {
        self.begin(Domain::Member).part(value).finish()
    }

    pub(crate) fn claim_key(&self, subject: Subject<'_>, key: &str) -> Hash {
        self.begin(Domain::ClaimKey).part(subject.kind).part(subject.value).part(key).finish()
    }

    pub(crate) fn claim_digest(&self, facts: &Facts<'_>) -> u64 {
        let value = facts.value.map(|amount| i128::from(amount).to_le_bytes());
        let value = value.as_ref().map_or(&[][..], |bytes| bytes);
        self.begin(Domain::ClaimDigest)
            .part(value)
            .pairs(facts.dimensions.iter().copied())
            .finish()
            .low
    }

    fn begin(&self, domain: Domain) -> Parts {
        let mut state = self.0;
        state.write(&[domain as u8]);
        Parts(state)
    }
}

struct Parts(SipHasher24);

impl Parts {
    fn part(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        let part = part.as_ref();
        self.0.write(&(part.len() as u32).to_le_bytes());
        self.0.write(part);
        self
    }

    fn pairs<'a>(&mut self, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> &mut Self {
        pairs.into_iter().fold(self, |parts, (name, value)| parts.part(name).part(value))
    }

    fn finish(&self) -> Hash {
        let (low, high) = self.0.finish128().as_u64();
        Hash { high, low }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Event, Limits};

    const SECRET: &str = "0123456789abcdef0123456789abcdef";
    const CARD: Subject<'_> = Subject { kind: "card", value: "1234" };

    fn acme() -> Hasher {
        Secret::new(SECRET).unwrap().hasher("acme")
    }

    fn hex(hash: Hash) -> String {
        format!("{:016x}{:016x}", hash.high, hash.low)
    }

    fn digest(event: &Event<'_>) -> u64 {
        acme().claim_digest(&event.facts(&Limits::default()).unwrap())
    }

    #[test]
    fn stored_hashes_never_change() {
        let hasher = acme();
        let event = Event { value: Some(14950.into()), ..Event::new("card:1234") };
        let hashes = [
            hex(hasher.fingerprint()),
            hex(hasher.subject(CARD)),
            hex(hasher.per([("country", "NO"), ("merchant", "m1")])),
            hex(hasher.member("203.0.113.7")),
            hex(hasher.claim_key(CARD, "pay-81")),
            format!("{:016x}", digest(&event.with("ip", "203.0.113.7"))),
        ];
        let golden = [
            "a0302ab636a3a9079ad020debc56ac3e",
            "43c9671b1df83f0c3a4bd71826c5f429",
            "232003acd5314dc8e786fc7f5b869cc3",
            "8dfd0cf3e08be408e32850f6bdbb47e9",
            "aa0f0e60a9c507d002a6ddc1c8f1217d",
            "2f6bbab71fe7d35c",
        ];
        assert_eq!(hashes[..], golden);
    }

    #[test]
    fn each_secret_and_namespace_has_its_own_key() {
        let other_namespace = Secret::new(SECRET).unwrap().hasher("beta");
        let other_secret = Secret::new(&"x".repeat(32)).unwrap().hasher("acme");
        for other in [other_namespace, other_secret] {
            assert_ne!(hex(other.subject(CARD)), hex(acme().subject(CARD)));
            assert_ne!(hex(other.fingerprint()), hex(acme().fingerprint()));
        }
    }

    #[test]
    fn parts_and_roles_do_not_run_together() {
        let hasher = acme();
        assert_ne!(hex(hasher.subject(CARD)), hex(hasher.per([("card", "1234")])));
        assert_ne!(hex(hasher.per([("ab", "c")])), hex(hasher.per([("a", "bc")])));
    }

    #[test]
    fn a_digest_covers_the_content_and_nothing_else() {
        let event = Event::new("card:1").with("a", "1").with("b", "2");
        let reordered = Event::new("card:1").with("b", "2").with("empty", "").with("a", "1");
        assert_eq!(digest(&event), digest(&reordered));
        assert_eq!(
            digest(&event),
            digest(&Event { only: Some(vec!["x".into()]), ..event.clone() })
        );
        assert_ne!(digest(&event), digest(&event.clone().with("c", "3")));
        assert_ne!(digest(&event), digest(&Event { value: Some(0.into()), ..event.clone() }));
    }

    #[test]
    fn a_short_secret_is_refused() {
        assert_eq!(Secret::new(&SECRET[1..]).unwrap_err(), SecretTooShort);
    }
}
