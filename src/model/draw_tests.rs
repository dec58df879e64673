//! Holds draws, whole arrays and merged runs to closed forms, when listed and when sampled.

use std::collections::BTreeMap;

use statrs::distribution::{Beta, Binomial, ContinuousCDF, Discrete, DiscreteCDF, Normal, Poisson};

use super::machine::Machine;
use super::tests::{model, program};
use crate::random::{Purpose, Stream};

fn task(body: &str) -> String {
    format!(
        "task T {{ var n: 7..7 = 7; var a[i in 1..3]: 0..9 = i; action go {{ {body} }} terminal when last_action == go; sensor s = 0 }}"
    )
}

/// The probability of each reward of the one action.
fn listed(body: &str) -> BTreeMap<i64, f64> {
    let (model, mut chances) = (model(&task(body)), BTreeMap::new());
    for edge in model.finite().expect("it can be listed").graph.edge_weights() {
        *chances.entry(edge.reward as i64).or_default() += edge.probability;
    }
    chances
}

fn sampled(body: &str, count: usize) -> Vec<f64> {
    let (program, stream) = (program(&task(body)), &mut Stream::new(1, Purpose::Search));
    let mut machine = Machine::new(&program);
    let draw = |_| {
        [None, Some(0)].into_iter().for_each(|action| machine.advance(action, stream).unwrap());
        machine.reward
    };
    (0..count).map(draw).collect()
}

/// Kolmogorov and Smirnov's distance is under its critical value at 0.1%.
#[track_caller]
fn assert_sampled_as(body: &str, cdf: impl Fn(f64) -> f64) {
    let mut sample = sampled(body, 10_000);
    sample.sort_by(f64::total_cmp);
    let distance = |x: &f64| (sample.partition_point(|other| other <= x) as f64 / 10_000.0 - cdf(*x)).abs();
    let largest = sample.iter().map(distance).fold(0.0, f64::max);
    assert!(largest < 0.0195, "{largest} for {body}");
}

#[track_caller]
fn assert_distribution(body: &str, expected: impl IntoIterator<Item = (i64, f64)>) {
    let (found, expected) = (listed(body), BTreeMap::from_iter(expected));
    for outcome in found.keys().chain(expected.keys()) {
        let [found, expected] = [&found, &expected].map(|chances| chances.get(outcome).copied().unwrap_or(0.0));
        assert!(
            (found - expected).abs() <= 1e-9 * expected + 1e-290,
            "{found} is not {expected} at {outcome} of {body}"
        );
    }
    assert_sampled_as(body, |x| expected.range(..=x as i64).map(|(_, chance)| chance).sum());
}

#[track_caller]
fn assert_sure(body: &str, reward: i64) {
    assert_distribution(body, [(reward, 1.0)]);
}

fn binomial(trials: u64, chance: f64) -> impl Iterator<Item = (i64, f64)> {
    (0..=trials).map(move |count| (count as i64, Binomial::new(chance, trials).unwrap().pmf(count)))
}

#[test]
fn a_binomial_has_its_closed_form() {
    assert_distribution("reward binomial(n, 0.3)", binomial(7, 0.3));
    assert_distribution("reward binomial(3000, 0.9)", binomial(3000, 0.9));
    let largest = listed("reward binomial(100_000, 0.3)");
    let mean: f64 = largest.iter().map(|(count, chance)| *count as f64 * chance).sum();
    assert!((mean / 30_000.0 - 1.0).abs() < 1e-13, "{mean}");
    assert_sure("reward binomial(n, 1) + binomial(n, 0) + binomial(n - 7, 0.5)", 7);
}

#[test]
fn the_tail_of_a_poisson_falls_on_its_largest_value() {
    for (mean, most) in [(2.5, 1), (2.5, 4), (0.1, 30), (40.0, 25), (900.0, 950), (3.0, 1_000_000_000_000)] {
        let poisson = Poisson::new(mean).unwrap();
        let below = (0..most.min(2000)).map(|count| (count as i64, poisson.pmf(count)));
        let tail = (most < 2000).then(|| (most as i64, poisson.sf(most - 1)));
        assert_distribution(&format!("reward poisson({mean}, {most})"), below.chain(tail));
    }
    assert_sure("reward poisson(n - 7, 3) + poisson(2, n - 7)", 0);
}

#[test]
fn a_categorical_gives_an_index_in_proportion_to_its_weight() {
    assert_distribution("reward categorical([n, 0, 0.5, 2.5])", [(0, 0.7), (2, 0.05), (3, 0.25)]);
    assert_distribution("reward categorical(a)", [(1, 1.0 / 6.0), (2, 2.0 / 6.0), (3, 0.5)]);
    assert_distribution("reward categorical(if bernoulli(0.5) then [1] else [1, 3])", [(0, 0.625), (1, 0.375)]);
}

#[test]
fn a_beta_has_its_distribution() {
    for (a, b) in [(2.0, 5.0), (0.5, 0.5), (0.05, 3.0), (400.0, 1.0)] {
        assert_sampled_as(&format!("reward beta({a}, {b})"), |x| Beta::new(a, b).unwrap().cdf(x));
    }
}

#[test]
fn the_normal_cdf_is_that_of_the_draw() {
    let normal = Normal::new(5.0, 3.0).unwrap();
    assert!((sampled("reward normal_cdf(n, 5, 3)", 1)[0] - normal.cdf(7.0)).abs() < 1e-10);
    assert!((sampled("reward normal_cdf(1.959963984540054)", 1)[0] - 0.975).abs() < 1e-15);
    assert_sampled_as("reward normal_cdf(normal(5, 3), 5, 3)", |x| x);
    assert_sure("reward normal_cdf(n, 7, 0) + normal_cdf(n, 8, 0)", 1);
}

const DIGITS: &str = "reward 100 * a[1] + 10 * a[2] + a[3]";

#[test]
fn a_shuffle_makes_each_order_as_likely() {
    let orders = [123, 132, 213, 231, 312, 321].map(|order| (order, 1.0 / 6.0));
    assert_distribution(&format!("shuffle(a); {DIGITS}"), orders);
    assert_distribution(&format!("let b = [1, 2, 3]; shuffle(b); a = b; {DIGITS}"), orders);
    assert_sure(&format!("let b = a; shuffle(b); {DIGITS}"), 123);
}

#[test]
fn a_whole_array_is_read_before_it_is_written() {
    assert_sure(&format!("a = [a[2], a[3], a[1]]; {DIGITS}"), 231);
    assert_sure(&format!("a = a[1] + a[2]; {DIGITS}"), 333);
    assert_sure(&format!("let b = a; b[n - 5] += 5; let c = b; b = 0; a = c; {DIGITS}"), 173);
    assert_distribution(&format!("a = if bernoulli(0.25) then [3, 2, 1] else a; {DIGITS}"), [(321, 0.25), (123, 0.75)]);
    assert_distribution("a = int(bernoulli(0.3)); reward sum(a)", binomial(3, 0.3));
    assert_sure("let g = [[1, 2], [3, 4], [5, 6]]; g[n - 5, 0] = 9; reward 10 * g[2][0] + g[1, 1]", 94);
    assert_sure("for i in 1..2 { let b = [0, 0]; b[n - 7] += i; reward b[0] }", 3);
}

#[test]
fn argmax_gives_the_first_index_of_the_greatest() {
    assert_sure("reward 10 * argmax(a) + argmin(a)", 31);
    assert_sure("reward 10 * argmax([1, n, 7, 2.5]) + argmin([3, 2, n - 5])", 11);
    assert_sure("reward argmin(abs(i * i - 20) for i in 1..n if i != 4)", 5);
    assert_sure("let (i, j) = argmax(i * j - i * i for i in 1..3, j in {2, n}); reward 10 * i + j", 37);
    assert_sure("let g = [[1, 2], [9, 4]]; g[0, 1] = n; let (i, j) = argmax(g); reward 10 * i + j", 10);
    assert_sure("reward argmax(i for i in 1..3 if i > n, default = 8)", 8);
    let constant = program("task T { var x: 0..argmax(-abs(i - 4) for i in 2..9) = 0; action go { } }");
    assert_eq!(constant.slots[0].values.bounds().1, 4);
}

#[test]
fn a_let_in_a_function_draws_once() {
    let text = task("reward twice(3)")
        .replace("var n", "fn twice(k) = let x = uniform(1..k); let (p, q) = (x, 10 * x); p + q; var n");
    let rewards = model(&text).finite().unwrap().graph.edge_weights().map(|edge| edge.reward).collect::<Vec<_>>();
    assert_eq!(rewards, [11.0, 22.0, 33.0]);
}

#[test]
fn runs_that_agree_are_merged() {
    assert_distribution("reward count(bernoulli(0.3) for i in 1..60)", binomial(60, 0.3));
    assert_distribution(
        "reward count([bernoulli(0.3), 1 > 2]) + sum(int(bernoulli(0.3)) for i in {1, 2, 3}, j in 1..9)",
        binomial(28, 0.3),
    );
    assert_distribution("for i in 1..40 { if bernoulli(0.5) { reward 1 when bernoulli(0.4) } }", binomial(40, 0.2));
    assert_distribution(&"reward 1 when bernoulli(0.1); ".repeat(30), binomial(30, 0.1));
    // The array is read only by an index that is drawn.
    assert_distribution(
        "let b = [0, 0]; for i in 1..20 { b[uniform(0..1)] += 1 } reward b[uniform(0..1)]",
        binomial(20, 0.5),
    );
    // The first draw is read only after all the others.
    let halves = binomial(20, 0.5).flat_map(|(count, chance)| [(count, chance / 2.0), (count + 100, chance / 2.0)]);
    assert_distribution("let k = uniform({0, 100}); reward count(bernoulli(0.5) for i in 1..20) + k", halves);
}
