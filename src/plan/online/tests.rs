//! Holds the online planner's beliefs to the exact filter of the listed task, and to closed forms.

use std::collections::BTreeMap;

use super::exact::ExactBelief;
use super::marginals::{of_exact, of_particles};
use super::particles::ParticleBelief;
use crate::compile::register::{bits, real};
use crate::interface::Action;
use crate::interface::Marginals;
use crate::model::tests::model;
use crate::model::{Evidence, Factored, Filter, Model, Simulator, Stepper, World};
use crate::random::Stream;

const MACHINES: &str = "task Machines {
  rewards hidden
  var wear[i in 1..4]: 0..2 = uniform(0..1)
  action fix(i in 1..4) { wear[i] = 0; reward -2 }
  step { for i in 1..4 { if wear[i] < 2 and bernoulli(0.2) { wear[i] += 1 } } }
  reward 3 * count(wear[i] < 2 for i in 1..4) - sum(wear)
  sensor alarm[i in 1..4] = bernoulli([0.05, 0.3, 0.7][wear[i]])
}";

const SLIPPERY: &str = "task Slippery {
  var x: 0..2 = uniform(0..1)
  var good[i in 0..2]: bool = bernoulli(0.3)
  action move(by in {-1, 1}) { if bernoulli(0.8) { x = clamp(x + by, 0, 2) } }
  action dig { reward if good[x] then 5 else -5; good[x] = false }
  sensor place = x
  sensor glint = good[x] == bernoulli(0.8)
}";

const FLEET: &str = "task Fleet {
  rewards hidden
  var ship[i in 0..11]: bool = false
  var hit: bool = false
  init {
    for length in [3, 2] {
      let first = uniform(i for i in 0..12 - length if not any(ship[j] for j in i..i + length - 1))
      for i in first..first + length - 1 { ship[i] = true }
    }
  }
  action fire(i in 0..11) { hit = ship[i]; reward int(hit) }
  sensor heard = hit
}";

fn simulator(model: &Model) -> Simulator {
    model.simulator(model.interface.rewards).unwrap()
}

/// Random actions, until the episode ends. Each step comes with the exact filter after it.
fn history(model: &Model, steps: usize, seed: u64) -> Vec<(Evidence, Filter<'_>)> {
    let (mut world, stream, mut history) = (model.world(), &mut Stream::seeded(seed), Vec::new());
    let mut filter = Filter::new(model.finite().unwrap(), model.interface.sees_rewards());
    let (mut action, mut step) = (None, world.reset(stream).unwrap());
    while history.len() <= steps && !step.terminal {
        let evidence = Evidence::whole(action, step, world.readings());
        assert!(filter.update(&evidence));
        history.push((evidence, filter.clone()));
        let chosen = model.interface.allowed(world.readings()).draw(model.interface.actions.len(), stream);
        (action, step) = (Some(chosen), world.step(chosen, stream).unwrap());
    }
    history
}

/// The most by which a value's probability differs.
fn distance(ours: Marginals, filter: &Filter<'_>) -> f64 {
    let mut differences = BTreeMap::<_, f64>::new();
    let exact =
        Vec::from_iter(filter.marginals().into_iter().filter(|(name, _)| ours.iter().any(|own| own.0 == *name)));
    for (sign, marginals) in [(1.0, ours), (-1.0, exact)] {
        for (name, chances) in marginals {
            chances
                .iter()
                .for_each(|(value, p)| *differences.entry(format!("{name}={value}")).or_default() += sign * p);
        }
    }
    differences.into_values().map(f64::abs).fold(0.0, f64::max)
}

/// The mean reward of an action, and the chance that the episode goes on.
fn prospects(tables: &Factored, belief: &ExactBelief, action: Action) -> [f64; 2] {
    tables.transitions(belief.known, Some(action)).iter().fold([0.0; 2], |sums, way| {
        let (mut reward, mut going_on) = (way.reward, f64::from(way.next.is_some()));
        for kernel in &tables.kernels[way.kernels.clone()] {
            let mean = |of: &dyn Fn(usize) -> f64| {
                belief.marginals[kernel.factor].iter().map(|(at, p)| p * of(*at as usize)).sum::<f64>()
            };
            reward += mean(&|state| kernel.rewards[state].unwrap());
            going_on *= mean(&|state| kernel.rows[state].iter().map(|entry| entry.1).sum());
        }
        [sums[0] + way.probability * reward, sums[1] + way.probability * going_on]
    })
}

fn assert_exact(model: &Model, simulator: &Simulator, tables: &Factored, text: &str) {
    let finite = model.finite().unwrap();
    for seed in 0..4 {
        let mut belief = ExactBelief::new(tables);
        for (evidence, filter) in history(model, 8, seed) {
            assert!(belief.update(tables, &evidence), "{text}");
            assert!(distance(of_exact(simulator, tables, &belief), &filter) < 1e-9, "{text}");
            for action in (0..tables.actions).filter(|action| belief.allows(tables, *action)) {
                let outcomes = filter
                    .belief
                    .iter()
                    .flat_map(|(node, p)| finite.outcomes(*node as usize, action).map(move |own| (p, own)));
                let exact = outcomes.fold([0.0; 2], |sums, (p, own)| {
                    let goes_on = f64::from(!finite.node(own.next as usize).terminal);
                    [sums[0] + p * own.probability * own.reward, sums[1] + p * own.probability * goes_on]
                });
                let found = prospects(tables, &belief, action);
                assert!(
                    found.iter().zip(exact).all(|(own, exact)| (own - exact).abs() < 1e-9),
                    "{found:?} {exact:?} {text}"
                );
            }
        }
    }
}

#[test]
fn independent_variables_are_found_and_their_beliefs_are_exact() {
    let visible = MACHINES.replace("hidden", "visible");
    let coupled = MACHINES.replace("wear[i] = 0;", "wear[i] = if i == 1 then wear[2] else 0;");
    for (text, factors) in [(MACHINES, 4), (&visible, 1), (&coupled, 3), (SLIPPERY, 3)] {
        let model = model(text);
        let simulator = simulator(&model);
        let tables = Factored::in_factors(&simulator, &simulator.slots_shown()).unwrap();
        assert_eq!(tables.factors.len(), factors, "{text}");
        assert_exact(&model, &simulator, &tables, text);
    }
}

#[test]
fn a_variable_that_is_only_half_shown_is_not_taken_as_known() {
    let simulator = simulator(&model(&SLIPPERY.replace("place = x", "place = x > 1")));
    assert!(Factored::in_factors(&simulator, &simulator.slots_shown()).is_none());
}

/// `A` and `B` stand for any of the hidden variables, and `k` is settled by the actions unless one of these unsettles it.
const STATEMENTS: [&str; 20] = [
    "A = uniform(0..2)",
    "A = B",
    "if bernoulli(0.3) { A = (A + 1) % 3 }",
    "if B == 1 { A = 0 }",
    "if k == 1 { A = 2 - A } else { reward B }",
    "k = (k + 1) % 3",
    "if bernoulli(0.5) { k = 0 }",
    "h[k] = min(h[k] + int(bernoulli(0.5)), 2)",
    "h[A] = 1",
    "reward 2 * A - B / 2",
    "reward A * B",
    "reward count(h[i] > 0 for i in 0..2)",
    "reward first(i + 1 for i in 0..2 if h[i] == 2, default = 0)",
    "reward choose { 0.2: 1, 0.3: A, else: 0 }",
    "if bernoulli(0.4) { A = 1; B = 1 }",
    "for i in 0..k { if bernoulli(0.2) { h[i] = 0 } }",
    "A = match A { 0: uniform(0..1), 1: 2, else: k }",
    "over = A == 2 and bernoulli(0.3)",
    "over = bernoulli(0.1)",
    "idle = (idle + A + uniform(0..1)) % 3",
];
const SENSORS: [&str; 7] =
    ["A == 1", "A == B", "bernoulli(0.2 + 0.3 * A)", "h[k] > 0", "k", "last_action == a and A > 0", "bernoulli(0.5)"];

fn random_task(stream: &mut Stream) -> String {
    let mut some = |forms: &[&str], count: usize| {
        let mut one = || {
            let [a, b] = [0; 2].map(|_| ["h[0]", "h[1]", "h[2]", "z"][stream.below(4)]);
            forms[stream.below(forms.len())].replace('A', a).replace('B', b)
        };
        (0..count).map(|_| one()).collect::<Vec<_>>().join("; ")
    };
    format!(
        "task T {{ rewards {}; var k: 0..2 = 0; var h[i in 0..2]: 0..2 = uniform(0..i); var z: 0..2 = {}; var idle: 0..2 = 0
          var over: bool = false; terminal when over
          action a {{ {} }}; action b {} {{ {} }}; step {{ {} }}; reward z; sensor s = {}; sensor t = {} }}",
        some(&["hidden", "hidden", "visible"], 1),
        some(&["0", "uniform(0..2)", "uniform(0..2)", "h[1]"], 1),
        some(&STATEMENTS, 2),
        some(&["", "", "when k < 2", "when A < 2"], 1),
        some(&STATEMENTS, 2),
        some(&STATEMENTS, 1),
        some(&SENSORS, 1),
        some(&SENSORS, 1),
    )
}

#[test]
fn the_factors_of_generated_tasks_give_the_exact_beliefs_rewards_and_endings() {
    let (stream, mut factored) = (&mut Stream::seeded(0), 0);
    for _ in 0..300 {
        let text = random_task(stream);
        let model = model(&text);
        let simulator = simulator(&model);
        assert!(simulator.slots.iter().all(|slot| &**simulator.name(*slot) != "idle"), "{text}");
        let found = [&[][..], &simulator.slots_shown()].map(|shown| Factored::in_factors(&simulator, shown));
        for tables in found.into_iter().flatten().chain([Factored::of(&simulator).unwrap()]) {
            factored += usize::from(tables.factors.len() > 1);
            assert_exact(&model, &simulator, &tables, &text);
        }
    }
    assert!(factored > 100, "{factored}");
}

#[test]
fn only_what_cannot_matter_is_sliced_away() {
    let simulator = simulator(&model(
        "task T {
          var prize: bool = false; var hint: bool = false; var echo: bool = false; var noise[i in 1..2]: bool = false
          init { let coin = bernoulli(0.5); prize = coin; hint = coin }
          action a { reward int(prize); echo = hint; for i in 1..2 { noise[i] = bernoulli(0.5) } }
          sensor heard = echo; sensor hiss = noise[1]; sensor crackle = bernoulli(0.5)
        }",
    ));
    assert_eq!(Vec::from_iter(simulator.slots.iter().map(|slot| &**simulator.name(*slot))), ["prize", "hint", "echo"]);
    assert_eq!(simulator.sensors, [0]);
}

#[test]
fn particles_follow_the_exact_belief() {
    for text in [MACHINES, SLIPPERY, FLEET] {
        let model = model(text);
        let simulator = simulator(&model);
        let (stepper, stream) = (&mut Stepper::new(&simulator), &mut Stream::seeded(0));
        for seed in 0..3 {
            let mut belief = ParticleBelief::new(4000);
            for (evidence, filter) in history(&model, 6, seed) {
                assert!(belief.update(&evidence, 2_000_000, stepper, stream));
                assert!(distance(of_particles(&simulator, &belief), &filter) < 0.06, "{text}");
            }
        }
    }
}

/// Forty fair coins, which the actions show one by one. No particle of the first hundred has them all right.
fn coins(moves: u64) -> (usize, Vec<f64>) {
    let model = model(
        "task T { rewards hidden; var coin[i in 0..39]: bool = bernoulli(0.5); var up: bool = false
          action lift(i in 0..39) { up = coin[i]; reward int(up) }; sensor seen = up }",
    );
    let (simulator, mut belief, mut lost) = (simulator(&model), ParticleBelief::new(100), 0);
    let (stepper, stream) = (&mut Stepper::new(&simulator), &mut Stream::seeded(0));
    for action in [None].into_iter().chain((0..30).map(Some)) {
        let evidence = Evidence { action, readings: vec![Some(action.is_some().into())], reward: None, terminal: None };
        lost += usize::from(!belief.update(&evidence, moves, stepper, stream));
    }
    assert!(belief.explains_history());
    let heads = |coin| (0..100).map(|at| simulator.value(belief.state(at), coin) as f64 / 100.0).sum();
    (lost, (0..40).map(heads).collect())
}

#[test]
fn moves_keep_particles_distinct_and_a_lost_belief_is_recovered() {
    let (lost, heads) = coins(3_000_000);
    assert!(
        lost == 0 && heads[..30].iter().all(|p| *p > 0.999) && heads[30..].iter().all(|p| (p - 0.5).abs() < 0.25),
        "{heads:?}"
    );
    let (lost, heads) = coins(10_000);
    assert!(lost > 0 && heads[..30].iter().all(|p| *p > 0.999), "{lost} {heads:?}");
}

#[test]
fn particles_of_a_real_agree_with_the_kalman_filter() {
    for drift in [0.0, 0.5] {
        let model = model(&format!(
            "task T {{ rewards hidden; var x: real = normal(0, 3)
              action a {{ x += 1 + normal(0, {drift}); reward x }}; sensor y = normal(x, 0.7) }}"
        ));
        let (simulator, mut belief) = (simulator(&model), ParticleBelief::new(4000));
        let (stepper, stream, mut mean, mut variance) =
            (&mut Stepper::new(&simulator), &mut Stream::seeded(0), 0.0, 9.0);
        for (step, seen) in [2.0, 2.6, 4.9, 5.1, 5.7, 7.4].into_iter().enumerate() {
            let evidence = Evidence {
                action: (step > 0).then_some(0),
                readings: vec![Some(bits(seen))],
                reward: None,
                terminal: None,
            };
            assert!(belief.update(&evidence, 2_000_000, stepper, stream));
            if step > 0 {
                (mean, variance) = (mean + 1.0, variance + drift * drift);
            }
            let gain = variance / (variance + 0.49);
            (mean, variance) = (mean + gain * (seen - mean), (1.0 - gain) * variance);
        }
        let moment = |power| {
            (0..4000).map(|at| (real(simulator.value(belief.state(at), 0)) - mean).powi(power) / 4000.0).sum::<f64>()
        };
        assert!(
            moment(1).abs() < 0.04 && (moment(2) / variance - 1.0).abs() < 0.15,
            "{} {} {variance}",
            moment(1),
            moment(2)
        );
    }
}
