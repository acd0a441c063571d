// SPDX-License-Identifier: BSD-3-Clause
//! Erases the payloads that no snapshot will ever hold, and only those.
//!
//! Every payload is noted before its first byte is written. Once its session has ended, the
//! manifest of its version says for good whether it was published. Any server may act on that.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};
use velocity_engine::Failure;
use velocity_sandbox::contract::records::{Action, Commit, Condition, Item, Write};

use crate::error::Error;
use crate::gate::{Call, Gate, page_after, step_deadline};
use crate::layout;
use crate::rules::{Session, SessionId, Time, Version};
use crate::storage::Storage;

const NOTES_PER_PAGE: u32 = 100;
/// Finds what other servers left behind, and sessions that expired with nobody asking.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// An upload that was just noted may begin after its payload's name has been erased. So a note
/// stays this long, and the name is erased again.
const NOTE_LINGERS_MS: Time = 120_000;

/// A payload that may exist, and may not be published.
#[derive(Serialize, Deserialize)]
struct Note {
    resource: String,
    session: SessionId,
    version: Version,
    noted_at: Time,
}

impl<S: Storage> Gate<S> {
    /// Cleans up for as long as it is polled: soon after a snapshot session ends here, and at
    /// intervals.
    pub async fn keep_clean(self) {
        while self.0.snapshots.is_some() {
            sleep(SHORTEST_PAUSE).await;
            if let Err(error) = self.clean_up().await {
                let namespace = &self.0.ledger.namespace;
                tracing::warn!(namespace, %error, "the clean-up of payloads will be tried again");
            }
            drop(timeout(LONGEST_PAUSE, self.0.snapshot_ended.notified()).await);
        }
    }

    /// One pass over the notes. One that fails holds up no other.
    pub(crate) async fn clean_up(&self) -> Result<(), Error> {
        let (ledger, mut after, mut result) = (&self.0.ledger, None::<String>, Ok(()));
        loop {
            let partition = layout::uploads(&ledger.namespace);
            let page = ledger.store.scan(page_after(partition, after.as_deref(), NOTES_PER_PAGE));
            let page = page.await?;
            for note in page.items {
                result = result.and(self.follow_up(note).await);
            }
            after = page.resume;
            if after.is_none() {
                return result;
            }
        }
    }

    pub(crate) async fn note_upload(
        &self,
        payload: &str,
        resource: &str,
        session: &Session,
    ) -> Result<(), Error> {
        let noted_at = self.resource(Call::step(resource)).await?.now;
        let Session { id, version, .. } = *session;
        let note = Note { resource: resource.to_owned(), session: id, version, noted_at };
        let revision = layout::fresh_revision();
        self.write_note(layout::put(payload.to_owned(), &note, revision, Condition::Any, None))
            .await
    }

    async fn follow_up(&self, item: Item) -> Result<(), Error> {
        let (note, payload): (Note, _) = (layout::decode(&item)?, item.key);
        let resource = self.resource(Call::step(&note.resource)).await?;
        if resource.open_sessions().any(|session| session.id == note.session) {
            return Ok(());
        }
        let manifest = self.manifest(Call::step(&note.resource), &resource, note.version).await?;
        let mut published = manifest.iter().flat_map(|manifest| &manifest.components);
        if !published.any(|component| component.payload.name == payload) {
            self.payloads()?.delete_payload(&payload).await?;
            if resource.now < note.noted_at + NOTE_LINGERS_MS {
                return Ok(());
            }
        }
        self.write_note(Write { expect: Condition::Any, action: Action::Delete(payload) }).await
    }

    async fn write_note(&self, write: Write) -> Result<(), Error> {
        let ledger = &self.0.ledger;
        let partition = layout::uploads(&ledger.namespace);
        let commit = Commit { partition, writes: vec![write], before: None };
        ledger.store.commit(commit, step_deadline()).await.map_err(Failure::from)?;
        Ok(())
    }
}
