// SPDX-License-Identifier: BSD-3-Clause
//! A document's bytes, and one reading of them.

use std::cell::RefCell;
use std::fmt::Display;
use std::path::Path;

use crate::fault::MAX_DOCUMENT_BYTES;
use crate::file::{FileError, read_file};
use crate::mistake::{Mistakes, Site};
use crate::node::Place;
use crate::tree;
use crate::value::Value;
use crate::variables::Variables;

/// A YAML or JSON document that has not been read yet.
#[derive(Clone)]
pub struct Source {
    name: String,
    bytes: Vec<u8>,
}

impl Source {
    /// A document in memory. Mistakes give `name` as their file.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }

    /// The document in a file.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        Ok(Self::new(path.display().to_string(), read_file(path, MAX_DOCUMENT_BYTES)?))
    }

    /// Hands the document's top value to `reader`. Any mistake makes the whole reading fail.
    pub fn read<T>(&self, reader: impl FnOnce(Value) -> Option<T>) -> Result<T, Mistakes> {
        let (value, mistakes) = self.read_partly(None, reader);
        mistakes.or(value)
    }

    /// Like [`read`](Self::read), but keeps what `reader` made of a faulty document, for further
    /// checks. With `variables`, `${NAME}` in any value stands for that variable.
    pub fn read_partly<T>(
        &self,
        variables: Option<Variables>,
        reader: impl FnOnce(Value) -> Option<T>,
    ) -> (Option<T>, Mistakes) {
        let reading = Reading { file: &self.name, variables, mistakes: RefCell::default() };
        let value = tree::parse(&self.bytes, &reading)
            .and_then(|root| reader(Value::root(&root, &reading)));
        (value, reading.mistakes.into_inner())
    }
}

/// What all the values of one reading share.
pub(crate) struct Reading<'a> {
    file: &'a str,
    pub(crate) variables: Option<Variables<'a>>,
    mistakes: RefCell<Mistakes>,
}

impl Reading<'_> {
    pub(crate) fn site(&self, Place { line, column }: Place, path: &str) -> Site {
        Site { file: self.file.to_owned(), line, column, path: path.to_owned() }
    }

    pub(crate) fn report(&self, place: Place, path: &str, message: impl Display) {
        self.mistakes.borrow_mut().push_with(|| self.site(place, path).mistake(message));
    }
}
