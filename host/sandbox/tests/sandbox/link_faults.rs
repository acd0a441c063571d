// SPDX-License-Identifier: BSD-3-Clause
//! The faults that the conformance kit puts on any backend's links.

use std::time::{Duration, Instant};

use velocity_sandbox::{Hooks, LinkFault, Links, Traffic};

use crate::puppet::{Puppet, settings};
use crate::servers::{self, HTTP_HEAD, listen, serve, until_closed};

const RECEIVE: &str = "tcp receive 100 60000";

async fn tapped(port: u16) -> (Puppet, Links) {
    let links = Links::default();
    let hooks = Hooks { links: Some(links.clone()), ..Hooks::default() };
    (Puppet::open_with(settings().allow(format!("127.0.0.1:{port}")), hooks).await, links)
}

async fn tapped_echo() -> (Puppet, Links, u16) {
    let port = serve(servers::echo).await;
    let (mut puppet, links) = tapped(port).await;
    puppet.connects(port).await;
    (puppet, links, port)
}

#[tokio::test]
async fn traffic_is_counted() {
    let (mut puppet, links, _) = tapped_echo().await;
    puppet.echoes("one").await;
    puppet.echoes("three").await;
    let expected =
        Traffic { connections: 1, bytes_sent: 8, bytes_received: 8, round_trips: 2, broken: 0 };
    assert_eq!(links.traffic(), expected);
}

#[tokio::test]
async fn a_refusal_breaks_old_and_new_links_until_it_is_healed() {
    let (mut puppet, links, port) = tapped_echo().await;
    links.set(LinkFault::Refuse);
    assert_eq!(puppet.does("tcp is-idle").await, "false");
    puppet.is_refused(&format!("tcp connect 127.0.0.1 {port}"), "refused").await;
    links.heal();
    puppet.is_refused("tcp send hello", "reset").await;
    puppet.connects(port).await;
    puppet.echoes("hello").await;
}

#[tokio::test]
async fn the_store_gets_exactly_the_bytes_before_a_cut() {
    for (fault, arrives) in [(LinkFault::CutAfterSent(0), ""), (LinkFault::CutAfterSent(3), "hel")]
    {
        let (listener, port) = listen().await;
        let (mut puppet, links) = tapped(port).await;
        puppet.connects(port).await;
        links.set(fault);
        puppet.is_refused("tcp send hello", "reset").await;
        assert_eq!(until_closed(listener.accept().await.unwrap().0).await, arrives);
    }
}

#[tokio::test]
async fn a_reply_is_cut_or_truncated_once() {
    let (mut puppet, links, port) = tapped_echo().await;
    for fault in [LinkFault::CutAfterReceived(2), LinkFault::TruncateAfterReceived(2)] {
        links.set(fault);
        puppet.does("tcp send hello").await;
        assert_eq!(puppet.does(RECEIVE).await, "he");
        match fault {
            LinkFault::CutAfterReceived(_) => puppet.is_refused(RECEIVE, "reset").await,
            _ => assert_eq!(puppet.does(RECEIVE).await, ""),
        }
        puppet.connects(port).await;
        puppet.echoes("hello").await;
        assert_eq!(links.traffic().broken, 1);
    }
}

#[tokio::test]
async fn a_dropped_reply_follows_a_whole_request() {
    let (mut puppet, links, _) = tapped_echo().await;
    links.set(LinkFault::DropReply);
    assert_eq!(puppet.does("tcp is-idle").await, "true");
    puppet.does("tcp send hello").await;
    puppet.is_refused(RECEIVE, "reset").await;
    assert_eq!(links.traffic(), Traffic { bytes_sent: 5, broken: 1, ..Traffic::default() });
}

#[tokio::test]
async fn healing_wakes_a_stalled_link() {
    let (mut puppet, links, _) = tapped_echo().await;
    puppet.does("tcp send hello").await;
    links.set(LinkFault::Stall);
    puppet.is_refused("tcp receive 100 50", "TimedOut").await;
    let heal = tokio::spawn(async move { links.heal() });
    assert_eq!(puppet.does(RECEIVE).await, "hello");
    heal.await.unwrap();
}

#[tokio::test]
async fn a_drip_gives_one_byte_for_each_interval() {
    let (mut puppet, links, _) = tapped_echo().await;
    let interval = Duration::from_millis(20);
    links.set(LinkFault::Drip(interval));
    let start = Instant::now();
    puppet.does("tcp send abc").await;
    for byte in ["a", "b", "c"] {
        assert_eq!(puppet.does(RECEIVE).await, byte);
    }
    assert!(start.elapsed() >= interval * 3);
}

#[tokio::test]
async fn http_goes_through_the_same_links() {
    let port = serve(servers::http).await;
    let (mut puppet, links) = tapped(port).await;
    let get = format!("http http 127.0.0.1:{port} 60000");
    for (fault, error) in [
        (LinkFault::Refuse, "ConnectionRefused"),
        (LinkFault::CutAfterSent(5), "ConnectionTerminated"),
        (LinkFault::DropReply, "ConnectionTerminated"),
        (LinkFault::TruncateAfterReceived(HTTP_HEAD.len() as u64 + 2), "HttpResponseIncomplete"),
    ] {
        links.set(fault);
        puppet.is_refused(&get, error).await;
    }
    links.heal();
    assert_eq!(puppet.does(&get).await, "request 1");
    assert_eq!(links.traffic().round_trips, 1);
}
