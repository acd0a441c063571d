// SPDX-License-Identifier: BSD-3-Clause
//! WASI: clocks and randomness work. Files, the environment and sockets are there, but empty.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use wasmtime_wasi::{HostWallClock, WasiCtx, WasiCtxView, WasiView};

use super::log::Level;
use super::output::Output;
use crate::Settings;
use crate::guest::GuestState;

/// The host makes random bytes without yielding, so one request must stay short.
const MAX_RANDOM_BYTES: u64 = 1 << 20;

pub(crate) fn context(settings: &Arc<Settings>, clock_skew_ms: i64) -> WasiCtx {
    WasiCtx::builder()
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false)
        .max_random_size(MAX_RANDOM_BYTES)
        .wall_clock(WallClock { skew_ms: clock_skew_ms })
        .stdout(Output::new(settings, Level::Info))
        .stderr(Output::new(settings, Level::Warn))
        .build()
}

impl WasiView for GuestState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.resources }
    }
}

struct WallClock {
    skew_ms: i64,
}

impl HostWallClock for WallClock {
    fn resolution(&self) -> Duration {
        Duration::from_micros(1)
    }

    fn now(&self) -> Duration {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let skew = Duration::from_millis(self.skew_ms.unsigned_abs());
        if self.skew_ms < 0 { now.saturating_sub(skew) } else { now + skew }
    }
}
