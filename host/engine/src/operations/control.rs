// SPDX-License-Identifier: BSD-3-Clause
//! One namespace's records on the control backend.
//!
//! | Partition | Key | Holds |
//! | --- | --- | --- |
//! | `control/NAMESPACE` | `last` | Nothing. Its revision is the id of the last audit entry |
//! | | `entry/ID` | An audit entry |
//! | | `features` | The current version. It changes in one commit with its audit entry |
//! | | `copied/WAY` | The last export of a series that was seeded from one backend into another |
//! | `sets/NAMESPACE` | `VERSION/LABEL/CHUNK` | A set of features as JSON, each chunk sealed |
//! | `series/NAMESPACE` | `NAME/SERIES/BACKEND` | The last version that had this series there |

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, SetOnce};
use tokio::time::Instant;
use velocity_features::Backends;
use velocity_sandbox::contract::records::{
    Action, Commit, Condition, Item, Lookup, MAX_PAGE_ITEMS, Span, Write,
};

use super::OperationError;
use crate::backend::{Decision, Pool, Store};
use crate::failure::{Failure, FailureCode, Miss};
use crate::hashing::Secret;
use crate::sealing::Sealer;

/// How long one step waits for the control backend.
const PATIENCE: Duration = Duration::from_secs(15);

/// Where a namespace's features come from while its engine runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// The program that embeds the engine, through
    /// [`replace_features`](crate::Namespace::replace_features). Nothing is recorded.
    #[default]
    Program,
    /// A file, which is watched.
    File(PathBuf),
    /// The control backend, through [`publish_features`](crate::Namespace::publish_features) on
    /// any replica. The features that the engine starts with apply only if it has none.
    Control,
}

/// What a namespace needs for its operations.
pub(crate) struct Control {
    pub(super) origin: Origin,
    records: Option<Records>,
    /// Those that do not count too, so that features are checked as they were at the start.
    pools: Vec<Arc<Pool>>,
    /// Keeps this replica's changes of features in the order in which they were recorded.
    pub(super) changing: Mutex<()>,
    /// Set once the control backend has been asked about the features, whatever came of it.
    pub(super) consulted: SetOnce<()>,
    /// Why the last try to load features failed, if it did.
    pub(super) complaint: parking_lot::Mutex<Option<String>>,
}

impl Control {
    pub(crate) fn new(
        namespace: &str,
        secret: &Secret,
        origin: Origin,
        store: Option<Store>,
        pools: Vec<Arc<Pool>>,
    ) -> Self {
        let records = store.map(|store| Records {
            store,
            namespace: namespace.into(),
            sealer: secret.sealer(namespace),
            appending: Arc::default(),
        });
        Self {
            origin,
            records,
            pools,
            changing: Mutex::default(),
            consulted: SetOnce::new(),
            complaint: None.into(),
        }
    }

    /// The backend from which the features must be read before anything is counted, if any.
    pub(crate) fn features_backend(&self) -> Option<&str> {
        let records = self.records.as_ref().filter(|_| self.origin == Origin::Control)?;
        Some(records.store.name())
    }

    pub(super) fn records(&self) -> Result<&Records, OperationError> {
        self.records.as_ref().ok_or(OperationError::NoControl)
    }

    pub(super) fn backends(&self) -> Backends {
        self.pools.iter().map(|pool| (pool.name().to_owned(), pool.capabilities())).collect()
    }
}

#[derive(Clone, Copy)]
pub(super) enum Partition {
    Control,
    Sets,
    Series,
}

#[derive(Clone)]
pub(super) struct Records {
    store: Store,
    namespace: Arc<str>,
    pub(super) sealer: Sealer,
    /// Spares this replica's own audit entries a race for the next id.
    pub(super) appending: Arc<Mutex<()>>,
}

impl Records {
    pub(super) fn deadline() -> Instant {
        Instant::now() + PATIENCE
    }

    /// An item of the control partition, and the store's time.
    pub(super) async fn get(
        &self,
        key: &str,
        deadline: Instant,
    ) -> Result<(Option<Item>, i64), Failure> {
        let lookup = Lookup { partition: self.name(Partition::Control), keys: vec![key.into()] };
        let mut found = self.store.get(lookup, deadline).await?;
        Ok((found.items.pop(), found.now))
    }

    /// Tells whether the conditions held.
    pub(super) async fn commit(
        &self,
        partition: Partition,
        writes: Vec<Write>,
        deadline: Instant,
    ) -> Result<bool, Miss> {
        let commit = Commit { partition: self.name(partition), writes, before: None };
        Ok(self.store.commit(commit, deadline).await? == Decision::Committed)
    }

    /// All the items whose keys begin with `folder` and a slash, in ascending order.
    pub(super) fn span(&self, partition: Partition, folder: &str) -> Span {
        Span {
            partition: self.name(partition),
            above: Some(format!("{folder}/")),
            // The character after the slash.
            below: Some(format!("{folder}0")),
            descending: false,
            limit: MAX_PAGE_ITEMS,
        }
    }

    pub(super) async fn page(&self, span: Span) -> Result<(Vec<Item>, Option<String>), Failure> {
        self.store.scan(span).await.map(|page| (page.items, page.resume))
    }

    pub(super) async fn list(
        &self,
        partition: Partition,
        folder: &str,
    ) -> Result<Vec<Item>, Failure> {
        let (mut all, mut span) = (Vec::new(), self.span(partition, folder));
        while span.above.is_some() {
            let (items, resume) = self.page(span.clone()).await?;
            all.extend(items);
            span.above = resume;
        }
        Ok(all)
    }

    pub(super) fn decode<T: DeserializeOwned>(&self, item: &Item) -> Result<T, Failure> {
        serde_json::from_slice(&item.value).map_err(|_| self.damaged(&item.key))
    }

    pub(super) fn damaged(&self, key: &str) -> Failure {
        let predicate = format_args!("holds a damaged record '{key}' of '{}'", self.namespace);
        Failure::new(FailureCode::Unavailable, self.store.name(), predicate)
    }

    fn name(&self, partition: Partition) -> String {
        let kind = match partition {
            Partition::Control => "control",
            Partition::Sets => "sets",
            Partition::Series => "series",
        };
        format!("{kind}/{}", self.namespace)
    }
}

pub(super) fn put(
    key: impl Into<String>,
    value: Vec<u8>,
    revision: u64,
    expect: Condition,
) -> Write {
    Write {
        expect,
        action: Action::Put(Item { key: key.into(), value, revision, expires_at: None }),
    }
}

/// The condition that a key still has the revision, or the absence, that was read.
pub(super) fn unchanged(revision: Option<u64>) -> Condition {
    revision.map_or(Condition::Absent, Condition::Revision)
}
