// SPDX-License-Identifier: BSD-3-Clause
//! Pages a namespace's counter state out of its backends, as NDJSON.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;
use velocity_document::unknown;
use velocity_features::{Feature, FeatureSet, Source};
use velocity_sandbox::Interface;
use velocity_sandbox::contract::{self, Content, Mark};

use super::audit::{Action, Audited};
use super::transfer::{Entry, FORMAT, Hex, Line, Series, Text, Unmovable, shape};
use super::{OperationError, now_ms, to_json};
use crate::backend::{Plan, Pool};
use crate::failure::{Failure, FailureCode};
use crate::namespace::Namespace;

/// Keeps a line far below the size that a seed reads.
const MAX_MEMBERS_PER_LINE: usize = 1_000;

/// An export under way. It is no snapshot: events that arrive meanwhile may or may not be in it.
pub struct Export {
    audited: Audited,
    tenant: usize,
    /// Those that have not ended, the one under way first.
    shares: VecDeque<Share>,
    lines: Lines,
    has_ended: bool,
}

/// One backend's part.
struct Share {
    pool: Arc<Pool>,
    plan: Arc<Plan>,
    /// In the order of the plan's series. Those that have moved away name their present backend.
    features: Vec<Feature>,
    /// As they were before the first page.
    marks: Option<Vec<Mark>>,
    cursor: Option<Vec<u8>>,
    /// How many sketches each series has.
    sketches: BTreeMap<usize, u64>,
}

#[derive(Default)]
struct Lines {
    text: Vec<u8>,
    entries: u64,
    unmovable: u64,
}

impl Namespace {
    /// Begins an export in the name of `key`: of each feature from its own backend, or of all that
    /// `backend` holds, which includes what features left there when they moved to another.
    ///
    /// # Errors
    /// If there is no such backend, or the export cannot be audited.
    pub async fn export(&self, key: &str, backend: Option<&str>) -> Result<Export, OperationError> {
        let set = self.loaded_definitions()?.set.clone();
        let chosen = backend.map(|name| self.seedable_pool(name)).transpose()?;
        let mut stranded = Vec::new();
        let mut shares = VecDeque::new();
        for (index, pool) in self.pools.iter().enumerate() {
            if chosen.is_some_and(|chosen| chosen != index) {
                continue;
            }
            let mut features = Vec::new();
            for feature in set.features() {
                if feature.backend != pool.name() {
                    if chosen.is_some() {
                        features.extend(self.as_it_was_on(pool, feature).await?);
                    }
                } else if pool.has(Interface::Seeding) {
                    features.push(feature.clone());
                } else {
                    stranded.push(feature);
                }
            }
            if !features.is_empty() {
                let (plan, sketches) = (self.plan_of(pool, &features), BTreeMap::new());
                let pool = pool.clone();
                shares.push_back(Share {
                    pool,
                    plan,
                    features,
                    marks: None,
                    cursor: None,
                    sketches,
                });
            }
        }
        let audited = self.audit(Action::Export, key, json!({"backend": backend})).await?;
        let mut lines = Lines::default();
        lines.push(&Line::Export {
            format: FORMAT,
            namespace: self.name().to_owned(),
            fingerprint: Hex(self.hasher.fingerprint()),
            version: set.version().to_owned(),
            audit_id: audited.id,
            at: audited.at.clone(),
        });
        for feature in stranded {
            lines.unmovable(feature, format!("backend '{}' cannot export", feature.backend));
        }
        Ok(Export { audited, tenant: self.tenant, shares, lines, has_ended: false })
    }

    /// The feature with the windows that it last had on another backend, if it was ever there.
    async fn as_it_was_on(
        &self,
        pool: &Pool,
        feature: &Feature,
    ) -> Result<Option<Feature>, OperationError> {
        let records = self.control.records()?;
        let mut past = records.past_series(&feature.name).await?.into_iter();
        let Some(past) =
            past.find(|past| past.id == feature.series_id && past.backend == pool.name())
        else {
            return Ok(None);
        };
        let file = match records.recall(&past.version).await {
            // What it counted under that secret cannot be read under this one either.
            Err(OperationError::OtherSecret(_)) => return Ok(None),
            file => file?.unwrap_or_default(),
        };
        let mut definitions = file["features"].as_array().into_iter().flatten();
        let definition = definitions.find(|definition| definition["name"] == *feature.name);
        let definition = definition.ok_or_else(|| records.damaged(&past.version))?;
        let mut former = self.parse_feature(definition)?;
        former.backend.clone_from(&feature.backend);
        Ok(Some(former))
    }

    pub(super) fn parse_feature(
        &self,
        definition: &serde_json::Value,
    ) -> Result<Feature, OperationError> {
        let file = to_json(&json!({"features": [definition]}));
        let set = FeatureSet::parse(&Source::new("features", file), &self.control.backends());
        Ok(set.map_err(OperationError::InvalidFeatures)?.features()[0].clone())
    }

    /// A plan that is never activated.
    pub(super) fn plan_of(&self, pool: &Pool, features: &[Feature]) -> Arc<Plan> {
        pool.new_plan(contract::Plan {
            namespace: self.name().to_owned(),
            fingerprint: self.hasher.fingerprint(),
            series: features.iter().map(|feature| feature.series(now_ms())).collect(),
        })
    }

    pub(super) fn seedable_pool(&self, name: &str) -> Result<usize, OperationError> {
        let names = self.pools.iter().map(|pool| pool.name());
        let rule = match names.clone().position(|known| known == name) {
            Some(index) if self.pools[index].has(Interface::Seeding) => return Ok(index),
            Some(_) => format!("is '{name}', which can neither be seeded nor export"),
            None => format!("names an {}", unknown("backend", name, names)),
        };
        Err(OperationError::unfit("backend", rule))
    }
}

impl Export {
    /// The next lines, of which there may be none although more follow. `None` after the last.
    ///
    /// # Errors
    /// If a backend fails. The export then ends without its last line, so no seed takes it as whole.
    pub async fn next_lines(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        if self.has_ended {
            return Ok(None);
        }
        let advanced = self.advance().await;
        self.has_ended = advanced.is_err() || self.shares.is_empty();
        if self.has_ended {
            let Lines { entries, unmovable, .. } = self.lines;
            self.lines.push(&Line::End { entries, unmovable });
            let failure = advanced.as_ref().err().map(ToString::to_string);
            self.audited.finish(json!({"entries": entries, "unmovable": unmovable}), failure).await;
        }
        advanced.map(|()| Some(std::mem::take(&mut self.lines.text)))
    }

    async fn advance(&mut self) -> Result<(), Failure> {
        let (tenant, lines) = (self.tenant, &mut self.lines);
        let Some(share) = self.shares.front_mut() else { return Ok(()) };
        if share.marks.is_none() {
            let marks = share.read_marks(tenant).await?;
            share.introduce(&marks, lines);
            share.marks = Some(marks);
        }
        let cursor = share.cursor.take();
        let page = share.pool.with_plan(tenant, &share.plan, move |instance, plan| {
            Box::pin(async move { instance.export_page(plan, cursor.as_deref(), None).await })
        });
        let page = page.await?;
        page.entries.into_iter().for_each(|entry| share.write(entry, lines));
        share.cursor = page.cursor;
        if share.cursor.is_none() {
            share.conclude(tenant, lines).await?;
            self.shares.pop_front();
        }
        Ok(())
    }
}

impl Share {
    /// A feature that has moved away is not complete here, so it has no marks.
    async fn read_marks(&self, tenant: usize) -> Result<Vec<Mark>, Failure> {
        let mut marks = self.pool.marks(tenant, &self.plan).await?;
        marks.retain(|mark| self.features[mark.series as usize].backend == self.pool.name());
        marks.sort_unstable_by_key(|mark| (mark.series, mark.window));
        Ok(marks)
    }

    fn introduce(&self, marks: &[Mark], lines: &mut Lines) {
        let mut marks = marks.iter().peekable();
        for (index, (feature, series)) in
            (0..).zip(self.features.iter().zip(&self.plan.contract.series))
        {
            let own = std::iter::from_fn(|| marks.next_if(|mark| mark.series == index));
            let named =
                |mark: &Mark| (shape(&series.windows[mark.window as usize]), time(mark.since));
            lines.push(&Line::Series(Series {
                feature: feature.name.clone(),
                id: Hex(series.id),
                backend: self.pool.name().to_owned(),
                complete_since: own.map(named).collect(),
            }));
        }
    }

    fn write(&mut self, entry: contract::Entry, lines: &mut Lines) {
        let mut write = |value, member_hashes| {
            lines.entries += 1;
            lines.push(&Line::Entry(Entry {
                feature: self.features[entry.series as usize].name.clone(),
                subject_hash: Hex(entry.subject),
                per_hash: entry.per.map(Hex),
                start: time(entry.at),
                value,
                member_hashes,
            }));
        };
        match &entry.content {
            Content::Total(total) => write(Some(Text((*total).into())), None),
            Content::Members(members) => members
                .chunks(MAX_MEMBERS_PER_LINE)
                .for_each(|some| write(None, Some(some.iter().copied().map(Hex).collect()))),
            Content::Sketch => *self.sketches.entry(entry.series as usize).or_default() += 1,
        }
    }

    async fn conclude(&self, tenant: usize, lines: &mut Lines) -> Result<(), Failure> {
        let (before, after) = (self.marks.iter().flatten(), self.read_marks(tenant).await?);
        if before.zip(&after).any(|(before, after)| after.since > before.since) {
            let predicate = "may have lost data during the export, or a feature changed; try again";
            return Err(Failure::new(FailureCode::Unavailable, self.pool.name(), predicate));
        }
        for (&series, count) in &self.sketches {
            let reason = format!("{count} of its buckets passed the threshold and became sketches");
            lines.unmovable(&self.features[series], reason);
        }
        Ok(())
    }
}

impl Lines {
    fn push(&mut self, line: &Line) {
        self.text.extend(to_json(line));
        self.text.push(b'\n');
    }

    fn unmovable(&mut self, feature: &Feature, reason: String) {
        self.unmovable += 1;
        self.push(&Line::Unmovable(Unmovable { feature: feature.name.clone(), reason }));
    }
}

fn time(instant_ms: i64) -> Text<Timestamp> {
    Text(Timestamp::from_millisecond(instant_ms).unwrap_or(Timestamp::MAX))
}
