// SPDX-License-Identifier: BSD-3-Clause
//! What to write back, as the columns that `store_entries` takes.

use velocity_backend_sdk::Instant;
use velocity_backend_sdk::cells::ClosedBundle;

use super::snapshot::Row;
use super::{Attempt, Key, Stamps, outcome_of};
use crate::store::{Place, Session, WriteFailure, Writer};

#[derive(Default)]
pub(super) struct Changes {
    new_keys: Vec<Key>,
    new_dues: Vec<Instant>,
    new_contents: Vec<Vec<u8>>,
    keys: Vec<Key>,
    places: Vec<Place>,
    writers: Vec<Writer>,
    dues: Vec<Instant>,
    contents: Vec<Option<Vec<u8>>>,
    page_keys: Vec<Vec<u8>>,
    page_contents: Vec<Vec<u8>>,
    freed_pages: Vec<Vec<u8>>,
}

impl Changes {
    /// Replaces a row, or deletes it if the head is empty. Rows must come in the order of their keys.
    pub(super) fn push(&mut self, row: &Row, due: Instant, closed: ClosedBundle) {
        match (row.version, Some(closed.head).filter(|head| !head.is_empty())) {
            (Some((place, writer)), head) => {
                self.keys.push(row.key);
                self.places.push(place);
                self.writers.push(writer);
                self.dues.push(due);
                self.contents.push(head);
            }
            (None, Some(head)) => {
                self.new_keys.push(row.key);
                self.new_dues.push(due);
                self.new_contents.push(head);
            }
            (None, None) => {}
        }
        for (number, page) in closed.written {
            self.page_keys.push(row.key.page(number));
            self.page_contents.push(page);
        }
        self.freed_pages.extend(closed.freed.into_iter().map(|number| row.key.page(number)));
    }

    /// Commits all of them or none.
    pub(super) fn store(
        &self,
        session: &mut Session,
        stamps: &Stamps<'_>,
        is_locking: bool,
    ) -> Attempt<()> {
        if self.new_keys.is_empty() && self.keys.is_empty() {
            return Ok(());
        }
        let answer = session.write(
            if is_locking { "store_entries" } else { "try_store_entries" },
            &[
                &stamps.names,
                &stamps.stamps,
                &self.new_keys,
                &self.new_dues,
                &self.new_contents,
                &self.keys,
                &self.places,
                &self.writers,
                &self.dues,
                &self.contents,
                &self.page_keys,
                &self.page_contents,
                &self.freed_pages,
            ],
        )?;
        outcome_of(answer.get("outcome").map_err(WriteFailure::Unknown)?)
    }
}
