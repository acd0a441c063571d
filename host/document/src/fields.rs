// SPDX-License-Identifier: BSD-3-Clause
//! A mapping with known keys.

use crate::value::Value;

/// The known fields of a mapping. A field that is `null` counts as left out.
pub struct Fields<'a> {
    mapping: Value<'a>,
    fields: Vec<(&'a str, Value<'a>)>,
}

impl<'a> Fields<'a> {
    pub(crate) fn new(mapping: Value<'a>, fields: Vec<(&'a str, Value<'a>)>) -> Self {
        Self { mapping, fields }
    }

    /// A field, if it is there. Its absence is no mistake.
    pub fn get(&self, name: &str) -> Option<&Value<'a>> {
        let (_, value) = self.fields.iter().find(|(key, _)| *key == name)?;
        (!value.is_null()).then_some(value)
    }

    /// A field whose absence is a mistake.
    pub fn required(&self, name: &str) -> Option<&Value<'a>> {
        self.get(name).or_else(|| self.mapping.reject(format!("the field '{name}' is missing")))
    }

    /// Reads a field that may be left out. The outer `None` means that `reader` gave up.
    pub fn optional<T>(
        &self,
        name: &str,
        reader: impl FnOnce(&Value<'a>) -> Option<T>,
    ) -> Option<Option<T>> {
        self.get(name).map_or(Some(None), |value| reader(value).map(Some))
    }

    /// Reads a field that stands for `default` when it is left out.
    pub fn or<T>(
        &self,
        name: &str,
        default: T,
        reader: impl FnOnce(&Value<'a>) -> Option<T>,
    ) -> Option<T> {
        self.get(name).map_or(Some(default), reader)
    }

    /// Overwrites `setting` if the field is there and sound.
    pub fn set<T>(
        &self,
        name: &str,
        setting: &mut T,
        reader: impl FnOnce(&Value<'a>) -> Option<T>,
    ) {
        if let Some(value) = self.get(name).and_then(reader) {
            *setting = value;
        }
    }

    /// Where a mistake about a field belongs: at the field, or at the mapping that lacks it.
    pub fn at(&self, name: &str) -> &Value<'a> {
        self.get(name).unwrap_or(&self.mapping)
    }
}
