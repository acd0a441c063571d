// SPDX-License-Identifier: BSD-3-Clause
//! The events of a run: one of many cards, one of that card's three IPs, and a random amount.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::client;

#[derive(Clone, Copy)]
pub(crate) struct Traffic {
    pub events: usize,
    pub cards: usize,
    pub events_per_request: usize,
    pub has_keys: bool,
    /// The nth card is n times as rare as the first.
    pub is_skewed: bool,
    /// Each card's and each address's text is padded to this.
    pub value_bytes: usize,
}

impl Traffic {
    pub(crate) const USUAL: Self = Self {
        events: 200_000,
        cards: 100_000,
        events_per_request: 1,
        has_keys: false,
        is_skewed: false,
        value_bytes: 0,
    };

    pub(crate) fn subject(&self, card: usize) -> String {
        format!("card:{card:0>width$}", width = self.value_bytes)
    }

    /// The card of each event.
    pub(crate) fn cards(self) -> impl Iterator<Item = usize> {
        let mut random = SmallRng::seed_from_u64(self.events as u64);
        (0..self.events).map(move |_| match self.is_skewed {
            true => (self.cards as f64).powf(random.random()) as usize - 1,
            false => random.random_range(0..self.cards),
        })
    }

    /// What the counts add up to, if each event sees its own write and all earlier ones.
    pub(crate) fn sum_of_running_counts(self) -> u64 {
        let mut counts = vec![0; self.cards];
        self.cards().for_each(|card| counts[card] += 1);
        counts.iter().map(|count| count * (count + 1) / 2).sum()
    }

    pub(crate) fn bodies(self) -> impl Iterator<Item = String> {
        let mut random = SmallRng::seed_from_u64(0);
        self.cards().enumerate().map(move |(event, card)| {
            let [_, high, middle, low] =
                (card as u32 * 3 + random.random_range(0..3)).to_be_bytes();
            let (subject, ip) = (self.subject(card), format!("10.{high}.{middle}.{low}"));
            let (amount, width) = (random.random_range(1..100_000), self.value_bytes);
            let key = self.has_keys.then(|| format!(r#","idempotencyKey":"pay-{event}""#));
            let key = key.unwrap_or_default();
            format!(
                r#"{{"subject":"{subject}","dimensions":{{"ip":"{ip:0>width$}"}},"value":"{amount}"{key}}}"#
            )
        })
    }

    /// Made ahead of time, so that the load generator takes little from the machine.
    /// `route` is `record` or `query`.
    pub(crate) fn requests(self, namespace: &str, route: &str) -> Vec<Vec<u8>> {
        let (path, bodies) = (format!("/v1/{namespace}/{route}"), Vec::from_iter(self.bodies()));
        let list = if route == "record" { "events" } else { "queries" };
        let request = |events: &[String]| match events {
            [event] => client::request("POST", &path, event),
            _ => {
                let body = format!(r#"{{"{list}":[{}]}}"#, events.join(","));
                client::request("POST", &format!("{path}/batch"), &body)
            }
        };
        bodies.chunks(self.events_per_request).map(request).collect()
    }
}
