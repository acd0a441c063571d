// SPDX-License-Identifier: BSD-3-Clause
//! Several instances commit at once, as those of several servers do.

use std::cell::Cell;
use std::slice::from_ref;

use velocity_sandbox::contract::Instant;
use velocity_sandbox::contract::records::Lookup;

use super::prelude::*;
use crate::harness::Replica;

const ROUNDS: u64 = 15;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("record races", &[Need::Records, Need::Replicas])
        .add("of commits that expect a key to be absent, one wins", one_winner)
        .add("read, change and commit loses no update", no_lost_update)
        .add("commits to other keys of a partition never conflict", disjoint_keys)
        .add("a lookup sees all of a commit or none, whatever the order of its keys", no_torn_read);
}

/// Whether the commit was made. Contention may cause a conflict, but no failure.
async fn wins(replica: &mut Replica, commit: Commit, now: Instant) -> Verdict<bool> {
    let verdicts = replica.instance.commit_records(&[commit], Some(now)).await.called("apply")?;
    check!(
        matches!(verdicts[0], Committed | Conflict),
        "contention made a commit {:?}",
        verdicts[0]
    );
    Ok(verdicts[0] == Committed)
}

async fn items(replica: &mut Replica, lookup: &Lookup, now: Instant) -> Verdict<Vec<Item>> {
    Ok(replica
        .instance
        .get_records(from_ref(lookup), Some(now))
        .await
        .called("get")?
        .remove(0)
        .items)
}

async fn one_winner(trial: &mut Trial<'_>) -> Verdict {
    // Each round is the first write to a partition, where a backend has nothing yet to lock.
    let shelves: Vec<_> = (0..ROUNDS).map(|round| trial.partition(&format!("-{round}"))).collect();
    let claim = |racer, shelf: &Partition| {
        shelf.commit([put(format!("of-{racer}"), 1), when(Absent, put("lease", racer))])
    };
    let now = trial.now();
    let race = trial.race(async |racer, replica, _| {
        let mut won = Vec::new();
        for shelf in &shelves {
            won.push(wins(replica, claim(racer, shelf), now).await?);
        }
        Ok(won)
    });
    let results = race.await?;
    for (round, shelf) in shelves.iter().enumerate() {
        let winners: Vec<u64> =
            (0..).zip(&results).filter_map(|(racer, won)| won[round].then_some(racer)).collect();
        check!(winners.len() == 1, "{} commits each found one key absent", winners.len());
        trial.model.shelves.decide(&claim(winners[0], shelf), now);
        trial.expect_keys(shelf, &["lease", &format!("of-{}", winners[0])]).await?;
    }
    Ok(())
}

async fn no_lost_update(trial: &mut Trial<'_>) -> Verdict {
    let (shelf, now) = (trial.partition(""), trial.now());
    let lookup = shelf.lookup(["list"]);
    trial
        .commit_as(
            Committed,
            shelf.commit([put_item(Item { value: Vec::new(), ..item("list", 0) })]),
        )
        .await?;
    let (revisions, acknowledged) = (Cell::new(0), Cell::new(0));
    let race = trial.race(async |_, replica, _| {
        for _ in 0..ROUNDS {
            let due = acknowledged.get();
            let mut list = items(replica, &lookup, now).await?.pop().unwrap_or(item("list", 0));
            check!(
                list.value.len() >= due,
                "{due} updates were acknowledged, but a read shows {}",
                list.value.len()
            );
            revisions.update(|revision| revision + 1);
            list.value.push(1);
            let write =
                when(Revision(list.revision), put_item(Item { revision: revisions.get(), ..list }));
            if wins(replica, shelf.commit([write]), now).await? {
                acknowledged.update(|count| count + 1);
            }
        }
        Ok(())
    });
    race.await?;
    let kept =
        items(&mut trial.replica, &lookup, now).await?.pop().map_or(0, |list| list.value.len());
    let acknowledged = acknowledged.get();
    check!(kept == acknowledged, "{acknowledged} updates were acknowledged, but {kept} are kept");
    // A try can only lose to a commit that was made while it lasted.
    check!(kept as u64 >= ROUNDS, "only {kept} commits were made, so some conflicts had no cause");
    Ok(())
}

async fn disjoint_keys(trial: &mut Trial<'_>) -> Verdict {
    let (shelf, now) = (trial.partition(""), trial.now());
    let commit = |racer, round| shelf.commit([when(Absent, put(format!("{round}-{racer}"), 1))]);
    let race = trial.race(async |racer, replica, _| {
        for round in 0..ROUNDS {
            check!(
                wins(replica, commit(racer, round), now).await?,
                "a commit conflicts with one to another key"
            );
        }
        Ok(racer)
    });
    for racer in race.await? {
        (0..ROUNDS).for_each(|round| _ = trial.model.shelves.decide(&commit(racer, round), now));
    }
    trial.list(&shelf.span()).await.map(drop)
}

async fn no_torn_read(trial: &mut Trial<'_>) -> Verdict {
    let (shelf, now) = (trial.partition(""), trial.now());
    let lookup = shelf.lookup((0..8).map(numbered));
    trial.commit_as(Committed, shelf.commit(lookup.keys.iter().map(|key| put(key, 0)))).await?;
    let race = trial.race(async |racer, replica, _| {
        for round in 0..ROUNDS {
            let mut commit =
                shelf.commit(lookup.keys.iter().map(|key| put(key, 1 + racer * ROUNDS + round)));
            if racer % 2 == 1 {
                commit.writes.reverse();
            }
            check!(wins(replica, commit, now).await?, "a commit without conditions conflicts");
            let revisions: Vec<_> =
                items(replica, &lookup, now).await?.iter().map(|item| item.revision).collect();
            check!(
                revisions.len() == lookup.keys.len()
                    && revisions.iter().all(|one| *one == revisions[0]),
                "each commit gave all keys one revision, but a lookup finds {revisions:?}"
            );
        }
        Ok(())
    });
    race.await.map(drop)
}
