// SPDX-License-Identifier: BSD-3-Clause
//! Seeded random scripts, judged by the reference model.

mod generate;
mod script;
mod shrink;

use self::generate::generate;
use self::script::{Step, define_plans, play};
use self::shrink::shrink;
use crate::harness::Trial;
use crate::suite::{Need, Suite};
use crate::verdict::{Stop, Verdict};

pub(crate) fn register(suite: &mut Suite) {
    suite
        .topic("random", &[Need::Counters])
        .add("any sequence of calls agrees with the reference model", random_scripts);
}

async fn random_scripts(trial: &mut Trial<'_>) -> Verdict {
    for round in 0..trial.options.rounds {
        let seed = trial.options.seed.wrapping_add(round.into());
        trial.start_over().await?;
        let plans = define_plans(trial)?;
        let script = generate(seed, trial, &plans);
        if let Err(failure) = play(trial, &plans, &script).await {
            let replay = async |script: &[Step]| {
                // A trial that cannot start over says nothing about the script.
                trial.start_over().await.ok()?;
                let plans = define_plans(trial).ok()?;
                play(trial, &plans, script).await.err()
            };
            let (script, failure) = shrink(script, failure, replay).await;
            return Err(explain(trial, seed, &script, &failure));
        }
    }
    Ok(())
}

fn explain(trial: &Trial<'_>, seed: u64, script: &[Step], failure: &Stop) -> Stop {
    let steps: String =
        script.iter().map(|step| format!("\n  {}", step.describe(trial.time(0)))).collect();
    Stop::Fail(format!(
        "{failure}\nshrunk to {} steps, after plan 0 was activated:{steps}\n\
         to replay it, add: --filter random: --seed {seed} --rounds 1",
        script.len()
    ))
}
