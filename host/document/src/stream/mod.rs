// SPDX-License-Identifier: BSD-3-Clause
//! Cuts a stream of any length into its entries, and holds only one of them at a time.
//!
//! The first line that can begin a format tells which it is: JSON with an entry on each
//! line, JSON in an array or spread over lines, or YAML as a list or as one document for each entry.

mod anchors;
mod json;
#[cfg(test)]
mod tests;
mod yaml;

use self::json::JsonValues;
use self::yaml::YamlEntries;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Enough of the first line to tell the format, however long that line is.
const TELLING_BYTES: usize = 1_024;
/// The one key under which a list of entries may stand, as in the body of a batch.
const LIST_KEY: &str = "events";

/// One entry of a stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamEntry {
    /// Its number among the entries, from 1. Blank lines and layout do not change it.
    pub position: u64,
    /// The line on which it begins, from 1.
    pub line: u64,
    /// Its JSON text, whose syntax is yet to be checked. YAML's scalars become strings.
    pub json: Result<Vec<u8>, Unreadable>,
}

/// Why one entry has no text. Those around it are not affected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// It is past the splitter's limit.
    #[error("the entry has more than {0} bytes")]
    TooLarge(usize),
    /// It is not YAML that this crate reads.
    #[error("{0}")]
    Yaml(String),
}

/// Why no further entry can be found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot be read from line {line} on: {cause}")]
pub struct BrokenStream {
    line: u64,
    cause: &'static str,
}

/// Takes a stream's bytes in pieces of any size, and gives its entries.
pub struct Splitter {
    format: Format,
    /// The current line so far, for the formats that work by lines.
    text: Vec<u8>,
    follows_carriage_return: bool,
    found: Found,
}

enum Format {
    Undecided,
    JsonLines,
    JsonValues(JsonValues),
    Yaml(YamlEntries),
}

/// What the formats share: where the stream is, and the entries that have not been taken yet.
struct Found {
    max_entry_bytes: usize,
    line: u64,
    count: u64,
    entries: Vec<StreamEntry>,
}

impl Splitter {
    /// A splitter at the beginning of a stream.
    pub fn new(max_entry_bytes: usize) -> Self {
        Self {
            format: Format::Undecided,
            text: Vec::new(),
            follows_carriage_return: false,
            found: Found { max_entry_bytes, line: 1, count: 0, entries: Vec::new() },
        }
    }

    /// Reads the next bytes.
    ///
    /// # Errors
    /// If the stream is broken. The entries before that place can still be taken.
    pub fn push(&mut self, bytes: &[u8]) -> Result<(), BrokenStream> {
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let completes_break = self.follows_carriage_return && piece == b"\n";
            self.follows_carriage_return = piece.ends_with(b"\r");
            match piece {
                _ if completes_break => {}
                [text @ .., b'\n' | b'\r'] => {
                    self.extend_line(text)?;
                    self.end_line()?;
                }
                text => self.extend_line(text)?,
            }
        }
        Ok(())
    }

    /// Reads the end of the stream.
    ///
    /// # Errors
    /// If it ends in the middle of a JSON array or value.
    pub fn end(&mut self) -> Result<(), BrokenStream> {
        self.end_line()?;
        match &mut self.format {
            Format::JsonValues(values) => values.end(&self.found)?,
            Format::Yaml(entries) => entries.close(&mut self.found),
            Format::Undecided | Format::JsonLines => {}
        }
        Ok(())
    }

    /// The entries that have been completed since the last call.
    pub fn take(&mut self) -> Vec<StreamEntry> {
        std::mem::take(&mut self.found.entries)
    }

    fn extend_line(&mut self, text: &[u8]) -> Result<(), BrokenStream> {
        match &mut self.format {
            Format::JsonValues(values) => return values.push(text, &mut self.found),
            Format::Undecided => self.text.extend_from_slice(text),
            Format::JsonLines | Format::Yaml(_) => self.found.extend(&mut self.text, text),
        }
        if matches!(self.format, Format::Undecided) && self.text.len() >= TELLING_BYTES {
            self.decide()?;
        }
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), BrokenStream> {
        if matches!(self.format, Format::Undecided) {
            self.decide()?;
        }
        let text = without_mark(&self.text);
        match &mut self.format {
            Format::Undecided | Format::JsonLines if !is_blank_or_comment(text) => {
                self.found.add(self.found.line, self.text.len(), || Ok(text.to_vec()));
            }
            Format::Undecided | Format::JsonLines => {}
            Format::JsonValues(values) => values.end_line(&mut self.found)?,
            Format::Yaml(entries) => entries.read_line(text, &mut self.found),
        }
        self.text.clear();
        self.found.line += 1;
        Ok(())
    }

    fn decide(&mut self) -> Result<(), BrokenStream> {
        let telling = without_mark(&self.text).trim_ascii();
        self.format = match telling {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..] => {
                return Err(self.found.broken("this is not UTF-8 text; save the file as UTF-8"));
            }
            [0x1f, 0x8b, ..] => return Err(self.found.broken("it is compressed; unpack it first")),
            _ if is_blank_or_comment(telling) => {
                // Enough stays of a long comment to know it by.
                self.text = telling.iter().take(2).copied().collect();
                return Ok(());
            }
            b"{" | [b'[', ..] => Format::JsonValues(JsonValues::default()),
            [b'{', ..] if json::opens_list(telling) => Format::JsonValues(JsonValues::default()),
            [b'{', ..] => Format::JsonLines,
            _ if yaml::can_begin(telling) => Format::Yaml(YamlEntries::default()),
            // A title is rejected as an entry, and the next line gets its turn.
            _ if self.text.len() < TELLING_BYTES => Format::Undecided,
            _ => Format::JsonLines,
        };
        if let Format::JsonValues(values) = &mut self.format {
            values.push(without_mark(&std::mem::take(&mut self.text)), &mut self.found)?;
        }
        Ok(())
    }
}

impl Found {
    /// Stops a little past the limit, which is all that [`Self::add`] needs to see.
    fn extend(&self, text: &mut Vec<u8>, more: &[u8]) {
        let room = (self.max_entry_bytes + 1 + BYTE_ORDER_MARK.len()).saturating_sub(text.len());
        text.extend_from_slice(&more[..more.len().min(room)]);
    }

    fn add(&mut self, line: u64, bytes: usize, json: impl FnOnce() -> Result<Vec<u8>, Unreadable>) {
        let limit = self.max_entry_bytes;
        let json = if bytes > limit { Err(Unreadable::TooLarge(limit)) } else { json() };
        self.count += 1;
        self.entries.push(StreamEntry { position: self.count, line, json });
    }

    fn broken(&self, cause: &'static str) -> BrokenStream {
        BrokenStream { line: self.line, cause }
    }
}

fn is_blank_or_comment(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [] | [b'#', ..] | [b'/', b'/', ..])
}

/// Files that were joined have a mark where each of them began.
fn without_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)
}
