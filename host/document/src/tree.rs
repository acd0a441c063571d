// SPDX-License-Identifier: BSD-3-Clause
//! Builds a tree from the YAML parser's events, within limits.

use std::collections::{HashMap, HashSet};

use serde_saphyr::granit_parser::{Event, Options, Parser, StrInput};

use crate::fault::{Fault, MAX_DEPTH, MAX_DOCUMENT_BYTES, MAX_VALUES};
use crate::node::{Content, Entry, Node, Place};
use crate::source::Reading;
use crate::wording::{key_label, quoted};

type Parsed<T> = Result<T, (Place, Fault)>;

/// The document's top node. Mistakes go to `reading`.
pub(crate) fn parse(bytes: &[u8], reading: &Reading) -> Option<Node> {
    decode(bytes)
        .and_then(|text| Builder::new(text, reading).document())
        .map_err(|(place, fault)| reading.report(place, "", fault))
        .ok()
}

fn decode(bytes: &[u8]) -> Parsed<&str> {
    if bytes.len() > MAX_DOCUMENT_BYTES {
        return Err((Place::START, Fault::TooLarge));
    }
    str::from_utf8(bytes)
        .map_err(|error| (Place::after(&bytes[..error.valid_up_to()]), Fault::Encoding))
}

/// What a reader would meet if every alias were written out.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

struct Builder<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    reading: &'a Reading<'a>,
    anchors: HashMap<usize, (Node, Size)>,
    size: Size,
}

impl<'a> Builder<'a> {
    fn new(text: &'a str, reading: &'a Reading<'a>) -> Self {
        let mut options = Options::default();
        options.set_emit_comments(false);
        let parser = Parser::new_from_str_with_options(text, options);
        Self { text, parser, reading, anchors: HashMap::new(), size: Size::default() }
    }

    /// The one document of the stream that is not blank: a stray `---` does no harm.
    fn document(mut self) -> Parsed<Node> {
        let mut root = None;
        loop {
            let (event, place) = self.next()?;
            if matches!(event, Event::StreamEnd { .. }) {
                return root.ok_or((Place::START, Fault::Empty));
            }
            if event.is_node() {
                let node = self.node(event, place, 0)?;
                if !matches!(node.content, Content::Blank) && root.replace(node).is_some() {
                    return Err((place, Fault::SecondDocument));
                }
            }
        }
    }

    fn next(&mut self) -> Parsed<(Event<'a>, Place)> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, Place::of(&span.start))),
            Some(Err(error)) => Err(Fault::syntax(&error, self.text)),
            None => Ok((Event::stream_end(), Place::START)),
        }
    }

    fn node(&mut self, event: Event<'a>, place: Place, depth: usize) -> Parsed<Node> {
        if event.tag().is_some_and(|tag| tag.is_custom()) {
            return Err((place, Fault::Tag));
        }
        if let Some(anchor) = event.alias_id() {
            let (node, size) = self.anchors.get(&anchor).cloned().ok_or((place, Fault::Cycle))?;
            self.grow(size, place)?;
            if depth + node.height() > MAX_DEPTH {
                return Err((place, Fault::TooDeep));
            }
            return Ok(Node { place, ..node });
        }
        let before = self.size;
        let bytes = event.scalar().map_or(0, |(text, _)| text.len());
        self.grow(Size { values: 1, bytes }, place)?;
        let content = match event.scalar() {
            Some((_, style)) if style.is_omitted() => Content::Blank,
            Some((text, style)) => scalar(text, style.is_plain() && event.tag().is_none()),
            None if depth == MAX_DEPTH => return Err((place, Fault::TooDeep)),
            None if matches!(event, Event::SequenceStart { .. }) => {
                Content::List(self.children(depth)?.into())
            }
            None => {
                let children = self.children(depth)?;
                Content::Mapping(self.entries(&children).into())
            }
        };
        let node = Node { place, content };
        if let Some(anchor) = event.anchor_id() {
            let size = Size {
                values: self.size.values - before.values,
                bytes: self.size.bytes - before.bytes,
            };
            self.anchors.insert(anchor, (node.clone(), size));
        }
        Ok(node)
    }

    fn children(&mut self, depth: usize) -> Parsed<Vec<Node>> {
        let mut children = Vec::new();
        loop {
            let (event, place) = self.next()?;
            if !event.is_node() {
                return Ok(children);
            }
            children.push(self.node(event, place, depth + 1)?);
        }
    }

    fn grow(&mut self, by: Size, place: Place) -> Parsed<()> {
        self.size.values += by.values;
        self.size.bytes += by.bytes;
        if self.size.values > MAX_VALUES {
            return Err((place, Fault::TooManyValues));
        }
        if self.size.bytes > MAX_DOCUMENT_BYTES {
            return Err((place, Fault::TooLarge));
        }
        Ok(())
    }

    /// A mapping's own keys win over merged ones, and earlier merged ones over later.
    fn entries(&self, keys_and_values: &[Node]) -> Vec<Entry> {
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        let mut lines = HashMap::new();
        for [key_node, value] in keys_and_values.as_chunks().0 {
            let key_place = key_node.place;
            if matches!(key_node.content, Content::Merge) {
                merged.extend(self.merged(value));
                continue;
            }
            let Content::Text(key) = &key_node.content else {
                self.reading.report(key_place, "", "a key must be text; put it in quotes");
                continue;
            };
            if let Some(line) = lines.insert(key, key_place.line) {
                let key = quoted(key_label(key));
                let message = format!("the key {key} is also on line {line}; remove one");
                self.reading.report(key_place, "", message);
            } else {
                entries.push(Entry { key: key.clone(), key_place, value: value.clone() });
            }
        }
        let mut keys: HashSet<_> = lines.into_keys().cloned().collect();
        entries.extend(merged.into_iter().filter(|entry| keys.insert(entry.key.clone())));
        entries
    }

    fn merged(&self, value: &Node) -> Vec<Entry> {
        let sources = match &value.content {
            Content::List(sources) => sources,
            _ => std::slice::from_ref(value),
        };
        let mut entries = Vec::new();
        for source in sources {
            match &source.content {
                Content::Mapping(more) => entries.extend_from_slice(more),
                _ => {
                    self.reading.report(source.place, "", "'<<' takes a mapping or a list of them")
                }
            }
        }
        entries
    }
}

fn scalar(text: &str, is_plain: bool) -> Content {
    match text {
        "~" | "null" | "Null" | "NULL" if is_plain => Content::Null,
        "<<" if is_plain => Content::Merge,
        _ => Content::Text(text.into()),
    }
}
