// SPDX-License-Identifier: BSD-3-Clause
//! The parts of an answer that depend only on the definitions, rendered once for each version.

use std::sync::Arc;

use arc_swap::{ArcSwap, Guard};
use velocity_features::{Feature, FeatureSet, WindowType};

use super::Json;

/// One namespace's fragments, for the version that was last asked for.
pub(crate) struct FragmentCache(ArcSwap<Fragments>);

impl FragmentCache {
    pub(crate) fn new(set: Arc<FeatureSet>) -> Self {
        Self(ArcSwap::from_pointee(Fragments::new(set)))
    }

    pub(super) fn get(&self, set: &Arc<FeatureSet>) -> Guard<Arc<Fragments>> {
        let kept = self.0.load();
        if Arc::ptr_eq(&kept.set, set) {
            return kept;
        }
        let fresh = Arc::new(Fragments::new(set.clone()));
        self.0.store(fresh.clone());
        Guard::from_inner(fresh)
    }
}

pub(super) struct Fragments {
    set: Arc<FeatureSet>,
    /// `"version":"9f2c41d07a3e","features":{`
    pub(super) opening: Json,
    pub(super) features: Vec<FeatureFragments>,
}

pub(super) struct FeatureFragments {
    /// `"card.count":{`
    pub(super) opening: Json,
    /// `"definition":"a41be2c90d17","windowType":"SLIDING"`
    pub(super) definition: Json,
    /// `"1m":{`
    pub(super) windows: Vec<Json>,
}

impl Fragments {
    #[cold]
    fn new(set: Arc<FeatureSet>) -> Self {
        let mut opening = Json::default();
        opening.raw(r#""version":"#).string(set.version()).raw(r#","features":{"#);
        Self { opening, features: set.features().iter().map(FeatureFragments::new).collect(), set }
    }
}

impl FeatureFragments {
    fn new(feature: &Feature) -> Self {
        let mut definition = Json::default();
        definition.raw(r#""definition":"#).string(&feature.definition);
        definition.raw(match feature.window_type {
            WindowType::Sliding => r#","windowType":"SLIDING""#,
            WindowType::Tumbling => r#","windowType":"TUMBLING""#,
        });
        let windows = feature.windows.iter().map(|window| opening(&window.spelling)).collect();
        Self { opening: opening(&feature.name), definition, windows }
    }
}

fn opening(name: &str) -> Json {
    let mut json = Json::default();
    json.string(name).raw(":{");
    json
}
