// SPDX-License-Identifier: BSD-3-Clause
//! One event counts on Redis, PostgreSQL, DynamoDB and S3, and each store fails alone.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use velocity_test_stores::{Dynoxide, Minio, Postgres, RedisServer, wait_until};

use crate::harness::{Reply, Server, Setup};

const BACKENDS: [&str; 4] = ["hot", "postgres", "dynamodb", "s3"];

struct Stores(RedisServer, Postgres, Dynoxide, Minio);

impl Stores {
    fn serve(&self) -> Server {
        let Self(redis, postgres, dynamodb, s3) = self;
        let mut setup = Setup::redis(redis.port());
        for (name, url, options) in [
            ("postgres", postgres.url(), Vec::new()),
            ("dynamodb", dynamodb.url(), dynamodb.options()),
            ("s3", s3.url(), s3.options()),
        ] {
            let options = BTreeMap::from_iter(options);
            setup.config["backends"][name] =
                json!({"component": name, "url": url, "options": options});
        }
        let features = BACKENDS.map(|name| {
            json!({
                "name": format!("card.{name}"), "subject": "card", "aggregation": "count",
                "windowType": "tumbling", "windows": ["2d"], "bucket": "1d", "backend": name,
            })
        });
        setup.features = json!({"features": features}).to_string();
        setup.start()
    }

    fn stop(&mut self, backend: &str) {
        match backend {
            "hot" => self.0.stop(),
            "postgres" => self.1.stop(),
            "dynamodb" => self.2.stop(),
            _ => self.3.stop(),
        }
    }

    fn restart(&mut self, backend: &str) {
        match backend {
            "hot" => self.0.restart(),
            "postgres" => self.1.restart(),
            "dynamodb" => self.2.restart(),
            _ => self.3.restart(),
        }
    }
}

fn send(server: &Server, route: &str, event: &Value) -> Reply {
    let (target, body) = (format!("/v1/acme/{route}"), event.to_string());
    server.client().send("POST", &target, &[("X-Deadline-Ms", "10000")], body.as_bytes())
}

/// The one window of a backend's feature. It is null if the feature has failed.
fn window<'a>(reply: &'a Reply, backend: &str) -> &'a Value {
    &reply.json["features"][format!("card.{backend}")]["windows"]["2d"]
}

/// Each backend's status, and its value if it has one.
fn outcomes(reply: &Reply) -> [(&str, Option<&str>); 4] {
    BACKENDS.map(|name| {
        (reply.status_of(&format!("card.{name}")), window(reply, name)["value"].as_str())
    })
}

fn wait_until_all_answer(server: &Server) {
    wait_until("every backend answers", || {
        let reply = send(server, "query", &json!({"subject": "card:0"}));
        BACKENDS.iter().all(|name| window(&reply, name)["value"] == "0")
    });
}

#[test]
fn each_store_is_stopped_in_turn_and_every_status_is_true() {
    let mut stores =
        Stores(RedisServer::start(), Postgres::start(), Dynoxide::start(), Minio::start());
    let server = stores.serve();
    wait_until_all_answer(&server);
    let reply = send(&server, "record", &json!({"subject": "card:all"}));
    assert_eq!(outcomes(&reply), [("APPLIED", Some("1")); 4], "{}", reply.text);
    assert_eq!(
        BACKENDS.map(|name| window(&reply, name)["exact"] == true),
        [true, true, true, false]
    );

    for stopped in BACKENDS {
        let event = json!({"subject": format!("card:{stopped}"), "idempotencyKey": "key"});
        stores.stop(stopped);
        let reply = send(&server, "record", &event);
        let expected = BACKENDS
            .map(|name| if name == stopped { ("FAILED", None) } else { ("APPLIED", Some("1")) });
        assert_eq!(outcomes(&reply), expected, "{}", reply.text);

        stores.restart(stopped);
        wait_until_all_answer(&server);
        let retry = send(&server, "record", &event);
        let expected = BACKENDS.map(|name| match name {
            _ if name == stopped => ("APPLIED", Some("1")),
            "s3" => ("APPLIED", Some("2")),
            _ => ("DUPLICATE", Some("1")),
        });
        assert_eq!(outcomes(&retry), expected, "{}", retry.text);
        assert_eq!(retry.json["features"]["card.s3"]["idempotent"], false);
    }
}
