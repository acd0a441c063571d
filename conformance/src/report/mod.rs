// SPDX-License-Identifier: BSD-3-Clause
//! What a run found. A report holds no URL, option or secret.

mod junit;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};
use velocity_sandbox::Fault;

use crate::{Candidate, Options};

/// How one scenario ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Outcome {
    /// The backend kept the rule.
    Pass,
    /// The backend broke it.
    Fail {
        /// What was due, and what happened.
        reason: String,
    },
    /// The rule does not apply to the backend.
    Skip {
        /// What the backend lacks.
        reason: String,
    },
}

/// One scenario of a run. It displays as its lines of the output for people.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScenarioResult {
    /// `topic: rule [variant]`.
    pub name: String,
    /// How it ended.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// How long it took, with its clean-up.
    pub duration_ms: u64,
}

/// Why a run ended early.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Halt {
    /// The backend refused its settings, or crashed.
    #[error("the backend cannot be opened: {0}")]
    Unopened(Fault),
    /// Its health check failed.
    #[error("the backend's store is unreachable or unfit: {0}")]
    Unreachable(Fault),
    /// The caller asked for it.
    #[error("the run was interrupted")]
    Interrupted,
}

/// How many scenarios ended in each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// Those that passed.
    pub passed: usize,
    /// Those that failed.
    pub failed: usize,
    /// Those that were skipped.
    pub skipped: usize,
}

/// A whole run. It displays as the closing lines of the output for people.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    /// The built-in's name, or the file's.
    pub component: String,
    /// The SHA-256 of the component's bytes, in hex.
    pub sha256: String,
    /// As in [`Options::seed`]. JSON has it as a string, since it may not fit a double.
    #[serde(serialize_with = "as_text")]
    pub seed: u64,
    /// As in [`Options::filters`]. A run that has any covers only part of the contract.
    pub filters: Vec<String>,
    /// What the backend declares.
    pub capabilities: BTreeMap<String, u64>,
    /// Why the run ended early, if it did.
    pub halt: Option<Halt>,
    /// In the order in which they ran.
    pub scenarios: Vec<ScenarioResult>,
}

impl Report {
    pub(crate) fn new(candidate: &Candidate, options: &Options) -> Self {
        Self {
            component: candidate.name().to_owned(),
            sha256: candidate.sha256().to_owned(),
            seed: options.seed,
            filters: options.filters.clone(),
            capabilities: BTreeMap::new(),
            halt: None,
            scenarios: Vec::new(),
        }
    }

    /// Counts the outcomes.
    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for scenario in &self.scenarios {
            match scenario.outcome {
                Outcome::Pass => totals.passed += 1,
                Outcome::Fail { .. } => totals.failed += 1,
                Outcome::Skip { .. } => totals.skipped += 1,
            }
        }
        totals
    }

    /// Whether the run went to its end, something passed, and nothing failed.
    pub fn conforms(&self) -> bool {
        let totals = self.totals();
        self.halt.is_none() && totals.passed > 0 && totals.failed == 0
    }

    /// The report's fields as JSON, with `conforms` and `totals`.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Document<'a> {
            conforms: bool,
            totals: Totals,
            #[serde(flatten)]
            report: &'a Report,
        }
        let document = Document { conforms: self.conforms(), totals: self.totals(), report: self };
        serde_json::to_string_pretty(&document).expect("plain data always encodes") + "\n"
    }

    /// Why the backend does not conform though no scenario need have failed.
    fn error(&self) -> Option<String> {
        let Totals { passed, failed, .. } = self.totals();
        let nothing_ran = || (passed + failed == 0).then(|| "no scenario ran".to_owned());
        self.halt.as_ref().map(Halt::to_string).or_else(nothing_ran)
    }
}

fn as_text<S: Serializer>(value: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

impl Serialize for Halt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        as_text(self, serializer)
    }
}

impl fmt::Display for ScenarioResult {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, reason) = match &self.outcome {
            Outcome::Pass => ("pass", ""),
            Outcome::Fail { reason } => ("FAIL", reason.as_str()),
            Outcome::Skip { reason } => ("skip", reason.as_str()),
        };
        write!(formatter, "{word}  {}", self.name)?;
        reason.lines().try_for_each(|line| write!(formatter, "\n        {line}"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { component, sha256, seed, .. } = self;
        let Totals { passed, failed, skipped } = self.totals();
        for scenario in self
            .scenarios
            .iter()
            .filter(|scenario| matches!(scenario.outcome, Outcome::Fail { .. }))
        {
            writeln!(formatter, "failed: {}", scenario.name)?;
        }
        writeln!(
            formatter,
            "{passed} passed, {failed} failed, {skipped} skipped (seed {seed}, SHA-256 {sha256})"
        )?;
        match self.error() {
            Some(error) => write!(formatter, "{component} is not certified: {error}"),
            None if failed > 0 => write!(formatter, "{component} does not conform"),
            None if self.filters.is_empty() => write!(formatter, "{component} conforms"),
            None => write!(formatter, "{component} passes the scenarios that the filter selects"),
        }
    }
}
