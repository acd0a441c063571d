// SPDX-License-Identifier: BSD-3-Clause
//! Granted endpoints, over `tcp` and `wasi:http`.

use tokio::io::AsyncWriteExt;

use crate::puppet::{Puppet, settings};
use crate::servers::{self, HTTP_HEAD, listen, serve, until_closed};

#[tokio::test]
async fn the_url_and_each_kind_of_entry_grant_a_connection() {
    let port = serve(servers::echo).await;
    for (granting, host) in [
        (settings().url(format!("redis://127.0.0.1:{port}")), "127.0.0.1"),
        (settings().allow(format!("localhost:{port}")), "localhost"),
        (settings().allow("127.0.0.0/8:*"), "127.0.0.1"),
    ] {
        let mut puppet = Puppet::open(granting).await;
        puppet.does(&format!("tcp connect {host} {port}")).await;
        puppet.echoes("hello").await;
    }
}

#[tokio::test]
async fn receiving_respects_its_limit_its_timeout_and_the_peers_close() {
    let (listener, port) = listen().await;
    let mut puppet = Puppet::open(settings().allow(format!("127.0.0.1:{port}"))).await;
    puppet.connects(port).await;
    let (mut peer, _) = listener.accept().await.unwrap();
    assert_eq!(puppet.does("tcp is-idle").await, "true");
    puppet.is_refused("tcp receive 1 10", "TimedOut").await;
    puppet.is_refused("tcp receive 0 10", "at least 1").await;

    peer.write_all(b"abc").await.unwrap();
    puppet.notices_an_arrival().await;
    assert_eq!(puppet.does("tcp receive 2 60000").await, "ab");
    assert_eq!(puppet.does("tcp is-idle").await, "false");
    assert_eq!(puppet.does("tcp receive 4294967295 60000").await, "c");
    assert_eq!(puppet.does("tcp is-idle").await, "true");

    drop(peer);
    puppet.notices_an_arrival().await;
    assert_eq!(puppet.does("tcp receive 1 60000").await, "");
}

#[tokio::test]
async fn http_reuses_its_connections() {
    let port = serve(servers::http).await;
    let mut puppet = Puppet::open(settings().url(format!("http://127.0.0.1:{port}"))).await;
    let mut answers = Vec::new();
    for _ in 0..3 {
        answers.push(puppet.does(&format!("http http 127.0.0.1:{port} 60000")).await);
    }
    assert_eq!(answers[0], "request 1");
    assert!(answers.contains(&"request 2".to_owned()), "{answers:?}");
}

#[tokio::test]
async fn http_gives_up_on_a_silent_server_before_the_head_and_within_the_body() {
    for start in ["", HTTP_HEAD] {
        let port = serve(move |mut stream| async move {
            stream.readable().await?;
            stream.write_all(start.as_bytes()).await?;
            std::future::pending().await
        })
        .await;
        let mut puppet = Puppet::open(settings().allow(format!("127.0.0.1:{port}"))).await;
        puppet
            .is_refused(&format!("http http 127.0.0.1:{port} 100"), "ConnectionReadTimeout")
            .await;
    }
}

#[tokio::test]
async fn a_spent_instance_closes_its_connections() {
    let (listener, port) = listen().await;
    let mut puppet = Puppet::open(settings().allow(format!("127.0.0.1:{port}"))).await;
    puppet.connects(port).await;
    let (over_tcp, _) = listener.accept().await.unwrap();
    let answer_once = async {
        let (mut stream, _) = listener.accept().await.unwrap();
        stream.readable().await.unwrap();
        stream.write_all(format!("{HTTP_HEAD}request 1").as_bytes()).await.unwrap();
        stream
    };
    let get = format!("http http 127.0.0.1:{port} 60000");
    let (over_http, _) = tokio::join!(answer_once, puppet.does(&get));

    puppet.dies_of("panic").await;
    assert_eq!(until_closed(over_tcp).await, "");
    assert!(until_closed(over_http).await.starts_with("GET / HTTP/1.1"));
}
