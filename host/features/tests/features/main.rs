// SPDX-License-Identifier: BSD-3-Clause
//! Reads feature files against backends with known capabilities.

mod calendars;
mod identity;
mod lengths;
mod mistakes;
mod round_trip;

use proptest::test_runner::{Config, RngSeed};
use velocity_features::{Backends, Feature, FeatureSet, Source};
use velocity_sandbox::Capabilities;

const DAY_MS: i64 = 86_400_000;

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        cases: 128,
        failure_persistence: None,
        ..Config::default()
    }
}

/// `full` and `twin` do everything. `small` only counts, in short tumbling windows.
fn backends() -> Backends {
    let full = Capabilities::from_iter([
        ("sliding.count", 1),
        ("sliding.sum", 1),
        ("sliding.distinct", 1),
        ("tumbling.count", 1),
        ("tumbling.sum", 1),
        ("tumbling.distinct", 1),
        ("retention-ms", 4_000 * DAY_MS as u64),
        ("sliding.granularity-ms", 10),
        ("tumbling.granularity-ms", 1),
        ("tumbling.max-buckets", 400),
        ("tumbling.calendar", 1),
        ("tumbling.exact-limit-default", 10_000),
        ("tumbling.exact-limit-max", 50_000),
    ]);
    let small = Capabilities::from_iter([
        ("tumbling.count", 1),
        ("retention-ms", 31 * DAY_MS as u64),
        ("tumbling.granularity-ms", 60_000),
        ("tumbling.max-buckets", 24),
    ]);
    [("twin", full.clone()), ("full", full), ("small", small)]
        .map(|(name, declared)| (name.to_owned(), declared))
        .into()
}

fn parse(file: &str) -> Result<FeatureSet, String> {
    FeatureSet::parse(&Source::new("f", file), &backends()).map_err(|mistakes| mistakes.to_string())
}

/// A file with one sliding count, in which `changes` replace or add fields.
fn file_with(changes: &str) -> String {
    let usual = "{name: n, subject: card, aggregation: count, windows: [1d], backend: full}";
    format!("features: [{{<<: {usual}, {changes}}}]")
}

fn feature(changes: &str) -> Feature {
    parse(&file_with(changes)).unwrap().features()[0].clone()
}
