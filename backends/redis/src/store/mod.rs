// SPDX-License-Identifier: BSD-3-Clause
//! Reaches Redis, whatever its shape: finds the primaries and keeps a connection to each.

mod address;
mod dispatch;
mod link;
mod node;
mod scan;
mod sentinel;
mod slots;
mod witness;

use std::ops::RangeInclusive;
use std::time::Instant;

use velocity_backend_sdk::{Error, Result};

pub(crate) use self::address::Address;
use self::address::Endpoint;
pub(crate) use self::dispatch::{Failure, Keyed, Request, Target};
pub(crate) use self::link::{convert, unexpected_reply};
use self::node::Node;
pub(crate) use self::scan::Scan;
use self::sentinel::SentinelLink;
pub(crate) use self::witness::Depth;
use self::witness::Review;

/// An index into [`Store::nodes`].
type NodeId = usize;

pub(crate) struct Store {
    address: Address,
    /// Every server that has been heard of, starting with the URL's.
    nodes: Vec<Node>,
    sentinel: SentinelLink,
    topology: Topology,
    /// When the topology was last found out, unless something has cast doubt on it since.
    discovered: Option<Instant>,
    review: Review,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
enum Topology {
    #[default]
    Unknown,
    Single(NodeId),
    /// In the order of the slots.
    Cluster(Vec<(RangeInclusive<u16>, NodeId)>),
}

impl Store {
    pub(crate) fn new(address: Address) -> Self {
        Self {
            nodes: vec![Node::new(address.endpoint.clone())],
            address,
            sentinel: SentinelLink::default(),
            topology: Topology::Unknown,
            discovered: None,
            review: Review::default(),
        }
    }

    /// Whether Redis has been reached, and is not a cluster.
    pub(crate) fn is_known_single(&self) -> bool {
        matches!(self.topology, Topology::Single(_))
    }

    pub(crate) fn is_cluster(&mut self) -> Result<bool> {
        self.refresh_topology()?;
        Ok(!self.is_known_single())
    }

    pub(crate) fn check_health(&mut self) -> Result<()> {
        self.discover()?;
        self.review_witnesses_if_changed()
    }

    /// What is known stays in use while nobody can say better: its primaries may well be up.
    fn refresh_topology(&mut self) -> Result<()> {
        let is_due =
            |at: Instant| self.address.sentinel.is_some() && at.elapsed() > sentinel::ASK_EVERY;
        if self.discovered.is_some_and(|at| !is_due(at)) {
            return Ok(());
        }
        self.discover()
            .or_else(|error| if self.topology == Topology::Unknown { Err(error) } else { Ok(()) })
    }

    fn discover(&mut self) -> Result<()> {
        let found = match &self.address.sentinel {
            Some(sentinels) => {
                let primary = self.sentinel.primary(sentinels, self.address.is_tls);
                primary.map(|primary| Topology::Single(self.node_at(primary)))
            }
            None => self.ask_any_node(),
        };
        self.discovered = (found.is_ok() || self.topology != Topology::Unknown).then(Instant::now);
        self.topology = found?;
        Ok(())
    }

    fn ask_any_node(&mut self) -> Result<Topology> {
        let mut candidates: Vec<_> = (0..self.nodes.len()).collect();
        candidates.sort_by_cached_key(|&node| !self.nodes[node].is_connected());
        let mut answer = self.ask_node(candidates[0]);
        for &node in &candidates[1..] {
            answer = answer.or_else(|_| self.ask_node(node));
        }
        answer
    }

    fn ask_node(&mut self, node: NodeId) -> Result<Topology> {
        let endpoint = self.nodes[node].endpoint.clone();
        let session = self.nodes[node].session(&self.address)?;
        if !session.facts.is_cluster {
            return Ok(Topology::Single(node));
        }
        let ranges = slots::ask(&mut session.link, &endpoint)?.into_iter();
        Ok(Topology::Cluster(ranges.map(|(slots, owner)| (slots, self.node_at(owner))).collect()))
    }

    fn node_at(&mut self, endpoint: Endpoint) -> NodeId {
        self.nodes.iter().position(|node| node.endpoint == endpoint).unwrap_or_else(|| {
            self.nodes.push(Node::new(endpoint));
            self.nodes.len() - 1
        })
    }
}

impl Topology {
    fn primaries(&self) -> Vec<NodeId> {
        let mut primaries = Vec::new();
        match self {
            Topology::Unknown => {}
            Topology::Single(node) => primaries.push(*node),
            Topology::Cluster(ranges) => {
                for (_, node) in ranges {
                    if !primaries.contains(node) {
                        primaries.push(*node);
                    }
                }
            }
        }
        primaries
    }

    /// The primary that holds `key`, and the key's slot if there are slots.
    fn locate(&self, key: impl FnOnce() -> String) -> Result<(NodeId, Option<u16>)> {
        let ranges = match self {
            Topology::Single(node) => return Ok((*node, None)),
            Topology::Cluster(ranges) => ranges.as_slice(),
            Topology::Unknown => &[],
        };
        let slot = slots::slot_of(&key());
        match ranges.get(ranges.partition_point(|(slots, _)| *slots.end() < slot)) {
            Some((slots, node)) if slots.contains(&slot) => Ok((*node, Some(slot))),
            _ => Err(Error::unavailable(format!("no node of the cluster serves slot {slot}"))),
        }
    }
}
