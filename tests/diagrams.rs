//! These need Graphviz's `dot` on the path.

use std::process::Command;

use serde_json::Value;

use crate::support::{Desk, command, files_in, read};

/// The diagram as Graphviz lays it out.
pub fn drawn(desk: &Desk, arguments: &[&str]) -> Value {
    desk.write("a.dot", desk.command(&[&["dot"], arguments].concat()).ok().stdout);
    let output = Command::new("dot").arg("-Tjson").arg(desk.path("a.dot")).output().expect("Graphviz is installed");
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The text that Graphviz really draws on each node or edge.
pub fn labels(things: &Value) -> Vec<String> {
    let text = |thing: &Value| {
        Some(thing["_ldraw_"].as_array()?.iter().filter_map(|op| op["text"].as_str()).collect::<Vec<_>>().join("|"))
    };
    things.as_array().unwrap().iter().filter_map(text).collect()
}

#[test]
fn graphviz_draws_both_views_of_every_example() {
    for path in files_in("tests/examples", "task") {
        for view in ["world", "perceived"] {
            assert!(labels(&drawn(&Desk::new(read(&path)), &["a.task", "--view", view])["objects"]).len() >= 2);
        }
    }
}

#[test]
fn the_corridor_is_figure_5() {
    let desk = Desk::new(read("tests/examples/corridor.task"));
    let world = drawn(&desk, &["a.task"]);
    let coloured = world["objects"].as_array().unwrap().iter().filter(|node| node["fillcolor"] != "white");
    assert_eq!(coloured.map(|node| node["label"].as_str().unwrap()).collect::<Vec<_>>(), ["s2", "s5"]);
    assert_eq!(
        (labels(&world["edges"]).len(), labels(&drawn(&desk, &["a.task", "--self-loops"])["edges"]).len()),
        (13, 14)
    );

    let perceived = drawn(&desk, &["a.task", "--view", "perceived"]);
    assert_eq!(labels(&perceived["objects"]), ["s0", "s1", "s2_s5", "s3", "s4", "s6", "goal"]);
    assert_eq!(labels(&perceived["edges"]).iter().filter(|label| label.ends_with("(0.5)")).count(), 4);
    for view in ["world", "perceived"] {
        insta::assert_snapshot!(view, command(&["dot", "tests/examples/corridor.task", "--view", view]).ok().stdout);
    }
}

#[test]
fn parallel_edges_merge() {
    let desk = Desk::new(
        "task T { states a, b; start a; action x { a -> b } action y { a -> b } action z { a -> choose { 0.25: b pays -2, else: a } } }",
    );
    assert_eq!(labels(&drawn(&desk, &["a.task"])["edges"]), ["x, y|z (0.25) / -2"]);
}

#[test]
fn quotes_backslashes_and_entities_stay_text() {
    let desk = Desk::new(
        r#"task T { const odd = "\"\\N&lt;\\"; var t: {"", odd} = ""; action say(word in {odd}) { t = word } }"#,
    );
    let (diagram, written) = (drawn(&desk, &["a.task"]), r#""\"\\N&lt;\\""#);
    assert_eq!(labels(&diagram["objects"])[1], format!("t={written}"));
    assert_eq!(labels(&diagram["edges"]), [format!("say({written})")]);
}

#[test]
fn a_continuous_task_cannot_be_drawn() {
    Desk::new("task T { var x: real = normal(0, 1); action wait { } }")
        .command(&["dot", "a.task"])
        .fails(1, "it has continuous values");
}

#[test]
fn long_labels_are_shortened() {
    let wide = "task T { var sold: bool = false; action offer(p in 1..1500) { sold = true }; reward 1 when sold; terminal when sold }";
    assert_eq!(
        labels(&drawn(&Desk::new(wide), &["a.task"])["edges"]),
        ["offer(1), offer(2), offer(3) and 1497 more / +1"]
    );
    let priced = Desk::new(wide.replace("sold = true", "sold = true; reward p"));
    assert!(labels(&drawn(&priced, &["a.task"])["edges"])[0].ends_with(" more lines"));
    let long = "&".repeat(20_000);
    let named = Desk::new(format!(
        "task T {{ var t: {{\"\", \"{long}\"}} = \"\"; action a {{ t = \"{long}\" }}; sensor s = t }}"
    ));
    for view in ["world", "perceived", "policy"] {
        assert!(labels(&drawn(&named, &["a.task", "--view", view])["objects"]).iter().all(|label| label.len() < 400));
    }
}

#[test]
fn a_diagram_is_written_as_dot_or_as_a_picture() {
    let desk = Desk::new("");
    let draw = |flags: &[&str]| desk.command(&[&["dot", "@tasks/tiger.task"], flags].concat());
    ["a.dot", "a.svg"].into_iter().for_each(|name| _ = draw(&["-o", name]).ok());
    assert_eq!(desk.read("a.dot"), draw(&[]).ok().stdout);
    assert!(desk.read("a.svg").contains(">tiger=left</text>"));
    draw(&["-o", "a.task"]).fails(1, "its name must end in .svg");
}
