// SPDX-License-Identifier: BSD-3-Clause
//! 32 clients race through two servers, while those are killed and the database restarts.

#[path = "../../../../gate/src/tests/history.rs"]
mod history;

use std::net::SocketAddr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use velocity_gate::{Kind, Resolution, State};
use velocity_test_stores::wait_until;

use self::history::{History, INVARIANTS, Span};
use super::*;
use crate::harness::attempt;

const CLIENTS: usize = 32;
const SESSIONS_BETWEEN_FAULTS: usize = 40;
const PAUSE: Duration = Duration::from_millis(25);

struct Race {
    servers: Mutex<[SocketAddr; 2]>,
    /// Orders what the clients see.
    clock: AtomicU64,
    is_over: AtomicBool,
    /// Each resource's path, and what has happened to it.
    resources: Vec<(String, Mutex<History>)>,
    /// Each session's path, with the state in which its client last saw it.
    endings: Mutex<Vec<(String, Value)>>,
    unanswered: AtomicU64,
}

struct Racer<'a> {
    race: &'a Race,
    resource: &'a str,
    history: &'a Mutex<History>,
    dice: StdRng,
}

/// Ends the race even if a check fails, so that the clients can be joined.
struct Flag<'a>(&'a AtomicBool);

impl Drop for Flag<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

impl Race {
    fn now(&self) -> u64 {
        self.clock.fetch_add(1, SeqCst)
    }

    fn let_run(&self) {
        let ended = || self.endings.lock().unwrap().len();
        let goal = ended() + SESSIONS_BETWEEN_FAULTS;
        wait_until("more sessions have ended", || ended() >= goal);
    }

    fn has_seen(&self, kind: Kind, state: State) -> bool {
        let mut histories = self.resources.iter().map(|(_, history)| history.lock().unwrap());
        histories.any(|history| history.spans.iter().any(|it| (it.kind, it.state) == (kind, state)))
    }
}

impl Racer<'_> {
    /// Repeats the request, on either server, until it has a verdict.
    fn ask(
        &mut self,
        method: &str,
        rest: &str,
        header: (&str, &str),
        body: &Value,
    ) -> (u16, Value) {
        let target = format!("{}{rest}", self.resource);
        let started = Instant::now();
        loop {
            let server = *self.race.servers.lock().unwrap().choose(&mut self.dice).unwrap();
            match attempt(server, method, &target, Some(header), body) {
                Some((status @ ..500, reply)) => return (status, reply),
                other => assert!(started.elapsed().as_secs() < 120, "{rest}: {other:?}"),
            }
            self.race.unanswered.fetch_add(1, SeqCst);
            thread::sleep(4 * PAUSE);
        }
    }

    fn look(&mut self, rest: &str) -> Value {
        self.ask("GET", rest, PATIENT, &json!({})).1
    }

    fn take_a_turn(&mut self) {
        let status = self.look("");
        let routes = match status["recoveryRequired"] == true {
            true => ["recoveries", "recoveries", "writes", "reads"],
            false => ["writes", "writes", "snapshots", "reads"],
        };
        let route = *routes.choose(&mut self.dice).unwrap();
        let stalls = self.dice.random_ratio(1, 16);
        let mut body = json!({"owner": "racer", "leaseSeconds": if stalls { 1 } else { 60 }});
        if route == "writes" {
            body["baseVersion"] = status["activeVersion"].clone();
        }
        let (route, key) = (format!("/{route}"), self.dice.random::<u64>().to_string());
        let asked = self.race.now();
        let first = self.ask("POST", &route, ("Idempotency-Key", &key), &body);
        let granted = self.race.now();
        let again = self.ask("POST", &route, ("Idempotency-Key", &key), &body);
        self.history.lock().unwrap().replay_differed |= again != first;
        match first {
            (201, grant) => self.hold(&grant, stalls, (asked, granted)),
            (409, _) => thread::sleep(4 * PAUSE),
            other => panic!("{route}: {other:?}"),
        }
    }

    fn hold(&mut self, grant: &Value, stalls: bool, (asked, granted): (u64, u64)) {
        let kind = serde_json::from_value(grant["kind"].clone()).unwrap();
        let session = format!("/sessions/{}", text(grant, "sessionId"));
        let mut held_until = granted;
        let mut act = |racer: &mut Self, method, action: &str, body: Value| {
            let sent = racer.race.now();
            let (status, reply) =
                racer.ask(method, &format!("{session}/{action}"), token_of(grant), &body);
            assert!(status < 300 || reply["code"] == "SESSION_ENDED", "{action}: {reply}");
            held_until = if status < 300 { sent } else { held_until };
            status < 300
        };
        if kind == Kind::Snapshot {
            act(self, "PUT", "components/version", grant["version"].clone());
        }
        thread::sleep(PAUSE);
        while stalls && self.look(&session)["state"] == "OPEN" {
            thread::sleep(4 * PAUSE);
        }
        let (ending, body) = match (kind, self.dice.random_range(0..8)) {
            (_, 0) => ("abort", json!({})),
            (Kind::Write, 1) => ("uncertain", json!({})),
            (Kind::Recovery, ..4) => ("resolve", json!({"resolution": "ACCEPT_WRITE"})),
            (Kind::Recovery, _) => ("resolve", json!({"resolution": "RESTORE_PREVIOUS"})),
            _ => ("complete", json!({})),
        };
        let has_ended_twice = act(self, "POST", ending, body) && stalls;
        let is_revived = act(self, "POST", "renew", json!({"leaseSeconds": 60}));

        let seen = self.look(&session);
        self.history.lock().unwrap().spans.push(Span {
            kind,
            token: text(grant, "fencingToken").parse().unwrap(),
            version: text(grant, "version").parse().unwrap(),
            asked,
            granted,
            held_until,
            state: serde_json::from_value(seen["state"].clone()).unwrap(),
            resolution: serde_json::from_value(seen["resolution"].clone()).unwrap(),
            acted_after_ending: has_ended_twice || is_revived,
        });
        self.race.endings.lock().unwrap().push((format!("{}{session}", self.resource), seen));
    }
}

#[test]
fn the_history_of_a_race_with_kills_and_restarts_is_sound() {
    let mut postgres = Postgres::start();
    let setup = setup(&postgres);
    let mut servers = [(); 2].map(|()| setup.start());
    let resources = (0..4).map(|number| {
        let path = format!("{RESOURCE}-{number}");
        let writer = ["BLOCK_WRITER", "INVALIDATE_SNAPSHOT"][number % 2];
        let policy = json!({"snapshots": true, "writerDuringSnapshot": writer}).to_string();
        assert_eq!(servers[0].admin().send("PUT", &path, &[], policy.as_bytes()).status, 201);
        (path, Mutex::default())
    });
    let race = &Race {
        resources: resources.collect(),
        servers: servers.each_ref().map(|server| server.address).into(),
        clock: 0.into(),
        is_over: false.into(),
        endings: Mutex::default(),
        unanswered: 0.into(),
    };

    thread::scope(|scope| {
        let _flag = Flag(&race.is_over);
        for (seed, (resource, history)) in (0..).zip(race.resources.iter().cycle()).take(CLIENTS) {
            let mut racer = Racer { race, resource, history, dice: StdRng::seed_from_u64(seed) };
            scope.spawn(move || {
                while !race.is_over.load(SeqCst) {
                    racer.take_a_turn();
                }
            });
        }
        for (victim, take_down) in [Postgres::kill, Postgres::stop].into_iter().enumerate() {
            race.let_run();
            // Dropping a server kills it. Its clients learn of the successor only afterwards.
            servers[victim] = setup.start();
            race.servers.lock().unwrap()[victim] = servers[victim].address;
            race.let_run();
            take_down(&mut postgres);
            postgres.restart();
        }
        race.let_run();
        let fates = [(Kind::Write, State::Expired), (Kind::Snapshot, State::Invalidated)];
        for (kind, state) in fates.into_iter().chain(Kind::ALL.map(|it| (it, State::Completed))) {
            while !race.has_seen(kind, state) {
                assert!(race.endings.lock().unwrap().len() < 5_000, "no {kind} was {state}");
                race.let_run();
            }
        }
    });

    assert!(race.unanswered.load(SeqCst) > 0, "no request met a fault");
    let client = &mut servers[0].admin();
    for (path, seen) in race.endings.lock().unwrap().iter() {
        assert_eq!(client.get(path).json, *seen, "an ending did not last");
    }
    for (path, history) in &race.resources {
        let mut history = history.lock().unwrap();
        history.spans.sort_by_key(|span| span.token);
        for (name, holds) in INVARIANTS {
            assert!(holds(&history), "'{name}' fails for {history:#?}");
        }
        let tokens = history.spans.iter().map(|span| span.token);
        assert!(tokens.eq(1..=history.spans.len() as u64), "a retry was admitted a second time");
        let is_published =
            |span: &&Span| (span.kind, span.state) == (Kind::Snapshot, State::Completed);
        for Span { version, .. } in history.spans.iter().filter(is_published) {
            let stored = client.get(&format!("{path}/snapshots/{version}/components/version"));
            assert_eq!(stored.text, format!("\"{version}\""));
        }
    }
}
