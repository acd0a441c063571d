// SPDX-License-Identifier: BSD-3-Clause
//! What the tests share.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use velocity_sandbox::{Component, Sandbox, SettingsBuilder};
use velocity_tck::{Candidate, Options, Outcome, Report, ScenarioResult, certify};
use velocity_test_stores::RedisServer;

/// Where the tests' sandboxes, the command's included, find their cache.
pub(crate) const CACHES: &str = env!("CARGO_TARGET_TMPDIR");

/// The skips of a backend whose state lives in its instance.
pub(crate) const IN_INSTANCE: &[&str] =
    &["the instance's clock", "outlast the instance", "races:", "faults:"];

static SANDBOX: LazyLock<Sandbox> =
    LazyLock::new(|| Sandbox::new(Some(&Path::new(CACHES).join("velocity"))).unwrap());

/// The files of the components that are not built in.
pub(crate) struct Built {
    pub(crate) flawed: PathBuf,
    pub(crate) example: PathBuf,
}

/// In one run of cargo, so that they share their dependencies' builds.
pub(crate) static BUILT: LazyLock<Built> = LazyLock::new(|| {
    let files =
        velocity_guest_build::build(&["velocity-flawed-backend", "velocity-backend-example"]);
    let [flawed, example] = files.unwrap().try_into().unwrap();
    Built { flawed, example }
});

pub(crate) static FLAWED: LazyLock<Component> = LazyLock::new(|| load(&BUILT.flawed));

pub(crate) fn load(file: &Path) -> Component {
    SANDBOX.load_file(file).unwrap()
}

pub(crate) fn built_in(name: &str) -> Component {
    SANDBOX.load(velocity_builtins::get(name).unwrap()).unwrap()
}

pub(crate) fn only(filter: &str) -> Options {
    Options { filters: vec![filter.to_owned()], ..Options::default() }
}

/// Prints each result, which shows if the test fails.
pub(crate) async fn run(
    component: &Component,
    settings: SettingsBuilder,
    options: &Options,
) -> Report {
    let candidate = Candidate::new(component.clone(), settings).unwrap();
    let print = |result: &ScenarioResult| {
        println!("{:>6} ms  {result}", result.duration_ms);
        ControlFlow::Continue(())
    };
    certify(&candidate, options, print).await
}

/// The backend conforms, and exactly those scenarios are skipped whose name, or whose reason for
/// being skipped, contains one of `skips`.
pub(crate) async fn assert_certified(
    component: &Component,
    settings: SettingsBuilder,
    skips: &[&str],
) {
    let report = run(component, settings, &Options::default()).await;
    assert!(report.conforms(), "{report}");
    let names = |part: &str, scenario: &ScenarioResult| {
        scenario.name.contains(part)
            || matches!(&scenario.outcome, Outcome::Skip { reason } if reason.contains(part))
    };
    for scenario in &report.scenarios {
        let is_listed = skips.iter().any(|part| names(part, scenario));
        assert_eq!(matches!(scenario.outcome, Outcome::Skip { .. }), is_listed, "{scenario}");
    }
    for part in skips {
        assert!(
            report.scenarios.iter().any(|scenario| names(part, scenario)),
            "no skip is for {part:?}"
        );
    }
}

/// The server's keys, but for the witnesses, which the `redis` backend keeps for all namespaces.
pub(crate) fn leftovers(server: &RedisServer) -> Vec<String> {
    let keys: Vec<String> = server.run(&["KEYS", "*"]);
    keys.into_iter().filter(|key| !key.ends_with("}:witness")).collect()
}
