// SPDX-License-Identifier: BSD-3-Clause
//! Payloads, kept as the chunks in which they came. `sql/blobs.sql` has the layout.

use velocity_backend_sdk::{BlobSupport, Blobs, Error, Payload, Result, Upload};

use crate::Postgres;
use crate::store::Answer;

const CHUNK_BYTES: u64 = 1 << 20;

/// How many chunks one slice of a delete erases.
const SLICE: i32 = 16;

pub(crate) const SUPPORT: BlobSupport =
    BlobSupport { chunk_bytes: CHUNK_BYTES, max_bytes: 16 << 30 };

impl Blobs for Postgres {
    fn begin_upload(&mut self, name: &str, _length: u64) -> Result<String> {
        self.store.session()?.write("begin_upload", &[&name])?;
        Ok(String::new())
    }

    fn write_chunk(&mut self, upload: &Upload, index: u32, chunk: Vec<u8>) -> Result<String> {
        let (name, place) = (upload.name.as_str(), index as i32);
        token(self.store.session()?.write("write_chunk", &[&name, &place, &chunk.as_slice()])?)
    }

    fn finish_upload(&mut self, upload: &Upload, chunks: &[String]) -> Result<String> {
        let (name, expected) = (upload.name.as_str(), chunks.len() as i32);
        token(self.store.session()?.write("finish_upload", &[&name, &expected])?)
    }

    fn read_payload(
        &mut self,
        payload: &Payload,
        offset: u64,
        length: u32,
    ) -> Result<Option<Vec<u8>>> {
        let Ok(place) = i32::try_from(offset / CHUNK_BYTES) else { return Ok(None) };
        let (skipped, wanted) = ((offset % CHUNK_BYTES) as i32, length as i32);
        let answer = self.store.session()?.read(
            "read_payload",
            &[&payload.name.as_str(), &place, &skipped, &wanted, &(CHUNK_BYTES as i32)],
        )?;
        let part = |name| answer.get::<Option<&[u8]>>(name).map(Option::unwrap_or_default);
        let bytes = [part("first")?, part("rest")?].concat();
        Ok((bytes.len() == length as usize).then_some(bytes))
    }

    fn delete_payload(&mut self, name: &str) -> Result<bool> {
        self.store.session()?.write("delete_payload", &[&name, &SLICE])?.get("has_more")
    }
}

/// The name finds everything, so tokens are empty.
fn token(answer: Answer) -> Result<String> {
    let is_stored: bool = answer.get("is_stored")?;
    let gone = || Error::other("the upload has been deleted, or the store has lost part of it");
    is_stored.then(String::new).ok_or_else(gone)
}
