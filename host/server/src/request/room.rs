// SPDX-License-Identifier: BSD-3-Clause
//! Bounds the memory that one namespace's request bodies hold together.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::problem::{Code, Problem};

/// A body up to this size is not counted: the limit on connections bounds what such bodies hold.
const FREE_BYTES: usize = 16 << 10;

pub(crate) struct Room {
    free_bytes: AtomicUsize,
}

impl Room {
    pub(crate) fn new(bytes: usize) -> Self {
        Self { free_bytes: bytes.into() }
    }

    pub(crate) fn share(&self) -> Share<'_> {
        Share { room: self, bytes: 0 }
    }
}

/// What one request holds, until it is dropped.
pub(crate) struct Share<'a> {
    room: &'a Room,
    bytes: usize,
}

impl Share<'_> {
    pub(super) fn grow_to(&mut self, bytes: usize) -> Result<(), Problem> {
        if bytes <= self.bytes.max(FREE_BYTES) {
            return Ok(());
        }
        let take = |free: usize| free.checked_sub(bytes - self.bytes);
        if self.room.free_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_err() {
            let detail = "too many of this namespace's large requests are under way";
            return Err(Problem::new(Code::Overloaded, detail));
        }
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.room.free_bytes.fetch_add(self.bytes, Ordering::Relaxed);
        }
    }
}
