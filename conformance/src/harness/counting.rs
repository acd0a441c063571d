// SPDX-License-Identifier: BSD-3-Clause
//! A trial's writes and reads.

use velocity_sandbox::contract::{Error, Precision, Reading, Status};
use velocity_sandbox::{Answer, Fault};

use super::{Cells, Load, Trial};
use crate::events::{Change, Event, Name, Touch, to_batch};
use crate::model::{Judge, Source, is_about, windows};
use crate::verdict::{Called, Stop, Verdict, check};

/// Past the point where backends commonly change a subject's layout.
const BACKGROUND_EVENTS: u64 = 600;

/// The most events that a server puts in one batch.
const LARGEST_BATCH: usize = 1000;

impl Trial<'_> {
    pub(crate) async fn record(&mut self, event: Event) -> Verdict<Answer> {
        self.record_batch(&[event]).await
    }

    /// Applies the events in one call. The model checks every part of the reply.
    pub(crate) async fn record_batch(&mut self, events: &[Event]) -> Verdict<Answer> {
        if self.load == Load::Busy {
            self.make_busy(events).await?;
        }
        let answer = self.try_apply(events).await?.called("apply")?;
        self.judge().apply(events, &answer).map_err(|stop| self.during("apply", stop))?;
        Ok(answer)
    }

    /// Records an event whose every touch has to get this status.
    pub(crate) async fn record_as(&mut self, status: Status, event: Event) -> Verdict {
        let answer = self.record(event).await?;
        let statuses: Vec<_> = answer.touches().map(|touched| touched.status).collect();
        check!(
            statuses.iter().all(|one| *one == status),
            "every status should be {status:?}, but they are {statuses:?}"
        );
        Ok(())
    }

    /// Applies any number of events, and checks their statuses but not their readings.
    pub(crate) async fn record_many(&mut self, events: &[Event]) -> Verdict {
        self.load(events, Source::Recorded).await
    }

    /// Applies events behind the model's back. If they count, tell it with [`Self::assume`].
    pub(crate) async fn try_apply(&mut self, events: &[Event]) -> Verdict<Result<Answer, Fault>> {
        let batch = to_batch(events, Some(self.now()));
        let instance =
            self.replica.knowing(&self.model, events.iter().map(|event| event.plan)).await?;
        Ok(instance.apply(&batch).await)
    }

    pub(crate) fn assume(&mut self, events: &[Event]) {
        self.judge().assume(events);
    }

    /// Reads without the model's check.
    pub(crate) async fn try_read(&mut self, looks: &[Event]) -> Verdict<Result<Answer, Fault>> {
        let batch = to_batch(looks, Some(self.now()));
        let instance =
            self.replica.knowing(&self.model, looks.iter().map(|look| look.plan)).await?;
        Ok(instance.read(&batch).await)
    }

    /// Reads in one call. The model checks every part of the reply.
    pub(crate) async fn read_batch(&mut self, looks: &[Event]) -> Verdict<Answer> {
        let answer = self.try_read(looks).await?.called("read")?;
        self.judge().read(looks, &answer).map_err(|stop| self.during("read", stop))?;
        Ok(answer)
    }

    /// Each of the cells has these values, one for each window.
    pub(crate) async fn expect<const WINDOWS: usize>(
        &mut self,
        cells: &Cells,
        values: [i128; WINDOWS],
    ) -> Verdict {
        self.expect_each(cells, values, |reading, value, background| {
            let (found, due) = (i128::from(reading.value), value + background);
            match reading.precision {
                Precision::Exact => found == due,
                Precision::Approximate => is_about(found, due),
                Precision::AtLeast => found <= due,
                Precision::Overflow => false,
            }
        })
        .await
    }

    pub(crate) async fn expect_partial<const WINDOWS: usize>(
        &mut self,
        cells: &Cells,
        flags: [bool; WINDOWS],
    ) -> Verdict {
        self.expect_each(cells, flags, |reading, partial, _| reading.partial == partial).await
    }

    pub(crate) async fn expect_seeded<const WINDOWS: usize>(
        &mut self,
        cells: &Cells,
        flags: [bool; WINDOWS],
    ) -> Verdict {
        self.expect_each(cells, flags, |reading, seeded, _| reading.seeded == seeded).await
    }

    /// `Exact` stands for the best that the backend offers, which is less if it is best-effort.
    pub(crate) async fn expect_precision<const WINDOWS: usize>(
        &mut self,
        cells: &Cells,
        precisions: [Precision; WINDOWS],
    ) -> Verdict {
        let is_best_effort = self.capabilities().read_your_write()
            <= Some(velocity_sandbox::ReadYourWrite::BestEffort);
        self.expect_each(cells, precisions, |reading, precision, _| match precision {
            Precision::Exact if is_best_effort => reading.precision == Precision::Approximate,
            _ => reading.precision == precision,
        })
        .await
    }

    /// `fits` gets a reading, what is expected of it, and the background's share of its value.
    async fn expect_each<T: Copy + std::fmt::Debug, const WINDOWS: usize>(
        &mut self,
        cells: &Cells,
        expected: [T; WINDOWS],
        fits: impl Fn(&Reading, T, i128) -> bool,
    ) -> Verdict {
        let look = cells.look();
        let answer = self.read_batch(std::slice::from_ref(&look)).await?;
        for (Touch { cell, .. }, touched) in look.touches.into_iter().zip(answer.touches()) {
            let series = self.model.series(cells.plan, cell);
            assert_eq!(
                series.windows.len(),
                WINDOWS,
                "a scenario expects something of each window"
            );
            for ((window, reading), due) in
                series.windows.iter().zip(touched.readings).zip(expected)
            {
                let edges =
                    windows::edges(window, touched.as_of).expect("the model has checked the edges");
                if !fits(reading, due, self.model.background(cells.plan, cell, edges.first)) {
                    let window = windows::describe(window);
                    return Err(self.during(
                        "read",
                        Stop::Fail(format!(
                            "{cell} ({window}) should be {due:?}, but is {reading:?}"
                        )),
                    ));
                }
            }
        }
        Ok(())
    }

    /// Gives every cell that the events are the first to change its background.
    async fn make_busy(&mut self, events: &[Event]) -> Verdict {
        let members = (self.scale.exact_members() / 2).clamp(1, BACKGROUND_EVENTS);
        for event in events {
            let is_new = |touch: &&Touch| {
                touch.change != Change::None && !self.model.has_history(event.plan, touch.cell)
            };
            let touches: Vec<_> = event.touches.iter().filter(is_new).collect();
            let background = |number: u64| {
                let change = |like: Change| match like {
                    // The amounts cancel out, which leaves a sum's limits where they were.
                    Change::Amount(_) => {
                        Change::Amount(if number.is_multiple_of(2) { 7 } else { -7 })
                    }
                    Change::Member(_) => {
                        Change::Member(Name::numbered("background", number % members))
                    }
                    other => other,
                };
                let touches =
                    touches.iter().map(|touch| Touch { change: change(touch.change), ..**touch });
                Event { plan: event.plan, touches: touches.collect(), claim: None }
            };
            if !touches.is_empty() {
                let events: Vec<_> = (0..BACKGROUND_EVENTS).map(background).collect();
                self.load(&events, Source::Background).await?;
            }
        }
        Ok(())
    }

    async fn load(&mut self, events: &[Event], source: Source) -> Verdict {
        for events in events.chunks(LARGEST_BATCH) {
            let answer = self.try_apply(events).await?.called("apply")?;
            self.judge()
                .load(events, &answer, source)
                .map_err(|stop| self.during("apply", stop))?;
        }
        Ok(())
    }

    fn judge(&mut self) -> Judge<'_> {
        Judge { model: &mut self.model, capabilities: &self.scale.capabilities }
    }

    pub(super) fn during(&self, function: &str, stop: Stop) -> Stop {
        Stop::Fail(format!("`{function}` at {:+} ms: {stop}", self.now() - self.origin))
    }
}

/// The backend's reason, if it says that the call or its every touch certainly failed.
pub(crate) fn failure_of(result: &Result<Answer, Fault>) -> Option<&Error> {
    match result {
        Err(Fault::Backend(error)) => Some(error),
        Ok(answer)
            if answer.touches().all(|touched| matches!(touched.status, Status::Failed(_))) =>
        {
            answer.touches().next()?.error
        }
        _ => None,
    }
}
