//! The `memory` backend.

use velocity_sandbox::Settings;

use crate::support::{assert_certified, built_in};

#[tokio::test]
async fn conforms() {
    let skips = ["best-effort", "the instance's clock", "races:", "faults:"];
    assert_certified(&built_in("memory"), Settings::builder("memory"), &skips).await;
}
