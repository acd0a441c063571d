// SPDX-License-Identifier: BSD-3-Clause
//! Entries and pages as the store held them at one moment.

use std::collections::BTreeSet;

use velocity_backend_sdk::cells::Pages;
use velocity_backend_sdk::{Error, Instant, Result};

use super::{Attempt, Key, Stamps, outcome_of};
use crate::store::{Answer, Place, Session, Writer};

pub(super) struct Snapshot {
    pub now: Instant,
    /// One for each key, in order, whether it exists or not.
    pub rows: Vec<Row>,
    stand_in: Option<Instant>,
}

pub(super) struct Row {
    pub key: Key,
    /// Absent if the entry is.
    pub version: Option<(Place, Writer)>,
    pub due: Instant,
    /// Empty if the entry is absent, or was only inserted to be locked.
    pub value: Vec<u8>,
    pub pages: Pages,
    /// The head refers to a page that the store lacks.
    pub lacks_page: bool,
    asked_pages: BTreeSet<u64>,
}

impl Snapshot {
    /// Reads the entries of `keys`, which are in order. To lock them, it begins a transaction.
    pub(super) fn take(
        session: &mut Session,
        stamps: &Stamps<'_>,
        keys: &[Key],
        is_locking: bool,
        stand_in: Option<Instant>,
    ) -> Attempt<Self> {
        let mut snapshot = Self { now: 0, rows: keys.iter().map(Row::absent).collect(), stand_in };
        let answer = snapshot.fetch(session, stamps, keys, &[], is_locking)?;
        snapshot.fill(&answer)?;
        Ok(snapshot)
    }

    /// Adds pages, given in order. If one of their heads has changed since, everything is read anew.
    pub(super) fn add_pages(
        &mut self,
        session: &mut Session,
        stamps: &Stamps<'_>,
        wanted: &[(Key, u64)],
    ) -> Attempt<()> {
        for (key, number) in wanted {
            let row = self.row(key)?;
            row.lacks_page |= !row.asked_pages.insert(*number);
        }
        let mut heads: Vec<_> = wanted.iter().map(|(key, _)| *key).collect();
        heads.dedup();
        let answer = self.fetch(session, stamps, &heads, wanted, false)?;
        let found = Self::versions(&answer)?;
        let mut is_unchanged = found.len() == heads.len();
        for (key, version) in found {
            is_unchanged &= self.row(&key)?.version == Some(version);
        }
        if is_unchanged {
            return Ok(self.fill_pages(&answer)?);
        }

        let (mut keys, mut pages) = (Vec::new(), Vec::new());
        for row in &mut self.rows {
            keys.push(row.key);
            pages.extend(row.asked_pages.iter().map(|number| (row.key, *number)));
            *row =
                Row { asked_pages: std::mem::take(&mut row.asked_pages), ..Row::absent(&row.key) };
        }
        let answer = self.fetch(session, stamps, &keys, &pages, false)?;
        Ok(self.fill(&answer)?)
    }

    fn fetch(
        &self,
        session: &mut Session,
        Stamps { names, stamps }: &Stamps<'_>,
        keys: &[Key],
        pages: &[(Key, u64)],
        is_locking: bool,
    ) -> Attempt<Answer> {
        let keys = keys.to_vec();
        let pages: Vec<_> = pages.iter().map(|(key, number)| key.page(*number)).collect();
        let answer = if is_locking {
            session.begin("lock_entries", &[names, stamps, &keys, &pages, &self.stand_in])?
        } else {
            session.read("fetch_entries", &[names, stamps, &keys, &pages, &self.stand_in])?
        };
        outcome_of(answer.get("outcome")?)?;
        Ok(answer)
    }

    fn fill(&mut self, answer: &Answer) -> Result<()> {
        self.now = answer.get("now")?;
        let contents = answer.list("dues")?.into_iter().zip(answer.list("contents")?);
        for ((key, version), (due, value)) in Self::versions(answer)?.into_iter().zip(contents) {
            let row = self.row(&key)?;
            (row.version, row.due, row.value) = (Some(version), due, value);
        }
        self.fill_pages(answer)
    }

    fn fill_pages(&mut self, answer: &Answer) -> Result<()> {
        for (key, page) in answer.list("page_keys")?.into_iter().zip(answer.list("page_contents")?)
        {
            let (head, number) = Key::parse_page(key)?;
            self.row(&head)?.pages.insert(number, page);
        }
        Ok(())
    }

    fn versions(answer: &Answer) -> Result<Vec<(Key, (Place, Writer))>> {
        let versions = answer.list("places")?.into_iter().zip(answer.list("writers")?);
        Ok(answer.list("keys")?.into_iter().zip(versions).collect())
    }

    fn row(&mut self, key: &Key) -> Result<&mut Row> {
        let index = self.rows.binary_search_by(|row| row.key.cmp(key));
        Ok(&mut self.rows[index.map_err(|_| Error::other("the store sent a row unasked"))?])
    }
}

impl Row {
    fn absent(key: &Key) -> Self {
        Self {
            key: *key,
            version: None,
            due: Instant::MAX,
            value: Vec::new(),
            pages: Pages::new(),
            lacks_page: false,
            asked_pages: BTreeSet::new(),
        }
    }
}
