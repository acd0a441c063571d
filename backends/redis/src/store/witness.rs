// SPDX-License-Identifier: BSD-3-Clause
//! Keeps witnesses up to date, as `lua/witness.lua` describes them.

use velocity_backend_sdk::Result;

use super::{NodeId, Store, Target, Topology, sentinel, slots};
use crate::keys;
use crate::scripts;

/// The last look at all witnesses.
#[derive(Default)]
pub(super) struct Review {
    topology: Topology,
    lineages: String,
    latest_loss_us: i64,
}

/// How many of a node's witnesses to look at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    All,
    /// The first, and the rest only if that one was behind. What loses writes strikes a whole node,
    /// and a slot that this passes over is reviewed when a request finds it unwitnessed.
    Sample,
}

impl Target<'_> {
    /// The key of the witness for a request that goes here.
    pub(crate) fn witness(&self) -> String {
        keys::witness(self.slot.map_or(0, slots::tag_in))
    }
}

impl Store {
    /// Updates the witnesses, and gives the time of the latest loss that any has shown, in µs.
    pub(crate) fn review_witnesses(&mut self, depth: Depth) -> Result<i64> {
        self.discover()?;
        let lineages = self.lineages().collect::<Result<String>>()?;
        for node in self.topology.primaries() {
            if self.renew_witnesses(node, &lineages, depth)? > 0 && depth == Depth::Sample {
                self.renew_witnesses(node, &lineages, Depth::All)?;
            }
        }
        (self.review.topology, self.review.lineages) = (self.topology.clone(), lineages);
        Ok(self.review.latest_loss_us)
    }

    /// The latest loss that any review has found, in µs.
    pub(crate) fn latest_loss_us(&self) -> i64 {
        self.review.latest_loss_us
    }

    /// Checks every primary. A loss is dated when it is noticed, so it pays to notice it early.
    pub(super) fn review_witnesses_if_changed(&mut self) -> Result<()> {
        let lineages = self.lineages().collect::<Result<String>>()?;
        if lineages != self.review.lineages || self.topology != self.review.topology {
            let is_first = self.review.topology == Topology::Unknown;
            self.review_witnesses(if is_first { Depth::Sample } else { Depth::All })?;
        }
        Ok(())
    }

    /// Updates one node's witnesses, even while others are down.
    pub(super) fn review_witnesses_of(&mut self, node: NodeId) -> Result<()> {
        self.discovered = None;
        self.refresh_topology()?;
        let lineages: String = self.lineages().flatten().collect();
        self.renew_witnesses(node, &lineages, Depth::All).map(drop)
    }

    /// Each primary's lineage, asked anew, between spaces.
    fn lineages(&mut self) -> impl Iterator<Item = Result<String>> {
        let primaries = self.topology.primaries().into_iter();
        primaries.map(|node| Ok(format!(" {} ", self.nodes[node].inspect(&self.address)?)))
    }

    /// Gives how many were behind.
    fn renew_witnesses(&mut self, node: NodeId, lineages: &str, depth: Depth) -> Result<u64> {
        let tags: Vec<u32> = match &self.topology {
            Topology::Cluster(ranges) => {
                let owned = ranges.iter().filter(|(_, owner)| *owner == node);
                let tags = owned.flat_map(|(slots, _)| slots.clone().map(slots::tag_in));
                tags.take(if depth == Depth::All { usize::MAX } else { 1 }).collect()
            }
            _ => vec![0],
        };
        let loss_goes_on = self.address.sentinel.as_ref().map(|_| sentinel::LOSS_GOES_ON);
        let session = self.nodes[node].session(&self.address)?;
        let mut command = scripts::review_witnesses();
        command.arg(&session.facts.lineage).arg(lineages);
        command.arg(loss_goes_on.unwrap_or_default().as_micros() as u64);
        command.arg(tags.into_iter().map(keys::witness).collect::<Vec<_>>());
        let (latest_us, renewed): (i64, u64) = session.link.run(&command)?;
        self.review.latest_loss_us = self.review.latest_loss_us.max(latest_us);
        Ok(renewed)
    }
}
