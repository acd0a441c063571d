// SPDX-License-Identifier: BSD-3-Clause
//! Counts a stream of events, a batch at a time, in the background lane.

use std::mem::take;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;
use smallvec::SmallVec;
use velocity_sandbox::Answer;
use velocity_sandbox::contract::{Batch, Status};

use super::OperationError;
use super::audit::{Action, Audited};
use super::stride::Stride;
use crate::backend::Parcel;
use crate::definitions::Definitions;
use crate::event::Event;
use crate::failure::Failure;
use crate::matching::{Intent, Mode, Place, Selection};
use crate::namespace::Namespace;
use crate::packing::{Packer, Parcels, send_all};
use crate::rejection::Rejection;

const MAX_ID_BYTES: usize = 128;

/// How an import treats its events.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImportOptions {
    /// Gives each event that has no idempotency key one that is made of this and its position.
    pub import_id: Option<String>,
    /// Counts events that have a timestamp now, and does not reject them.
    pub count_as_now: bool,
}

/// What became of an import's events so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImportTally {
    /// Valid, and not counted in full before.
    pub accepted: u64,
    /// Counted before, under their keys.
    pub duplicates: u64,
    /// Unreadable, invalid, or in conflict with an earlier event of the same key.
    pub rejected: u64,
    /// Those of the accepted that no feature counts.
    pub unmatched: u64,
    /// Those of the accepted whose key a backend cannot keep, so that another run counts them again.
    pub keys_ignored: u64,
}

/// An import under way. [`add`](Self::add) events, [`flush`](Self::flush) whenever it
/// [`is_full`](Self::is_full) and after the last, and then [`finish`](Self::finish).
///
/// `Tag` is whatever the caller knows an event by.
pub struct Import<'a, Tag> {
    namespace: &'a Namespace,
    options: ImportOptions,
    audited: Audited,
    tally: ImportTally,
    definitions: Arc<Definitions>,
    parcels: Parcels,
    pending: Vec<Pending<Tag>>,
    stride: Stride,
}

struct Pending<Tag> {
    tag: Tag,
    has_key: bool,
    places: SmallVec<[Place; 4]>,
}

impl Namespace {
    /// Begins an import in the name of `key`.
    ///
    /// # Errors
    /// If the id is malformed, or the import cannot be audited.
    pub async fn import<Tag>(
        &self,
        key: &str,
        options: ImportOptions,
    ) -> Result<Import<'_, Tag>, OperationError> {
        if let Some(id) = &options.import_id
            && (!(1..=MAX_ID_BYTES).contains(&id.len()) || id.contains(char::is_control))
        {
            let rule = format!("must be 1 to {MAX_ID_BYTES} bytes of printable text");
            return Err(OperationError::unfit("importId", rule));
        }
        let definitions = self.loaded_definitions()?;
        Ok(Import {
            namespace: self,
            audited: self.audit(Action::Import, key, json!(options)).await?,
            options,
            tally: ImportTally::default(),
            definitions,
            parcels: Parcels::new(),
            pending: Vec::new(),
            stride: Stride::new(),
        })
    }
}

impl<Tag> Import<'_, Tag> {
    /// Adds the event at this position of the input to the next batch.
    ///
    /// # Errors
    /// If it is rejected. The import goes on.
    pub fn add(
        &mut self,
        position: u64,
        event: &Event<'_>,
        has_timestamp: bool,
        tag: Tag,
    ) -> Result<(), Rejection> {
        let packed = self.pack(position, event, has_timestamp, tag);
        self.tally.rejected += u64::from(packed.is_err());
        packed
    }

    /// Counts a part of the input that is no event as rejected.
    pub fn note_unreadable(&mut self) {
        self.tally.rejected += 1;
    }

    fn pack(
        &mut self,
        position: u64,
        event: &Event<'_>,
        has_timestamp: bool,
        tag: Tag,
    ) -> Result<(), Rejection> {
        if has_timestamp && !self.options.count_as_now {
            let rule = "cannot be honoured, since events count when they arrive; \
                        use seed for history, or countAsNow=true to count this event now";
            return Err(Rejection::invalid("timestamp", rule));
        }
        let (settings, definitions) = (self.namespace.settings(), &*self.definitions);
        let facts = event.facts(&settings.limits)?;
        let mut selection =
            Selection::of(event, &facts, Mode::Record, definitions, &settings.limits)?;
        if let Some(name) =
            event.only.iter().flatten().find(|name| definitions.index_of(name).is_none())
        {
            return Err(Rejection::unknown_feature("only", name));
        }
        selection.matches.retain(|matched| matched.intent == Intent::Change);

        let mut packer = Packer::new(definitions, &self.namespace.hasher, &facts);
        let keep_ms = settings.import_idempotency_retention.as_millis() as u64;
        let claim = match (&event.idempotency_key, &self.options.import_id) {
            (Some(key), _) => Some(packer.claim(key, keep_ms)),
            (None, Some(id)) => Some(packer.claim(&format!("import\0{id}\0{position}"), keep_ms)),
            (None, None) => None,
        };
        packer.pack(&mut selection.matches, claim, &mut self.parcels);
        let places: SmallVec<_> = selection.matches.iter().filter_map(|one| one.place).collect();
        self.stride.add(places.len());
        self.pending.push(Pending { tag, has_key: claim.is_some(), places });
        Ok(())
    }

    /// Whether the batch should be flushed before another event is added.
    pub fn is_full(&self) -> bool {
        self.stride.is_full()
    }

    /// Counts the batch. `conflict` gets each event whose key was used for other content before.
    ///
    /// # Errors
    /// If a backend fails. Events of the batch that are in no count of the tally may have been
    /// counted, wholly or in part.
    pub async fn flush(&mut self, mut conflict: impl FnMut(Tag)) -> Result<(), OperationError> {
        let (namespace, definitions) = (self.namespace, &*self.definitions);
        let send = |parcel| apply(namespace, definitions, parcel);
        let delivered: Vec<_> = send_all(take(&mut self.parcels), &send).await;
        let mut first_failure = None;
        for Pending { tag, has_key, places } in self.pending.drain(..) {
            let (mut is_new, mut is_key_ignored, mut has_conflict) = (false, false, false);
            let settled = places.iter().try_for_each(|place| {
                let delivered =
                    delivered[place.parcel as usize].as_ref().map_err(Failure::clone)?;
                let touched = delivered.answer.touch(place.touch as usize);
                is_new |= touched.status == Status::Applied;
                has_conflict |= touched.status == Status::Conflict;
                is_key_ignored |= has_key && !delivered.honours_claims;
                let backend = self.namespace.pools[delivered.backend].name();
                touched.error.map_or(Ok(()), |error| Err(Failure::of_error(backend, error)))
            });
            if let Err(failure) = settled {
                first_failure.get_or_insert(failure);
            } else if has_conflict {
                self.tally.rejected += 1;
                conflict(tag);
            } else if is_new || places.is_empty() {
                self.tally.accepted += 1;
                self.tally.unmatched += u64::from(places.is_empty());
                self.tally.keys_ignored += u64::from(is_key_ignored);
            } else {
                self.tally.duplicates += 1;
            }
        }
        self.stride.begin_batch(namespace).await;
        self.definitions = namespace.definitions.load_full();
        first_failure.map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// Closes the audit entry, with the reason if the import stopped early.
    pub async fn finish(mut self, failure: Option<String>) -> ImportTally {
        self.audited.finish(json!(self.tally), failure).await;
        self.tally
    }
}

struct Delivered {
    backend: usize,
    honours_claims: bool,
    answer: Answer,
}

async fn apply(
    namespace: &Namespace,
    definitions: &Definitions,
    parcel: Parcel,
) -> Result<Delivered, Failure> {
    let Parcel { backend, mut events, touches, .. } = parcel;
    let (pool, plan) = (&namespace.pools[backend], &definitions.plans[backend]);
    let honours_claims = pool.honours_claims();
    if !honours_claims {
        events.iter_mut().for_each(|event| event.claim = None);
    }
    let batch = Batch { events: events.into_vec(), touches: touches.into_vec(), now: None };
    let applied = pool.with_plan(namespace.tenant, plan, move |instance, _| {
        Box::pin(async move { instance.apply(&batch).await })
    });
    Ok(Delivered { backend, honours_claims, answer: applied.await? })
}
