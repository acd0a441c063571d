// SPDX-License-Identifier: BSD-3-Clause
//! Takes in a component: note its payload for the clean-up, write and verify it, then register it.

use std::collections::VecDeque;

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use velocity_engine::joined;

use crate::error::Error;
use crate::gate::{Answer, Call, Gate};
use crate::rules::{
    Command, Component, Identity, MediaType, Outcome, PayloadRef, Refusal, Session, SessionId,
    Sha256, Token,
};
use crate::storage::Storage;
use crate::transfer::{Hasher, Lane};
use crate::{layout, validation};

/// What a client says of a component before it sends the bytes.
#[derive(Clone, Debug)]
pub struct Offer {
    /// The resource's name.
    pub resource: String,
    /// Has the reply recorded, and given again to the same request.
    pub idempotency_key: Option<String>,
    /// The snapshot session.
    pub session: SessionId,
    /// The session's fencing token.
    pub token: Token,
    /// The component's name.
    pub name: String,
    /// How many bytes follow.
    pub length: u64,
    /// What they must hash to.
    pub sha256: Option<Sha256>,
    /// Their `Content-Type`.
    pub media_type: MediaType,
    /// Their `Content-Encoding`.
    pub encoding: Option<String>,
}

/// Cuts a body into chunks, and hashes them.
struct Intake {
    body: BoxStream<'static, Result<Bytes, Error>>,
    unread: Bytes,
    hasher: Hasher,
}

impl<S: Storage> Gate<S> {
    /// Adds a component to a snapshot session.
    pub async fn upload(
        &self,
        offer: Offer,
        body: BoxStream<'static, Result<Bytes, Error>>,
    ) -> Result<Answer<Component>, Error> {
        validation::name("component", &offer.name)?;
        offer.encoding.as_deref().map_or(Ok(()), validation::encoding)?;
        let max_bytes = self.payloads()?.capabilities().blob_max_bytes();
        if let Some(max_bytes) = max_bytes.filter(|max_bytes| offer.length > *max_bytes) {
            return Err(Error::TooLarge(max_bytes));
        }
        let intake = Intake { body, unread: Bytes::new(), hasher: Hasher::default() };
        let gate = self.clone();
        // A task, so that what was written is erased at once even if the client has left.
        joined(tokio::spawn(async move { gate.receive(&offer, intake).await })).await
    }

    async fn receive(&self, offer: &Offer, mut intake: Intake) -> Result<Answer<Component>, Error> {
        match self.session_with_room(offer).await {
            Ok(Some(session)) => self.store_and_register(offer, &session, intake).await,
            Err(Error::Refused(refusal)) if offer.idempotency_key.is_none() => {
                Ok(Answer { reply: Err(refusal), is_replay: false })
            }
            // These bytes can never be registered, but the reply depends on their hash.
            Ok(None) | Err(Error::Refused(_)) => {
                let lane = self.lane(offer.length).await?;
                for (_, length) in lane.chunks() {
                    intake.chunk(length).await?;
                }
                let identity = intake.finish(offer).await?;
                self.register(offer, Component { identity, payload: PayloadRef::default() }).await
            }
            Err(error) => Err(error),
        }
    }

    /// The session, unless it has a component of this name.
    async fn session_with_room(&self, offer: &Offer) -> Result<Option<Session>, Error> {
        let call = Call::step(&offer.resource);
        let (resource, session) =
            tokio::try_join!(self.resource(call), self.session(call, offer.session))?;
        let is_new = resource.check_upload(&session, offer.token, &offer.name)?.is_none();
        Ok(is_new.then_some(session))
    }

    async fn store_and_register(
        &self,
        offer: &Offer,
        session: &Session,
        intake: Intake,
    ) -> Result<Answer<Component>, Error> {
        let lane = self.lane(offer.length).await?;
        let name = layout::fresh_payload(&self.0.ledger.namespace);
        self.note_upload(&name, &offer.resource, session).await?;
        let answer = match write(lane, &name, offer, intake).await {
            Ok(component) => self.register(offer, component).await,
            // If the session has ended meanwhile, the clean-up has erased the upload under it.
            Err(Error::Store(failure)) => match self.session_with_room(offer).await {
                Err(Error::Refused(refusal)) => Err(refusal.into()),
                _ => Err(failure.into()),
            },
            Err(error) => Err(error),
        };
        let may_be_registered = match &answer {
            Ok(Answer { reply: Ok(component), .. }) => component.payload.name == name,
            // The record of a session that published it may have expired since.
            Ok(Answer { reply: Err(Refusal::SessionNotFound), .. }) => true,
            // An ended session no longer says what it had registered, but it published none of it.
            Ok(_) => false,
            Err(error) => matches!(error, Error::InDoubt(_)),
        };
        if !may_be_registered && let Err(failure) = self.payloads()?.delete_payload(&name).await {
            tracing::warn!(%failure, payload = name, "a payload is left for the clean-up");
        }
        answer
    }

    async fn register(
        &self,
        offer: &Offer,
        component: Component,
    ) -> Result<Answer<Component>, Error> {
        let idempotency_key = offer.idempotency_key.as_deref();
        let call = Call { idempotency_key, ..Call::step(&offer.resource) };
        let command = Command::Register { id: offer.session, token: offer.token, component };
        let answer = self.submit(call, command, |outcome| match outcome {
            Outcome::Component(component) => Some(component),
            _ => None,
        });
        answer.await
    }
}

/// The payload is finished only once its length and hash are known to be right.
async fn write<S: Storage>(
    lane: Lane<S>,
    name: &str,
    offer: &Offer,
    mut intake: Intake,
) -> Result<Component, Error> {
    let upload = lane.store.begin_upload(name.to_owned(), lane.length).await?;
    let (mut writing, mut tokens) = (VecDeque::new(), Vec::new());
    for (index, (_, length)) in (0..).zip(lane.chunks()) {
        let chunk = intake.chunk(length).await?;
        if writing.len() == lane.width
            && let Some(oldest) = writing.pop_front()
        {
            tokens.push(joined(oldest).await?);
        }
        let (store, upload) = (lane.store.clone(), upload.clone());
        writing
            .push_back(tokio::spawn(async move { store.write_chunk(upload, index, chunk).await }));
    }
    for write in writing {
        tokens.push(joined(write).await?);
    }
    let identity = intake.finish(offer).await?;
    let payload = lane.store.finish_upload(upload, tokens).await?;
    Ok(Component { identity, payload: PayloadRef { name: payload.name, token: payload.token } })
}

impl Intake {
    async fn chunk(&mut self, length: usize) -> Result<Vec<u8>, Error> {
        let mut chunk = Vec::with_capacity(length);
        while chunk.len() < length {
            if !self.has_more().await? {
                return Err(Error::invalid("body", "is shorter than its Content-Length"));
            }
            let wanted = self.unread.len().min(length - chunk.len());
            chunk.extend_from_slice(&self.unread.split_to(wanted));
        }
        Ok(self.hasher.add(chunk).await)
    }

    async fn has_more(&mut self) -> Result<bool, Error> {
        while self.unread.is_empty() {
            match self.body.try_next().await? {
                Some(bytes) => self.unread = bytes,
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    async fn finish(mut self, offer: &Offer) -> Result<Identity, Error> {
        if self.has_more().await? {
            return Err(Error::invalid("body", "is longer than its Content-Length"));
        }
        let sha256 = self.hasher.digest();
        if offer.sha256.is_some_and(|announced| announced != sha256) {
            return Err(Error::ChecksumMismatch(sha256));
        }
        let Offer { name, length, media_type, encoding, .. } = offer.clone();
        Ok(Identity { name, length, sha256, media_type, encoding })
    }
}
