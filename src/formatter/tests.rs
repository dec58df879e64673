use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::random::{Purpose, Stream};
use crate::syntax::{Rule, parse_file};

fn format(text: &str) -> String {
    formatted(&Source::new("a", text)).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))
}

/// Our own files, and the forms that none of them uses.
fn samples() -> Vec<String> {
    let folders = ["tasks", "stdlib", "tests/language", "tests/examples", "tests/layout"];
    let top = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = folders.iter().flat_map(|folder| walkdir::WalkDir::new(top.join(folder)).sort_by_file_name());
    let paths =
        entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.extension() == Some("task".as_ref()));
    paths.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// The tree that the compiler gets, without its places. The formatter's own guard does not look at this one.
fn syntax_tree(text: &str) -> String {
    let (file, errors) = parse_file(&Source::new("§", text));
    assert!(errors.is_empty(), "{errors:?} in\n{text}");
    let tree = format!("{file:?}");
    tree.split('§').map(|part| part.trim_start_matches(|next: char| next == ':' || next.is_ascii_digit())).collect()
}

/// The same tokens, with the gaps that `fill` gives.
fn respaced(text: &str, mut fill: impl FnMut(&str) -> String) -> String {
    let source = Source::new("a", text);
    let nodes = parse_tree(&source).unwrap().into_inner().flatten();
    let (mut result, mut end) = (String::new(), 0);
    for leaf in nodes.filter(|node| node.clone().into_inner().peek().is_none()) {
        result += &fill(&text[end..leaf.as_span().start()]);
        result += &if leaf.as_rule() == Rule::not_in { "not \n in".to_owned() } else { leaf.as_str().to_owned() };
        end = leaf.as_span().end();
    }
    result
}

fn scrambled(text: &str, stream: &mut Stream) -> (String, Vec<String>) {
    let [breaks, remarks] = [(); 2].map(|()| [0.0, 0.02, 0.2, 0.9][stream.below(4)]);
    let mut comments = Vec::new();
    let scrambled = respaced(text, |_| {
        let mut gap = [" ", "   ", "\t", "\u{a0}"][stream.below(4)].to_owned();
        for _ in 0..3 {
            if stream.coin(remarks / 2.0) {
                comments.push(format!("#note {} \"é, {{;", comments.len()));
                gap += &format!("{}  \n", comments[comments.len() - 1]);
            }
            if stream.coin(breaks / 2.0) {
                gap += "\n ";
            }
        }
        gap
    });
    (scrambled, comments)
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(0), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn any_layout_keeps_its_tree_and_its_comments_and_settles_at_once(seed: u64) {
        let mut stream = Stream::new(seed, Purpose::Search);
        for sample in samples() {
            let (messy, comments) = scrambled(&sample, &mut stream);
            let tidy = format(&messy);
            assert_eq!(syntax_tree(&tidy), syntax_tree(&sample));
            assert_eq!(tidy.lines().filter_map(|line| Some(&line[line.find("#note ")?..])).collect::<Vec<_>>(), comments);
            assert_eq!(format(&tidy), tidy);
        }
    }
}

#[test]
fn spaces_and_indentation_make_no_difference() {
    for sample in samples() {
        let loose = respaced(&sample, |gap| format!("\t {} ", gap.replace('\n', " \n\t\t")));
        assert_eq!(format(&loose), format(&sample));
    }
}

#[test]
fn a_file_on_one_line_is_wrapped_to_the_width() {
    for sample in samples() {
        for line in format(&respaced(&sample, |_| " ".to_owned())).lines() {
            let is_one_text = line.split('"').any(|part| part.len() > WIDTH - 20) && line.contains('"');
            assert!(line.chars().count() <= WIDTH || is_one_text, "{line}");
        }
    }
}

#[test]
fn the_guard_sees_a_change_of_meaning_or_a_lost_comment() {
    let is_same = |one, other| {
        meaning::is_same(&parse_tree(&Source::new("a", one)).unwrap(), &parse_tree(&Source::new("b", other)).unwrap())
    };
    assert!(is_same("const a=[1,2,]; # c", "const a = [1, 2]\n# c\n"));
    assert!(!is_same("const a = (1,)", "const a = (1)"));
    assert!(!is_same("const a = 1. ..2", "const a = 1...2"));
    assert!(!is_same("const a = 1 # c", "const a = 1"));
    assert!(!is_same("const a = \"\"\"\n #\"\"\"", "const a = \"\"\"\n .\"\"\""));
    assert!(!is_same("task T { step { x = a; or(b) } }", "task T { step { x = a or(b) } }"));
}
