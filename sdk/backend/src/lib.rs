// SPDX-License-Identifier: BSD-3-Clause
//! Write a Velocity storage backend in Rust.
//!
//! A backend is one type. It implements [`Backend`], and a trait for each interface that it offers:
//! [`Counters`], [`Seeding`], [`Records`] or [`Blobs`]. [`export!`] turns it into a WebAssembly
//! component, built with `cargo build --target wasm32-wasip2`.
//!
//! This one keeps [`records`] in its own memory, and nothing else:
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! use velocity_backend_sdk::records::{Action, Commit, Found, Item, Lookup, Page, Span, Verdict};
//! use velocity_backend_sdk::{Backend, Capabilities, Instant, Records, Result, Settings, local_clock};
//!
//! #[derive(Default)]
//! struct Mine(BTreeMap<String, BTreeMap<String, Item>>);
//!
//! velocity_backend_sdk::export!(Mine: Records);
//!
//! impl Backend for Mine {
//!     fn open(_: &mut Settings) -> Result<Self> {
//!         Ok(Self::default())
//!     }
//!
//!     fn capabilities(&self) -> Capabilities {
//!         Capabilities { max_instances: Some(1), ..Capabilities::default() }
//!     }
//! }
//!
//! impl Mine {
//!     fn live(&self, partition: &str, key: &str, now: Instant) -> Option<&Item> {
//!         self.0.get(partition)?.get(key).filter(|item| item.is_live(now))
//!     }
//! }
//!
//! impl Records for Mine {
//!     fn get(&mut self, lookups: &[Lookup], now: Option<Instant>) -> Result<Vec<Found>> {
//!         let now = now.unwrap_or_else(local_clock);
//!         let find = |Lookup { partition, keys }: &Lookup| {
//!             let items = keys.iter().filter_map(|key| self.live(partition, key, now));
//!             Found { now, items: items.cloned().collect() }
//!         };
//!         Ok(lookups.iter().map(find).collect())
//!     }
//!
//!     fn commit(&mut self, commits: &[Commit], now: Option<Instant>) -> Result<Vec<Verdict>> {
//!         let now = now.unwrap_or_else(local_clock);
//!         let decide = |commit: &Commit| {
//!             let revision_of = |key: &str| Some(self.live(&commit.partition, key, now)?.revision);
//!             let verdict = commit.judge(now, revision_of);
//!             for write in commit.writes.iter().filter(|_| verdict == Verdict::Committed) {
//!                 let items = self.0.entry(commit.partition.clone()).or_default();
//!                 match &write.action {
//!                     Action::Put(item) => items.insert(item.key.clone(), item.clone()),
//!                     Action::Delete(key) => items.remove(key),
//!                 };
//!             }
//!             verdict
//!         };
//!         Ok(commits.iter().map(decide).collect())
//!     }
//!
//!     fn scan(&mut self, span: &Span, now: Option<Instant>) -> Result<Page> {
//!         let now = now.unwrap_or_else(local_clock);
//!         // A real store would seek to the span, and not walk there.
//!         let inside = (self.0.get(&span.partition).into_iter().flat_map(BTreeMap::values))
//!             .filter(|item| span.above.as_ref().is_none_or(|above| item.key > *above))
//!             .filter(|item| span.below.as_ref().is_none_or(|below| item.key < *below))
//!             .cloned();
//!         Ok(if span.descending { span.page(inside.rev(), now) } else { span.page(inside, now) })
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! `velocity backend new` writes a project that counts, and `velocity-tck` certifies the result.
//!
//! The rules that are the same on every store are written here, so that a backend is left with its
//! layout and its protocol:
//!
//! | To | Use |
//! | --- | --- |
//! | Find a window's edges | [`Window::bounds`] |
//! | Remember the fingerprint, which windows to feed, and since when each is complete | [`Catalog`] |
//! | Store one run of history for several windows | [`Track`] |
//! | Give each event of a batch its own values, from one read of the store | [`Tally`] |
//! | Add amounts without losing a digit | [`Total`] |
//! | Estimate a set that is too large to keep | [`Sketch`] |
//! | Tell a retry from a conflict | [`HeldClaim`] |
//! | Count on a store that only keeps values by key | [`cells`] |
//! | Answer a batch | [`Reply`] |
//! | Reach a store | [`Stream`], [`Reconnecting`], [`secret`] |

#[doc(hidden)]
pub mod bindings;
pub mod cursor;
#[doc(hidden)]
pub mod glue;

pub mod cells;
pub mod records;

mod backend;
mod batch;
mod capabilities;
mod catalog;
mod claim;
mod error;
mod halves;
mod host;
mod numbers;
mod reply;
mod settings;
mod sketch;
mod stored;
mod stream;
mod tally;
mod track;
mod window;

pub use backend::{Backend, Blobs, Counters, Records, Seeding};
pub use batch::{Batch, Event, Plan};
pub use bindings::blobs::{Payload, Upload};
pub use bindings::counters::{
    Change, Claim, Precision, Purged, Reading, Scope, SubjectScope, Touch,
};
pub use bindings::seeding::{Content, Entry, Mark, Page};
pub use bindings::types::{
    Aggregation, Calendar, Error, ErrorKind, Grid, Hash, Instant, Int128, Series, Tumbling, Window,
};
pub use capabilities::{
    BlobSupport, Capabilities, Durability, ReadYourWrite, SlidingSupport, TumblingSupport,
};
pub use catalog::{Catalog, CatalogSeries};
pub use claim::HeldClaim;
pub use error::Result;
pub use host::{Level, local_clock, log, secret};
pub use numbers::Total;
pub use reply::{Effect, Reply};
pub use settings::Settings;
pub use sketch::Sketch;
pub use stream::{Connected, Reconnecting, Stream};
pub use tally::{Tally, WindowTally};
pub use track::Track;
pub use window::Bounds;
