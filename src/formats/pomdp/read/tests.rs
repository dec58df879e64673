use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::read;
use crate::diagnostic::{Checked, Renderer, Source};
use crate::formats::ReadOptions;
use crate::model::{Imported, Pomdp};

const PREAMBLE: &str = "discount: 0.5\nvalues: reward\nstates: a b c\nactions: go stay\nobservations: x y\n";
const TABLES: &str = "T: * uniform\nO: * uniform\n";

fn attempt(text: &str, options: ReadOptions) -> Checked<Imported> {
    read(&Source::new("test.POMDP", text), options)
}

/// The usual preamble and tables, with a start before the tables and further statements after.
fn file(start: &str, statements: &str) -> String {
    format!("{PREAMBLE}{start}\n{TABLES}{statements}")
}

fn model(text: &str) -> Pomdp {
    let imported = attempt(text, ReadOptions::default()).unwrap();
    assert!(imported.warnings.is_empty(), "{:?}", imported.warnings);
    imported.pomdp
}

fn start(pomdp: &Pomdp) -> Vec<(u32, f64)> {
    pomdp.start.iter().map(|outcome| (outcome.next, outcome.probability)).collect()
}

/// `(next, probability, reward)` for `go` in the first state.
fn outcomes(statements: &str) -> Vec<(u32, f64, f64)> {
    let pomdp = model(&file("start: 0 0.25 0.75", statements));
    pomdp.outcomes(0, 0).iter().map(|outcome| (outcome.next, outcome.probability, outcome.reward)).collect()
}

#[test]
fn every_form_of_start_is_read() {
    let third = 1.0 / 3.0;
    let forms: [(&str, &[(u32, f64)]); 6] = [
        ("", &[(0, third), (1, third), (2, third)]),
        ("start: uniform", &[(0, third), (1, third), (2, third)]),
        ("start: 0 25e-2 0.75", &[(1, 0.25), (2, 0.75)]),
        ("start: b", &[(1, 1.0)]),
        ("start include: c 0 a", &[(0, 0.5), (2, 0.5)]),
        ("start # why not\n exclude : a", &[(1, 0.5), (2, 0.5)]),
    ];
    for (form, expected) in forms {
        assert_eq!(start(&model(&file(form, ""))), expected, "{form}");
    }
}

#[test]
fn the_last_statement_wins_cell_by_cell() {
    assert_eq!(outcomes("T: go : a : b 1.0  T: * : * : * 0  T: * : * : c 1"), [(2, 1.0, 0.0)]);
    assert_eq!(
        outcomes(
            "T: * identity  T: go : * : a 0.5  T: go : * : b 0.9  T: go : a : 1 0.5  T: go : b 0 1 0  T: go : c reset"
        ),
        [(0, 0.5, 0.0), (1, 0.5, 0.0)]
    );
    assert_eq!(
        outcomes("T: go : a reset  R: * : * : * : * 1  R: go : a : c : * - 2"),
        [(1, 0.25, 1.0), (2, 0.75, -2.0)]
    );
    assert_eq!(
        outcomes("T: go : a reset  R: go : a : c : x 9  R: * : a  1 1  2 2  0 0"),
        [(1, 0.25, 2.0), (2, 0.75, 0.0)]
    );
    assert_eq!(outcomes("T:go:a 0 0 1 R:*:*:*:*3000000000"), [(2, 1.0, 3e9)]);
}

#[test]
fn a_reward_on_the_observation_is_not_averaged() {
    assert_eq!(outcomes("T: go : a 0 1 0  R: go : a : b 4 -4"), [(1, 0.5, 4.0), (1, 0.5, -4.0)]);
}

#[test]
fn only_a_state_that_loops_and_never_pays_is_an_ending() {
    let pomdp = model(&file("", "T: * identity  R: stay : b : b 1 -1  T: go : c 1 0 0"));
    assert_eq!(pomdp.terminal, [true, false, false]);
    assert!(pomdp.outcomes(0, 0).is_empty());
}

#[test]
fn an_mdp_shows_its_state_from_the_start() {
    let text =
        "discount: 1 values: cost states: 2 actions: 2 start: 1 T: * uniform R: 0 1 2 3 4 R: 1 : * 5 6 R: 1 : 1 : 0 7";
    let pomdp = model(text);
    let rewards: Vec<f64> = pomdp.transitions.iter().flatten().map(|outcome| -outcome.reward).collect();
    assert_eq!(rewards, [1.0, 2.0, 5.0, 6.0, 3.0, 4.0, 7.0, 6.0]);
    for outcome in pomdp.transitions.iter().flatten().chain(&pomdp.start) {
        assert_eq!(pomdp.emissions[outcome.emission as usize], [(outcome.next, 1.0)]);
    }
}

#[test]
fn the_first_observation_is_given_on_request_if_it_needs_no_action() {
    let first = |statements: &str, first_observation| {
        let Imported { pomdp, warnings, .. } =
            attempt(&file("start: a", statements), ReadOptions { first_observation, ..ReadOptions::default() })
                .unwrap();
        let (seen, _) = pomdp.emissions[pomdp.start[0].emission as usize][0];
        (pomdp.observations[seen as usize].to_string(), warnings.len())
    };
    assert_eq!(first("O: * : a 0 1", false), ("(nothing)".into(), 0));
    assert_eq!(first("O: * : a 0 1", true), ("y".into(), 0));
    assert_eq!(first("O: go : a 0 1", true), ("(nothing)".into(), 1));
}

#[test]
fn a_discount_can_be_supplied_or_overridden() {
    for text in [file("", ""), file("", "").replace("discount: 0.5", "")] {
        let given = |discount| attempt(&text, ReadOptions { discount: Some(discount), ..ReadOptions::default() });
        assert_eq!(given(0.25).unwrap().pomdp.discount, 0.25);
        assert!(given(1.5).is_err() && given(f64::NAN).is_err());
    }
}

#[test]
fn a_plain_departure_means_what_it_seems_to_and_warns_once() {
    let pairs = [
        (file("", "").replace("reward", "rewards"), file("", "")),
        (
            file("", "R: go : a : * : * : 2  R: go : b : * : * : -0.5"),
            file("", "R: go : a : * : * 2  R: go : b : * : * -0.5"),
        ),
        (file("start: a c", ""), file("start include: a c", "")),
        (file("start: 2", ""), file("start: c", "")),
        (file("", "O: go : a .5 .5"), file("", "")),
        (file("", "T: go : a -0.0 +1 0"), file("", "T: go : a 0 1 0")),
        (file("", "T: go : a 0.333 0.333 0.333"), file("", "")),
        (file("", "start: b"), file("start: b", "")),
    ];
    for (departure, standard) in pairs {
        let imported = attempt(&departure, ReadOptions::default()).unwrap();
        assert_eq!(imported.warnings.len(), 1, "{departure}");
        let digits = |pomdp: &Pomdp| format!("{pomdp:.12?}");
        assert_eq!(digits(&imported.pomdp), digits(&model(&standard)), "{departure}");
    }
}

#[test]
fn a_long_file_is_read_across_its_pieces() {
    let lines = (0..3000).map(|n| {
        if n % 7 == 0 { format!("R: go : a : *\n{n} {n} # row\n") } else { format!("R: go : a : * : * {n}\n") }
    });
    assert_eq!(outcomes(&format!("T: go : a 0 1 0\n{}", lines.collect::<String>())), [(1, 1.0, 2999.0)]);
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let statements = [
        "T: go : a 0.7 0.5 0",
        "T: go : a 0.999 0 0",
        "O: go\n1 0\n0.4 0.7\n0 1",
        "T: go identity\nT: go : a : b 1.0",
        "T: go\n1 0 0\n0 1\n0 0 1",
        "R: go : a : b 5",
        "R: go 5",
        "T: go : a : b",
        "T: go : a : b : x 1",
        "T: og : a : b 1",
        "T: go : 3 : b 1",
        "T: go : a : b 1.5",
        "T: go : a : b 0,5",
        "T: go : a : b 1/2",
        "R: go : a : b : x 1e999",
        "R: go : a : b : x inf",
        "R: go : a : b : x −1",
        "T go : a : b 1",
        "T: go a : b 1",
        "T: go : : b 1",
        "T: go unifrom",
        "T: go : a identity",
        "OO: go : a : b 0 1",
        "states: 4",
        "// remark",
    ];
    let starts = ["start: 0.5 0.5", "start: 0.5 0.4 0", "start exclude: a b c", "start include: *", "start a"];
    let edits = [
        ("discount: 0.5", ""),
        ("0.5", "1.5"),
        ("discount", "Discount"),
        ("reward", "rewrad"),
        ("a b c", "a start c"),
        ("a b c", "a b a"),
        ("a b c", "0 1 2"),
        ("a b c", "99999999999999999999"),
        ("a b c", "100000"),
        ("observations: x y", ""),
        ("T: * uniform", "T: go uniform"),
    ];
    let texts = statements.map(|statement| file("", statement)).into_iter();
    let texts = texts.chain(starts.map(|start| file(start, ""))).chain([String::new()]);
    let texts = texts.chain(edits.map(|(old, new)| file("", "").replace(old, new)));
    let first_error = |text: String| {
        let errors = attempt(&text, ReadOptions::default()).err().unwrap_or_else(|| panic!("read:\n{text}"));
        Renderer { colour: false }.render(&errors[0])
    };
    insta::assert_snapshot!(texts.map(first_error).collect::<Vec<_>>().join("\n"));
}

const TOKENS: [&str; 30] = [
    "T", "O", "R", ":", ":", ":", "*", "0", "1", "2", "0.5", "-", "+", ".", "1e", "a", "go", "x", "uniform",
    "identity", "reset", "start", "include", "states", "discount", "#", "\n", "é", "\u{a0}", "\0",
];

proptest! {
    #![proptest_config(Config { cases: 5000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_file_gives_a_sound_model_or_a_placed_error(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&TOKENS[..]), 0..3), 1..4)
    ) {
        let text = file("start: 0.5 0.5 0", "T: go : a : b 0.0\nT: go : a 0 1 0\nO: go 1 0 0 1 1 0\nR: * : a : * : x -1\nR: go : b : c 1 2");
        let mut words: Vec<&str> = text.split_inclusive([' ', '\n', ':']).collect();
        for (place, token, how) in edits {
            let place = place.index(words.len());
            words.splice(place..place + usize::from(how > 0), Some(token).filter(|_| how < 2));
        }
        match attempt(&words.concat(), ReadOptions::default()) {
            Ok(Imported { pomdp, .. }) => for row in pomdp.transitions.iter().filter(|row| !row.is_empty()) {
                prop_assert!((row.iter().map(|outcome| outcome.probability).sum::<f64>() - 1.0).abs() < 1e-12);
                prop_assert!(row.iter().all(|outcome| outcome.reward.is_finite()));
            },
            Err(errors) => {
                let rendered = Renderer { colour: false }.render(&errors[0]);
                prop_assert!(rendered.contains("test.POMDP:"), "{rendered}");
            }
        }
    }
}
