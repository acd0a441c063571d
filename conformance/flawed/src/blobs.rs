// SPDX-License-Identifier: BSD-3-Clause
//! What quirks do to payloads, which are always the memory backend's.

use velocity_backend_sdk::{Blobs, Payload, Result, Upload};

use crate::Flawed;
use crate::quirk::Quirk;

impl Blobs for Flawed {
    fn begin_upload(&mut self, name: &str, length: u64) -> Result<String> {
        self.chunk_counts.insert(name.to_owned(), 0);
        self.memory.begin_upload(name, length)
    }

    fn write_chunk(&mut self, upload: &Upload, index: u32, chunk: Vec<u8>) -> Result<String> {
        if self.quirk == Quirk::RevivesDeletedUploads
            && !self.chunk_counts.contains_key(&upload.name)
        {
            self.begin_upload(&upload.name, 0)?;
        }
        let count = self.chunk_counts.entry(upload.name.clone()).or_default();
        let index = if self.quirk == Quirk::AppendsChunks { *count } else { index };
        *count += 1;
        self.memory.write_chunk(upload, index, chunk)
    }

    fn finish_upload(&mut self, upload: &Upload, chunks: &[String]) -> Result<String> {
        self.memory.finish_upload(upload, chunks)
    }

    fn read_payload(
        &mut self,
        payload: &Payload,
        offset: u64,
        length: u32,
    ) -> Result<Option<Vec<u8>>> {
        self.memory.read_payload(payload, offset, length)
    }

    fn delete_payload(&mut self, name: &str) -> Result<bool> {
        let is_doomed = |other: &String, _: &mut u32| {
            other == name || self.quirk == Quirk::DeletesByPrefix && other.starts_with(name)
        };
        for (name, _) in self.chunk_counts.extract_if(.., is_doomed) {
            self.memory.delete_payload(&name)?;
        }
        Ok(false)
    }
}
