// SPDX-License-Identifier: BSD-3-Clause
//! Listing a partition.

use velocity_sandbox::contract::records::MAX_PAGE_ITEMS;

use super::commits::largest_item;
use super::prelude::*;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("records", &[Need::Records])
        .add("keys may hold any character, and sort by their bytes", byte_order)
        .add("a span leaves out its edges, in either direction", edges)
        .add("a scan goes on past items that have expired", past_expired)
        .add("a page holds at most 8 MiB", heavy_pages)
        .add("a page of a long partition costs about what one of a short one does", long_partition);
}

async fn byte_order(trial: &mut Trial<'_>) -> Verdict {
    let shelf = trial.partition("");
    let awkward = [
        "..", "../a", "a/", "a//b", "a/b", "a-b", "a.b", "a_b", "a!", "a~", "aB", "ab", "Ab",
        "%41", "10", "1e1", "01", "(a", "[a", "{a}", "\\0", "'--", "<a&b>", "null", "~~",
    ];
    let characters = ('!'..='~').map(String::from);
    let mut keys: Vec<_> = characters.chain(awkward.map(String::from)).collect();
    trial.commit_many(&shelf.commits(keys.iter().map(|key| when(Absent, put(key, 1))))).await?;
    keys.sort();
    trial.expect_keys(&shelf, &keys.iter().map(String::as_str).collect::<Vec<_>>()).await?;
    for descending in [false, true] {
        trial.list(&Span { descending, limit: 7, ..shelf.span() }).await?;
    }
    for (above, below) in [("+", "-"), ("-", "a/"), ("(", "["), ("Z", "a"), ("%", "_")] {
        trial
            .list(&Span { above: Some(above.into()), below: Some(below.into()), ..shelf.span() })
            .await?;
    }
    Ok(())
}

async fn edges(trial: &mut Trial<'_>) -> Verdict {
    let shelf = trial.partition("");
    trial.commit_as(Committed, shelf.commit(["b", "d", "dd", "f"].map(|key| put(key, 1)))).await?;
    let cases: [(_, _, &[&str]); 10] = [
        (None, None, &["b", "d", "dd", "f"]),
        (Some("d"), None, &["dd", "f"]),
        (None, Some("dd"), &["b", "d"]),
        (Some("b"), Some("f"), &["d", "dd"]),
        (Some("c"), Some("e"), &["d", "dd"]),
        (Some("d"), Some("dd"), &[]),
        (Some("d"), Some("d"), &[]),
        (Some("f"), Some("b"), &[]),
        (Some("f"), None, &[]),
        (None, Some("b"), &[]),
    ];
    for (above, below, due) in cases {
        let (above, below) = (above.map(String::from), below.map(String::from));
        let span = Span { above, below, ..shelf.span() };
        assert_eq!(trial.list(&span).await?, due, "the scenario and the model agree");
        for (descending, limit) in [(false, 1), (false, 2), (true, 1), (true, 4)] {
            trial.list(&Span { descending, limit, ..span.clone() }).await?;
        }
    }
    Ok(())
}

async fn past_expired(trial: &mut Trial<'_>) -> Verdict {
    let (shelf, expiry) = (trial.partition(""), trial.time(1));
    let write = |number| match number {
        25 | 55 => put(numbered(number), 1),
        _ => put_until(expiry, numbered(number), 1),
    };
    trial.commit_many(&shelf.commits((0..80).map(write))).await?;
    trial.go_to(1);
    for descending in [false, true] {
        let keys = trial.list(&Span { descending, limit: 5, ..shelf.span() }).await?;
        assert_eq!(keys.len(), 2, "the scenario and the model agree");
    }
    Ok(())
}

async fn heavy_pages(trial: &mut Trial<'_>) -> Verdict {
    let shelf = trial.partition("");
    for number in 0..34 {
        let item = largest_item(numbered(number), number as u64);
        trial.commit_as(Committed, shelf.commit([put_item(item)])).await?;
    }
    trial.list(&shelf.span()).await.map(drop)
}

/// The bytes that cross the links for a short page from each end.
async fn page_bytes(trial: &mut Trial<'_>, shelf: &Partition) -> Verdict<u64> {
    trial.links().heal();
    for descending in [false, true] {
        let (span, now) = (Span { descending, limit: 5, ..shelf.span() }, Some(trial.now()));
        trial.replica.instance.scan_records(&span, now).await.called("scan")?;
    }
    let traffic = trial.links().traffic();
    Ok(traffic.bytes_sent + traffic.bytes_received)
}

async fn long_partition(trial: &mut Trial<'_>) -> Verdict {
    const SHORT: usize = 100;
    const LONG: usize = MAX_PAGE_ITEMS as usize + 100;
    let (shelf, write) = (trial.partition(""), |number| put(numbered(number), 1));
    trial.commit_many(&shelf.commits((0..SHORT).map(write))).await?;
    let short = page_bytes(trial, &shelf).await?;
    trial.commit_many(&shelf.commits((SHORT..LONG).map(write))).await?;
    let long = page_bytes(trial, &shelf).await?;
    check!(
        long <= short * 3 + 4096,
        "two pages moved {short} bytes among {SHORT} items, but {long} among {LONG}"
    );
    for descending in [false, true] {
        trial.list(&Span { descending, ..shelf.span() }).await?;
    }
    Ok(())
}
