// SPDX-License-Identifier: BSD-3-Clause
//! One client's leased turn at a resource.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Component, Holder, Resolution, Time, Token, Version};

/// Names a session. It is random, so it says nothing of the session's token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SessionId(pub(crate) [u8; 16]);

/// What a session is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Kind {
    /// Changes the data, to make the next version.
    Write,
    /// Reads the live data.
    Read,
    /// Copies the active version into a snapshot.
    Snapshot,
    /// Repairs the data after an uncertain write.
    Recovery,
}

/// Where a session stands. It leaves `Open` once, and never changes again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    /// It holds its lease.
    Open,
    /// It did its work.
    Completed,
    /// It gave up, having changed nothing.
    Aborted,
    /// Its lease ran out.
    Expired,
    /// A writer took the place of this snapshot session.
    Invalidated,
    /// This write may have changed some of the data.
    Uncertain,
}

/// How and when a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ending {
    /// Never `Open`.
    pub state: State,
    /// When.
    pub at: Time,
    /// What a completed recovery decided.
    pub resolution: Option<Resolution>,
}

/// How far the calls to a snapshot's participants have come.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Callbacks {
    /// Some have not been answered.
    Pending,
    /// Every participant has quiesced and captured.
    Answered,
    /// One failed, as this text says.
    Failed(String),
}

/// A write, a live read, a snapshot generation or a recovery.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Session {
    /// Its name.
    pub id: SessionId,
    /// What it is for.
    pub kind: Kind,
    /// Who asked for it, for people to read.
    pub owner: String,
    /// Above that of every earlier session of the resource.
    pub token: Token,
    /// The version that it makes, reads, copies or decides on.
    pub version: Version,
    /// When it was admitted.
    pub started_at: Time,
    /// The first moment at which its lease has run out.
    pub expires_at: Time,
    /// `None` while it is open.
    pub ending: Option<Ending>,
    /// `None` unless it is a snapshot session with participants.
    pub callbacks: Option<Callbacks>,
    /// What an open or completed snapshot session has uploaded, by name.
    pub components: Vec<Component>,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Write, Self::Read, Self::Snapshot, Self::Recovery];
}

impl Session {
    /// Where it stands.
    pub fn state(&self) -> State {
        self.ending.map_or(State::Open, |ending| ending.state)
    }

    /// What those who are refused because of it may know.
    pub fn holder(&self) -> Holder {
        let Self { id, kind, expires_at, .. } = *self;
        Holder { id, kind, owner: self.owner.clone(), expires_at }
    }

    /// Whether it has not ended.
    pub fn is_open(&self) -> bool {
        self.ending.is_none()
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl FromStr for SessionId {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Write => "write",
            Self::Read => "live read",
            Self::Snapshot => "snapshot session",
            Self::Recovery => "recovery",
        })
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}
