// SPDX-License-Identifier: BSD-3-Clause
//! Where uploads come from and downloads go. For both, `-` is the standard stream.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use cap_std::ambient_authority;
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use tokio::io::AsyncReadExt;

use super::call::Body;
use super::output;

const CHUNK_BYTES: usize = 64 << 10;

pub(crate) struct Input {
    file: File,
    /// Unknown for a pipe.
    length: Option<u64>,
}

impl Input {
    pub(crate) fn open(path: &Path) -> anyhow::Result<Self> {
        Self::try_open(path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn try_open(path: &Path) -> anyhow::Result<Self> {
        let mut file = if path == "-" {
            io::stdin().as_fd().try_clone_to_owned()?.into()
        } else {
            cap_std::fs::File::open_ambient(path, ambient_authority())?.into_std()
        };
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "it is a directory");
        let start = metadata.is_file().then(|| file.stream_position()).transpose()?;
        Ok(Self { file, length: start.map(|start| metadata.len().saturating_sub(start)) })
    }

    pub(crate) fn length(&self) -> Option<u64> {
        self.length
    }

    /// An empty file is what a failed command leaves, and a seed takes an empty stream as such.
    pub(crate) fn streamed_if_empty(self) -> Self {
        Self { length: self.length.filter(|length| *length > 0), ..self }
    }

    /// All of it, for what is small.
    pub(crate) fn read(self, max_bytes: usize) -> anyhow::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() <= max_bytes,
            "the input is larger than the limit of {max_bytes} bytes"
        );
        Ok(bytes)
    }

    /// The content's SHA-256, in hex.
    pub(crate) fn sha256(&mut self) -> anyhow::Result<String> {
        self.digest(|hasher, chunk| hasher.update(chunk))
    }

    /// The same without a byte order mark and whitespace, which editors change as they save.
    pub(crate) fn sha256_of_text(&mut self) -> anyhow::Result<String> {
        let mut mark = "\u{feff}".as_bytes();
        self.digest(|hasher, chunk| {
            let chunk = chunk.strip_prefix(std::mem::take(&mut mark)).unwrap_or(chunk);
            chunk.split(u8::is_ascii_whitespace).for_each(|word| hasher.update(word));
        })
    }

    /// A pipe can be read only once, so it is first copied to a temporary file that has no name.
    fn digest(&mut self, mut feed: impl FnMut(&mut Sha256, &[u8])) -> anyhow::Result<String> {
        if self.length.is_none() {
            let mut copy = tempfile::tempfile().context("cannot create a temporary file")?;
            let copied = io::copy(&mut output::progress(None).wrap_read(&self.file), &mut copy);
            self.length = Some(copied.context("cannot copy the input to a temporary file")?);
            copy.rewind()?;
            self.file = copy;
        }
        let start = self.file.stream_position()?;
        let mut reader = output::progress(self.length).wrap_read(&self.file);
        let (mut hasher, mut chunk) = (Sha256::new(), vec![0; CHUNK_BYTES]);
        while let read @ 1.. = reader.read(&mut chunk)? {
            feed(&mut hasher, &chunk[..read]);
        }
        self.file.seek(io::SeekFrom::Start(start))?;
        Ok(hex::encode(hasher.finalize()))
    }

    pub(super) fn into_body(self) -> Body {
        let state = (tokio::fs::File::from_std(self.file), output::progress(self.length));
        let frames = stream::try_unfold(state, |(mut file, progress)| async move {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            let read = file.read_buf(&mut chunk).await?;
            progress.inc(read as u64);
            Ok((read > 0).then(|| (Frame::data(chunk.into()), (file, progress))))
        });
        StreamBody::new(frames).boxed_unsync()
    }
}

pub(crate) enum Output {
    /// Standard output, a pipe or a device.
    Stream(Box<dyn Write + Send>),
    /// Takes its name only once it is whole, so a failed download replaces nothing.
    File(NamedTempFile, PathBuf),
}

impl Output {
    pub(crate) fn create(path: &Path) -> anyhow::Result<Self> {
        Self::try_create(path).with_context(|| format!("cannot write {}", path.display()))
    }

    fn try_create(path: &Path) -> io::Result<Self> {
        if path == "-" {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        let path = match fs::metadata(path) {
            Ok(found) if found.is_file() => fs::canonicalize(path)?,
            Ok(_) => return Ok(Self::Stream(Box::new(File::options().write(true).open(path)?))),
            Err(_) => std::path::absolute(path)?,
        };
        // If the process is killed, the name says what the leftover is.
        let prefix = format!("{}.partial-", path.file_name().unwrap_or_default().display());
        Ok(Self::File(NamedTempFile::with_prefix_in(prefix, path.parent().unwrap_or(&path))?, path))
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> anyhow::Result<()> {
        match self {
            Self::Stream(stream) => stream.write_all(bytes),
            Self::File(file, _) => file.write_all(bytes),
        }
        .context("cannot write the output")
    }

    pub(crate) fn finish(self) -> anyhow::Result<()> {
        match self {
            Self::Stream(mut stream) => stream.flush(),
            Self::File(file, path) => {
                file.as_file().sync_all().and_then(|()| Ok(file.persist(path).map(drop)?))
            }
        }
        .context("cannot write the output")
    }
}
