//! Notices that files have changed, however they were replaced.
//!
//! It compares content, since neither events nor timestamps survive every way of replacing a file:
//! a rename, a swapped symbolic link, a network mount.

use std::path::PathBuf;
use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio::time::sleep;
use velocity_document::{MAX_DOCUMENT_BYTES, read_file};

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
        let paths = self.paths.clone();
        let read = |path: PathBuf| read_file(&path, MAX_DOCUMENT_BYTES).map_err(|e| e.to_string());
        let reading = spawn_blocking(move || paths.into_iter().map(read).collect());
        reading.await.unwrap_or_else(|error| Err(error.to_string()))
    }
}
