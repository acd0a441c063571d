// SPDX-License-Identifier: BSD-3-Clause
//! Components up and down, and what the database holds afterwards.

use sha2::{Digest, Sha256};
use velocity_test_stores::{Minio, wait_until};

use super::*;

/// A few of the PostgreSQL backend's chunks, and a part of one.
fn large() -> Vec<u8> {
    Vec::from_iter(0..251).repeat(10_000)
}

fn payloads(postgres: &Postgres) -> String {
    postgres.sql("select count(*) from velocity.blobs").trim().to_owned()
}

#[test]
fn a_snapshot_appears_all_at_once_and_comes_back_as_it_was_sent() {
    let (_postgres, server) = start();
    let client = &mut server.admin();
    client.create_at_version_one(json!({"snapshots": true, "components": ["prices", "products"]}));
    let session = client.begin("snapshots");
    let (bytes, sha256) = (large(), hex::encode(Sha256::digest(large())));
    let headers = [
        ("Content-Type", "application/x-ndjson; charset=utf-8"),
        ("Content-Encoding", "gzip"),
        ("X-Checksum-SHA256", &sha256),
    ];
    let first = client.put(&session, "products", &headers, &bytes);
    assert_eq!((first.status, text(&first.json, "length")), (201, "2510000"));
    assert_eq!(client.put(&session, "products", &headers, &bytes).json, first.json);
    assert_eq!(client.put(&session, "products", &[], &bytes).problem(), (409, "SNAPSHOT_CONFLICT"));
    let early = client.act(&session, "complete", "");
    assert_eq!(early.problem(), (422, "COMPONENTS_MISSING"));
    assert_eq!(early.json["missing"], json!(["prices"]));
    client.put(&session, "prices", &[], b"");
    assert_eq!(client.stored("1/components/products").problem(), (404, "SNAPSHOT_NOT_FOUND"));
    client.complete(&session);

    let products = client.stored("1/components/products");
    assert!(products.is_whole && products.bytes == bytes);
    let tag = format!("\"{sha256}\"");
    let described =
        ["content-type", "content-encoding", "etag"].map(|name| &products.headers[name]);
    assert_eq!(described, ["application/x-ndjson", "gzip", &tag]);
    let path = format!("{RESOURCE}/snapshots/1/components/products");
    assert_eq!(client.send("GET", &path, &[("If-None-Match", &tag)], b"").status, 304);
    assert_eq!(client.stored("1/components/prices").problem(), (200, ""));
    assert_eq!(client.stored("1/components/other").problem(), (404, "COMPONENT_NOT_FOUND"));
    assert_eq!(client.stored("latest/components/prices").problem(), (400, "VALIDATION"));

    let write = client.begin("writes");
    assert_eq!(client.stored("current").json["stale"], false);
    assert_eq!(client.stored("current?duringWrite=reject").problem(), (409, "WRITE_ACTIVE"));
    client.complete(&write);
    assert_eq!(client.stored("current").problem(), (409, "CURRENT_SNAPSHOT_UNAVAILABLE"));
    let latest = client.stored("latest").json;
    assert_eq!((text(&latest, "version"), &latest["stale"]), ("1", &json!(true)));
}

#[test]
fn a_bad_upload_gets_its_problem_and_stores_nothing() {
    let (postgres, server) = start();
    server.admin().create_at_version_one(json!({"snapshots": true}));
    let session = server.admin().begin("snapshots");
    let stale = json!({"sessionId": session["sessionId"], "fencingToken": "1"});
    let (wrong_sum, long_name) = ("0".repeat(64), "a".repeat(129));
    let put = |session, name, headers: &[_]| server.admin().put(session, name, headers, &large());

    let mismatch = put(&session, "a", &[("X-Checksum-SHA256", &wrong_sum)]);
    assert_eq!(mismatch.problem(), (422, "CHECKSUM_MISMATCH"));
    assert_eq!(put(&stale, "a", &[]).problem(), (412, "STALE_FENCING_TOKEN"));
    let html = put(&session, "a", &[("Content-Type", "text/html")]);
    assert_eq!(html.problem(), (415, "UNSUPPORTED_MEDIA_TYPE"));
    for hostile in ["..", ".hidden", "..%2F..%2Fstate", "a%00", "a';--", "-rf", &long_name] {
        assert_eq!(put(&session, hostile, &[]).problem(), (400, "VALIDATION"), "{hostile}");
    }

    let path = path_of(&session, "/components/a");
    let mut chunked = server.admin();
    chunked.write_head("PUT", &path, &[token_of(&session), ("Transfer-Encoding", "chunked")]);
    assert_eq!(chunked.read().problem(), (411, "LENGTH_REQUIRED"));
    let mut short = server.admin();
    short.write_head("PUT", &path, &[token_of(&session), ("Content-Length", "9000000")]);
    short.write(&large());
    short.stop_sending();
    let reply = short.read();
    assert_eq!((reply.problem(), text(&reply.json, "field")), ((400, "VALIDATION"), "body"));

    assert_eq!(server.admin().get(&path_of(&session, "")).json["components"], json!([]));
    assert_eq!(payloads(&postgres), "0");
    assert_eq!(postgres.sql("select count(*) from velocity.chunks").trim(), "0");
}

#[test]
fn a_killed_upload_is_cleaned_up_and_damage_fails_closed() {
    let (postgres, server) = start();
    let client = &mut server.admin();
    client.create_at_version_one(json!({"snapshots": true}));
    let published = client.begin("snapshots");
    client.put(&published, "a", &[], &large());
    client.complete(&published);
    client.write_next();
    let cut = client.begin("snapshots");
    let length = ("Content-Length", "9000000");
    client.write_head("PUT", &path_of(&cut, "/components/a"), &[token_of(&cut), length]);
    client.write(&large());
    wait_until("the upload has begun", || payloads(&postgres) == "2");
    drop(server);

    let server = setup(&postgres).start();
    let client = &mut server.admin();
    assert_eq!(client.stored("latest").json["version"], "1");
    assert_eq!(client.act(&cut, "abort", "").json["components"], json!([]));
    wait_until("the orphan is erased", || payloads(&postgres) == "1");
    assert!(client.stored("1/components/a").bytes == large());

    postgres.sql("update velocity.chunks set bytes = set_byte(bytes, 7, 0) where index = 0");
    let corrupt = client.stored("1/components/a");
    assert!(!corrupt.is_whole && corrupt.bytes.len() < large().len());
    postgres.sql("delete from velocity.chunks");
    assert_eq!(server.admin().stored("1/components/a").problem(), (503, "UNAVAILABLE"));
}

#[test]
fn s3_keeps_only_what_was_published_and_its_loss_fails_closed() {
    let (postgres, minio) = (Postgres::start(), Minio::start());
    let mut setup = setup(&postgres);
    let options = Value::from_iter(minio.options());
    setup.config["backends"]["cold"] =
        json!({"component": "s3", "url": minio.url(), "options": options});
    setup.config["snapshots"] = "cold".into();
    let server = setup.start();
    let client = &mut server.admin();
    client.create_at_version_one(json!({"snapshots": true}));
    let two_chunks = large().repeat(4);
    for ending in ["abort", "complete"] {
        let session = client.begin("snapshots");
        assert_eq!(client.put(&session, "a", &[], &two_chunks).problem(), (201, ""));
        assert_eq!(client.act(&session, ending, "").status, 200);
    }
    let stored = || minio.versions("velocity/payloads/");
    wait_until("the aborted payload is erased", || stored().len() == 1);
    assert!(client.stored("1/components/a").bytes == two_chunks);

    let (key, version) = stored().remove(0);
    minio.request("DELETE", &format!("/{key}?versionId={version}"), "");
    assert_eq!(client.stored("1/components/a").problem(), (503, "UNAVAILABLE"));
}
