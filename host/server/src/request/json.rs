// SPDX-License-Identifier: BSD-3-Clause
//! JSON, one level at a time.
//!
//! serde_json checks the syntax and finds where each value ends, without recursion and without
//! interpreting numbers. A value stays source text until its field says what it should be. So
//! integers are exact, a mistake has a field's name, and it spoils only its own entry of a batch.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::de::{Deserializer as _, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::problem::Problem;

/// An escape that is no text, whatever stands before or after it.
const NOT_TEXT: &str = r"\udc00\udc00";

/// The body as text, without a byte order mark.
///
/// Bytes that are not UTF-8 are never accepted. They are marked, for their field to refuse them.
pub(crate) fn text_of(body: &[u8]) -> Cow<'_, str> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    str::from_utf8(body).map_or_else(|_| mark_invalid_bytes(body).into(), Cow::Borrowed)
}

#[cold]
fn mark_invalid_bytes(body: &[u8]) -> String {
    let mut text = String::new();
    for chunk in body.utf8_chunks() {
        text.push_str(chunk.valid());
        if !chunk.invalid().is_empty() && !text.ends_with(NOT_TEXT) {
            text.push_str(NOT_TEXT);
        }
    }
    text
}

/// The source text of one value.
#[derive(Clone, Copy)]
pub(super) struct Raw<'a>(&'a str);

impl<'a> Raw<'a> {
    /// A whole body, whose syntax is checked as it is walked.
    pub(super) fn document(text: &'a str) -> Self {
        Self(text)
    }

    pub(super) fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub(super) fn string(self, field: impl Display) -> Result<Cow<'a, str>, Problem> {
        match self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => Ok(Cow::Borrowed(plain)),
            Some(_) => serde_json::from_str::<String>(self.0)
                .map(Cow::Owned)
                .map_err(|_| Problem::invalid(field, "holds bad UTF-8 or half a surrogate pair")),
            None => Err(Problem::invalid(field, "must be a string")),
        }
    }

    pub(super) fn boolean(self, field: &str) -> Result<bool, Problem> {
        self.0.parse().map_err(|_| Problem::invalid(field, "must be true or false"))
    }

    /// A string's content, or a number or boolean as it was typed.
    pub(super) fn scalar(self, field: impl Display) -> Result<Cow<'a, str>, Problem> {
        match self.0.as_bytes().first() {
            Some(b'"') => self.string(field),
            Some(b'{' | b'[') => Err(Problem::invalid(field, "must not be an object or an array")),
            _ => Ok(Cow::Borrowed(self.0)),
        }
    }

    pub(super) fn members(
        self,
        field: &str,
        visit: impl FnMut(Raw<'a>, Raw<'a>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        self.walk(field, '{', "must be a JSON object", visit)
    }

    pub(super) fn elements(
        self,
        field: &str,
        mut visit: impl FnMut(Raw<'a>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        self.walk(field, '[', "must be an array", |_, element| visit(element))
    }

    fn walk(
        self,
        field: &str,
        opening: char,
        rule: &str,
        visit: impl FnMut(Raw<'a>, Raw<'a>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        if !self.0.trim_ascii_start().starts_with(opening) {
            return Err(Problem::invalid(field, rule));
        }
        let mut refusal = None;
        let mut parser = serde_json::Deserializer::from_str(self.0);
        let walked = parser
            .deserialize_any(Walk { visit, refusal: &mut refusal })
            .and_then(|()| parser.end());
        match refusal {
            Some(problem) => Err(problem),
            None => walked.map_err(|error| {
                Problem::invalid(field, format_args!("is not valid JSON: {error}"))
            }),
        }
    }
}

/// Hands each name and value to `visit`, until that refuses one. An array's names are empty.
struct Walk<'r, Visit> {
    visit: Visit,
    refusal: &'r mut Option<Problem>,
}

impl<'a, Visit: FnMut(Raw<'a>, Raw<'a>) -> Result<(), Problem>> Visitor<'a> for Walk<'_, Visit> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object or an array")
    }

    fn visit_map<Map: MapAccess<'a>>(mut self, mut map: Map) -> Result<(), Map::Error> {
        while self.refusal.is_none()
            && let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()?
        {
            *self.refusal = (self.visit)(Raw(name.get()), Raw(value.get())).err();
        }
        Ok(())
    }

    fn visit_seq<Seq: SeqAccess<'a>>(mut self, mut seq: Seq) -> Result<(), Seq::Error> {
        while self.refusal.is_none()
            && let Some(element) = seq.next_element::<&RawValue>()?
        {
            *self.refusal = (self.visit)(Raw(""), Raw(element.get())).err();
        }
        Ok(())
    }
}
