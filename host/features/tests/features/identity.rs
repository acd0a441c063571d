// SPDX-License-Identifier: BSD-3-Clause
use std::collections::HashSet;

use velocity_features::FeatureSet;

use crate::{feature, parse};

/// Stored data is found by these ids. If this test fails, every deployment would lose its counts.
#[test]
fn series_ids_never_change() {
    let everything = "from: pan, per: [merchant, country], where: {outcome: [declined, blocked]}, \
                      aggregation: distinct, dimension: ip, windowType: tumbling";
    let ids =
        ["", "aggregation: sum", everything].map(|changes| hex::encode(feature(changes).series_id));
    assert_eq!(
        ids,
        [
            "b0a78760bc8005ff5c2c5a9633eef602",
            "41b5bf187560c1fa37aeb1fc96abccf5",
            "89c285bb4ddc8085c52d6415e5548a9c"
        ]
    );
}

#[test]
fn counting_something_else_starts_another_series() {
    let changes = [
        "",
        "name: other",
        "subject: ip",
        "name: nc, subject: ard",
        "from: ip",
        "per: [ip]",
        "per: [ip, bin]",
        "where: {ip: a}",
        "where: {ip: [a, b]}",
        "where: {ip: ab}",
        "where: {ip: a, b: c}",
        "aggregation: sum",
        "aggregation: distinct, dimension: ip",
        "aggregation: distinct, dimension: bin",
        "windowType: tumbling",
    ];
    let ids: HashSet<_> = changes.iter().map(|changes| feature(changes).series_id).collect();
    assert_eq!(ids.len(), changes.len());
}

#[test]
fn other_changes_keep_the_series_but_show_in_the_definition() {
    let features = [
        "",
        "windows: [1d, 1h]",
        "windows: [24h]",
        "bucket: 1h",
        "timezone: Asia/Tokyo",
        "distinctThreshold: 5",
        "backend: twin",
    ]
    .map(|more| {
        feature(&format!("aggregation: distinct, dimension: ip, windowType: tumbling, {more}"))
    });
    assert!(features.iter().all(|feature| feature.series_id == features[0].series_id));
    let definitions: HashSet<_> = features.iter().map(|feature| &feature.definition).collect();
    assert_eq!(definitions.len(), features.len());
}

#[test]
fn the_version_ignores_layout_order_case_and_spelled_out_defaults() {
    let yaml = "
features:
  - {name: a, subject: card, aggregation: count, windows: [1m, 1h], backend: full}
  - name: b
    subject: card
    per: [x, y]
    where: {status: [404, 007], country: NO}
    aggregation: sum
    windowType: tumbling
    windows: [1d]
    backend: full";
    let json = r#"{"features": [
        {"backend": "full", "windows": "1d", "windowType": "TUMBLING", "aggregation": "Sum",
         "timezone": "etc/utc", "where": {"country": ["NO"], "status": ["007", 404]},
         "per": ["y", "x"], "subject": "card", "name": "b"},
        {"name": "a", "subject": "card", "aggregation": "count", "windows": ["1h", "1m"],
         "windowType": "sliding", "from": null, "backend": "full"}]}"#;
    let version = |file: &str| parse(file).unwrap().version().to_owned();
    assert_eq!(version(yaml), version(json));
    assert_eq!(hex::decode(version(yaml)).unwrap().len(), 6);
    assert_ne!(version(yaml), version(&yaml.replace("007", "7")));
    assert_eq!(version("features: []"), FeatureSet::default().version());
}
