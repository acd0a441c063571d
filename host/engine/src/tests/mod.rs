// SPDX-License-Identifier: BSD-3-Clause
//! The whole engine, over the real `memory` component.

mod matching;
mod running;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use velocity_features::{FeatureSet, Source};
use velocity_sandbox::{Component, Sandbox, Settings};

use crate::{
    Answer, Backend, Deadline, Engine, Event, Mode, Namespace, NamespaceSettings, Outcome,
    PoolSettings, Rejection, Secret,
};

static MEMORY: LazyLock<Component> = LazyLock::new(|| {
    Sandbox::new(None).unwrap().load(velocity_builtins::get("memory").unwrap()).unwrap()
});

const FEATURES: &str = "
features:
  - {name: count, subject: card, aggregation: count, windows: [1m, 1h], backend: one}
  - {name: spend, subject: card, aggregation: sum, windows: [1h], backend: one}
  - {name: ips, subject: card, aggregation: distinct, dimension: ip, windows: [1d], backend: one}
  - {name: by-ip, subject: ip, from: ip, aggregation: count, windows: [1h], backend: two}
  - name: declines
    subject: card
    per: [merchant]
    where: {outcome: [declined, blocked]}
    aggregation: count
    windows: [1h]
    backend: one
";

/// An engine with the namespace `acme` and the backends `one` and `two`.
struct Fixture(Engine);

impl Fixture {
    async fn start() -> Self {
        Self::with(NamespaceSettings::default(), PoolSettings::default()).await
    }

    async fn with(settings: NamespaceSettings, pool: PoolSettings) -> Self {
        let mut builder = Engine::builder(Secret::new(&"s".repeat(32)).unwrap());
        for name in ["one", "two"] {
            let settings = Arc::new(Settings::builder(name).build().unwrap());
            builder = builder.backend(Backend::open(MEMORY.clone(), settings, pool).await.unwrap());
        }
        let features =
            FeatureSet::parse(&Source::new("test", FEATURES), &builder.backends()).unwrap();
        Self(builder.namespace("acme", features, settings).start().await.unwrap())
    }

    fn acme(&self) -> &Namespace {
        self.0.namespace("acme").unwrap()
    }

    async fn try_to(&self, mode: Mode, event: Event<'_>) -> Result<Answer, Rejection> {
        self.acme().answer(mode, &event, patient()).await
    }

    async fn record(&self, event: Event<'_>) -> Answer {
        self.try_to(Mode::Record, event).await.unwrap()
    }

    async fn query(&self, event: Event<'_>) -> Answer {
        self.try_to(Mode::Query, event).await.unwrap()
    }
}

fn patient() -> Deadline {
    Deadline::start(Some(Duration::from_secs(60)))
}

fn card() -> Event<'static> {
    Event::new("card:1")
}

fn names(names: &[&'static str]) -> Option<crate::Names<'static>> {
    Some(names.iter().map(|&name| name.into()).collect())
}

/// A line for each feature, such as `count applied 3 3`.
fn summary(answer: &Answer) -> Vec<String> {
    let lines = answer.features().map(|answer| {
        let status = match &answer.outcome {
            Outcome::Applied(_) => "applied".to_owned(),
            Outcome::Duplicate(_) => "duplicate".to_owned(),
            Outcome::Read(_) => "read".to_owned(),
            Outcome::Skipped(reason, _) => format!("({reason})"),
            Outcome::Failed(failure) => format!("failed {:?}", failure.code),
            Outcome::Unknown(failure) => format!("unknown {:?}", failure.code),
        };
        let windows = answer.outcome.values().into_iter().flat_map(|values| values.windows());
        windows.fold(format!("{} {status}", answer.feature.name), |line, window| {
            format!("{line} {}", window.value.unwrap())
        })
    });
    lines.collect()
}
