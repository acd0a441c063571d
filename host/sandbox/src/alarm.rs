// SPDX-License-Identifier: BSD-3-Clause
//! A timeout that costs nothing until something has to wait.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::time::{Instant, Sleep, sleep};

/// One timer, kept for many waits: tokio moves a registered timer to a later time without a lock.
#[derive(Default)]
pub(crate) struct Alarm {
    timer: Option<Pin<Box<Sleep>>>,
    waiting_since: Option<Instant>,
}

impl Alarm {
    /// Gives up with `None` once `limit` has passed since the work first had to wait.
    pub(crate) async fn within<T>(
        &mut self,
        limit: Duration,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let mut work = pin!(work);
        self.waiting_since = None;
        poll_fn(|context| {
            let progress = work.as_mut().poll(context);
            self.bound(limit, progress, context)
        })
        .await
    }

    /// [`Self::within`], for work that is polled by hand.
    pub(crate) fn bound<T>(
        &mut self,
        limit: Duration,
        progress: Poll<T>,
        context: &mut Context<'_>,
    ) -> Poll<Option<T>> {
        let ended = match progress {
            Poll::Ready(output) => Some(output),
            Poll::Pending => {
                ready!(self.poll_expiry(limit, context));
                None
            }
        };
        self.waiting_since = None;
        Poll::Ready(ended)
    }

    fn poll_expiry(&mut self, limit: Duration, context: &mut Context<'_>) -> Poll<()> {
        let now = Instant::now();
        let Some(deadline) = self.waiting_since.get_or_insert(now).checked_add(limit) else {
            return Poll::Pending;
        };
        // The timer alone would not do: it stays silent in a task that has used up tokio's budget.
        if now >= deadline {
            return Poll::Ready(());
        }
        let timer = self.timer.get_or_insert_with(|| Box::pin(sleep(limit)));
        if timer.deadline() != deadline {
            timer.as_mut().reset(deadline);
        }
        timer.as_mut().poll(context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn each_wait_gets_its_own_limit() {
        let mut alarm = Alarm::default();
        let seconds = Duration::from_secs;
        for (limit, work, in_time) in [(5, 4, true), (5, 4, true), (1, 2, false), (9, 8, true)] {
            let ended = alarm.within(seconds(limit), sleep(seconds(work))).await;
            assert_eq!(ended.is_some(), in_time);
        }
        assert!(alarm.within(Duration::MAX, sleep(seconds(1))).await.is_some());
    }
}
