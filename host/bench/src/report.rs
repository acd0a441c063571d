// SPDX-License-Identifier: BSD-3-Clause
//! Prints a comparison's rows.

use crate::comparison::{Comparison, Goal, Row};

pub(crate) fn print(comparison: &Comparison, rows: &[Row]) {
    let line = |[figure, ours, theirs, ratio, goal]: [&str; 5]| {
        let line = format!("  {figure:<30}{ours:>10}{theirs:>24}{ratio:>9}  {goal}");
        println!("{}", line.trim_end());
    };
    println!("{}", comparison.name);
    line(["", "Velocity", comparison.their_name, "", ""]);
    for row in rows {
        let theirs = row.theirs.map(rounded).unwrap_or_default();
        let ratio = row.ratio.filter(|ratio| ratio.is_finite());
        let ratio = ratio.map(|ratio| format!("{ratio:.2}x")).unwrap_or_default();
        let verdict = row.goal.map(|goal| verdict(row, goal)).unwrap_or_default();
        line([row.figure, &rounded(row.ours), &theirs, &ratio, &verdict]);
    }
    println!();
}

fn verdict(row: &Row, goal: Goal) -> String {
    let outcome = if row.meets(goal) { "met" } else { "MISSED" };
    match goal {
        Goal::TimesAtLeast(least) => format!("{outcome}: at least {least}x"),
        Goal::TimesAtMost(most) => format!("{outcome}: at most {most}x"),
        Goal::Within(margin) => format!("{outcome}: at most {margin} more"),
        Goal::Below(limit) => format!("{outcome}: under {limit}"),
    }
}

/// With three significant digits, or all that are before the point.
fn rounded(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{value:.decimals$}")
}
