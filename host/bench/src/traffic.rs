//! The events of a run: one of many cards, one of that card's three IPs, and a random amount.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::client;

#[derive(Clone, Copy)]
pub(crate) struct Traffic {
    pub events: usize,
    pub cards: usize,
    pub has_keys: bool,
}

/// Requests made ahead of time, so that the load generator takes little from the two cores.
pub(crate) struct Requests {
    pub texts: Vec<Vec<u8>>,
    pub events_by_card: Vec<u64>,
}

impl Traffic {
    pub(crate) fn requests(&self, namespace: &str) -> Requests {
        let mut random = SmallRng::seed_from_u64(self.events as u64);
        let mut requests = Requests { texts: Vec::new(), events_by_card: vec![0; self.cards] };
        for event in 0..self.events {
            let card = random.random_range(0..self.cards);
            let [_, high, middle, low] =
                (card as u32 * 3 + random.random_range(0..3)).to_be_bytes();
            let amount = random.random_range(1..100_000);
            let key = if self.has_keys {
                format!(r#","idempotencyKey":"pay-{event}""#)
            } else {
                String::new()
            };
            let body = format!(
                r#"{{"subject":"card:{card}","dimensions":{{"ip":"10.{high}.{middle}.{low}"}},"value":"{amount}"{key}}}"#
            );
            requests.texts.push(client::post(&format!("/v1/{namespace}/record"), &body));
            requests.events_by_card[card] += 1;
        }
        requests
    }
}
