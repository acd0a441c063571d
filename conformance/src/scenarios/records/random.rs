// SPDX-License-Identifier: BSD-3-Clause
//! Seeded random calls, judged by the reference model. Few keys make for many collisions.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use velocity_sandbox::contract::Instant;

use super::prelude::*;

const STEPS: usize = 25;
const KEYS: [&str; 5] = ["a", "aa", "b", "c", "d"];

pub(super) fn register(suite: &mut Suite) {
    suite.topic("records", &[Need::Records]).add(
        "random calls agree with the reference model",
        async |trial: &mut Trial<'_>| {
            for round in 0..trial.options.rounds {
                let seed = trial.options.seed.wrapping_add(round.into());
                let replay = format!("with --seed {seed} --rounds 1");
                play(trial, seed).await.map_err(|stop| stop.within(&replay))?;
            }
            Ok(())
        },
    );
}

async fn play(trial: &mut Trial<'_>, seed: u64) -> Verdict {
    trial.start_over().await?;
    let shelves = ["-a", "-b"].map(|suffix| trial.partition(suffix));
    let mut dice = Dice { random: StdRng::seed_from_u64(seed), revision: 0 };
    for _ in 0..STEPS {
        let count = dice.random.random_range(1..=4);
        let commits: Vec<_> = (0..count).map(|_| dice.commit(trial, &shelves)).collect();
        trial.commit_batch(&commits).await?;
        trial.set_clock(dice.time(trial));
        if dice.random.random_bool(0.3) {
            trial.switch_replica().await?;
        }
        let shelf = dice.shelf(&shelves);
        trial.look_up(&[shelf.lookup(KEYS)]).await?;
        trial.list(&dice.span(shelf)).await?;
    }
    Ok(())
}

struct Dice {
    random: StdRng,
    revision: u64,
}

impl Dice {
    fn shelf<'a>(&mut self, shelves: &'a [Partition; 2]) -> &'a Partition {
        &shelves[usize::from(self.random.random_bool(0.3))]
    }

    /// Now or a few whole units on, so that times often coincide.
    fn time(&mut self, trial: &Trial<'_>) -> Instant {
        trial.now() + trial.scale.ms(self.random.random_range(-1..3).max(0))
    }

    fn commit(&mut self, trial: &Trial<'_>, shelves: &[Partition; 2]) -> Commit {
        let (shelf, count) = (self.shelf(shelves), self.random.random_range(1..=3));
        let keys: Vec<_> = KEYS.choose_multiple(&mut self.random, count).collect();
        let mut commit = shelf.commit(keys.into_iter().map(|&key| {
            self.revision += 1;
            match self.random.random_range(0..4) {
                0 => delete(key),
                1 => put(key, self.revision),
                _ => put_until(self.time(trial), key, self.revision),
            }
        }));
        for write in &mut commit.writes {
            // As of the origin, so that conditions also name items that have expired.
            let held = trial.model.shelves.live(&commit.partition, write.key(), trial.time(0));
            write.expect = match self.random.random_range(0..5) {
                0 => Any,
                1 => Absent,
                _ => held.map_or(Absent, |item| Revision(item.revision)),
            };
        }
        Commit { before: self.random.random_bool(0.2).then(|| self.time(trial)), ..commit }
    }

    fn span(&mut self, shelf: &Partition) -> Span {
        let mut edge =
            || KEYS.get(self.random.random_range(0..2 * KEYS.len())).map(|&key| key.into());
        let (above, below) = (edge(), edge());
        let (descending, limit) = (self.random.random(), self.random.random_range(1..=4));
        Span { above, below, descending, limit, ..shelf.span() }
    }
}
