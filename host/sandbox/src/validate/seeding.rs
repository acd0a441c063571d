// SPDX-License-Identifier: BSD-3-Clause
//! Checks exported state.

use std::collections::HashSet;

use super::{PlanShape, count, instant, require, value};
use crate::InvalidReply;
use crate::contract::{Aggregation, Content, Mark, Page};

pub(crate) fn page(page: Page, plan: &PlanShape) -> Result<Page, InvalidReply> {
    for entry in &page.entries {
        let series = plan.series(entry.series)?;
        instant(entry.at)?;
        match (&entry.content, series.aggregation) {
            (Content::Total(total), Aggregation::Count | Aggregation::Sum) => {
                value(*total, series.aggregation)?;
            }
            (Content::Members(_), Aggregation::Distinct) => {}
            (Content::Sketch, Aggregation::Distinct) if !series.is_sliding => {}
            _ => return Err(InvalidReply::Content),
        }
    }
    Ok(page)
}

pub(crate) fn marks(marks: Vec<Mark>, plan: &PlanShape) -> Result<Vec<Mark>, InvalidReply> {
    count("marks", plan.0.iter().map(|series| series.windows).sum(), marks.len())?;
    let mut seen = HashSet::new();
    for mark in &marks {
        let exists = (mark.window as usize) < plan.series(mark.series)?.windows;
        require(exists, InvalidReply::Index { item: "window", index: mark.window })?;
        require(seen.insert((mark.series, mark.window)), InvalidReply::Repeated("mark"))?;
        instant(mark.since)?;
    }
    Ok(marks)
}
