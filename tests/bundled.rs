//! The bundled tasks, from a folder that holds no checkout.

use crate::support::{Desk, assert_near, files_in, read};

#[test]
fn every_file_in_tasks_is_listed_and_printed() {
    let desk = Desk::new("");
    let (listed, table) = (desk.json(&["tasks"]), desk.command(&["tasks"]).ok().stdout);
    let (files, paths) = (listed["files"].as_array().unwrap(), files_in("tasks", "task"));
    assert_eq!(files.len(), paths.len());
    for path in paths {
        let (name, text) = (format!("@{path}"), read(&path));
        let entry = files.iter().find(|entry| entry["file"] == name).unwrap();
        let tasks = entry["tasks"].as_array().unwrap();
        assert_eq!(tasks.len(), text.lines().filter(|line| line.starts_with("task ")).count(), "{name}");
        assert!(table.contains(&name) && tasks.iter().all(|task| table.contains(task.as_str().unwrap())), "{name}");
        assert_eq!(desk.command(&["tasks", &name]).ok().stdout, text);
    }
}

#[test]
fn a_file_is_printed_by_a_short_name_or_by_one_of_its_tasks() {
    let desk = Desk::new("");
    for name in ["pole", "pole.task", "long/pole", "Pole"] {
        assert_eq!(desk.command(&["tasks", name]).ok().stdout, read("tasks/long/pole.task"), "{name}");
    }
    assert!(desk.command(&["tasks", "league"]).ok().stderr.contains("uses other bundled files"));
    assert_eq!(desk.command(&["tasks", "tiger"]).ok().stderr, "");
}

#[test]
fn commands_take_a_bundled_file_and_find_what_it_uses() {
    let desk = Desk::new("use \"@tasks/tiger.task\"\ntask Sure = Tiger(accuracy = 1)");
    desk.write("deeper/b.task", desk.read("a.task"));
    assert_near(&desk.json(&["analyze", "@tasks/tiger.task"])["values"]["optimal"]["lower"], 19.37137, 1e-5);
    assert_near(&desk.json(&["analyze", "deeper/b.task"])["values"]["optimal"]["lower"], 8.5 / 0.0975, 1e-5);
    let from_above = ["run", "@tasks/long/structure_and_noise.task", "--task", "SlipperyCheese", "--agent", "random"];
    desk.command(&[&from_above[..], &["--steps", "10", "--seeds", "1", "--planning-effort", "0.001"]].concat()).ok();
    assert!(desk.command(&["test", "@tasks/gift.task"]).ok().stdout.contains("the snapshot matches"));
    assert_eq!(
        desk.command(&["digest", "@tasks"]).ok().stdout.matches("## @tasks/").count(),
        files_in("tasks", "snap").len()
    );
    assert_eq!(desk.contents("").len(), 2);
}

#[test]
fn an_unknown_name_gets_the_nearest() {
    let desk = Desk::new("");
    desk.command(&["solve", "@tasks/chese.task"]).fails(1, "did you mean `@tasks/cheese.task`?");
    desk.command(&["test", "@tasks/pole"]).fails(1, "did you mean `@tasks/long/pole.task`?");
    desk.command(&["solve", "@tasks/../a.task"]).fails(1, "`hidden-state tasks` lists");
    desk.command(&["tasks", "Tigre"]).fails(1, "did you mean `Tiger`?");
    desk.command(&["tasks", ""]).fails(1, "no bundled file or task");
}

#[test]
fn nothing_is_written_among_the_bundled_files_and_a_folder_of_that_name_is_still_reached() {
    let desk = Desk::new("");
    desk.write("@tasks/tiger.task", "task Mine { action wait { } }");
    desk.command(&["convert", "@tasks/tiger.task", "-o", "@tasks/tiger.POMDP"]).fails(1, "built into the program");
    desk.command(&["run", "@tasks/gift.task", "--out", "@tasks/results"]).fails(1, "built into the program");
    assert_eq!(desk.contents("@tasks").len(), 1);
    assert_eq!(desk.json(&["analyze", "./@tasks/tiger.task"])["task"], "Mine");
}
