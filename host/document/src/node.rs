// SPDX-License-Identifier: BSD-3-Clause
//! A parsed document.

use std::rc::Rc;

use serde_saphyr::granit_parser::Marker;

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Place {
    pub(crate) const START: Self = Self { line: 1, column: 1 };

    pub(crate) fn of(marker: &Marker) -> Self {
        Self { line: marker.line(), column: marker.col() + 1 }
    }

    pub(crate) fn after(text: &[u8]) -> Self {
        let text = String::from_utf8_lossy(text);
        let last_line = text.rsplit('\n').next().unwrap_or_default();
        Self { line: text.matches('\n').count() + 1, column: last_line.chars().count() + 1 }
    }
}

/// Cloning is cheap, so an alias shares its anchor's content.
#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) place: Place,
    pub(crate) content: Content,
}

impl Node {
    /// How deep its lists and mappings are nested.
    pub(crate) fn height(&self) -> usize {
        let below = match &self.content {
            Content::List(items) => items.iter().map(Self::height).max(),
            Content::Mapping(entries) => entries.iter().map(|entry| entry.value.height()).max(),
            _ => return 0,
        };
        1 + below.unwrap_or(0)
    }
}

#[derive(Clone)]
pub(crate) enum Content {
    /// Nothing was typed.
    Blank,
    /// `null` or `~`, without quotes.
    Null,
    /// `<<`, without quotes.
    Merge,
    Text(Rc<str>),
    List(Rc<[Node]>),
    /// No two keys are alike, and merge keys are resolved.
    Mapping(Rc<[Entry]>),
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) key: Rc<str>,
    pub(crate) key_place: Place,
    pub(crate) value: Node,
}
