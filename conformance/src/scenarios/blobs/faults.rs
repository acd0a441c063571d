// SPDX-License-Identifier: BSD-3-Clause
//! The links to the store fail. No payload is damaged, and none passes for absent.

use velocity_sandbox::LinkFault;

use crate::scenarios::faults::{cuts, expect_unavailable, unless_broken};
use crate::scenarios::prelude::*;

/// Enough that cuts fall inside the bytes, as well as in what frames them.
const PAYLOAD_BYTES: usize = 2000;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("blob faults", &[Need::Blobs, Need::Store])
        .add("a store that is down is a failure, never an absence", store_down)
        .add("a write that is cut anywhere can be repeated", cut_writes)
        .add("a read that is truncated anywhere is right or fails", truncated_reads);
}

async fn store_down(trial: &mut Trial<'_>) -> Verdict {
    let stored = trial.store("", 20).await?;
    let draft = trial.begin_upload("-open", 20).await?;
    trial.links().set(LinkFault::Refuse);
    expect_unavailable("read", trial.try_read_payload(&stored, 0..1).await)?;
    expect_unavailable("write", trial.try_write_chunk(&draft, 0).await)?;
    expect_unavailable(
        "delete",
        trial.replica.instance.delete_payload(&stored.payload.name).await,
    )?;
    trial.recover().await?;
    let finished = trial.complete(&draft).await?;
    trial.expect_payload(&stored).await?;
    trial.expect_payload(&finished).await
}

async fn cut_writes(trial: &mut Trial<'_>) -> Verdict {
    let length = PAYLOAD_BYTES.min(trial.chunk_bytes());
    let sample = trial.begin_upload("-xx", length).await?;
    trial.links().heal();
    trial.write_chunks(&sample).await?;
    let requests = cuts(trial.links().traffic().bytes_sent, LinkFault::CutAfterSent);
    for (number, fault) in (10..).zip(requests.into_iter().chain([LinkFault::DropReply])) {
        let draft = trial.begin_upload(&format!("-{number}"), length).await?;
        trial.links().set(fault);
        let token = unless_broken("write", trial.try_write_chunk(&draft, 0).await)?;
        trial.recover().await?;
        let stored = match token {
            Some(token) => trial.try_finish(&draft, &[token]).await.called("finish")?,
            None => trial.complete(&draft).await?,
        };
        trial
            .expect_payload(&stored)
            .await
            .map_err(|stop| stop.within(&format!("after {fault:?}")))?;
    }
    Ok(())
}

async fn truncated_reads(trial: &mut Trial<'_>) -> Verdict {
    let length = PAYLOAD_BYTES.min(trial.chunk_bytes());
    let stored = trial.store("", length).await?;
    trial.expect_payload(&stored).await?;
    trial.links().heal();
    trial.expect_payload(&stored).await?;
    for fault in cuts(trial.links().traffic().bytes_received, LinkFault::TruncateAfterReceived) {
        trial.links().set(fault);
        if let Some(read) = unless_broken("read", trial.try_read_payload(&stored, 0..length).await)?
        {
            stored
                .check(0..length, read)
                .map_err(|stop| stop.within(&format!("under {fault:?}")))?;
        }
        trial.recover().await?;
        trial.expect_payload(&stored).await?;
    }
    Ok(())
}
