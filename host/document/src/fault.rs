// SPDX-License-Identifier: BSD-3-Clause
//! The limits on a document, and the mistakes that end its parsing.

use serde_saphyr::granit_parser::ScanError;

use crate::node::Place;

/// The most that a document may hold, before and after its aliases are expanded.
pub const MAX_DOCUMENT_BYTES: usize = 4 << 20;
pub(crate) const MAX_DEPTH: usize = 32;
pub(crate) const MAX_VALUES: usize = 250_000;

/// A mistake after which the rest of the document cannot be read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the document is empty")]
    Empty,
    #[error("this is not UTF-8 text; save the file as UTF-8")]
    Encoding,
    #[error("this is not valid YAML or JSON: {cause}{hint}")]
    Syntax { cause: String, hint: String },
    #[error("a second document begins here; join the two, or remove one")]
    SecondDocument,
    #[error(
        "the document is larger than the limit of {MAX_DOCUMENT_BYTES} bytes, aliases included"
    )]
    TooLarge,
    #[error("the document has more than the limit of {MAX_VALUES} values, aliases included")]
    TooManyValues,
    #[error("lists and mappings are nested deeper than the limit of {MAX_DEPTH}")]
    TooDeep,
    #[error("this alias is inside its own anchor")]
    Cycle,
    #[error("YAML tags are not supported; if the '!' is part of the text, put the text in quotes")]
    Tag,
}

impl Fault {
    /// The parser's own words, and the usual cause where they would not reveal it.
    pub(crate) fn syntax(error: &ScanError, text: &str) -> (Place, Self) {
        let place = Place::of(error.marker());
        let lines = || text.lines().take(place.line);
        let has_bare_variable = |line: &str| line.contains(" ${") || line.contains("[${");
        let has_line = |start| lines().any(|line| line.trim_start().starts_with(start));
        let hint = match lines().position(|line| line.contains('\u{a0}')) {
            Some(index) => {
                format!("; line {} has a no-break space, which is no space to YAML", index + 1)
            }
            None if lines().any(|line| line.trim_start_matches(' ').starts_with('\t')) => {
                "; YAML is indented with spaces, and this has tabs".to_owned()
            }
            None if lines().last().is_some_and(has_bare_variable) => {
                "; inside { } or [ ], a value with ${NAME} needs quotes".to_owned()
            }
            None if has_line("//") => "; a comment begins with '#', and not with '//'".to_owned(),
            None if has_line("```") => "; remove the lines of Markdown's fence".to_owned(),
            None => String::new(),
        };
        (place, Self::Syntax { cause: error.info(), hint })
    }
}
