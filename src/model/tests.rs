//! Holds the compiler, enumeration and sampling to each other, and to plain arithmetic.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Model, SampledWorld, TableWorld, World};
use crate::compile::{Evaluator, Library, Program, TaskOverrides, compile};
use crate::diagnostic::Source;
use crate::interface::{Observer, Rewards, Scalar};
use crate::random::{Purpose, Stream};
use crate::syntax::ast::Reference;

pub(super) fn program(text: &str) -> Program {
    overridden(text, TaskOverrides::default())
}

fn overridden(text: &str, overrides: TaskOverrides) -> Program {
    let (mut library, errors) =
        Library::load(Source::new("test.task", text), &mut |_, _| Err(String::new()), &[], Default::default());
    assert!(errors.is_empty(), "{errors:?} in {text}");
    library.overrides = overrides;
    let call = Evaluator::new(&library, None).task(&Reference::from(&library.tasks().next().unwrap().name)).unwrap();
    compile(&library, &call).unwrap_or_else(|errors| panic!("{errors:?} in {text}"))
}

pub(crate) fn model(text: &str) -> Model {
    Model::build("T".to_owned(), program(text)).unwrap_or_else(|errors| panic!("{errors:?} in {text}"))
}

pub(super) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// An integer expression in `x`, with its values for `x` in -3..3 as Rust works them out.
#[derive(Clone, Debug)]
struct Formula(String, [i64; 7]);

fn formula() -> impl Strategy<Value = Formula> {
    let leaf = prop_oneof![
        Just(Formula("x".to_owned(), [-3, -2, -1, 0, 1, 2, 3])),
        (-4..5i64).prop_map(|n| Formula(format!("({n})"), [n; 7]))
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        (0..FORMS.len(), [inner.clone(), inner.clone(), inner]).prop_map(|(form, [a, b, c])| {
            let (text, value) = FORMS[form];
            let text = text.replace('A', &a.0).replace('B', &b.0).replace('C', &c.0);
            Formula(format!("({text})"), std::array::from_fn(|x| value(a.1[x], b.1[x], c.1[x])))
        })
    })
}

type Meaning = fn(i64, i64, i64) -> i64;

const FORMS: &[(&str, Meaning)] = &[
    ("A + B * C", |a, b, c| a + b * c),
    ("-A ^ 2 % 7 - B", |a, b, _| (-(a * a)).rem_euclid(7) - b),
    ("A div 3 + B % -2", |a, b, _| a.div_euclid(3) - b.rem_euclid(2)),
    ("if A < B <= C then A else abs(C)", |a, b, c| if a < b && b <= c { a } else { c.abs() }),
    ("int(not A == B or B > 0 and C in {0, 1})", |a, b, c| i64::from(a != b || b > 0 && [0, 1].contains(&c))),
    ("match A { 0, 1: B, -1: C, else: 9 }", |a, b, c| [c, b, b].get((a + 1) as usize).copied().unwrap_or(9)),
    ("[A, B, C][B % 3]", |a, b, c| [a, b, c][b.rem_euclid(3) as usize]),
    ("(if A > 0 then [B] else [C, 5])[0]", |a, b, c| if a > 0 { b } else { c }),
    ("[[1, 2], [3, 4, 5]][A % 2, B % 2]", |a, b, _| {
        [[1, 2], [3, 4]][a.rem_euclid(2) as usize][b.rem_euclid(2) as usize]
    }),
    ("sum(i * j for i in A % 3..2, j in {1, 2} if i != B)", |a, b, _| {
        (a.rem_euclid(3)..=2).filter(|i| *i != b).map(|i| 3 * i).sum()
    }),
    ("count(i < A for i in -2..2)", |a, _, _| (-2..=2).filter(|i| *i < a).count() as i64),
    ("first(i for i in 0..4 if i > A, default = B)", |a, b, _| (0..=4).find(|i| *i > a).unwrap_or(b)),
    ("first((i, -i) for i in 0..4 if i > A, default = (B, C))[1]", |a, _, c| {
        (0..=4).find(|i| *i > a).map_or(c, |i| -i)
    }),
    ("min(abs(i - A) for i in 1..3) + max(B, C)", |a, b, c| (1..=3).map(|i| (i - a).abs()).min().unwrap() + b.max(c)),
    ("int(any(i == A for i in 0..2)) + int(all(i < B for i in 0..1))", |a, b, _| {
        i64::from((0..=2).contains(&a)) + i64::from(b > 1)
    }),
    ("floor(A / 2) + clamp(B, -1, 2) * sign(C)", |a, b, c| a.div_euclid(2) + b.clamp(-1, 2) * c.signum()),
];

/// Real arithmetic on `x`, with every shape that instructions are joined in. Its values stay small.
fn real_formula() -> impl Strategy<Value = String> {
    let forms = vec![
        "A + B * C",
        "A * B + C",
        "A - B * C",
        "A * B - C",
        "A * -0.5",
        "A ^ 2 / (1.5 + abs(B))",
        "sin(A) * cos(B)",
        "if A < B or B * C >= 0.1 then A * C else B + C",
        "sum(A * i for i in 0..int(B > C))",
    ];
    prop::sample::select(vec!["x", "0.3", "0.0"]).prop_map(str::to_owned).prop_recursive(3, 12, 3, move |inner| {
        let parts = (prop::sample::select(forms.clone()), [inner.clone(), inner.clone(), inner]);
        parts.prop_map(|(form, [a, b, c])| format!("({})", form.replace('A', &a).replace('B', &b).replace('C', &c)))
    })
}

/// Statements with every kind of chance, over `a: 0..3` and `b: bool`.
fn statements() -> impl Strategy<Value = String> {
    let plain = prop::sample::select(vec![
        "a = uniform(0..3)",
        "a = uniform(0..a)",
        "a = uniform(i for i in 0..3 if i != a)",
        "a = choose { 0.2: 0, a / 10: 3, else: a }",
        "a = (a + int(bernoulli(0.3))) % 4",
        "b = bernoulli(a / 3)",
        "b = not b",
        "reward a when bernoulli(0.5)",
        "reward uniform({-1, 2})",
    ]);
    plain.prop_map(str::to_owned).prop_recursive(2, 5, 2, |inner| {
        (0..3, inner.clone(), inner).prop_map(|(form, one, other)| match form {
            0 => format!("{one}; {other}"),
            1 => format!("if b or bernoulli(0.25) {{ {one} }} else {{ {other} }}"),
            _ => format!("for n in 1..a div 2 {{ {one} }}"),
        })
    })
}

type Shares = BTreeMap<String, f64>;

/// How often each history of a start and two steps comes about.
fn histories(mut world: impl World, model: &Model) -> Shares {
    const EPISODES: usize = 6000;
    let (mut stream, mut observer, mut shares) =
        (Stream::new(7, Purpose::Search), Observer::new(&model.interface), Shares::new());
    for _ in 0..EPISODES {
        let mut step = world.reset(&mut stream).unwrap();
        for action in 0..2 {
            if !step.terminal {
                step = world.step(action, &mut stream).unwrap();
                let key = format!(
                    "{action} {} {} {:?}",
                    step.reward,
                    step.terminal,
                    world.observation(&mut observer).features()
                );
                *shares.entry(key).or_default() += 1.0 / EPISODES as f64;
            }
        }
    }
    shares
}

/// The same shares, from the graph's probabilities.
fn exact_histories(model: &Model) -> Shares {
    let (finite, mut shares) = (model.finite().unwrap(), Shares::new());
    let mut reached: Vec<(usize, f64)> =
        finite.start.iter().map(|outcome| (outcome.next as usize, outcome.probability)).collect();
    for action in 0..2 {
        for (node, weight) in std::mem::take(&mut reached) {
            for outcome in finite.outcomes(node, action) {
                let (next, weight) = (outcome.next as usize, weight * outcome.probability);
                reached.push((next, weight));
                let [first, second] =
                    [0, 1].map(|sensor| finite.sensing.distribution(outcome.emission as usize, sensor));
                for ((one, p), (other, q)) in first.iter().flat_map(|one| second.iter().map(move |other| (one, other)))
                {
                    let key = format!("{action} {} {} {:?}", outcome.reward, finite.node(next).terminal, [one, other]);
                    *shares.entry(key).or_default() += weight * p * q;
                }
            }
        }
    }
    shares
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn an_expression_has_one_value_whether_folded_or_run(Formula(text, values) in formula()) {
        let model = model(&format!(
            "task T {{ var v: -3..3 = uniform(-3..3); fn f(x) = {text}; const table = [f(x) for x in -3..3]
               action wait {{ }} sensor own = v; sensor run: int = f(v); sensor folded = table[v + 3] }}"
        ));
        let finite = model.finite().unwrap();
        for outcome in &finite.start {
            let reading = |sensor: usize| finite.sensing.distribution(outcome.emission as usize, sensor)[0].0;
            let shown = [1, 2].map(|sensor| model.interface.sensors[sensor].values.value(reading(sensor)));
            prop_assert_eq!(shown, [0; 2].map(|_| Scalar::Int(values[reading(0) as usize])));
        }
    }

    /// Folding works one operation at a time, so it is a check on the joined instructions.
    #[test]
    fn real_arithmetic_has_the_same_bits_whether_folded_or_run(text in real_formula()) {
        let program = program(&format!(
            "task T {{ var v: -3..3 = uniform(-3..3); var w: real = 0; fn f(x) = {text}
               const table = [f(x / 7) for x in -3..3]
               action work {{ let y = v / 7; let once = f(y); w = once; reward once }}
               sensor run = w; sensor folded = table[v + 3] }}"
        ));
        let (mut world, mut stream) = (SampledWorld::new(&program, None), Stream::new(0, Purpose::Search));
        for _ in 0..20 {
            world.reset(&mut stream).and_then(|_| world.step(0, &mut stream)).unwrap();
            prop_assert_eq!(world.readings()[0], world.readings()[1]);
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn enumeration_and_sampling_give_the_same_distributions([init, one, other] in [statements(), statements(), statements()]) {
        let text = format!(
            "task T {{ var a: 0..3 = uniform(0..3); var b: bool = bernoulli(0.4)
               action one {{ {one} }} action other {{ {other} }} step {{ {init} }}
               terminal when a == 3 and b and bernoulli(0.5)
               sensor near = choose {{ 0.7: a, else: 0 }}
               sensor echo = last_action == one and b != bernoulli(0.1) }}"
        );
        let (model, program) = (model(&text), program(&text));
        let exact = exact_histories(&model);
        for sampled in [histories(SampledWorld::new(&program, None), &model), histories(TableWorld::new(model.finite().unwrap()), &model)] {
            prop_assert!(sampled.keys().all(|history| exact.contains_key(history)));
            for (history, chance) in &exact {
                // Five standard errors, and a little for the rarest.
                let gap = (sampled.get(history).unwrap_or(&0.0) - chance).abs();
                prop_assert!(gap < 5.0 * (chance / 6000.0).sqrt() + 0.001, "{history}: {chance} is off by {gap}");
            }
        }
    }
}

#[test]
fn the_examples_have_their_state_counts_and_random_values() {
    let examples = [
        (include_str!("../../tests/examples/corridor.task"), 7, 73.239952),
        (include_str!("../../tests/examples/tiger.task"), 2, -606.666667),
        (include_str!("../../tests/examples/tmaze.task"), 14, 0.044243),
        (include_str!("../../tests/examples/cups.task"), 21, 0.041168),
        (include_str!("../../tests/examples/doors.task"), 9, 0.303030),
        (include_str!("../../tests/examples/cheese.task"), 10, -4.994605),
    ];
    for (text, states, value) in examples {
        let model = model(text);
        let (finite, actions) = (model.finite().unwrap(), model.interface.actions.len());
        let mut values = vec![0.0; finite.nodes()];
        for node in (0..1000).flat_map(|_| finite.live()) {
            let outcomes = (0..actions).flat_map(|action| finite.outcomes(node, action));
            let worth = outcomes.map(|outcome| {
                outcome.probability * (outcome.reward + model.interface.discount * values[outcome.next as usize])
            });
            values[node] = worth.sum::<f64>() / actions as f64;
        }
        let start: f64 = finite.start.iter().map(|outcome| outcome.probability * values[outcome.next as usize]).sum();
        assert_eq!(finite.live().count(), states);
        assert!((start - value).abs() < 1e-6, "{start} is not {value}");
    }
}

#[test]
fn a_hundred_noise_bits_stay_factored() {
    let model = model(&include_str!("../../tests/examples/cups.task").replace("noise_bits = 0", "noise_bits = 100"));
    assert_eq!((model.interface.sensors.len(), model.finite().unwrap().live().count()), (104, 21));
    assert!(model.flat().unwrap().pomdp.observations.len() < 16);
}

#[test]
fn time_is_in_the_state_only_where_it_is_read_and_is_never_shown_unasked() {
    let sizes = |parts: &str| {
        let model =
            model(&format!("task T {{ horizon 50 steps; var x: 0..1 = 0; action go {{ x = 1 - x }} {parts} }}"));
        (model.finite().unwrap().nodes(), model.interface.sensors.len())
    };
    assert_eq!(sizes(""), (2, 1));
    assert_eq!(sizes("fn unused() = elapsed; reward elapsed when false"), (2, 1));
    assert_eq!(sizes("reward elapsed"), (51, 1));
}

#[test]
fn an_override_sets_the_range_of_elapsed_and_drops_an_optimum_that_it_changes() {
    let build = |parts: &str, horizon, rewards| {
        let text = format!("task T {{ {parts}; action go {{ reward elapsed }} optimum 1 / 2 }}");
        let model = Model::build("T".to_owned(), overridden(&text, TaskOverrides { horizon, rewards })).unwrap();
        (model.finite().unwrap().nodes(), model.interface.rewards, model.optimum.map(|optimum| optimum.value))
    };
    let (own, hidden, visible) = ("horizon 3 steps; rewards hidden", Some(Rewards::Hidden), Some(Rewards::Visible));
    assert_eq!(build(own, None, None), (4, hidden, Some(0.5)));
    assert_eq!(build(own, Some(3), hidden), (4, hidden, Some(0.5)));
    assert_eq!(build(own, Some(7), None), (8, hidden, None));
    assert_eq!(build(own, None, visible), (4, visible, None));
    assert_eq!(build("", Some(2), None), (3, None, None));
}
