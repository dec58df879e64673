use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Desk, command, finish, prepared, read, root};

#[test]
fn the_belief_follows_bayes_rule() {
    let text =
        command(&["play", "tests/examples/tiger.task", "--belief", "--actions", "listen listen, listen"]).ok().stdout;
    let mut lead = 0;
    for step in text.split("listen: ").skip(1) {
        lead += if step.lines().next().unwrap().ends_with("left") { 1 } else { -1 };
        let belief = step.lines().find(|line| line.ends_with("tiger=left")).unwrap().split_whitespace().nth(1).unwrap();
        assert!((belief.parse::<f64>().unwrap() - 1.0 / (1.0 + (0.15f64 / 0.85).powi(lead))).abs() < 1e-4, "{text}");
    }
    assert_eq!(text.matches("listen: reward -1;").count(), 3);
}

#[test]
fn a_player_sees_the_state_only_on_request_and_survives_a_slip() {
    let desk = Desk::new("use std.maze\ntask Hall = Maze(\"S.G\")");
    let play = |typed: &str| {
        desk.write("typed", typed);
        finish(prepared(&desk.path(""), &["play", "a.task"]).stdin(std::fs::File::open(desk.path("typed")).unwrap()))
            .ok()
    };
    let output = play("east\r\neats\n\n2\n");
    assert!(output.stderr.contains("did you mean `east`?") && !output.stdout.contains("x="));
    assert!(output.stdout.ends_with("the episode ends after 2 steps, with a return of 0.8\n"));
    let output = play("east :state :belief\n:quit\neast\n");
    assert!(
        output.stdout.ends_with("      state x=1,y=0\n        S@G\n      belief 1        x=1,y=0\n"),
        "{}",
        output.stdout
    );
}

#[test]
fn a_list_is_checked_whole_and_a_limit_cuts_it() {
    let desk = Desk::new(read("tests/examples/tmaze.task"));
    assert_eq!(desk.command(&["play", "a.task", "--actions", "east, turn(dwon)"]).fails(1, "`turn(down)`?").stdout, "");
    let text = desk.command(&["play", "a.task", "--limit", "2", "--actions", "east,turn( up ),west"]).ok().stdout;
    assert!(text.contains("is cut off after 2 steps") && text.contains("Episode 2"));
}

#[test]
fn a_trained_agent_can_be_watched() {
    let text = command(&["play", "tests/examples/tmaze.task", "--agent", "planner", "--episodes", "3"]).ok().stdout;
    assert_eq!(text.matches("after 7 steps, with a return of 2.12576").count(), 3);
}

#[test]
fn a_sampled_task_has_a_state_but_no_belief() {
    let desk =
        Desk::new("task T { var x: real = 0.5; action double { x = 2 * x + 0 * normal(0, 1) } sensor big = x > 1 }");
    assert!(desk.command(&["play", "a.task", "--state", "--actions", "double"]).ok().stdout.contains("state x=1.0"));
    desk.command(&["play", "a.task", "--belief"]).fails(1, "has no exact belief");
}

#[test]
fn an_undiscounted_episode_without_a_limit_goes_on() {
    let flags = ["play", "tests/examples/tiger.task", "--discount", "1", "--actions", "listen listen listen"];
    assert!(command(&flags).ok().stdout.contains("   3  listen"));
}

#[test]
fn a_closed_pipe_ends_an_endless_game_quietly() {
    let flags = ["play", "tests/examples/tiger.task", "--agent", "random", "--episodes", "1000000000000"];
    let mut game = prepared(root(), &flags).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    assert_eq!(BufReader::new(game.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "Episode 1");
    assert!(game.wait().unwrap().success());
}

#[test]
fn a_limit_may_be_the_largest_count_or_be_written_with_an_exponent() {
    for limit in ["18446744073709551615", "1e3"] {
        crate::support::command(&["play", "@tasks/tiger.task", "--actions", "listen", "--limit", limit]).ok();
    }
}
