//! Whether rewards are cues that an agent's memory should take in.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Steps show that rewards follow from percepts only if at least one in so many repeats an earlier step.
const ONE_REPEAT_IN: usize = 4;

/// Whether a reward may say something that its action and the percepts on either side of it do not. If not, testing it
/// as a cue could only raise false alarms.
///
/// Each step is its place, its action and its class of reward. `percepts` gives those before and after a place.
pub(super) fn may_be_cues<P: Hash + Eq>(
    steps: impl Iterator<Item = (usize, u32, u32)> + Clone,
    percepts: impl Fn(usize) -> P,
) -> bool {
    if distinct_keys(steps.clone().map(|(_, action, reward)| (action, reward))).is_some() {
        return false;
    }
    let count = steps.clone().count();
    distinct_keys(steps.map(|(place, action, reward)| ((action, percepts(place)), reward)))
        .is_none_or(|distinct| ONE_REPEAT_IN * (count - distinct) < count)
}

/// `None` if some key comes with two rewards.
fn distinct_keys<K: Hash + Eq>(mut pairs: impl Iterator<Item = (K, u32)>) -> Option<usize> {
    let mut known = FxHashMap::default();
    pairs.all(|(key, reward)| *known.entry(key).or_insert(reward) == reward).then_some(known.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reward_is_no_cue_where_the_action_or_repeated_percepts_settle_it() {
        let cues = |reward: fn(usize) -> usize, percepts: usize| {
            may_be_cues((0..60).map(|place| (place, place as u32 % 2, reward(place) as u32)), |place| place % percepts)
        };
        assert!(!cues(|place| place % 2, 60) && !cues(|place| place % 3, 3));
        assert!(cues(|place| place % 5, 3) && cues(|place| place % 3, 60));
    }
}
