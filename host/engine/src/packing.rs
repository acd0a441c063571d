// SPDX-License-Identifier: BSD-3-Clause
//! Hashes matched events, and packs them into parcels for their backends.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use smallvec::SmallVec;
use velocity_features::{Aggregation, Feature};
use velocity_sandbox::contract::{self, Change, Claim, Hash, Touch};

use crate::backend::Parcel;
use crate::definitions::{Definitions, Route, Slot};
use crate::event::{Facts, Subject};
use crate::hashing::Hasher;
use crate::matching::{Intent, Match, Place};

/// One request's parcels. Those for one backend are in the order of their events.
pub(crate) type Parcels = SmallVec<[Parcel; 1]>;

/// Sends each parcel, and gives the results in the parcels' order.
///
/// Backends work side by side. One backend's parcels go one after another, since different
/// instances could otherwise take them in any order.
pub(crate) async fn send_all<Sent: Future, Results: FromIterator<Sent::Output>>(
    parcels: Parcels,
    send: &impl Fn(Parcel) -> Sent,
) -> Results {
    let mut convoys = BTreeMap::<_, Vec<_>>::new();
    for (number, parcel) in parcels.into_iter().enumerate() {
        convoys.entry(parcel.backend).or_default().push((number, parcel));
    }
    let journeys = convoys.into_values().map(|convoy| async move {
        let mut results = Vec::with_capacity(convoy.len());
        for (number, parcel) in convoy {
            results.push((number, send(parcel).await));
        }
        results
    });
    let mut results: Vec<_> = join_all(journeys).await.into_iter().flatten().collect();
    results.sort_unstable_by_key(|(number, _)| *number);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Packs one event.
pub(crate) struct Packer<'a, 'e> {
    definitions: &'a Definitions,
    hasher: &'a Hasher,
    facts: &'a Facts<'e>,
    own_subject: Option<Hash>,
    hashes: SmallVec<[(Slot, Hash); 4]>,
}

impl<'a, 'e> Packer<'a, 'e> {
    pub(crate) fn new(
        definitions: &'a Definitions,
        hasher: &'a Hasher,
        facts: &'a Facts<'e>,
    ) -> Self {
        Self { definitions, hasher, facts, own_subject: None, hashes: SmallVec::new() }
    }

    pub(crate) fn claim(&mut self, key: &str, keep_ms: u64) -> Claim {
        Claim {
            owner: self.own_subject(),
            key: self.hasher.claim_key(self.facts.subject, key),
            digest: self.hasher.claim_digest(self.facts),
            keep_ms,
        }
    }

    /// Adds the event to a parcel of each backend that it touches, and notes each match's place.
    pub(crate) fn pack(
        &mut self,
        matches: &mut [Match],
        claim: Option<Claim>,
        parcels: &mut Parcels,
    ) {
        let definitions = self.definitions;
        for (backend, plan) in definitions.plans.iter().enumerate() {
            let belongs = |matched: &Match| {
                definitions.routes[matched.feature].backend == backend
                    && !matches!(matched.intent, Intent::Nothing(_))
            };
            let touches = matches.iter().filter(|matched| belongs(matched)).count();
            if touches == 0 {
                continue;
            }
            let last = parcels.iter().rposition(|parcel| parcel.backend == backend);
            let with_room =
                last.filter(|&last| parcels[last].touches.len() + touches <= plan.max_call_touches);
            let index = with_room.unwrap_or_else(|| {
                parcels.push(Parcel::new(backend));
                parcels.len() - 1
            });
            let parcel = &mut parcels[index];

            let mut changes = false;
            for matched in matches.iter_mut().filter(|matched| belongs(matched)) {
                changes |= matched.intent == Intent::Change;
                matched.place =
                    Some(Place { parcel: index as u32, touch: parcel.touches.len() as u32 });
                parcel.touches.push(self.touch(matched));
            }
            parcel.writes |= changes;
            let claim = claim.filter(|_| changes);
            parcel.events.push(contract::Event { plan: plan.id, touches: touches as u32, claim });
        }
    }

    fn touch(&mut self, matched: &Match) -> Touch {
        let feature = self.definitions.feature(matched.feature);
        let route = &self.definitions.routes[matched.feature];
        Touch {
            series: route.series,
            subject: self.subject(feature, route),
            per: (!feature.per.is_empty()).then(|| self.per(feature, route)),
            change: match matched.intent {
                Intent::Change => self.change(feature, route),
                _ => Change::None,
            },
        }
    }

    fn subject(&mut self, feature: &Feature, route: &Route) -> Hash {
        match self.dimension(&feature.from) {
            Some(value) => self.once(route.subject, |hasher| {
                hasher.subject(Subject { kind: &feature.subject, value })
            }),
            None => self.own_subject(),
        }
    }

    fn per(&mut self, feature: &Feature, route: &Route) -> Hash {
        let facts = self.facts;
        self.once(route.per, |hasher| {
            let pairs = facts.dimensions.iter().copied();
            hasher.per(pairs.filter(|(name, _)| feature.per.iter().any(|per| per == name)))
        })
    }

    /// Matching has made sure that the event has what the feature counts.
    fn change(&mut self, feature: &Feature, route: &Route) -> Change {
        match (self.dimension(&feature.dimension), self.facts.value) {
            (Some(member), _) => {
                Change::Member(self.once(route.member, |hasher| hasher.member(member)))
            }
            (None, Some(amount)) if feature.aggregation == Aggregation::Sum => {
                Change::Amount(i128::from(amount).into())
            }
            (None, _) => Change::Count,
        }
    }

    fn dimension(&self, name: &Option<String>) -> Option<&'e str> {
        self.facts.dimension(name.as_ref()?)
    }

    fn own_subject(&mut self) -> Hash {
        *self.own_subject.get_or_insert_with(|| self.hasher.subject(self.facts.subject))
    }

    fn once(&mut self, slot: Slot, compute: impl FnOnce(&Hasher) -> Hash) -> Hash {
        if let Some(&(_, hash)) = self.hashes.iter().find(|(known, _)| *known == slot) {
            return hash;
        }
        let hash = compute(self.hasher);
        self.hashes.push((slot, hash));
        hash
    }
}
