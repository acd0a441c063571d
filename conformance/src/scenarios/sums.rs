// SPDX-License-Identifier: BSD-3-Clause
//! Money is exact.

use super::prelude::*;
use crate::model::OVERFLOW;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("sums", &[Need::Aggregation(Sum)])
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("equal amounts of one millisecond all count", equal_amounts)
        .add("no digit is lost to a float or a 64-bit integer", wide_amounts)
        .add("a negative amount counts when it is recorded", refund)
        .add("a sum of 39 digits overflows, until an amount brings it back", overflow)
        .add("a window recovers when what overflowed it has left", overflow_drains);
}

async fn deploy_sum(trial: &mut Trial<'_>, lengths: &[u64]) -> Verdict<Cells> {
    let mut series = trial.scale.features("first", lengths)?;
    series.retain(|series| series.aggregation == Sum);
    Ok(trial.deploy(series).await?.subject("alice"))
}

async fn equal_amounts(trial: &mut Trial<'_>) -> Verdict {
    let alice = deploy_sum(trial, &[1]).await?;
    for _ in 0..4 {
        trial.record_batch(&vec![alice.amount(5); 25]).await?;
    }
    trial.expect(&alice, [500]).await
}

async fn wide_amounts(trial: &mut Trial<'_>) -> Verdict {
    let alice = deploy_sum(trial, &[1]).await?;
    let widest = 10i128.pow(28) - 1;
    let mut sum = 0;
    for amount in [
        1 << 53,
        1,
        i64::MAX.into(),
        u64::MAX.into(),
        0,
        widest,
        widest,
        -1,
        -widest,
        -widest,
        -widest,
    ] {
        trial.record(alice.amount(amount)).await?;
        sum += amount;
        trial.expect(&alice, [sum]).await?;
    }
    Ok(())
}

async fn refund(trial: &mut Trial<'_>) -> Verdict {
    let alice = deploy_sum(trial, &[2]).await?;
    trial.record(alice.amount(500)).await?;
    trial.go_to(1);
    trial.record(alice.amount(-200)).await?;
    for (units, sum) in [(1, 300), (2, -200), (3, 0)] {
        trial.go_to(units);
        trial.expect(&alice, [sum]).await?;
    }
    Ok(())
}

async fn overflow(trial: &mut Trial<'_>) -> Verdict {
    let alice = deploy_sum(trial, &[1]).await?;
    for sign in [1, -1] {
        let largest = sign * (OVERFLOW - 1);
        trial.record(alice.amount(largest)).await?;
        trial.expect(&alice, [largest]).await?;
        trial.record_as(Applied, alice.amount(sign)).await?;
        trial.expect_precision(&alice, [Precision::Overflow]).await?;

        // Past 2^128, where a 128-bit integer would come round to a plausible number.
        trial.record_batch(&vec![alice.amount(largest); 3]).await?;
        trial.expect_precision(&alice, [Precision::Overflow]).await?;
        trial.record_batch(&vec![alice.amount(-largest); 4]).await?;
        trial.expect(&alice, [sign]).await?;
        trial.record(alice.amount(-sign)).await?;
    }
    Ok(())
}

async fn overflow_drains(trial: &mut Trial<'_>) -> Verdict {
    let alice = deploy_sum(trial, &[1, 2]).await?;
    trial.record_batch(&vec![alice.amount(OVERFLOW - 1); 2]).await?;
    trial.go_to(1);
    trial.record(alice.amount(42)).await?;
    trial.expect_precision(&alice, [Precision::Exact, Precision::Overflow]).await?;
    trial.go_to(2);
    trial.expect(&alice, [0, 42]).await
}
