// SPDX-License-Identifier: BSD-3-Clause
//! Writing, reading and deleting payloads.

use velocity_sandbox::Fault;

use crate::scenarios::prelude::*;

const LONGEST_NAME: usize = 255;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("blobs", &[Need::Blobs])
        .add("a payload of one chunk reads back, be it empty or full", one_chunk)
        .add("a read may begin anywhere, and cross into the next chunk", ranges)
        .add("chunks may come in any order, twice, and through any instance", any_order)
        .add("payloads with similar names share nothing", similar_names)
        .add(
            "a deleted payload is absent, and a late chunk does not bring it back",
            deleted_payload,
        )
        .add("a deleted upload cannot be finished", deleted_upload)
        .add("a sweep leaves payloads and uploads", async |trial: &mut Trial<'_>| {
            outlast(trial, async |trial| trial.sweep().await).await
        })
        .add_if(
            &[Need::Store],
            "payloads and uploads outlast the instance",
            async |trial: &mut Trial<'_>| outlast(trial, async |trial| trial.restart().await).await,
        )
        .add_if(&[Need::Counters], "no purge of counters touches them", purge);
}

async fn one_chunk(trial: &mut Trial<'_>) -> Verdict {
    let largest = trial.capabilities().blob_max_bytes().unwrap_or(0);
    let full = (trial.chunk_bytes() as u64).min(largest) as usize;
    for (suffix, length) in [("-empty", 0), ("-byte", 1), ("-full", full)] {
        let stored = trial.store(suffix, length).await?;
        trial.switch_replica().await?;
        trial.expect_payload(&stored).await?;
    }
    Ok(())
}

async fn ranges(trial: &mut Trial<'_>) -> Verdict {
    let chunk = trial.chunk_bytes();
    let length = 2 * chunk + 1;
    let stored = trial.store("", length).await?;
    let starts = [0, 1, chunk - 1, chunk, 2 * chunk - 1, length - 1];
    for start in starts {
        for bytes in [1, chunk.min(2)] {
            trial.expect_bytes(&stored, start..length.min(start + bytes)).await?;
        }
    }
    for start in [chunk / 2, chunk + 1] {
        trial.expect_bytes(&stored, start..start + chunk).await?;
    }
    Ok(())
}

async fn any_order(trial: &mut Trial<'_>) -> Verdict {
    let draft = trial.begin_upload("", 2 * trial.chunk_bytes() + 1).await?;
    let mut tokens = vec![String::new(); 3];
    for index in [2, 1, 2, 0] {
        trial.switch_replica().await?;
        tokens[index as usize] = trial.try_write_chunk(&draft, index).await.called("write")?;
    }
    trial.switch_replica().await?;
    let stored = trial.try_finish(&draft, &tokens).await.called("finish")?;
    trial.expect_payload(&stored).await
}

async fn similar_names(trial: &mut Trial<'_>) -> Verdict {
    // Alike to a prefix match, a path, a pattern of SQL's LIKE, or a name that is cut short.
    let long = "x".repeat(LONGEST_NAME - trial.namespace().len() - 1);
    let suffixes = [
        "/a",
        "/a_b",
        &format!("{long}a"),
        "/a/0",
        "/a/",
        "//a",
        "/ab",
        "/a-b",
        &format!("{long}b"),
    ];
    let mut payloads = Vec::new();
    for suffix in suffixes {
        payloads.push(trial.store(suffix, 20).await?);
    }
    let (deleted, spared) = payloads.split_at(3);
    for stored in deleted {
        trial.expect_payload(stored).await?;
        trial.replica.delete_payload(&stored.payload.name).await?;
        trial.expect_absent(stored).await?;
    }
    for stored in spared {
        trial.expect_payload(stored).await?;
    }
    Ok(())
}

async fn deleted_payload(trial: &mut Trial<'_>) -> Verdict {
    let draft = trial.begin_upload("", trial.chunk_bytes() + 1).await?;
    let stored = trial.complete(&draft).await?;
    trial.expect_bytes(&stored, 0..1).await?;
    trial.switch_replica().await?;
    trial.replica.delete_payload(&stored.payload.name).await?;
    trial.switch_replica().await?;
    trial.expect_absent(&stored).await?;

    unless_refused("write", trial.try_write_chunk(&draft, 1).await)?;
    trial.expect_absent(&stored).await?;
    for name in [stored.payload.name, trial.payload_name("-never-begun")] {
        trial.replica.delete_payload(&name).await?;
    }
    Ok(())
}

async fn deleted_upload(trial: &mut Trial<'_>) -> Verdict {
    for (suffix, is_written) in [("-written", true), ("-begun", false)] {
        let draft = trial.begin_upload(suffix, 20).await?;
        let early = if is_written { trial.write_chunks(&draft).await? } else { Vec::new() };
        trial.switch_replica().await?;
        trial.replica.delete_payload(&draft.upload.name).await?;
        trial.switch_replica().await?;
        let mut tokens = early;
        if !is_written {
            for index in 0..draft.chunk_count() {
                tokens.extend(unless_refused("write", trial.try_write_chunk(&draft, index).await)?);
            }
        }
        if tokens.len() == draft.chunk_count() as usize {
            let finished = unless_refused("finish", trial.try_finish(&draft, &tokens).await)?;
            check!(finished.is_none(), "`finish` succeeded, though the upload had been deleted");
        }
    }
    Ok(())
}

/// A call that the backend may answer with an error.
pub(super) fn unless_refused<T>(function: &str, result: Result<T, Fault>) -> Verdict<Option<T>> {
    match result {
        Err(Fault::Backend(_)) => Ok(None),
        other => other.map(Some).called(function),
    }
}

/// A payload, and an upload that only lacks its `finish`, are whole after the disturbance.
async fn outlast(
    trial: &mut Trial<'_>,
    disturb: impl AsyncFnOnce(&mut Trial<'_>) -> Verdict,
) -> Verdict {
    let stored = trial.store("", 20).await?;
    let draft = trial.begin_upload("/open", 20).await?;
    let tokens = trial.write_chunks(&draft).await?;
    disturb(trial).await?;
    let finished = trial.try_finish(&draft, &tokens).await.called("finish")?;
    trial.expect_payload(&stored).await?;
    trial.expect_payload(&finished).await
}

async fn purge(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    trial.record(plan.subject("alice").event(1)).await?;
    outlast(trial, async |trial| trial.purge_namespace(&plan).await.map(drop)).await
}
