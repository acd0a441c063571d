// SPDX-License-Identifier: BSD-3-Clause
//! Counting on a store that can only get, put on a condition, and list.
//!
//! The cells of one subject and one `per` combination are an *account*, and accounts are stored in
//! *sheets*: one each, or many to a shard. A call reads the catalog and the sheets that it needs,
//! all at once; counts on them in memory; and puts each back, on condition that nobody else has. If
//! somebody has, it reads that sheet again and counts again. Nothing is remembered between calls.
//!
//! A sheet stays small because a large account keeps most of its *pages* apart. Those never change:
//! a new one is stored before the sheet that names it, and the old one is deleted afterwards.

mod account;
mod catalog;
mod counting;
mod desk;
mod draft;
mod erasing;
mod group;
mod known;
mod seeding;
mod sheet;
mod store;

pub use catalog::{activate, backdate, marks};
pub use counting::count;
pub use erasing::{expire, purge};
pub use seeding::{export_page, seed};
pub use store::{Address, Expect, Garbage, Layout, Outcome, Put, Store, Stored};

/// Implements `Counters` and `Seeding` for a backend that is a [`Store`].
#[macro_export]
macro_rules! count_on_ledger {
    ($backend:ty) => {
        const _: () = {
            use ::velocity_backend_sdk::{
                Batch, Counters, Entry, Instant, Mark, Page, Plan, Purged, Reply, Result, Scope,
                Seeding,
            };
            use $crate::ledger;

            type Now = Option<Instant>;
            type Cursor<'a> = Option<&'a [u8]>;

            impl Counters for $backend {
                fn activate(&mut self, plan: &Plan, now: Now) -> Result<()> {
                    ledger::activate(self, plan, now)
                }

                fn apply(&mut self, batch: &Batch<'_>) -> Result<Reply> {
                    ledger::count(self, batch)
                }

                fn read(&mut self, batch: &Batch<'_>) -> Result<Reply> {
                    ledger::count(self, batch)
                }

                fn purge(&mut self, name: &str, scope: &Scope, from: Cursor<'_>) -> Result<Purged> {
                    ledger::purge(self, name, scope, from)
                }
            }

            impl Seeding for $backend {
                fn seed(&mut self, plan: &Plan, entries: &[Entry], now: Now) -> Result<()> {
                    ledger::seed(self, plan, entries, now)
                }

                fn export_page(&mut self, plan: &Plan, from: Cursor<'_>, now: Now) -> Result<Page> {
                    ledger::export_page(self, plan, from, now)
                }

                fn marks(&mut self, plan: &Plan, now: Now) -> Result<Vec<Mark>> {
                    ledger::marks(self, plan, now)
                }

                fn backdate(&mut self, plan: &Plan, marks: &[Mark], now: Now) -> Result<()> {
                    ledger::backdate(self, plan, marks, now)
                }
            }
        };
    };
}
