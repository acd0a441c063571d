// SPDX-License-Identifier: BSD-3-Clause
//! The server's own work on a record, without HTTP, for benchmarks. Not a stable API.

use velocity_engine::{Answer, Event, Limits, Mode, Namespace};

use crate::metrics::NamespaceMetrics;
use crate::reply::{FragmentCache, Json, size_hint, write_answer};
use crate::request;

/// Reads a request's body, if it is valid.
pub fn decode(body: &str) -> Option<Event<'_>> {
    request::parse_event(body, &Limits::default()).ok()
}

/// Writes one namespace's answers.
pub struct Encoder(FragmentCache, NamespaceMetrics);

impl Encoder {
    pub fn new(namespace: &Namespace) -> Self {
        let set = namespace.features();
        let metrics = NamespaceMetrics::new(set.features().iter().map(|each| each.backend.clone()));
        Self(FragmentCache::new(set), metrics)
    }

    pub fn encode(&self, answer: &Answer) -> Vec<u8> {
        let mut json = Json::with_capacity(size_hint(answer));
        let mut tally = self.1.count_event(answer.matched());
        write_answer(&mut json, answer, Mode::Record, &self.0, |feature| tally.add(feature));
        json.into_bytes()
    }
}
