// SPDX-License-Identifier: BSD-3-Clause
//! What is wrong with a document, and where.

use std::fmt;

use serde::Serialize;

/// Past this many, mistakes are only counted, so that a report stays smaller than its document.
const MAX_LISTED: usize = 1_000;

/// A place in a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Site {
    /// The document's name.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The way from the document's top, such as `features[2].windows`. Empty at the top.
    pub path: String,
}

impl Site {
    /// A mistake at this place.
    pub fn mistake(&self, message: impl fmt::Display) -> Mistake {
        Mistake { site: self.clone(), message: message.to_string() }
    }
}

/// One mistake. It prints as `file:line:column: path: message`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mistake {
    /// Where it is.
    #[serde(flatten)]
    pub site: Site,
    /// The cause, and the fix where there is one.
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Site { file, line, column, path } = &self.site;
        write!(f, "{file}:{line}:{column}: ")?;
        if !path.is_empty() {
            write!(f, "{path}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// The mistakes of one or more documents, by file and line. They print one to a line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mistakes {
    listed: Vec<Mistake>,
    unlisted: usize,
}

impl Mistakes {
    /// Adds one.
    pub fn push(&mut self, mistake: Mistake) {
        self.push_with(|| mistake);
    }

    /// Words the mistake only if it will be listed, since finding a nearest name takes time.
    pub(crate) fn push_with(&mut self, mistake: impl FnOnce() -> Mistake) {
        if self.listed.len() == MAX_LISTED {
            self.unlisted += 1;
            return;
        }
        let mistake = mistake();
        fn order(Mistake { site, .. }: &Mistake) -> (&str, usize, usize) {
            (&site.file, site.line, site.column)
        }
        let index = self.listed.partition_point(|other| order(other) <= order(&mistake));
        self.listed.insert(index, mistake);
    }

    /// Adds those of another document.
    pub fn append(&mut self, other: Self) {
        self.unlisted += other.unlisted;
        for mistake in other.listed {
            self.push(mistake);
        }
    }

    /// The first thousand that were found.
    pub fn listed(&self) -> &[Mistake] {
        &self.listed
    }

    /// How many there are, listed or not.
    pub fn len(&self) -> usize {
        self.listed.len() + self.unlisted
    }

    /// Whether all is well.
    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// The result of a reading that found these mistakes.
    ///
    /// # Panics
    /// If the reader gave up without reporting why.
    pub fn or<T>(self, value: Option<T>) -> Result<T, Self> {
        if self.is_empty() {
            Ok(value.expect("a reader that gives up reports a mistake"))
        } else {
            Err(self)
        }
    }
}

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for mistake in &self.listed {
            write!(f, "{separator}{mistake}")?;
            separator = "\n";
        }
        if self.unlisted > 0 {
            write!(f, "\nand {} more", self.unlisted)?;
        }
        Ok(())
    }
}

impl std::error::Error for Mistakes {}
