// SPDX-License-Identifier: BSD-3-Clause
//! An instance, with the plans that it knows.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use velocity_sandbox::contract::PlanId;
use velocity_sandbox::{Fault, Instance};

use super::job::Plan;

pub(crate) struct Session {
    pub(crate) instance: Instance,
    pub(super) prepared: HashMap<PlanId, Weak<Plan>>,
}

impl Session {
    pub(super) fn new(instance: Instance) -> Self {
        Self { instance, prepared: HashMap::default() }
    }

    pub(crate) async fn prepare(&mut self, plan: &Arc<Plan>) -> Result<(), Fault> {
        if !self.prepared.contains_key(&plan.id) {
            self.instance.prepare(plan.id, &plan.contract).await?;
            self.prepared.insert(plan.id, Arc::downgrade(plan));
        }
        Ok(())
    }

    pub(super) async fn release_unheld_plans(&mut self) -> Result<(), Fault> {
        let unheld = self.prepared.extract_if(|_, plan| plan.strong_count() == 0);
        for id in unheld.map(|(id, _)| id).collect::<Vec<_>>() {
            self.instance.release(id).await?;
        }
        Ok(())
    }
}
