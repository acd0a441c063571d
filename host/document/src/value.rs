// SPDX-License-Identifier: BSD-3-Clause
//! One value of a document, and the ways to read it.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::fields::Fields;
use crate::mistake::Site;
use crate::node::{Content, Entry, Node, Place};
use crate::source::Reading;
use crate::variables::expand;
use crate::wording::{key_label, quoted, unknown};

/// A value at its place. Every method that gives `None` has reported a mistake there.
#[derive(Clone)]
pub struct Value<'a> {
    node: &'a Node,
    /// Where mistakes point. A value below its key points to the key, which people look for.
    place: Place,
    path: String,
    reading: &'a Reading<'a>,
}

/// Collects results without stopping at the first `None`, so that every item gets checked.
pub fn all<T, C: FromIterator<T>>(results: impl IntoIterator<Item = Option<T>>) -> Option<C> {
    results.into_iter().collect::<Vec<_>>().into_iter().collect()
}

impl<'a> Value<'a> {
    pub(crate) fn root(node: &'a Node, reading: &'a Reading<'a>) -> Self {
        Self { node, place: node.place, path: String::new(), reading }
    }

    pub(crate) fn node(&self) -> &'a Node {
        self.node
    }

    /// Where the value is, for a mistake that shows only after the reading.
    pub fn site(&self) -> Site {
        self.reading.site(self.place, &self.path)
    }

    /// Reports a mistake at this value.
    pub fn report(&self, message: impl Display) {
        self.reading.report(self.place, &self.path, message);
    }

    /// Reports a mistake at this value, and gives it up.
    pub fn reject<T>(&self, message: impl Display) -> Option<T> {
        self.report(message);
        None
    }

    /// Rejects the value unless `condition` holds.
    pub fn require(&self, condition: bool, message: impl Display) -> Option<()> {
        if condition { Some(()) } else { self.reject(message) }
    }

    /// The value for a message, as it was typed: what a variable holds may be a secret.
    pub fn quoted(&self) -> String {
        quoted(self.as_typed())
    }

    fn as_typed(&self) -> &str {
        match &self.node.content {
            Content::Text(text) => text,
            _ => "",
        }
    }

    /// Whether some of the value's text comes from a variable.
    pub fn has_variable(&self) -> bool {
        self.reading.variables.is_some() && self.as_typed().contains("${")
    }

    /// Whether the value is a mapping.
    pub fn is_mapping(&self) -> bool {
        matches!(self.node.content, Content::Mapping(_))
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.node.content, Content::Null)
    }

    /// A scalar's text, exactly as typed but for variables.
    pub fn text(&self) -> Option<String> {
        let Content::Text(text) = &self.node.content else {
            return self.mismatch("a single value");
        };
        let Some(variables) = self.reading.variables else {
            return Some(text.to_string());
        };
        expand(text, variables)
            .map_err(|errors| errors.iter().for_each(|error| self.report(error)))
            .ok()
    }

    /// A scalar that `T` can parse. `T`'s error is the message.
    pub fn parse<T: FromStr<Err: Display>>(&self) -> Option<T> {
        self.text()?.parse().map_err(|error| self.report(error)).ok()
    }

    /// A whole number in `range`.
    pub fn number<T: FromStr + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Option<T> {
        self.text()?.parse().ok().filter(|number| range.contains(number)).or_else(|| {
            let (min, max, found) = (range.start(), range.end(), self.quoted());
            self.reject(format!("expected a whole number from {min} to {max}, found {found}"))
        })
    }

    /// `true` or `false`.
    pub fn flag(&self) -> Option<bool> {
        self.keyword(&[("true", true), ("false", false)])
    }

    /// What one of the keywords, in any letter case, stands for.
    pub fn keyword<T: Copy>(&self, keywords: &[(&str, T)]) -> Option<T> {
        let text = self.text()?;
        let found = keywords.iter().find(|(keyword, _)| keyword.eq_ignore_ascii_case(&text));
        found.map(|&(_, meaning)| meaning).or_else(|| {
            let names: Vec<_> = keywords.iter().map(|&(keyword, _)| keyword).collect();
            self.reject(format!("expected one of {}, found {}", names.join(", "), self.quoted()))
        })
    }

    /// One of `names`, each of which is a `kind` of thing.
    pub fn one_of<'n>(
        &self,
        kind: &str,
        names: impl IntoIterator<Item = &'n str> + Clone,
    ) -> Option<String> {
        let text = self.text()?;
        if names.clone().into_iter().any(|name| name == text) {
            return Some(text);
        }
        self.reject(unknown(kind, self.as_typed(), names))
    }

    /// A list's items.
    pub fn list(&self) -> Option<Vec<Self>> {
        let Content::List(items) = &self.node.content else {
            return self.mismatch("a list, such as [a, b] or []");
        };
        let item = |(index, node): (usize, &'a Node)| Self {
            node,
            place: node.place,
            path: format!("{}[{index}]", self.path),
            reading: self.reading,
        };
        Some(items.iter().enumerate().map(item).collect())
    }

    /// The items of a list that has at least one. A lone scalar is a list of one, unless it has
    /// a comma: YAML takes `a, b` for one text, and its writer seldom does.
    pub fn one_or_more(&self) -> Option<Vec<Self>> {
        let items = match self.node.content {
            Content::List(_) | Content::Mapping(_) => self.list()?,
            _ if self.as_typed().contains(',') => self.reject(
                "a list needs brackets, as in [a, b]; for one value with a comma, write ['a, b']",
            )?,
            _ => vec![self.clone()],
        };
        self.require(!items.is_empty(), "the list is empty; give it at least one item")?;
        Some(items)
    }

    /// The keys and values of a mapping whose keys are the user's to choose.
    pub fn entries(&self) -> Option<Vec<(&'a str, Self)>> {
        Some(self.mapping()?.iter().map(|entry| (&*entry.key, self.child(entry))).collect())
    }

    /// A mapping with keys from `names`. Any other key is reported.
    pub fn fields(&self, names: &[&str]) -> Option<Fields<'a>> {
        let mut known = Vec::new();
        for entry in self.mapping()? {
            if names.contains(&&*entry.key) {
                known.push((&*entry.key, self.child(entry)));
                continue;
            }
            let label = key_label(&entry.key);
            let hint =
                if label.ends_with(':') { ", and a space must follow its colon" } else { "" };
            let message = fmt::from_fn(|f| {
                write!(f, "{}{hint}", unknown("field", label, names.iter().copied()))
            });
            self.reading.report(entry.key_place, &self.path, message);
        }
        Some(Fields::new(self.clone(), known))
    }

    fn mapping(&self) -> Option<&'a [Entry]> {
        match &self.node.content {
            Content::Mapping(entries) => Some(entries),
            _ => self.mismatch("a mapping, such as {name: value} or {}"),
        }
    }

    fn child(&self, entry: &'a Entry) -> Self {
        let node = &entry.value;
        let is_text = matches!(node.content, Content::Text(_));
        let is_beside = node.place.line == entry.key_place.line;
        let dot = if self.path.is_empty() { "" } else { "." };
        Self {
            node,
            place: if is_text || is_beside { node.place } else { entry.key_place },
            path: format!("{}{dot}{}", self.path, key_label(&entry.key).escape_debug()),
            reading: self.reading,
        }
    }

    fn mismatch<T>(&self, expected: &str) -> Option<T> {
        let found = match self.node.content {
            Content::Blank => "nothing",
            Content::Null => "null, which is text only in quotes",
            Content::Merge => "<<, which is text only in quotes",
            Content::Text(_) => "a single value",
            Content::List(_) => "a list",
            Content::Mapping(_) => "a mapping",
        };
        self.reject(format!("expected {expected}, found {found}"))
    }
}
