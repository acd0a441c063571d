// SPDX-License-Identifier: BSD-3-Clause
//! The links to the store fail. Every verdict stays true, and no item passes for absent.

use std::slice::from_ref;

use velocity_sandbox::{Fault, LinkFault, Traffic};

use super::prelude::*;
use crate::scenarios::faults::{cuts, expect_unavailable, unless_broken};

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("record faults", &[Need::Records, Need::Store])
        .add("a store that is down is a failure, never an absence", store_down)
        .add(
            "a commit whose request is cut is made as its verdict says",
            async |trial: &mut Trial<'_>| {
                cut_commits(trial, |traffic| cuts(traffic.bytes_sent, LinkFault::CutAfterSent))
                    .await
            },
        )
        .add(
            "a commit whose reply is cut is made as its verdict says",
            async |trial: &mut Trial<'_>| {
                cut_commits(trial, |traffic| {
                    let truncations =
                        cuts(traffic.bytes_received, LinkFault::TruncateAfterReceived);
                    [truncations, vec![LinkFault::DropReply]].concat()
                })
                .await
            },
        )
        .add("a lookup or a scan that is truncated is right or fails", truncated_reads);
}

const KEYS: [&str; 2] = ["one", "two"];

fn create(shelf: &Partition) -> Commit {
    shelf.commit(KEYS.map(|key| when(Absent, put(key, 1))))
}

async fn filled(trial: &mut Trial<'_>, suffix: &str) -> Verdict<Partition> {
    let shelf = trial.partition(suffix);
    trial.commit_as(Committed, create(&shelf)).await?;
    Ok(shelf)
}

async fn store_down(trial: &mut Trial<'_>) -> Verdict {
    let (shelf, now) = (filled(trial, "").await?, Some(trial.now()));
    trial.links().set(LinkFault::Refuse);
    let instance = &mut trial.replica.instance;
    expect_unavailable("get", instance.get_records(&[shelf.lookup(KEYS)], now).await)?;
    expect_unavailable("scan", instance.scan_records(&shelf.span(), now).await)?;
    let verdicts = trial.try_commit(&[shelf.commit([delete("one")])]).await;
    check!(
        matches!(verdicts.as_deref(), Ok([Decision::Failed(_)]) | Err(Fault::Backend(_))),
        "`apply` cannot have reached the store and should say so, but gave {verdicts:?}"
    );
    trial.recover().await?;
    trial.expect_keys(&shelf, &KEYS).await
}

async fn cut_commits(trial: &mut Trial<'_>, faults: impl Fn(Traffic) -> Vec<LinkFault>) -> Verdict {
    let bystander = filled(trial, "").await?;
    trial.links().heal();
    filled(trial, "-xx").await?;
    let mut tries = Vec::new();
    for (revision, fault) in (10..).zip(faults(trial.links().traffic())) {
        // A new connection's first call may carry more than the commit, which would shift the cut.
        trial.commit_as(Committed, bystander.commit([put("one", revision)])).await?;
        let shelf = trial.partition(&format!("-{revision}"));
        trial.links().set(fault);
        let verdicts = trial.try_commit(&[create(&shelf)]).await;
        trial.recover().await?;
        tries.push((fault, shelf, verdicts));
    }
    // Only now, so that commits which were still on their way have landed.
    for (fault, shelf, verdicts) in tries {
        let possible: &[usize] = match verdicts.as_deref() {
            Ok([Committed]) => &[KEYS.len()],
            Ok([Decision::Unknown(_)]) | Err(Fault::Timeout(_)) => &[0, KEYS.len()],
            Ok([Decision::Failed(_)]) | Err(Fault::Backend(_)) => &[0],
            _ => &[],
        };
        let (lookup, now) = (shelf.lookup(KEYS), Some(trial.now()));
        let found = trial.replica.instance.get_records(&[lookup], now).await.called("get")?;
        let made = found[0].items.len();
        check!(
            possible.contains(&made),
            "after {fault:?}, a commit of two new keys gave {verdicts:?}, and {made} of them exist"
        );
    }
    Ok(())
}

async fn truncated_reads(trial: &mut Trial<'_>) -> Verdict {
    let (shelf, now) = (filled(trial, "").await?, Some(trial.now()));
    let (lookup, due) = (shelf.lookup(KEYS), KEYS.map(|key| item(key, 1)));
    trial.expect_keys(&shelf, &KEYS).await?;
    trial.links().heal();
    trial.expect_keys(&shelf, &KEYS).await?;
    for fault in cuts(trial.links().traffic().bytes_received, LinkFault::TruncateAfterReceived) {
        trial.links().set(fault);
        let instance = &mut trial.replica.instance;
        if let Some(mut found) =
            unless_broken("get", instance.get_records(from_ref(&lookup), now).await)?
        {
            found[0].items.sort();
            check!(found[0].items == due, "under {fault:?}, `get` gave {found:?}");
            if let Some(page) =
                unless_broken("scan", instance.scan_records(&shelf.span(), now).await)?
            {
                let is_right =
                    page.items == due || page.resume.is_some() && due.starts_with(&page.items);
                check!(is_right, "under {fault:?}, `scan` gave {page:?}");
            }
        }
        trial.recover().await?;
        trial.expect_keys(&shelf, &KEYS).await?;
    }
    Ok(())
}
