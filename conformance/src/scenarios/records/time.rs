// SPDX-License-Identifier: BSD-3-Clause
//! Expiry, deadlines, and the clock that decides them.

use std::time::Duration;

use velocity_sandbox::contract::Instant;
use velocity_sandbox::{Fault, LinkFault};

use super::prelude::*;
use crate::harness::real_clock;
use crate::scenarios::clock::{DAY_MS, TOLERANCE_MS};

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("records", &[Need::Records])
        .add("an item is absent from the millisecond of its expiry", expiry)
        .add("a put replaces the expiry too", replaced_expiry)
        .add("a sweep frees no item that is live", sweep)
        .add("a commit is late from the millisecond of its deadline", deadline)
        .add("without a given time, the time is the real one", async |trial: &mut Trial<'_>| {
            own_clock_reads(trial, "", real_clock()).await
        })
        .add_if(&[Need::StoreClock], "the instance's clock does not matter", store_clock);
    suite
        .topic("record faults", &[Need::Records, Need::Store, Need::StoreClock])
        .add("a commit that is held up past its deadline is not made", held_up);
}

async fn expiry(trial: &mut Trial<'_>) -> Verdict {
    // Between whole seconds, which are all that some stores' own expiry knows.
    let (shelf, expiry) = (trial.partition(""), trial.time(1) + 501);
    let writes =
        [put_until(expiry, "a", 1), put_until(expiry, "b", 1), put_until(trial.now(), "dead", 1)];
    trial.commit_as(Committed, shelf.commit(writes)).await?;
    trial.set_clock(expiry - 1);
    trial.expect_keys(&shelf, &["a", "b"]).await?;
    trial.commit_as(Conflict, shelf.commit([when(Absent, put("a", 2))])).await?;

    trial.set_clock(expiry);
    trial.expect_keys(&shelf, &[]).await?;
    trial.commit_as(Conflict, shelf.commit([when(Revision(1), put("a", 3))])).await?;
    trial
        .commit_as(Committed, shelf.commit([when(Absent, put("a", 4)), when(Absent, delete("b"))]))
        .await?;
    trial.expect_keys(&shelf, &["a"]).await
}

/// Of four items, leaves `extended` and `kept` live after one unit, and only `kept` after twelve.
async fn change_expiries(trial: &mut Trial<'_>) -> Verdict<Partition> {
    let (shelf, soon, later) = (trial.partition(""), trial.time(1), trial.time(12));
    let first = [
        put_until(soon, "extended", 1),
        put_until(soon, "kept", 1),
        put("limited", 1),
        put_until(later, "shortened", 1),
    ];
    let second = [
        put_until(later, "extended", 2),
        put("kept", 2),
        put_until(soon, "limited", 2),
        put_until(soon, "shortened", 2),
    ];
    trial.commit_as(Committed, shelf.commit(first)).await?;
    trial.commit_as(Committed, shelf.commit(second)).await?;
    Ok(shelf)
}

async fn replaced_expiry(trial: &mut Trial<'_>) -> Verdict {
    let shelf = change_expiries(trial).await?;
    for (units, due) in [(1, &["extended", "kept"][..]), (12, &["kept"])] {
        trial.go_to(units);
        // A backend may free expired items as it commits.
        trial.commit_as(Committed, shelf.commit([delete("other")])).await?;
        trial.expect_keys(&shelf, due).await?;
    }
    Ok(())
}

async fn sweep(trial: &mut Trial<'_>) -> Verdict {
    // In the past, because a store is never swept ahead of the real clock.
    trial.begin_at(real_clock() - trial.scale.ms(2));
    let shelf = change_expiries(trial).await?;
    trial.go_to(2);
    trial.sweep().await?;
    trial.expect_keys(&shelf, &["extended", "kept"]).await
}

async fn deadline(trial: &mut Trial<'_>) -> Verdict {
    let (shelf, before) = (trial.partition(""), trial.time(1) + 501);
    trial.set_clock(before - 1);
    trial.commit_as(Committed, shelf.commit_before(before, put("a", 1))).await?;
    trial.set_clock(before);
    for write in [when(Revision(1), put("a", 2)), put("b", 1), delete("a")] {
        trial.commit_as(Late, shelf.commit_before(before, write)).await?;
    }
    trial.commit_as(Conflict, shelf.commit_before(before, when(Absent, put("a", 3)))).await?;
    trial.expect_keys(&shelf, &["a"]).await
}

/// The backend's own clock, and the keys that `get` then finds.
async fn get_now(
    trial: &mut Trial<'_>,
    shelf: &Partition,
    keys: &[&str],
) -> Verdict<(Instant, Vec<String>)> {
    let lookups = [shelf.lookup(keys.iter().copied())];
    let found = trial.replica.instance.get_records(&lookups, None).await.called("get")?.remove(0);
    Ok((found.now, found.items.into_iter().map(|item| item.key).collect()))
}

/// When it is given no time, each function goes by a clock that is near the reference.
async fn own_clock_reads(trial: &mut Trial<'_>, suffix: &str, reference: Instant) -> Verdict {
    let (shelf, past, future) =
        (trial.partition(suffix), reference - TOLERANCE_MS, reference + TOLERANCE_MS);
    let offset_ms = get_now(trial, &shelf, &["live"]).await?.0 - reference;
    check!(offset_ms.abs() < TOLERANCE_MS, "the time that `get` gives is off by {offset_ms:+} ms");

    let commits = [
        shelf.commit([put_until(past, "expired", 1)]),
        shelf.commit_before(past, put("late", 1)),
        shelf.commit_before(future, put_until(future, "live", 1)),
        shelf.commit([when(Absent, put("live", 2))]),
    ];
    let verdicts = trial.replica.instance.commit_records(&commits, None).await.called("apply")?;
    let due = [Committed, Late, Committed, Conflict];
    check!(
        verdicts == due,
        "`apply` goes by another clock: it should give {due:?}, but gives {verdicts:?}"
    );

    let (_, found) = get_now(trial, &shelf, &["expired", "late", "live"]).await?;
    check!(found == ["live"], "`get` goes by another clock: it finds {found:?}");
    let page = trial.replica.instance.scan_records(&shelf.span(), None).await.called("scan")?;
    let listed: Vec<_> = page.items.into_iter().map(|item| item.key).collect();
    check!(
        listed == ["live"] || listed.is_empty() && page.resume.is_some(),
        "`scan` goes by another clock: it lists {listed:?}"
    );
    Ok(())
}

async fn store_clock(trial: &mut Trial<'_>) -> Verdict {
    let shelf = trial.partition("");
    let (reference, _) = get_now(trial, &shelf, &["key"]).await?;
    for (suffix, skew_ms) in [("-fast", DAY_MS), ("-slow", -DAY_MS)] {
        trial.restart_skewed(skew_ms).await?;
        own_clock_reads(trial, suffix, reference).await.map_err(|stop| {
            stop.within(&format!(
                "it declares `store-clock`, but with the instance's clock {skew_ms:+} ms off"
            ))
        })?;
    }
    trial.restart().await
}

/// The one scenario that waits: a time that the kit supplied would not pass on the way to the store.
async fn held_up(trial: &mut Trial<'_>) -> Verdict {
    const LEASE: Duration = Duration::from_millis(150);
    let shelf = trial.partition("");
    let (now, _) = get_now(trial, &shelf, &["lease"]).await?;
    let commits = [shelf.commit_before(now + LEASE.as_millis() as i64, put("lease", 1))];
    let links = trial.links().clone();
    links.set(LinkFault::Stall);
    let (verdicts, ()) =
        tokio::join!(trial.replica.instance.commit_records(&commits, None), async {
            tokio::time::sleep(2 * LEASE).await;
            links.heal();
        });
    check!(
        matches!(
            verdicts.as_deref(),
            Ok([Late | Decision::Failed(_) | Decision::Unknown(_)]) | Err(Fault::Backend(_))
        ),
        "the commit reached the store after its deadline, so it should be late, but it gave {verdicts:?}"
    );
    trial.recover().await?;
    trial.expect_keys(&shelf, &[]).await
}
