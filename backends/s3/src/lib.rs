//! Velocity's S3 backend: the gate's payloads.

mod blobs;
mod bucket;

use velocity_backend_sdk::{Backend, Capabilities, Durability, Result, Settings};

use crate::bucket::Bucket;

struct S3 {
    bucket: Bucket,
}

velocity_backend_sdk::export!(S3: Blobs);

impl S3 {
    fn start_call(&mut self) -> &mut Bucket {
        self.bucket.client.start_call();
        &mut self.bucket
    }
}

impl Backend for S3 {
    fn open(settings: &mut Settings) -> Result<Self> {
        Ok(Self { bucket: Bucket::open(settings)? })
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            durability: Some(Durability::LosesNothing),
            blobs: Some(blobs::SUPPORT),
            ..Capabilities::default()
        }
    }

    fn check_health(&mut self) -> Result<()> {
        self.start_call().versions("probe", None).map(drop)
    }
}
