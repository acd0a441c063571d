// SPDX-License-Identifier: BSD-3-Clause
//! The hashes that name a series, a definition and a set of definitions.
//!
//! Stored data is found by its series id, so that encoding must never change.

use crate::feature::Feature;
use crate::keyword::Keyword;

const SHORT_HASH_BYTES: usize = 6;

/// Names what a feature counts.
pub(crate) fn series_id(feature: &Feature) -> [u8; 16] {
    let mut hash = Encoder::new("velocity series 1");
    hash.counted(feature);
    hash.finish()
}

/// Names all of a definition. A window's spelling is part of it, since replies show it.
pub(crate) fn definition(feature: &Feature) -> String {
    let mut hash = Encoder::new("velocity definition 1");
    hash.counted(feature);
    hash.sorted(feature.windows.iter().map(|window| &window.spelling));
    hash.sorted(feature.bucket.iter().map(|bucket| &bucket.spelling));
    hash.text(feature.timezone.name());
    hash.sorted(feature.distinct_threshold.map(|threshold| threshold.to_string()).iter());
    hash.text(&feature.backend);
    hex::encode(hash.finish::<SHORT_HASH_BYTES>())
}

/// Names a set of definitions, in any order.
pub(crate) fn version(features: &[Feature]) -> String {
    let mut hash = Encoder::new("velocity feature set 1");
    hash.sorted(features.iter().map(|feature| &feature.definition));
    hex::encode(hash.finish::<SHORT_HASH_BYTES>())
}

/// Puts a length before every text and list, so that no two definitions give the same bytes.
struct Encoder(blake3::Hasher);

impl Encoder {
    fn new(purpose: &str) -> Self {
        Self(blake3::Hasher::new_derive_key(purpose))
    }

    fn counted(&mut self, feature: &Feature) {
        self.text(&feature.name);
        self.text(&feature.subject);
        self.sorted(feature.from.iter());
        self.sorted(feature.per.iter());
        self.length(feature.filter.len());
        for (dimension, values) in &feature.filter {
            self.text(dimension);
            self.sorted(values.iter());
        }
        self.text(feature.aggregation.keyword());
        self.sorted(feature.dimension.iter());
        self.text(feature.window_type.keyword());
    }

    fn sorted<'a>(&mut self, texts: impl Iterator<Item = &'a String>) {
        let mut texts: Vec<_> = texts.collect();
        texts.sort_unstable();
        self.length(texts.len());
        for text in texts {
            self.text(text);
        }
    }

    fn text(&mut self, text: &str) {
        self.length(text.len());
        self.0.update(text.as_bytes());
    }

    fn length(&mut self, length: usize) {
        self.0.update(&(length as u64).to_le_bytes());
    }

    fn finish<const BYTES: usize>(&self) -> [u8; BYTES] {
        let mut bytes = [0; BYTES];
        self.0.finalize_xof().fill(&mut bytes);
        bytes
    }
}
