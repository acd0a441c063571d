//! The server's own work on a record, without HTTP, for benchmarks. Not a stable API.

use velocity_engine::{Answer, Event, Limits, Mode, Namespace};

use crate::reply::{FragmentCache, Json, size_hint, write_answer};
use crate::request;

/// Reads a request's body, if it is valid.
pub fn decode(body: &str) -> Option<Event<'_>> {
    request::parse_event(body, &Limits::default()).ok()
}

/// Writes one namespace's answers.
pub struct Encoder(FragmentCache);

impl Encoder {
    pub fn new(namespace: &Namespace) -> Self {
        Self(FragmentCache::new(namespace.features()))
    }

    pub fn encode(&self, answer: &Answer) -> Vec<u8> {
        let mut json = Json::with_capacity(size_hint(answer));
        write_answer(&mut json, answer, Mode::Record, &self.0);
        json.into_bytes()
    }
}
