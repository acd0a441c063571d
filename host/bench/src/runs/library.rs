// SPDX-License-Identifier: BSD-3-Clause
//! The engine crate, in this process, with no HTTP.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tokio::task::JoinSet;
use velocity_bench::embedded;
use velocity_engine::{Deadline, Event, Mode};

use crate::figures::{Figures, RATE};
use crate::load::CONNECTIONS;
use crate::traffic::Traffic;
use crate::workload::Workload;

/// From as many tasks as HTTP runs have connections, on one thread, as its peer has.
pub(crate) fn limit(traffic: Traffic) -> Result<Figures> {
    let subjects = Vec::from_iter(traffic.cards().map(|card| traffic.subject(card)));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let engine = embedded::start(&Workload::Limit.features()).await?;
        let shares = Vec::from_iter(
            subjects.chunks(subjects.len().div_ceil(CONNECTIONS)).map(<[_]>::to_vec),
        );
        Workload::Limit.wait_for_room_in_bucket()?;
        let (started, mut tasks) = (Instant::now(), JoinSet::new());
        for share in shares {
            let engine = engine.clone();
            tasks.spawn(async move {
                let (acme, mut total) = (embedded::acme(&engine), 0);
                let count = |answer: velocity_engine::Answer| {
                    answer.value("card.count", "1m").context("no value")
                };
                for subjects in share.chunks(traffic.events_per_request) {
                    if let [subject] = subjects {
                        total +=
                            count(acme.record(&Event::new(subject), Deadline::default()).await?)?;
                        continue;
                    }
                    let events = Vec::from_iter(subjects.iter().map(Event::new));
                    for answer in
                        acme.answer_batch(Mode::Record, &events, Deadline::default()).await?
                    {
                        total += count(answer?)?;
                    }
                }
                anyhow::Ok(total)
            });
        }
        let total = tasks.join_all().await.into_iter().sum::<Result<i128>>()?;
        let elapsed = started.elapsed();
        ensure!(total == traffic.sum_of_running_counts().into(), "events were lost or doubled");
        Ok(Figures::default().with(RATE, traffic.events as f64 / elapsed.as_secs_f64()))
    })
}
