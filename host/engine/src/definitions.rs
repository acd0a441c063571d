// SPDX-License-Identifier: BSD-3-Clause
//! One version of a namespace's features, compiled for matching.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use velocity_features::{Feature, FeatureSet};
use velocity_sandbox::contract;

use crate::backend::{Plan, Pool};
use crate::hashing::Hasher;
use crate::namespace::UnknownBackend;

/// An immutable snapshot. A request uses one from start to end, so no answer mixes versions.
pub(crate) struct Definitions {
    pub(crate) set: Arc<FeatureSet>,
    /// One for each feature, in the same order.
    pub(crate) routes: Vec<Route>,
    /// One for each backend, even where it is empty, so that removed features retire.
    pub(crate) plans: Vec<Arc<Plan>>,
    pub(crate) compiled_at: Timestamp,
    /// Whether the set only stands in until the control backend has given the real one.
    pub(crate) is_awaited: bool,
    by_name: HashMap<String, usize>,
    by_subject_type: HashMap<String, Vec<usize>>,
    /// The features with `from`, which an event of any type may match.
    derived: Vec<usize>,
}

/// Where a feature is stored, and which hashes it needs.
pub(crate) struct Route {
    pub(crate) backend: usize,
    pub(crate) series: u32,
    pub(crate) subject: Slot,
    pub(crate) per: Slot,
    pub(crate) member: Slot,
}

/// Features that hash the same thing share a slot, so that an event hashes it once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot(usize);

#[derive(PartialEq, Eq, Hash)]
enum Hashed<'a> {
    Subject(&'a str, &'a Option<String>),
    Per(&'a [String]),
    Member(&'a Option<String>),
}

impl Definitions {
    pub(crate) fn compile(
        namespace: &str,
        set: Arc<FeatureSet>,
        pools: &[Arc<Pool>],
        hasher: &Hasher,
        now: Timestamp,
    ) -> Result<Self, UnknownBackend> {
        let features = set.features();
        let mut series = vec![Vec::new(); pools.len()];
        let mut slots = HashMap::default();
        let mut slot = |hashed| {
            let next = Slot(slots.len());
            *slots.entry(hashed).or_insert(next)
        };
        let mut routes = Vec::with_capacity(features.len());
        for feature in features {
            let backend = pools.iter().position(|pool| pool.name() == feature.backend);
            let backend = backend.ok_or_else(|| UnknownBackend::of(feature))?;
            routes.push(Route {
                backend,
                series: series[backend].len() as u32,
                subject: slot(Hashed::Subject(&feature.subject, &feature.from)),
                per: slot(Hashed::Per(&feature.per)),
                member: slot(Hashed::Member(&feature.dimension)),
            });
            series[backend].push(feature.series(now.as_millisecond()));
        }
        let plans = series.into_iter().zip(pools).map(|(series, pool)| {
            let fingerprint = hasher.fingerprint();
            pool.new_plan(contract::Plan { namespace: namespace.to_owned(), fingerprint, series })
        });

        let derived: Vec<_> =
            (0..features.len()).filter(|&at| features[at].from.is_some()).collect();
        Ok(Self {
            routes,
            plans: plans.collect(),
            compiled_at: now,
            is_awaited: false,
            by_name: features.iter().map(|feature| feature.name.clone()).zip(0..).collect(),
            by_subject_type: index_by_subject_type(features, &derived),
            derived,
            set,
        })
    }

    pub(crate) fn feature(&self, index: usize) -> &Feature {
        &self.set.features()[index]
    }

    pub(crate) fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The features that an event of this type may match, in the file's order.
    pub(crate) fn candidates(&self, subject_type: &str) -> &[usize] {
        self.by_subject_type.get(subject_type).unwrap_or(&self.derived)
    }
}

fn index_by_subject_type(features: &[Feature], derived: &[usize]) -> HashMap<String, Vec<usize>> {
    let mut index = HashMap::<String, Vec<usize>>::default();
    for (at, feature) in features.iter().enumerate().filter(|(_, feature)| feature.from.is_none()) {
        index.entry(feature.subject.clone()).or_insert_with(|| derived.to_vec()).push(at);
    }
    index.values_mut().for_each(|candidates| candidates.sort_unstable());
    index
}
