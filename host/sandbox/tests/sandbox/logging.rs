// SPDX-License-Identifier: BSD-3-Clause
//! What a guest's text looks like by the time that it reaches the log or a caller.

use std::io::{self, Write};
use std::sync::Once;
use std::time::Instant;

use parking_lot::Mutex;
use tempfile::NamedTempFile;
use velocity_sandbox::{Limits, Secret, Settings, SettingsBuilder};

use crate::puppet::{Puppet, limits, try_open};

/// The whole process shares one log, since `tracing` caches across threads which lines are wanted.
static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Starts to keep the log. The result gives the lines that hold `mark`.
pub(crate) fn watch(mark: String) -> impl Fn() -> Vec<String> {
    static STARTED: Once = Once::new();
    STARTED
        .call_once(|| tracing_subscriber::fmt().with_ansi(false).with_writer(|| LogWriter).init());
    move || {
        let log = String::from_utf8(LOG.lock().clone()).unwrap();
        log.lines().filter(|line| line.contains(&mark)).map(str::to_owned).collect()
    }
}

fn logged(backend: &str) -> (SettingsBuilder, impl Fn() -> Vec<String>) {
    (Settings::builder(backend).limits(limits()), watch(format!("backend={backend:?}")))
}

#[tokio::test]
async fn lines_within_the_cap_arrive_escaped() {
    let (settings, lines) = logged("quiet");
    Puppet::open(settings).await.does("log 10").await;
    assert_eq!(lines().len(), 20);
    assert!(lines()[0].contains(r"chatter\n\u{1b}[2J"), "{}", lines()[0]);
}

#[tokio::test]
async fn a_flood_is_capped_and_reported() {
    let (settings, lines) = logged("noisy");
    let mut puppet =
        Puppet::open(settings.limits(Limits { log_bytes_per_second: 1000, ..limits() })).await;
    let start = Instant::now();
    puppet.does("log 5000").await;
    let seconds = start.elapsed().as_secs() as usize + 2;
    assert!(lines().len() <= seconds * (1000 / 64), "{} lines", lines().len());
    assert!(lines().iter().any(|line| line.contains("logs too much")));
}

#[tokio::test]
async fn a_denied_request_logs_the_setting_that_would_grant_it() {
    let (settings, lines) = logged("denied");
    let (_listener, port) = crate::servers::listen().await;
    Puppet::open(settings)
        .await
        .is_refused(&format!("http http 127.0.0.1:{port} 60000"), "Denied")
        .await;
    assert!(lines()[0].contains(&format!("add \"127.0.0.1:{port}\" to this backend's `allow`")));
}

#[tokio::test]
async fn secrets_reach_no_error_no_log_and_no_debug_output() {
    let (settings, lines) = logged("leaky");
    let file = NamedTempFile::new().unwrap();
    let settings = settings
        .url("redis://app:hush%2Furl@127.0.0.1")
        .option("secretAccessKey", "hush-option")
        .option("table", "counts")
        .secret("fixed", Secret::Literal("hush-fixed".into()))
        .secret("rotating", Secret::File(file.path().into()));
    let mut puppet = Puppet::open(settings.clone()).await;
    std::fs::write(&file, "hush-rotated").unwrap();

    let mut leaks =
        vec![try_open(settings.clone().option("answer", "refusal")).await.unwrap_err().to_string()];
    for command in ["leak fixed", "leak rotating"] {
        leaks.push(puppet.attempt(command).await.unwrap_err().to_string());
    }
    leaks.extend(lines());
    assert_eq!(leaks.len(), 7);
    for leak in leaks {
        assert!(
            !leak.contains("hush") && leak.contains("[redacted]") && leak.contains("counts"),
            "{leak}"
        );
    }
    assert!(!format!("{settings:?} {:?}", settings.clone().build()).contains("hush"));
}
