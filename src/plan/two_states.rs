//! The whole optimal value function of a model in which no belief is spread over more than two states.
//!
//! The search of `solve` looks only at beliefs that the start leads to, and a threshold may lie between them. This is
//! exact value iteration (Smallwood and Sondik, 1973) with incremental pruning (Cassandra, Littman and Zhang, 1997),
//! which over two states needs no linear program. It stops by the span of the last change (MacQueen, 1966).

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::bounds::blocks::{classes, firsts};
use super::envelope::{Envelope, Vector};
use super::monitor::Monitor;
use super::outcomes::{largest_reward, possible};
use super::problem::Problem;
use super::rounding::UNDISCOUNTED_STEPS;
use crate::model::Pomdp;

const MOST_STATES: usize = 400;
/// As shares of the largest reward. The second is tried if the first takes more than `WORK`.
const TOLERANCES: [f64; 2] = [1e-10, 1e-6];
const WORK: u64 = 100_000_000;
/// Values count as equal within this many tolerances, since each pruning may lose one.
const MARGIN: f64 = 30.0;

/// Over the beliefs between two states that look alike.
pub(crate) struct ValueFunction {
    pub states: [u32; 2],
    /// From left to right, by the probability of the second state.
    pub segments: Vec<Segment>,
    /// Whether it was found only to the coarser tolerance.
    pub is_rough: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub from: f64,
    pub to: f64,
    pub action: usize,
    /// The alpha vector: the value in each state.
    pub vector: [f64; 2],
}

/// What an action does in a class: its rewards, and for each observation the next class and the discounted chances.
type Choice = (Vector, Vec<(usize, [[f64; 2]; 2])>);

/// A class is one or two states that one history can lead to. A lone state stands in both places.
struct Classes {
    states: Vec<[u32; 2]>,
    /// By class, then action.
    choices: Vec<Vec<Choice>>,
    /// For each first observation, its class and the weights of the states.
    start: Vec<(usize, [f64; 2])>,
    may_end: bool,
}

/// There are none if more states look alike, or if the values do not settle within the `known` bounds on the optimum.
/// With a horizon, they are those of the first step.
pub(crate) fn value_functions(pomdp: &Pomdp, horizon: Option<u32>, known: [f64; 2]) -> Vec<ValueFunction> {
    let Some(classes) = Classes::find(pomdp, horizon) else { return Vec::new() };
    let steps = (1.0 / (1.0 - pomdp.discount)).min(horizon.map_or(UNDISCOUNTED_STEPS, f64::from));
    let attempt = |share: f64| {
        let tolerance = share * largest_reward(pomdp);
        let (action_values, shift) = classes.iterate(pomdp.discount, horizon, tolerance)?;
        let values: Vec<Envelope> = action_values.iter().map(|actions| best_of(actions, tolerance)).collect();
        let at_start = |(class, [first, second]): &(usize, [f64; 2])| {
            (first + second) * (values[*class].at(second / (first + second)) + shift)
        };
        let (value, slack) = (classes.start.iter().map(at_start).sum::<f64>(), MARGIN * MARGIN * tolerance * steps);
        let functions = (0..values.len()).filter(|&class| classes.states[class][0] != classes.states[class][1]);
        let functions = functions.map(|class| ValueFunction {
            states: classes.states[class],
            segments: segments(&values[class], &action_values[class], shift, MARGIN * tolerance)
                .into_iter()
                .map(|own| Segment { action: pomdp.taken(classes.states[class][0] as usize, own.action), ..own })
                .collect(),
            is_rough: share > TOLERANCES[0],
        });
        let agrees = (known[0] - slack..=known[1] + slack).contains(&value);
        Some(if agrees { functions.collect() } else { Vec::new() })
    };
    TOLERANCES.into_iter().find_map(attempt).unwrap_or_default()
}

fn best_of(actions: &[Envelope], tolerance: f64) -> Envelope {
    Envelope::of(actions.iter().flat_map(|action| action.vectors.iter().copied()).collect(), tolerance)
}

/// Of actions that tie, the one to the left goes on, or else the first is taken.
fn segments(value: &Envelope, actions: &[Envelope], shift: f64, tie: f64) -> Vec<Segment> {
    let mut last = None;
    let spans = value.breaks().zip(value.breaks().skip(1)).zip(&value.vectors);
    let segments = spans.map(|((from, to), vector)| {
        let is_best = |&action: &usize| [from, to].iter().all(|&end| actions[action].at(end) >= value.at(end) - tie);
        let owner = || actions.iter().position(|action| action.vectors.contains(vector)).unwrap_or(0);
        let action = last.into_iter().chain(0..actions.len()).find(is_best).unwrap_or_else(owner);
        last = Some(action);
        Segment { from, to, action, vector: vector.map(|value| value + shift) }
    });
    segments.collect()
}

impl Classes {
    fn find(pomdp: &Pomdp, horizon: Option<u32>) -> Option<Self> {
        let monitor = &mut Monitor::new(WORK, None);
        let is_wanted = pomdp.states.len() <= MOST_STATES && horizon != Some(0) && largest_reward(pomdp) > 0.0;
        let mut problem = is_wanted.then(|| Problem::new(pomdp, horizon, monitor).ok())??;
        // A state from which nothing more can be earned still counts, if the agent cannot tell that it is there.
        problem.live = pomdp.terminal.iter().map(|terminal| !terminal).collect();
        let firsts = firsts(&problem);
        let class_of = classes(&problem, &firsts, monitor)?;
        let members = |label: u32| {
            (0..class_of.len() as u32).filter(|state| class_of[*state as usize] == label).collect::<Vec<_>>()
        };
        let place = |state: u32| usize::from(class_of[..state as usize].contains(&class_of[state as usize]));

        let mut labels = IndexSet::new();
        let mut found = Self { states: Vec::new(), choices: Vec::new(), start: Vec::new(), may_end: false };
        for alike in firsts.chunk_by(|a, b| a.0 == b.0) {
            let mut weights = [0.0; 2];
            alike.iter().for_each(|&(_, state, chance)| weights[place(state)] += chance);
            found.start.push((labels.insert_full(class_of[alike[0].1 as usize]).0, weights));
        }
        while let Some(&label) = labels.get_index(found.states.len()) {
            let states = match members(label)[..] {
                [lone] => [lone; 2],
                [first, second] => [first, second],
                _ => return None,
            };
            let mut choice = |action: usize| {
                let mut branches = BTreeMap::new();
                for (from, state) in states.into_iter().enumerate() {
                    let outcomes = pomdp.outcomes(state as usize, action);
                    found.may_end |= possible(outcomes).any(|outcome| pomdp.terminal[outcome.next as usize]);
                    for outcome in problem.continuing(outcomes) {
                        let (class, to) = (labels.insert_full(class_of[outcome.next as usize]).0, place(outcome.next));
                        for (seen, chance) in problem.emitted(outcome.emission) {
                            let (_, chances) = branches.entry(seen).or_insert((class, [[0.0; 2]; 2]));
                            chances[from][to] += pomdp.discount * outcome.probability * chance;
                        }
                    }
                }
                (states.map(|state| problem.reward(state as usize, action)), branches.into_values().collect())
            };
            let choices = (0..problem.actions).map(&mut choice).collect();
            found.choices.push(choices);
            found.states.push(states);
        }
        found.states.iter().any(|[first, second]| first != second).then_some(found)
    }

    /// The values by class and action, and a constant to add to them all.
    fn iterate(&self, discount: f64, horizon: Option<u32>, tolerance: f64) -> Option<(Vec<Vec<Envelope>>, f64)> {
        let (mut values, mut work) = (vec![Envelope::of(vec![[0.0; 2]], 0.0); self.states.len()], 0);
        for step in 1.. {
            let mut back_up = |(rewards, branches): &Choice| {
                branches.iter().fold(Envelope::of(vec![*rewards], 0.0), |sum, (class, chances)| {
                    let later = &values[*class].vectors;
                    work += 200 + 60 * (later.len() + sum.vectors.len()) as u64;
                    let seen = later.iter().map(|later| chances.map(|row| row[0] * later[0] + row[1] * later[1]));
                    sum.plus(&Envelope::of(seen.collect(), tolerance), tolerance)
                })
            };
            let actions: Vec<Vec<Envelope>> =
                self.choices.iter().map(|choices| choices.iter().map(&mut back_up).collect()).collect();
            work += 100 * actions.iter().flatten().count() as u64;
            let fresh: Vec<Envelope> = actions.iter().map(|actions| best_of(actions, tolerance)).collect();
            let changes = fresh.iter().zip(&values).flat_map(|(new, old)| {
                new.breaks().chain(old.breaks()).map(|probability| new.at(probability) - old.at(probability))
            });
            // An ending's value never changes.
            let changes = changes.chain((self.may_end || discount == 1.0 && horizon.is_none()).then_some(0.0));
            let [least, most] =
                changes.fold([f64::MAX, f64::MIN], |[least, most], change| [least.min(change), most.max(change)]);
            if horizon == Some(step) || most - least <= MARGIN * tolerance {
                // From here on, every value changes alike.
                let left = horizon.map_or(f64::INFINITY, |horizon| f64::from(horizon - step));
                let weight = match (discount < 1.0, horizon) {
                    (true, _) => discount * (1.0 - libm::pow(discount, left)) / (1.0 - discount),
                    (false, Some(_)) => left,
                    (false, None) => 0.0,
                };
                return Some((actions, weight * (least + most) / 2.0));
            } else if work > WORK {
                break;
            }
            values = fresh;
        }
        None
    }
}
