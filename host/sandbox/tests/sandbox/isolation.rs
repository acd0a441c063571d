// SPDX-License-Identifier: BSD-3-Clause
//! A guest reaches nothing of the machine but clocks and its own secrets.

use std::io::ErrorKind;
use std::time::SystemTime;

use velocity_sandbox::{Hooks, Secret, SettingsError};

use crate::puppet::{Puppet, settings};
use crate::servers::listen;

#[tokio::test]
async fn files_and_the_environment_are_empty() {
    let directory = tempfile::tempdir().unwrap();
    let (existing, new) = (directory.path().join("existing"), directory.path().join("new"));
    std::fs::write(&existing, "private").unwrap();

    let mut puppet = Puppet::open(settings()).await;
    puppet.is_refused(&format!("read-file {}", existing.display()), "No such file").await;
    puppet.is_refused(&format!("write-file {}", new.display()), "No such file").await;
    assert!(!new.exists());
    assert_ne!(std::env::vars_os().count(), 0);
    assert_eq!(puppet.does("environment").await, "");
}

#[tokio::test]
async fn an_ungranted_listener_sees_nothing() {
    let (listener, port) = listen().await;
    let (_neighbour, granted) = listen().await;
    let mut puppet = Puppet::open(settings().url(format!("redis://127.0.0.1:{granted}"))).await;

    let advice = format!(r#"add \"127.0.0.1:{port}\" to this backend"#);
    puppet.is_refused(&format!("tcp connect 127.0.0.1 {port}"), &advice).await;
    puppet.is_refused(&format!("tcp connect localhost {port}"), "Denied").await;
    puppet.is_refused(&format!("wasi-connect 127.0.0.1:{port}"), "Permission denied").await;
    for authority in [format!("127.0.0.1:{port}"), format!("127.0.0.1:{granted}@127.0.0.1:{port}")]
    {
        puppet.is_refused(&format!("http http {authority} 60000"), "HttpRequestDenied").await;
    }
    assert_eq!(listener.into_std().unwrap().accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn wasi_sockets_open_nothing_even_where_there_is_a_grant() {
    let (listener, port) = listen().await;
    let mut puppet = Puppet::open(settings().allow(format!("127.0.0.1:{port}"))).await;
    puppet.is_refused(&format!("wasi-connect 127.0.0.1:{port}"), "Permission denied").await;
    puppet.is_refused("wasi-listen 127.0.0.1:0", "Permission denied").await;
    puppet.is_refused("wasi-datagram 127.0.0.1:0", "Permission denied").await;
    puppet.is_refused(&format!("wasi-resolve localhost:{port}"), "failed to lookup").await;
    assert_eq!(listener.into_std().unwrap().accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_secret_file_is_read_afresh_and_only_named_secrets_exist() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let named = settings().secret("login", Secret::File(file.path().into()));
    let mut puppet = Puppet::open(named.clone()).await;
    for (saved, value) in [("first\n", "first"), ("\u{feff}second\r\n", "second")] {
        std::fs::write(&file, saved).unwrap();
        assert_eq!(puppet.does("secret login").await, value);
    }
    puppet.is_refused("secret other", "no such secret").await;

    file.close().unwrap();
    puppet.is_refused("secret login", "no such secret").await;
    assert!(
        matches!(named.build(), Err(SettingsError::SecretFile { name, .. }) if name == "login")
    );
}

#[tokio::test]
async fn the_clock_is_true_unless_a_hook_skews_it() {
    let now_ms = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    for clock_skew_ms in [0, 86_400_000, -86_400_000] {
        let mut puppet = Puppet::open_with(settings(), Hooks { clock_skew_ms, links: None }).await;
        let before = now_ms();
        let seen: i64 = puppet.does("clock").await.parse().unwrap();
        assert!((before..=now_ms()).contains(&(seen - clock_skew_ms)));
    }
}
