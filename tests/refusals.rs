//! A command that refuses something names the one that would work.

use crate::support::{Desk, command, read};

#[test]
fn a_file_of_the_wrong_kind_is_sent_to_a_command_that_reads_it() {
    let desk = Desk::new(read("tasks/tiger.task"));
    let ready = [
        "simulate a.task --agent random --steps 0 --episodes 2 -o a.csv",
        "solve a.task --save a.policy",
        "run a.task --agent random --steps 0 --seeds 1 -o out",
    ];
    let call = |line: &str| desk.command(&Vec::from_iter(line.split(' ')));
    ready.into_iter().for_each(|line| _ = call(line).ok());
    let mistakes = [
        ("solve a.csv", "fit a.csv -o MODEL.task"),
        ("evaluate a.task a.policy", "evaluate a.policy FILE"),
        ("run out", "export out"),
        ("fit a.task -o b.task", "fit LOG --model a.task"),
        ("export a.task", "fit LOG --model a.task"),
    ];
    for (mistake, remedy) in mistakes {
        call(mistake).fails(1, &format!("`hidden-state {remedy}`"));
        call(&remedy.replace("FILE", "a.task").replace("LOG", "a.csv")).ok();
    }
    call("solve cheese").fails(1, "`@tasks/cheese.task`");
    call("evaluate nsm a.task").fails(1, "take it as `--agent`");
    call("play a.task --agent a.policy").fails(1, "take `--load`");
}

#[test]
fn a_task_that_cannot_be_listed_is_sent_to_the_online_planner() {
    for flags in [&["solve"][..], &["play", "--belief"], &["run", "--agent", "planner"]] {
        command(&[flags, &["@tasks/benchmarks/cart_pole.task"]].concat()).fails(1, "`run --agent online_planner`");
    }
}

#[test]
fn a_flag_of_another_command_is_said_to_be_so() {
    command(&["solve", "@tasks/tiger.task", "--seeds", "3"]).fails(2, "'--seeds' is a flag of `run`");
    assert!(command(&["--help"]).ok().stdout.contains("Make a decision:\n  solve "));
}
