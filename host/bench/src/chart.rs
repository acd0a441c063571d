// SPDX-License-Identifier: BSD-3-Clause
//! Draws each ratio that has a least value as a bar, with a mark at that value.

use crate::comparison::{Comparison, Goal, Row};

const ROW_HEIGHT: usize = 24;
const LABEL_WIDTH: f64 = 560.0;
/// The scale is logarithmic, from a quarter.
const PIXELS_PER_DOUBLING: f64 = 36.0;

pub(crate) fn svg(results: &[(Comparison, Vec<Row>)]) -> String {
    let x = |ratio: f64| LABEL_WIDTH + (4.0 * ratio).log2().max(0.0) * PIXELS_PER_DOUBLING;
    let rows = results.iter().flat_map(|(about, rows)| rows.iter().map(move |row| (about, row)));
    let (mut shapes, mut y) = (String::new(), ROW_HEIGHT);
    for (Comparison { name, their_name, .. }, row) in rows {
        let (Some(Goal::TimesAtLeast(least)), Some(ratio)) = (row.goal, row.ratio) else {
            continue;
        };
        let (end, mark, text) = (x(ratio), x(least), y + 13);
        let (label, width, after) = (LABEL_WIDTH - 8.0, end - LABEL_WIDTH, end.max(mark) + 6.0);
        let fill = if ratio >= least { "#2b7bba" } else { "#d9822b" };
        shapes += &format!(
            r#"<text x="{label}" y="{text}" text-anchor="end">{name}, against {their_name}</text>
<rect x="{LABEL_WIDTH}" y="{y}" width="{width:.0}" height="17" fill="{fill}"/>
<rect x="{mark:.0}" y="{y}" width="2" height="17"/><text x="{after:.0}" y="{text}">{ratio:.2}x</text>
"#
        );
        y += ROW_HEIGHT;
    }
    let even = x(1.0);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="940" height="{y}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="{even}" y="14" text-anchor="middle">as fast</text><path d="M{even} 18V{y}" stroke="gray"/>
{shapes}</svg>
"#
    )
}
