// SPDX-License-Identifier: BSD-3-Clause
//! Decides when the keys of a changed configuration replace those in service.
//!
//! A file that is cut off among its keys is often valid. Between two lines, it shuts callers out.
//! Within a line it can also let them in, as when `gate-read` has become `gate`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use velocity_document::Source;
use velocity_engine::{PATIENCE_BEFORE_LOSS, is_cut_within_line};
use velocity_server::ApiKey;

use super::Verdict;
use crate::config;

/// The configuration whose keys are in service.
pub(crate) struct KeyFile {
    pub(crate) path: PathBuf,
    pub(crate) content: Vec<u8>,
    pub(crate) keys: Vec<ApiKey>,
}

impl KeyFile {
    /// Takes on `content`, which the file has held for `age`, unless it may be unfinished.
    pub(super) fn offer(&mut self, content: &[u8], age: Duration) -> anyhow::Result<Verdict> {
        let source = Source::new(self.path.display().to_string(), content);
        let keys = config::read_keys(&source, &config::environment)?;
        if keys != self.keys {
            ensure!(
                !is_cut_within_line(content, &self.content),
                "{} is the earlier file, cut off within a line; finish it, or end the line",
                self.path.display()
            );
            let is_harmless = self.is_kept_by(&keys) && content.ends_with(b"\n");
            if !is_harmless && age < PATIENCE_BEFORE_LOSS {
                return Ok(Verdict::Waits);
            }
        }
        (self.content, self.keys) = (content.to_vec(), keys);
        Ok(Verdict::Loaded)
    }

    /// Whether every key in service is among these, unchanged.
    fn is_kept_by(&self, keys: &[ApiKey]) -> bool {
        let by_hash: HashMap<_, _> = keys.iter().map(|key| (key.sha256, key)).collect();
        self.keys.iter().all(|key| by_hash.get(&key.sha256) == Some(&key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A configuration that ends with this many keys.
    fn file(keys: usize) -> String {
        let key = |n| {
            let head = format!("- name: k{n}\n  sha256: {n:064}\n  namespaces: [acme]\n");
            head + "  roles:\n  - query\n  - gate-read\n"
        };
        let keys: String = (0..keys).map(key).collect();
        format!("secret: s\nbackends: {{}}\nnamespaces: {{}}\nkeys:\n{keys}")
    }

    fn serving(text: &str) -> KeyFile {
        let keys = config::read_keys(&Source::new("f", text), &config::environment).unwrap();
        KeyFile { path: "f".into(), content: text.into(), keys }
    }

    #[test]
    fn no_part_of_a_file_takes_from_a_key_or_gives_it_more() {
        let (earlier, next) = (file(2), file(3));
        let whole = serving(&next).keys;
        for end in 0..=next.len() {
            let mut file = serving(&earlier);
            let verdict = file.offer(&next.as_bytes()[..end], PATIENCE_BEFORE_LOSS / 2);
            assert_eq!(file.keys[..2], whole[..2], "{}", &next[..end]);
            let added = file.keys.get(2).map(|key| &key.principal.roles);
            assert!(added.is_none_or(|roles| roles.is_subset(&whole[2].principal.roles)));
            if end == next.len() {
                assert_eq!((verdict.unwrap(), &file.keys), (Verdict::Loaded, &whole));
            }
        }
    }

    #[test]
    fn a_removal_that_stays_is_loaded_but_a_cut_line_never_is() {
        let whole = file(2);
        let mut served = serving(&whole);
        let cut = whole.strip_suffix("-read\n").unwrap();
        let refusal = served.offer(cut.as_bytes(), Duration::MAX).unwrap_err();
        assert!(refusal.to_string().contains("cut off within a line"), "{refusal}");
        let verdict = served.offer(file(1).as_bytes(), PATIENCE_BEFORE_LOSS).unwrap();
        assert_eq!((verdict, served.keys.len()), (Verdict::Loaded, 1));
    }
}
