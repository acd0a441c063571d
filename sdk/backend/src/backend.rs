// SPDX-License-Identifier: BSD-3-Clause
//! The traits that a backend implements, one for each interface of the contract.

use crate::records::{self, Commit, Found, Lookup, Span, Verdict};
use crate::{
    Batch, Capabilities, Entry, Instant, Mark, Page, Payload, Plan, Purged, Reply, Result, Scope,
    Settings, Upload,
};

/// What every backend is. Calls never overlap within an instance, but several instances, in several
/// servers, may share one store.
///
/// Wherever a method takes `now`, it stands in for the clock; only the conformance kit sets it.
pub trait Backend: Sized + 'static {
    /// Checks and keeps the settings, with no I/O, so that a server can start while the store is
    /// down. Options that this leaves untaken are refused as unknown.
    fn open(settings: &mut Settings) -> Result<Self>;

    /// What the backend can do, with no I/O. The host asks again once the store has been reached.
    fn capabilities(&self) -> Capabilities;

    /// Reaches the store and checks that it is fit to keep counts. Called about once a second.
    fn check_health(&mut self) -> Result<()> {
        Ok(())
    }

    /// Frees a bounded slice of expired data, and says whether more is waiting.
    fn sweep(&mut self, now: Option<Instant>) -> Result<bool> {
        let _ = now;
        Ok(false)
    }
}

/// Counts, sums and distinct counts. Plans arrive already checked against the capabilities.
pub trait Counters: Backend {
    /// Records in the store that `plan` is its namespace's current one, as
    /// [`Catalog::activate`](crate::Catalog::activate) does. Called about once a second.
    fn activate(&mut self, plan: &Plan, now: Option<Instant>) -> Result<()>;

    /// Makes the changes in order, and reads each cell just after its own change.
    ///
    /// An error promises that nothing was changed. For a write that may have reached the store,
    /// answer with [`Reply::push_unknown`].
    fn apply(&mut self, batch: &Batch<'_>) -> Result<Reply>;

    /// Reads cells. The batch has no changes and no claims.
    fn read(&mut self, batch: &Batch<'_>) -> Result<Reply>;

    /// Erases a bounded slice of `scope`, going on from the cursor of the slice before.
    fn purge(&mut self, namespace: &str, scope: &Scope, cursor: Option<&[u8]>) -> Result<Purged>;
}

/// Moves counter state in and out.
pub trait Seeding: Counters {
    /// Stores entries apart from recorded data. A total replaces the one seeded for the same cell
    /// and time; members are united.
    fn seed(&mut self, plan: &Plan, entries: &[Entry], now: Option<Instant>) -> Result<()>;

    /// A bounded page of the plan's live state.
    fn export_page(
        &mut self,
        plan: &Plan,
        cursor: Option<&[u8]>,
        now: Option<Instant>,
    ) -> Result<Page>;

    /// Since when each window is complete, as [`Catalog::marks`](crate::Catalog::marks) gives it.
    fn marks(&mut self, plan: &Plan, now: Option<Instant>) -> Result<Vec<Mark>>;

    /// Moves marks back, as [`Catalog::backdate`](crate::Catalog::backdate) does.
    fn backdate(&mut self, plan: &Plan, marks: &[Mark], now: Option<Instant>) -> Result<()>;
}

/// Small values with revisions, for gate state, feature history and the audit log. Arguments arrive
/// already checked against the contract's limits.
pub trait Records: Backend {
    /// Answers each lookup from one moment's state, with the clock.
    fn get(&mut self, lookups: &[Lookup], now: Option<Instant>) -> Result<Vec<Found>>;

    /// Decides each commit in order, as [`Commit::judge`] does, and makes those that pass.
    ///
    /// An error promises that nothing was changed. A commit that may have reached the store is
    /// [`Verdict::Unknown`].
    fn commit(&mut self, commits: &[Commit], now: Option<Instant>) -> Result<Vec<Verdict>>;

    /// A page of a partition's items, in key order. [`Span::page`] builds one.
    fn scan(&mut self, span: &Span, now: Option<Instant>) -> Result<records::Page>;
}

/// Immutable payloads, for the gate's snapshots. Any instance may get any call, so what must be
/// remembered of an upload travels in the tokens. Declare [`Capabilities::blobs`] too.
pub trait Blobs: Backend {
    /// Starts a payload under a name that was never used, and gives the upload's token.
    fn begin_upload(&mut self, name: &str, length: u64) -> Result<String>;

    /// Stores one chunk, unless the upload has been deleted, and gives a token for it.
    fn write_chunk(&mut self, upload: &Upload, index: u32, chunk: Vec<u8>) -> Result<String>;

    /// Makes the payload readable, given every chunk's token, and gives the payload's token.
    fn finish_upload(&mut self, upload: &Upload, chunks: &[String]) -> Result<String>;

    /// Exactly these bytes, or `None` if the store lacks any of them.
    fn read_payload(
        &mut self,
        payload: &Payload,
        offset: u64,
        length: u32,
    ) -> Result<Option<Vec<u8>>>;

    /// Erases a bounded slice of what is under the name, and says whether more is left.
    fn delete_payload(&mut self, name: &str) -> Result<bool>;
}
