// SPDX-License-Identifier: BSD-3-Clause
//! Record and query over HTTP, at the top rate.

use anyhow::Result;

use crate::deployment::Deployment;
use crate::figures::Figures;
use crate::load;
use crate::store::Store;
use crate::traffic::Traffic;
use crate::workload::Workload;

#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub workload: Workload,
    pub store: fn() -> Store,
    pub traffic: Traffic,
    /// Recorded before the clock starts.
    pub earlier_events: usize,
}

impl Run {
    pub(crate) fn new(workload: Workload, store: fn() -> Store, traffic: Traffic) -> Self {
        Self { workload, store, traffic, earlier_events: 0 }
    }

    pub(crate) fn record(self) -> Result<Figures> {
        self.measure("record", &[self.earlier(), self.traffic])
    }

    pub(crate) fn query(self) -> Result<Figures> {
        self.measure("query", &[self.earlier()])
    }

    fn earlier(self) -> Traffic {
        Traffic { events: self.earlier_events, ..self.traffic }
    }

    fn measure(self, route: &str, counted: &[Traffic]) -> Result<Figures> {
        let deployment = Deployment::start((self.store)(), self.workload)?;
        let earlier = self.earlier().requests("acme", "record");
        let timed = self.traffic.requests("acme", route);
        self.workload.wait_for_room_in_bucket()?;
        load::send(deployment.port, &earlier)?;
        let figures =
            deployment.measure(self.traffic.events, || load::send(deployment.port, &timed))?;
        deployment.check_counts(counted)?;
        Ok(figures)
    }
}
