//! Instances of the two backends.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use velocity_sandbox::contract::Error;
use velocity_sandbox::{Component, Fault, Instance, Limits, Settings, SettingsBuilder};

use crate::support::built_in;

pub(super) static S3: LazyLock<Component> = LazyLock::new(|| built_in("s3"));

/// Settings with time enough for a busy machine.
pub(super) fn settings(url: String, options: &[(&str, &str)]) -> SettingsBuilder {
    timed(url, options, 60)
}

/// Settings for tests that wait for a call to run out of time.
pub(super) fn hasty(url: String, options: &[(&str, &str)]) -> SettingsBuilder {
    timed(url, options, 10)
}

fn timed(url: String, options: &[(&str, &str)], seconds: u64) -> SettingsBuilder {
    let limits = Limits { call_time: Duration::from_secs(2 * seconds), ..Limits::default() };
    let settings = Settings::builder("aws").url(url).limits(limits);
    let settings = settings.option("timeoutMs", (1000 * seconds).to_string());
    options.iter().fold(settings, |settings, (name, value)| settings.option(*name, *value))
}

pub(super) async fn open(component: &Component, settings: SettingsBuilder) -> Instance {
    component.open(&Arc::new(settings.build().unwrap())).await.unwrap()
}

/// The backend's own, typed error.
pub(super) fn error_of<T>(result: Result<T, Fault>) -> Error {
    match result.map(drop) {
        Err(Fault::Backend(error)) => error,
        other => panic!("expected the backend's error, but got {other:?}"),
    }
}
