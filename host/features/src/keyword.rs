// SPDX-License-Identifier: BSD-3-Clause
//! The words that a feature file uses for aggregations and window types.

use serde::Serializer;
use velocity_document::Value;
use velocity_sandbox::WindowType;
use velocity_sandbox::contract::Aggregation;

pub(crate) trait Keyword: Copy + 'static {
    const ALL: &[Self];

    fn keyword(self) -> &'static str;

    fn read(value: &Value) -> Option<Self> {
        value.keyword(&Self::ALL.iter().map(|&each| (each.keyword(), each)).collect::<Vec<_>>())
    }
}

impl Keyword for Aggregation {
    const ALL: &[Self] = &[Self::Count, Self::Sum, Self::Distinct];

    fn keyword(self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Sum => "sum",
            Self::Distinct => "distinct",
        }
    }
}

impl Keyword for WindowType {
    const ALL: &[Self] = &[Self::Sliding, Self::Tumbling];

    fn keyword(self) -> &'static str {
        match self {
            Self::Sliding => "sliding",
            Self::Tumbling => "tumbling",
        }
    }
}

pub(crate) fn serialize<S: Serializer>(value: &impl Keyword, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(value.keyword())
}
