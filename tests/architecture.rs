use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use crate::support::{files_in, read};

/// The product's own code in each source file, without its tests.
fn sources() -> impl Iterator<Item = (String, String)> {
    let paths = files_in("src", "rs").into_iter().filter(|path| !path.contains("tests"));
    paths.map(|path| (read(&path).split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned(), path))
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    let library = read("src/lib.rs");
    let order: Vec<&str> = library.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    for (text, path) in sources() {
        let Some(own) = order.iter().position(|module| path.starts_with(&format!("src/{module}"))) else { continue };
        for later in &order[own + 1..] {
            assert!(!text.contains(&format!("crate::{later}")), "{path} imports from `{later}`");
        }
    }
}

#[test]
fn files_in_one_folder_do_not_import_each_other_in_a_circle() {
    let files: Vec<_> = sources().filter(|(_, path)| !path.ends_with("/mod.rs")).collect();
    let mut imports = Vec::new();
    for (from, (text, path)) in (0..).zip(&files) {
        let (folder, _) = path.rsplit_once('/').unwrap();
        for name in text.split("super::").skip(1).filter_map(|rest| rest.split([':', ';']).next()) {
            let to = files.iter().position(|(_, other)| *other == format!("{folder}/{name}.rs"));
            imports.extend(to.map(|to| (from, to as u32)));
        }
    }
    assert!(imports.len() > 100);
    for circle in tarjan_scc(&DiGraph::<(), ()>::from_edges(imports)) {
        assert!(circle.len() == 1, "{:?}", Vec::from_iter(circle.iter().map(|file| &files[file.index()].1)));
    }
}

#[test]
fn learners_cannot_reach_the_model() {
    let learns = |path: &str| path.starts_with("src/agents") || path.starts_with("src/fit");
    for (text, path) in sources().filter(|(_, path)| learns(path) && path != "src/agents/planner.rs") {
        assert!(!text.contains("crate::model"), "{path}");
    }
}

#[test]
fn only_the_command_line_and_the_server_touch_files_the_terminal_and_the_clock() {
    for (text, path) in
        sources().filter(|(_, path)| !["src/cli", "src/lsp", "src/main.rs"].iter().any(|edge| path.starts_with(edge)))
    {
        for word in ["std::fs", "std::env", "std::time", "println!", "stdout", "stderr"] {
            assert!(!text.contains(word), "{path} uses {word}");
        }
    }
}
