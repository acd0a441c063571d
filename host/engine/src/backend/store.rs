// SPDX-License-Identifier: BSD-3-Clause
//! One namespace's way to a backend's records and payloads.

use std::sync::Arc;

use tokio::time::Instant;
use velocity_sandbox::contract::records::{Commit, Found, Lookup, Page, Span, Verdict};
use velocity_sandbox::contract::{Payload, Upload};
use velocity_sandbox::{Capabilities, Interface, InvalidCall};

use super::pool::Pool;
use crate::failure::{Failure, Miss};

/// A backend's records and payloads. `wit/` says what each call means.
///
/// Lookups and commits are live traffic: they share calls, and wait in their namespace's line.
/// Everything else takes the background lane, and has no deadline but the sandbox's.
#[derive(Clone)]
pub struct Store {
    pool: Arc<Pool>,
    tenant: usize,
}

/// How a store decided a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// It was made.
    Committed,
    /// A condition did not hold.
    Conflict,
    /// Its `before` had come.
    Late,
}

impl Store {
    pub(crate) fn new(pool: Arc<Pool>, tenant: usize) -> Self {
        Self { pool, tenant }
    }

    /// The backend's name.
    pub fn name(&self) -> &str {
        self.pool.name()
    }

    /// Whether the backend exports this interface.
    pub fn has(&self, interface: Interface) -> bool {
        self.pool.has(interface)
    }

    /// What the backend declares now.
    pub fn capabilities(&self) -> Capabilities {
        self.pool.capabilities()
    }

    /// What some keys of one partition hold, with the store's time.
    pub async fn get(&self, lookup: Lookup, deadline: Instant) -> Result<Found, Failure> {
        lookup.check().map_err(|invalid| self.refuse(invalid))?;
        Ok(self.pool.queue.get(self.tenant, lookup, deadline).await?)
    }

    /// Makes writes to one partition together, if their conditions hold.
    pub async fn commit(&self, commit: Commit, deadline: Instant) -> Result<Decision, Miss> {
        commit.check().map_err(|invalid| Miss::Failed(self.refuse(invalid)))?;
        match self.pool.queue.commit(self.tenant, commit, deadline).await? {
            Verdict::Committed => Ok(Decision::Committed),
            Verdict::Conflict => Ok(Decision::Conflict),
            Verdict::Late => Ok(Decision::Late),
            Verdict::Failed(error) => Err(Miss::Failed(Failure::of_error(self.name(), &error))),
            Verdict::Unknown(error) => Err(Miss::Unknown(Failure::of_error(self.name(), &error))),
        }
    }

    /// A page of a partition's items, in key order.
    pub async fn scan(&self, span: Span) -> Result<Page, Failure> {
        let call = self.pool.in_background(|session| {
            Box::pin(async move { session.instance.scan_records(&span, None).await })
        });
        call.await
    }

    /// Starts a payload, under a name that was never used.
    pub async fn begin_upload(&self, name: String, length: u64) -> Result<Upload, Failure> {
        let call = self.pool.in_background(move |session| {
            Box::pin(async move { session.instance.begin_upload(&name, length).await })
        });
        call.await
    }

    /// Stores one chunk, and gives its token.
    pub async fn write_chunk(
        &self,
        upload: Upload,
        index: u32,
        chunk: Vec<u8>,
    ) -> Result<String, Failure> {
        let call = self.pool.in_background(move |session| {
            Box::pin(async move { session.instance.write_chunk(&upload, index, &chunk).await })
        });
        call.await
    }

    /// Makes the payload readable, given every chunk's token.
    pub async fn finish_upload(
        &self,
        upload: Upload,
        chunks: Vec<String>,
    ) -> Result<Payload, Failure> {
        let call = self.pool.in_background(|session| {
            Box::pin(async move { session.instance.finish_upload(&upload, &chunks).await })
        });
        call.await
    }

    /// Exactly these bytes of the payload, or `None` if the store lacks any of them.
    pub async fn read_payload(
        &self,
        payload: Payload,
        offset: u64,
        length: u32,
    ) -> Result<Option<Vec<u8>>, Failure> {
        let call = self.pool.in_background(move |session| {
            Box::pin(async move { session.instance.read_payload(&payload, offset, length).await })
        });
        call.await
    }

    /// Erases all that is stored under the name, finished or not.
    pub async fn delete_payload(&self, name: &str) -> Result<(), Failure> {
        loop {
            let name = name.to_owned();
            let more_is_left = self.pool.in_background(|session| {
                Box::pin(async move { session.instance.delete_payload(&name).await })
            });
            if !more_is_left.await? {
                return Ok(());
            }
        }
    }

    fn refuse(&self, invalid: InvalidCall) -> Failure {
        Failure::of_fault(self.name(), &invalid.into())
    }
}
