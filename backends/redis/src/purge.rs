// SPDX-License-Identifier: BSD-3-Clause
//! Erases a subject or a namespace, a slice at a time.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use velocity_backend_sdk::{Hash, Purged, Result, SubjectScope, cursor};

use crate::journal::ShortId;
use crate::keys;
use crate::scripts::Script;
use crate::store::{Keyed, Scan, Store};

#[derive(Default, Serialize, Deserialize)]
struct NamespacePurge {
    scan: Scan,
    /// Subjects that need another slice.
    unfinished: BTreeSet<Hash>,
}

pub(crate) fn subject(
    store: &mut Store,
    namespace: &str,
    scope: &SubjectScope,
    cursor: Option<&[u8]>,
) -> Result<Purged> {
    let (erased, cursor) = store.run(slice(namespace, scope, cursor.unwrap_or(b"0")))?;
    Ok(Purged { erased, cursor })
}

/// Goes subject by subject, so that one which is written meanwhile is never left half there.
pub(crate) fn namespace(
    store: &mut Store,
    namespace: &str,
    saved: Option<&[u8]>,
) -> Result<Purged> {
    let mut purge: NamespacePurge = cursor::resume(saved)?;
    if purge.unfinished.is_empty() {
        let found = purge.scan.step(store, &keys::subjects_pattern(namespace))?;
        purge.unfinished.extend(found.iter().filter_map(|key| keys::subject_of(key)));
    }
    let whole = |&subject| slice(namespace, &SubjectScope { subject, series: None }, b"0");
    let slices: Vec<_> = purge.unfinished.iter().map(whole).collect();
    let replies: Vec<(u64, Option<String>)> = store.run_each(&slices)?;
    let mut has_more = replies.iter().map(|(_, cursor)| cursor.is_some());
    purge.unfinished.retain(|_| has_more.next() == Some(true));

    let is_whole = purge.scan.is_done() && purge.unfinished.is_empty();
    // A new catalog starts its marks afresh: values are short from the first slice to the last.
    if saved.is_none() || is_whole {
        let key = keys::revision(namespace);
        let command = redis::cmd("UNLINK").arg(&key).arg(keys::catalog(namespace)).take();
        store.run::<()>(Keyed { key, command })?;
    }
    let erased = replies.iter().map(|(erased, _)| erased).sum();
    Ok(Purged { erased, cursor: (!is_whole).then(|| cursor::save(&purge)) })
}

fn slice(namespace: &str, scope: &SubjectScope, cursor: &[u8]) -> Keyed {
    let mut request = Keyed::on_subject(Script::Purge, keys::head(namespace, scope.subject));
    request.command.arg(cursor);
    match &scope.series {
        None => request.command.arg("all"),
        Some(series) => {
            let ids = || series.iter().map(|&id| ShortId::from(id));
            let packed: Vec<u8> = ids().flat_map(|id| id.0).collect();
            request
                .command
                .arg("some")
                .arg(packed)
                .arg(ids().map(ShortId::name).collect::<Vec<_>>())
        }
    };
    request
}
