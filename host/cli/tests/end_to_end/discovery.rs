// SPDX-License-Identifier: BSD-3-Clause
//! The definitions and the capabilities.

use velocity_test_stores::RedisServer;

use crate::harness::Setup;

#[test]
fn features_come_as_json_or_as_a_feature_file_of_the_same_version() {
    let server = Setup::memory().start();
    let mut client = server.client();
    let json = client.get("/v1/acme/features");
    let version = json.json["version"].as_str().unwrap();
    assert_eq!(json.headers["etag"], format!("\"{version}\""));
    assert_eq!(json.json["features"][3]["from"], "ip");

    let yaml = client.send("GET", "/v1/acme/features", &[("Accept", "application/yaml")], b"");
    assert_eq!(yaml.headers["content-type"], "application/yaml");
    let copy = Setup { features: yaml.text, ..Setup::memory() }.start();
    assert_eq!(copy.client().get("/v1/acme/features").json, json.json);

    let unchanged =
        client.send("GET", "/v1/acme/features", &[("If-None-Match", &json.headers["etag"])], b"");
    assert_eq!((unchanged.status, unchanged.text.len()), (304, 0));
    assert_eq!(client.get(&format!("/v1/acme/features?version={version}")).json, json.json);
    assert_eq!(client.get("/v1/acme/features?version=0").problem(), (404, "UNKNOWN_VERSION"));
}

#[test]
fn capabilities_are_those_of_each_backend() {
    let redis = RedisServer::start();
    let server = Setup::redis(redis.port()).with_memory_beside().start();
    let backends = server.client().get("/v1/acme/capabilities").json["backends"].take();
    let declared = |name: &str| ["hot", "ram"].map(|backend| backends[backend][name] == 1);
    assert_eq!(declared("idempotency"), [true, true]);
    assert_eq!(declared("max-instances"), [false, true]);
}
