// SPDX-License-Identifier: BSD-3-Clause
//! The functions of `records`.

use super::Instance;
use crate::Fault;
use crate::contract::Instant;
use crate::contract::records::{Commit, Found, Lookup, Page, Span, Verdict};
use crate::guest::Guest;
use crate::validate::records as validate;

impl Instance {
    /// What each lookup's keys hold, with the clock.
    pub async fn get_records(
        &mut self,
        lookups: &[Lookup],
        now: Option<Instant>,
    ) -> Result<Vec<Found>, Fault> {
        validate::batch(lookups, Lookup::check)?;
        let found = call!(self.records.call_get(lookups, now));
        let found = self.own(found)?;
        self.trust(validate::found(found, lookups))
    }

    /// Decides each commit, in order.
    pub async fn commit_records(
        &mut self,
        commits: &[Commit],
        now: Option<Instant>,
    ) -> Result<Vec<Verdict>, Fault> {
        validate::batch(commits, Commit::check)?;
        let verdicts = call!(self.records.call_apply(commits, now));
        let verdicts = self.own(verdicts)?;
        let mut verdicts = self.trust(validate::verdicts(verdicts, commits))?;
        for verdict in &mut verdicts {
            if let Verdict::Failed(error) | Verdict::Unknown(error) = verdict {
                error.message = self.settings.printable(&error.message);
            }
        }
        Ok(verdicts)
    }

    /// A page of a partition's items, in key order.
    pub async fn scan_records(&mut self, span: &Span, now: Option<Instant>) -> Result<Page, Fault> {
        validate::span(span)?;
        let page = call!(self.records.call_scan(span, now));
        let page = self.own(page)?;
        self.trust(validate::page(page, span))
    }
}
