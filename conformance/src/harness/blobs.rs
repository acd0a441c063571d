// SPDX-License-Identifier: BSD-3-Clause
//! A trial's payloads.

use std::ops::Range;

use rand::rngs::StdRng;
use rand::{RngCore, SeedableRng};
use velocity_sandbox::Fault;
use velocity_sandbox::contract::{Payload, Upload};

use super::Trial;
use crate::verdict::{Called, Stop, Verdict, check, require};

/// A prime, so that no two chunks are alike, whatever their size.
const PERIOD_BYTES: usize = 65_521;

/// An upload that has begun, with all that is to be written to it.
pub(crate) struct Draft {
    pub(crate) upload: Upload,
    pub(crate) content: Vec<u8>,
    chunk_bytes: usize,
}

impl Draft {
    pub(crate) fn chunk_count(&self) -> u32 {
        self.content.len().div_ceil(self.chunk_bytes).max(1) as u32
    }

    pub(crate) fn chunk(&self, index: u32) -> &[u8] {
        self.content.chunks(self.chunk_bytes).nth(index as usize).unwrap_or_default()
    }
}

/// A finished payload, with what it has to hold.
pub(crate) struct Stored {
    pub(crate) payload: Payload,
    pub(crate) content: Vec<u8>,
}

impl Trial<'_> {
    pub(crate) fn chunk_bytes(&self) -> usize {
        self.capabilities().blob_chunk_bytes().unwrap_or(1) as usize
    }

    /// Begins a payload whose name is the trial's namespace and this suffix.
    pub(crate) async fn begin_upload(&mut self, suffix: &str, length: usize) -> Verdict<Draft> {
        require(
            Some(length as u64) <= self.capabilities().blob_max_bytes(),
            &format!("it needs a payload of {length} bytes, above `blobs.max-bytes`"),
        )?;
        let name = self.payload_name(suffix);
        let upload =
            self.replica.instance.begin_upload(&name, length as u64).await.called("begin")?;
        let mut period = vec![0; length.min(PERIOD_BYTES)];
        StdRng::seed_from_u64(self.payloads.len() as u64).fill_bytes(&mut period);
        let mut content = period.repeat(length.div_ceil(PERIOD_BYTES));
        content.truncate(length);
        Ok(Draft { upload, content, chunk_bytes: self.chunk_bytes() })
    }

    /// A name that is deleted when the trial ends.
    pub(crate) fn payload_name(&mut self, suffix: &str) -> String {
        let name = format!("{}{suffix}", self.namespace);
        self.payloads.push(name.clone());
        name
    }

    pub(crate) async fn try_write_chunk(
        &mut self,
        draft: &Draft,
        index: u32,
    ) -> Result<String, Fault> {
        self.replica.instance.write_chunk(&draft.upload, index, draft.chunk(index)).await
    }

    /// Writes every chunk in order, and gives the tokens.
    pub(crate) async fn write_chunks(&mut self, draft: &Draft) -> Verdict<Vec<String>> {
        let mut tokens = Vec::new();
        for index in 0..draft.chunk_count() {
            tokens.push(self.try_write_chunk(draft, index).await.called("write")?);
        }
        Ok(tokens)
    }

    pub(crate) async fn try_finish(
        &mut self,
        draft: &Draft,
        tokens: &[String],
    ) -> Result<Stored, Fault> {
        let payload = self.replica.instance.finish_upload(&draft.upload, tokens).await?;
        Ok(Stored { payload, content: draft.content.clone() })
    }

    /// Writes the whole draft, and finishes it.
    pub(crate) async fn complete(&mut self, draft: &Draft) -> Verdict<Stored> {
        let tokens = self.write_chunks(draft).await?;
        self.try_finish(draft, &tokens).await.called("finish")
    }

    pub(crate) async fn store(&mut self, suffix: &str, length: usize) -> Verdict<Stored> {
        let draft = self.begin_upload(suffix, length).await?;
        self.complete(&draft).await
    }

    pub(crate) async fn try_read_payload(
        &mut self,
        stored: &Stored,
        range: Range<usize>,
    ) -> Result<Option<Vec<u8>>, Fault> {
        self.replica
            .instance
            .read_payload(&stored.payload, range.start as u64, range.len() as u32)
            .await
    }

    pub(crate) async fn expect_bytes(&mut self, stored: &Stored, range: Range<usize>) -> Verdict {
        let read = self.try_read_payload(stored, range.clone()).await.called("read")?;
        stored.check(range, read)
    }

    /// Reads the whole payload, chunk by chunk.
    pub(crate) async fn expect_payload(&mut self, stored: &Stored) -> Verdict {
        let (length, chunk_bytes) = (stored.content.len(), self.chunk_bytes());
        for start in (0..length).step_by(chunk_bytes) {
            self.expect_bytes(stored, start..length.min(start + chunk_bytes)).await?;
        }
        Ok(())
    }

    /// No chunk of the payload can be read.
    pub(crate) async fn expect_absent(&mut self, stored: &Stored) -> Verdict {
        for start in (0..stored.content.len()).step_by(self.chunk_bytes()) {
            let read = self.try_read_payload(stored, start..start + 1).await.called("read")?;
            check!(read.is_none(), "the payload was deleted, but its byte {start} can be read");
        }
        Ok(())
    }

    pub(super) async fn delete_payloads(&mut self) -> Verdict {
        while let Some(name) = self.payloads.pop() {
            self.replica.delete_payload(&name).await?;
        }
        Ok(())
    }
}

impl Stored {
    /// Whether a read of the range gave what it should.
    pub(crate) fn check(&self, range: Range<usize>, read: Option<Vec<u8>>) -> Verdict {
        let (name, length) = (&self.payload.name, self.content.len());
        let subject = format!("bytes {range:?} of the {length} of {name:?}");
        let read = read.ok_or_else(|| Stop::Fail(format!("{subject} read as absent")))?;
        check!(read == self.content[range], "{subject} are not those that were written");
        Ok(())
    }
}
