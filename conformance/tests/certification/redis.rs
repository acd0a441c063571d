//! The `redis` backend, on one server.

use velocity_sandbox::Settings;
use velocity_test_stores::RedisServer;

use crate::support::{assert_certified, built_in};

#[tokio::test]
async fn conforms_and_the_kit_leaves_only_what_it_found() {
    let server = RedisServer::start();
    server.run::<()>(&["SET", "somebody-else", "was here"]);
    let settings = Settings::builder("redis").url(server.url());
    assert_certified(&built_in("redis"), settings, &["best-effort"]).await;
    assert_eq!(server.run::<Vec<String>>(&["KEYS", "*"]), ["somebody-else"]);
}
