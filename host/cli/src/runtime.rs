// SPDX-License-Identifier: BSD-3-Clause
//! The threads that serve.

use std::io;
use std::num::NonZeroUsize;
use std::thread::available_parallelism;

use tokio::runtime::{Builder, Handle, Runtime};

pub(crate) fn start(threads: Option<NonZeroUsize>) -> io::Result<Runtime> {
    let threads = threads.unwrap_or_else(all_cores_but_one);
    Builder::new_multi_thread().worker_threads(threads.get()).enable_all().build()
}

/// As many threads again, until the process ends. Copying payloads through the sandbox can fill a
/// thread, and requests would wait behind each chunk.
pub(crate) fn for_payloads() -> io::Result<Handle> {
    let threads = NonZeroUsize::new(Handle::current().metrics().num_workers());
    Ok(Box::leak(Box::new(start(threads)?)).handle().clone())
}

/// The last core is for the kernel's network work, payloads, and callers on the same machine.
/// A thread that has to share its core with those holds up every request that it has taken.
fn all_cores_but_one() -> NonZeroUsize {
    let cores = available_parallelism().map_or(1, NonZeroUsize::get);
    NonZeroUsize::new(cores - 1).unwrap_or(NonZeroUsize::MIN)
}
