// SPDX-License-Identifier: BSD-3-Clause
//! What a store has to do, and where things are in it.

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};
use velocity_backend_sdk::{Claim, Error, Hash, Instant, Result};

use super::sheet::{Holder, PageName};
use crate::{Client, Failure};

/// A store that keeps documents by [`Address`]. Every read shows all acknowledged writes.
///
/// The functions that take `after` work in bounded slices. Each goes on behind `after`, moves it,
/// and says whether more may follow.
pub trait Store {
    /// How to use this store.
    fn layout(&self) -> Layout;

    /// The client behind the other functions.
    fn client(&mut self) -> &mut Client;

    /// Starts the time of a call, and fails if the store is not fit to count on.
    fn start_counting(&mut self) -> Result<()>;

    /// A name that changes when the store is restored from a backup, if it has one. It is looked
    /// up again if it seems to differ from `expected`.
    fn identity(&mut self, _expected: Option<&str>) -> Result<String> {
        Ok(String::new())
    }

    /// Reads documents, no two alike.
    fn get(&mut self, addresses: &[Address]) -> Vec<Result<Option<Stored>>>;

    /// Makes each list of puts in one atomic step. No two puts are for one address.
    fn put(&mut self, steps: Vec<Vec<Put>>) -> Vec<Outcome>;

    /// Frees what nothing refers to. If that fails, expiry frees it later.
    fn discard(&mut self, garbage: &[Garbage]) -> Result<()>;

    /// Lists sheets that may hold the namespace's accounts, or those of one subject.
    fn sheets(
        &mut self,
        namespace: &str,
        subject: Option<Hash>,
        after: &mut Option<Address>,
    ) -> Result<(Vec<Address>, bool)>;

    /// Lists the pages in a subject's folder.
    fn pages(
        &mut self,
        namespace: &str,
        folder: &str,
        after: &mut Option<Address>,
    ) -> Result<(Vec<Address>, bool)>;

    /// Erases a namespace, or one folder of it, in the order of names within a folder, and says
    /// how many things that were. The catalog does not count, since servers keep putting it back.
    fn erase(
        &mut self,
        namespace: &str,
        folder: Option<&str>,
        after: &mut Option<Address>,
    ) -> Result<(u64, bool)>;

    /// As [`Store::erase`], for just the superseded versions and the traces of deleted pages, if
    /// the store keeps any.
    fn erase_history(
        &mut self,
        _namespace: &str,
        _folder: &str,
        _after: &mut Option<Address>,
    ) -> Result<(u64, bool)> {
        Ok((0, false))
    }
}

/// What suits a store's limits and prices.
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    /// How many sheets a namespace's subjects share. Without it, each account has its own.
    pub shards: Option<NonZeroU16>,
    /// The most puts in one atomic step. Claims are ignored unless it is more than one.
    pub step_puts: usize,
    /// The most bytes of documents in one atomic step.
    pub step_bytes: usize,
    /// The most bytes of pages that an account keeps in its sheet.
    pub inline_bytes: usize,
    /// A sheet does not grow past this, but for the few bytes that name its last writes.
    pub sheet_bytes: usize,
    /// No value is declared exact.
    pub is_best_effort: bool,
}

/// Where a document is.
///
/// | Folder | Name | Holds |
/// | --- | --- | --- |
/// | `catalog` | `catalog` | The namespace's catalog |
/// | A subject's hash | `claim.KEY` | An idempotency key that the subject owns |
/// | A subject's hash | `page.EXPIRY.ID` | A page of one of its accounts |
/// | A subject's hash | `sheet`, or `sheet.PER` | One account, if there are no shards |
/// | `shard-NUMBER` | `sheet` | The accounts of a shard's subjects |
///
/// Pages sort before sheets. So a sheet that has lost a page to a purge is itself erased later.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address {
    /// Whose it is.
    pub namespace: String,
    /// What a purge erases together.
    pub folder: String,
    /// Unique in the folder.
    pub name: String,
}

impl Address {
    /// How the name of every sheet begins.
    pub const SHEET: &str = "sheet";
    /// How the name of every page begins.
    pub const PAGE: &str = "page.";
    /// The catalog's folder, and its name.
    pub const CATALOG: &str = "catalog";

    /// The folder of a subject.
    pub fn folder_of(subject: Hash) -> String {
        format!("{:016x}{:016x}", subject.high, subject.low)
    }

    /// The sheet of a shard.
    pub fn shard(namespace: &str, number: u16) -> Self {
        Self::new(namespace, format!("shard-{number:04x}"), Self::SHEET.to_owned())
    }

    /// The sheet of the shard that a subject belongs to.
    pub fn shard_of(namespace: &str, subject: Hash, shards: NonZeroU16) -> Self {
        Self::shard(namespace, (subject.high % u64::from(shards.get())) as u16)
    }

    /// If this is a page, the time from which no sheet can need it.
    pub fn page_expiry(&self) -> Option<Instant> {
        self.name.strip_prefix(Self::PAGE)?.split_once('.')?.0.parse().ok()
    }

    pub(super) fn catalog(namespace: &str) -> Self {
        Self::new(namespace, Self::CATALOG.to_owned(), Self::CATALOG.to_owned())
    }

    pub(super) fn claim(namespace: &str, claim: &Claim) -> Self {
        let name = format!("claim.{}", Self::folder_of(claim.key));
        Self::new(namespace, Self::folder_of(claim.owner), name)
    }

    pub(super) fn page(namespace: &str, holder: Holder, page: PageName) -> Self {
        let name = format!("{}{}.{:016x}", Self::PAGE, page.expiry, page.id);
        Self::new(namespace, Self::folder_of(holder.subject), name)
    }

    pub(super) fn sheet(layout: Layout, namespace: &str, holder: Holder) -> Self {
        let name = match (layout.shards, holder.per) {
            (Some(shards), _) => return Self::shard_of(namespace, holder.subject, shards),
            (None, Some(per)) => format!("{}.{}", Self::SHEET, Self::folder_of(per)),
            (None, None) => Self::SHEET.to_owned(),
        };
        Self::new(namespace, Self::folder_of(holder.subject), name)
    }

    fn new(namespace: &str, folder: String, name: String) -> Self {
        Self { namespace: namespace.to_owned(), folder, name }
    }
}

/// A document as it was read.
#[derive(Debug, Clone)]
pub struct Stored {
    /// Never empty.
    pub bytes: Vec<u8>,
    /// The store's own name for this state of it.
    pub revision: String,
}

/// What an address must hold for a put to be made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expect {
    /// Nobody else writes there.
    Anything,
    /// No document.
    Absent,
    /// The document as it was read.
    Revision(String),
}

/// A document to store.
#[derive(Debug, Clone)]
pub struct Put {
    /// Where.
    pub address: Address,
    /// On what condition.
    pub expect: Expect,
    /// What.
    pub bytes: Vec<u8>,
    /// From when the store may delete it.
    pub expiry: Option<Instant>,
}

/// What became of an atomic step.
#[derive(Debug, Clone)]
pub enum Outcome {
    /// With the new revision of each document.
    Made(Vec<String>),
    /// Not made, since a condition did not hold.
    Conflict,
    /// Certainly not made.
    Failed(Error),
    /// Perhaps made.
    InDoubt(Error),
}

impl Outcome {
    /// The outcome of a request that failed, perhaps on its condition. If an earlier try got no
    /// answer, that very try may be why the condition does not hold.
    pub fn of(failure: Failure, is_conflict: bool) -> Self {
        match (failure.is_in_doubt, is_conflict) {
            (true, true) => Self::InDoubt(Error::unavailable("the reply to a write was lost")),
            (true, false) => Self::InDoubt(failure.error),
            (false, true) => Self::Conflict,
            (false, false) => Self::Failed(failure.error),
        }
    }
}

/// Something that nothing refers to.
#[derive(Debug, Clone)]
pub enum Garbage {
    /// A page, with its revision if that is known.
    Page(Address, Option<String>),
    /// The revision of a document that a put has replaced.
    Superseded(Address, String),
}
