//! Tasks whose figures can be worked out by hand.

use super::{CORRIDOR, analyzed, assert_near, compiled, t_maze};
use crate::analysis::{Analysis, HeldPolicy, Options, Perception, analyze};
use crate::diagnostic::Source;
use crate::formats::{ReadOptions, pomdp};

#[test]
fn the_corridor_needs_no_memory() {
    let analysis = analyzed(CORRIDOR);
    assert_eq!((analysis.states, analysis.memory_depth, analysis.controller_nodes), (7, Some(0), Some(1)));
    assert_near(analysis.values.memoryless, 5000.0 * 0.8_f64.powi(6));
    assert_near(analysis.payoff_delay, 7.0);
    assert!(analysis.exact.memoryless && analysis.exact.optimal && analysis.exact.payoff_delay);
}

#[test]
fn q_learning_in_the_corridor_settles_on_the_papers_table() {
    // Half of all steps right from the shared look reach s6, and half take three steps to come back to it.
    let shared = 0.5 * 0.8 * 5000.0 / (1.0 - 0.5 * 0.8_f64.powi(2));
    let back = |steps| shared * 0.8_f64.powi(steps);
    let learned = [
        [back(3), back(2)],
        [back(3), back(1)],
        [back(2), shared],
        [back(1), back(2)],
        [back(2), back(1)],
        [back(1), 5000.0],
    ];
    let sampled = [1310.72, 1638.4, f64::midpoint(2048.0, 4000.0), 2560.0, 3200.0, 5000.0];
    let found = analyzed(CORRIDOR).q_learning.unwrap().observations;
    assert_eq!(found.len(), 6);
    for ((settled, learned), sampled) in found.iter().zip(learned).zip(sampled) {
        settled.learned.iter().zip(learned).for_each(|(found, expected)| assert_near(*found, expected));
        assert_near(settled.sampled[1], sampled);
        assert_eq!(settled.preferred.as_deref(), (&*settled.observation == "s3").then_some("left"));
    }
}

#[test]
fn with_full_exploration_the_held_policy_is_the_random_one() {
    let (pomdp, _) = compiled(CORRIDOR);
    let policy = HeldPolicy { actions: vec![0; pomdp.observations.len()], ..HeldPolicy::default() };
    let analysis = analyze(&pomdp, Options { policy: Some(&policy), exploration: 1.0, ..Options::default() });
    assert_near(analysis.q_learning.unwrap().value, analysis.values.random.unwrap());
}

#[test]
fn a_t_maze_needs_a_window_as_long_as_itself() {
    for length in [1, 4, 30] {
        let analysis = analyzed(&t_maze(length, 0.9));
        let optimum = 4.0 * 0.9_f64.powi(length as i32);
        assert_eq!(analysis.memory_depth, Some(length));
        assert_near(analysis.values.windows.last().unwrap().value, optimum);
        assert_near(analysis.payoff_delay, length as f64 + 1.0);
        // Without memory it pays to set out only on the sign that suits one's turn.
        assert_near(analysis.values.memoryless, optimum / 2.0);
    }
}

#[test]
fn tossing_a_coin_can_beat_every_deterministic_policy() {
    let analysis = analyzed(
        "task Alternate {
           discount 0.5
           states a, b
           start uniform({a, b})
           action one { a -> b pays 1 }
           action two { b -> a pays 1 }
           alias a, b
         }",
    );
    assert_near(analysis.values.memoryless, 0.5);
    assert_near(analysis.values.memoryless_stochastic, 1.0);
    assert_near(analysis.values.optimal.lower, 1.5);
    assert_eq!((analysis.memory_depth, analysis.controller_nodes), (Some(1), Some(2)));
    assert!(analysis.exact.memoryless && analysis.values.memoryless_upper.unwrap() < 1.0001);
    assert_near(analysis.memoryless_policy[0].actions["one"], 0.5);
}

#[test]
fn an_endless_reward_at_discount_one_leaves_the_values_out() {
    let analysis =
        analyzed("task Farm { discount 1; states a, b; start a; action go { a -> b -> a pays 1 }; alias a, b }");
    assert!(analysis.unplannable.as_ref().unwrap().contains("unbounded"));
    assert_eq!(analysis.groups[0].verdict, None);
    let json = serde_json::to_value(&analysis).unwrap();
    let values = &json["values"];
    let figures = [&json["memory_depth"], &values["random"], &values["memoryless"], &values["optimal"]["upper"]];
    assert!(figures.iter().all(|figure| figure.is_null()));
    assert_eq!(json["aliased"], serde_json::json!([["a", "b"]]));
}

#[test]
fn at_discount_one_a_policy_that_never_ends_is_worth_minus_infinity() {
    let analysis = analyzed(
        "task Gate {
           discount 1
           states a, b, out
           start a
           terminal when state == out
           reward -1
           action one { a -> b }
           action two { b -> out }
           alias a, b
         }",
    );
    assert_eq!((analysis.values.memoryless, analysis.memory_depth), (Some(f64::NEG_INFINITY), Some(1)));
    assert_near(analysis.values.memoryless_stochastic, -4.0);
    assert_near(analysis.values.optimal.upper, -2.0);
}

#[test]
fn perception_is_adaptive_only_if_looking_can_identify_the_world() {
    let doors = |sensor: &str| {
        let text = format!(
            "task Doors {{
               discount 0.9
               var prize: 0..2 = uniform(0..2)
               var irrelevant: bool = bernoulli(0.5)
               var opened: bool = false
               attention gaze: 0..2 = 0
               terminal when opened
               perceive look(door in 0..2) {{ gaze = door }}
               action open(door in 0..2) {{ reward 1 when door == prize; opened = true }}
               sensor looking_at = gaze
               sensor glitter = {sensor}
             }}"
        );
        analyzed(&text).perception
    };
    assert_eq!(doors("gaze == prize"), Perception::Adaptive);
    assert!(matches!(doors("gaze == prize and prize == 0"), Perception::Insufficient { .. }));
    assert!(matches!(doors("bernoulli(if gaze == prize then 0.9 else 0.1)"), Perception::Insufficient { .. }));
    assert_eq!(analyzed(CORRIDOR).perception, Perception::Passive);
}

#[test]
fn the_files_worked_by_hand_have_their_values() {
    let folder = include_dir::include_dir!("$CARGO_MANIFEST_DIR/tests/pomdp");
    let text = |name: &str| folder.get_file(name).unwrap().contents_utf8().unwrap();
    for line in text("expected.tsv").lines().skip(1) {
        let [name, expected, ..] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("a name and a value") };
        match pomdp::read(&Source::new(name, text(name)), ReadOptions::default()) {
            Ok(read) => {
                assert_near(analyze(&read.pomdp, Options::default()).values.optimal.lower, expected.parse().unwrap())
            }
            Err(errors) => {
                let (line, _) = errors[0].span().unwrap().line_and_column();
                let cause = expected.strip_prefix(&format!("REFUSE line {line}: ")).unwrap();
                assert!(errors[0].message.contains(cause), "{}", errors[0]);
            }
        }
    }
}

/// The expected figures come from an exact enumeration, and the stochastic ones from a separate local search.
#[test]
fn the_cups_and_the_cheese_maze_have_their_known_values() {
    let cups = (include_str!("../../../tasks/cups.task"), 21, [0.041168, 0.0, 0.531441, 0.531441], 0.1609, 2);
    let cheese = (include_str!("../../../tasks/cheese.task"), 10, [-4.994605, -0.3122, 0.425456, 0.494236], 0.098, 1);
    for (text, states, known, stochastic, depth) in [cups, cheese] {
        let Analysis { states: reachable, memory_depth, values, .. } = analyzed(text);
        assert_eq!((reachable, memory_depth), (states, Some(depth)));
        let found = [values.random, values.memoryless, values.optimal.lower, values.fully_observed];
        found.into_iter().zip(known).for_each(|(found, expected)| assert_near(found, expected));
        assert!(values.memoryless_stochastic.unwrap() >= stochastic);
    }
}

#[test]
fn a_learner_that_explores_into_a_trap_learns_minus_infinity() {
    let analysis = analyzed(
        "task Pit { discount 1; states road, pit, home; start road; reward -1; terminal when state == home
           action safe { road -> home }; action jump { road -> pit }; alias road, pit }",
    );
    assert_near(analysis.values.optimal.lower, -1.0);
    assert_eq!(analysis.q_learning.unwrap().observations[0].learned, [f64::NEG_INFINITY; 2]);
}
