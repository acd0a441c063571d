// SPDX-License-Identifier: BSD-3-Clause
//! A namespace's features, as one version.

use std::collections::BTreeMap;

use serde::Serialize;
use velocity_document::{Mistakes, Source};
use velocity_sandbox::Capabilities;

use crate::feature::Feature;
use crate::length::Length;
use crate::{identity, parse};

/// The backends that features may name, with what each declares.
pub type Backends = BTreeMap<String, Capabilities>;

/// Valid features with different names. It serializes as a feature file, which parses back to an
/// equal set. The default set has no features.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FeatureSet {
    features: Vec<Feature>,
    #[serde(skip)]
    version: String,
}

impl FeatureSet {
    /// Reads a feature file in YAML or JSON, and checks each feature against its backend.
    ///
    /// # Errors
    /// Every mistake in the file, each with its place.
    pub fn parse(source: &Source, backends: &Backends) -> Result<Self, Mistakes> {
        Self::parse_within(source, backends, None)
    }

    /// Like [`parse`](Self::parse), for a namespace that may allow only windows of some lengths.
    ///
    /// # Errors
    /// As for [`parse`](Self::parse).
    pub fn parse_within(
        source: &Source,
        backends: &Backends,
        allowed_windows: Option<&[Length]>,
    ) -> Result<Self, Mistakes> {
        let known = backends.iter().map(|(name, declared)| (name.as_str(), Some(declared)));
        source.read(|root| parse::features(&root, &known.collect(), allowed_windows)).map(Self::new)
    }

    /// The mistakes that can be found while some backends, given as `None`, have not opened.
    pub fn check(source: &Source, backends: &BTreeMap<&str, Option<&Capabilities>>) -> Mistakes {
        source.read_partly(None, |root| parse::features(&root, backends, None)).1
    }

    fn new(features: Vec<Feature>) -> Self {
        Self { version: identity::version(&features), features }
    }

    /// The features, in the file's order.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// 12 hex characters that are equal wherever the definitions are, however a file lays them out.
    pub fn version(&self) -> &str {
        &self.version
    }
}

impl Default for FeatureSet {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}
