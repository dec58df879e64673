//! Policies in the formats of pomdp-solve and SARSOP.

use crate::support::{Desk, assert_near, read};

/// Each task, its flags, and its optimum.
const CASES: [(&str, &[&str], f64); 4] = [
    ("tests/faults/opening.task", &[], 6.0),
    ("tests/faults/informative_reward.task", &["--rewards", "visible"], 9.5),
    ("tasks/cheese.task", &[], 0.425456),
    ("tasks/tiger.task", &[], 19.371368),
];

#[test]
fn a_written_controller_fits_the_model_beside_it_and_the_task() {
    for (file, flags, optimum) in CASES {
        let desk = Desk::new(read(file));
        desk.command(&[&["solve", "a.task", "-o", "p"], flags].concat()).ok();
        for policy in ["p.alpha", "p.pg"] {
            assert_near(&desk.exact_return(policy, "p.model.POMDP", &[]), optimum, 1e-6);
            assert_near(&desk.exact_return(policy, "a.task", flags), optimum, 1e-6);
        }
        desk.command(&["convert", "p.model.POMDP", "-o", "m.matrices"]).ok();
        let model: serde_json::Value = serde_json::from_str(&desk.read("m.matrices")).unwrap();
        let (start, vectors) = (model["start"].as_array().unwrap(), desk.read("p.alpha"));
        let values = vectors.lines().skip(1).step_by(3).map(|vector| {
            assert_eq!(vector.split(' ').count(), start.len());
            vector
                .split(' ')
                .zip(start)
                .map(|(value, chance)| value.parse::<f64>().unwrap() * chance.as_f64().unwrap())
                .sum()
        });
        assert_near(&values.fold(f64::MIN, f64::max).into(), optimum, 1e-6);
    }
}

#[test]
fn the_model_is_the_one_that_convert_writes_and_never_replaces_an_input() {
    let desk = Desk::new(read("tests/faults/opening.task"));
    desk.command(&["solve", "a.task", "-o", "p"]).ok();
    desk.command(&["convert", "a.task", "-o", "b.POMDP"]).ok();
    assert_eq!(desk.read("p.model.POMDP"), desk.read("b.POMDP"));
    let own = format!("# Mine.\n{}", desk.read("b.POMDP"));
    desk.write("p.model.POMDP", &own);
    desk.command(&["solve", "p.model.POMDP", "-o", "p"]).ok();
    desk.command(&["solve", "p.model.POMDP", "-o", "p", "--rewards", "visible"]).fails(1, "overwrite its own input");
    assert_eq!(desk.read("p.model.POMDP"), own);
}

#[test]
fn numbers_are_plain_decimals_that_read_back_exactly() {
    let desk = Desk::new(read("tests/faults/exponent.task"));
    desk.command(&["solve", "a.task", "-o", "p"]).ok();
    let (model, vectors) = (desk.read("p.model.POMDP"), desk.read("p.alpha"));
    assert!(
        model.contains("broken_true 0.0000001\n") && !model.contains("e-") && !vectors.contains('e'),
        "{model}{vectors}"
    );
}

#[test]
fn a_controller_that_loses_value_comes_with_a_warning() {
    let desk = Desk::new(read("tasks/tiger.task"));
    assert!(
        desk.command(&["solve", "a.task", "--rules", "--nodes", "1"]).ok().stderr.contains("the controller earns -20")
    );
    assert!(!desk.command(&["solve", "a.task", "-o", "p"]).ok().stderr.contains("warning"));
}

/// Opens a door once its chance of being safe is over 0.9, which two growls give.
const SARSOP: &str = r#"<?xml version="1.0" encoding="ISO-8859-1"?>
<Policy version="0.1" type="value" model="tiger.pomdpx"><AlphaVector vectorLength="2" numObsValue="1" numVectors="3">
<Vector action="0" obsValue="0">0 0 </Vector> <Vector action="1" obsValue="0">-9 1 </Vector>
<SparseVector action="2" obsValue="0"><Entry>0 1</Entry><Entry>1 -9</Entry></SparseVector></AlphaVector></Policy>"#;

#[test]
fn sarsops_vectors_act_on_the_belief() {
    let desk = Desk::new(read("tasks/tiger.task"));
    desk.write("p.policy", SARSOP);
    desk.command(&["convert", "a.task", "-o", "a.pomdpx"]).ok();
    for file in ["a.task", "a.pomdpx"] {
        assert_near(&desk.exact_return("p.policy", file, &[]), 19.371368, 1e-6);
    }
    // The observed variable picks the vectors, though it is declared last.
    desk.write(
        "a.task",
        "task T { discount 0.5; var luck: bool = bernoulli(0.5); var day: 0..1 = 0; step { day = 1 - day }
        action early { reward 1 when day == 0 } action late { reward 1 when day == 1 } sensor clock = day }",
    );
    desk.write("p.policy", r#"<Policy model="a.pomdpx"><AlphaVector vectorLength="2" numObsValue="2">
        <Vector action="0" obsValue="0">0 0</Vector><Vector action="1" obsValue="1">9 9</Vector></AlphaVector></Policy>"#);
    desk.command(&["convert", "a.task", "-o", "a.pomdpx"]).ok();
    for file in ["a.task", "a.pomdpx"] {
        assert_near(&desk.exact_return("p.policy", file, &[]), 2.0, 1e-9);
    }
}

#[test]
fn a_file_that_does_not_fit_is_refused_at_its_place() {
    let desk = Desk::new(read("tasks/tiger.task"));
    let mistakes = [
        ("p.alpha", "0\n1 2 3\n".to_owned(), "its vectors have 3 values, but `Tiger` has 2 states"),
        ("p.alpha", "0\n1 2\n\n3\n1 2\n".to_owned(), "p.alpha:4:1"),
        ("p.alpha", "0\n1 x\n".to_owned(), "`x` is not a number"),
        ("p.alpha", "0\n1 2\n\n1\n".to_owned(), "no line of values"),
        ("p.alpha", String::new(), "no vectors"),
        ("p.pg", "0 0 0 1\n".to_owned(), "no node `1`"),
        ("p.pg", "0 0 0 0 0 0 0 0 0 0 0\n".to_owned(), "edges for 9 observations"),
        ("p.pg", "0 0 0 0\n2 0 0 0\n".to_owned(), "p.pg:2:1"),
        ("p.policy", SARSOP.replace("Length=\"2", "Length=\"5"), "a policy for another model"),
        ("p.policy", SARSOP.replace("-9 1 ", "-9"), "this vector has 1 value"),
        ("p.policy", SARSOP.replace("Vectors=\"3", "Vectors=\"4"), "numVectors"),
        ("p.policy", SARSOP.replace("<Entry>0 1</Entry>", "0 1"), "inside `Entry` elements"),
        ("p.policy", SARSOP[..200].to_owned(), "cannot read p.policy"),
    ];
    for (name, text, complaint) in mistakes {
        desk.write(name, text);
        desk.command(&["evaluate", name, "a.task"]).fails(1, complaint);
    }
}

#[test]
fn a_short_file_cannot_stand_for_more_than_memory_holds() {
    let desk = Desk::new(
        "task T { discount 0.5; rewards hidden; var x: 0..4999 = uniform(0..4999); action a { reward 1 } sensor s = x < 9 }
         task Dense { discount 0.5; rewards hidden; var x: 0..299 = 0; action a { x = uniform(0..299) } sensor s = x < 9 }",
    );
    let sparse = "<SparseVector action='0' obsValue='0'/>".repeat(30_000);
    let sparse = format!("<Policy><AlphaVector vectorLength='5000' numObsValue='1'>{sparse}</AlphaVector></Policy>");
    let graph = |nodes| String::from_iter((0..nodes).map(|node| format!("{node} 0 0 0\n")));
    for (name, text, task, complaint) in [
        ("p.policy", sparse, "T", "more than 128000000 values"),
        ("p.pg", graph(3000), "T", "more than 12000000 pairs"),
        ("p.pg", graph(1500), "Dense", "more than 120000000 transitions"),
        ("p.pg", "0\n".repeat(1_200_001), "T", "more than 1200000 nodes"),
        ("p.pg", "0 ".repeat(4_000_003), "T", "more than 4000000 edges"),
        ("p.alpha", "0\n0\n".repeat(1_200_001), "T", "more than 1200000 vectors"),
    ] {
        desk.write(name, text);
        desk.command(&["evaluate", name, "a.task", "--task", task]).fails(1, complaint).fails(1, &format!("{name}:"));
    }
    desk.command(&["evaluate", "p.pg", "a.task", "--max-file-size", "1000"]).fails(1, "p.pg has more than 1000 bytes");
}
