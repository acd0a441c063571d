// SPDX-License-Identifier: BSD-3-Clause
//! The list of scenarios, and what each needs of a backend.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use velocity_sandbox::contract::Aggregation;
use velocity_sandbox::{Capabilities, Durability, Interface, ReadYourWrite, WindowType};

use crate::Candidate;
use crate::harness::{Load, Scale, Trial, WINDOW_TYPES, most_replicas};
use crate::verdict::{Verdict, require, spelled};

/// What a backend must have for a scenario to apply to it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Need {
    Counters,
    Aggregation(Aggregation),
    Idempotency,
    Seeding,
    Records,
    Blobs,
    /// State that outlives the instance.
    Store,
    StoreClock,
    Replicas,
    /// One event writes two subjects in one atomic step.
    AtomicFanOut,
    BestEffort,
}

impl Need {
    fn check(self, candidate: &Candidate, scale: &Scale) -> Verdict {
        let Scale { capabilities, window_type, .. } = scale;
        let declared =
            |holds, name: &str| require(holds, &format!("the backend does not declare `{name}`"));
        let exported = |interface: Interface| {
            let reason = format!("the backend does not export `{}`", interface.name());
            require(candidate.has(interface), &reason)
        };
        match self {
            Self::Counters => {
                exported(Interface::Counters)?;
                declared(
                    scale.aggregations().next().is_some(),
                    &format!("{}.*", spelled(window_type)),
                )
            }
            Self::Aggregation(aggregation) => {
                let name = format!("{}.{}", spelled(window_type), spelled(aggregation));
                declared(capabilities.supports(*window_type, aggregation), &name)
            }
            Self::Idempotency => declared(capabilities.idempotency(), "idempotency"),
            Self::Seeding => exported(Interface::Seeding),
            Self::Records => exported(Interface::Records),
            Self::Blobs => exported(Interface::Blobs),
            Self::Store => require(
                capabilities.durability() != Durability::Instance,
                "the backend's state lives in its instance",
            ),
            Self::StoreClock => declared(capabilities.store_clock(), "store-clock"),
            Self::Replicas => {
                require(most_replicas(capabilities) > 1, "the backend runs as one instance")
            }
            Self::AtomicFanOut => require(
                capabilities.atomic_fan_out() > Some(1),
                "the backend's `atomic-fan-out` is below 2",
            ),
            Self::BestEffort => require(
                capabilities.read_your_write() == Some(ReadYourWrite::BestEffort),
                "the backend is not best-effort",
            ),
        }
    }
}

type Body = Rc<dyn for<'t> Fn(&'t mut Trial<'_>) -> LocalBoxFuture<'t, Verdict>>;

/// Any `async fn(&mut Trial) -> Verdict`.
pub(crate) trait Story: AsyncFn(&mut Trial<'_>) -> Verdict + Copy + 'static {}

impl<F: AsyncFn(&mut Trial<'_>) -> Verdict + Copy + 'static> Story for F {}

pub(crate) struct Scenario {
    pub(crate) name: String,
    pub(crate) load: Load,
    pub(crate) body: Body,
    /// Absent if any type that the backend has will do.
    window_type: Option<WindowType>,
    needs: Vec<Need>,
}

impl Scenario {
    /// The scale at which to run the scenario, or the reason to skip it.
    pub(crate) fn fit(&self, candidate: &Candidate, capabilities: &Capabilities) -> Verdict<Scale> {
        let scale = Scale::new(capabilities.clone(), WindowType::Sliding);
        let is_declared =
            |window_type: &WindowType| scale.of_type(*window_type).aggregations().next().is_some();
        let window_type = self.window_type.or_else(|| WINDOW_TYPES.into_iter().find(is_declared));
        let scale = scale.of_type(window_type.unwrap_or(scale.window_type));
        self.needs.iter().try_for_each(|need| need.check(candidate, &scale))?;
        Ok(scale)
    }
}

#[derive(Default)]
pub(crate) struct Suite {
    pub(crate) scenarios: Vec<Scenario>,
}

impl Suite {
    /// Begins a group of scenarios, each of which runs once.
    pub(crate) fn topic(&mut self, topic: &'static str, needs: &[Need]) -> Group<'_> {
        Group {
            suite: self,
            topic,
            needs: needs.to_vec(),
            window_types: vec![None],
            loads: vec![Load::Fresh],
        }
    }
}

/// Adds scenarios that share a topic, their needs and their variants.
pub(crate) struct Group<'a> {
    suite: &'a mut Suite,
    topic: &'static str,
    needs: Vec<Need>,
    window_types: Vec<Option<WindowType>>,
    loads: Vec<Load>,
}

impl Group<'_> {
    pub(crate) fn for_each_window_type(self) -> Self {
        Self { window_types: WINDOW_TYPES.map(Some).into(), ..self }
    }

    pub(crate) fn for_windows(self, window_type: WindowType) -> Self {
        Self { window_types: vec![Some(window_type)], ..self }
    }

    pub(crate) fn also_on_busy_subjects(self) -> Self {
        Self { loads: vec![Load::Fresh, Load::Busy], ..self }
    }

    pub(crate) fn add(self, rule: &str, story: impl Story) -> Self {
        self.add_if(&[], rule, story)
    }

    /// Adds a scenario that needs more than the others of its group.
    pub(crate) fn add_if(self, needs: &[Need], rule: &str, story: impl Story) -> Self {
        let body: Body = Rc::new(move |trial| Box::pin(async move { story(trial).await }));
        for &window_type in &self.window_types {
            for &load in &self.loads {
                let window_type_name = window_type.map(spelled);
                let variant: Vec<_> = window_type_name
                    .into_iter()
                    .chain((load == Load::Busy).then(|| "busy".to_owned()))
                    .collect();
                let variant = if variant.is_empty() {
                    String::new()
                } else {
                    format!(" [{}]", variant.join(", "))
                };
                self.suite.scenarios.push(Scenario {
                    name: format!("{}: {rule}{variant}", self.topic),
                    load,
                    body: body.clone(),
                    window_type,
                    needs: [&self.needs, needs].concat(),
                });
            }
        }
        self
    }
}
