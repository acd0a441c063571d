// SPDX-License-Identifier: BSD-3-Clause
use super::*;

const SERIES: Hash = Hash { high: 1, low: 2 };
const SECRET: Hash = Hash { high: 3, low: 4 };
const MINUTE: Window = Window::Sliding(60_000);
const HOUR: Window = Window::Sliding(3_600_000);

fn plan(windows: &[Window]) -> Plan {
    let aggregation = Aggregation::Count;
    let series = Series { id: SERIES, aggregation, windows: windows.to_vec(), exact_limit: 0 };
    Plan { serial: 0, namespace: "acme".into(), fingerprint: SECRET, series: vec![series] }
}

fn activated(windows: &[Window], now: Instant) -> Catalog {
    let mut catalog = Catalog::new(SECRET);
    assert_eq!(catalog.activate(&plan(windows), now), Ok(true));
    catalog
}

#[test]
fn activating_again_changes_nothing() {
    let mut catalog = activated(&[MINUTE], 10);
    assert_eq!(catalog.activate(&plan(&[MINUTE]), 20), Ok(false));
    assert_eq!(catalog.complete_since(SERIES, &MINUTE), Some(10));
}

#[test]
fn a_retired_window_is_fed_for_a_span_and_starts_afresh_when_it_returns() {
    let mut catalog = activated(&[MINUTE, HOUR], 10);
    catalog.activate(&plan(&[MINUTE]), 20).unwrap();
    assert_eq!(catalog.complete_since(SERIES, &HOUR), None);
    assert_eq!(catalog.get(SERIES).unwrap().tracks()[0].span_ms, 3_600_000);

    let mut returned = catalog.clone();
    returned.activate(&plan(&[MINUTE, HOUR]), 30).unwrap();
    assert_eq!(returned.complete_since(SERIES, &HOUR), Some(30));
    assert_eq!(returned.complete_since(SERIES, &MINUTE), Some(10));

    assert_eq!(catalog.activate(&plan(&[MINUTE]), 4_000_000), Ok(true));
    assert_eq!(catalog.get(SERIES).unwrap().tracks()[0].span_ms, 60_000);
}

#[test]
fn admitting_retires_nothing() {
    let mut catalog = activated(&[HOUR], 10);
    assert_eq!(catalog.admit(&plan(&[MINUTE]), 20), Ok(true));
    assert_eq!(catalog.complete_since(SERIES, &HOUR), Some(10));
    assert_eq!(catalog.complete_since(SERIES, &MINUTE), Some(20));
}

#[test]
fn a_loss_moves_marks_on_and_only_backdating_moves_them_back() {
    let mut catalog = activated(&[MINUTE], 10);
    let mark = |since| [Mark { series: 0, window: 0, since }];
    catalog.mark_loss(50);
    assert!(!catalog.backdate(&plan(&[MINUTE]), &mark(60)));
    assert_eq!(catalog.marks(&plan(&[MINUTE]), 99), mark(50));
    assert!(catalog.backdate(&plan(&[MINUTE]), &mark(5)));
    assert_eq!(catalog.marks(&plan(&[MINUTE]), 99), mark(5));
}

#[test]
fn another_secret_is_refused() {
    let stranger = Plan { fingerprint: SERIES, ..plan(&[MINUTE]) };
    let refusal = activated(&[MINUTE], 10).activate(&stranger, 20).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::SecretMismatch);
}

#[test]
fn the_stored_format_is_fixed() {
    let catalog = activated(&[MINUTE], 10);
    let stored = [1, 3, 4, 1, 1, 2, 0, 0, 1, 0, 0xe0, 0xd4, 3, 0, 20];
    assert_eq!(catalog.encode(), stored);
    assert_eq!(Catalog::decode(&stored), Ok(catalog));
    assert_eq!(Catalog::decode(&[2]).unwrap_err().kind, ErrorKind::Misconfigured);
}
