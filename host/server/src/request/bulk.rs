// SPDX-License-Identifier: BSD-3-Clause
//! The body of an import or a seed: a stream of entries, each with its place.

use std::vec;

use bytes::Bytes;
use hyper::body::Incoming;
use velocity_document::{BrokenStream, Splitter, StreamEntry, Unreadable};

use super::Upload;
use crate::problem::{Code, Problem};
use crate::settings::ServerSettings;

/// How much is split at once. Live requests on the same thread wait for it.
const SLICE_BYTES: usize = 4 << 10;

/// Where an entry stands in its body.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) position: u64,
    pub(crate) line: u64,
}

pub(crate) struct Entries {
    upload: Upload,
    splitter: Splitter,
    unread: Bytes,
    ready: vec::IntoIter<StreamEntry>,
    /// How the stream ended, once it has.
    end: Option<Result<(), BrokenStream>>,
}

impl Entries {
    /// One entry may be as large as any other request's whole body.
    pub(crate) fn new(body: Incoming, settings: &ServerSettings) -> Self {
        Self {
            upload: Upload::new(body, settings.upload_timeout),
            splitter: Splitter::new(settings.max_body_bytes),
            unread: Bytes::new(),
            ready: vec::IntoIter::default(),
            end: None,
        }
    }

    /// The next entry's JSON text. The inner problem is that entry's alone.
    pub(crate) async fn next(
        &mut self,
    ) -> Result<Option<(Place, Result<Vec<u8>, Problem>)>, Problem> {
        loop {
            if let Some(StreamEntry { position, line, json }) = self.ready.next() {
                return Ok(Some((Place { position, line }, json.map_err(unreadable))));
            }
            if let Some(end) = &self.end {
                return end
                    .clone()
                    .map(|()| None)
                    .map_err(|broken| Problem::invalid("body", broken));
            }
            if !self.unread.is_empty() {
                let slice = self.unread.split_to(self.unread.len().min(SLICE_BYTES));
                self.end = self.splitter.push(&slice).err().map(Err);
                tokio::task::yield_now().await;
            } else if let Some(chunk) = self.upload.next().await? {
                self.unread = chunk;
            } else {
                self.end = Some(self.splitter.end());
            }
            self.ready = self.splitter.take().into_iter();
        }
    }
}

fn unreadable(cause: Unreadable) -> Problem {
    let code = match cause {
        Unreadable::TooLarge(_) => Code::TooLarge,
        Unreadable::Yaml(_) => Code::Validation,
    };
    Problem::new(code, cause.to_string())
}
