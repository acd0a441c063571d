// SPDX-License-Identifier: BSD-3-Clause
//! Finds where JSON values end, in an array or one after another. Their syntax is left to others.

use std::mem::take;

use super::{BrokenStream, Found, LIST_KEY, TELLING_BYTES};

#[derive(Default)]
pub(super) struct JsonValues {
    frame: Frame,
    /// The value under way, if it is not empty.
    text: Vec<u8>,
    first_line: u64,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

/// What stands around the entries.
#[derive(Clone, Copy, Default, PartialEq)]
enum Frame {
    #[default]
    Nothing,
    Array,
    ArrayInObject,
    /// The array has ended, and its object has not.
    Object,
}

/// Whether the text begins `{"events": [`. An entry's every bracket may ask, so it looks only so far.
pub(super) fn opens_list(text: &[u8]) -> bool {
    let mut given = text.iter().take(TELLING_BYTES).filter(|byte| !byte.is_ascii_whitespace());
    let mut wanted = b"{\"".iter().chain(LIST_KEY.as_bytes()).chain(b"\":[");
    wanted.all(|byte| given.next() == Some(byte))
}

impl JsonValues {
    /// Reads part of a line.
    pub(super) fn push(&mut self, bytes: &[u8], found: &mut Found) -> Result<(), BrokenStream> {
        for &byte in bytes {
            if self.depth == 0 && !self.is_in_string {
                if matches!(byte, b',' | b']') {
                    self.close(found);
                }
                if self.text.is_empty() && self.is_between_entries(byte, found)? {
                    continue;
                }
            }
            found.extend(&mut self.text, &[byte]);
            self.follow(byte, found);
        }
        Ok(())
    }

    fn is_between_entries(&mut self, byte: u8, found: &Found) -> Result<bool, BrokenStream> {
        self.frame = match (self.frame, byte) {
            (frame, b' ' | b'\t' | b',') => frame,
            (Frame::Nothing, b'[') => Frame::Array,
            (Frame::Array, b']') | (Frame::Object, b'}') => Frame::Nothing,
            (Frame::ArrayInObject, b']') => Frame::Object,
            (Frame::Object, _) => return Err(found.broken("no field may follow the list")),
            _ => {
                self.first_line = found.line;
                return Ok(false);
            }
        };
        Ok(true)
    }

    fn follow(&mut self, byte: u8, found: &mut Found) {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' if self.is_in_string => self.is_escaped = true,
            b'"' => self.is_in_string = !self.is_in_string,
            _ if self.is_in_string => {}
            b'[' if self.frame == Frame::Nothing && self.depth == 1 && opens_list(&self.text) => {
                *self = Self { frame: Frame::ArrayInObject, ..Self::default() };
            }
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                if self.depth == 0 {
                    self.close(found);
                }
            }
            _ => {}
        }
    }

    pub(super) fn end_line(&mut self, found: &mut Found) -> Result<(), BrokenStream> {
        if self.is_in_string {
            return Err(found.broken("a string has no closing quote"));
        }
        match self.depth {
            0 => self.close(found),
            _ => found.extend(&mut self.text, b"\n"),
        }
        Ok(())
    }

    pub(super) fn end(&self, found: &Found) -> Result<(), BrokenStream> {
        if self.depth > 0 {
            let cause = "the value that begins there is cut short, or lacks a closing bracket";
            return Err(BrokenStream { line: self.first_line, cause });
        }
        if self.frame != Frame::Nothing {
            let cause = "the list is cut short, or lacks its closing bracket";
            return Err(BrokenStream { line: found.line - 1, cause });
        }
        Ok(())
    }

    fn close(&mut self, found: &mut Found) {
        if !self.text.is_empty() {
            found.add(self.first_line, self.text.len(), || Ok(take(&mut self.text)));
            self.text.clear();
        }
    }
}
