// SPDX-License-Identifier: BSD-3-Clause
//! A namespace that asks for too much is refused at once, and the others are not.

use serde_json::json;
use velocity_test_stores::{RedisServer, wait_until};

use crate::harness::{Client, PATIENT, Setup};

const EVENT: &str = r#"{"subject": "card:1"}"#;

/// Sends the head of a record whose body has this length.
fn begin(mut client: Client, namespace: &str, length: usize, headers: &[(&str, &str)]) -> Client {
    let length = length.to_string();
    let headers = [headers, &[PATIENT, ("Content-Length", &length)]].concat();
    client.write_head("POST", &format!("/v1/{namespace}/record"), &headers);
    client
}

#[test]
fn a_flood_of_a_slow_backend_is_shed_and_a_quiet_namespace_is_served() {
    const FLOOD: i128 = 40;
    let redis = RedisServer::start();
    let mut setup = Setup::redis(redis.port());
    let hot = &mut setup.config["backends"]["hot"];
    hot["instances"] = json!(1);
    hot["queue"] = json!({"requests": 4});
    hot["limits"] = json!({"callTime": "1m"});
    let server = setup.start();
    let send = |namespace| {
        let mut client = begin(server.client(), namespace, EVENT.len(), &[]);
        client.write(EVENT.as_bytes());
        client
    };

    // Redis keeps its connections, and answers late.
    redis.run::<()>(&["CLIENT", "PAUSE", "60000", "WRITE"]);
    let mut flood: Vec<_> = (0..FLOOD).map(|_| send("acme")).collect();
    let shed =
        r#"requests_total{namespace="acme",method="POST",route="/record",code="OVERLOADED"}"#;
    wait_until("all but one call and one queue of the flood is shed", || {
        server.metrics().value(shed) >= (FLOOD - 2 * 4) as f64
    });
    let mut quiet = send("beta");
    let waiting = || server.metrics().value(r#"backend_waiting{backend="hot"}"#);
    assert!((1.0..=5.0).contains(&waiting()));
    redis.run::<()>(&["CLIENT", "UNPAUSE"]);

    assert_eq!(quiet.read().value("card.count"), 1);
    let replies = flood.iter_mut().map(Client::read);
    let (counted, refused): (Vec<_>, Vec<_>) = replies.partition(|reply| reply.status == 200);
    for reply in refused {
        assert_eq!(
            (reply.problem(), reply.status_of("card.count")),
            ((429, "OVERLOADED"), "FAILED")
        );
        assert_eq!(reply.headers["retry-after"], "1");
    }
    assert_eq!(server.client().count("card:1"), counted.len() as i128);
}

#[test]
fn large_bodies_share_their_own_namespaces_room() {
    const LENGTH: usize = 60_000;
    let mut setup = Setup::memory();
    setup.config["http"] = json!({"bodyBytes": 100_000, "namespaceBytes": 100_000});
    let server = setup.start();
    let ask = |namespace| {
        let mut client = begin(server.client(), namespace, LENGTH, &[("Expect", "100-continue")]);
        (client.read().status, client)
    };
    let (status, mut holder) = ask("acme");
    assert_eq!((status, ask("acme").0, ask("beta").0), (100, 429, 100));
    assert_eq!(server.client().count("card:1"), 0, "small requests go on");

    let padded = format!("{EVENT}{}", " ".repeat(LENGTH - EVENT.len()));
    let mut chunked = server.client();
    chunked.write_head("POST", "/v1/acme/record", &[PATIENT, ("Transfer-Encoding", "chunked")]);
    chunked.write(format!("{LENGTH:x}\r\n{padded}\r\n0\r\n\r\n").as_bytes());
    assert_eq!(chunked.read().problem(), (429, "OVERLOADED"));

    holder.write(padded.as_bytes());
    assert_eq!(holder.read().value("card.count"), 1);
    assert_eq!(ask("acme").0, 100);
}
