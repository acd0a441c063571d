// SPDX-License-Identifier: BSD-3-Clause
//! Redis Cluster's hash slots.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use redis::Value;
use velocity_backend_sdk::{Error, Result};

use super::address::Endpoint;
use super::link::{Link, convert};

const SLOTS: usize = 16_384;

/// For each slot, the least number that hashes to it.
static TAGS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let (mut tags, mut missing) = (vec![None; SLOTS], SLOTS);
    for tag in 0.. {
        let known = &mut tags[usize::from(slot_of_tag(&u32::to_string(&tag)))];
        missing -= usize::from(known.is_none());
        known.get_or_insert(tag);
        if missing == 0 {
            break;
        }
    }
    tags.into_iter().flatten().collect()
});

/// The slot of one of our keys, all of which have a tag.
pub(super) fn slot_of(key: &str) -> u16 {
    slot_of_tag(key.split(['{', '}']).nth(1).unwrap_or(key))
}

/// A tag that puts a key in `slot`.
pub(super) fn tag_in(slot: u16) -> u32 {
    TAGS[usize::from(slot)]
}

fn slot_of_tag(tag: &str) -> u16 {
    crc16::State::<crc16::XMODEM>::calculate(tag.as_bytes()) % SLOTS as u16
}

/// Asks a node which primary has which slots. The ranges come in order.
pub(super) fn ask(
    link: &mut Link,
    asked: &Endpoint,
) -> Result<Vec<(RangeInclusive<u16>, Endpoint)>> {
    let read_range = |range: Vec<Value>| {
        let (first, last, primary): (u16, u16, Vec<Value>) = convert(first_of(range, 3))?;
        let (host, port): (Option<String>, u16) = convert(first_of(primary, 2))?;
        Ok((first..=last, Endpoint { host: host.unwrap_or_default(), port }.seen_from(asked)))
    };
    let ranges: Vec<Value> = link.run(redis::cmd("CLUSTER").arg("SLOTS"))?;
    let mut ranges =
        ranges.into_iter().map(|range| read_range(convert(range)?)).collect::<Result<Vec<_>>>()?;
    if ranges.is_empty() {
        return Err(Error::unavailable(format!("the cluster at {asked} has no slots assigned")));
    }
    ranges.sort_by_key(|(slots, _)| *slots.start());
    Ok(ranges)
}

/// Whether a node is handing a slot over or taking one.
pub(super) fn is_resharding(link: &mut Link) -> Result<bool> {
    let nodes: String = link.run(redis::cmd("CLUSTER").arg("NODES"))?;
    Ok(nodes.contains("->-") || nodes.contains("-<-"))
}

/// Later versions of Redis add elements at the end.
fn first_of(mut values: Vec<Value>, count: usize) -> Value {
    values.truncate(count);
    Value::Array(values)
}

impl Endpoint {
    /// A node that announces no host means the one on which it was reached.
    pub(super) fn seen_from(self, announcer: &Endpoint) -> Self {
        if self.host.is_empty() { Self { host: announcer.host.clone(), ..self } } else { self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_those_of_the_cluster_specification() {
        assert_eq!(slot_of("a{123456789}b"), 0x31C3);
        assert!((0..SLOTS as u16).all(|slot| slot_of(&crate::keys::witness(tag_in(slot))) == slot));
    }
}
