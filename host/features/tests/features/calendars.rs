// SPDX-License-Identifier: BSD-3-Clause
use jiff::Timestamp;
use jiff::tz::TimeZoneDatabase;
use proptest::prelude::*;
use velocity_sandbox::contract::{Calendar, Grid, Tumbling, Window};

use crate::{DAY_MS, feature, seeded};

fn ms(time: &str) -> i64 {
    time.parse::<Timestamp>().unwrap().as_millisecond()
}

fn tumbling(changes: &str, now_ms: i64) -> Tumbling {
    match feature(&format!("windowType: tumbling, {changes}")).series(now_ms).windows.remove(0) {
        Window::Tumbling(tumbling) => tumbling,
        Window::Sliding(_) => panic!("{changes} slides"),
    }
}

fn calendar(changes: &str, now_ms: i64) -> Calendar {
    match tumbling(changes, now_ms).grid {
        Grid::Calendar(calendar) => calendar,
        Grid::Fixed(_) => panic!("{changes} has a fixed grid"),
    }
}

#[track_caller]
fn assert_bucket(changes: &str, [start, end]: [&str; 2]) {
    let starts = calendar(changes, ms(start)).starts;
    assert!(starts.windows(2).any(|bucket| bucket == [ms(start), ms(end)]), "{starts:?}");
}

#[test]
fn sliding_windows_keep_the_order_of_the_file() {
    let windows = feature("windows: [1w, 500ms]").series(0).windows;
    assert_eq!(windows, [Window::Sliding(604_800_000), Window::Sliding(500)]);
}

#[test]
fn utc_days_and_parts_of_days_need_no_calendar() {
    for (changes, bucket_ms, buckets) in [
        ("windows: [90s]", 90_000, 1),
        ("windows: [3d]", 3 * DAY_MS, 1),
        ("windows: [1w], bucket: 1d, timezone: Etc/UTC", DAY_MS, 7),
        ("windows: [1d], bucket: 1h, timezone: Asia/Kolkata", 3_600_000, 24),
    ] {
        let expected = Tumbling { grid: Grid::Fixed(bucket_ms as u64), buckets };
        assert_eq!(tumbling(changes, 0), expected, "{changes}");
    }
}

#[test]
fn weeks_months_quarters_and_years_begin_where_people_expect() {
    assert_bucket("windows: [1w]", ["2026-12-28T00:00Z", "2027-01-04T00:00Z"]);
    assert_bucket("windows: [2w]", ["1970-01-05T00:00Z", "1970-01-19T00:00Z"]);
    assert_bucket("windows: [1mo]", ["2028-02-01T00:00Z", "2028-03-01T00:00Z"]);
    assert_bucket("windows: [3mo]", ["2027-04-01T00:00Z", "2027-07-01T00:00Z"]);
    assert_bucket(
        "windows: [1y], timezone: Asia/Tokyo",
        ["2027-01-01T00:00+09", "2028-01-01T00:00+09"],
    );
}

#[test]
fn days_follow_the_clocks_of_their_zone() {
    for (zone, day) in [
        // 23 hours, then 25, then 23 and a half.
        ("Europe/Berlin", ["2026-03-29T00:00+01", "2026-03-30T00:00+02"]),
        ("Europe/Berlin", ["2026-10-25T00:00+02", "2026-10-26T00:00+01"]),
        ("Australia/Lord_Howe", ["2025-10-05T00:00+10:30", "2025-10-06T00:00+11"]),
        // Midnight is skipped, then comes twice.
        ("America/Sao_Paulo", ["2018-11-04T01:00-02", "2018-11-05T00:00-02"]),
        ("America/Havana", ["2024-11-03T00:00-04", "2024-11-04T00:00-05"]),
        // 30 December is skipped.
        ("Pacific/Apia", ["2011-12-29T00:00-10", "2011-12-31T00:00+14"]),
        ("Pacific/Apia", ["2011-12-31T00:00+14", "2012-01-01T00:00+14"]),
    ] {
        assert_bucket(&format!("timezone: {zone}"), day);
    }
}

#[test]
fn a_calendar_is_named_by_its_boundaries_alone() {
    let name = |changes| calendar(changes, 0).name;
    assert_eq!(name("windows: [30d], bucket: 24h, timezone: europe/berlin"), "1d@Europe/Berlin");
    assert_eq!(name("windows: [P1W]"), "7d@UTC");
    assert_eq!(name("windows: [1y], bucket: 3mo"), "3mo@UTC");
}

fn zones() -> impl Strategy<Value = String> {
    let all =
        TimeZoneDatabase::bundled().available().map(|name| name.to_string()).collect::<Vec<_>>();
    prop::sample::select(all)
        .prop_filter("UTC days are fixed", |zone| zone.contains('/') && !zone.starts_with("Etc/"))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn calendars_cover_their_window_and_agree_between_replicas(
        zone in zones(),
        unit in "d|w|mo",
        size in 1..6_usize,
        buckets in 1..20_usize,
        now_ms in 0..40_000 * DAY_MS,
        later_ms in 0..35 * DAY_MS,
    ) {
        let changes = format!("windows: [{}{unit}], bucket: {size}{unit}, timezone: {zone}", size * buckets);
        let (ours, theirs) = (calendar(&changes, now_ms), calendar(&changes, now_ms + later_ms));
        prop_assert!(ours.starts.is_sorted_by(|a, b| a < b));
        prop_assert!(ours.starts[buckets] <= now_ms - 3 * DAY_MS);
        prop_assert!(*ours.starts.last().unwrap() > now_ms + 35 * DAY_MS);

        prop_assert_eq!(&ours.name, &theirs.name);
        let shared = ours.starts.iter().position(|start| *start == theirs.starts[0]).unwrap();
        prop_assert!(theirs.starts.starts_with(&ours.starts[shared..]));
    }
}
