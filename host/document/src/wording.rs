// SPDX-License-Identifier: BSD-3-Clause
//! The parts that messages about bad input share.

/// Longer text is cut, which bounds a message, and the work of comparing names.
const MAX_SHOWN_CHARS: usize = 64;

/// The valid name that `name` is most like, whatever its letter case. `None` if none is valid.
pub fn nearest<'a>(name: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = shortened(name).to_lowercase();
    valid
        .into_iter()
        .map(|candidate| (candidate, strsim::jaro_winkler(&name, &candidate.to_lowercase())))
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map(|(candidate, _)| candidate)
}

/// Says that `name` is no known `kind` of thing, and names the nearest that is.
pub fn unknown<'a>(kind: &str, name: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let hint = nearest(name, valid).map(|name| format!("; the nearest valid name is '{name}'"));
    format!("unknown {kind} {}{}", quoted(name), hint.unwrap_or_default())
}

/// A user's text for a message: in quotes, on one line, and cut if it is long.
pub fn quoted(text: &str) -> String {
    let shown = shortened(text);
    let ellipsis = if shown.len() < text.len() { "..." } else { "" };
    format!("'{}{ellipsis}'", shown.escape_debug())
}

/// A mapping's key for a message. `url:redis://:password@host`, typed without its space, is all
/// key, so what follows a colon is left out.
pub(crate) fn key_label(key: &str) -> &str {
    shortened(key.split_inclusive([':', '=']).next().unwrap_or_default())
}

fn shortened(text: &str) -> &str {
    text.char_indices().nth(MAX_SHOWN_CHARS).map_or(text, |(end, _)| &text[..end])
}
