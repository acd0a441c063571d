// SPDX-License-Identifier: BSD-3-Clause
//! Reads YAML and JSON documents, and reports each mistake with its place.
//!
//! Scalars stay text exactly as typed, and the reader says what each should be. A reader that
//! meets a mistake reports it, gets `None`, and goes on, so that one run finds them all.
//!
//! ```
//! use velocity_document::Source;
//!
//! let source = Source::new("shop.yaml", "country: NO\ncolor: red\n");
//! let mistakes = source
//!     .read(|root| root.fields(&["country", "colour"])?.required("country")?.text())
//!     .unwrap_err();
//! assert_eq!(
//!     mistakes.to_string(),
//!     "shop.yaml:2:1: unknown field 'color'; the nearest valid name is 'colour'"
//! );
//! ```

mod fault;
mod fields;
mod file;
mod mistake;
mod node;
mod source;
mod stream;
mod tree;
mod value;
mod variables;
mod wording;

pub use fault::MAX_DOCUMENT_BYTES;
pub use fields::Fields;
pub use file::{FileError, read_file};
pub use mistake::{Mistake, Mistakes, Site};
pub use source::Source;
pub use stream::{BrokenStream, Splitter, StreamEntry, Unreadable};
pub use value::{Value, all};
pub use variables::Variables;
pub use wording::{nearest, quoted, unknown};
