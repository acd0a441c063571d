// SPDX-License-Identifier: BSD-3-Clause
//! Entries as calls to `lua/seed.lua`.

use std::collections::BTreeMap;

use velocity_backend_sdk::{Content, Entry, Error, Hash, Instant, Plan, Result};

use crate::journal::{self, Payload, Record};
use crate::keys;
use crate::layout::Layouts;
use crate::scripts::{self, Script};
use crate::store::{Keyed, Store};

/// Enough to share the cost of starting the script, and few enough that other clients wait little.
const SUBJECTS_PER_CALL: usize = 32;

/// One subject's records, by their time.
type History = BTreeMap<Instant, Vec<u8>>;

pub(crate) fn run(
    store: &mut Store,
    layouts: &Layouts,
    plan: &Plan,
    entries: &[Entry],
    now: Option<Instant>,
) -> Result<()> {
    let mut subjects: BTreeMap<Hash, History> = BTreeMap::new();
    for entry in entries {
        let records = subjects.entry(entry.subject).or_default().entry(entry.at).or_default();
        let (series, per) = (plan.series[entry.series as usize].id.into(), entry.per);
        let mut write = |payload| Record { series, per, payload }.write_to(records);
        match &entry.content {
            Content::Total(total) => write(Payload::Amount((*total).into())),
            Content::Members(members) => {
                members.iter().for_each(|&member| write(Payload::Member(member)))
            }
            Content::Sketch => return Err(Error::unsupported("a sketch cannot be seeded")),
        }
    }

    let request = |subjects: &[(Hash, History)]| {
        let head = |(subject, _): &(Hash, _)| keys::head(&plan.namespace, *subject);
        let key = head(&subjects[0]);
        let mut command = Script::Seed.call(1 + subjects.len());
        command.arg(keys::absent_beside(&key)).arg(Vec::from_iter(subjects.iter().map(head)));
        command.arg(scripts::given_time(now)).arg(&layouts.encoded);
        for (_, history) in subjects {
            command.arg(with_times(history));
        }
        Keyed { key, command }
    };
    let per_call = if store.is_cluster()? { 1 } else { SUBJECTS_PER_CALL };
    let requests = Vec::from_iter(Vec::from_iter(subjects).chunks(per_call).map(request));
    store.run_each::<()>(&requests).map(drop)
}

fn with_times(history: &History) -> Vec<u8> {
    let mut timed = Vec::new();
    for (&at, records) in history {
        timed.extend(journal::low_bytes::<6>(at));
        journal::write_sized::<4>(&mut timed, |bytes| bytes.extend(records));
    }
    timed
}
