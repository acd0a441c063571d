// SPDX-License-Identifier: BSD-3-Clause
//! Nothing outlives its windows and its idempotency key.

use serde_json::json;
use velocity_test_stores::{RedisServer, wait_until};

use crate::harness::Setup;

const FEATURES: &str = "
features:
  - {name: count, subject: card, aggregation: count, windows: [1s]}
  - {name: sum, subject: card, per: [ip], aggregation: sum, windowType: tumbling, windows: [1s]}
  - {name: ips, subject: card, aggregation: distinct, dimension: ip, windows: [1s]}
  - {name: sketch, subject: card, aggregation: distinct, dimension: ip, windowType: tumbling, windows: [1s], distinctThreshold: 5}
";

#[test]
fn keys_and_memory_return_to_their_idle_level() {
    let redis = RedisServer::start();
    let mut setup = Setup { features: FEATURES.to_owned(), ..Setup::redis(redis.port()) };
    setup.config["namespaces"]["acme"]["idempotencyRetention"] = json!("2s");
    let server = setup.start();
    let stored = || {
        let mut keys: Vec<String> = redis.run(&["KEYS", "*"]);
        keys.sort();
        let bytes = |key: &String| redis.run::<Option<u64>>(&["MEMORY", "USAGE", key]).unwrap_or(0);
        (keys.iter().map(bytes).sum::<u64>(), keys)
    };
    let idle = stored();

    // Half of the events are for one card, which outgrows its journal.
    let event = |id: u32| {
        let (card, id) = (format!("card:{}", id % 2 * id), id.to_string());
        json!({"subject": card, "dimensions": {"ip": id}, "value": id, "idempotencyKey": id})
    };
    let events: Vec<_> = (0..1000).map(event).collect();
    let reply = server.client().post("/v1/acme/record/batch", &json!({"events": events}));
    assert_eq!(reply.text.matches("APPLIED").count(), 4000);
    assert_ne!(stored(), idle);
    wait_until("all of it has expired", || stored() == idle);
}
