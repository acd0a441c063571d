// SPDX-License-Identifier: BSD-3-Clause
//! Notices that files have changed, however they were replaced.
//!
//! It compares content, since neither events nor timestamps survive every way of replacing a file:
//! a rename, a swapped symbolic link, a network mount.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::time::{Instant, sleep};
use velocity_engine::read_watched;

const PERIOD: Duration = Duration::from_millis(500);

/// Each file's bytes, or why one cannot be read.
type Contents = Result<Vec<Vec<u8>>, String>;

/// Offers the first contents, and then each change, once two readings in a row agree. `offer` also
/// learns for how long they have stayed, and gets them again until it says that they are settled.
pub(super) async fn watch(paths: &[PathBuf], mut offer: impl FnMut(&Contents, Duration) -> bool) {
    let read = || try_join_all(paths.iter().map(|path| read_watched(path)));
    let (mut seen, mut since, mut is_settled) = (read().await, Instant::now(), false);
    loop {
        sleep(PERIOD).await;
        let current = read().await;
        if current != seen {
            (seen, since, is_settled) = (current, Instant::now(), false);
        } else if !is_settled {
            is_settled = offer(&seen, since.elapsed());
        }
    }
}
