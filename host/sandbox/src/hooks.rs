// SPDX-License-Identifier: BSD-3-Clause
//! The conformance kit's ways to disturb a backend. No [`Settings`](crate::Settings) reach them.

use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

/// What [`Component::open_with`](crate::Component::open_with) does to an instance's surroundings.
#[derive(Debug, Clone, Default)]
pub struct Hooks {
    /// Added to the guest's wall clock.
    pub clock_skew_ms: i64,
    /// Carries all of the instance's connections, over `tcp` and `wasi:http`.
    pub links: Option<Links>,
}

/// A way for links to fail. Bytes are counted below TLS, over all links, from [`Links::set`] on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkFault {
    /// The store is down: new connections are refused, and open ones are reset.
    Refuse,
    /// This many bytes reach the store. The link that sends one more is reset, once.
    CutAfterSent(u64),
    /// This many bytes reach the backend. The link that receives one more is reset, once.
    CutAfterReceived(u64),
    /// As `CutAfterReceived`, but the backend sees an orderly close.
    TruncateAfterReceived(u64),
    /// Requests reach the store. Every link on which a reply begins is reset before its first byte.
    DropReply,
    /// Nothing moves and nothing fails.
    Stall,
    /// Replies arrive one byte at a time, this far apart.
    Drip(Duration),
}

/// What has crossed the links since the last [`Links::set`] or [`Links::heal`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Attempts to connect to a granted endpoint.
    pub connections: u64,
    /// Bytes from the backend to its store.
    pub bytes_sent: u64,
    /// Bytes from the store to the backend.
    pub bytes_received: u64,
    /// How often a link turned from sending to receiving.
    pub round_trips: u64,
    /// How many links the fault has refused, reset or closed.
    pub broken: u64,
}

/// A switch for the links of every instance that was opened with it or with a clone.
#[derive(Debug, Clone, Default)]
pub struct Links(Arc<Mutex<LinkState>>);

#[derive(Debug, Default)]
pub(crate) struct LinkState {
    pub(crate) fault: Option<LinkFault>,
    pub(crate) traffic: Traffic,
    /// The tasks that wait on a link, and must look again when the fault changes.
    waiting: Vec<Waker>,
}

impl LinkState {
    /// The current fault. The task is woken when it changes.
    pub(crate) fn fault_watched_by(&mut self, waker: &Waker) -> Option<LinkFault> {
        if !self.waiting.iter().any(|known| known.will_wake(waker)) {
            self.waiting.push(waker.clone());
        }
        self.fault
    }
}

impl Links {
    /// Makes the links fail, open ones included, and counts traffic afresh.
    pub fn set(&self, fault: LinkFault) {
        self.switch(Some(fault));
    }

    /// Ends the fault and counts traffic afresh. A link that it broke stays broken.
    pub fn heal(&self) {
        self.switch(None);
    }

    /// The traffic since the last switch. A backend with no links never has any.
    pub fn traffic(&self) -> Traffic {
        self.state().traffic
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, LinkState> {
        self.0.lock()
    }

    fn switch(&self, fault: Option<LinkFault>) {
        let fresh = LinkState { fault, ..LinkState::default() };
        let previous = std::mem::replace(&mut *self.state(), fresh);
        previous.waiting.into_iter().for_each(Waker::wake);
    }
}
