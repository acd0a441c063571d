// SPDX-License-Identifier: BSD-3-Clause
//! Payloads, kept as the chunks in which they came.

use std::collections::BTreeMap;

use velocity_backend_sdk::{BlobSupport, Blobs, Error, Payload, Result, Upload};

use crate::Memory;

const CHUNK_BYTES: u64 = 256 << 10;

/// No more than a component can address. The budget is reached long before.
pub(crate) const SUPPORT: BlobSupport =
    BlobSupport { chunk_bytes: CHUNK_BYTES, max_bytes: 1 << 32 };

#[derive(Default)]
pub(crate) struct Blob {
    chunks: BTreeMap<u64, Vec<u8>>,
    is_finished: bool,
}

impl Memory {
    fn blob(&mut self, upload: &Upload) -> Result<&mut Blob> {
        self.blobs.get_mut(&upload.name).ok_or_else(|| Error::other("the upload has been deleted"))
    }
}

impl Blobs for Memory {
    fn begin_upload(&mut self, name: &str, _length: u64) -> Result<String> {
        self.budget.check()?;
        self.blobs.insert(name.to_owned(), Blob::default());
        Ok(String::new())
    }

    fn write_chunk(&mut self, upload: &Upload, index: u32, chunk: Vec<u8>) -> Result<String> {
        self.budget.check()?;
        self.blob(upload)?.chunks.entry(index.into()).or_insert(chunk);
        Ok(String::new())
    }

    fn finish_upload(&mut self, upload: &Upload, _chunks: &[String]) -> Result<String> {
        self.blob(upload)?.is_finished = true;
        Ok(String::new())
    }

    fn read_payload(
        &mut self,
        payload: &Payload,
        offset: u64,
        length: u32,
    ) -> Result<Option<Vec<u8>>> {
        let Some(blob) = self.blobs.get(&payload.name).filter(|blob| blob.is_finished) else {
            return Ok(None);
        };
        let length = length as usize;
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let at = offset + bytes.len() as u64;
            let rest = blob
                .chunks
                .get(&(at / CHUNK_BYTES))
                .and_then(|chunk| chunk.get((at % CHUNK_BYTES) as usize..));
            let Some(rest) = rest.filter(|rest| !rest.is_empty()) else { return Ok(None) };
            bytes.extend_from_slice(&rest[..rest.len().min(length - bytes.len())]);
        }
        Ok(Some(bytes))
    }

    fn delete_payload(&mut self, name: &str) -> Result<bool> {
        self.blobs.remove(name);
        Ok(false)
    }
}
