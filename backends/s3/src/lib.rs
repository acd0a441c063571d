// SPDX-License-Identifier: BSD-3-Clause
//! Velocity's S3 backend: long tumbling windows at a low price, and the gate's payloads.

mod blobs;
mod bucket;
mod counters;
mod sweep;

use std::num::NonZeroU16;

use velocity_backend_sdk::{
    Backend, Capabilities, Durability, Instant, ReadYourWrite, Result, Settings, TumblingSupport,
    cells, local_clock,
};

use crate::bucket::{Bucket, is_absent};
use crate::sweep::Pass;

const DEFAULT_SHARDS: NonZeroU16 = NonZeroU16::new(16).unwrap();
const HOUR_MS: u64 = 3_600_000;

struct S3 {
    bucket: Bucket,
    shards: NonZeroU16,
    /// The store has been seen to refuse a write whose condition does not hold.
    honours_conditions: bool,
    pass: Pass,
}

velocity_backend_sdk::export!(S3: Counters, Seeding, Blobs);
velocity_backend_aws::count_on_ledger!(S3);

impl S3 {
    fn start_call(&mut self) -> &mut Bucket {
        self.bucket.client.start_call();
        &mut self.bucket
    }
}

impl Backend for S3 {
    fn open(settings: &mut Settings) -> Result<Self> {
        let bucket = Bucket::open(settings)?;
        let shards = settings.option("shards")?.unwrap_or(DEFAULT_SHARDS);
        Ok(Self { bucket, shards, honours_conditions: false, pass: Pass::default() })
    }

    fn capabilities(&self) -> Capabilities {
        let cells = cells::capabilities();
        Capabilities {
            retention_ms: cells.retention_ms,
            tumbling: cells.tumbling.map(|tumbling| TumblingSupport {
                granularity_ms: HOUR_MS,
                exact_limit_default: 100,
                exact_limit_max: 1_000,
                ..tumbling
            }),
            read_your_write: ReadYourWrite::BestEffort,
            atomic_fan_out: Some(1),
            durability: Some(Durability::LosesNothing),
            // A second instance would race the first for every shard.
            instances: Some(1),
            blob_instances: Some(4),
            deadline_ms: Some(5_000),
            blobs: Some(blobs::SUPPORT),
            ..Capabilities::default()
        }
    }

    fn check_health(&mut self) -> Result<()> {
        let bucket = self.start_call();
        // A missing key is reported as such only to those who may list, so this proves that too.
        match bucket.client.send(bucket.object("GET", "absent", &[])) {
            Err(failure) if !is_absent(&failure.code) => Err(failure.into()),
            _ => Ok(()),
        }
    }

    fn sweep(&mut self, now: Option<Instant>) -> Result<bool> {
        self.sweep_slice(now.unwrap_or_else(local_clock))
    }
}
