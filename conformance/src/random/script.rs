// SPDX-License-Identifier: BSD-3-Clause
//! The steps of a random script, and how they are played. Any part of a script is a script.

use velocity_sandbox::WindowType;
use velocity_sandbox::contract::{Instant, PlanId, Series, Window};

use crate::events::{Event, Seed};
use crate::harness::{Cells, Definitions, Scale, Trial, WINDOW_TYPES};
use crate::verdict::{Verdict, require};

/// Low, so that a burst of events turns a bucket into a sketch.
const EXACT_LIMIT: u32 = 220;

#[derive(Debug, Clone)]
pub(super) enum Step {
    SetClock(Instant),
    Activate(Definitions),
    Apply(Vec<Event>),
    Read(Vec<Event>),
    Seed(PlanId, Vec<Seed>),
    PurgeSubject(Cells),
    PurgeSeries(Cells),
    PurgeNamespace(Definitions),
    Sweep,
    SwitchReplica,
}

impl Step {
    pub(super) fn events_mut(&mut self) -> Option<&mut Vec<Event>> {
        match self {
            Self::Apply(events) | Self::Read(events) => Some(events),
            _ => None,
        }
    }

    pub(super) fn describe(&self, origin: Instant) -> String {
        const MOST_LISTED: usize = 8;
        let list = |events: &[Event]| {
            let listed: String =
                events.iter().take(MOST_LISTED).map(|event| format!("\n    {event}")).collect();
            format!("a batch of {}:{listed}", events.len())
        };
        match self {
            Self::SetClock(now) => format!("set the clock to {:+} ms", now - origin),
            Self::Activate(plan) => format!("activate plan {}", plan.id),
            Self::Apply(events) => format!("apply {}", list(events)),
            Self::Read(events) => format!("read {}", list(events)),
            Self::Seed(plan, seeds) => {
                let line = |Seed { cell, at, content }: &Seed| {
                    let content: Vec<_> = content.iter().map(ToString::to_string).collect();
                    format!("\n    {cell} at {:+} ms: {}", at - origin, content.join(", "))
                };
                format!("seed plan {plan}:{}", seeds.iter().map(line).collect::<String>())
            }
            Self::PurgeSubject(cells) => {
                format!("purge {} from the namespace of plan {}", cells.subject, cells.plan)
            }
            Self::PurgeSeries(cells) => {
                format!("purge the series that this names: {}", cells.look())
            }
            Self::PurgeNamespace(plan) => {
                format!("purge the namespace of plan {}, and activate it", plan.id)
            }
            Self::Sweep => "sweep".to_owned(),
            Self::SwitchReplica => "go on with the other instance".to_owned(),
        }
    }
}

/// Two generations of one namespace's definitions, and a neighbour with the first.
pub(super) fn define_plans(trial: &mut Trial<'_>) -> Verdict<[Definitions; 3]> {
    let (mut older, mut newer) = (Vec::new(), Vec::new());
    for scale in WINDOW_TYPES.map(|window_type| trial.scale.of_type(window_type)) {
        let (shared, dropped) = (scale.window(1), scale.window(3));
        let added = match scale.window_type {
            WindowType::Sliding => vec![scale.window(5)],
            WindowType::Tumbling => vec![scale.bucket(4), scale.uneven_calendar(trial.time(0), 2)],
        };
        older.extend(series(&scale, "both", [shared.clone(), dropped.clone()]));
        newer.extend(series(&scale, "newer", [dropped]).into_iter().take(1));
        newer.extend(series(&scale, "both", added.into_iter().chain([shared])));
    }
    require(!older.is_empty(), "the backend's `retention-ms` is below its granularity")?;
    let plans = [trial.plan(older.clone()), trial.plan(newer), trial.plan_elsewhere("-a", older)];
    Ok(plans.map(|plan| trial.define(plan)))
}

/// A series of each aggregation, over those of the windows that the backend can have.
fn series(
    scale: &Scale,
    name: &str,
    windows: impl IntoIterator<Item = Verdict<Window>>,
) -> Vec<Series> {
    let windows: Vec<_> = windows.into_iter().flatten().collect();
    let limited =
        |series: Series| Series { exact_limit: series.exact_limit.min(EXACT_LIMIT), ..series };
    scale
        .features_over(name, &windows)
        .into_iter()
        .filter(|_| !windows.is_empty())
        .map(limited)
        .collect()
}

/// Leaves out the calls whose outcome the contract does not settle.
pub(super) async fn play(trial: &mut Trial<'_>, plans: &[Definitions], script: &[Step]) -> Verdict {
    trial.activate(&plans[0]).await?;
    for step in script {
        let foreseen = |events: &[Event]| -> Vec<_> {
            events.iter().filter(|event| trial.model.foresees(event)).cloned().collect()
        };
        match step {
            Step::SetClock(now) => trial.set_clock(*now),
            Step::Activate(plan) => trial.activate(plan).await?,
            Step::Apply(events) => drop(trial.record_batch(&foreseen(events)).await?),
            Step::Read(looks) => drop(trial.read_batch(&foreseen(looks)).await?),
            Step::Seed(plan, seeds) => {
                if trial.model.covers(*plan) && seeds.iter().all(|seed| seed.at <= trial.now()) {
                    trial.seed_all(*plan, seeds).await?;
                }
            }
            Step::PurgeSubject(cells) => drop(trial.purge_subject(cells).await?),
            Step::PurgeSeries(cells) => drop(trial.purge_series(cells).await?),
            Step::PurgeNamespace(plan) => {
                trial.purge_namespace(plan).await?;
                trial.activate(plan).await?;
            }
            Step::Sweep => trial.sweep().await?,
            Step::SwitchReplica => trial.switch_replica().await?,
        }
    }
    Ok(())
}
