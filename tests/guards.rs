//! `action a when cond`: everything that acts, plans or reads a history obeys it.

use serde_json::{Value, json};

use crate::lint::codes;
use crate::saved_agents::algorithms;
use crate::support::{Desk, assert_near, columns, finish, prepared};

/// A prize lies in one of three boxes. An empty one pays a little too, so opening it again would be worth while.
const BOXES: &str = "task Boxes {
  rewards hidden
  var prize: 0..2 = categorical([1, 2, 5])
  var opened[box in 0..2]: bool = false
  action open(box in 0..2) when not opened[box] {
    opened[box] = true
    reward if box == prize then 1 else 0.25 * box
  }
  terminal when opened[prize]
  sensor tried = last_action == open(1)
}
task Sampled extends Boxes { var noise: real = normal(0, 1) }
policy Stubborn for Boxes { act open(0) }
policy Any for Boxes { act uniform(open(box) for box in 0..2 if allowed[open(box)]) }
";

/// The guard tells whether the door is locked, which nothing else does.
const DOOR: &str = "task Door {
  rewards hidden
  var locked: bool = bernoulli(0.5)
  var inside: bool = false
  action enter when not locked { inside = true; reward 1 }
  action knock when locked { locked = bernoulli(0.5) }
  terminal when inside
  sensor day = true
  allow constant-sensor, no-hidden-state
}
task Sampled extends Door { var noise: real = normal(0, 1) }
";

/// The return of each order of opening the boxes, in so many steps.
fn returns_by_order(steps: usize) -> [f64; 6] {
    [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]].map(|order: [usize; 3]| {
        let (mut left, mut total) = (1.0, 0.0);
        for (step, opened) in (0..).zip(order).take(steps) {
            let chance = [0.125, 0.25, 0.625][opened];
            left -= chance;
            total += 0.9f64.powi(step) * (chance + left * 0.25 * opened as f64);
        }
        total
    })
}

fn optimal(steps: usize) -> f64 {
    returns_by_order(steps).into_iter().fold(0.0, f64::max)
}

fn random(steps: usize) -> f64 {
    returns_by_order(steps).iter().sum::<f64>() / 6.0
}

/// The world refuses a forbidden action, so a run that ends has taken none.
#[test]
fn no_algorithm_takes_a_forbidden_action() {
    let variants = [
        "q_learning(explore = boltzmann(1))",
        "q_learning(policy = go(0))",
        "lion(paper = true)",
        "lion(monitor = statistical, stop = worthwhile)",
        "cs_ql(expect = true)",
        "nsm(paper = true)",
        "window_q(tabular = true)",
    ];
    let task = "task Shifting {
      limit 12 steps
      var x: 0..3 = uniform(0..3)
      attention gaze: 0..2 = uniform(0..2)
      action go(to in 0..3) when gaze != 0 and (x + to) % 3 == 1 { x = uniform(0..3); gaze = uniform(0..2); reward -to }
      perceive look(at in 0..2) when gaze != 2 and at != gaze { gaze = at }
      sensor near = x < 2
    }
    task Sampled extends Shifting { var noise: real = normal(0, 1) }";
    for (name, unable) in [("Shifting", ""), ("Sampled", "planner")] {
        let agents = algorithms().into_iter().filter(|agent| agent != unable).chain(variants.map(str::to_owned));
        let agents = Vec::from_iter(agents);
        let experiment = format!(
            "experiment E {{ task {name}; agents {}; seeds 1; train 600 steps; evaluate at 0 steps; evaluate 30 episodes
               evaluate with exploration 0.2; planning effort 0.01 }}",
            agents.join(", ")
        );
        assert_eq!(Desk::new(format!("{task} {experiment}")).results(&[]).as_array().unwrap().len(), agents.len());
    }
}

/// The way through the pit looks best to a learner that backs up the value of an action which is forbidden there.
#[test]
fn no_learner_counts_on_a_forbidden_action() {
    let agents = algorithms().into_iter().filter(|agent| agent != "random").map(|agent| match &*agent {
        "lion" | "cs_ql" => agent + "(monitor = statistical)",
        _ => agent,
    });
    let desk = Desk::new(format!(
        "task Pit {{
           limit 10 steps
           states top, pit, out; start top; terminal when state == out
           action walk when state == top {{ top -> out pays -1 }}
           action jump when state == top {{ top -> pit }}
           action climb when state == pit {{ pit -> out pays -5 }}
           perceive blink when state == top {{ reward -2 }}
           sensor nothing = true
         }}
         experiment E {{ agents {}, window_q(tabular = true); seeds 1; train 3000 steps; evaluate at 3000 steps; evaluate 5 episodes }}",
        Vec::from_iter(agents).join(", ")
    ));
    for result in desk.results(&[]).as_array().unwrap() {
        assert_eq!(result["overt_steps"], 1.0, "{}", result["agent"]);
    }
}

#[test]
fn values_are_those_of_the_allowed_orders() {
    let desk = Desk::new(BOXES);
    for (flags, steps) in [(&[][..], 3), (&["--limit", "2"], 2), (&["--horizon", "2"], 2)] {
        let agents = ["--agent", "planner", "--agent", "random", "--steps", "0", "--seeds", "10"];
        let results = desk.results(&[&agents, flags].concat());
        assert_near(&results[0]["optimal_value"], optimal(steps), 1e-6);
        assert_near(&results[0]["memoryless_value"], optimal(steps), 1e-6);
        assert_near(&results[0]["random_value"], random(steps), 1e-9);
        assert_near(&results[0]["mean_return"], optimal(steps), 0.02);
        assert_near(&results[1]["mean_return"], random(steps), 0.02);
        assert_near(&desk.exact_return("Any", "a.task", flags), random(steps), 1e-9);
    }
    let sampled = desk.results(&["--task", "Sampled", "--agent", "random", "--steps", "0", "--seeds", "1"]);
    assert_near(&sampled[0]["random_value"], random(3), 0.02);
    assert_near(&desk.json(&["analyze", "a.task", "--horizon", "2"])["values"]["random"], random(2), 1e-9);
}

#[test]
fn the_planner_learns_from_what_is_allowed() {
    let desk = Desk::new(
        "task T { limit 1 step; var side: 0..1 = uniform(0..1); sensor day = true
           action guess(way in 0..1) { reward 1 when way == side } action wave when side == 0 { } }",
    );
    let results = desk.results(&["--agent", "planner", "--steps", "0", "--seeds", "1"]);
    assert!(results[0]["optimal_value"] == 1.0 && results[0]["mean_return"] == 1.0, "{results}");
}

#[test]
fn a_forbidden_look_does_not_dodge_a_limit_on_overt_steps() {
    let desk = Desk::new("task T { limit 2 overt steps; action work { reward 1 } perceive look when false { } }");
    let results = desk.results(&["--agent", "planner", "--steps", "0", "--seeds", "1"]);
    assert_near(&results[0]["optimal_value"], 1.9, 1e-9);
}

#[test]
fn a_policy_that_is_saved_or_written_out_obeys() {
    let desk = Desk::new(BOXES);
    let rules = desk.command(&["solve", "a.task", "--save", "saved", "--out", "other"]).ok().stdout;
    assert!((0..3).all(|opened| rules.matches(&format!(". open({opened})")).count() == 1), "{rules}");
    desk.write("b.task", BOXES.to_owned() + &desk.command(&["solve", "a.task", "--source"]).ok().stdout);
    for policy in ["saved", "other.pg", "other.alpha", "Planned"] {
        assert_near(&desk.exact_return(policy, "b.task", &[]), optimal(3), 1e-6);
    }
    desk.write("free.task", BOXES.replace("when not opened[box]", "").replace("if allowed[open(box)]", ""));
    desk.command(&["evaluate", "saved", "free.task"]).fails(1, "only the first has guards");
    for command in [&["lint", "a.task"][..], &["evaluate", "Stubborn", "a.task", "--task", "Sampled"]] {
        desk.command(command).fails(1, "`open(0)` is not allowed now").fails(1, "act open(0)");
    }
}

#[test]
fn a_controller_names_the_action_that_it_takes() {
    let rules = Desk::new(DOOR).command(&["solve", "a.task", "--rules"]).ok().stdout;
    assert!(rules.contains(". enter") && rules.contains(". knock"), "{rules}");
}

#[test]
fn analysis_speaks_only_of_allowed_actions() {
    let analysis = Desk::new(DOOR).json(&["analyze", "a.task"]);
    let on = |list: &Value, seen: &str| list.as_array().unwrap().iter().find(|row| row["observation"] == seen).cloned();
    assert_eq!(on(&analysis["memoryless_policy"], "no enter").unwrap()["actions"], json!({ "knock": 1.0 }));
    let settled = on(&analysis["q_learning"]["observations"], "no enter").unwrap();
    assert!(settled["held"] == "knock" && settled["learned"][0].is_null(), "{settled}");
    // With `k` the value of a locked door, k = 0.9 (1 + k) / 2.
    assert_near(&settled["learned"][1], 0.45 / 0.55, 1e-6);
}

#[test]
fn a_converted_model_keeps_the_optimum() {
    // A second `look` stands for `wait`, so it comes to the same state as the first, but shows nothing.
    let desk = Desk::new(
        "task T { var side: 1..2 = uniform(1..2); var late: bool = false; var over: bool = false; terminal when over
           action wait { late = true } action look when not late { late = true }
           action guess(way in 1..2) { over = true; reward 1 when way == side }
           sensor hint = if last_action == look then side else 0 }",
    );
    for out in ["b.task", "b.POMDP", "b.pomdpx", "b.matrices"] {
        assert!(desk.command(&["convert", "a.task", "-o", out]).ok().stderr.contains("the guards"));
        assert_near(&desk.json(&["solve", out])["lower"], 0.9, 1e-5);
    }
}

#[test]
fn a_state_that_allows_nothing_is_a_fault_unless_the_episode_is_over() {
    for noise in ["", "var noise: real = normal(0, 1)"] {
        let run = |ending: &str| {
            let desk = Desk::new(format!(
                "task T {{ var x: 0..2 = 0; {noise} action on when x < 2 {{ x += 1; reward 1 }} {ending} }}"
            ));
            [&["lint", "a.task"][..], &["run", "a.task", "--agent", "q_learning", "--steps", "10", "--seeds", "1"]]
                .map(|command| desk.command(command))
        };
        for output in run("").into_iter().chain(run("horizon 3 steps")) {
            output.fails(1, "no action is allowed in the state x=2").fails(1, "2 steps").fails(1, "a.task:1:");
        }
        run("terminal when x == 2").into_iter().chain(run("horizon 2 steps")).for_each(|output| drop(output.ok()));
    }
}

#[test]
fn play_lists_what_is_allowed_and_refuses_the_rest() {
    let desk = Desk::new("task T { var x: 0..1 = 0; action back when x > 0 { x = 0 } action on when x < 1 { x = 1 } }");
    desk.write("typed", "back\n2\n");
    let typed = std::fs::File::open(desk.path("typed")).unwrap();
    let output = finish(prepared(&desk.path(""), &["play", "a.task"]).stdin(typed)).ok();
    let lists = Vec::from_iter(output.stdout.lines().filter_map(|line| line.trim().strip_prefix("allowed: ")));
    assert_eq!(lists, ["2 on", "1 back"]);
    assert!(
        output.stderr.contains("`back` is not allowed now") && output.stdout.contains("1  on: reward 0; sees x=1\n")
    );
    desk.command(&["play", "a.task", "--actions", "on, on"]).fails(1, "`on` is not allowed now");
}

#[test]
fn advice_weighs_only_what_is_allowed() {
    let desk = Desk::new(BOXES);
    let advice = desk.json(&["advise", "a.task", "--history", "open(0): false", "--load", "Any"]);
    assert_eq!(Vec::from_iter(advice["action_values"].as_object().unwrap().keys()), ["open(1)", "open(2)"]);
    assert!(advice["best_action"] == "open(2)" && advice["action"] != "open(0)");
    let advise = |history| desk.command(&["advise", "a.task", "--history", history]);
    advise("open(0): false, open(0): false").fails(1, "step 2 of the history is impossible: `open(0)` is not allowed");
    advise("open(0): false allows open(1)").fails(1, "those cannot be the allowed actions");
    advise("open(0): false allows (open(1), open(2)) pays 0").ok();

    desk.write("a.task", DOOR);
    advise("").fails(1, "no action is sure to be allowed");
    assert!(advise("start: ? allows knock").ok().stdout.starts_with("Take knock"));
    assert!(advise("knock: true allows enter").ok().stdout.starts_with("Take enter"));
}

#[test]
fn a_log_says_what_was_allowed() {
    let desk = Desk::new(DOOR);
    desk.command(&["simulate", "a.task", "--agent", "random", "--episodes", "9", "-o", "log.csv"]).ok();
    let log = columns(&desk.read("log.csv"));
    let headings = Vec::from_iter(log.iter().map(|(heading, _)| heading));
    assert_eq!(headings, ["episode", "step", "action", "reward", "day", "ended", "allowed"]);
    assert!(log[2].1[1..].iter().zip(&log[6].1).all(|(taken, allowed)| taken.is_empty() || taken == allowed));

    let advise = |heading: &str, rows: &str| {
        desk.write("log.csv", format!("episode,step,action,reward,day,ended,{heading}\n{rows}"));
        desk.command(&["advise", "a.task", "--log", "log.csv"])
    };
    assert!(advise("allowed", "0,0,,,true,false,enter").ok().stdout.starts_with("Take enter"));
    advise("allowed", "0,0,,,true,false,enter\n0,1,knock,0,true,false,").fails(1, "`knock` is not allowed");
    advise("allowed", "0,0,,,true,false,entre").fails(1, "did you mean `enter`?");
    advise("other", "0,0,,,true,false,enter").fails(1, "no action is sure to be allowed");
}

#[test]
fn a_guard_is_revealing_if_it_tells_more_than_the_actions_and_the_sensors() {
    let reveals = |text: &str, noise: &str| {
        let text = text.split("task Sampled").next().unwrap().replacen("rewards hidden", noise, 1);
        codes(&text, &[]).contains(&"warning revealing-guard".to_owned())
    };
    // Having once seen the cue is not the same as being told it again.
    let cue =
        "task T { rewards hidden; var cue: bool = bernoulli(0.5); var x: 0..3 = 0; action on { x = min(x + 1, 3) }
        action claim when x == 3 and cue { reward 1 } sensor sign = x == 0 and cue }";
    for noise in ["", "var noise: real = normal(0, 1)"] {
        assert!(reveals(DOOR, noise) && reveals(cue, noise), "{noise}");
        assert!(!reveals(BOXES, noise) && !reveals(&DOOR.replace("day = true", "day = locked"), noise), "{noise}");
    }
}
