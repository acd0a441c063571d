// SPDX-License-Identifier: BSD-3-Clause
//! Makes a backend's text safe to show: no secrets, no control characters, and a bounded length.

use std::collections::VecDeque;

use parking_lot::RwLock;

/// Longer text is cut.
const MAX_TEXT_BYTES: usize = 4096;
/// How many spellings of rotated secrets are remembered, besides those known at the start.
const MAX_ROTATED: usize = 1024;
/// A shorter line of a secret, such as a lone brace, gives nothing away.
const MIN_LINE_BYTES: usize = 8;
const PLACEHOLDER: &str = "[redacted]";

pub(super) struct Redactor {
    initial: Vec<String>,
    rotated: RwLock<VecDeque<String>>,
}

impl Redactor {
    pub(super) fn new(secrets: &[String]) -> Self {
        let mut initial: Vec<_> = secrets.iter().flat_map(|secret| spellings(secret)).collect();
        initial.sort_unstable();
        initial.dedup();
        Self { initial, rotated: RwLock::default() }
    }

    pub(super) fn learn(&self, secret: &str) {
        let mut rotated = self.rotated.write();
        for spelling in spellings(secret).filter(|spelling| !self.initial.contains(spelling)) {
            rotated.retain(|known| *known != spelling);
            rotated.push_front(spelling);
        }
        rotated.truncate(MAX_ROTATED);
    }

    /// Reaches far enough past the cut to recognise a secret that straddles it.
    pub(super) fn examined_bytes(&self) -> usize {
        let longest = self.initial.iter().chain(self.rotated.read().iter()).map(String::len).max();
        MAX_TEXT_BYTES + longest.unwrap_or(0)
    }

    pub(super) fn printable(&self, text: &str) -> String {
        let text = &text[..text.floor_char_boundary(self.examined_bytes())];
        // Marking before replacing keeps one secret from hiding another that overlaps it.
        let mut is_secret = vec![false; text.len()];
        for secret in self.initial.iter().chain(self.rotated.read().iter()) {
            for (start, _) in text.match_indices(secret.as_str()) {
                is_secret[start..start + secret.len()].fill(true);
            }
        }

        let mut printable = String::new();
        for (at, character) in text.char_indices() {
            if at.max(printable.len()) >= MAX_TEXT_BYTES {
                printable.push('…');
                break;
            } else if is_secret[at] {
                if at == 0 || !is_secret[at - 1] {
                    printable.push_str(PLACEHOLDER);
                }
            } else if matches!(character, '"' | '\'' | '\\') {
                printable.push(character);
            } else {
                printable.extend(character.escape_debug());
            }
        }
        printable
    }
}

/// A secret as it is, as `{:?}` prints it, and line by line, which is how standard output is logged.
fn spellings(secret: &str) -> impl Iterator<Item = String> {
    let quoted = format!("{secret:?}");
    let lines = secret.lines().map(str::trim).filter(|line| line.len() >= MIN_LINE_BYTES);
    [secret.to_owned(), quoted[1..quoted.len() - 1].to_owned()]
        .into_iter()
        .chain(lines.map(str::to_owned))
        .filter(|spelling| !spelling.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hiding(secrets: &[&str]) -> Redactor {
        Redactor::new(&secrets.iter().map(ToString::to_string).collect::<Vec<_>>())
    }

    #[test]
    fn overlapping_secrets_both_go() {
        assert_eq!(hiding(&["abcd", "cdef", ""]).printable("<abcdef>"), "<[redacted]>");
    }

    #[test]
    fn a_secret_that_straddles_the_cut_goes() {
        let padding = "x".repeat(MAX_TEXT_BYTES - 3);
        let printable = hiding(&["hunter2"]).printable(&format!("{padding}hunter2 and more"));
        assert_eq!(printable, format!("{padding}[redacted]…"));
    }

    #[test]
    fn quoted_secrets_and_single_lines_go() {
        let redactor = hiding(&["say \"hi\"", "first line\nsecond line"]);
        assert_eq!(redactor.printable(r#"say \"hi\", second line"#), "[redacted], [redacted]");
    }

    #[test]
    fn rotation_never_forgets_the_first_secrets() {
        let redactor = hiding(&["first"]);
        (0..=MAX_ROTATED).for_each(|turn| redactor.learn(&format!("<{turn}>")));
        assert_eq!(redactor.printable("first <1>"), "[redacted] [redacted]");
        assert_eq!(redactor.rotated.read().len(), MAX_ROTATED);
    }

    #[test]
    fn text_stays_on_one_line_and_in_one_direction() {
        let printable = hiding(&[]).printable("é\n\u{1b}[2J\u{202e}\"");
        assert_eq!(printable, r#"é\n\u{1b}[2J\u{202e}""#);
    }
}
