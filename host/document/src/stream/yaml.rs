// SPDX-License-Identifier: BSD-3-Clause
//! Finds YAML entries by their indentation, and parses each alone, so that a mistake spoils one.

use serde::{Serialize, Serializer};

use super::anchors::Anchors;
use super::{Found, LIST_KEY, Unreadable};
use crate::node::{Content, Node};
use crate::source::Source;

#[derive(Default)]
pub(super) struct YamlEntries {
    /// The entry under way, if it is not empty: an item with its dash, or else a whole document.
    text: Vec<u8>,
    first_line: u64,
    /// Where the dashes are, if the document is a list.
    list_indent: Option<usize>,
    anchors: Anchors,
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
        if self.text.is_empty() {
            return;
        }
        let earlier = self.anchors.needed_by(&self.text);
        let mut is_sound = false;
        found.add(self.first_line, self.text.len(), || {
            let text: Vec<&[u8]> = earlier.values().map(|item| &**item).collect();
            self.parse([&text.concat(), &*self.text].concat()).inspect(|_| is_sound = true)
        });
        self.anchors.learn(self.first_line, &self.text, is_sound.then_some(earlier));
        self.text.clear();
    }

    /// The JSON of the entry with which `text` ends.
    fn parse(&self, text: Vec<u8>) -> Result<Vec<u8>, Unreadable> {
        let json = Source::new("", text).read(|root| {
            let entry = if self.list_indent.is_some() { root.list()?.pop()? } else { root };
            Some(serde_json::to_vec(entry.node()).expect("every key is text"))
        });
        json.map_err(|mistakes| Unreadable::Yaml(mistakes.listed()[0].message.clone()))
    }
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
