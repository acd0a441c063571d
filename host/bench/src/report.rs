//! Prints a comparison: the median of each figure on each side, and the median of their ratios.

use crate::comparisons::Comparison;
use crate::measurement::Measurement;

type Figure = fn(&Measurement) -> Option<f64>;

/// With how many decimals each is printed.
const FIGURES: [(&str, usize, Figure); 4] = [
    ("events a second", 0, |run| Some(run.events_per_s)),
    ("server CPU, µs an event", 1, |run| run.server_us_per_event),
    ("store CPU, µs an event", 1, |run| run.store_us_per_event),
    ("store memory, bytes an event", 0, |run| run.stored_bytes_per_event),
];

pub(crate) fn print(comparison: &Comparison, ours: &[Measurement], theirs: &[Measurement]) {
    let row = |cells: [&str; 4]| {
        println!("  {:<30}{:>10}{:>22}{:>9}", cells[0], cells[1], cells[2], cells[3])
    };
    println!("{}", comparison.name);
    row(["", "Velocity", comparison.their_name, "ratio"]);
    for (name, decimals, figure) in FIGURES {
        let side = |runs: &[Measurement]| {
            median(runs.iter().map(figure)).map(|value| format!("{value:.decimals$}"))
        };
        let ratios =
            ours.iter().zip(theirs).map(|(our, their)| Some(figure(our)? / figure(their)?));
        let ratio = median(ratios).map(|ratio| format!("{ratio:.2}x"));
        if let Some(our) = side(ours) {
            row([name, &our, &side(theirs).unwrap_or_default(), &ratio.unwrap_or_default()]);
        }
    }
    println!();
}

fn median(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let mut values = values.collect::<Option<Vec<_>>>()?;
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
