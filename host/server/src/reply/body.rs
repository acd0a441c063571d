// SPDX-License-Identifier: BSD-3-Clause
//! A reply's body: one buffer, or a stream that the client can tell from a broken one.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use hyper::body::{Frame, SizeHint};

use crate::problem::{Code, Problem};

pub(crate) enum Body {
    /// Empty once it has been sent.
    Whole(Vec<u8>),
    Streamed {
        chunks: BoxStream<'static, Result<Bytes, Problem>>,
        length: Option<u64>,
    },
}

impl Default for Body {
    fn default() -> Self {
        Self::Whole(Vec::new())
    }
}

impl Body {
    /// Waits for the first chunk, so that a stream which fails at once is an ordinary problem.
    pub(super) async fn streamed(
        length: Option<u64>,
        chunks: impl Stream<Item = Result<Bytes, Problem>> + Send + 'static,
    ) -> Result<Self, Problem> {
        let mut chunks = match length {
            Some(length) => exactly(length, chunks.boxed()).boxed(),
            None => chunks.boxed(),
        };
        Ok(match chunks.try_next().await? {
            Some(first) => {
                Self::Streamed { chunks: stream::iter([Ok(first)]).chain(chunks).boxed(), length }
            }
            None => Self::default(),
        })
    }

    /// Calls `on_chunk` whenever a stream hands a chunk over.
    pub(crate) fn watched(self, on_chunk: impl Fn() + Send + 'static) -> Self {
        let Self::Streamed { chunks, length } = self else { return self };
        Self::Streamed { chunks: chunks.inspect(move |_| on_chunk()).boxed(), length }
    }
}

/// A client takes a body for whole once it has `length` bytes. So the last of them are held back
/// until the stream has ended well, which lets it check a digest at its end.
fn exactly(
    length: u64,
    chunks: BoxStream<'static, Result<Bytes, Problem>>,
) -> impl Stream<Item = Result<Bytes, Problem>> {
    stream::try_unfold(Some((chunks, length)), |state| async move {
        let Some((mut chunks, missing)) = state else { return Ok(None) };
        let wrong = || Problem::new(Code::Unavailable, "the stored data has the wrong length");
        let chunk = match chunks.try_next().await? {
            Some(chunk) => chunk,
            None if missing == 0 => return Ok(None),
            None => return Err(wrong()),
        };
        let missing = missing.checked_sub(chunk.len() as u64).ok_or_else(wrong)?;
        if missing > 0 {
            return Ok(Some((chunk, Some((chunks, missing)))));
        }
        while let Some(extra) = chunks.try_next().await? {
            if !extra.is_empty() {
                return Err(wrong());
            }
        }
        Ok(Some((chunk, None)))
    })
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    /// On an error, hyper closes the connection without ending the body.
    type Error = io::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Self::Data>>>> {
        match self.get_mut() {
            Self::Whole(bytes) if bytes.is_empty() => Poll::Ready(None),
            Self::Whole(bytes) => Poll::Ready(Some(Ok(Frame::data(std::mem::take(bytes).into())))),
            Self::Streamed { chunks, .. } => {
                chunks.poll_next_unpin(context).map_ok(Frame::data).map_err(|problem| {
                    tracing::warn!(code = problem.code().name(), "a streamed reply was cut short");
                    io::ErrorKind::UnexpectedEof.into()
                })
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        matches!(self, Self::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Self::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Self::Streamed { length, .. } => length.map(SizeHint::with_exact).unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::BodyExt;

    use super::*;

    /// What a client would get, and whether the body ended well. `None` is a failure.
    async fn sent(length: Option<u64>, chunks: &[Option<&str>]) -> (String, bool) {
        let failure = || Problem::new(Code::Unavailable, "");
        let chunks: Vec<_> = chunks
            .iter()
            .map(|chunk| chunk.map(|text| text.to_owned().into()).ok_or_else(failure))
            .collect();
        let mut text = String::new();
        let Ok(mut body) = Body::streamed(length, stream::iter(chunks)).await else {
            return (text, false);
        };
        while let Some(frame) = body.frame().await {
            let Ok(frame) = frame else { return (text, false) };
            text += str::from_utf8(frame.data_ref().unwrap()).unwrap();
        }
        (text, true)
    }

    #[tokio::test]
    async fn a_sound_stream_arrives_whole() {
        for length in [None, Some(4)] {
            let chunks = [Some("ab"), Some(""), Some("cd"), Some("")];
            assert_eq!(sent(length, &chunks).await, ("abcd".into(), true));
        }
        assert_eq!(sent(Some(0), &[]).await, (String::new(), true));
    }

    #[tokio::test]
    async fn a_failed_stream_never_reaches_its_length() {
        assert_eq!(sent(None, &[Some("ab"), None]).await, ("ab".into(), false));
        for rest in [&[Some("cd"), None][..], &[Some("cd"), Some("e")], &[Some("cde")], &[]] {
            let chunks = [&[Some("ab")], rest].concat();
            assert_eq!(sent(Some(4), &chunks).await, ("ab".into(), false), "{rest:?}");
        }
    }
}
