//! `paper = true`, what NSM and Lion show of their choices, and the pages that set our results beside the papers'.
//!
//! `INSTA_UPDATE=always cargo test` brings those pages and their pictures up to date.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::docs::{pages, words};
use crate::support::{Desk, command, read, root};

const PAGE: &str = "docs/reproductions/README.md";

pub fn keep_current(path: &str, is_current: bool, current: &str) {
    if !is_current {
        assert!(std::env::var("INSTA_UPDATE").is_ok_and(|value| value == "always"), "{path} is stale");
        std::fs::write(root().join(path), current).unwrap();
    }
}

/// A block that opens with ```` ```text PATH ```` is the part of that snapshot which begins with the same line.
#[test]
fn the_tables_in_the_docs_are_those_of_the_snapshots() {
    let mut copied = 0;
    for page in pages() {
        let text = read(&page);
        let mut refresh = |block: &str| {
            let (path, body) = block.strip_prefix("text tasks/")?.split_once('\n')?;
            let (snapshot, title) = (read(&format!("tasks/{path}")), body.lines().next());
            let parts: Vec<&str> = snapshot.split("\n\n").filter(|part| part.lines().next() == title).collect();
            assert_eq!(parts.len(), 1, "{page}: {title:?} must be in {path} once");
            copied += 1;
            Some(format!("text tasks/{path}\n{}\n", parts[0].trim_end()))
        };
        let blocks: Vec<String> = text.split("```").map(|block| refresh(block).unwrap_or(block.to_owned())).collect();
        keep_current(&page, blocks.join("```") == text, &blocks.join("```"));
    }
    assert!(copied > 0);
}

fn as_svg(diagram: &str) -> String {
    let mut dot = Command::new("dot").arg("-Tsvg").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    dot.stdin.take().unwrap().write_all(diagram.as_bytes()).unwrap();
    String::from_utf8(dot.wait_with_output().unwrap().stdout).unwrap()
}

/// Positions depend on the version of Graphviz, so only the labels are compared.
fn labels(svg: &str) -> Vec<&str> {
    let mut labels: Vec<&str> = svg.split("</text>").filter_map(|part| part.rsplit('>').next()).collect();
    labels.sort_unstable();
    labels
}

#[test]
fn each_picture_of_the_papers_is_what_its_command_draws() {
    let text = read(PAGE);
    let calls = text.lines().filter_map(|line| line.strip_prefix("$ hidden-state ")?.split_once(" | dot -Tsvg > "));
    let calls: Vec<(&str, &str)> = calls.collect();
    assert_eq!(calls.len(), text.matches("](figures/").count());
    for (call, name) in calls {
        let (svg, path) = (as_svg(&command(&words(call)).ok().stdout), format!("docs/reproductions/figures/{name}"));
        let kept = std::fs::read_to_string(root().join(&path)).unwrap_or_default();
        keep_current(&path, labels(&kept) == labels(&svg), &svg);
    }
}

#[test]
fn the_readme_counts_the_verdicts() {
    let text = read(PAGE);
    let [yes, partly, no] = ["Yes", "In part", "No"].map(|verdict| text.matches(&format!("| {verdict} |\n")).count());
    let sentence = format!(
        "Of the {} claims that we test, {yes} reproduce, {partly} do in part, and {no} do not.",
        yes + partly + no
    );
    assert!(read("README.md").replace('\n', " ").contains(&sentence), "{sentence}");
}

#[test]
fn paper_makes_the_settings_that_explain_lists() {
    let curve = |agent: &str| {
        let arguments =
            ["run", "tasks/cups.task", "--experiment", "MemoryHelps", "--json", "--seeds", "2", "--agent", agent];
        command(&arguments).ok().json()["results"][0]["curve"].take()
    };
    let explained = command(&["explain", "nsm"]).ok().stdout;
    let (_, listed) = explained.split_once("`paper = true` sets:").unwrap();
    let listed = listed.lines().filter(|line| line.contains(" = ") && !line.starts_with("   "));
    let printed = curve("nsm(paper = true)");
    assert!(printed.is_array() && explained.contains("The text leaves open:"));
    assert_eq!(printed, curve(&format!("nsm({})", listed.collect::<Vec<_>>().join(","))));
    assert_ne!(printed, curve("nsm"));
    // A setting that is given counts, wherever it stands.
    assert_ne!(printed, curve("nsm(query = present, paper = true)"));
}

#[test]
fn play_shows_votes_whose_mean_is_the_value() {
    let arguments = ["play", "tasks/mazes.task", "--task", "Eight", "--agent", "nsm", "--steps", "300"];
    let played = command(&arguments).ok().stdout;
    let number = |text: &str| text.split_whitespace().next().unwrap().parse::<f64>().unwrap();
    let actions: Vec<&str> = played.split(" is worth ").skip(1).collect();
    assert!(actions.len() >= 4);
    for action in actions {
        let votes: Vec<f64> = action.split("votes ").skip(1).map(number).collect();
        let mean = votes.iter().sum::<f64>() / votes.len().max(1) as f64;
        assert!((mean - number(action)).abs() < 0.01, "{action}");
    }
    assert!(!command(&[&arguments[..], &["--brief"]].concat()).ok().stdout.contains("votes"));
}

#[test]
fn play_shows_one_lion_for_each_overt_step() {
    let played =
        command(&["play", "tasks/blocks.task", "--task", "FourCovered", "--agent", "lion", "--steps", "50000"])
            .ok()
            .stdout;
    let overt = played.lines().filter(|line| {
        ["  grasp:", "  place:", "  point("].iter().any(|name| line.contains(name)) && line.contains("sees")
    });
    assert_eq!(played.matches("the lion").count(), overt.count(), "{played}");
    assert!(played.contains("suppressed lately"));
}

#[test]
fn decisions_need_an_agent_that_shows_them() {
    command(&["dot", "tasks/tiger.task", "--view", "decisions", "--agent", "q_learning", "--steps", "10"])
        .fails(1, "nsm");
}

#[test]
fn show_draws_marks_where_the_state_puts_them() {
    let desk = Desk::new(
        r#"task T {
          var x: 0..2 = 0
          action go { x += 1 }
          terminal when x == 2
          show "<" at n, 0 for n in 0..2
          show x at x, 0 when x > 0
        }"#,
    );
    let played = desk.command(&["play", "a.task", "--actions", "go,go", "--state"]).ok().stdout;
    let pictures: Vec<&str> = played.lines().map(str::trim).filter(|line| line.contains('<')).collect();
    assert_eq!(pictures, ["<<<", "<1<", "<<2"]);
}
