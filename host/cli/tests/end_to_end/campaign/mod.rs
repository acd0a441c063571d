// SPDX-License-Identifier: BSD-3-Clause
//! Two servers under keyed load, while servers are killed, the store fails and links break.
//!
//! `CAMPAIGN_SEED` and `CAMPAIGN_ROUNDS` choose the faults; `make campaign` runs many. Each round
//! has every fault that suits the store once, in an order and at moments that the seed decides.

mod arenas;
mod load;

use std::env;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

use self::arenas::{Arena, Fault};
use self::load::{Ledger, Load};

const WRITERS: usize = 8;

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect(name))
}

fn run(mut arena: impl Arena) -> Ledger {
    let (seed, rounds) = (setting("CAMPAIGN_SEED", 1), setting("CAMPAIGN_ROUNDS", 1));
    let mut random = SmallRng::seed_from_u64(seed);
    let mut setup = arena.setup();
    setup.features = load::FEATURES.to_owned();
    let mut servers = vec![setup.start(), setup.start()];
    servers[0].declare_history_complete();
    let addresses = Mutex::new([servers[0].address, servers[1].address]);
    let load = Load::default();

    thread::scope(|scope| {
        (0..WRITERS).for_each(|_| _ = scope.spawn(|| load.write(&addresses)));
        let _stop = load.stop_on_drop();
        for _ in 0..rounds {
            let mut faults = [&[Fault::KillServer], arena.faults()].concat();
            faults.shuffle(&mut random);
            for fault in faults {
                load.wait_for_progress();
                thread::sleep(Duration::from_millis(random.random_range(0..100)));
                if fault == Fault::KillServer {
                    let victim = random.random_range(0..2);
                    drop(servers.remove(victim));
                    servers.insert(victim, setup.start());
                    addresses.lock().unwrap()[victim] = servers[victim].address;
                } else {
                    arena.strike(fault);
                }
            }
        }
        load.wait_for_progress();
    });
    let ledger = load.audit(&servers[0]);
    println!("CAMPAIGN_SEED={seed} CAMPAIGN_ROUNDS={rounds}: {ledger:?}");
    assert_eq!(ledger.doubled, 0);
    assert!(ledger.retries > 0, "no fault met the load");
    ledger
}

#[test]
fn postgres_loses_nothing_across_restarts_and_knows_it() {
    let ledger = run(arenas::postgres());
    assert_eq!((ledger.lost, ledger.is_partial), (0, false));
}

#[test]
fn redis_that_syncs_every_write_loses_nothing_across_restarts() {
    assert_eq!(run(arenas::synced_redis()).lost, 0);
}

#[test]
fn a_redis_failover_doubles_nothing_and_turns_values_partial() {
    assert!(run(arenas::redis_under_sentinel()).is_partial);
}
