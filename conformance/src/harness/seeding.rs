// SPDX-License-Identifier: BSD-3-Clause
//! A trial's calls to the `seeding` interface.

use std::collections::BTreeMap;

use velocity_sandbox::contract::{Content, Entry, Instant, Mark, PlanId};

use super::replica::MOST_SLICES;
use super::{Cells, Definitions, Trial};
use crate::verdict::{Called, Stop, Verdict, check};

impl Trial<'_> {
    /// Seeds each of the cells with as much as the events with these numbers would add.
    pub(crate) async fn seed(
        &mut self,
        cells: &Cells,
        at: Instant,
        numbers: std::ops::Range<u64>,
    ) -> Verdict {
        self.seed_all(cells.plan, &cells.seeds(at, numbers)).await
    }

    pub(crate) async fn seed_all(
        &mut self,
        plan: PlanId,
        seeds: &[crate::events::Seed],
    ) -> Verdict {
        self.import(plan, &seeds.iter().map(Entry::from).collect::<Vec<_>>()).await?;
        seeds.iter().for_each(|seed| self.model.seed(plan, seed));
        Ok(())
    }

    /// Seeds behind the model's back.
    pub(crate) async fn import(&mut self, plan: PlanId, entries: &[Entry]) -> Verdict {
        let now = Some(self.now());
        self.instance_for(plan).await?.seed(plan, entries, now).await.called("seed")
    }

    /// The pages of a whole export, which must not contradict each other.
    pub(crate) async fn export(&mut self, plan: &Definitions) -> Verdict<Vec<Vec<Entry>>> {
        let (now, mut cursor, mut pages) = (self.now(), None, Vec::new());
        let instance = self.instance_for(plan.id).await?;
        for _ in 0..MOST_SLICES {
            let page = instance
                .export_page(plan.id, cursor.as_deref(), Some(now))
                .await
                .called("export-page")?;
            pages.push(page.entries);
            cursor = page.cursor;
            if cursor.is_none() {
                return check_entries(pages.iter().flatten(), now).map(|()| pages);
            }
        }
        Err(Stop::Fail(format!("an export did not end within {MOST_SLICES} pages")))
    }

    /// In every series of the plan, the windows are complete since these times.
    pub(crate) async fn expect_marks(&mut self, plan: &Definitions, since: &[Instant]) -> Verdict {
        let now = Some(self.now());
        for mark in self.instance_for(plan.id).await?.marks(plan.id, now).await.called("marks")? {
            let late_ms = mark.since - since[mark.window as usize];
            check!(
                late_ms == 0,
                "the mark of series {}, window {} is off by {late_ms:+} ms",
                mark.series,
                mark.window
            );
        }
        Ok(())
    }

    /// Declares one window of every series complete since this time.
    pub(crate) async fn backdate(
        &mut self,
        plan: &Definitions,
        window: u32,
        since: Instant,
    ) -> Verdict {
        let marks: Vec<_> = (0..plan.aggregations.len() as u32)
            .map(|series| Mark { series, window, since })
            .collect();
        let now = Some(self.now());
        self.instance_for(plan.id)
            .await?
            .backdate(plan.id, &marks, now)
            .await
            .called("backdate")?;
        marks.iter().for_each(|mark| self.model.backdate(plan.id, mark));
        Ok(())
    }
}

fn check_entries<'a>(entries: impl Iterator<Item = &'a Entry>, now: Instant) -> Verdict {
    let mut totals = BTreeMap::new();
    for Entry { series, subject, per, at, content } in entries {
        check!(*at <= now, "the export has an entry {} ms after now", at - now);
        if let Content::Total(total) = content {
            let first = *totals.entry((series, subject, per, at)).or_insert(total);
            check!(
                first == total,
                "the export has two different totals for one cell of series {series} and one time"
            );
        }
    }
    Ok(())
}
