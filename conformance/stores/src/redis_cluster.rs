// SPDX-License-Identifier: BSD-3-Clause
//! A Redis Cluster of three primaries.

use std::ops::Range;

use crate::{Port, RedisServer, wait_until};

const SLOTS: u16 = 16_384;
const NODES: u16 = 3;

/// Three primaries that start with a third of the slots each, in order.
#[derive(Debug)]
pub struct RedisCluster {
    nodes: Vec<RedisServer>,
    _bus_ports: Vec<Port>,
}

impl RedisCluster {
    /// Starts the nodes, and waits until each can serve.
    pub fn start() -> Self {
        let bus_ports: Vec<_> = (0..NODES).map(|_| Port::reserve()).collect();
        let config = |bus| {
            format!("cluster-enabled yes\ncluster-port {bus}\ncluster-require-full-coverage no")
        };
        let nodes: Vec<_> =
            bus_ports.iter().map(|bus| RedisServer::with_config(&config(bus))).collect();
        for (index, node) in nodes.iter().enumerate() {
            let slots = Self::first_slots(index);
            let (first, last) = (slots.start.to_string(), (slots.end - 1).to_string());
            node.run::<()>(&["CLUSTER", "ADDSLOTSRANGE", &first, &last]);
            node.run::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &(index + 1).to_string()]);
        }
        for (index, node) in nodes.iter().enumerate() {
            for (peer, bus) in nodes.iter().zip(&bus_ports).skip(index + 1) {
                let (port, bus) = (peer.port().to_string(), bus.to_string());
                node.run::<()>(&["CLUSTER", "MEET", "127.0.0.1", &port, &bus]);
            }
        }
        for node in &nodes {
            wait_until("the cluster has formed", || {
                let info: String = node.run(&["CLUSTER", "INFO"]);
                info.contains("cluster_state:ok") && info.contains("cluster_slots_ok:16384")
            });
        }
        Self { nodes, _bus_ports: bus_ports }
    }

    /// The slots that a node starts with.
    fn first_slots(node: usize) -> Range<u16> {
        let boundary = |node| (node * usize::from(SLOTS) / usize::from(NODES)) as u16;
        boundary(node)..boundary(node + 1)
    }

    /// The nodes.
    pub fn nodes(&self) -> &[RedisServer] {
        &self.nodes
    }

    /// The nodes, to stop or restart.
    pub fn nodes_mut(&mut self) -> &mut [RedisServer] {
        &mut self.nodes
    }

    /// The first node's URL.
    pub fn url(&self) -> String {
        self.nodes[0].url()
    }

    /// `127.0.0.1:PORT` for each node, as a backend's `allow` takes it.
    pub fn endpoints(&self) -> Vec<String> {
        self.nodes.iter().map(|node| format!("127.0.0.1:{}", node.port())).collect()
    }

    /// Moves a slot as `redis-cli --cluster reshard` does, but key by key, calling `meanwhile`
    /// before each key and after the last.
    pub fn move_slot(&self, slot: u16, from: usize, to: usize, mut meanwhile: impl FnMut()) {
        let (source, target, slot) = (&self.nodes[from], &self.nodes[to], slot.to_string());
        let id = |node: &RedisServer| node.run::<String>(&["CLUSTER", "MYID"]);
        target.run::<()>(&["CLUSTER", "SETSLOT", &slot, "IMPORTING", &id(source)]);
        source.run::<()>(&["CLUSTER", "SETSLOT", &slot, "MIGRATING", &id(target)]);
        loop {
            meanwhile();
            let keys: Vec<String> = source.run(&["CLUSTER", "GETKEYSINSLOT", &slot, "1"]);
            let Some(key) = keys.first() else { break };
            source.run::<()>(&[
                "MIGRATE",
                "127.0.0.1",
                &target.port().to_string(),
                key,
                "0",
                "5000",
            ]);
        }
        for node in [target, source].into_iter().chain(&self.nodes) {
            node.run::<()>(&["CLUSTER", "SETSLOT", &slot, "NODE", &id(target)]);
        }
    }
}
