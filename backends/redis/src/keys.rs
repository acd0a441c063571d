// SPDX-License-Identifier: BSD-3-Clause
//! The names of keys. The `1` in each is the version of the layout.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use velocity_backend_sdk::Hash;

const PREFIX: &str = "velocity:1:";
const ENCODED_HASH_LENGTH: usize = 22;

/// A subject's head. Its hash is the cluster tag, so that all its keys share a slot.
pub(crate) fn head(namespace: &str, subject: Hash) -> String {
    let mut key = String::new();
    write_head(&mut key, namespace, subject);
    key
}

/// Replaces `key` with a subject's head, in the room that it has.
pub(crate) fn write_head(key: &mut String, namespace: &str, subject: Hash) {
    key.clear();
    key.extend([PREFIX, namespace, ":{"]);
    URL_SAFE_NO_PAD.encode_string(subject.to_bytes(), key);
    key.push('}');
}

/// A `SCAN` pattern for a namespace's heads.
pub(crate) fn heads_pattern(namespace: &str) -> String {
    format!("{PREFIX}{namespace}:{{*}}")
}

/// A `SCAN` pattern for every key of a namespace's subjects.
pub(crate) fn subjects_pattern(namespace: &str) -> String {
    format!("{PREFIX}{namespace}:{{*")
}

/// The subject that a head, or one of its children, belongs to.
pub(crate) fn subject_of(key: &str) -> Option<Hash> {
    let (_, tagged) = key.split_once('{')?;
    let bytes = URL_SAFE_NO_PAD.decode(tagged.get(..ENCODED_HASH_LENGTH)?).ok()?;
    Some(Hash::from_bytes(bytes.try_into().ok()?))
}

/// The list of a promoted subject's children.
pub(crate) fn index(head: &str) -> String {
    format!("{head}:index")
}

/// A key in the same slot that is never written. Redis refuses a script that declares it beside
/// another for as long as the slot is moving between nodes.
pub(crate) fn absent_beside(key: &str) -> String {
    format!("{key}:absent")
}

/// The revision of a namespace's catalog.
pub(crate) fn revision(namespace: &str) -> String {
    format!("{PREFIX}{{{namespace}}}:revision")
}

/// A namespace's catalog.
pub(crate) fn catalog(namespace: &str) -> String {
    format!("{PREFIX}{{{namespace}}}:catalog")
}

/// The witness of the slot that `tag` hashes to. A single server uses tag 0.
pub(crate) fn witness(tag: u32) -> String {
    format!("{PREFIX}{{{tag}}}:witness")
}

/// A partition's items, order and expiries. No namespace has a `#`, and the name is encoded since
/// it may hold braces.
pub(crate) fn partition(name: &str) -> [String; 3] {
    let tag = URL_SAFE_NO_PAD.encode(name);
    ["items", "order", "expiries"].map(|part| format!("{PREFIX}#records:{{{tag}}}:{part}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_is_found_again_in_its_keys() {
        let subject = Hash::from(u128::MAX / 7);
        let head = head("acme", subject);
        assert_eq!(head, "velocity:1:acme:{JJJJJJJJJJJJJJJJJJJJJA}");
        assert_eq!(subject_of(&head), Some(subject));
        assert_eq!(subject_of(&index(&head)), Some(subject));
        assert_eq!(subject_of(&catalog("acme")), None);
    }
}
