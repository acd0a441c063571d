// SPDX-License-Identifier: BSD-3-Clause
//! A credential that a backend asks for by name.

use std::path::PathBuf;
use std::{fmt, io};

use crate::files;

/// Far more than any key or token, and little enough to read at each login.
const MAX_FILE_BYTES: u64 = 64 << 10;

/// Where a secret's value comes from.
#[derive(Clone, PartialEq, Eq)]
pub enum Secret {
    /// A fixed value.
    Literal(String),
    /// A file, read each time that the backend asks. A byte order mark, and line breaks at
    /// the end, are not part of the value.
    File(PathBuf),
}

impl Secret {
    /// The value as it is now.
    ///
    /// # Errors
    /// If the file cannot be read, is too large, or is not UTF-8.
    pub fn current(&self) -> io::Result<String> {
        match self {
            Self::Literal(value) => Ok(value.clone()),
            Self::File(path) => {
                let text = io::read_to_string(files::read(path, MAX_FILE_BYTES)?.as_slice())?;
                Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
            }
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(_) => formatter.write_str("Literal(..)"),
            Self::File(path) => formatter.debug_tuple("File").field(path).finish(),
        }
    }
}
