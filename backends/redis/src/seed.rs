// SPDX-License-Identifier: BSD-3-Clause
//! Entries as calls to `lua/seed.lua`.

use std::collections::BTreeMap;

use velocity_backend_sdk::{Content, Entry, Error, Hash, Instant, Plan, Result};

use crate::journal::{self, Payload, Record};
use crate::keys;
use crate::layout::Layouts;
use crate::scripts::{self, Script};
use crate::store::{Keyed, Store};

pub(crate) fn run(
    store: &mut Store,
    layouts: &Layouts,
    plan: &Plan,
    entries: &[Entry],
    now: Option<Instant>,
) -> Result<()> {
    let mut subjects: BTreeMap<Hash, BTreeMap<Instant, Vec<u8>>> = BTreeMap::new();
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

    let request = |(subject, by_time): (Hash, BTreeMap<Instant, Vec<u8>>)| {
        let mut timed = Vec::new();
        for (at, records) in by_time {
            timed.extend(journal::low_bytes::<6>(at));
            journal::write_sized::<4>(&mut timed, |bytes| bytes.extend(records));
        }
        let mut request = Keyed::on_subject(Script::Seed, keys::head(&plan.namespace, subject));
        request.command.arg(scripts::given_time(now)).arg(&layouts.encoded).arg(timed);
        request
    };
    store.run_each::<()>(&subjects.into_iter().map(request).collect::<Vec<_>>()).map(drop)
}
