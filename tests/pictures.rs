//! `picture` and `show`, in a terminal and in what a run records. `tests/browser/` looks at the viewer.

use serde_json::{Value, json};

use crate::support::{Desk, command, files_in, read};

const LAMPS: &str = "
task Lamps {
  var lit[i in 0..1]: bool = bernoulli(0.25)
  var looked: bool = false
  action look { looked = true; reward 1 when lit[0] }
  limit 2 steps
  rewards hidden
  sensor first = looked and lit[0]
  show \".\" at i, 0 for i in 0..2
  show \"*\" at i, 0 colour \"yellow\" when lit[i] for i in 0..1
}";

fn recorded(agent: &str) -> Value {
    let desk = Desk::new(LAMPS);
    desk.command(&["run", "a.task", "--agent", agent, "--steps", "0", "--seeds", "1", "--out", "out"]).ok();
    serde_json::from_str::<Value>(&desk.read("out/runs/0-seed0.json")).unwrap()["showcase"]["episodes"][0].take()
}

#[test]
fn a_belief_is_drawn_with_the_chance_of_each_mark() {
    let unsure = json!({ "mark": "*", "colour": "yellow", "percent": 25 });
    let belief = &recorded("planner")[0]["belief"];
    assert_eq!(belief["cells"], json!([[[0, 0], unsure], [[1, 0], unsure], [[2, 0], { "mark": "." }]]));
    assert_eq!(belief["chances"], json!([["lit[0]", 0.25], ["lit[1]", 0.25]]));
    // The second lamp cannot matter, so the online planner has no belief about it, and must not be given the truth.
    let belief = &recorded("online_planner(simulations = 10)")[0]["belief"];
    assert_eq!(belief["cells"], json!([[[0, 0], unsure], [[1, 0], { "mark": "." }], [[2, 0], { "mark": "." }]]));
    assert_eq!(recorded("q_learning")[0]["belief"], Value::Null);
}

#[test]
fn a_colour_must_be_one_that_can_be_drawn() {
    let with = |clause: &str| Desk::new(LAMPS.replace("colour \"yellow\"", clause)).command(&["lint", "a.task"]);
    with("color if looked then \"red\" else \"grey\"").ok();
    with("colour if looked then \"red\" else \"mauve\"").fails(1, "`mauve` is not a colour");
    with("colour 3").fails(1, "expected a colour");
    with("colour if bernoulli(0.5) then \"red\" else \"blue\"").fails(1, "`show` must depend on the state alone");
}

#[test]
fn every_bundled_picture_can_be_drawn_through_a_whole_episode() {
    let draws =
        |path: &String| read(path).lines().any(|line| line.starts_with("  show ") || line.starts_with("  picture "));
    let paths = Vec::from_iter(files_in("tasks", "task").into_iter().filter(draws));
    assert!(paths.len() > 20);
    for path in paths {
        let played =
            command(&["play", &path, "--state", "--agent", "random", "--steps", "0", "--max-states", "1"]).ok();
        assert!(played.stdout.contains("\n        ") && !played.stdout.contains("no picture"), "{path}");
    }
}
