// SPDX-License-Identifier: BSD-3-Clause
//! What quirks do to capabilities and plans on their way in, and to readings on their way out.

use velocity_backend_sdk::{
    Aggregation, Capabilities, Change, Claim, Durability, Grid, Plan, Precision, ReadYourWrite,
    Reading, SlidingSupport, Touch, TumblingSupport, Window,
};

use crate::quirk::Quirk;

const HOUR_MS: u64 = 3_600_000;

impl Quirk {
    pub(crate) fn is_best_effort(self) -> bool {
        matches!(self, Self::Archive | Self::HidesItsBestEffort)
    }

    pub(crate) fn capabilities(self, real: Capabilities) -> Capabilities {
        match self {
            _ if self.is_best_effort() => Capabilities {
                sliding: None,
                tumbling: real.tumbling.map(|real| TumblingSupport {
                    granularity_ms: HOUR_MS,
                    calendar: false,
                    exact_limit_default: 0,
                    exact_limit_max: 0,
                    ..real
                }),
                read_your_write: ReadYourWrite::BestEffort,
                idempotency: false,
                atomic_fan_out: None,
                ..real
            },
            Self::Snapshot => Capabilities {
                retention_ms: 120_000,
                sliding: Some(SlidingSupport {
                    aggregations: &[Aggregation::Count, Aggregation::Sum],
                    granularity_ms: 1000,
                    distinct_cap: 0,
                }),
                tumbling: None,
                read_your_write: ReadYourWrite::Snapshot,
                idempotency: false,
                ..real
            },
            Self::ClaimsToBeDurable => {
                Capabilities { durability: Some(Durability::LosesNothing), ..real }
            }
            _ => real,
        }
    }

    pub(crate) fn plan(self, plan: &Plan) -> Plan {
        let mut plan = plan.clone();
        match self {
            Self::SharesNamespaces => plan.namespace = "shared".to_owned(),
            Self::IgnoresTheSecret => plan.fingerprint = 0.into(),
            _ => {}
        }
        for window in plan.series.iter_mut().flat_map(|series| &mut series.windows) {
            match (self, window) {
                (Self::KeepsTheSlidingEdge, Window::Sliding(length_ms)) => *length_ms += 1,
                (Self::MakesEveryDayEqual, Window::Tumbling(tumbling)) => {
                    if let Grid::Calendar(calendar) = &mut tumbling.grid {
                        let (first, length_ms) =
                            (calendar.starts[0], calendar.starts[1] - calendar.starts[0]);
                        (0..)
                            .zip(&mut calendar.starts)
                            .for_each(|(index, start)| *start = first + index * length_ms);
                    }
                }
                _ => {}
            }
        }
        plan
    }

    pub(crate) fn claim(self, claim: Claim) -> Option<Claim> {
        match self {
            Self::CountsRetries => None,
            Self::IgnoresDigests => Some(Claim { digest: 0, ..claim }),
            Self::KeepsClaimsForEver => Some(Claim { keep_ms: 1 << 40, ..claim }),
            _ => Some(claim),
        }
    }

    /// `earlier` are the changes that the instance has made so far.
    pub(crate) fn touch(self, touch: Touch, earlier: &[Touch]) -> Touch {
        let of_subject = || {
            earlier
                .iter()
                .filter(|other| (other.subject, other.series) == (touch.subject, touch.series))
        };
        let amount = |amount: i128| Touch { change: Change::Amount(amount.into()), ..touch };
        match (self, touch.change) {
            (Self::IgnoresPer, _) => Touch { per: None, ..touch },
            (Self::SumsInFloats, Change::Amount(exact)) => amount(i128::from(exact) as f64 as i128),
            (Self::MergesEqualAmounts, Change::Amount(_)) if earlier.last() == Some(&touch) => {
                amount(0)
            }
            (Self::BreaksWhenBusy, Change::Amount(_)) if of_subject().count() >= 500 => amount(0),
            _ => touch,
        }
    }

    pub(crate) fn reading(self, reading: &mut Reading) {
        match (self, reading.precision) {
            (Self::KeepsTheSlidingEdge, _) => reading.start += 1,
            (Self::IsNeverPartial, _) => reading.partial = false,
            (Self::Archive, Precision::Exact) => reading.precision = Precision::Approximate,
            (Self::ReadsOverflowAsZero, Precision::Overflow)
            | (Self::PassesSketchesAsExact, Precision::Approximate)
            | (Self::PassesTheCapAsExact, Precision::AtLeast) => {
                reading.precision = Precision::Exact
            }
            _ => {}
        }
    }
}
