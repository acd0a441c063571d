// SPDX-License-Identifier: BSD-3-Clause
//! The `redis` backend, on one server and on a cluster.

use velocity_sandbox::Settings;
use velocity_test_stores::{RedisCluster, RedisServer};

use crate::support::{assert_certified, built_in, leftovers};

const SKIPS: [&str; 2] = ["best-effort", "export `blobs`"];

#[tokio::test]
async fn conforms_and_the_kit_leaves_only_what_it_found() {
    let server = RedisServer::start();
    server.run::<()>(&["SET", "somebody-else", "was here"]);
    let settings = Settings::builder("redis").url(server.url());
    assert_certified(&built_in("redis"), settings, &SKIPS).await;
    assert_eq!(leftovers(&server), ["somebody-else"]);
}

#[tokio::test]
async fn conforms_on_a_cluster_of_three() {
    let cluster = RedisCluster::start();
    let settings = Settings::builder("redis").url(cluster.url());
    let settings = cluster.endpoints().iter().fold(settings, |settings, node| settings.allow(node));
    let skips = [&SKIPS[..], &["`atomic-fan-out` is below 2"]].concat();
    assert_certified(&built_in("redis"), settings, &skips).await;
    for node in cluster.nodes() {
        assert_eq!(leftovers(node), [""; 0]);
    }
}
