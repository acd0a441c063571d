// SPDX-License-Identifier: BSD-3-Clause
//! Checks batches and their replies.

use super::{Plans, SeriesShape, count, instant, require, value};
use crate::contract::{
    Aggregation, Batch, Change, Event, Precision, Reading, Reply, Status, Touch,
};
use crate::{Answer, InvalidCall, InvalidReply};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Checked before the call, so that the host's mistake writes nothing and is not blamed on a backend.
pub(crate) fn batch(batch: &Batch, access: Access, plans: &Plans) -> Result<(), InvalidCall> {
    let mut rest = batch.touches.as_slice();
    for event in &batch.events {
        let plan = plans.get(&event.plan).ok_or(InvalidCall::UnpreparedPlan(event.plan))?;
        let touches = rest.split_off(..event.touches as usize).ok_or(InvalidCall::TouchCount)?;
        if let Some(stray) = touches.iter().find(|touch| plan.series(touch.series).is_err()) {
            return Err(InvalidCall::UnknownSeries(stray.series));
        }
        let only_reads =
            || event.claim.is_none() && touches.iter().all(|touch| touch.change == Change::None);
        require(access == Access::Write || only_reads(), InvalidCall::WriteInRead)?;
    }
    require(rest.is_empty(), InvalidCall::TouchCount)
}

/// The batch must have passed [`batch`].
pub(crate) fn reply(
    reply: Reply,
    batch: &Batch,
    access: Access,
    plans: &Plans,
) -> Result<Answer, InvalidReply> {
    count("outcomes", batch.touches.len(), reply.outcomes.len())?;
    let mut reading_ends = Vec::with_capacity(batch.touches.len());
    let mut due = 0;
    let mut pairs = batch.touches.iter().zip(&reply.outcomes);
    for event in &batch.events {
        let plan = &plans[&event.plan];
        for (touch, outcome) in pairs.by_ref().take(event.touches as usize) {
            require(
                fits(outcome.status, touch, event, access),
                InvalidReply::Status(outcome.status),
            )?;
            if let Status::Failed(index) | Status::Unknown(index) = outcome.status {
                require(
                    (index as usize) < reply.errors.len(),
                    InvalidReply::Index { item: "error", index },
                )?;
            }
            if outcome.status.has_readings() {
                let series = plan.series(touch.series)?;
                instant(outcome.as_of)?;
                // Too few readings are reported below, once it is known how many are due.
                let readings = reply.readings.get(due..due + series.windows).unwrap_or_default();
                readings.iter().try_for_each(|found| reading(found, series))?;
                due += series.windows;
            }
            reading_ends.push(due);
        }
    }
    count("readings", due, reply.readings.len())?;
    Ok(Answer { reply, reading_ends })
}

fn fits(status: Status, touch: &Touch, event: &Event, access: Access) -> bool {
    let changes = touch.change != Change::None;
    match status {
        Status::Applied => changes,
        Status::Duplicate => changes && event.claim.is_some(),
        Status::Unchanged => !changes,
        Status::Conflict => event.claim.is_some(),
        Status::Failed(_) => true,
        Status::Unknown(_) => access == Access::Write,
    }
}

fn reading(reading: &Reading, series: SeriesShape) -> Result<(), InvalidReply> {
    let precision_fits = match reading.precision {
        Precision::Exact | Precision::Approximate => true,
        Precision::AtLeast => series.is_sliding && series.aggregation == Aggregation::Distinct,
        Precision::Overflow => series.aggregation == Aggregation::Sum,
    };
    require(precision_fits, InvalidReply::Precision(reading.precision))?;
    value(reading.value, series.aggregation)?;
    let number = i128::from(reading.value);
    require(reading.precision != Precision::Overflow || number == 0, InvalidReply::Value(number))?;
    instant(reading.start)?;
    instant(reading.end)?;
    require(reading.start <= reading.end, InvalidReply::Bounds)
}
