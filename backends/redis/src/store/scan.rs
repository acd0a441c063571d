// SPDX-License-Identifier: BSD-3-Clause
//! Walks the keys of every primary.

use serde::{Deserialize, Serialize};
use velocity_backend_sdk::{Error, Result};

use super::{Store, Topology, slots};

const KEYS_PER_STEP: usize = 1000;

/// A place in a walk. It can be carried from one instance to another.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Scan {
    /// Who held what when the walk began. `SCAN`'s promise to miss no key holds only on one server
    /// process, and only for keys that stay on it.
    arrangement: Option<String>,
    primary: usize,
    cursor: u64,
    is_done: bool,
}

impl Scan {
    pub(crate) fn is_done(&self) -> bool {
        self.is_done
    }

    /// Some of the keys that match, perhaps none, and perhaps some again.
    pub(crate) fn step(&mut self, store: &mut Store, pattern: &str) -> Result<Vec<String>> {
        let arrangement = store.arrangement()?;
        if *self.arrangement.get_or_insert_with(|| arrangement.clone()) != arrangement {
            return Err(Error::unavailable(
                "Redis was resharded or failed over meanwhile; start again",
            ));
        }
        let primaries = store.topology.primaries();
        let node =
            *primaries.get(self.primary).ok_or_else(|| Error::other("the cursor is not valid"))?;
        let mut command = redis::cmd("SCAN");
        command.arg(self.cursor).arg("MATCH").arg(pattern).arg("COUNT").arg(KEYS_PER_STEP);
        let (cursor, keys) = store.nodes[node].session(&store.address)?.link.run(&command)?;
        self.cursor = cursor;
        self.primary += usize::from(cursor == 0);
        self.is_done = self.primary == primaries.len();
        Ok(keys)
    }
}

impl Store {
    fn arrangement(&mut self) -> Result<String> {
        self.discover()?;
        let ranges = match &self.topology {
            Topology::Cluster(ranges) => ranges.as_slice(),
            _ => &[],
        };
        let mut arrangement = String::new();
        for node in self.topology.primaries() {
            let session = self.nodes[node].session(&self.address)?;
            if session.facts.is_cluster && slots::is_resharding(&mut session.link)? {
                return Err(Error::unavailable(
                    "the cluster is being resharded; try again after that",
                ));
            }
            let owned: Vec<_> =
                ranges.iter().filter(|(_, owner)| *owner == node).map(|(slots, _)| slots).collect();
            arrangement += &format!("{}{owned:?}", session.facts.run_id);
        }
        Ok(arrangement)
    }
}
