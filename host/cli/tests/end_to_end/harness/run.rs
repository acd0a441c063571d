// SPDX-License-Identifier: BSD-3-Clause
//! One run of a client command.

use std::process::Command;

use serde_json::Value;

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|raw| String::from_utf8(raw).unwrap());
        Self { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub(crate) fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }

    /// Whether a line of its output begins with these words, however they are spaced.
    pub(crate) fn has_row(&self, words: &str) -> bool {
        let spaced = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        self.out.lines().any(|line| spaced(line).starts_with(words))
    }
}
