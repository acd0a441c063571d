// SPDX-License-Identifier: BSD-3-Clause
//! Two ways to do one thing, measured in turn.

use anyhow::Result;

use crate::figures::Figures;

type Ours = Box<dyn Fn() -> Result<Figures>>;
/// It is given our figures of the same round.
type Theirs = Box<dyn Fn(&Figures) -> Result<Figures>>;

pub(crate) struct Comparison {
    pub name: String,
    ours: Ours,
    theirs: Option<Theirs>,
    pub their_name: &'static str,
    pub goals: Vec<(&'static str, Goal)>,
}

/// What a figure of ours should be.
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    TimesAtLeast(f64),
    TimesAtMost(f64),
    /// Above theirs by no more than this.
    Within(f64),
    Below(f64),
}

/// The median of a figure on each side, and the median of the rounds' ratios.
pub(crate) struct Row {
    pub figure: &'static str,
    pub ours: f64,
    pub theirs: Option<f64>,
    pub ratio: Option<f64>,
    pub goal: Option<Goal>,
}

impl Comparison {
    pub(crate) fn new(
        name: impl Into<String>,
        ours: impl Fn() -> Result<Figures> + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            ours: Box::new(ours),
            theirs: None,
            their_name: "",
            goals: vec![],
        }
    }

    pub(crate) fn against(
        self,
        their_name: &'static str,
        theirs: impl Fn() -> Result<Figures> + 'static,
    ) -> Self {
        self.against_matched(their_name, move |_| theirs())
    }

    /// For a baseline that must match something of our run, such as its length.
    pub(crate) fn against_matched(
        self,
        their_name: &'static str,
        theirs: impl Fn(&Figures) -> Result<Figures> + 'static,
    ) -> Self {
        Self { their_name, theirs: Some(Box::new(theirs)), ..self }
    }

    pub(crate) fn goal(mut self, figure: &'static str, goal: Goal) -> Self {
        self.goals.push((figure, goal));
        self
    }

    pub(crate) fn run(&self, rounds: u32) -> Result<Vec<Row>> {
        let round = |_| {
            let ours = (self.ours)()?;
            let theirs = self.theirs.as_ref().map(|theirs| theirs(&ours)).transpose()?;
            Ok((ours, theirs.unwrap_or_default()))
        };
        let rounds: Vec<_> = (0..rounds).map(round).collect::<Result<_>>()?;
        let median = |pick: &dyn Fn(&Figures, &Figures) -> Option<f64>| {
            let values = rounds.iter().map(|(ours, theirs)| pick(ours, theirs));
            let mut values = values.collect::<Option<Vec<_>>>()?;
            values.sort_by(f64::total_cmp);
            Some(values[values.len() / 2])
        };
        let row = |figure| {
            Some(Row {
                figure,
                ours: median(&|ours, _| ours.get(figure))?,
                theirs: median(&|_, theirs| theirs.get(figure)),
                ratio: median(&|ours, theirs| Some(ours.get(figure)? / theirs.get(figure)?)),
                goal: self.goals.iter().find_map(|&(name, goal)| (name == figure).then_some(goal)),
            })
        };
        Ok(rounds[0].0.names().filter_map(row).collect())
    }
}

impl Row {
    pub(crate) fn meets(&self, goal: Goal) -> bool {
        match goal {
            Goal::TimesAtLeast(least) => self.ratio.is_some_and(|ratio| ratio >= least),
            Goal::TimesAtMost(most) => self.ratio.is_some_and(|ratio| ratio <= most),
            Goal::Within(margin) => self.theirs.is_some_and(|theirs| self.ours <= theirs + margin),
            Goal::Below(limit) => self.ours < limit,
        }
    }
}
