// SPDX-License-Identifier: BSD-3-Clause
//! Bad input gets a problem that names the field, and nothing is written.

use serde_json::{Map, Value, json};

use crate::harness::{PATIENT, Reply, Setup};

const VALIDATION: (u16, &str) = (400, "VALIDATION");
const TOO_LARGE: (u16, &str) = (413, "TOO_LARGE");

fn dimensions(count: usize) -> Value {
    Map::from_iter((0..count).map(|number| (format!("d{number}"), json!("x")))).into()
}

#[track_caller]
fn assert_names(reply: &Reply, problem: (u16, &str), field: &str) {
    assert_eq!((reply.problem(), &reply.json["field"]), (problem, &json!(field)), "{}", reply.text);
    assert!(reply.json["detail"].as_str().unwrap().contains(field), "{}", reply.text);
}

#[test]
fn a_bad_event_is_refused_alone_and_in_a_batch() {
    let server = Setup::memory().start();
    let mut client = server.client();
    let long = format!(r#""dimensions": {{"ip": "{}"}}"#, "x".repeat(4_097));
    let many = format!(r#""dimensions": {}"#, dimensions(65));
    let deep = format!(r#""dimensions": {{"ip": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let cases: &[(&[u8], _, _)] = &[
        (br#""subject": "card:1""#, VALIDATION, "subject"),
        (br#""vaule": 5"#, VALIDATION, "vaule"),
        (br#""value": 1.5"#, VALIDATION, "value"),
        (br#""value": "99999999999999999999999999999""#, VALIDATION, "value"),
        (br#""dimensions": {"ip": "a", "ip": null}"#, VALIDATION, "dimensions.ip"),
        (b"\"dimensions\": {\"ip\": \"\xff\"}", VALIDATION, "dimensions.ip"),
        (br#""idempotencyKey": """#, VALIDATION, "idempotencyKey"),
        (br#""only": "card.count""#, VALIDATION, "only"),
        (deep.as_bytes(), VALIDATION, "dimensions.ip"),
        (long.as_bytes(), TOO_LARGE, "dimensions.ip"),
        (many.as_bytes(), TOO_LARGE, "dimensions"),
        (br#""windows": ["2h"]"#, (422, "UNSUPPORTED_WINDOW"), "windows"),
        (br#""backend": "other""#, (422, "MIXED_BACKENDS"), "backend"),
    ];
    for (member, problem, field) in cases {
        let event = [br#"{"subject": "card:1", "#, *member, b"}"].concat();
        let alone = client.send("POST", "/v1/acme/record", &[PATIENT], &event);
        assert_names(&alone, *problem, field);

        let batch = [br#"{"events": ["#, &event[..], br#", {"subject": "card:2"}]}"#].concat();
        let together = client.send("POST", "/v1/acme/record/batch", &[PATIENT], &batch);
        assert_eq!((together.status, &together.json["results"][0]), (200, &alone.as_batch_entry()));
    }
    assert_eq!((client.count("card:1"), client.count("card:2")), (0, cases.len() as i128));
}

#[test]
fn a_bad_request_is_refused_whole() {
    let server = Setup::memory().start();
    let event = br#"{"subject": "card:1", "idempotencyKey": "k"}"#;
    let record = |target, headers: &[_]| server.client().send("POST", target, headers, event);
    for deadline in ["0", "-1", "1.5", "soon", ""] {
        assert_names(
            &record("/v1/acme/record", &[("X-Deadline-Ms", deadline)]),
            VALIDATION,
            "X-Deadline-Ms",
        );
    }
    assert_names(&record("/v1/acme/record", &[PATIENT, PATIENT]), VALIDATION, "X-Deadline-Ms");
    assert_names(
        &record("/v1/acme/record", &[("Idempotency-Key", "other")]),
        VALIDATION,
        "Idempotency-Key",
    );
    assert_names(
        &record("/v1/acme/record/batch", &[("Idempotency-Key", "k")]),
        VALIDATION,
        "Idempotency-Key",
    );
    assert_names(&record("/v1/acme/record?dryRun=true", &[]), VALIDATION, "dryRun");
    assert_eq!(record("/v1/acme/recrod", &[]).problem(), (404, "NOT_FOUND"));

    let wrong_method = server.client().get("/v1/acme/record");
    assert_eq!(
        (wrong_method.problem(), &*wrong_method.headers["allow"]),
        ((405, "METHOD_NOT_ALLOWED"), "POST")
    );

    let batch = |body: &str| {
        server.client().send("POST", "/v1/acme/record/batch", &[PATIENT], body.as_bytes())
    };
    assert_names(&batch(r#"{"events": [{"subject": "card:1"}, {"#), VALIDATION, "body");
    assert_names(&batch(r#"{"events": [{"subject": "card:1"}], "more": 1}"#), VALIDATION, "more");
    assert_names(&batch("{}"), VALIDATION, "events");
    assert_eq!(server.client().count("card:1"), 0);
}

#[test]
fn limits_are_met_and_not_exceeded() {
    let server = Setup::memory().start();
    let mut client = server.client();
    let subject = format!("card:{}", "x".repeat(4_091));
    assert_eq!(
        client
            .record(&json!({"subject": subject, "dimensions": dimensions(64)}))
            .value("card.count"),
        1
    );
    assert_names(&client.record(&json!({"subject": subject + "x"})), TOO_LARGE, "subject");

    let batch = |events| json!({"events": vec![json!({"subject": "card:1"}); events]});
    assert_names(&client.post("/v1/acme/record/batch", &batch(1_001)), TOO_LARGE, "events");
    assert_eq!(client.post("/v1/acme/record/batch", &batch(1_000)).status, 200);

    let mut body = br#"{"subject": "card:1"}"#.to_vec();
    body.resize(4 << 20, b' ');
    assert_eq!(
        client.send("POST", "/v1/acme/record", &[PATIENT], &body).value("card.count"),
        1_001
    );
    body.push(b' ');
    assert_names(&client.send("POST", "/v1/acme/record", &[PATIENT], &body), TOO_LARGE, "body");

    let mut chunked = server.client();
    chunked.write_head("POST", "/v1/acme/record", &[PATIENT, ("Transfer-Encoding", "chunked")]);
    chunked.write(&[format!("{:x}\r\n", body.len()).as_bytes(), &body, b"\r\n0\r\n\r\n"].concat());
    assert_names(&chunked.read(), TOO_LARGE, "body");
    assert_eq!(server.client().count("card:1"), 1_001);
}
