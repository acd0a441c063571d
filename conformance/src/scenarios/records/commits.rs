// SPDX-License-Identifier: BSD-3-Clause
//! What a commit stores, and under which conditions.

use velocity_sandbox::contract::records::{
    MAX_BATCH, MAX_COMMIT_BYTES, MAX_KEYS, MAX_NAME_BYTES, MAX_VALUE_BYTES,
};

use super::prelude::*;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("records", &[Need::Records])
        .add("an item reads back as it was put, on any instance", round_trip)
        .add("a revision keeps all of its 64 bits", wide_revisions)
        .add("a commit may hold a mebibyte, and a value a quarter of that", largest_commit)
        .add("each condition holds exactly when it says", conditions)
        .add("one condition that fails stops the whole commit", all_or_nothing)
        .add("a later commit of a batch meets what an earlier one wrote", batch_order)
        .add("a call may hold 256 commits or lookups, or none", batch_sizes)
        .add("partitions with similar names share nothing", similar_partitions)
        .add("a partition's name and a key may each have 255 characters", longest_names)
        .add_if(&[Need::Store], "items outlast the instance that wrote them", restart)
        .add_if(&[Need::Counters], "no purge of counters touches them", purge);
}

async fn round_trip(trial: &mut Trial<'_>) -> Verdict {
    let shelf = trial.partition("");
    let valued = |key: &str, value: Vec<u8>| put_item(Item { value, ..item(key, 1) });
    let writes = [
        valued("binary", (0..=u8::MAX).collect()),
        valued("empty", Vec::new()),
        put_until(trial.time(5) + 1, "passing", 1),
    ];
    trial.expect_keys(&shelf, &[]).await?;
    trial.commit_as(Committed, shelf.commit(writes)).await?;
    trial.switch_replica().await?;
    trial.expect_keys(&shelf, &["binary", "empty", "passing"]).await?;

    // An instance that has read an item has to see another's change to it.
    trial.switch_replica().await?;
    trial.commit_as(Committed, shelf.commit([put("binary", 2), delete("empty")])).await?;
    trial.switch_replica().await?;
    trial.expect_keys(&shelf, &["binary", "passing"]).await
}

async fn wide_revisions(trial: &mut Trial<'_>) -> Verdict {
    let shelf = trial.partition("");
    let mut held = Absent;
    for revision in [u64::MAX, 0, (1 << 53) + 1, 1 << 63, 7 << 32] {
        trial.commit_as(Committed, shelf.commit([when(held, put("key", revision))])).await?;
        trial.expect_keys(&shelf, &["key"]).await?;
        for other in [Absent, Revision(revision ^ 1), Revision(revision ^ 1 << 63)] {
            trial.commit_as(Conflict, shelf.commit([when(other, delete("key"))])).await?;
        }
        held = Revision(revision);
    }
    Ok(())
}

/// The largest value that there is, of bytes that do not repeat with any power of two.
pub(super) fn largest_item(key: String, revision: u64) -> Item {
    let period: Vec<u8> = (0..251).map(|byte: u8| byte.wrapping_add(revision as u8)).collect();
    let mut value = period.repeat(MAX_VALUE_BYTES.div_ceil(period.len()));
    value.truncate(MAX_VALUE_BYTES);
    Item { value, ..item(key, revision) }
}

async fn largest_commit(trial: &mut Trial<'_>) -> Verdict {
    let shelf = trial.partition("");
    let numbers = 0..MAX_COMMIT_BYTES / MAX_VALUE_BYTES;
    let large = |number| when(Absent, put_item(largest_item(numbered(number), number as u64)));
    trial.commit_as(Committed, shelf.commit(numbers.clone().map(large))).await?;
    trial.look_up(&[shelf.lookup(numbers.clone().map(numbered))]).await?;

    trial.commit_as(Committed, shelf.commit([put(numbered(0), 9), delete(numbered(1))])).await?;
    trial.look_up(&[shelf.lookup(numbers.map(numbered))]).await
}

async fn conditions(trial: &mut Trial<'_>) -> Verdict {
    let shelf = trial.partition("");
    let cases = [
        (Some(5), Any, Committed),
        (Some(5), Absent, Conflict),
        (Some(5), Revision(5), Committed),
        (Some(5), Revision(4), Conflict),
        (Some(5), Revision(6), Conflict),
        (None, Any, Committed),
        (None, Absent, Committed),
        (None, Revision(0), Conflict),
    ];
    for (number, (held, condition, due)) in cases.into_iter().enumerate() {
        let keys = [format!("put-{number}"), format!("delete-{number}")];
        if let Some(revision) = held {
            trial
                .commit_as(Committed, shelf.commit(keys.iter().map(|key| put(key, revision))))
                .await?;
        }
        for write in [put(&keys[0], 9), delete(&keys[1])] {
            trial.commit_as(due.clone(), shelf.commit([when(condition, write)])).await?;
        }
        trial.look_up(&[shelf.lookup(keys)]).await?;
    }

    // What was deleted is as absent as what never was.
    trial.commit_as(Conflict, shelf.commit([when(Revision(5), put("delete-0", 10))])).await?;
    trial.commit_as(Committed, shelf.commit([when(Absent, put("delete-0", 11))])).await
}

async fn all_or_nothing(trial: &mut Trial<'_>) -> Verdict {
    let shelf = trial.partition("");
    let all = shelf.lookup((0..MAX_KEYS).map(numbered));
    trial.commit_as(Committed, shelf.commit(all.keys.iter().map(|key| put(key, 1)))).await?;
    for (revision, spoilt) in (2..).zip([Some(0), Some(MAX_KEYS / 2), Some(MAX_KEYS - 1), None]) {
        let write = |number| {
            let key = numbered(number);
            let write = if number % 3 == 0 { delete(key) } else { put(key, revision) };
            when(if spoilt == Some(number) { Absent } else { Revision(1) }, write)
        };
        let due = if spoilt.is_some() { Conflict } else { Committed };
        trial.commit_as(due, shelf.commit((0..MAX_KEYS).map(write))).await?;
        trial.look_up(std::slice::from_ref(&all)).await?;
    }
    Ok(())
}

async fn batch_order(trial: &mut Trial<'_>) -> Verdict {
    let (shelf, other) = (trial.partition(""), trial.partition("-other"));
    let (commits, due): (Vec<_>, Vec<_>) = [
        (shelf.commit([when(Absent, put("a", 1))]), Committed),
        (shelf.commit([when(Absent, put("a", 2)), put("never", 1)]), Conflict),
        (other.commit([when(Absent, put("a", 1))]), Committed),
        (shelf.commit_before(trial.now(), put("a", 3)), Late),
        (shelf.commit([when(Revision(1), put("a", 4)), when(Absent, put("b", 1))]), Committed),
        (shelf.commit([when(Revision(1), put("a", 5))]), Conflict),
        (shelf.commit([when(Revision(1), delete("b"))]), Committed),
        (shelf.commit([when(Absent, put("b", 2))]), Committed),
        (other.commit([when(Revision(1), delete("a"))]), Committed),
    ]
    .into_iter()
    .unzip();
    assert_eq!(trial.commit_batch(&commits).await?, due, "the scenario and the model agree");
    trial.expect_keys(&shelf, &["a", "b"]).await?;
    trial.expect_keys(&other, &[]).await
}

async fn batch_sizes(trial: &mut Trial<'_>) -> Verdict {
    let shelves: Vec<_> =
        (0..MAX_BATCH / 4).map(|number| trial.partition(&format!("-{number}"))).collect();
    let places = || shelves.iter().cycle().zip(0..MAX_BATCH);
    let commits =
        places().map(|(shelf, number)| shelf.commit([when(Absent, put(numbered(number), 1))]));
    trial.commit_batch(&commits.collect::<Vec<_>>()).await?;
    let lookups =
        places().map(|(shelf, number)| shelf.lookup([numbered(number), numbered(0) + "x"]));
    trial.look_up(&lookups.collect::<Vec<_>>()).await?;

    trial.commit_batch(&[]).await?;
    trial.look_up(&[]).await?;
    let first = shelves[0].lookup([numbered(0)]);
    trial.look_up(&[first.clone(), shelves[0].lookup([""; 0]), first]).await
}

async fn similar_partitions(trial: &mut Trial<'_>) -> Verdict {
    // Alike to a prefix match, a path, a pattern, an escape, a hash tag or a case-blind collation.
    let suffixes = [
        "", "a", "A", "/", "/a", "/a/..", ":", ":a", "#", "#a", "%", "%61", "_", "*", "\\", "'",
        "\"", "}", "}{a}",
    ];
    let shelves = suffixes.map(|suffix| trial.partition(suffix));
    let keys = ["#a#b", "/b", "a#b", "a/b", "a:b", "ab", "b"];
    let fill = |(revision, shelf): (u64, &Partition)| {
        shelf.commit(keys.map(|key| when(Absent, put(key, revision))))
    };
    trial.commit_many(&(0..).zip(&shelves).map(fill).collect::<Vec<_>>()).await?;
    trial.commit_as(Committed, shelves[0].commit(keys.map(delete))).await?;
    for shelf in &shelves[1..] {
        trial.expect_keys(shelf, &keys).await?;
    }
    trial.expect_keys(&shelves[0], &[]).await
}

async fn longest_names(trial: &mut Trial<'_>) -> Verdict {
    // These characters grow if a backend escapes them, and the names differ only at their ends.
    let stem = |length: usize| "%/".repeat(length)[..length - 1].to_owned();
    let suffix = stem(MAX_NAME_BYTES - trial.namespace().len());
    let shelves = ["a", "b"].map(|end| trial.partition(&format!("{suffix}{end}")));
    let keys = ["a", "b"].map(|end| stem(MAX_NAME_BYTES) + end);
    for (revision, shelf) in (1..).zip(&shelves) {
        let writes = keys.iter().map(|key| when(Absent, put(key, revision)));
        trial.commit_as(Committed, shelf.commit(writes)).await?;
    }
    for shelf in &shelves {
        trial.expect_keys(shelf, &[&keys[0], &keys[1]]).await?;
        trial.list(&Span { limit: 1, ..shelf.span() }).await?;
    }
    Ok(())
}

async fn restart(trial: &mut Trial<'_>) -> Verdict {
    let shelf = trial.partition("");
    trial.commit_as(Committed, shelf.commit([put("token", 1)])).await?;
    trial.restart().await?;
    // Long after, as for a fencing token that nobody has asked for in years.
    trial.go_to(5_000_000);
    trial.expect_keys(&shelf, &["token"]).await?;
    trial.commit_as(Committed, shelf.commit([when(Revision(1), put("token", 2))])).await
}

async fn purge(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    trial.record(plan.subject("alice").event(1)).await?;
    let shelves = ["", "/gate", ":audit"].map(|suffix| trial.partition(suffix));
    trial.commit_batch(&shelves.each_ref().map(|shelf| shelf.commit([put("token", 1)]))).await?;
    trial.purge_subject(&plan.subject("alice")).await?;
    trial.purge_namespace(&plan).await?;
    for shelf in &shelves {
        trial.expect_keys(shelf, &["token"]).await?;
    }
    Ok(())
}
