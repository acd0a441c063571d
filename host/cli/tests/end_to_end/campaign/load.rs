// SPDX-License-Identifier: BSD-3-Clause
//! Keyed events, sent until they are counted, whose sums show how often each one was.
//!
//! A card has a run of events, of which the nth is worth 4^n. So the card's sum, in base 4, has a
//! digit for each event. All events also count for one address, which is a hot subject.

use std::net::SocketAddr;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;

use serde_json::json;
use velocity_test_stores::wait_until;

use crate::harness::{Server, attempt};

pub(super) const FEATURES: &str = "
features:
  - {name: count, subject: card, aggregation: count, windows: [1d]}
  - {name: sum, subject: card, aggregation: sum, windows: [1d]}
  - {name: all, subject: ip, from: ip, aggregation: count, windowType: tumbling, windows: [1d], bucket: 1h}
";

const EVENTS_PER_CARD: u64 = 40;

#[derive(Default)]
pub(super) struct Load {
    sent: AtomicU64,
    retries: AtomicU64,
    is_over: AtomicBool,
    is_abandoned: AtomicBool,
}

/// What became of the events.
#[derive(Debug, Default)]
pub(super) struct Ledger {
    pub(super) events: u64,
    pub(super) retries: u64,
    pub(super) lost: u64,
    pub(super) doubled: u64,
    pub(super) is_partial: bool,
}

pub(super) struct Stop<'a>(&'a Load);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Relaxed);
        self.0.is_abandoned.store(thread::panicking(), Relaxed);
    }
}

impl Load {
    /// One writer's loop. Each try goes to the other server than the last.
    pub(super) fn write(&self, servers: &Mutex<[SocketAddr; 2]>) {
        while !self.is_over.load(Relaxed) {
            let id = self.sent.fetch_add(1, Relaxed);
            let event = json!({
                "subject": format!("card:{}", id / EVENTS_PER_CARD),
                "dimensions": {"ip": "everybody"},
                "value": 4_u128.pow((id % EVENTS_PER_CARD) as u32).to_string(),
                "idempotencyKey": id.to_string(),
            });
            let mut tries = id as usize;
            wait_until("an event is counted", || {
                tries += 1;
                let server = servers.lock().unwrap()[tries % 2];
                let (_, reply) =
                    attempt(server, "POST", "/v1/acme/record", None, &event).unwrap_or_default();
                let is_counted = ["count", "sum", "all"].iter().all(|feature| {
                    let status = &reply["features"][feature]["status"];
                    status == "APPLIED" || status == "DUPLICATE"
                });
                self.retries.fetch_add((!is_counted).into(), Relaxed);
                is_counted || self.is_abandoned.load(Relaxed)
            });
        }
    }

    /// Ends the writers even if the campaign panics.
    pub(super) fn stop_on_drop(&self) -> Stop<'_> {
        Stop(self)
    }

    pub(super) fn wait_for_progress(&self) {
        let goal = self.sent.load(Relaxed) + 100;
        wait_until("events are counted again", || self.sent.load(Relaxed) >= goal);
    }

    pub(super) fn audit(&self, server: &Server) -> Ledger {
        let (events, retries) = (self.sent.load(Relaxed), self.retries.load(Relaxed));
        let mut ledger = Ledger { events, retries, ..Ledger::default() };
        let mut client = server.client();
        let mut everybody = 0;
        for card in 0..events.div_ceil(EVENTS_PER_CARD) {
            let query =
                json!({"subject": format!("card:{card}"), "dimensions": {"ip": "everybody"}});
            let reply = client.post("/v1/acme/query", &query);
            let window = |feature: &str| &reply.json["features"][feature]["windows"]["1d"];
            let value = |feature| {
                window(feature)["value"].as_str().expect(&reply.text).parse::<u128>().unwrap()
            };
            let on_card = EVENTS_PER_CARD.min(events - card * EVENTS_PER_CARD);
            let times: Vec<_> = (0..on_card).map(|event| value("sum") >> (2 * event) & 3).collect();
            assert_eq!(value("count"), times.iter().sum(), "card {card} has {times:?}");
            ledger.lost += times.iter().filter(|times| **times == 0).count() as u64;
            ledger.doubled += times.iter().filter(|times| **times > 1).count() as u64;
            ledger.is_partial = window("sum")["partial"] == true;
            everybody = value("all");
        }
        assert_eq!(everybody, (ledger.events - ledger.lost).into(), "{ledger:?}");
        ledger
    }
}
