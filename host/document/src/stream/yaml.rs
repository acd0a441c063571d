// SPDX-License-Identifier: BSD-3-Clause
//! Finds YAML entries by their indentation, and parses each alone, so that a mistake spoils one.

use std::collections::HashMap;

use serde::{Serialize, Serializer};

use super::{Found, LIST_KEY, Unreadable};
use crate::node::{Content, Node};
use crate::source::Source;

/// An item with an anchor is parsed again with each that refers to it, so these are bounded.
const MAX_ANCHORED_ITEM_BYTES: usize = 8 << 10;
const MAX_ANCHORED_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct YamlEntries {
    /// The entry under way, if it is not empty: an item with its dash, or else a whole document.
    text: Vec<u8>,
    first_line: u64,
    /// Where the dashes are, if the document is a list.
    list_indent: Option<usize>,
    /// By the name of an anchor, the items that must be parsed for it to be known.
    anchored: HashMap<Vec<u8>, Vec<u8>>,
    anchored_bytes: usize,
}

/// Whether a stream that begins with this line is YAML: it has a marker, a dash or a plain key.
pub(super) fn can_begin(line: &[u8]) -> bool {
    let key_bytes = line.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    matches!(line, [b'-' | b'%', ..]) || (key_bytes > 0 && after(&line[key_bytes..], ":").is_some())
}

impl YamlEntries {
    pub(super) fn read_line(&mut self, mut line: &[u8], found: &mut Found) {
        if let Some(rest) = after(line, "---").or_else(|| after(line, "...")) {
            self.close(found);
            *self = Self::default();
            line = rest.trim_ascii_start();
        }
        let indent = line.iter().take_while(|byte| **byte == b' ').count();
        let begins_item = after(&line[indent..], "-").is_some()
            && self.list_indent.map_or(self.text.is_empty(), |list| indent <= list);
        if begins_item {
            self.close(found);
            self.list_indent.get_or_insert(indent);
        }
        if self.text.is_empty() {
            if is_blank(line) || line.starts_with(b"%") || is_list_heading(&line[indent..]) {
                return;
            }
            self.first_line = found.line;
        }
        found.extend(&mut self.text, line);
        found.extend(&mut self.text, b"\n");
    }

    pub(super) fn close(&mut self, found: &mut Found) {
        if !self.text.is_empty() {
            found.add(self.first_line, self.text.len(), || self.parse());
            self.text.clear();
        }
    }

    fn parse(&mut self) -> Result<Vec<u8>, Unreadable> {
        let mut aliases: Vec<_> = names(&self.text, b'*').collect();
        aliases.sort_unstable();
        aliases.dedup();
        let known = aliases.into_iter().filter_map(|name| self.anchored.get(name));
        let mut text = Vec::new();
        for items in known {
            if text.len() < MAX_ANCHORED_BYTES {
                text.extend_from_slice(items);
            }
        }
        text.extend_from_slice(&self.text);

        let is_item = self.list_indent.is_some();
        let json = Source::new("", &*text).read(|root| {
            let entry = if is_item { root.list()?.pop()? } else { root };
            Some(serde_json::to_vec(entry.node()).expect("every key is text"))
        });
        self.remember_anchors(json.is_ok().then_some(&text));
        json.map_err(|mistakes| Unreadable::Yaml(mistakes.listed()[0].message.clone()))
    }

    /// An anchor that cannot be kept is forgotten, so that no alias finds an earlier namesake.
    fn remember_anchors(&mut self, items: Option<&Vec<u8>>) {
        for name in names(&self.text, b'&') {
            self.anchored_bytes -= self.anchored.remove(name).map_or(0, |known| known.len());
            if let Some(items) = items.filter(|items| items.len() <= MAX_ANCHORED_ITEM_BYTES)
                && self.anchored_bytes < MAX_ANCHORED_BYTES
            {
                self.anchored_bytes += items.len();
                self.anchored.insert(name.to_vec(), items.clone());
            }
        }
    }
}

/// The words that begin with `sigil`, without it. One inside a quoted text only costs time.
fn names(text: &[u8], sigil: u8) -> impl Iterator<Item = &[u8]> {
    let words = text.split(|byte| byte.is_ascii_whitespace() || b",[]{}".contains(byte));
    words.filter_map(move |word| word.strip_prefix(&[sigil]))
}

/// What follows an indicator, which a space or the end of the line must follow.
fn after<'a>(line: &'a [u8], indicator: &str) -> Option<&'a [u8]> {
    line.strip_prefix(indicator.as_bytes())
        .filter(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
}

fn is_blank(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [] | [b'#', ..])
}

fn is_list_heading(line: &[u8]) -> bool {
    let rest = line.strip_prefix(LIST_KEY.as_bytes()).and_then(|rest| after(rest, ":"));
    let rest = rest.map(<[u8]>::trim_ascii_start);
    rest.is_some_and(|rest| is_blank(rest.strip_prefix(b"[]").unwrap_or(rest)))
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.content {
            Content::Blank | Content::Null => serializer.serialize_none(),
            Content::Merge => serializer.serialize_str("<<"),
            Content::Text(text) => serializer.serialize_str(text),
            Content::List(items) => serializer.collect_seq(items.iter()),
            Content::Mapping(entries) => {
                serializer.collect_map(entries.iter().map(|entry| (&*entry.key, &entry.value)))
            }
        }
    }
}
