//! What a league needs of an experiment: stopping early, pooling results, and processor time.

use crate::support::Desk;

fn desk(clauses: &str) -> Desk {
    Desk::new(format!(
        "task Pick {{
           discount 0.9
           var done: bool = false
           action pick(arm in 0..1) {{ reward arm  done = true }}
           terminal when done
         }}
         experiment E {{ agents planner, random  seeds 3  train 1000 steps  evaluate every 100 steps  {clauses} }}"
    ))
}

#[test]
fn only_a_run_that_stays_optimal_stops_and_it_is_still_evaluated() {
    let claims = "expect training_steps(planner) == 300 and score(planner, at = 700) == 1
                  expect training_steps(random) == 1000";
    let report = desk(&format!("stop at 0.95 for 3 evaluations  {claims}")).command(&["run", "a.task"]).ok().stdout;
    assert!(report.contains("3 of 6 runs stopped training early"), "{report}");
    desk("stop at 0.95 for 3 evaluations  train 5 steps").command(&["run", "a.task"]).fails(1, "a single `train`");
    desk("stop at true for 3 evaluations").command(&["run", "a.task"]).fails(1, "a memory gain");
}

#[test]
fn a_stopped_run_is_evaluated_on_fresh_episodes() {
    let claim = "expect training_steps(random) == 100 and score(random, at = 200) != score(random, at = 300)";
    desk(&format!("stop at -5 for 1 evaluation  {claim}")).command(&["run", "a.task"]).ok();
}

#[test]
fn results_are_pooled_and_resampled_within_their_groups() {
    let claims = "expect iqm([0, 2, 4, 100]) == 3 and iqm([[0, 2], [4, 100]], [1]) == 2
                  expect iqm_interval([[1, 1], [3, 3]]) == [2.0, 2.0] and iqm_interval([1, 1, 3, 3]) == [1.0, 3.0]";
    desk(claims).command(&["run", "a.task"]).ok();
    desk("expect iqm(3) > 0").command(&["run", "a.task"]).fails(1, "expected a list of numbers");
    desk("expect iqm() > 0").command(&["run", "a.task"]).fails(1, "write `iqm(results)`");
}

#[test]
fn a_timed_experiment_runs_but_is_never_pinned() {
    let desk = desk("expect 0 <= cpu_seconds(random, at = 100) <= cpu_seconds(random)");
    desk.command(&["run", "a.task"]).ok();
    assert!(desk.command(&["test", "a.task", "--update"]).ok().stdout.contains("`E` is timed, so it is left out"));
    assert!(!desk.path("snapshots").exists());
}
