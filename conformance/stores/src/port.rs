// SPDX-License-Identifier: BSD-3-Clause
//! Loopback ports that stay free for their holder.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;

/// Below the kernel's ephemeral range, so no outgoing connection takes a stopped server's port.
const CANDIDATES: Range<u16> = 12_000..32_000;

/// A TCP port on loopback that no other test, in any process, is given while this lives.
#[derive(Debug)]
pub struct Port {
    number: u16,
    /// The UDP port of the same number serves as the lock.
    _reservation: UdpSocket,
}

impl Port {
    /// Finds a free port.
    pub fn reserve() -> Self {
        let random = RandomState::new();
        let candidate = |attempt: u32| {
            let number =
                CANDIDATES.start + (random.hash_one(attempt) % CANDIDATES.len() as u64) as u16;
            let reservation = UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
            TcpListener::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
            Some(Self { number, _reservation: reservation })
        };
        (0..1000).find_map(candidate).expect("a free loopback port")
    }

    /// The port's number.
    pub fn number(&self) -> u16 {
        self.number
    }
}

impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(formatter)
    }
}
