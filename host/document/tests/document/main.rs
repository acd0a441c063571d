// SPDX-License-Identifier: BSD-3-Clause
//! Reads documents the way that feature files and configurations are read.

mod files;
mod limits;
mod reading;
mod variables;

use velocity_document::{Source, Value, all};

/// Reads a mapping of scalars as `key=value` pairs, or gives the mistakes as text.
fn pairs(document: impl Into<Vec<u8>>) -> Result<String, String> {
    read(document, |root| pairs_of(&root))
}

fn pairs_of(mapping: &Value) -> Option<String> {
    let pair = |(key, value): &(&str, Value)| Some(format!("{key}={}", value.text()?));
    all::<_, Vec<_>>(mapping.entries()?.iter().map(pair)).map(|pairs| pairs.join(" "))
}

fn read<T>(
    document: impl Into<Vec<u8>>,
    reader: impl FnOnce(Value) -> Option<T>,
) -> Result<T, String> {
    Source::new("f", document).read(reader).map_err(|mistakes| mistakes.to_string())
}
