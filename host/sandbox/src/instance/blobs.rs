// SPDX-License-Identifier: BSD-3-Clause
//! The functions of `blobs`.

use super::Instance;
use crate::Fault;
use crate::contract::{Payload, Upload};
use crate::guest::Guest;
use crate::validate::blobs as validate;

impl Instance {
    /// Starts a payload, under a name that was never used.
    pub async fn begin_upload(&mut self, name: &str, length: u64) -> Result<Upload, Fault> {
        validate::name(name)?;
        let token = call!(self.blobs.call_begin(name, length));
        let token = self.own(token)?;
        Ok(Upload { name: name.to_owned(), token: self.trust(validate::token(token))? })
    }

    /// Stores one chunk, and gives its token.
    pub async fn write_chunk(
        &mut self,
        upload: &Upload,
        index: u32,
        chunk: &[u8],
    ) -> Result<String, Fault> {
        let token = call!(self.blobs.call_write(upload, index, chunk));
        let token = self.own(token)?;
        self.trust(validate::token(token))
    }

    /// Makes the payload readable, given every chunk's token.
    pub async fn finish_upload(
        &mut self,
        upload: &Upload,
        chunks: &[String],
    ) -> Result<Payload, Fault> {
        let token = call!(self.blobs.call_finish(upload, chunks));
        let token = self.own(token)?;
        Ok(Payload { name: upload.name.clone(), token: self.trust(validate::token(token))? })
    }

    /// Exactly these bytes of the payload, or `None` if the store lacks any of them.
    pub async fn read_payload(
        &mut self,
        payload: &Payload,
        offset: u64,
        length: u32,
    ) -> Result<Option<Vec<u8>>, Fault> {
        let read = call!(self.blobs.call_read(payload, offset, length));
        let read = self.own(read)?;
        self.trust(validate::bytes(read, length))
    }

    /// Erases a bounded slice of what is under the name. `true` means that more is left.
    pub async fn delete_payload(&mut self, name: &str) -> Result<bool, Fault> {
        validate::name(name)?;
        let more = call!(self.blobs.call_delete(name));
        self.own(more)
    }
}
