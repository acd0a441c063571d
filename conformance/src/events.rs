// SPDX-License-Identifier: BSD-3-Clause
//! What scenarios send, in names that a person can read. Backends get their hashes.

use std::fmt;

use sha2::{Digest, Sha256};
use velocity_sandbox::contract::{self, Content, Hash, Instant, PlanId};

/// Longer than any scenario runs between two tries of one event.
const DEFAULT_KEEP_MS: u64 = 7 * 24 * 3_600_000;

/// A subject, a `per` value, a member or a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name {
    number: Option<u64>,
    label: &'static str,
}

impl Name {
    pub(crate) fn numbered(label: &'static str, number: u64) -> Self {
        Self { number: Some(number), label }
    }

    pub(crate) fn hash(self) -> Hash {
        hash_of(&self.to_string())
    }
}

impl From<&'static str> for Name {
    fn from(label: &'static str) -> Self {
        Self { number: None, label }
    }
}

/// The same in every run, so that a sketch's error is too.
pub(crate) fn hash_of(text: &str) -> Hash {
    let digest = Sha256::digest(text);
    u128::from_be_bytes(*digest.first_chunk().expect("SHA-256 has 32 bytes")).into()
}

/// One series of a plan, for one subject and one `per` value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cell {
    pub(crate) series: u32,
    pub(crate) subject: Name,
    pub(crate) per: Option<Name>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    None,
    Count,
    Amount(i128),
    Member(Name),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Touch {
    pub(crate) cell: Cell,
    pub(crate) change: Change,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Claim {
    pub(crate) key: Name,
    pub(crate) owner: Name,
    pub(crate) digest: u64,
    pub(crate) keep_ms: u64,
}

#[derive(Debug, Clone)]
pub(crate) struct Event {
    pub(crate) plan: PlanId,
    pub(crate) touches: Vec<Touch>,
    pub(crate) claim: Option<Claim>,
}

impl Event {
    /// One event that does what both do.
    pub(crate) fn and(mut self, other: Event) -> Self {
        self.touches.extend(other.touches);
        self
    }

    /// Gives the event an idempotency key, which belongs to the subject of its first touch.
    pub(crate) fn keyed(mut self, key: impl Into<Name>) -> Self {
        let owner = self.touches[0].cell.subject;
        self.claim = Some(Claim { key: key.into(), owner, digest: 1, keep_ms: DEFAULT_KEEP_MS });
        self
    }

    pub(crate) fn owned_by(self, owner: impl Into<Name>) -> Self {
        self.with_claim(|claim| claim.owner = owner.into())
    }

    pub(crate) fn with_digest(self, digest: u64) -> Self {
        self.with_claim(|claim| claim.digest = digest)
    }

    pub(crate) fn kept_for(self, keep_ms: u64) -> Self {
        self.with_claim(|claim| claim.keep_ms = keep_ms)
    }

    pub(crate) fn changes_something(&self) -> bool {
        self.touches.iter().any(|touch| touch.change != Change::None)
    }

    fn with_claim(mut self, edit: impl FnOnce(&mut Claim)) -> Self {
        edit(self.claim.as_mut().expect("the event is keyed first"));
        self
    }
}

/// History for one cell: an [`Change::Amount`] for its total, or any number of members.
#[derive(Debug, Clone)]
pub(crate) struct Seed {
    pub(crate) cell: Cell,
    pub(crate) at: Instant,
    pub(crate) content: Vec<Change>,
}

impl From<&Seed> for contract::Entry {
    fn from(seed: &Seed) -> Self {
        let member = |change: &Change| match change {
            Change::Member(member) => Some(member.hash()),
            _ => None,
        };
        let content = match seed.content[..] {
            [Change::Amount(total)] => Content::Total(total.into()),
            _ => Content::Members(seed.content.iter().filter_map(member).collect()),
        };
        let Cell { series, subject, per } = seed.cell;
        Self { series, subject: subject.hash(), per: per.map(Name::hash), at: seed.at, content }
    }
}

pub(crate) fn to_batch(events: &[Event], now: Option<Instant>) -> contract::Batch {
    let header = |event: &Event| contract::Event {
        plan: event.plan,
        touches: event.touches.len() as u32,
        claim: event.claim.map(|Claim { key, owner, digest, keep_ms }| contract::Claim {
            owner: owner.hash(),
            key: hash_of(&format!("{owner}/{key}")),
            digest,
            keep_ms,
        }),
    };
    let touch = |Touch { cell, change }: &Touch| contract::Touch {
        series: cell.series,
        subject: cell.subject.hash(),
        per: cell.per.map(Name::hash),
        change: match *change {
            Change::None => contract::Change::None,
            Change::Count => contract::Change::Count,
            Change::Amount(amount) => contract::Change::Amount(amount.into()),
            Change::Member(member) => contract::Change::Member(member.hash()),
        },
    };
    contract::Batch {
        events: events.iter().map(header).collect(),
        touches: events.iter().flat_map(|event| &event.touches).map(touch).collect(),
        now,
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.label)?;
        self.number.map_or(Ok(()), |number| write!(formatter, "-{number}"))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "series {} of {}", self.series, self.subject)?;
        self.per.map_or(Ok(()), |per| write!(formatter, " per {per}"))
    }
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => formatter.write_str("no change"),
            Self::Count => formatter.write_str("count"),
            Self::Amount(amount) => write!(formatter, "{amount:+}"),
            Self::Member(member) => member.fmt(formatter),
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "plan {}", self.plan)?;
        if let Some(Claim { key, owner, digest, keep_ms }) = self.claim {
            write!(formatter, ", {key} of {owner}, digest {digest}, kept {keep_ms} ms")?;
        }
        self.touches
            .iter()
            .try_for_each(|Touch { cell, change }| write!(formatter, "; {cell}: {change}"))
    }
}
