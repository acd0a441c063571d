// SPDX-License-Identifier: BSD-3-Clause
//! What a careful user writes by hand for Redis, under `redis-benchmark`, with no HTTP at all.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use velocity_test_stores::RedisServer;

use crate::figures::{Figures, MEDIAN, TAIL};
use crate::load::CONNECTIONS;
use crate::meters;
use crate::store::Store;
use crate::traffic::Traffic;

pub(crate) fn lua(Traffic { events, cards, .. }: Traffic) -> Result<Figures> {
    let redis = RedisServer::start();
    let script: String = redis.run(&["SCRIPT", "LOAD", include_str!("../../baselines/fraud.lua")]);
    let (port, mut connection) = (redis.port(), redis.connect());
    let arguments = format!(
        "-c {CONNECTIONS} -n {events} -r {cards} evalsha {script} 5 \
         c:__rand_int__ s:__rand_int__ d:__rand_int__ i:__rand_int__ seq 14950 10.0.0.1"
    );
    meters::measure(None, &Store::Redis(redis), || {
        let [per_s] = benchmark(port, &arguments, ["rps"])?;
        let counted: usize = ::redis::cmd("GET").arg("seq").query(&mut connection)?;
        ensure!(counted >= events, "the baseline counted {counted} of {events} events");
        Ok((events, Duration::from_secs_f64(events as f64 / per_s)))
    })
}

pub(crate) fn round_trip() -> Result<Figures> {
    let redis = RedisServer::start();
    let columns = ["p50_latency_ms", "p99_latency_ms"];
    let [median, tail] = benchmark(redis.port(), "-c 1 -n 5000 ping", columns)?;
    Ok(Figures::default().with(MEDIAN, median).with(TAIL, tail))
}

fn benchmark<const N: usize>(port: u16, arguments: &str, columns: [&str; N]) -> Result<[f64; N]> {
    let arguments = format!("-h 127.0.0.1 -p {port} --csv {arguments}");
    let table = super::output_of(Command::new("redis-benchmark").args(arguments.split(' ')))?;
    let table = table.replace('"', "");
    let (names, values) = table.trim().split_once('\n').context("redis-benchmark gave no table")?;
    let cell = |column| names.split(',').zip(values.split(',')).find(|(name, _)| *name == column);
    let cells = columns.into_iter().filter_map(|column| cell(column)?.1.parse().ok());
    Vec::from_iter(cells).try_into().ok().context("redis-benchmark left out a column")
}
