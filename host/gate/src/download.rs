// SPDX-License-Identifier: BSD-3-Clause
//! Hands out a component, and fails closed: its last chunk leaves only once the whole has been
//! verified, so a client never holds all of a wrong body.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::Stream;
use tokio::sync::mpsc;
use velocity_engine::joined;
use velocity_sandbox::contract::Payload;

use crate::error::Error;
use crate::gate::{Call, Gate};
use crate::rules::{Component, PayloadRef, Refusal, Selector, Version};
use crate::storage::Storage;
use crate::transfer::{Hasher, Lane};
use crate::validation;

/// A component's bytes. After an error, fewer have come than its length.
pub struct Download {
    first: Option<Bytes>,
    rest: mpsc::Receiver<Result<Bytes, Error>>,
}

/// Keeps the transfer's memory reserved for as long as a slow client holds on to a chunk.
struct Chunk<S> {
    bytes: Vec<u8>,
    _lane: Arc<Lane<S>>,
}

impl<S: Storage> Gate<S> {
    /// One component of a stored snapshot.
    pub async fn component(
        &self,
        call: Call<'_>,
        version: Version,
        name: &str,
    ) -> Result<Component, Error> {
        validation::name("component", name)?;
        let components = self.snapshot(call, Selector::Version(version)).await?.manifest.components;
        let component = components.into_iter().find(|each| each.identity.name == name);
        Ok(component.ok_or(Refusal::ComponentNotFound)?)
    }

    /// Starts to read. It returns with the first chunk, so most faults are errors here.
    pub async fn download(&self, component: Component) -> Result<Download, Error> {
        let lane = Arc::new(self.lane(component.identity.length).await?);
        let (sender, mut rest) = mpsc::channel(1);
        tokio::spawn(async move {
            if let Err(error) = read(lane, &component, &sender).await {
                tracing::error!(%error, payload = component.payload.name, "a download failed");
                drop(sender.send(Err(error)).await);
            }
        });
        Ok(Download { first: rest.recv().await.transpose()?, rest })
    }
}

async fn read<S: Storage>(
    lane: Arc<Lane<S>>,
    component: &Component,
    sender: &mpsc::Sender<Result<Bytes, Error>>,
) -> Result<(), Error> {
    let fault = |fault: &str| {
        Error::Inconsistent(format!("the payload of '{}' is {fault}", component.identity.name))
    };
    let mut reads = lane.chunks().filter(|(_, length)| *length > 0).map(|(offset, length)| {
        let (store, PayloadRef { name, token }) = (lane.store.clone(), component.payload.clone());
        let payload = Payload { name, token };
        tokio::spawn(async move { store.read_payload(payload, offset, length as u32).await })
    });
    let mut reading: VecDeque<_> = reads.by_ref().take(lane.width).collect();
    let mut hasher = Hasher::default();
    while let Some(oldest) = reading.pop_front() {
        let Ok(place) = sender.reserve().await else { break };
        let bytes = joined(oldest).await?.ok_or_else(|| fault("missing"))?;
        reading.extend(reads.next());
        let bytes = hasher.add(bytes).await;
        if reading.is_empty() && hasher.digest() != component.identity.sha256 {
            return Err(fault("corrupt"));
        }
        place.send(Ok(Bytes::from_owner(Chunk { bytes, _lane: lane.clone() })));
    }
    Ok(())
}

impl<S> AsRef<[u8]> for Chunk<S> {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Stream for Download {
    type Item = Result<Bytes, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        match self.first.take() {
            Some(first) => Poll::Ready(Some(Ok(first))),
            None => self.rest.poll_recv(context),
        }
    }
}
