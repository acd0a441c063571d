// SPDX-License-Identifier: BSD-3-Clause
//! A buffer of JSON, for replies that are mostly constant text.

use serde::Serialize;

use super::{Response, timestamp};

#[derive(Debug, Default)]
pub(crate) struct Json(Vec<u8>);

impl Json {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub(crate) fn of(value: &impl Serialize) -> Self {
        let mut json = Self::default();
        json.value(value);
        json
    }

    /// The members of an object, with no braces around them.
    pub(crate) fn members_of(object: &impl Serialize) -> Self {
        let Self(text) = Self::of(object);
        Self(text[1..text.len() - 1].to_vec())
    }

    /// Adds the program's own text as it is. Anybody else's goes through [`Self::string`].
    #[inline]
    pub(crate) fn raw(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    pub(crate) fn append(&mut self, other: &Self) -> &mut Self {
        self.0.extend_from_slice(&other.0);
        self
    }

    pub(crate) fn string(&mut self, text: &str) -> &mut Self {
        self.value(&text)
    }

    fn value(&mut self, value: &impl Serialize) -> &mut Self {
        serde_json::to_writer(&mut self.0, value).expect("replies have only text for keys");
        self
    }

    /// Adds digits, with no quotes.
    pub(crate) fn integer(&mut self, number: i128) -> &mut Self {
        let mut digits = itoa::Buffer::new();
        match i64::try_from(number) {
            Ok(narrow) => self.raw(digits.format(narrow)),
            Err(_) => self.raw(digits.format(number)),
        }
    }

    /// Adds an RFC 3339 time, with no quotes.
    pub(crate) fn timestamp(&mut self, instant_ms: i64) -> &mut Self {
        self.0.extend_from_slice(&timestamp::format(instant_ms));
        self
    }

    /// Ends an object or array whose every item was followed by a comma.
    pub(crate) fn close(&mut self, bracket: &str) -> &mut Self {
        self.0.pop_if(|last| *last == b',');
        self.raw(bracket)
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    pub(crate) fn into_response(self) -> Response {
        super::ok("application/json", self.0)
    }
}
