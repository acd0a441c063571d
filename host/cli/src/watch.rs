// SPDX-License-Identifier: BSD-3-Clause
//! Notices that files have changed, however they were replaced.
//!
//! It compares content, since neither events nor timestamps survive every way of replacing a file:
//! a rename, a swapped symbolic link, a network mount.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::time::sleep;
use velocity_engine::read_watched;

const PERIOD: Duration = Duration::from_millis(500);

/// Each file's bytes, or why one cannot be read.
pub(crate) type Contents = Result<Vec<Vec<u8>>, String>;

pub(crate) struct Watch {
    paths: Vec<PathBuf>,
    last_given: Option<Contents>,
}

impl Watch {
    pub(crate) fn new(paths: Vec<PathBuf>) -> Self {
        Self { paths, last_given: None }
    }

    /// The first contents, and then each change. Contents count only once two readings in a row
    /// agree, which passes over a file that is being written.
    pub(crate) async fn next(&mut self) -> Contents {
        let mut previous = None;
        loop {
            sleep(PERIOD).await;
            let current = self.read().await;
            if previous.as_ref() == Some(&current) && self.last_given != previous {
                self.last_given = previous;
                return current;
            }
            previous = Some(current);
        }
    }

    async fn read(&self) -> Contents {
        try_join_all(self.paths.iter().map(|path| read_watched(path))).await
    }
}
