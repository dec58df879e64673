//! What is established when the searches run out of work.

use super::{assert_near, compiled};
use crate::analysis::{Analysis, Options, Verdict, analyze, judged_groups};
use crate::model::{Outcome, Pomdp};
use crate::plan::fully_observed;

/// Name the first card at every step, as a small deck is dealt.
const DECK: &str = "task RepeatFirst {
  discount 1
  var first: 0..2 = uniform(0..2)
  var card: 0..2 = first
  var left[suit in 0..2]: 0..8 = if suit == first then 7 else 8
  action say(suit in 0..2) { reward (if suit == first then 1 else -1) / 23 }
  step { card = categorical(left); left[card] -= 1 }
  terminal when sum(left[suit] for suit in 0..2) == 0
  sensor shown = card
}";

const ENDLESS_DECK: &str = "task RepeatFirst {
  discount 1
  var first: 0..3 = uniform(0..3)
  var card: 0..3 = first
  action say(suit in 0..3) { reward 1 when suit == first }
  step { card = uniform(0..3) }
  sensor shown = card
}";

fn hurried(text: &str, horizon: Option<u32>, effort: f64) -> Analysis {
    analyze(&compiled(text).0, Options { horizon, planning_effort: Some(effort), ..Options::default() })
}

#[test]
fn a_task_of_recall_is_settled_with_too_little_work_to_value_one_policy() {
    let found = hurried(DECK, None, 1e-3);
    assert_eq!((found.values.memoryless, found.needs_memory, found.exact.optimal), (None, Some(true), true));
    assert_near(found.values.optimal.lower, 1.0);
    assert_eq!(found.values.memoryless_stochastic, found.values.random);
    assert!(found.values.memoryless_deterministic_upper.unwrap() < 1.0);
}

#[test]
fn a_horizon_too_long_to_follow_still_gets_a_verdict() {
    let found = hurried(ENDLESS_DECK, Some(20_000), 0.01);
    assert!(found.left_out.is_some() && found.needs_memory == Some(true));
    assert_near(found.values.optimal.lower, 20_000.0);

    let in_view =
        hurried(&ENDLESS_DECK.replace("shown = card", "shown = card; sensor hint = first"), Some(20_000), 0.01);
    assert!(in_view.left_out.is_some() && in_view.exact.optimal && in_view.needs_memory != Some(true));
}

/// Meeting each state with each of its observations would take 10^10 steps, or more memory than there is.
#[test]
fn no_stage_pairs_every_state_with_every_observation() {
    const COUNT: u32 = 100_000;
    let (ring, _) = compiled(&format!(
        "task Ring {{ discount 0.5; var x: 0..{COUNT} - 1 = uniform(0..{COUNT} - 1); action go {{ x = (x + 1) % {COUNT}; reward 1 when x == 5 }} }}"
    ));
    let alike = |row: &[Outcome]| Vec::from_iter(row.iter().map(|outcome| Outcome { emission: 0, ..*outcome }));
    let pomdp = Pomdp {
        start: alike(&ring.start),
        transitions: ring.transitions.iter().map(alike).collect(),
        observations: (0..COUNT).map(|seen| seen.to_string().into()).collect(),
        emissions: [(0..COUNT).map(|seen| (seen, 1.0 / f64::from(COUNT)))].into_iter().collect(),
        ..ring
    };
    let groups = judged_groups(&pomdp, fully_observed(&pomdp, None).ok().as_ref());
    assert_eq!((groups.len(), groups[0].verdict), (1, Some(Verdict::Misleading)));
    let options = Options { perceptual: &[true], planning_effort: Some(1e-3), ..Options::default() };
    assert_eq!(analyze(&pomdp, options).groups[0].states.len(), COUNT as usize);
}
