// SPDX-License-Identifier: BSD-3-Clause
//! What the `redis` backend stored in each version of its layout still opens.

use velocity_sandbox::{Settings, SettingsBuilder};
use velocity_test_stores::RedisServer;

use crate::sample;
use crate::support::built_in;

fn settings(server: &RedisServer) -> SettingsBuilder {
    Settings::builder("redis").url(server.url())
}

#[tokio::test]
async fn layout_1() {
    let component = built_in("redis");
    let fixture = sample::fixture("redis-1.txt", async || {
        let server = RedisServer::start();
        sample::write(&component, settings(&server)).await;
        server.save_keys()
    });
    let server = RedisServer::start();
    server.restore_keys(&fixture.await);
    sample::check(&component, settings(&server)).await;
}
