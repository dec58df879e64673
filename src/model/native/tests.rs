//! Holds native code to the interpreter: the same bits, the same draws, and the same faults at the same places.
// The bundled tasks are read from the checkout.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use rustc_hash::FxHashMap;

use super::families::families;
use super::layout::Layout;
use super::warm_up::MOST_INSTRUCTIONS;
use super::{Native, WarmUp, compare_with_interpreter};
use crate::compile::{Evaluator, Library, Program, compile};
use crate::diagnostic::Source;
use crate::model::tests::{program, seeded};
use crate::model::{SampledWorld, World};
use crate::random::{Purpose, Stream};
use crate::syntax::ast::Reference;

fn read(path: &Path) -> Arc<Source> {
    Source::new(std::fs::canonicalize(path).unwrap().to_str().unwrap(), std::fs::read_to_string(path).unwrap())
}

/// The tasks of a file that compile, with their names.
fn programs(source: Arc<Source>) -> Vec<(String, Program)> {
    let mut sources = FxHashMap::default();
    let mut import = |user: &Source, path: &str| {
        let source = read(&Path::new(user.name()).with_file_name(path));
        Ok(sources.entry(source.name().to_owned()).or_insert(source).clone())
    };
    let (library, errors) = Library::load(source, &mut import, &[], Default::default());
    let compiled = library.tasks().filter(|_| errors.is_empty()).filter_map(|task| {
        let call = Evaluator::new(&library, None).task(&Reference::from(&task.name))?;
        Some((task.name.text.to_string(), compile(&library, &call).ok()?))
    });
    compiled.collect()
}

/// Gives the number of faults.
fn assert_same(program: &Program, steps: usize, what: &str) -> usize {
    compare_with_interpreter(program, MOST_INSTRUCTIONS, steps, what)
        .unwrap_or_else(|| panic!("no native code for {what}"))
}

// In these forms, `I`, `R`, `C` and `S` stand for an integer, a real, a condition and statements. Each list's leaves come first.
const INTEGERS: [&[&str]; 2] = [
    &[
        "small",
        "small",
        "wide",
        "huge",
        "0",
        "1",
        "2",
        "7",
        "(-3)",
        "cells[2]",
        "n",
        "cells[n]",
        "local",
        "elapsed",
        "4611686018427387904",
    ],
    &[
        "I + I",
        "I - I",
        "I * I",
        "I div I",
        "I div 3",
        "I div 4",
        "I % 5",
        "I % 8",
        "I % I",
        "I ^ 2",
        "small ^ (wide % 30)",
        "min(I, I)",
        "max(I, I)",
        "abs(I)",
        "sign(I)",
        "clamp(I, -2, 9)",
        "int(C)",
        "floor(R)",
        "ceil(R)",
        "round(R)",
        "int(R)",
        "if C then I else I",
        "if small in 0..4 and C then cells[small] else min(small, 0)",
        "if wide > 4 or small < I then max(wide, 4) else cells[wide] + min(small, 1)",
        "if not (small <= 1 and C) then int(small > 1) else int(small < 1)",
        "cells[I % 5]",
        "cells[small]",
        "list[I % 3]",
        "[4, -1, 900][I % 3]",
        "[I, I, I][I % 3]",
        "match I { 0, 1: I, -1: 5, 100000: 6, else: I }",
        "match hue { red: I, green: 2, blue: I }",
        "match small { 1: 2, 2: I }",
        "(if C then (I, I) else (1, I))[0]",
        "sum(i * I for i in 0..3)",
        "sum(cells[i] for i in I % 5..4 if C)",
        "count(i % 7 == small for i in 0..400)",
        "first(i for i in 0..4 if cells[i] > I, default = -1)",
        "max(cells)",
        "argmax(cells)",
        "argmin(i * I % 7 for i in 1..wide % 6 + 1)",
        "min(I + i for i in 0..small, default = 3)",
        "uniform(0..3)",
        "uniform(small..I % 9)",
        "uniform({1, 5, I})",
        "uniform(i for i in 0..4 if cells[i] != 2)",
        "binomial(4, R)",
        "choose { 0.2: I, 0.5: I, else: I }",
        "choose { 0: 1, 0.25: I, 0.75: 3, 0: 4 }",
        "choose { R: I, else: 0 }",
        "choose { level: I, 1 - level: 2 }",
        "choose { level / 2: 1, R: I }",
        "categorical(cells)",
        "categorical([1, 0, 2.5])",
        "categorical([exp(-abs(small - i / 2)) for i in 0..3])",
        "choose { wide / 300: 1, else: 0 }",
        "uniform(I..I)",
        "I div (small + 5)",
        "I % (wide + 1)",
        "categorical([1, R, 2])",
        "poisson(R, 6)",
    ],
];
const REALS: [&[&str]; 2] = [
    &["level", "level", "0.0", "0.5", "(-1.5)", "1e308", "1e-300", "small / 7", "plane[1, 2]"],
    &[
        "R + R",
        "R - R",
        "R * R",
        "R / R",
        "R + R * R",
        "R - R * R",
        "R % R",
        "R ^ R",
        "R ^ 2",
        "-R",
        "I / 3",
        "abs(R)",
        "min(R, R)",
        "max(R, R)",
        "sqrt(R)",
        "exp(R)",
        "log(R)",
        "sin(R)",
        "cos(R)",
        "tan(R)",
        "tanh(R)",
        "atan2(R, R)",
        "normal_cdf(R, 0, R)",
        "2 ^ (-sqrt(small ^ 2 + wide % 4) / 20)",
        "1 / (small + 0.0)",
        "small / 3 - exp(small)",
        "if C then R else R",
        "plane[I % 2, I % 3]",
        "sum(R for i in 0..wide % 4)",
        "uniform_real(R, R)",
        "normal(R, R)",
        "beta(R, 2)",
        "mean(plane)",
    ],
];
const CONDITIONS: [&[&str]; 2] = [
    &["flag", "small > 0", "hue == red", "bernoulli(0.3)", "true", "bernoulli((small + 5) / 10)"],
    &[
        "I < I",
        "I <= I",
        "I == I",
        "I != I",
        "I < I <= I",
        "R < R",
        "R <= R",
        "R == R",
        "not C",
        "C and C",
        "C or C",
        "C != C",
        "I in {0, 2, 5}",
        "I in -1..3",
        "bernoulli(R)",
        "any(cells[i] == I for i in 0..4)",
        "all(C for i in 0..small)",
        "map[I % 2, I % 3] == \"#\"",
    ],
];
const STATEMENTS: [&[&str]; 2] = [
    &[
        "small = I % 11 - 5",
        "small = I",
        "wide = I % 301",
        "huge = I",
        "level = R",
        "flag = C",
        "local = I",
        "reward R",
        "reward I when C",
        "hue = [red, green, blue][I % 3]",
        "cells[I % 5] = I % 10",
        "cells[small] += 1",
        "cells[1] = I % 10",
        "cells[n] = I % 10",
        "plane[n % 2, 1] += n / 3",
        "plane[I % 2, I % 3] = R",
        "list[I % 3] = I",
        "shuffle(cells)",
        "shuffle(list)",
        "cells = uniform(0..9)",
    ],
    &[
        "S; S",
        "S; S; S",
        "if C { S } else { S }",
        "if C { S }",
        "for j in 0..2 { S; local += j }",
        "for j in 0..small { S }",
        "for j in 0..99 if j % 40 == small { S }",
        "for j in {1, 3} { S }",
    ],
];

fn written(kind: char, depth: usize, stream: &mut Stream) -> String {
    let forms = match kind {
        'I' => INTEGERS,
        'R' => REALS,
        'C' => CONDITIONS,
        'S' => STATEMENTS,
        other => return other.to_string(),
    };
    let forms = forms[usize::from(depth > 0 && stream.coin(0.7))];
    let parts = forms[stream.below(forms.len())].chars();
    let inner = |part| if kind == 'S' && part != 'S' { 2 } else { depth.saturating_sub(1) };
    let text: String = parts.map(|part| written(part, inner(part), stream)).collect();
    if kind == 'S' { text } else { format!("({text})") }
}

prop_compose! {
    fn task()(seed: u64, ending in select(&["", "terminal when small == 4", "reward 1 when last_action == one(2)"][..])) -> String {
        let mut stream = Stream::new(seed, Purpose::Search);
        let [init, one, other, step] = [1, 2, 2, 1].map(|depth| {
            format!("let local = wide; let list = [1, small, 3]; {}", written('S', depth, &mut stream))
        });
        let init = if init.contains("reward") { "" } else { &init };
        let [integer, real, condition] = ['I', 'R', 'C'].map(|kind| written(kind, 1, &mut stream));
        format!(
            "task T {{ horizon 9 steps; const map = \"#.#\\n..#\"; const local = 3; const n = 4; const list = [5, 6, 7]
               var small: -5..5 = uniform(-5..5); var wide: 0..300 = uniform(0..300); var huge: int = 11
               var level: real = uniform_real(0, 1); var flag: bool = false; var hue: {{red, green, blue}} = uniform({{red, blue}})
               var cells[i in 0..4]: 0..9 = 2 * i; var plane[i in 0..1, j in 0..2]: real = (i - j) / 2
               attention gaze: bool = false
               init {{ {init} }} action one(n in 1..4) {{ {one}; reward n }} action other {{ {other} }} step {{ {step} }}
               perceive look {{ gaze = not gaze }} {ending}; success when flag or cells[wide % 6] > 4
               sensor whole: -9..9 = {integer} % 10; sensor part = {real}; sensor holds = {condition} or gaze and last_action == look }}"
        )
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn generated_tasks_run_alike(text in task()) {
        // Some fault as their constants are folded.
        let program = programs(Source::new("test.task", &text)).pop();
        prop_assume!(program.is_some());
        assert_same(&program.unwrap().1, 150, &text);
    }
}

#[test]
fn every_bundled_task_runs_alike() {
    let mut count = 0;
    for folder in ["tasks", "stdlib"] {
        for file in walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)) {
            let path = file.unwrap().into_path();
            let is_task = path.extension().is_some_and(|end| end == "task");
            for (name, program) in if is_task { programs(read(&path)) } else { Vec::new() } {
                count += 1;
                assert_same(&program, 500, &name);
            }
        }
    }
    assert!(count > 100, "{count}");
}

#[test]
fn faults_of_arrows_and_of_endless_loops_are_alike() {
    let arrows = "task T { states a, b, c; start a; action go { a -> b -> c } step { b -> a } }";
    assert!(assert_same(&program(arrows), 20, arrows) > 0);
    let endless = "task T { var n: int = 30000000; action go { reward count(i > 5 for i in 0..n) } }";
    assert_eq!(assert_same(&program(endless), 2, endless), 1);
}

#[test]
fn actions_of_one_declaration_share_their_code_and_keep_their_own_faults() {
    let text =
        "task T { var shots[i in 0..5]: 0..9 = 0; action fire(i in 0..7) { shots[i] += 1; reward 1 / (i + 2) } }";
    let program = program(text);
    let (families, _) = families(&program, &mut Layout::of(&program), true);
    assert_eq!(Vec::from_iter(families.into_iter().map(|family| family.actions)), [0..6, 6..8]);
    assert!(assert_same(&program, 200, text) > 0);
}

#[test]
fn a_world_turns_to_native_code_only_after_enough_steps_and_goes_on_alike() {
    let program = program("task T { var x: real = 0; action go { x += normal(0, 1) } }");
    let (warm_up, mut ends) = (WarmUp::default(), Vec::new());
    for warm_up in [None, Some(&warm_up)] {
        let (mut world, mut stream) = (SampledWorld::new(&program, warm_up), Stream::new(0, Purpose::Search));
        world.reset(&mut stream).unwrap();
        for step in 0..100_000 {
            world.step(0, &mut stream).unwrap();
            assert!(step != 500 || warm_up.is_none_or(|warm_up| warm_up.native().is_none()));
        }
        ends.push(world.bookmark());
    }
    assert!(warm_up.native().is_some() && ends[0] == ends[1]);
}

#[test]
fn code_that_grows_as_it_is_translated_waits_longer() {
    let steps_interpreted = |last: u32| {
        let program = program(&format!(
            "task T {{ var x: real = 0; action go {{ for i in 1..{last} if x > 1 {{ x += sin(i * x) }} }} }}"
        ));
        let warm_up = WarmUp::default();
        (0..1000).position(|_| warm_up.after(1000, 0, &program).is_some()).unwrap()
    };
    // The second loop is short enough to be written out.
    assert!(2 * steps_interpreted(1000) < steps_interpreted(100));
}

#[test]
fn a_draw_that_is_never_reached_may_have_no_outcomes() {
    let text = "task T { var x: real = 0.5; var n: 0..3 = 2
                action go { for i in 0..3 if i <= n { reward categorical([binomial(2 - i, x), 1]) } } }";
    assert_eq!(assert_same(&program(text), 50, text), 0);
}

#[test]
fn a_state_takes_a_byte_for_each_small_variable() {
    let program = program("task T { var good[i in 1..15]: bool = true; var x: -3..200 = -3; action wait { } }");
    let (native, values) = (Native::compile(&program, MOST_INSTRUCTIONS).unwrap(), [&[1; 15][..], &[-3]].concat());
    let state = native.pack(&values);
    assert_eq!(native.packed(&state).len(), 18);
    assert_eq!(Vec::from_iter(native.unpack(native.packed(&state))), values);
}
