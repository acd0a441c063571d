// SPDX-License-Identifier: BSD-3-Clause
//! A response body under the guest's `between-bytes-timeout`.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming};
use wasmtime_wasi_http::Error;

use crate::alarm::Alarm;

pub(super) struct TimedBody {
    body: Incoming,
    between_bytes: Duration,
    alarm: Alarm,
}

impl TimedBody {
    pub(super) fn new(body: Incoming, between_bytes: Option<Duration>) -> Self {
        Self {
            body,
            between_bytes: between_bytes.unwrap_or(Duration::MAX),
            alarm: Alarm::default(),
        }
    }
}

impl Body for TimedBody {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        let timed = self.get_mut();
        let progress = Pin::new(&mut timed.body).poll_frame(context);
        Poll::Ready(match ready!(timed.alarm.bound(timed.between_bytes, progress, context)) {
            Some(frame) => frame.map(|frame| frame.map_err(Error::from)),
            None => Some(Err(Error::ConnectionReadTimeout)),
        })
    }
}
