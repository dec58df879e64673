//! Result folders: resuming, refusing, sharing out and merging.

use std::process::Stdio;

use crate::support::{Desk, columns, command, prepared, read};

const EXPERIMENTS: &str = "
use \"inner/maze.task\"
experiment Sweep {
  task TMaze; agents q_learning, usm
  sweep length in [1, 2]
  seeds 7; train 4000 steps; evaluate 100 episodes
  table \"Q\" { learned_q(q_learning, (up, false), east, length = 2), beats(usm, q_learning, length = 1) }
  expect score(usm, length = 1) > score(q_learning, length = 1) - 1
}
experiment Other { task TMaze(1); agents nsm; seeds [8, 3]; train 500 steps; evaluate 10 episodes }
";

fn desk() -> Desk {
    let desk = Desk::new(EXPERIMENTS);
    desk.write("inner/maze.task", read("tests/examples/tmaze.task"));
    desk
}

fn finished_runs(desk: &Desk, folder: &str) -> usize {
    let entries = std::fs::read_dir(desk.path(folder).join("runs")).into_iter().flatten().flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "json")).count()
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_with_the_same_folder() {
    let (desk, flags) = (desk(), ["run", "a.task", "--save-agents", "--out"]);
    let plain = desk.command(&[&flags[..], &["plain"]].concat()).ok();
    // Where within a run, or a write, each kill lands is left to chance. The last lands among the reports.
    for runs in [0, 1, 4, 5, 11, 19, 26, 30] {
        let mut child = prepared(&desk.path(""), &[&flags[..], &["killed"]].concat());
        let mut child = child.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while finished_runs(&desk, "killed") < runs && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_micros(300));
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
    let resumed = desk.command(&[&flags[..], &["killed", "--jobs", "1"]].concat()).ok();
    assert!(resumed.stderr.contains("already holds 30 of 30 runs"));
    assert_eq!(resumed.stdout, plain.stdout);
    assert!(desk.contents("killed") == desk.contents("plain"));
    assert_eq!(desk.command(&["run", "a.task"]).ok().stdout, plain.stdout);
}

#[test]
fn a_write_that_fails_loses_nothing() {
    let desk = desk();
    desk.command(&["run", "a.task", "--out", "plain"]).ok();
    // No file may pass 4 blocks, so the recipe can be written but a run cannot, as on a disk that fills.
    let script = "trap '' XFSZ; ulimit -f 4; exec \"$0\" run a.task --out full";
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", script, env!("CARGO_BIN_EXE_hidden-state")]).current_dir(desk.path(""));
    crate::support::finish(&mut limited).fails(1, "cannot write full/runs/");
    desk.command(&["run", "a.task", "--out", "full"]).ok();
    assert!(desk.contents("full") == desk.contents("plain"));

    desk.write("full/runs/0-seed1.json", "");
    desk.write("full/runs/0-seed2.json", "{\"seed\":");
    desk.command(&["run", "a.task", "--out", "full"]).fails(1, "cannot use full/runs/0-seed2.json");
    std::fs::remove_file(desk.path("full/runs/0-seed2.json")).unwrap();
    desk.command(&["run", "a.task", "--out", "full"]).ok();
    assert!(desk.contents("full") == desk.contents("plain"));
}

#[test]
fn three_shards_merge_into_the_plain_run_without_their_source() {
    let desk = desk();
    let plain = desk.command(&["run", "a.task", "--save-agents", "--out", "plain"]).ok();
    for shard in ["1", "2", "3"] {
        let output =
            desk.command(&["run", "a.task", "--save-agents", "--out", shard, "--shard", &format!("{shard}/3")]);
        assert_eq!(output.ok().stdout, format!("Shard {shard}/3: 10 of 10 runs finished\n"));
    }
    desk.command(&["run", "a.task", "--seeds", "1", "--out", "other"]).ok();
    std::fs::remove_dir_all(desk.path("inner")).unwrap();
    let merge = |folders: &[&str]| desk.command(&[&["merge", "-o", "whole"], folders].concat());
    merge(&["1", "3"])
        .fails(1, "10 runs missing")
        .fails(1, "`q_learning` on `TMaze(length = 1)` with seed 1")
        .fails(1, "shard 2/3");
    merge(&["1", "2", "3", "plain"]).fails(1, "30 runs doubled").fails(1, "with seed 0, in 1 and plain");
    merge(&["1", "2", "other"]).fails(1, "other holds results of the flags `--seeds 1`");
    assert!(!desk.path("whole").exists());
    assert_eq!(merge(&["3", "1", "2"]).ok().stdout, plain.stdout);
    assert!(desk.contents("whole") == desk.contents("plain"));
    desk.command(&["run", "a.task", "--out", "x", "--shard", "0/3"]).fails(2, "K from 1 to N");
}

#[test]
fn a_folder_of_other_results_is_refused_and_left_alone() {
    let desk = desk();
    let run = |flags: &[&str]| desk.command(&[&["run", "a.task", "--experiment", "Other", "--out"], flags].concat());
    run(&["out"]).ok();
    let before = desk.contents("out");
    run(&["out", "--steps", "7"]).fails(1, "out holds results of the flags `--experiment Other`");
    desk.write("inner/maze.task", desk.read("inner/maze.task").replace("discount 0.9", "discount 0.8"));
    run(&["out"]).fails(1, "differs from inner/maze.task at line 3");
    assert!(desk.contents("out") == before);

    for name in ["shards.txt", "runs.csv", "learned-12.task", "learned-0.dot"] {
        desk.write(&format!("mine/{name}"), "precious");
        run(&["mine"]).fails(1, &format!("mine holds `{name}`, but no recipe.json"));
    }
    desk.write("out/recipe.json", before["recipe.json"].replace("\"format\": 1", "\"format\": 3"));
    run(&["out"]).fails(1, "it has format 3, from a newer release");
}

#[test]
fn a_run_that_fails_leaves_the_others() {
    let desk = Desk::new(
        "task T { limit 1 step; var x: real = uniform_real(0, 1); action go { reward sqrt(x - 0.02) } }
         experiment E { agents random; seeds 12; train 20 steps; evaluate at 20 steps; evaluate 1 episode; expect true }",
    );
    let json = desk.command(&["run", "a.task", "--json", "--out", "out"]).fails(1, "has no real value").json();
    let [finished, failed] =
        [&json["results"][0]["runs"], &json["failures"]].map(|list| list.as_array().unwrap().len());
    assert!(finished > 0 && failed > 0 && finished + failed == 12 && finished_runs(&desk, "out") == finished);
    assert_eq!(json["claims"], serde_json::json!([]));
    assert!(desk.read("out/report.html").contains(&format!("the means leave out {failed} run")));

    for shard in ["1", "2"] {
        desk.command(&["run", "a.task", "--out", shard, "--shard", &format!("{shard}/2")]);
    }
    let merged = desk.command(&["merge", "1", "2", "-o", "whole", "--json"]).fails(1, "has no real value").json();
    assert!(merged == json && desk.contents("whole") == desk.contents("out"));
}

#[test]
fn seeds_agents_and_swept_values_are_added_without_repeating_a_run() {
    let (desk, flags) = (desk(), ["run", "a.task", "--save-agents", "--json", "--out"]);
    let run = |folder: &str| desk.command(&[&flags[..], &[folder]].concat());
    run("out").ok();
    desk.write("a.task", format!("# A comment.\n{EXPERIMENTS}"));
    assert!(
        run("out").ok().stderr.contains("holds 30 of 30 runs") && desk.read("out/recipe.json").contains("A comment")
    );

    let more = EXPERIMENTS
        .replace("agents q_", "agents Added, q_")
        .replace("seeds 7", "seeds 8")
        .replace("[1, 2]", "[3, 1, 2]");
    desk.write("a.task", more + "agent Added = nsm(k = 2)\nconst unrelated = 3");
    let (extended, fresh) = (run("out").ok(), run("fresh").ok());
    assert!(extended.stderr.contains("holds 30 of 74 runs"), "{}", extended.stderr);
    assert_eq!(extended.stdout, fresh.stdout);
    desk.command(&["merge", "out", "-o", "renumbered"]).ok();
    assert!(desk.contents("renumbered") == desk.contents("fresh"));
}

#[test]
fn an_edit_that_could_change_a_finished_run_is_refused() {
    let text = "const prize = 1\nagent A = q_learning(learning_rate = 0.2)
        task T { limit 3 steps; action go { reward prize * binomial(2, 0.5) } }
        experiment E { const n = 50; agents A; seeds 2; train n steps; evaluate 5 episodes }";
    let desk = Desk::new(text);
    desk.command(&["run", "a.task", "--out", "out"]).ok();
    let (before, lost) = (desk.contents("out"), "its run of `A` on `T`");
    for (old, new, complaint) in [
        ("prize = 1", "prize = 2", "`const prize` has changed"),
        ("limit 3", "limit 4", "`task T` has changed"),
        ("agent A", "fn binomial(n, p) = n\nagent A", "the new definition of `binomial`"),
        ("0.2", "0.3", lost),
        ("n = 50", "n = 60", lost),
        ("5 episodes", "6 episodes", lost),
        ("seeds 2", "seeds 1", lost),
        ("agents A", "agents nsm", lost),
    ] {
        desk.write("a.task", text.replace(old, new));
        desk.command(&["run", "a.task", "--out", "out"]).fails(1, complaint);
    }
    desk.write("a.task", text);
    desk.command(&["run", "a.task", "--out", "out", "--discount", "0.5"]).fails(1, "other options");
    assert!(desk.contents("out") == before);
}

#[test]
fn shards_take_more_seeds_and_still_merge() {
    let desk = desk();
    let flags = ["run", "a.task", "--experiment", "Sweep", "--steps", "100", "--seeds"];
    for (seeds, shard) in [("2", "1"), ("2", "2"), ("3", "1"), ("3", "2")] {
        desk.command(&[&flags[..], &[seeds, "--out", shard, "--shard", &format!("{shard}/2")]].concat()).ok();
    }
    assert_eq!(
        desk.command(&["merge", "1", "2", "-o", "whole"]).ok().stdout,
        desk.command(&[&flags[..], &["3"]].concat()).ok().stdout
    );
}

#[test]
fn runs_too_many_to_hold_in_memory_give_what_a_folder_gives() {
    let desk = Desk::new(
        read("tests/examples/doors.task")
            + "experiment E { agents q_learning; seeds 600; train 10 steps; evaluate 2 episodes }",
    );
    assert_eq!(desk.results(&[]), desk.results(&["--out", "out"]));
}

/// Never make this folder again: it stands for what users have stored.
#[test]
fn a_folder_of_format_1_opens_whole() {
    let desk = Desk::new("");
    let json =
        command(&["merge", "tests/stored/results-1", "--json", "-o", desk.path("out").to_str().unwrap()]).ok().json();
    let then: serde_json::Value = serde_json::from_str(&read("tests/stored/results-1/results.json")).unwrap();
    assert_eq!((&json["tables"], &json["claims"]), (&then["tables"], &then["claims"]));
    let now = columns(&desk.read("out/curves.csv"));
    for (heading, then) in columns(&read("tests/stored/results-1/curves.csv")) {
        let (_, now) = now.iter().find(|(other, _)| *other == heading).unwrap();
        let rounded = |cell: &String| cell.parse().map_or(cell.clone(), |number: f64| format!("{number:.12}"));
        assert!(now.iter().map(rounded).eq(then.iter().map(rounded)), "{heading}: {now:?}");
    }
    assert!(
        desk.read("out/report.html").contains("usm, seed 0&quot;,&quot;episodes&quot;:[[{")
            && desk.path("out/learned-1.dot").exists()
    );
}

#[test]
fn a_saved_agent_that_is_missing_or_cut_short_is_made_again() {
    let (desk, run) = (desk(), ["run", "a.task", "--experiment", "Other", "--save-agents", "--out", "out"]);
    desk.command(&run).ok();
    let whole = desk.contents("out");
    std::fs::remove_file(desk.path("out/agents/0-nsm-seed3.agent")).unwrap();
    desk.write("out/agents/0-nsm-seed8.agent", &desk.read("out/agents/0-nsm-seed8.agent")[..300]);
    desk.command(&["merge", "out", "--out", "merged"]).fails(1, "a saved agent in out is missing or damaged");
    assert!(!desk.path("merged").exists());
    assert!(desk.command(&run).ok().stderr.contains("2 runs will be made again"));
    assert!(desk.contents("out") == whole);
}

#[test]
fn the_same_command_several_times_at_once_gives_the_same_folder() {
    let (desk, flags) = (desk(), ["run", "a.task", "--save-agents", "--out"]);
    desk.command(&[&flags[..], &["plain"]].concat()).ok();
    std::thread::scope(|scope| {
        (0..3).for_each(|_| _ = scope.spawn(|| desk.command(&[&flags[..], &["shared"]].concat()).ok()));
    });
    assert!(desk.contents("shared") == desk.contents("plain"));
}
