// SPDX-License-Identifier: BSD-3-Clause
use velocity_features::{FeatureSet, Source};

use crate::{file_with, parse};

#[track_caller]
fn assert_only_mistake(file: &str, expected: &str) {
    let message = parse(file).unwrap_err();
    assert!(message.contains(expected) && message.lines().count() == 1, "{file}\n{message}");
}

#[test]
fn each_bad_field_gives_one_mistake_that_says_why() {
    for (changes, expected) in [
        ("name: ''", "name: a name has 1 to 128 bytes"),
        ("name: 'a '", "remove the outer spaces"),
        ("subject: 'card:1'", "a subject type has no colon"),
        ("subject: null", "the field 'subject' is missing"),
        ("window: [1m]", "unknown field 'window'; the nearest valid name is 'windows'"),
        ("aggregation: avg", "expected one of count, sum, distinct, found 'avg'"),
        ("aggregation: distinct", "a distinct feature needs 'dimension'"),
        ("dimension: ip", "only a distinct feature has a dimension"),
        ("per: []", "per: the list is empty"),
        ("per: [a, a]", "per[1]: 'a' is listed twice"),
        ("where: {}", "name a dimension"),
        ("where: {a: []}", "where.a: the list is empty"),
        ("where: {a: ''}", "would match no event"),
        (r#"where: {a: "\x7f"}"#, r"cannot hold the character '\u{7f}'"),
        ("where: {a: null}", "found null"),
        ("where: {a: x, a: y}", "the key 'a' is also on line 1"),
        ("windows: []", "windows: the list is empty"),
        ("windows: [60]", "'60' is not a valid length: write a number and a unit"),
        ("windows: [1m, PT60S]", "windows[1]: 'PT60S' is the same window as '1m'"),
        ("windows: [1mo]", "'1mo' cannot slide"),
        ("windows: [15ms]", "granularity of backend 'full', which is 10ms; use 20ms"),
        ("windows: [4001d]", "retention of backend 'full', which is 4000d"),
        ("bucket: 1h", "bucket: this is only for tumbling windows"),
        ("timezone: UTC", "timezone: this is only for tumbling windows"),
        ("distinctThreshold: 5", "only a distinct feature has a threshold"),
        ("aggregation: distinct, dimension: ip, distinctThreshold: 5", "a sketch cannot forget"),
        ("windowType: hopping, bucket: 1h", "expected one of sliding, tumbling"),
        ("backend: ful", "unknown backend 'ful'; the nearest valid name is 'full'"),
        ("backend: null", "there is a choice: full, small, twin"),
        ("backend: small", "does not support sliding count; set 'windowType: tumbling'"),
    ] {
        assert_only_mistake(&file_with(changes), expected);
    }
}

#[test]
fn each_bad_tumbling_window_gives_one_mistake_that_says_why() {
    for (changes, expected) in [
        ("bucket: 7h", "the bucket '7h' does not divide the window '1d'"),
        ("bucket: 2d", "does not divide"),
        ("windows: [1mo], bucket: 1d", "does not divide"),
        ("bucket: daily", "'daily' is not a valid length"),
        ("timezone: Europe/Berlinn", "such as 'Europe/Berlin'"),
        ("timezone: new york", "such as 'America/New_York'"),
        ("timezone: Etc/Unknown", "unknown time zone"),
        ("backend: small, windows: [1w]", "has no calendars"),
        ("backend: small, timezone: Asia/Tokyo", "has no calendars"),
        ("backend: small, windows: [90s]", "which is 1m; use 2m"),
        ("backend: small, bucket: 30m", "'1d' has 48 buckets, and backend 'small' allows 24"),
        ("backend: small, windows: [32d]", "retention"),
        ("backend: small, aggregation: sum", "tumbling sum; choose another backend"),
    ] {
        assert_only_mistake(&file_with(&format!("windowType: tumbling, {changes}")), expected);
    }
    assert!(parse(&file_with("windowType: tumbling, backend: small, bucket: 1h")).is_ok());
    assert!(parse(&file_with("windowType: tumbling, backend: small, windows: [31d]")).is_ok());
}

#[test]
fn a_half_written_file_is_not_an_empty_set() {
    assert_only_mistake("", "the document is empty");
    assert_only_mistake("features:\n", "expected a list");
    assert_only_mistake("feat", "begins with 'features:'");
    assert_only_mistake("{}", "the field 'features' is missing");
    assert_eq!(parse("features: []"), Ok(FeatureSet::default()));
}

#[test]
fn limits_hold_exactly() {
    let windows = |count| {
        let windows: Vec<_> = (1..=count).map(|seconds| format!("{seconds}s")).collect();
        file_with(&format!("windows: [{}]", windows.join(",")))
    };
    assert!(parse(&windows(32)).is_ok());
    assert_only_mistake(&windows(33), "33 windows are more than the limit of 32");

    let features = |count| {
        let rest = "subject: s, aggregation: count, windows: 1m, backend: full";
        let entries: String =
            (0..count).map(|name| format!("- {{name: {name}, {rest}}}\n")).collect();
        format!("features:\n{entries}")
    };
    assert!(parse(&features(2_000)).is_ok());
    assert_only_mistake(&features(2_001), "2001 features are more than the limit of 2000");
}

const FAULTY: &str = "\
features:
  - name: a
    subject: card
    aggregation: total
    windows: [1x, 1mo, 9999d]
    backend: full
  - {name: a, subject: card, aggregation: count, windows: [1m], backend: none}
";

#[test]
fn all_mistakes_come_at_once_with_their_places() {
    let message = parse(FAULTY).unwrap_err();
    let places: Vec<_> = message.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(places, ["f:4:18:", "f:5:15:", "f:5:19:", "f:5:24:", "f:7:12:", "f:7:74:"]);
    assert!(message.contains("features[1].name: the feature on line 2 is also named 'a'"));
}

#[test]
fn a_backend_that_has_not_opened_hides_only_its_own_limits() {
    let mistakes = FeatureSet::check(&Source::new("f", FAULTY), &[("full", None)].into());
    assert_eq!(mistakes.len(), 5);
    assert!(!mistakes.to_string().contains("retention"));
}

/// The first would be one window of 90 minutes, and the others would match no event.
#[test]
fn a_list_without_its_brackets_is_not_one_value() {
    let file = |lines: &str| {
        let usual = "{name: n, subject: card, aggregation: count, windows: 1d, backend: full}";
        format!("features:\n- <<: {usual}\n  {lines}\n")
    };
    for lines in ["windows: 1h, 30m", "per: merchant,ip", "where:\n    outcome: declined, blocked"]
    {
        assert_only_mistake(&file(lines), "a list needs brackets");
    }
    let set = parse(&file("where: {merchant: ['Acme, Inc.']}")).unwrap();
    assert!(set.features()[0].filter["merchant"].contains("Acme, Inc."));
}
