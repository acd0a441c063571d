// SPDX-License-Identifier: BSD-3-Clause
//! Keys and certificates follow their files, and a faulty file changes nothing.

use std::fs;
use std::path::Path;
use std::time::Instant;

use serde_json::json;
use velocity_engine::PATIENCE_BEFORE_LOSS;
use velocity_test_stores::{Certificates, wait_until};

use crate::harness::{KEY, Run, Server, Setup, key_entry};

#[test]
fn keys_come_and_go_without_a_restart() {
    let mut setup = Setup::memory().patient();
    let server = setup.start();
    let file = server.path("velocity.yaml");
    let status = |key| server.client_with(key).get("/v1/acme/features").status;
    let is_failing = || server.metrics().value(r#"reload_failing{what="keys"}"#) == 1.0;
    let mut connected = server.client();
    assert_eq!((connected.get("/v1/acme/features").status, status("new-key")), (200, 401));

    fs::write(&file, "keys: []\n").unwrap();
    wait_until("the half-written file is noticed", is_failing);
    assert!(server.log().contains("the field 'backends' is missing"));
    assert_eq!(status(KEY), 200);

    setup.config.as_object_mut().unwrap().remove("keys");
    fs::write(&file, setup.config.to_string()).unwrap();
    wait_until("the lack of keys is noticed", || server.log().contains("'keys' is missing"));
    assert_eq!(status(KEY), 200);

    setup.config["keys"] = json!([key_entry("new-key", &["acme"], &["query"])]);
    setup.config["backends"]["later"] = json!({"component": "redis", "url": "${NOT_SET_YET}"});
    fs::write(server.path("next"), setup.config.to_string()).unwrap();
    let written = Instant::now();
    fs::rename(server.path("next"), &file).unwrap();
    wait_until("the new key works", || status("new-key") == 200 && !is_failing());
    assert!(written.elapsed() >= PATIENCE_BEFORE_LOSS, "keys were removed without a wait");
    assert_eq!(connected.get("/v1/acme/features").problem(), (401, "UNAUTHENTICATED"));
}

fn record(server: &Server, host: &str, authority: &Path) -> Run {
    let url = format!("https://{host}:{}", server.address.port());
    Run::of(server.command(&["record", "card:1", "--url", &url, "--ca-file"]).arg(authority))
}

#[test]
fn tls_is_verified_and_its_certificate_is_renewed_without_a_restart() {
    let [old, new] = [(); 2].map(|()| Certificates::for_host("127.0.0.1"));
    let mut setup = Setup::memory().patient();
    setup.config["tls"] = json!({"certificateFile": old.certificate(), "keyFile": old.key()});
    let server = setup.start_unready();
    let trusting = |issued: &Certificates| record(&server, "127.0.0.1", &issued.authority());
    wait_until("an event is counted", || trusting(&old).code == 0);
    assert!(trusting(&new).expect(1).err.contains("invalid peer certificate"));
    assert!(record(&server, "localhost", &old.authority()).expect(1).err.contains("not valid for"));
    server.run("record card:1").expect(4);

    fs::copy(new.certificate(), old.certificate()).unwrap();
    wait_until("the odd pair is noticed", || server.log().contains("does not belong"));
    trusting(&old).expect(0);

    let as_windows_saves_it = fs::read_to_string(new.key()).unwrap().replace('\n', "\r\n");
    let written = Instant::now();
    fs::write(old.key(), format!("\u{feff}{as_windows_saves_it}")).unwrap();
    wait_until("the new certificate is served", || trusting(&new).code == 0);
    assert!(written.elapsed() >= PATIENCE_BEFORE_LOSS, "the chain was replaced without a wait");
    trusting(&old).expect(1);
}
