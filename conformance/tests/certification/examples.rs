// SPDX-License-Identifier: BSD-3-Clause
//! The backends in `examples/backends`.

use std::process::Command;

use velocity_guest_build::workspace_root;
use velocity_sandbox::Settings;

use crate::support::{BUILT, IN_INSTANCE, assert_certified, load};

const ONLY_COUNTS: &[&str] =
    &["export `seeding`", "export `records`", "export `blobs`", "best-effort"];

#[tokio::test]
async fn the_rust_backend_conforms() {
    let component = load(&BUILT.example);
    let skips = [IN_INSTANCE, ONLY_COUNTS].concat();
    assert_certified(&component, Settings::builder("rust"), &skips).await;
}

#[tokio::test]
async fn the_python_backend_conforms() {
    let directory = workspace_root().join("examples/backends/python");
    let made = Command::new("make").current_dir(&directory).output().unwrap();
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));

    let component = load(&directory.join("target/backend.wasm"));
    let lacks = ["[tumbling", "`sliding.distinct`", "`idempotency`"];
    let skips = [IN_INSTANCE, ONLY_COUNTS, &lacks].concat();
    assert_certified(&component, Settings::builder("python"), &skips).await;
}
