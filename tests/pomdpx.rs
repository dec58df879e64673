//! Reading and writing POMDPX. `random_tasks` checks that values survive the round trip.

use crate::support::{Desk, assert_near, read};

fn lamp() -> Desk {
    let desk = Desk::new("");
    desk.write("lamp.pomdpx", read("tests/pomdp/lamp.pomdpx"));
    desk
}

/// Cheering costs 2, and pays 8 on average if the switch is on. A glow at the first turn has probability 0.6, and proves
/// it on. After none, it is on with probability 0.15 / 0.4, so a second cheer gains 1.
const LAMP: f64 = (0.75 * 8.0 - 2.0) + 0.5 * (0.6 * 6.0 + 0.4 * 1.0);

#[test]
fn a_file_with_every_kind_of_entry_has_the_value_that_is_worked_by_hand() {
    let desk = lamp();
    assert_near(&desk.json(&["solve", "lamp.pomdpx"])["lower"], LAMP, 1e-9);
    let advice = desk.json(&["advise", "lamp.pomdpx", "--history", "flip_hush: (s1, none)"]);
    assert_near(&advice["marginals"]["switch"]["on"], 0.625, 1e-12);
    assert_near(&advice["marginals"]["lamp"]["dark"], 0.625, 1e-12);
    desk.command(&["run", "lamp.pomdpx", "--agent", "planner", "--seeds", "1", "--steps", "0", "--out", "out"]).ok();
}

#[test]
fn convert_gives_a_task_with_the_files_variables() {
    let desk = lamp();
    desk.command(&["convert", "lamp.pomdpx", "-o", "a.task"]).ok();
    desk.command(&["fmt", "--check", "a.task"]).ok();
    assert_near(&desk.json(&["solve", "a.task"])["lower"], LAMP, 1e-9);
    insta::assert_snapshot!("lamp_as_task", desk.read("a.task"));
}

#[test]
fn the_declared_encoding_is_honoured() {
    let (desk, text) = (lamp(), read("tests/pomdp/lamp.pomdpx").replace("cheer", "olé"));
    let utf_16 =
        format!("\u{feff}{}", text.replace("ISO-8859-1", "UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let encodings: [Vec<u8>; 3] =
        [text.chars().map(|letter| letter as u8).collect(), text.replace("ISO-8859-1", "UTF-8").into(), utf_16];
    for bytes in encodings {
        desk.write("b.POMDPX", bytes);
        assert_eq!(desk.json(&["advise", "b.POMDPX"])["action"], "rest_olé");
    }
}

#[test]
fn variables_stay_variables_unless_one_draw_sets_several() {
    let desk = Desk::new(read("tasks/rock_sample.task"));
    desk.command(&["convert", "a.task", "-o", "b.pomdpx"]).ok();
    let text = desk.read("b.pomdpx");
    for part in
        ["x_1\" fullyObs=\"true", "good_3_1\" fullyObs=\"false", "<Parent>action x_0 y_0 good_2_0 done_0</Parent>"]
    {
        assert!(text.starts_with("<?xml") && text.contains(part), "{part}");
    }
    desk.write(
        "a.task",
        "task T { var a: bool = false; var b: bool = false; var c: bool = false
        action go { reward 1 when a == b and c; a = bernoulli(0.5); b = a; c = bernoulli(0.5) } sensor s = 0 }",
    );
    desk.command(&["convert", "a.task", "-o", "b.pomdpx"]).ok();
    assert!(
        desk.read("b.pomdpx").contains("vnameCurr=\"a_b_1\"") && desk.read("b.pomdpx").contains("vnameCurr=\"c_1\"")
    );
    assert_near(&desk.json(&["solve", "b.pomdpx"])["lower"], 4.5, 1e-5);
}

#[test]
fn a_mistake_is_refused_with_its_place_and_cause() {
    let (desk, text) = (lamp(), read("tests/pomdp/lamp.pomdpx"));
    let mistakes = [
        ("0.25 0.75", "0.25 0.5", "`switch_0` sum to 0.75"),
        ("0.25 0.75", "1/4 3/4", "bad.pomdpx:20:47"),
        ("0.25 0.75", "0,25 0,75", "not a number"),
        ("0.25 0.75", "0.25 0.75 0", "expected 2 numbers, but found 3"),
        ("0.25 0.75", "-0.25 1.25", "cannot be negative"),
        ("flip off on", "flip of on", "`switch_0` has no value `of`"),
        ("flip off on", "flip off", "expected 3 words"),
        ("flip off on", "rest off on", "given hand = rest, switch_0 = off, sum to 2"),
        ("<Parent>lamp_1", "<Parent>lamp_0", "`lamp_0` cannot be the `Parent`"),
        ("<Var>turn_1", "<Var>lamp_1", "expected"),
        ("type=\"TBL\"", "type=\"DD\"", "only tables of type `TBL`"),
        ("fullyObs=\"true\"", "fullyObs=\"1\"", "`fullyObs` is `true` or `false`"),
        ("<Discount>0.5</Discount>", "", "has no `Discount`"),
        ("ObsFunction>", "ObsFunctoin>", "did you mean `ObsFunction`"),
        ("</Variable>", "</Variables>", "not well-formed"),
        ("ISO-8859-1", "Klingon", "unknown encoding"),
        ("<NumValues>3", "<NumValues>4000000000", "too many values"),
        ("<pomdpx ", "<!DOCTYPE a [<!ENTITY a \"aa\"><!ENTITY b \"&a;&a;\">]><pomdpx ", "entity"),
        ("<Discount>", &"<a>".repeat(100_000), "more than 200 deep"),
        ("<Discount>", &"<a b='/>'><!--</a>-->/>".repeat(201), "more than 200 deep"),
        ("<Discount>", &"<a xmlns:b='c'/>".repeat(1001), "more than 1000 namespaces"),
    ];
    for (right, wrong, complaint) in mistakes {
        desk.write("bad.pomdpx", text.replace(right, wrong));
        desk.command(&["solve", "bad.pomdpx"]).fails(1, complaint);
    }
}

#[test]
fn a_comment_may_hold_what_looks_like_tags() {
    let desk = lamp();
    desk.write(
        "b.pomdpx",
        desk.read("lamp.pomdpx").replace("<Discount>", &("<!-- 0 < p <a> -->".repeat(201) + "<Discount>")),
    );
    desk.command(&["convert", "b.pomdpx", "-o", "b.task"]).ok();
}

fn table(own: &str, parents: &str, instance: &str, numbers: &str) -> String {
    format!(
        "<CondProb><Var>{own}</Var><Parent>{parents}</Parent><Parameter><Entry><Instance>{instance}</Instance>\
        <ProbTable>{numbers}</ProbTable></Entry></Parameter></CondProb>"
    )
}

#[test]
fn a_short_file_cannot_stand_for_more_than_the_longest() {
    let (desk, long) = (lamp(), "q".repeat(20_000));
    let text =
        desk.read("lamp.pomdpx").replace("hush cheer", &Vec::from_iter((0..50).map(|n| format!("c{n}"))).join(" "));
    let text = text
        .replace("cheer -", "c1 -")
        .replace("- - *</Instance><ValueTable>0 -2 -1 -3", "* * *</Instance><ValueTable>-1");
    for (text, complaint) in [
        (text.replace("rest", &long), "as a task, this would take more than 200000 bytes"),
        (text.replace("dark", &long), "as a task, this would take more than 200000 bytes"),
        (text.replace("<Discount>", &("<a/>".repeat(30_000) + "<Discount>")), "more than 25000 tags"),
    ] {
        desk.write("b.pomdpx", text);
        desk.command(&["solve", "b.pomdpx", "--max-file-size", "200000"]).fails(1, complaint).fails(1, "b.pomdpx:");
    }
}

#[test]
fn a_table_may_not_split_deeper_than_the_language_nests() {
    let each = |form: &dyn Fn(usize) -> String| String::from_iter((0..502).map(form));
    let variables =
        each(&|n| format!("<StateVar vnamePrev='a{n}' vnameCurr='b{n}'><NumValues>1</NumValues></StateVar>"));
    let first = each(&|n| match n {
        501 => table("a501", &each(&|n| format!("a{n} ")).replace("a501 ", ""), &"s0 ".repeat(502), "1"),
        _ => table(&format!("a{n}"), "null", "s0", "1"),
    });
    let later = each(&|n| table(&format!("b{n}"), "null", "s0", "1"));
    let desk = Desk::new("");
    desk.write("b.pomdpx", format!(
        "<pomdpx><Discount>0.9</Discount><Variable>{variables}<ActionVar vname='c'><NumValues>1</NumValues></ActionVar></Variable>\
         <InitialStateBelief>{first}</InitialStateBelief><StateTransitionFunction>{later}</StateTransitionFunction></pomdpx>"
    ));
    desk.command(&["solve", "b.pomdpx"]).fails(1, "depends on more than 500 parents");
}

#[test]
fn wildcards_cannot_describe_more_than_can_be_listed() {
    let desk = Desk::new("");
    desk.write("b.pomdpx", format!(
        "<pomdpx><Discount>0.9</Discount><Variable><StateVar vnamePrev='a' vnameCurr='b'><NumValues>100000</NumValues></StateVar>\
         <ActionVar vname='c'><NumValues>1</NumValues></ActionVar></Variable><InitialStateBelief>{}</InitialStateBelief>\
         <StateTransitionFunction>{}</StateTransitionFunction></pomdpx>",
        table("a", "null", "s0", "1"),
        table("b", "a", "* -", "uniform"),
    ));
    desk.command(&["solve", "b.pomdpx"]).fails(1, "one step can lead to 100000 values");
}
