//! What a careful user writes by hand, under the store's own load generator, with no HTTP at all.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use velocity_test_stores::RedisServer;

use crate::load::CONNECTIONS;
use crate::measurement::{Measurement, Meters};
use crate::traffic::Traffic;

pub(crate) fn lua(traffic: &Traffic) -> Result<Measurement> {
    let redis = RedisServer::start();
    let script: String = redis.run(&["SCRIPT", "LOAD", include_str!("../baselines/fraud.lua")]);
    let (port, events, cards) = (redis.port(), traffic.events, traffic.cards);
    let arguments = format!(
        "-h 127.0.0.1 -p {port} -c {CONNECTIONS} -n {events} -r {cards} --csv evalsha {script} 5 \
         c:__rand_int__ s:__rand_int__ d:__rand_int__ i:__rand_int__ seq 14950 10.0.0.1"
    );
    let measurement =
        Meters { redis: Some(&redis), ..Meters::default() }.measure(events, || {
            let table = output_of(Command::new("redis-benchmark").args(arguments.split(' ')))?;
            let rate = table.lines().last().and_then(|row| row.split(',').nth(1));
            let rate: f64 =
                rate.context("redis-benchmark gave no rate")?.trim_matches('"').parse()?;
            Ok(Duration::from_secs_f64(events as f64 / rate))
        })?;
    let counted: usize = redis.run(&["GET", "seq"]);
    ensure!(counted >= events, "the baseline counted {counted} of {events} events");
    Ok(measurement)
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
