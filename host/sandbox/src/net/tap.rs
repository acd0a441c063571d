// SPDX-License-Identifier: BSD-3-Clause
//! Applies the conformance kit's [`LinkFault`]s to one socket, and counts its traffic.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use crate::alarm::Alarm;
use crate::hooks::LinkState;
use crate::{LinkFault, Links};

/// How a broken link looks to the backend.
#[derive(Clone, Copy)]
pub(super) enum Break {
    Reset,
    Close,
}

/// The socket's own progress, unless the fault breaks the link.
type Tapped<T> = Result<Poll<io::Result<T>>, Break>;

pub(super) struct Tap {
    links: Links,
    awaits_reply: bool,
    drip: Alarm,
}

impl Tap {
    /// Stands in for the part of connecting that a fault can refuse or stall.
    pub(super) async fn attach(links: &Links) -> io::Result<Self> {
        links.state().traffic.connections += 1;
        poll_fn(|context| {
            let mut state = links.state();
            match state.fault_watched_by(context.waker()) {
                Some(LinkFault::Stall) => Poll::Pending,
                Some(LinkFault::Refuse) => {
                    state.traffic.broken += 1;
                    Poll::Ready(Err(io::ErrorKind::ConnectionRefused.into()))
                }
                _ => Poll::Ready(Ok(Self {
                    links: links.clone(),
                    awaits_reply: false,
                    drip: Alarm::default(),
                })),
            }
        })
        .await
    }

    pub(super) fn write(
        &mut self,
        socket: &mut TcpStream,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Tapped<usize> {
        let mut state = self.links.state();
        let allowance = match state.fault_watched_by(context.waker()) {
            Some(LinkFault::Stall) => return Ok(Poll::Pending),
            Some(LinkFault::Refuse) => 0,
            Some(LinkFault::CutAfterSent(cut)) => until_cut(&state, cut, state.traffic.bytes_sent),
            _ => usize::MAX,
        };
        if allowance == 0 {
            return Err(broken(&mut state));
        }
        let progress = Pin::new(socket).poll_write(context, &bytes[..bytes.len().min(allowance)]);
        if let Poll::Ready(Ok(sent)) = progress {
            state.traffic.bytes_sent += sent as u64;
            self.awaits_reply = true;
        }
        Ok(progress)
    }

    pub(super) fn read(
        &mut self,
        socket: &mut TcpStream,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Tapped<()> {
        let mut state = self.links.state();
        let fault = state.fault_watched_by(context.waker());
        match fault {
            Some(LinkFault::Stall) => return Ok(Poll::Pending),
            Some(LinkFault::Refuse) => return Err(broken(&mut state)),
            _ => {}
        }
        // The other faults act on a byte that has arrived, so an idle link stays whole.
        match socket.poll_peek(context, &mut ReadBuf::new(&mut [0])) {
            Poll::Ready(Ok(1..)) => {}
            nothing => return Ok(nothing.map_ok(drop)),
        }
        let allowance = match fault {
            Some(LinkFault::DropReply) => 0,
            Some(LinkFault::CutAfterReceived(cut) | LinkFault::TruncateAfterReceived(cut)) => {
                until_cut(&state, cut, state.traffic.bytes_received)
            }
            Some(LinkFault::Drip(interval)) => {
                if self.drip.bound(interval, Poll::<()>::Pending, context).is_pending() {
                    return Ok(Poll::Pending);
                }
                1
            }
            _ => usize::MAX,
        };
        if allowance == 0 {
            return Err(broken(&mut state));
        }

        let mut part =
            ReadBuf::new(buffer.initialize_unfilled_to(allowance.min(buffer.remaining())));
        let progress = Pin::new(socket).poll_read(context, &mut part);
        let received = part.filled().len();
        buffer.advance(received);
        state.traffic.bytes_received += received as u64;
        if received > 0 && std::mem::take(&mut self.awaits_reply) {
            state.traffic.round_trips += 1;
        }
        Ok(progress)
    }
}

/// How many more bytes may pass. A cut happens once, so that the backend can recover from it.
fn until_cut(state: &LinkState, cut: u64, passed: u64) -> usize {
    let left = (state.traffic.broken == 0).then(|| cut.saturating_sub(passed));
    left.and_then(|left| left.try_into().ok()).unwrap_or(usize::MAX)
}

fn broken(state: &mut LinkState) -> Break {
    state.traffic.broken += 1;
    match state.fault {
        Some(LinkFault::TruncateAfterReceived(_)) => Break::Close,
        _ => Break::Reset,
    }
}
