//! The figures of one run.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use velocity_test_stores::RedisServer;

/// Linux reports CPU time in hundredths of a second.
const MICROSECONDS_PER_TICK: f64 = 10_000.0;

pub(crate) struct Measurement {
    pub events_per_s: f64,
    pub server_us_per_event: Option<f64>,
    pub store_us_per_event: Option<f64>,
    pub stored_bytes_per_event: Option<f64>,
}

/// What a run is watched on.
#[derive(Default)]
pub(crate) struct Meters<'a> {
    pub server_process: Option<u32>,
    pub redis: Option<&'a RedisServer>,
}

impl Meters<'_> {
    /// Runs `work`, which handles `events` and says how long that took.
    pub(crate) fn measure(
        &self,
        events: usize,
        work: impl FnOnce() -> Result<Duration>,
    ) -> Result<Measurement> {
        let before = self.read()?;
        let elapsed = work()?;
        let after = self.read()?;
        let per_event = |meter: usize| Some((after[meter]? - before[meter]?) / events as f64);
        Ok(Measurement {
            events_per_s: events as f64 / elapsed.as_secs_f64(),
            server_us_per_event: per_event(0),
            store_us_per_event: per_event(1),
            stored_bytes_per_event: per_event(2),
        })
    }

    fn read(&self) -> Result<[Option<f64>; 3]> {
        Ok([
            self.server_process.map(cpu_us).transpose()?,
            self.redis.map(|redis| cpu_us(redis.process_id())).transpose()?,
            self.redis.and_then(|redis| redis.info("used_memory")),
        ])
    }
}

/// User and system time of all of a process's threads.
fn cpu_us(process: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let (_, fields) = stat.rsplit_once(')').context("a process's statistics")?;
    let ticks: Result<f64, _> =
        fields.split_whitespace().skip(11).take(2).map(str::parse::<f64>).sum();
    Ok(ticks? * MICROSECONDS_PER_TICK)
}
