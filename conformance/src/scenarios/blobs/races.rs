// SPDX-License-Identifier: BSD-3-Clause
//! Several instances work on one upload at once.

use super::payloads::unless_refused;
use crate::harness::Replica;
use crate::scenarios::prelude::*;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("blob races", &[Need::Blobs, Need::Replicas])
        .add("chunks may come at once", chunks_at_once)
        .add("a delete that meets a finish leaves nothing", delete_meets_finish);
}

async fn chunks_at_once(trial: &mut Trial<'_>) -> Verdict {
    let draft = trial.begin_upload("", trial.chunk_bytes() + 1).await?;
    let mut rival = Replica::start(trial.candidate, 0).await?;
    let (first, last) = tokio::join!(
        trial.try_write_chunk(&draft, 0),
        rival.instance.write_chunk(&draft.upload, 1, draft.chunk(1))
    );
    let tokens = [first.called("write")?, last.called("write")?];
    let stored = trial.try_finish(&draft, &tokens).await.called("finish")?;
    trial.expect_payload(&stored).await
}

async fn delete_meets_finish(trial: &mut Trial<'_>) -> Verdict {
    let mut rival = Replica::start(trial.candidate, 0).await?;
    for round in 0..10 {
        let draft = trial.begin_upload(&format!("-{round}"), 20).await?;
        let tokens = trial.write_chunks(&draft).await?;
        let (finished, deleted) = tokio::join!(
            trial.try_finish(&draft, &tokens),
            rival.delete_payload(&draft.upload.name)
        );
        deleted?;
        if let Some(stored) = unless_refused("finish", finished)? {
            trial.expect_absent(&stored).await?;
        }
    }
    Ok(())
}
