//! Write a Velocity storage backend in Rust.
//!
//! A backend is one type. It implements [`Backend`], and a trait for each interface that it offers:
//! [`Counters`], [`Seeding`], [`Records`] or [`Blobs`]. [`export!`] turns it into a WebAssembly
//! component, built with `cargo build --target wasm32-wasip2`.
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
