// SPDX-License-Identifier: BSD-3-Clause
//! The `memory` backend.

use velocity_sandbox::Settings;

use crate::support::{IN_INSTANCE, assert_certified, built_in};

#[tokio::test]
async fn conforms() {
    let skips = [IN_INSTANCE, &["best-effort"]].concat();
    assert_certified(&built_in("memory"), Settings::builder("memory"), &skips).await;
}
