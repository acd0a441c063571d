// SPDX-License-Identifier: BSD-3-Clause
//! Reloads a feature file when its content changes.
//!
//! The file is read by its path, again and again. Unlike notifications, that sees every way to
//! replace it: in place, by a rename, by a swap of symbolic links, or on a network file system.

use std::path::Path;
use std::time::Duration;

use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};
use velocity_document::{MAX_DOCUMENT_BYTES, read_file};
use velocity_features::{Change, Source};

use super::OperationError;
use crate::namespace::Namespace;
use crate::task::joined;

/// Content is loaded once two reads in a row have found it.
const READ_PERIOD: Duration = Duration::from_millis(500);
/// The first half of a file is often a valid file with fewer features. So content that would give
/// up counts must stay for this long, in case its writer is only slow.
pub const PATIENCE_BEFORE_LOSS: Duration = Duration::from_secs(5);

/// What the file has held since some time.
struct Sighting {
    content: Vec<u8>,
    since: Instant,
    /// Whether it was loaded, or never can be.
    is_settled: bool,
}

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error(transparent)]
    Operation(#[from] OperationError),
    #[error("the file is the one before it, cut off within a line; finish it, or end the line")]
    CutOff,
}

impl Namespace {
    pub(super) async fn watch(&self, path: &Path) {
        let mut loaded = read_watched(path).await.unwrap_or_default();
        let mut seen = Sighting::of(loaded.clone());
        self.record_first_features().await;
        loop {
            sleep(READ_PERIOD).await;
            match read_watched(path).await {
                Err(reason) => {
                    seen = Sighting::of(Vec::new());
                    self.note_reload(Err(reason));
                }
                Ok(content) if content != seen.content => seen = Sighting::of(content),
                Ok(_) if seen.is_settled => {}
                Ok(_) => {
                    let tried = self.reload(path, &seen, &loaded).await;
                    if let Ok(true) = tried {
                        loaded.clone_from(&seen.content);
                    }
                    seen.is_settled = tried.as_ref().map_or_else(Refusal::is_final, |done| *done);
                    self.note_reload(tried.map(drop));
                }
            }
        }
    }

    /// A server starts with its file's features even if it cannot audit them yet.
    async fn record_first_features(&self) {
        while let Err(error) = self.record_own(&self.features()).await
            && error != OperationError::NoControl
        {
            self.note_consulted();
            sleep(READ_PERIOD).await;
        }
        self.note_consulted();
    }

    /// Tells whether the content is loaded now, or has yet to wait.
    async fn reload(&self, path: &Path, seen: &Sighting, loaded: &[u8]) -> Result<bool, Refusal> {
        let source = Source::new(path.display().to_string(), &*seen.content);
        let set = self.parse_new_features(source).await?;
        let changes = set.changes_from(&self.features());
        if changes.iter().any(Change::gives_up_counts) {
            if is_cut_within_line(&seen.content, loaded) {
                return Err(Refusal::CutOff);
            }
            if seen.since.elapsed() < PATIENCE_BEFORE_LOSS {
                return Ok(false);
            }
        }
        if !changes.is_empty() {
            self.record_own(&set).await?;
            self.adopt(set).await;
        }
        Ok(true)
    }
}

impl Sighting {
    fn of(content: Vec<u8>) -> Self {
        Self { content, since: Instant::now(), is_settled: false }
    }
}

impl Refusal {
    /// Whether the same content would be refused again.
    fn is_final(&self) -> bool {
        !matches!(self, Self::Operation(OperationError::Unaudited(_) | OperationError::Backend(_)))
    }
}

/// Reads a file off the runtime's threads.
///
/// # Errors
/// The reason, as text that can be compared with that of the next reading.
pub async fn read_watched(path: &Path) -> Result<Vec<u8>, String> {
    let path = path.to_owned();
    let read = joined(spawn_blocking(move || read_file(&path, MAX_DOCUMENT_BYTES))).await;
    read.map_err(|error| error.to_string())
}

/// Whether `content` is the beginning of `whole`, up to the middle of a line.
pub fn is_cut_within_line(content: &[u8], whole: &[u8]) -> bool {
    let is_inside = |byte: Option<&u8>| byte.is_some_and(|byte| !matches!(byte, b'\n' | b'\r'));
    whole
        .strip_prefix(content)
        .is_some_and(|rest| is_inside(content.last()) && is_inside(rest.first()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_whole_lines_is_no_cut() {
        let cut = |content: &str| is_cut_within_line(content.as_bytes(), b"a: 1\r\nb: 22\r\nc: 3");
        assert!(cut("a: 1\r\nb: 2"));
        assert!(!["a: 1\r\n", "a: 1\r\nb: 22", "a: 2\r\nb: 2", ""].into_iter().any(cut));
    }
}
