// SPDX-License-Identifier: BSD-3-Clause
//! Takes from a failing script all that its failure can do without.

use std::time::{Duration, Instant};

use super::script::Step;
use crate::verdict::Stop;

/// After this long, the script is reported as it stands.
const PATIENCE: Duration = Duration::from_secs(60);

struct Shrinker<Replay> {
    script: Vec<Step>,
    failure: Stop,
    replay: Replay,
    give_up: Instant,
}

/// `replay` plays a script from the start, and gives its failure.
pub(super) async fn shrink(
    script: Vec<Step>,
    failure: Stop,
    replay: impl AsyncFnMut(&[Step]) -> Option<Stop>,
) -> (Vec<Step>, Stop) {
    let mut shrinker = Shrinker { script, failure, replay, give_up: Instant::now() + PATIENCE };
    shrinker.thin(|script| Some(script)).await;
    for step in 0..shrinker.script.len() {
        shrinker.thin(|script| script[step].events_mut()).await;
    }
    shrinker.thin(|script| Some(script)).await;
    for step in 0..shrinker.script.len() {
        for event in 0..3 {
            // An event keeps its place in the batch even with no touch left.
            shrinker
                .thin(|script| Some(&mut script[step].events_mut()?.get_mut(event)?.touches))
                .await;
        }
    }
    (shrinker.script, shrinker.failure)
}

impl<Replay: AsyncFnMut(&[Step]) -> Option<Stop>> Shrinker<Replay> {
    /// Removes ever shorter runs from one list inside the script, as long as it still fails.
    async fn thin<T>(&mut self, list: impl Fn(&mut Vec<Step>) -> Option<&mut Vec<T>>) {
        let length = |script: &mut Vec<Step>| list(script).map_or(0, |list| list.len());
        let mut run = length(&mut self.script).div_ceil(2);
        while run > 0 {
            let mut end = length(&mut self.script);
            while end > 0 && Instant::now() < self.give_up {
                let start = end.saturating_sub(run);
                let mut shorter = self.script.clone();
                list(&mut shorter).expect("the list has items").drain(start..end);
                if let Some(failure) = (self.replay)(&shorter).await {
                    (self.script, self.failure) = (shorter, failure);
                }
                end = start;
            }
            run /= 2;
        }
    }
}
