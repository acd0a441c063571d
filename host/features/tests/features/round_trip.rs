// SPDX-License-Identifier: BSD-3-Clause
use proptest::prelude::*;
use serde_json::json;
use velocity_features::{FeatureSet, Source};

use crate::{backends, feature, file_with, parse, seeded};

fn assert_parses_back(set: &FeatureSet) {
    for text in [serde_json::to_string(set).unwrap(), serde_saphyr::to_string(set).unwrap()] {
        assert_eq!(parse(&text).as_ref(), Ok(set), "{text}");
    }
}

#[test]
fn a_set_serializes_in_the_shape_of_its_file() {
    let file = json!({"features": [{
        "name": "card.ips", "subject": "card", "from": "pan", "per": ["merchant"],
        "where": {"code": ["007", "NO", "null", "~"], "<<": ["x"]}, "aggregation": "distinct",
        "dimension": "ip", "windowType": "tumbling", "windows": ["P30D", "1w"], "bucket": "1d",
        "timezone": "Europe/Berlin", "distinctThreshold": 70_000, "backend": "full",
    }]});
    let set = parse(&file.to_string()).unwrap();
    assert_eq!(serde_json::to_value(&set).unwrap(), file);
    assert_parses_back(&set);
    assert_parses_back(&FeatureSet::default());
}

#[test]
fn the_only_backend_may_be_left_out() {
    let mut only = backends();
    only.retain(|name, _| name == "full");
    let set = FeatureSet::parse(&Source::new("f", file_with("backend: null")), &only).unwrap();
    assert_eq!(set.features(), [feature("backend: full")]);
}

#[test]
fn the_backend_gives_the_default_threshold_and_clamps_a_stated_one() {
    let limits = ["", "distinctThreshold: 5", "distinctThreshold: 99999999999"].map(|more| {
        let changes = format!("aggregation: distinct, dimension: ip, windowType: tumbling, {more}");
        feature(&changes).series(0).exact_limit
    });
    assert_eq!(limits, [10_000, 5, 50_000]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_names_and_values_parse_back(
        name in "[!-~é]{1,12}",
        values in prop::collection::btree_set(r"[\x00-~é😀\x{a0}\x{2028}\x{feff}]{1,12}|[ -~\n]{1,120}|[a \n]{1,120}", 1..4),
    ) {
        let file = json!({"features": [{
            "name": name, "subject": "card", "where": {&name: values},
            "aggregation": "count", "windows": ["1m"], "backend": "full",
        }]});
        let set = parse(&file.to_string()).unwrap();
        prop_assert_eq!(&set.features()[0].filter[&name], &values);
        assert_parses_back(&set);
    }
}
