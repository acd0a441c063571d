// SPDX-License-Identifier: BSD-3-Clause
use std::fs;
use std::time::Duration;

use super::*;

const SECRET: &str = "0123456789abcdef0123456789abcdef";
const HASH: &str = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";

/// Reads a small configuration in which `changes` replace or add top-level fields.
fn read_with(changes: &str) -> Result<Config, String> {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("secret"), format!("{SECRET}\r\n")).unwrap();
    fs::write(directory.path().join("short"), format!("\u{feff}{}\n", &SECRET[1..])).unwrap();
    let usual = "secret: '${SECRET}', backends: {ram: {component: memory}}, namespaces: {acme: {}}";
    let source = Source::new("f", format!("<<: {{{usual}}}\n{changes}"));
    let variables = |name: &str| match name {
        "SECRET" => Some(SECRET.to_owned()),
        "PORT" => Some("9000".to_owned()),
        _ => None,
    };
    let (config, mistakes) = read(&source, directory.path(), &variables);
    mistakes.or(config).map_err(|mistakes| mistakes.to_string())
}

#[track_caller]
fn only_mistake(changes: &str) -> String {
    let message = read_with(changes).err().unwrap_or_else(|| panic!("{changes} was accepted"));
    assert_eq!(message.lines().count(), 1, "{message}");
    message
}

fn backend(fields: &str) -> String {
    format!("backends: {{b: {{component: redis, {fields}}}}}")
}

fn key(changes: &str) -> String {
    format!("{{<<: {{name: k, sha256: {HASH}, namespaces: [acme], roles: [query]}}, {changes}}}")
}

#[test]
fn the_smallest_configuration_gets_the_defaults() {
    let config = read_with("").unwrap();
    assert_eq!(config.listen, Some(DEFAULT_LISTEN));
    assert_eq!(config.namespaces[0].settings, NamespaceSettings::default());
    assert!(config.namespaces[0].features.is_none());
}

#[test]
fn settings_reach_their_namespaces_and_backends() {
    let config = read_with(
        "
listen: localhost:${PORT}
secret: {file: secret}
defaultDeadline: 250ms
http: {bodyBytes: 100, headerTimeout: 1s}
control: b
snapshots: b
backends:
  b: {component: ../b.wasm, instances: 3, limits: {memoryMib: 64, callTime: 2s}}
namespaces:
  a: {idempotencyRetention: 1d, limits: {batchEvents: 5, textBytes: '${PORT}'}}
  b: {defaultDeadline: 2s}",
    )
    .unwrap();
    assert_eq!(config.listen, "127.0.0.1:9000".parse().ok());
    assert_eq!((config.http.max_body_bytes, config.http.header_timeout.as_secs()), (100, 1));

    let [a, b] = [0, 1].map(|index| &config.namespaces[index].settings);
    assert_eq!([a, b].map(|settings| settings.default_deadline.as_millis()), [250, 2_000]);
    assert_eq!(a.idempotency_retention, Duration::from_secs(86_400));
    assert_eq!((a.limits.max_batch_events, a.limits.max_text_bytes), (5, 9_000));

    let backend = config.backends[0].1.as_ref().unwrap();
    assert!(matches!(&backend.code, Code::File(path) if path.is_absolute()));
    assert_eq!(backend.pool.instances.map(usize::from), Some(3));
    let limits = backend.settings.limits();
    assert_eq!((limits.memory_bytes, limits.call_time), (64 << 20, Duration::from_secs(2)));
}

#[test]
fn listening_beyond_loopback_takes_a_proxy() {
    for address in ["0.0.0.0:80", "[::]:80", "192.0.2.1:80"] {
        let listen = format!("listen: '{address}'");
        assert!(only_mistake(&listen).contains("behindTlsProxy: true"));
        assert!(read_with(&format!("{listen}\nbehindTlsProxy: true")).is_ok());
    }
    assert!(read_with("listen: '[::1]:80'").is_ok());
}

#[test]
fn each_bad_setting_gives_one_mistake_that_says_why() {
    let keys = |changes| format!("keys: [{}]", key(changes));
    let second_key = |changes: &str| format!("keys: [{}, {}]", key(""), key(changes));
    for (changes, expected) in [
        ("secret: null".into(), "the field 'secret' is missing"),
        ("secret: ${OTHER}".into(), "f:2:9: secret: the environment variable OTHER is not set"),
        ("secret: {file: short}".into(), "at least 32 characters"),
        ("secret: {file: absent}".into(), "absent: No such file"),
        ("listen: 8080".into(), "write an IP address and a port"),
        ("namespaces: {a: {allowedWindows: [1h, soon]}}".into(), "a.allowedWindows[1]: "),
        ("metrics: {}".into(), "the field 'listen' is missing"),
        ("tls: {certificateFile: secret}".into(), "the field 'keyFile' is missing"),
        ("tls: {certificateFile: secret, keyFile: secret}".into(), "whole certificates in PEM"),
        ("tls: {certificateFile: secret, keyFile: -----BEGIN}".into(), "not its content"),
        ("backend: {}".into(), "the nearest valid name is 'backends'"),
        ("backends: {}".into(), "name a backend"),
        ("control: rom".into(), "unknown backend 'rom'; the nearest valid name is 'ram'"),
        ("defaultDeadline: 2m".into(), "at most 1m"),
        ("namespaces: {Acme: {}}".into(), "1 to 64 characters of a-z"),
        ("namespaces: {a: {features: absent}}".into(), "namespaces.a.features: cannot read"),
        ("namespaces: {a: {limits: {dimensions: 0}}}".into(), "a whole number from 1 to"),
        ("backends: {b: {component: reddis}}".into(), "expected a built-in component ("),
        (backend("allow: ['db:1', db]"), "backends.b.allow[1]: "),
        (backend("options: {a: [b]}"), "backends.b.options.a: expected a single value"),
        (backend("secrets: {a: {file: absent}}"), "backends.b.secrets.a: cannot read"),
        (backend("caFile: secret"), "backends.b.caFile: the CA must be"),
        (backend("instances: 0"), "a whole number from 1 to 256"),
        (keys("sha256: abc"), "64 hex characters"),
        (keys("roles: [write]"), "expected one of record, query"),
        (keys("namespaces: ['*']"), "1 to 64 characters of a-z"),
        (second_key("name: other"), "keys[1].sha256: another key has this hash"),
        (
            second_key(&format!("sha256: {}", "0".repeat(64))),
            "keys[1].name: another key has this name",
        ),
    ] {
        let message = only_mistake(&changes);
        assert!(message.contains(expected), "{changes}\n{message}");
    }
}

#[test]
fn no_mistake_repeats_a_secret() {
    for changes in [
        "secret: hunter2".into(),
        "secret: {hunter2}".into(),
        "secret: [hunter2]".into(),
        "secret: 'hunter2${'".into(),
        "secret: *hunter2".into(),
        "secret: !hunter2".into(),
        "backends: {b: {component: 'redis://:hunter2@db'}}".into(),
        "backends: {b: 'redis://:hunter2@db'}".into(),
        format!("keys: [{}]", key("sha256: hunter2")),
        backend("url: 'redis://:hunter2@db:port'"),
        backend("url:redis://:hunter2@db"),
        backend("allow: ['redis://:hunter2@db:1']"),
        backend("options: {password:hunter2}"),
    ] {
        let message = only_mistake(&changes);
        assert!(!message.contains("hunter2"), "{message}");
    }
    for changes in ["control: ${SECRET}", "secret: {file: '${SECRET}'}"] {
        assert!(!only_mistake(changes).contains(SECRET));
    }
}

#[test]
fn the_gates_limits_are_read_and_held_to_their_bounds() {
    let limits = "gate: {maxLease: 2h, maxReads: 3, maxParticipants: 4, retention: 5m, \
                  callbackTimeout: 6s, transferBytes: 7000000}";
    let gate = read_with(limits).unwrap().gate.check(&Default::default()).unwrap();
    let times = [gate.limits.max_lease, gate.limits.retention, gate.limits.callback_timeout];
    assert_eq!(times.map(|time| time.as_secs()), [7_200, 300, 6]);
    assert_eq!((gate.limits.max_reads, gate.limits.max_participants), (3, 4));
    assert_eq!(gate.transfer_bytes, 7_000_000);

    for (name, beyond) in [
        ("maxLease", "8d"),
        ("maxReads", "513"),
        ("maxParticipants", "33"),
        ("retention", "999ms"),
        ("callbackTimeout", "61m"),
        ("transferBytes", "1000"),
    ] {
        assert!(only_mistake(&format!("gate: {{{name}: {beyond}}}")).contains(name));
    }
    let participant = "participants: {p: {url: 'https://p', namespaces: [acme], caFile: secret}}";
    assert!(only_mistake(participant).contains("no certificates"));
}
