// SPDX-License-Identifier: BSD-3-Clause
//! What a scenario works with: a [`Trial`] of one backend, in namespaces of its own.
//!
//! A trial sends each call to both the backend and the reference model, and fails at the first
//! reply that the model does not allow. Scenarios add the numbers that the rule is about.

mod blobs;
mod cells;
mod counting;
mod erasing;
pub(crate) mod partition;
mod records;
mod replica;
mod scale;
mod seeding;

use futures_util::future::join_all;
use velocity_sandbox::contract::{Instant, Plan, PlanId, Series};
use velocity_sandbox::{Capabilities, Durability, Instance, Links};

pub(crate) use self::cells::{Cells, Definitions};
pub(crate) use self::counting::failure_of;
use self::partition::Partition;
pub(crate) use self::replica::Replica;
pub(crate) use self::scale::{AGGREGATIONS, Scale, WINDOW_TYPES};
use crate::events::hash_of;
use crate::model::Model;
use crate::verdict::{Called, Verdict};
use crate::{Candidate, Options};

/// The most instances that race.
pub(crate) const MOST_RACERS: u64 = 4;

/// How much a subject has been through when a scenario first writes to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Load {
    Fresh,
    /// Each cell first gets hundreds of events, which expected values leave out.
    Busy,
}

pub(crate) struct Trial<'a> {
    pub(crate) candidate: &'a Candidate,
    pub(crate) options: &'a Options,
    pub(crate) scale: Scale,
    pub(crate) model: Model,
    /// The instance that gets the calls.
    pub(crate) replica: Replica,
    other_replica: Option<Replica>,
    load: Load,
    namespace: String,
    partitions: Vec<Partition>,
    /// The names of the payloads that the trial has begun.
    payloads: Vec<String>,
    /// Where the clock starts. It is ahead of the real one, so that no store expires anything.
    origin: Instant,
}

pub(crate) fn real_clock() -> Instant {
    jiff::Timestamp::now().as_millisecond()
}

fn throwaway_namespace() -> String {
    format!("tck-{:016x}", rand::random::<u64>())
}

impl<'a> Trial<'a> {
    pub(crate) async fn begin(
        candidate: &'a Candidate,
        options: &'a Options,
        scale: Scale,
        load: Load,
    ) -> Verdict<Self> {
        let origin = scale.common_boundary_after(real_clock() + scale.ms(60));
        Ok(Self {
            replica: Replica::start(candidate, 0).await?,
            other_replica: None,
            model: Model::new(origin),
            namespace: throwaway_namespace(),
            partitions: Vec::new(),
            payloads: Vec::new(),
            candidate,
            options,
            scale,
            load,
            origin,
        })
    }

    /// Erases what the trial wrote, and begins it anew in another namespace.
    pub(crate) async fn start_over(&mut self) -> Verdict {
        self.clean_up().await?;
        self.model = Model::new(self.origin);
        self.namespace = throwaway_namespace();
        self.restart().await
    }

    pub(crate) fn capabilities(&self) -> &Capabilities {
        &self.scale.capabilities
    }

    /// How the name begins of all that the trial writes.
    pub(crate) fn namespace(&self) -> &str {
        &self.namespace
    }

    pub(crate) fn links(&self) -> &Links {
        &self.replica.links
    }

    pub(crate) fn now(&self) -> Instant {
        self.model.clock.now
    }

    /// The time this many units after the origin.
    pub(crate) fn time(&self, units: i64) -> Instant {
        self.origin + self.scale.ms(units)
    }

    pub(crate) fn set_clock(&mut self, now: Instant) {
        self.model.set_clock(now);
    }

    pub(crate) fn go_to(&mut self, units: i64) {
        self.set_clock(self.time(units));
    }

    pub(crate) fn go_to_just_before(&mut self, units: i64) {
        self.set_clock(self.time(units) - 1);
    }

    /// Moves the origin. Nothing may have been defined yet.
    pub(crate) fn begin_at(&mut self, origin: Instant) {
        (self.origin, self.model) = (origin, Model::new(origin));
    }

    /// A plan for the trial's namespace, to be altered or defined.
    pub(crate) fn plan(&self, series: Vec<Series>) -> Plan {
        Plan { namespace: self.namespace.clone(), fingerprint: hash_of("secret"), series }
    }

    /// A plan for another namespace, whose name begins with that of the trial's.
    pub(crate) fn plan_elsewhere(&self, suffix: &str, series: Vec<Series>) -> Plan {
        Plan { namespace: format!("{}{suffix}", self.namespace), ..self.plan(series) }
    }

    /// Numbers a plan. Each instance prepares it when it first needs it.
    pub(crate) fn define(&mut self, plan: Plan) -> Definitions {
        let aggregations = plan.series.iter().map(|series| series.aggregation).collect();
        Definitions { id: self.model.define(plan), aggregations }
    }

    pub(crate) async fn activate(&mut self, plan: &Definitions) -> Verdict {
        let now = Some(self.now());
        self.instance_for(plan.id).await?.activate(plan.id, now).await.called("activate")?;
        self.model.activate(plan.id);
        Ok(())
    }

    pub(crate) async fn deploy_plan(&mut self, plan: Plan) -> Verdict<Definitions> {
        let plan = self.define(plan);
        self.activate(&plan).await?;
        Ok(plan)
    }

    /// Defines and activates these series.
    pub(crate) async fn deploy(&mut self, series: Vec<Series>) -> Verdict<Definitions> {
        self.deploy_plan(self.plan(series)).await
    }

    /// Deploys a series of each aggregation, with windows of these many units.
    pub(crate) async fn deploy_windows(&mut self, lengths: &[u64]) -> Verdict<Definitions> {
        self.deploy(self.scale.features("first", lengths)?).await
    }

    /// Deploys two series of each aggregation, which [`Cells::halves`] tells apart.
    pub(crate) async fn deploy_twins(&mut self, lengths: &[u64]) -> Verdict<Definitions> {
        self.deploy(
            [self.scale.features("first", lengths)?, self.scale.features("second", lengths)?]
                .concat(),
        )
        .await
    }

    pub(crate) async fn instance_for(&mut self, plan: PlanId) -> Verdict<&mut Instance> {
        self.replica.knowing(&self.model, [plan]).await
    }

    /// Sends the next calls to another instance, if the backend allows one.
    pub(crate) async fn switch_replica(&mut self) -> Verdict {
        if most_replicas(self.capabilities()) > 1 {
            let other = match self.other_replica.take() {
                Some(other) => other,
                None => Replica::start(self.candidate, 0).await?,
            };
            self.other_replica = Some(std::mem::replace(&mut self.replica, other));
        }
        Ok(())
    }

    /// Runs this on several instances at once, each with its number, and gives what each returns.
    pub(crate) async fn race<T>(
        &mut self,
        run: impl AsyncFn(u64, &mut Replica, &Model) -> Verdict<T>,
    ) -> Verdict<Vec<T>> {
        // The trial's own instance is the first, so that `max-instances` holds.
        self.other_replica = None;
        let mut others = Vec::new();
        for _ in 1..most_replicas(self.capabilities()).min(MOST_RACERS) {
            others.push(Replica::start(self.candidate, 0).await?);
        }
        let racers = (0..).zip([&mut self.replica].into_iter().chain(&mut others));
        // All run to their end, so that no write lands after the trial has cleaned up.
        join_all(racers.map(|(racer, replica)| run(racer, replica, &self.model)))
            .await
            .into_iter()
            .collect()
    }

    /// Ends every instance and starts a new one.
    pub(crate) async fn restart(&mut self) -> Verdict {
        self.restart_skewed(0).await
    }

    /// As [`Self::restart`], with an instance whose own clock is wrong by this much.
    pub(crate) async fn restart_skewed(&mut self, clock_skew_ms: i64) -> Verdict {
        self.other_replica = None;
        self.replica = Replica::open(self.candidate, clock_skew_ms).await.called("open")?;
        self.replica.instance.check_health().await.called("check-health")
    }

    pub(crate) async fn recover(&mut self) -> Verdict {
        self.replica.recover(self.candidate).await
    }
}

/// How many instances may share the backend's state.
pub(crate) fn most_replicas(capabilities: &Capabilities) -> u64 {
    match capabilities.durability() {
        Durability::Instance => 1,
        Durability::Lossy | Durability::Durable => capabilities.max_instances().unwrap_or(u64::MAX),
    }
}
