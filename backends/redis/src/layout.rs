// SPDX-License-Identifier: BSD-3-Clause
//! Tells scripts which tracks each series has.

use std::cmp::Reverse;

use foldhash::HashMap;
use rmp::encode::{self, ByteBuf};
use velocity_backend_sdk::{
    Aggregation, Catalog, CatalogSeries, Error, Grid, Result, Track, Window,
};

use crate::DISTINCT_CAP;
use crate::journal::{self, ShortId};

/// A claim lists the series that it has changed, and their length in bytes must fit in 16 bits.
const MOST_SERIES: usize = 10_000;

/// The layouts of all of a catalog's series.
pub(crate) struct Layouts {
    by_series: HashMap<ShortId, Layout>,
    /// What `open_layouts` in `lua/children.lua` takes.
    pub encoded: Vec<u8>,
}

pub(crate) struct Layout {
    pub is_distinct: bool,
    /// How long a record must be kept.
    pub keep_s: u32,
    /// Each track with the windows that read it, in the order in which scripts report them.
    pub tracks: Vec<(Track, Vec<Window>)>,
}

impl Layouts {
    pub(crate) fn of(catalog: &Catalog) -> Result<Self> {
        if catalog.series().count() > MOST_SERIES {
            return Err(Error::unsupported(format!(
                "a namespace can keep at most {MOST_SERIES} features in Redis, \
                 those lately removed included"
            )));
        }
        let mut layouts = Self { by_series: HashMap::default(), encoded: Vec::new() };
        for (id, series) in catalog.series() {
            let (id, layout) = (ShortId::from(id), Layout::of(series));
            layouts.encoded.extend(id.0);
            let packed = layout.pack(id, series.exact_limit);
            journal::write_sized::<4>(&mut layouts.encoded, |bytes| bytes.extend(packed));
            if layouts.by_series.insert(id, layout).is_some() {
                return Err(Error::misconfigured("two features' ids collide; rename the newer"));
            }
        }
        Ok(layouts)
    }

    pub(crate) fn get(&self, series: ShortId) -> Option<&Layout> {
        self.by_series.get(&series)
    }
}

impl ShortId {
    /// The series' part in the names of children.
    pub(crate) fn name(self) -> String {
        hex::encode(self.0)
    }
}

impl Layout {
    fn of(series: &CatalogSeries) -> Self {
        let with_windows = |track: Track| {
            let mut windows: Vec<_> =
                series.windows().filter(|window| track.serves(window)).cloned().collect();
            // One look-up can then serve several windows.
            windows.sort_by_cached_key(|window| Reverse(window.span_ms()));
            (track, windows)
        };
        let span_ms = series.windows().map(Window::span_ms).max().unwrap_or(0);
        Self {
            is_distinct: series.aggregation == Aggregation::Distinct,
            keep_s: keep_s(span_ms),
            tracks: series.tracks().into_iter().map(with_windows).collect(),
        }
    }

    fn pack(&self, id: ShortId, exact_limit: u32) -> Vec<u8> {
        let slides = self.tracks.iter().all(|(track, _)| track.grid.is_none());
        let mut out = Packer(ByteBuf::new());
        out.map(4).text("name").text(&id.name()).text("distinct").flag(self.is_distinct);
        out.text("limit").number(if slides { DISTINCT_CAP as i64 } else { exact_limit.into() });
        out.text("tracks").list(self.tracks.len());
        for (track, windows) in &self.tracks {
            out.map(4)
                .text("name")
                .text(&track.name())
                .text("span_ms")
                .number(track.span_ms as i64);
            match (out.text("grid"), &track.grid) {
                (out, None) => out.flag(false),
                (out, Some(Grid::Fixed(length_ms))) => out.number(*length_ms as i64),
                (out, Some(Grid::Calendar(calendar))) => {
                    out.numbers(calendar.starts.iter().copied())
                }
            };
            out.text("windows").numbers(windows.iter().map(|window| match window {
                Window::Sliding(length_ms) => *length_ms as i64,
                Window::Tumbling(tumbling) => tumbling.buckets.into(),
            }));
        }
        out.0.into_vec()
    }
}

/// Whole seconds that cover `keep_ms`, counted from the start of the current second.
pub(crate) fn keep_s(keep_ms: u64) -> u32 {
    (keep_ms.div_ceil(1000) + 1).try_into().unwrap_or(u32::MAX)
}

/// Writes MessagePack to memory, which cannot fail.
struct Packer(ByteBuf);

impl Packer {
    fn map(&mut self, entries: u32) -> &mut Self {
        let Ok(_) = encode::write_map_len(&mut self.0, entries);
        self
    }

    fn list(&mut self, length: usize) -> &mut Self {
        let Ok(_) = encode::write_array_len(&mut self.0, length as u32);
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        let Ok(()) = encode::write_str(&mut self.0, text);
        self
    }

    fn flag(&mut self, flag: bool) -> &mut Self {
        let Ok(()) = encode::write_bool(&mut self.0, flag);
        self
    }

    fn number(&mut self, number: i64) -> &mut Self {
        let Ok(_) = encode::write_sint(&mut self.0, number);
        self
    }

    fn numbers(&mut self, numbers: impl ExactSizeIterator<Item = i64>) -> &mut Self {
        self.list(numbers.len());
        numbers.fold(self, Self::number)
    }
}

#[cfg(test)]
mod tests {
    use velocity_backend_sdk::{Plan, Series};

    use super::*;

    fn layouts_of(features: usize) -> Result<Layouts> {
        let one = |id: usize| Series {
            id: (id as u128).into(),
            aggregation: Aggregation::Count,
            windows: vec![Window::Sliding(1)],
            exact_limit: 0,
        };
        let series = (0..features).map(one).collect();
        let plan = Plan { serial: 1, namespace: "acme".into(), fingerprint: 1.into(), series };
        let mut catalog = Catalog::new(plan.fingerprint);
        catalog.admit(&plan, 0)?;
        Layouts::of(&catalog)
    }

    #[test]
    fn more_series_than_a_claim_can_list_are_refused() {
        assert!(layouts_of(MOST_SERIES).is_ok());
        let overflowing = usize::from(u16::MAX) / size_of::<ShortId>();
        assert!(layouts_of(overflowing).is_err_and(|error| error.message.contains("at most")));
    }
}
