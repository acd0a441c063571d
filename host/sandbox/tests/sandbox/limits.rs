// SPDX-License-Identifier: BSD-3-Clause
//! Each limit, met and exceeded.

use std::time::{Duration, Instant};

use velocity_sandbox::{Fault, Limit, Limits};

use crate::puppet::{Puppet, limits, settings, try_open};
use crate::servers::{self, serve};

/// The test has one thread, so the neighbour is served only if the offender yields it.
#[tokio::test]
async fn a_guest_that_spins_or_sleeps_is_stopped_while_another_serves() {
    let call_time = Duration::from_secs(1);
    let mut neighbour = Puppet::open(settings()).await;
    for command in ["spin", "sleep 3600000"] {
        let mut offender = Puppet::open(settings().limits(Limits { call_time, ..limits() })).await;
        offender.does("sleep 1").await;

        let start = Instant::now();
        let stopped = tokio::spawn(async move { offender.dies_of(command).await });
        let mut served = 0;
        while !stopped.is_finished() {
            neighbour.does("sleep 1").await;
            served += 1;
        }
        assert_eq!(stopped.await.unwrap(), Fault::Timeout(call_time));
        assert!((call_time..call_time * 10).contains(&start.elapsed()));
        assert!(served >= 5, "only {served} calls got through during `{command}`");
    }
}

#[tokio::test]
async fn a_call_that_is_dropped_spends_its_instance() {
    let mut puppet = Puppet::open(settings()).await;
    tokio::time::timeout(Duration::from_millis(10), puppet.attempt("spin")).await.unwrap_err();
    assert!(puppet.0.is_spent());
}

#[tokio::test]
async fn a_crash_ends_only_its_own_instance() {
    let mut neighbour = Puppet::open(settings()).await;
    for (command, cause) in [("panic", "unreachable"), ("recurse", "stack"), ("exit", "exit")] {
        let fault = Puppet::open(settings()).await.dies_of(command).await;
        assert!(matches!(&fault, Fault::Trap(text) if text.contains(cause)), "{fault}");
        assert_eq!(neighbour.0.check_health().await, Ok(()));
    }
}

#[tokio::test]
async fn memory_reply_size_and_resources_are_capped() {
    let tight = Limits { memory_bytes: 16 << 20, reply_bytes: 1000, resources: 10, ..limits() };
    let mut neighbour = Puppet::open(settings().limits(tight)).await;
    for (within, beyond, limit) in [
        ("allocate 12", "allocate 4", Limit::Memory),
        ("output 1000", "output 1001", Limit::ReplySize),
        ("hold-handles 5", "hold-handles 6", Limit::Resources),
    ] {
        let mut puppet = Puppet::open(settings().limits(tight)).await;
        puppet.does(within).await;
        assert_eq!(puppet.dies_of(beyond).await, Fault::Limit(limit));
        assert_eq!(neighbour.0.check_health().await, Ok(()));
    }
}

#[tokio::test]
async fn the_default_limits_stop_a_guest_that_never_has_enough() {
    for (command, limit) in [("allocate", Limit::Memory), ("hold-handles", Limit::Resources)] {
        let fault =
            Puppet::open(settings()).await.dies_of(&format!("{command} {}", u64::MAX)).await;
        assert_eq!(fault, Fault::Limit(limit));
    }
}

#[tokio::test]
async fn a_component_that_starts_out_too_large_does_not_open() {
    for (tight, limit) in [
        (Limits { memory_bytes: 1, ..limits() }, Limit::Memory),
        (Limits { table_elements: 1, ..limits() }, Limit::Tables),
        (Limits { core_instances: 1, ..limits() }, Limit::CoreInstances),
    ] {
        assert_eq!(try_open(settings().limits(tight)).await.unwrap_err(), Fault::Limit(limit));
    }
}

#[tokio::test]
async fn connections_are_capped_over_tcp_and_http_together() {
    let port = serve(servers::http).await;
    let two = Limits { connections: 2, ..limits() };
    let mut puppet = Puppet::open(settings().allow(format!("127.0.0.1:{port}")).limits(two)).await;
    let get = format!("http http 127.0.0.1:{port} 60000");
    puppet.connects(port).await;
    puppet.connects(port).await;
    puppet.is_refused(&format!("tcp connect 127.0.0.1 {port}"), "limit of 2 connections").await;
    puppet.is_refused(&get, "ConnectionLimitReached").await;
    puppet.does("tcp close").await;
    assert_eq!(puppet.does(&get).await, "request 1");
}
