//! How agents take a task's rule for rewards, and its horizon.

use crate::support::{Desk, assert_near};

/// The first reward tells which way the last step pays. A sensor tells it too, if `shown`.
const PAID_CUE: &str = "task PaidCue(wait = 0, shown = false, coins = 0) {
  var side: {-1, 1} = uniform({-1, 1})
  var time: 0..wait + 2 = 0
  action go(way in {-1, 1}) {
    reward if time == 0 then 0.1 * side else if time > wait then way * side else 0
    time += 1
  }
  terminal when time == wait + 2
  sensor clock = time
  sensor sign = shown and time == 0 and side == 1
  sensor coin[i in 1..coins] = bernoulli(0.5)
}
task Hidden extends PaidCue { rewards hidden }
";

const REMEMBERING: &str = "nsm, usm, u_tree, pda, udm, belief_learner, window_q(replays = 8), \
    window_q(tabular = true), recurrent_q(replays = 8), recurrent_model(replays = 8)";

/// The last step is paid only if it is right.
fn assert_always_right(task: &str, agents: &str) {
    let experiment = format!(
        "experiment E {{ task {task}; agents {agents}; seeds 2; train 4000 steps; evaluate at 4000 steps; evaluate 200 episodes }}"
    );
    for result in Desk::new(PAID_CUE.to_owned() + &experiment).results(&[]).as_array().unwrap() {
        assert_eq!(result["success_rate"], 1.0, "{} on {task}", result["agent"]);
    }
}

#[test]
fn every_agent_with_a_memory_follows_a_cue_in_the_reward() {
    assert_always_right("PaidCue", REMEMBERING);
    assert_always_right("PaidCue(wait = 2)", "usm, u_tree");
    assert_always_right("PaidCue(coins = 12)", "u_tree");
}

#[test]
fn with_rewards_hidden_they_still_learn_a_cue_that_is_shown() {
    assert_always_right("Hidden(shown = true)", REMEMBERING);
}

#[test]
fn a_tree_names_the_reward_that_it_asks_about() {
    let flags = ["dot", "a.task", "--task", "PaidCue", "--view", "learned", "--agent", "usm", "--steps", "2000"];
    let diagram = Desk::new(PAID_CUE).command(&flags).ok().stdout;
    assert!(diagram.contains("reward\\n1 step ago?") && diagram.contains("-0.1"), "{diagram}");
}

#[test]
fn a_saved_agent_keeps_the_rule_that_it_was_trained_with() {
    let desk = Desk::new(PAID_CUE);
    for (trained_on, other) in [("PaidCue", "Hidden"), ("Hidden", "PaidCue")] {
        let agents = ["nsm", "usm", "udm", "belief_learner", "window_q(tabular = true)", "recurrent_q(replays = 4)"];
        let flags = ["--task", trained_on, "--seeds", "1", "--steps", "1500", "--save-agents", "--out", trained_on];
        let results = desk.results(&[&flags[..], &agents.map(|agent| ["--agent", agent]).concat()].concat());
        for (position, result) in results.as_array().unwrap().iter().enumerate() {
            let path = format!("{trained_on}/agents/{position}-{}-seed0.agent", result["algorithm"].as_str().unwrap());
            let again = desk.command(&["evaluate", &path, "a.task", "--task", other, "--json"]).ok().json();
            assert_eq!(again["mean_return"], result["mean_return"], "{path}");
        }
    }
}

/// Two steps that each pay 1, so the first is worth 1 more than the agent's discount.
const TWO_STEPS: &str = "task Ended { discount 1; limit 2 steps; var x: 0..2 = 0; action go { x += 1; reward 1 }; terminal when x == 2 }
task Fixed extends Ended { horizon 2 steps }
task Discounted extends Fixed { discount 0.99 }
agent Default = q_learning(learning_rate = 1)
agent Own = Default(discount = 1)
experiment E {
  tasks Ended, Fixed, Discounted; agents Default, Own; seeds 1; train 20 steps
  table \"Q\" for task in tasks { learned_q(Default, task, 0, go), learned_q(Own, task, 0, go), mean_return(Default, task) }
}";

#[test]
fn only_a_horizon_at_discount_1_lowers_the_default_discount_and_the_rest_are_warned() {
    let output = Desk::new(TWO_STEPS).command(&["run", "a.task", "--json"]).ok();
    let rows = &output.json()["tables"][0]["rows"];
    for (row, expected) in [[2.0, 2.0, 2.0], [1.95, 2.0, 2.0], [1.99, 2.0, 1.99]].into_iter().enumerate() {
        (0..3).for_each(|column| assert_near(&rows[row][column], expected[column], 1e-12));
    }
    assert_eq!(output.stderr.matches("warning[undiscounted-learner]").count(), 1, "{}", output.stderr);
    assert!(output.stderr.contains("`Default` takes its discount of 1 from `Ended`"), "{}", output.stderr);
}

#[test]
fn under_a_horizon_a_network_repeats_an_earlier_card_with_its_defaults_and_once_saved() {
    let desk = Desk::new(
        "task Repeat {
          discount 1
          horizon 50 steps
          var card[i in 0..2]: 0..3 = uniform(0..3)
          action say(suit in 0..3) {
            reward if suit == card[2] then 1 else -1
            card[2] = card[1]; card[1] = card[0]; card[0] = uniform(0..3)
          }
          sensor shown = card[0]
        }",
    );
    let flags = ["--agent", "recurrent_q", "--seeds", "1", "--steps", "20000", "--save-agents", "--out", "out"];
    let result = desk.results(&flags)[0]["mean_return"].take();
    // The first two cards are never shown, so the best return is 48 − 2 × ½.
    assert_near(&result, 47.0, 1.5);
    let again = desk.command(&["evaluate", "out/agents/0-recurrent_q-seed0.agent", "a.task", "--json"]).ok().json();
    assert_eq!(again["mean_return"], result);
}
