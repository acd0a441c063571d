// SPDX-License-Identifier: BSD-3-Clause
//! Callbacks to a real listener.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use super::*;

/// A callback that awaits its answer.
struct Callback {
    stream: BufReader<TcpStream>,
    request_line: String,
    headers: HashMap<String, String>,
    body: Value,
}

impl Callback {
    fn accept(listener: &TcpListener, action: &str) -> Self {
        let mut accepted = None;
        velocity_test_stores::wait_until("a callback comes", || {
            accepted = listener.accept().ok();
            accepted.is_some()
        });
        let mut stream = BufReader::new(accepted.unwrap().0);
        stream.get_ref().set_nonblocking(false).unwrap();
        let mut lines = stream.by_ref().lines().map(Result::unwrap);
        let request_line = lines.next().unwrap();
        let header = |line: String| line.split_once(": ").map(|(a, b)| (a.into(), b.into()));
        let headers: HashMap<String, String> = lines.map_while(header).collect();
        let body = stream.by_ref().take(headers["content-length"].parse().unwrap());
        let body: Value = serde_json::from_reader(body).unwrap();
        assert_eq!(body["action"], action);
        Self { stream, request_line, headers, body }
    }

    fn answer(mut self, head: &str) {
        write!(self.stream.get_mut(), "HTTP/1.1 {head}\r\nContent-Length: 0\r\n\r\n").unwrap();
    }
}

#[test]
fn a_participant_uploads_when_called_and_a_redirect_is_a_failure() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let postgres = Postgres::start();
    let mut setup = setup(&postgres);
    let url = format!("http://{}/hooks/", listener.local_addr().unwrap());
    setup.config["participants"] =
        json!({"pricing": {"url": url, "token": "known-to-both", "namespaces": ["acme"]}});
    let server = setup.start();
    let client = &mut server.admin();
    let policy = json!({"snapshots": true, "participants": ["pricing"]});
    let elsewhere = RESOURCE.replace("acme", "beta");
    assert_eq!(client.send("PUT", &elsewhere, &[], policy.to_string().as_bytes()).status, 400);
    client.create_at_version_one(policy);

    thread::scope(|scope| {
        let begun = scope.spawn(|| server.admin().try_begin("snapshots", json!({})));
        Callback::accept(&listener, "quiesce").answer(&format!("307 Go on\r\nLocation: {url}"));
        Callback::accept(&listener, "abort").answer("200 OK");
        assert_eq!(begun.join().unwrap().problem(), (502, "PARTICIPANT_FAILED"));

        let begun = scope.spawn(|| server.admin().begin("snapshots"));
        Callback::accept(&listener, "quiesce").answer("204 No Content");
        let capture = Callback::accept(&listener, "capture");
        assert_eq!(capture.request_line, "POST /hooks/capture HTTP/1.1");
        assert_eq!(capture.headers["authorization"], "Bearer known-to-both");
        let key = format!("{}-pricing-capture", text(&capture.body, "sessionId"));
        assert_eq!(capture.headers["idempotency-key"], key);
        assert_eq!(client.put(&capture.body, "prices", &[], b"12.50").status, 201);
        let expires_at = capture.body["expiresAt"].clone();
        capture.answer("200 OK");

        let session = begun.join().unwrap();
        assert_eq!(session["expiresAt"], expires_at);
        let renewed = client.act(&session, "renew", r#"{"leaseSeconds": 9}"#);
        assert_eq!(renewed.problem(), (409, "NOT_RENEWABLE"));
        client.complete(&session);
        Callback::accept(&listener, "resume").answer("200 OK");
    });
    assert_eq!(client.stored("1/components/prices").text, "12.50");
    assert!(!server.log().contains("known-to-both"));
}
