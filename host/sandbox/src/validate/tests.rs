// SPDX-License-Identifier: BSD-3-Clause
use super::*;
use crate::contract::{
    Batch, Change, Claim, Content, Entry, Error, ErrorKind, Event, Mark, Outcome, Page, Precision,
    Reading, Reply, Status, Touch,
};
use crate::{Answer, InvalidCall};

const COUNT: u32 = 0;
const SUM: u32 = 1;
const DISTINCT: u32 = 2;
const WIDEST: i128 = MAGNITUDE_BOUND as i128 - 1;

/// A sliding count of two windows, and a sliding sum and distinct count of one each.
fn plans() -> Plans {
    let series = [(Aggregation::Count, 2), (Aggregation::Sum, 1), (Aggregation::Distinct, 1)]
        .map(|(aggregation, windows)| SeriesShape { aggregation, is_sliding: true, windows });
    Plans::from([(0, PlanShape(series.into()))])
}

/// One event that changes each series, and a reply with values at the edges of what is valid.
fn exchange() -> (Batch, Reply) {
    let touches = [
        (COUNT, Change::Count),
        (SUM, Change::Amount(1.into())),
        (DISTINCT, Change::Member(1.into())),
    ]
    .map(|(series, change)| Touch { series, subject: 0.into(), per: None, change });
    let readings = [
        (0, Precision::Exact),
        (WIDEST, Precision::Approximate),
        (-WIDEST, Precision::Exact),
        (5, Precision::AtLeast),
    ]
    .map(|(value, precision)| Reading {
        value: value.into(),
        precision,
        start: *INSTANTS.start(),
        end: *INSTANTS.end(),
        partial: false,
        seeded: false,
    });
    let batch = Batch {
        events: vec![Event { plan: 0, touches: 3, claim: None }],
        touches: touches.into(),
        now: None,
    };
    let reply = Reply {
        outcomes: vec![Outcome { status: Status::Applied, as_of: 0 }; 3],
        readings: readings.into(),
        errors: vec![Error { kind: ErrorKind::Full, message: "full".into() }],
    };
    (batch, reply)
}

fn judged(alter: impl FnOnce(&mut Batch, &mut Reply)) -> Result<Answer, InvalidReply> {
    let (mut sent, mut received) = exchange();
    alter(&mut sent, &mut received);
    reply(received, &sent, Access::Write, &plans())
}

#[test]
fn each_touch_gets_its_own_readings_or_its_error() {
    let answer = judged(|sent, received| {
        sent.events[0].claim =
            Some(Claim { owner: 0.into(), key: 0.into(), digest: 0, keep_ms: 1 });
        received.outcomes[0].status = Status::Duplicate;
        received.outcomes[1].status = Status::Unknown(0);
        received.readings.remove(2);
    })
    .unwrap();
    let walked = answer.touches().map(|touch| {
        let values: Vec<i128> = touch.readings.iter().map(|reading| reading.value.into()).collect();
        (values, touch.error.is_some())
    });
    assert!(walked.eq([(vec![0, WIDEST], false), (vec![], true), (vec![5], false)]));
}

#[test]
fn a_status_must_fit_its_touch() {
    for status in [Status::Duplicate, Status::Conflict, Status::Unchanged] {
        assert_eq!(
            judged(|_, reply| reply.outcomes[0].status = status),
            Err(InvalidReply::Status(status))
        );
    }
    let dangling = judged(|_, reply| reply.outcomes[0].status = Status::Failed(1));
    assert_eq!(dangling, Err(InvalidReply::Index { item: "error", index: 1 }));
}

#[test]
fn a_reading_must_fit_its_series() {
    type Alteration = fn(&mut Reply);
    let cases: [(Alteration, InvalidReply); 10] = [
        (
            |reply| reply.readings.truncate(1),
            InvalidReply::Count { items: "readings", expected: 4, found: 1 },
        ),
        (|reply| reply.readings[0].value = (-1).into(), InvalidReply::Value(-1)),
        (|reply| reply.readings[2].value = (-WIDEST - 1).into(), InvalidReply::Value(-WIDEST - 1)),
        (|reply| reply.readings[2].precision = Precision::Overflow, InvalidReply::Value(-WIDEST)),
        (
            |reply| reply.readings[0].precision = Precision::Overflow,
            InvalidReply::Precision(Precision::Overflow),
        ),
        (
            |reply| reply.readings[2].precision = Precision::AtLeast,
            InvalidReply::Precision(Precision::AtLeast),
        ),
        (|reply| reply.readings[3].start -= 1, InvalidReply::Instant(INSTANTS.start() - 1)),
        (|reply| reply.readings[3].end += 1, InvalidReply::Instant(INSTANTS.end() + 1)),
        (|reply| reply.outcomes[2].as_of = i64::MIN, InvalidReply::Instant(i64::MIN)),
        (|reply| (reply.readings[1].start, reply.readings[1].end) = (1, 0), InvalidReply::Bounds),
    ];
    for (alter, breach) in cases {
        assert_eq!(judged(|_, reply| alter(reply)), Err(breach));
    }
}

#[test]
fn a_batch_must_add_up() {
    let checked = |alter: fn(&mut Batch)| {
        let (mut sent, _) = exchange();
        alter(&mut sent);
        batch(&sent, Access::Write, &plans())
    };
    assert_eq!(checked(|_| ()), Ok(()));
    assert_eq!(checked(|sent| sent.events[0].touches = 2), Err(InvalidCall::TouchCount));
    assert_eq!(checked(|sent| sent.events[0].touches = 4), Err(InvalidCall::TouchCount));
    assert_eq!(checked(|sent| sent.touches[0].series = 3), Err(InvalidCall::UnknownSeries(3)));
}

#[test]
fn an_exported_entry_must_fit_its_series() {
    for (series, at, content, breach) in [
        (SUM, 0, Content::Total((-1).into()), None),
        (DISTINCT, 0, Content::Members(vec![]), None),
        (COUNT, 0, Content::Total((-1).into()), Some(InvalidReply::Value(-1))),
        (COUNT, i64::MAX, Content::Total(1.into()), Some(InvalidReply::Instant(i64::MAX))),
        (COUNT, 0, Content::Members(vec![]), Some(InvalidReply::Content)),
        (DISTINCT, 0, Content::Total(1.into()), Some(InvalidReply::Content)),
        (DISTINCT, 0, Content::Sketch, Some(InvalidReply::Content)),
    ] {
        let entries = vec![Entry { series, subject: 0.into(), per: None, at, content }];
        assert_eq!(page(Page { entries, cursor: None }, &plans()[&0]).err(), breach);
    }
}

#[test]
fn each_window_has_exactly_one_mark() {
    for (second_window, breach) in [
        (1, None),
        (0, Some(InvalidReply::Repeated("mark"))),
        (2, Some(InvalidReply::Index { item: "window", index: 2 })),
    ] {
        let listed = [(COUNT, 0), (COUNT, second_window), (SUM, 0), (DISTINCT, 0)]
            .map(|(series, window)| Mark { series, window, since: 0 });
        assert_eq!(marks(listed.into(), &plans()[&0]).err(), breach);
    }
}
