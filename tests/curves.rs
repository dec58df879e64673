//! Agents that are not ours, as the command meets them: declared `external`, or given as curves.

use crate::support::{Desk, assert_near};

const TASK: &str = "task T(n = 1) { horizon 1 step; action low { reward 0 }; action high { reward 4 * n } }\n";
const CURVES: &str =
    "agent,seed,steps,mean_return\nTheirs,7,50,1\nTheirs,7,100,3\nTheirs,9,100,4\nTheirs,9,50,2\nTheirs,9,150,0\n";

fn desk(rest: &str, curves: &str) -> Desk {
    let desk = Desk::new(TASK.to_owned() + rest);
    desk.write("theirs.csv", curves);
    desk
}

const COMPARISON: [&str; 8] = ["--agent", "random", "--steps", "100", "--seeds", "3", "--curves", "theirs.csv"];

#[test]
fn curves_are_scored_and_compared_and_say_nothing_that_they_lack() {
    let desk = desk("", CURVES);
    let json = desk.json(&[&["run", "a.task", "--out", "out"], &COMPARISON[..]].concat());
    let theirs = &json["results"][1];
    assert_near(&theirs["score"], 0.75, 1e-6);
    assert_eq!([&theirs["curve"][0]["mean_return"], &theirs["runs"][1]["seed"]], [1.5, 9.0]);
    assert!(["success_rate", "overt_steps", "episodes", "training_return"].iter().all(|key| theirs[key].is_null()));
    assert_eq!(json["comparisons"][0]["rival"], "Theirs");
    assert!(desk.read("out/report.html").contains("Theirs was not run here"));

    desk.write(
        "theirs.csv",
        format!("\u{feff}\r\n{}", CURVES.replace('\n', "\r\n").replace("agent,", " Agent ,").replace(',', ";")),
    );
    assert_eq!(desk.results(&COMPARISON), json["results"]);
    std::fs::remove_file(desk.path("theirs.csv")).unwrap();
    assert_eq!(desk.json(&["merge", "out", "-o", "again"]), json);
}

#[test]
fn our_own_curves_come_back_as_an_external_agent_with_claims() {
    let experiment = "experiment E { agents AGENTS; sweep n in [1, 2]; seeds 2; train 100 steps }";
    let desk = desk(&experiment.replace("AGENTS", "q_learning"), "");
    let ours = desk.results(&["--out", "out"]);
    desk.write("theirs.csv", desk.read("out/curves.csv").replace("q_learning", "Theirs"));
    let claim = "Theirs, random; expect beats(Theirs, random, n = 2) == 1";
    desk.write("a.task", format!("{TASK}agent Theirs = external\n{}", experiment.replace("AGENTS", claim)));
    desk.command(&["lint", "a.task"]).ok();
    desk.command(&["run", "a.task"]).fails(1, "`Theirs` is external, and nothing supplies it");
    let json = desk.json(&["run", "a.task", "--curves", "theirs.csv"]);
    assert_eq!(
        [&json["results"][2]["mean_return"], &json["claims"][0]["holds"]],
        [&ours[1]["mean_return"], &true.into()]
    );
}

#[test]
fn curves_that_a_folder_has_given_up_are_not_taken_for_a_later_agents_runs() {
    let desk = desk("", &CURVES.replace(",7,", ",0,"));
    let run = |flags: &[&str]| desk.results(&[&COMPARISON[..6], flags].concat());
    run(&["--curves", "theirs.csv", "--out", "out"]);
    run(&["--out", "out"]);
    assert_eq!(run(&["--agent", "nsm", "--out", "out"]), run(&["--agent", "nsm"]));
}

#[test]
fn curves_that_cannot_be_trusted_are_refused() {
    for (curves, complaint) in [
        (CURVES.replace("agent", "name"), "expected one column `agent`"),
        (CURVES.replace("100,3", "100,nan"), "`mean_return` should be a number, but is `nan`"),
        (CURVES.replace("100,3", "100,3,5"), "this row has 5 cells"),
        (CURVES.replace("100,3", &",".repeat(4_000_000)), "takes more than 4000000 bytes"),
        (CURVES.replace("7,100", "7,90"), "with seed 7 has no row at 100 steps"),
        (CURVES.replace("7,50", "7,100"), "lines 2 and 3 both give seed 7"),
        (CURVES.replace("Theirs", "nsm"), "there is already an agent called `nsm`"),
        (
            CURVES.replace("agent", "task,agent").replace("Theirs", "U,Theirs"),
            "no curve of `Theirs` is about what is run",
        ),
    ] {
        desk("", &curves).command(&[&["run", "a.task"], &COMPARISON[..]].concat()).fails(1, complaint);
    }
    let keyed = format!("agent,seed,steps,mean_return,sweep_{}\n{}", "n".repeat(5000), "A,0,0,0,1\n".repeat(100));
    let small = ["run", "a.task", "--curves", "theirs.csv", "--max-file-size", "10000"];
    desk("", &keyed).command(&small).fails(1, "take too much memory");
    let swept = desk("experiment E { agents random; sweep n in [1, 2]; train 100 steps }", CURVES);
    swept.command(&["run", "a.task", "--curves", "theirs.csv"]).fails(1, "could be about `T(n = 1)` or `T(n = 2)`");
}
