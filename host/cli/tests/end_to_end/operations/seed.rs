// SPDX-License-Identifier: BSD-3-Clause
//! Seeding buckets, and declaring history complete.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{lines, payment};
use crate::harness::Setup;

const LONG_AGO: &str = "completeSince=2020-01-01T01:00:00+01:00";

fn ago(minutes: i64) -> String {
    (Timestamp::now() - SignedDuration::from_mins(minutes)).to_string()
}

/// Where a day began in Berlin.
fn midnight(days_ago: i64) -> String {
    let today = Timestamp::now().in_tz("Europe/Berlin").unwrap();
    (today - jiff::Span::new().days(days_ago)).start_of_day().unwrap().timestamp().to_string()
}

fn bucket(feature: &str, start: &str, rest: Value) -> Value {
    let mut line = json!({"feature": feature, "subject": "card:1", "start": start});
    line.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    line
}

#[test]
fn seeded_buckets_add_to_recorded_ones_are_flagged_and_do_not_double() {
    Setup::on_each_backend(|setup| {
        let server = setup.start();
        let mut admin = server.admin();
        admin.record(&payment("1", "a", 5));
        let (recently, shop) = (ago(5), json!({"merchant": "shop"}));
        let seed = |sum: &str| {
            lines([
                bucket("card.sum", &recently, json!({"value": sum})),
                bucket("card.ips", &recently, json!({"members": ["a", "b", 7]})),
                bucket("ip.count", &recently, json!({"subject": "ip:a", "value": 10})),
                bucket("card.declines", &midnight(3), json!({"value": 20, "dimensions": shop})),
                bucket("card.declines", &midnight(400), json!({"value": 9, "dimensions": shop})),
            ])
        };
        for (sum, total) in [("100", 105), ("100", 105), ("-7", -2)] {
            let seeded = admin.upload("seed", seed(sum));
            assert_eq!(seeded.tally(["accepted", "expired", "rejected"]), [5, 1, 0]);
            let asked = admin.post("/v1/acme/query", &payment("1", "a", 0));
            assert_eq!(
                ["card.sum", "card.ips", "ip.count"].map(|name| asked.value(name)),
                [total, 3, 11]
            );
            let declines = asked.window("card.declines", "30d");
            assert_eq!([&declines["value"], &declines["seeded"]], [&json!("21"), &json!(true)]);
            assert_eq!(declines["partial"], true);
            assert_eq!(asked.window("card.count", "1h")["seeded"], Value::Null);
        }
    });
}

#[test]
fn each_bad_line_is_rejected_at_its_position() {
    let server = Setup::memory().start();
    let (recently, shop) = (ago(5), json!({"merchant": "shop"}));
    let one = || json!({"value": 1});
    let cases = [
        (bucket("card.declines", &recently, json!({"value": 1, "dimensions": shop})), "start"),
        (bucket("card.declines", &midnight(1), one()), "dimensions"),
        (bucket("card.count", &ago(-5), one()), "start"),
        (bucket("card.count", "2027-01-01", one()), "start"),
        (bucket("card.count", &recently, json!({"value": -1})), "value"),
        (bucket("card.count", &recently, json!({"members": ["a"]})), "members"),
        (bucket("card.count", &recently, json!({"value": 1, "subject": "ip:a"})), "subject"),
        (bucket("card.count", &recently, json!({})), "value"),
        (bucket("card.sum", &recently, json!({"value": "1.50"})), "value"),
        (bucket("card.sum", &recently, json!({"value": "9".repeat(39)})), "value"),
        (bucket("card.sum", &recently, json!({"valeu": 1})), "valeu"),
        (bucket("card.ips", &recently, one()), "value"),
        (bucket("card.ips", &recently, json!({"members": [""]})), "members"),
        (bucket("card.summ", &recently, one()), "feature"),
    ];
    let large = "9".repeat(38);
    let good = bucket("card.sum", &recently, json!({"value": large}));
    let mut admin = server.admin();
    let seeded = admin.upload("seed", lines(cases.iter().map(|case| case.0.clone()).chain([good])));
    assert_eq!(seeded.rejects(), Vec::from_iter((1..).zip(cases.map(|case| case.1))));
    assert_eq!(admin.ask("card:1").window("card.sum", "1h")["value"], large);
}

#[test]
fn complete_since_clears_partial_only_where_history_was_given_whole() {
    Setup::on_each_backend(|setup| {
        let server = setup.start();
        let mut admin = server.admin();
        let mut seed = |query: &str, buckets: &[Value]| {
            let seeded = admin.upload(&format!("seed?{query}"), lines(buckets.to_vec()));
            assert_eq!(seeded.status, 200, "{}", seeded.text);
            let asked = admin.ask("card:1");
            let windows = [
                ("card.sum", "1h"),
                ("card.ips", "1h"),
                ("card.count", "1h"),
                ("card.count", "1d"),
            ];
            windows.map(|(feature, window)| asked.window(feature, window)["partial"] == false)
        };
        let line = |feature, value| bucket(feature, &ago(5), json!({"value": value}));
        assert_eq!(seed(LONG_AGO, &[line("card.sum", 1), line("card.summ", 1)]), [false; 4]);
        let one_is_bad = [line("card.sum", 1), line("card.count", 1), line("card.count", -1)];
        assert_eq!(seed(LONG_AGO, &one_is_bad), [true, false, false, false]);
        let named = format!("completeSince={}&features=card.count", ago(120));
        assert_eq!(seed(&named, &[]), [true, false, true, false]);
        assert_eq!(seed(LONG_AGO, &[]), [true; 4]);

        for query in [format!("completeSince={}", ago(-5)), "backend=cold".into()] {
            assert_eq!(admin.upload(&format!("seed?{query}"), "").problem(), (400, "VALIDATION"));
        }
    });
}
