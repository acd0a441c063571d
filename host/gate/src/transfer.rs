// SPDX-License-Identifier: BSD-3-Clause
//! What uploads and downloads share: bounded memory, and hashing that holds up no other request.

use std::sync::Arc;

use sha2::Digest;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use velocity_engine::joined;

use crate::error::Error;
use crate::gate::Gate;
use crate::rules::Sha256;
use crate::storage::Storage;

/// Beside those that are with the store: one being hashed, and one with the client.
const CHUNKS_IN_HAND: u64 = 2;
/// How many chunks one transfer has with the store at once, while memory is plentiful.
const CHUNKS_IN_FLIGHT: u64 = 4;

/// The memory that transfers may fill with chunks, all together.
#[derive(Clone)]
pub struct TransferMemory {
    free_kib: Arc<Semaphore>,
    total_kib: u32,
}

/// One transfer's share of the memory, and the chunks that it is cut into.
pub(crate) struct Lane<S> {
    pub(crate) store: S,
    pub(crate) length: u64,
    pub(crate) chunk_bytes: u64,
    /// How many chunks may be with the store at once.
    pub(crate) width: usize,
    _memory: [OwnedSemaphorePermit; 2],
}

impl TransferMemory {
    /// The default size.
    pub const DEFAULT_BYTES: u64 = 256 << 20;

    /// Sets aside this many bytes.
    pub fn new(bytes: u64) -> Self {
        let total_kib = u32::try_from(bytes >> 10).unwrap_or(u32::MAX).max(1);
        Self { free_kib: Arc::new(Semaphore::new(total_kib as usize)), total_kib }
    }

    /// What one gate may take of it. The rest is left for other namespaces, however slow its clients.
    pub(crate) fn share(&self) -> Self {
        Self::new((u64::from(self.total_kib) << 10) / 4 * 3)
    }

    fn is_plentiful(&self) -> bool {
        self.free_kib.available_permits() > self.total_kib as usize / 2
    }

    async fn take(&self, kib: u32) -> OwnedSemaphorePermit {
        self.free_kib.clone().acquire_many_owned(kib).await.expect("it is never closed")
    }
}

impl<S> Lane<S> {
    /// Each chunk's offset and length. An empty payload is one empty chunk.
    pub(crate) fn chunks(&self) -> impl Iterator<Item = (u64, usize)> + use<S> {
        let Self { length, chunk_bytes, .. } = *self;
        let offsets = (0..length.max(1)).step_by(chunk_bytes as usize);
        offsets.map(move |offset| (offset, chunk_bytes.min(length - offset) as usize))
    }
}

impl<S: Storage> Gate<S> {
    pub(crate) fn payloads(&self) -> Result<&S, Error> {
        let absent = || Error::NotOffered("the server has no `snapshots` backend".to_owned());
        self.0.snapshots.as_ref().ok_or_else(absent)
    }

    /// Waits for the memory to move a payload of this length.
    pub(crate) async fn lane(&self, length: u64) -> Result<Lane<S>, Error> {
        let store = self.payloads()?.clone();
        let chunk_bytes = store.capabilities().blob_chunk_bytes().ok_or_else(|| {
            Error::NotOffered("the `snapshots` backend does not keep payloads".to_owned())
        })?;
        let (all, own) = (&self.0.memory, &self.0.own_memory);
        let width = if all.is_plentiful() && own.is_plentiful() { CHUNKS_IN_FLIGHT } else { 1 };
        let kib = length.min((width + CHUNKS_IN_HAND) * chunk_bytes).div_ceil(1 << 10);
        let kib = kib.min(own.total_kib.into()) as u32;
        let memory = async { [own.take(kib).await, all.take(kib).await] };
        let _memory =
            timeout(self.0.settings.memory_timeout, memory).await.map_err(|_| Error::Busy)?;
        Ok(Lane { store, length, chunk_bytes, width: width as usize, _memory })
    }
}

/// A running SHA-256. A chunk takes milliseconds, so it is hashed off the threads that serve.
#[derive(Default)]
pub(crate) struct Hasher(sha2::Sha256);

impl Hasher {
    pub(crate) async fn add(&mut self, chunk: Vec<u8>) -> Vec<u8> {
        let mut state = std::mem::take(&mut self.0);
        let hashed = spawn_blocking(move || {
            state.update(&chunk);
            (state, chunk)
        });
        let (state, chunk) = joined(hashed).await;
        self.0 = state;
        chunk
    }

    pub(crate) fn digest(&self) -> Sha256 {
        self.0.clone().finalize().into()
    }
}
