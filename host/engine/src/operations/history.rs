// SPDX-License-Identifier: BSD-3-Clause
//! Every version of a namespace's features, and which one is current.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use velocity_features::{Feature, FeatureSet};
use velocity_sandbox::contract::records::{Condition, Item, MAX_KEYS, MAX_VALUE_BYTES};

use super::audit::{Action, AuditEntry, AuditOutcome};
use super::control::{Partition, Records, put, unchanged};
use super::{OperationError, to_json};
use crate::failure::{Failure, Miss};
use crate::sealing::Sealer;

const HEAD: &str = "features";
/// Backends go on feeding a window that is gone for its span and this much more.
const RETIREMENT_GRACE_MS: i64 = 60_000;

/// The current version, with what erasure needs to know of the earlier ones.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Head {
    pub(super) version: String,
    /// The version's [`hash_span_ms`].
    span_ms: i64,
    /// The longest such span among earlier versions, and when the last of their data expires.
    retired_span_ms: i64,
    retired_until_ms: i64,
    #[serde(skip)]
    revision: u64,
}

/// The head, if there is one yet, at a time of the store's.
pub(super) struct Present {
    pub(super) head: Option<Head>,
    pub(super) now_ms: i64,
}

/// Where one definition of a feature kept its data.
pub(super) struct PastSeries {
    pub(super) id: [u8; 16],
    pub(super) backend: String,
    /// The last version in which it did.
    pub(super) version: String,
}

/// How long the set's features keep the hash of a dimension value under another subject.
fn hash_span_ms(set: &FeatureSet) -> i64 {
    let keeps_hashes = |feature: &&Feature| feature.dimension.is_some() || !feature.per.is_empty();
    set.features().iter().filter(keeps_hashes).map(Feature::span_ms).max().unwrap_or(0)
}

impl Present {
    pub(super) fn version(&self) -> Option<&str> {
        self.head.as_ref().map(|head| head.version.as_str())
    }

    /// By when the hashes of dimension values that are stored now will have expired, under this
    /// replica's features or any that were recorded. `None` if no feature keeps any.
    pub(super) fn hashes_expire_by(&self, own: &FeatureSet) -> Option<i64> {
        let recorded = self.head.as_ref().map_or(0, |head| {
            head.span_ms.max(head.retired_span_ms.min(head.retired_until_ms - self.now_ms))
        });
        let span_ms = hash_span_ms(own).max(recorded);
        (span_ms > 0).then_some(self.now_ms + span_ms)
    }

    fn successor(&self, set: &FeatureSet) -> Head {
        let (version, span_ms) = (set.version().to_owned(), hash_span_ms(set));
        let mut next =
            Head { version, span_ms, retired_span_ms: 0, retired_until_ms: 0, revision: 0 };
        let Some(head) = &self.head else { return next };
        if head.retired_until_ms > self.now_ms {
            (next.retired_span_ms, next.retired_until_ms) =
                (head.retired_span_ms, head.retired_until_ms);
        }
        if head.span_ms > span_ms {
            let until_ms = self.now_ms + 2 * head.span_ms + RETIREMENT_GRACE_MS;
            next.retired_span_ms = next.retired_span_ms.max(head.span_ms);
            next.retired_until_ms = next.retired_until_ms.max(until_ms);
        }
        next
    }
}

impl Records {
    pub(super) async fn present(&self) -> Result<Present, Failure> {
        let (item, now_ms) = self.get(HEAD, Self::deadline()).await?;
        let decode =
            |item: Item| self.decode(&item).map(|head| Head { revision: item.revision, ..head });
        Ok(Present { head: item.map(decode).transpose()?, now_ms })
    }

    /// Makes `set` the current version and audits that, in one commit. Tells whether it did,
    /// which it does not if another replica has written since `present` was read.
    pub(super) async fn advance(
        &self,
        present: &Present,
        set: &FeatureSet,
        key: Option<&str>,
    ) -> Result<bool, Miss> {
        self.keep(set, present.now_ms).await.map_err(Miss::Failed)?;
        let details = json!({"version": set.version(), "previous": present.version()});
        let mut entry = AuditEntry::new(Action::Features, key, details);
        entry.outcome = AuditOutcome::Succeeded;
        let expect = unchanged(present.head.as_ref().map(|head| head.revision));
        let head = |id| Some(put(HEAD, to_json(&present.successor(set)), id, expect));
        self.append(&mut entry, head, Self::deadline()).await
    }

    /// Stores a copy of the set, sealed, since a `where` holds dimension values.
    ///
    /// Copies in another order, or under another secret, share the version. The label keeps their
    /// chunks apart.
    pub(super) async fn keep(&self, set: &FeatureSet, now_ms: i64) -> Result<(), Failure> {
        let (version, text, revision) = (set.version(), to_json(set), now_ms as u64);
        let label = self.sealer.label(&text);
        for (index, chunk) in text.chunks(MAX_VALUE_BYTES - Sealer::OVERHEAD_BYTES).enumerate() {
            let key = format!("{version}/{label}/{index:04}");
            let write = put(&key, self.sealer.seal(&key, chunk), revision, Condition::Any);
            self.commit(Partition::Sets, vec![write], Self::deadline()).await?;
        }
        for features in set.features().chunks(MAX_KEYS) {
            let write = |feature: &Feature| {
                let (name, id) = (short_hash(&feature.name), hex::encode(feature.series_id));
                let key = format!("{name}/{id}/{}", feature.backend);
                put(key, to_json(&version), revision, Condition::Any)
            };
            let writes = features.iter().map(write).collect();
            self.commit(Partition::Series, writes, Self::deadline()).await?;
        }
        Ok(())
    }

    /// A version as a feature file, which this replica's backends need not be able to serve.
    pub(super) async fn recall(&self, version: &str) -> Result<Option<Value>, OperationError> {
        if version.len() > 64 || !version.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(None);
        }
        let chunks = self.list(Partition::Sets, version).await?;
        let is_same_copy =
            |one: &Item, next: &Item| one.key.split('/').nth(1) == next.key.split('/').nth(1);
        let open = |copy: &[Item]| -> Option<Vec<_>> {
            copy.iter().map(|chunk| self.sealer.open(&chunk.key, &chunk.value)).collect()
        };
        let mut opened = chunks.chunk_by(is_same_copy).filter_map(open).peekable();
        if !chunks.is_empty() && opened.peek().is_none() {
            return Err(OperationError::OtherSecret(version.to_owned()));
        }
        // A copy whose writer stopped halfway does not parse.
        Ok(opened.find_map(|copy| serde_json::from_slice(&copy.concat()).ok()))
    }

    /// Each series that a feature of this name has had, on each of its backends.
    pub(super) async fn past_series(&self, name: &str) -> Result<Vec<PastSeries>, Failure> {
        let read = |item: &Item| {
            let (id, backend) = item.key.split_once('/')?.1.split_once('/')?;
            Some(PastSeries {
                id: hex::decode(id).ok()?.try_into().ok()?,
                backend: backend.to_owned(),
                version: self.decode(item).ok()?,
            })
        };
        let items = self.list(Partition::Series, &short_hash(name)).await?;
        items.iter().map(|item| read(item).ok_or_else(|| self.damaged(&item.key))).collect()
    }
}

fn short_hash(name: &str) -> String {
    hex::encode(&blake3::hash(name.as_bytes()).as_bytes()[..16])
}
