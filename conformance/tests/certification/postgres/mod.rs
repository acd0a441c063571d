// SPDX-License-Identifier: BSD-3-Clause
//! The `postgres` backend.

mod access;
mod durability;
mod replica;
mod schema;
mod upkeep;

use velocity_sandbox::Settings;
use velocity_tck::Options;
use velocity_test_stores::{PgBouncer, Postgres};

use self::replica::{COMPONENT, row_counts};
use crate::support::{assert_certified, run};

#[tokio::test]
async fn conforms_with_no_deadlock_and_leaves_no_counts() {
    let server = Postgres::start();
    let settings = Settings::builder("postgres").url(server.url());
    assert_certified(&COMPONENT, settings, &["best-effort"]).await;
    assert_eq!(row_counts(&server), [0, 0]);
    assert!(!server.log().contains("deadlock"), "{}", server.log());
}

#[tokio::test]
async fn works_through_pgbouncer_in_transaction_mode() {
    let server = Postgres::start();
    let pooler = PgBouncer::before(&server);
    let filters = ["races:", "blobs:"].map(str::to_owned).into();
    let settings = Settings::builder("postgres").url(pooler.url());
    let report = run(&COMPONENT, settings, &Options { filters, ..Options::default() }).await;
    assert!(report.conforms() && report.scenarios.len() > 5, "{report}");
}
