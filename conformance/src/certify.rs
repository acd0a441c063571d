// SPDX-License-Identifier: BSD-3-Clause
//! Runs the scenarios against one backend.

use std::ops::ControlFlow;
use std::time::Instant;

use velocity_sandbox::Capabilities;

use crate::harness::{Replica, Trial};
use crate::report::{Halt, Outcome, Report, ScenarioResult};
use crate::suite::Scenario;
use crate::verdict::{Stop, Verdict};
use crate::{Candidate, scenarios};

/// Which scenarios to run, and how.
#[derive(Debug, Clone)]
pub struct Options {
    /// Only scenarios whose name contains one of these. With none, all run.
    pub filters: Vec<String>,
    /// The seed of the first random script. Each further one takes the next.
    pub seed: u64,
    /// How many random scripts to play.
    pub rounds: u32,
}

impl Default for Options {
    /// Every scenario, with a fixed seed.
    fn default() -> Self {
        Self { filters: Vec::new(), seed: 0, rounds: 8 }
    }
}

impl Options {
    /// The names of the scenarios that these options select, in the order in which they run.
    pub fn scenario_names(&self) -> impl Iterator<Item = String> {
        self.scenarios().map(|scenario| scenario.name)
    }

    fn scenarios(&self) -> impl Iterator<Item = Scenario> {
        let is_selected = |scenario: &Scenario| {
            self.filters.is_empty() || self.filters.iter().any(|part| scenario.name.contains(part))
        };
        scenarios::suite().scenarios.into_iter().filter(is_selected)
    }
}

/// Runs the selected scenarios one after the other, and shows each result to `progress`.
///
/// Each scenario writes under names that begin with `tck-` and a random number, and erases those
/// however it ends. The run halts if the backend cannot reach its store, or if `progress` breaks.
pub async fn certify(
    candidate: &Candidate,
    options: &Options,
    mut progress: impl FnMut(&ScenarioResult) -> ControlFlow<()>,
) -> Report {
    let mut report = Report::new(candidate, options);
    let capabilities = match reach(candidate).await {
        Ok(capabilities) => capabilities,
        Err(halt) => return Report { halt: Some(halt), ..report },
    };
    report.capabilities =
        capabilities.iter().map(|(name, value)| (name.to_owned(), value)).collect();
    for scenario in options.scenarios() {
        let began = Instant::now();
        let outcome = match run(&scenario, candidate, options, &capabilities).await {
            Ok(()) => Outcome::Pass,
            Err(Stop::Skip(reason)) => Outcome::Skip { reason },
            Err(Stop::Fail(reason)) => Outcome::Fail { reason },
        };
        // Without the store, every scenario would fail, and none through a fault of the backend.
        if matches!(outcome, Outcome::Fail { .. })
            && let Err(halt) = reach(candidate).await
        {
            return Report { halt: Some(halt), ..report };
        }
        let result = ScenarioResult {
            name: scenario.name,
            outcome,
            duration_ms: began.elapsed().as_millis() as u64,
        };
        let flow = progress(&result);
        report.scenarios.push(result);
        if flow.is_break() {
            return Report { halt: Some(Halt::Interrupted), ..report };
        }
        // A backend with no store never waits, and the runtime has signals to deliver.
        tokio::task::yield_now().await;
    }
    report
}

/// What a new instance declares once it has reached its store.
async fn reach(candidate: &Candidate) -> Result<Capabilities, Halt> {
    let mut instance = Replica::open(candidate, 0).await.map_err(Halt::Unopened)?.instance;
    instance.check_health().await.map_err(Halt::Unreachable)?;
    instance.capabilities().await.map_err(Halt::Unopened)
}

async fn run(
    scenario: &Scenario,
    candidate: &Candidate,
    options: &Options,
    capabilities: &Capabilities,
) -> Verdict {
    let scale = scenario.fit(candidate, capabilities)?;
    let mut trial = Trial::begin(candidate, options, scale, scenario.load).await?;
    let verdict = (scenario.body)(&mut trial).await;
    match (verdict, trial.clean_up().await) {
        (verdict, Ok(())) => verdict,
        (Err(Stop::Fail(reason)), Err(stop)) => {
            Err(Stop::Fail(format!("{reason}\nthen cleaning up failed too: {stop}")))
        }
        (_, Err(stop)) => Err(Stop::Fail(format!("cleaning up failed: {stop}"))),
    }
}
