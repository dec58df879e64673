//! The examples in the README and in docs/ run.
//!
//! A `task` block is a whole file, or adds to the one that its first line names: `# hall.task`.
//! In a `console` block, each `$ hidden-state …` must succeed, and print the lines that follow it.

use crate::support::{Desk, files_in, read};

/// Splits at spaces outside single quotes, and stops at a pipe or a redirection.
fn words(line: &str) -> Vec<&str> {
    let parts = line
        .split('\'')
        .enumerate()
        .flat_map(|(position, part)| if position % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
    parts.take_while(|word| !["|", ">", "#"].contains(word)).collect()
}

#[test]
fn every_example_in_the_docs_runs() {
    let mut commands = 0;
    for page in files_in("docs", "md").into_iter().chain(["README.md".to_owned()]) {
        let (desk, text) = (Desk::new(""), read(&page));
        files_in("tasks", "task").iter().for_each(|path| desk.write(path, read(path)));
        for (kind, body) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            if kind == "task" {
                let named =
                    body.lines().next().and_then(|line| line.strip_prefix("# ")).filter(|name| name.ends_with(".task"));
                let before =
                    named.filter(|name| desk.path(name).exists()).map(|name| desk.read(name)).unwrap_or_default();
                desk.write(named.unwrap_or("a.task"), before + body);
                desk.command(&["lint", named.unwrap_or("a.task")]).ok();
            }
            for session in body.split("$ hidden-state ").skip(1).filter(|_| kind == "console") {
                let output = desk.command(&words(session.lines().next().unwrap())).ok();
                let printed = output.stdout + &output.stderr;
                for line in session.lines().skip(1).map(str::trim).filter(|line| *line != "…") {
                    assert!(printed.contains(line), "{page} shows `{line}`, but the command prints:\n{printed}");
                }
                commands += 1;
            }
        }
    }
    assert!(commands > 0);
}
