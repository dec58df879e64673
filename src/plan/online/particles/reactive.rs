//! A quick policy for rollouts, learned before the first step by the policy gradient on simulated episodes.
//!
//! It is a softmax that is linear in the readings and, if it may remember, in the last action and the change in each
//! real. The advantages are those of Schulman and others (2016), from a critic that is linear in the same.

use super::pilot::{Pilot, Ranges};
use crate::interface::{Action, Allowed, Reading};
use crate::lanes::{Lanes, WIDTH, add_scaled, at, at_mut};
use crate::model::Stepper;
use crate::optimiser::Optimiser;
use crate::plan::online::outlook::Outlook;
use crate::plan::online::space::Feature;
use crate::random::{Stream, pick_weighted};
use crate::rows::RowSet;

const RANGES: usize = 32;
/// With more whole observations than this, they get no weights of their own.
const MOST_OBSERVATIONS: usize = 500;
const BATCH: usize = 1000;
/// It falls to nothing over the budget.
const LEARNING_RATE: f64 = 0.03;
const LAMBDA: f64 = 0.9;
/// The weight of the entropy. A policy for rollouts keeps it to the end, so that they stay varied.
const ENTROPY: f64 = 0.02;

pub(in crate::plan::online) struct Reactive {
    actions: usize,
    remembers: bool,
    /// Each own sensor that matters, with its first input.
    sensors: Vec<(usize, Ranges, u32)>,
    /// Of the sensors' ranges. Their inputs come last.
    observations: RowSet<u8>,
    inputs: usize,
    /// For each input, a weight for each action and then the critic's.
    weights: Vec<Lanes>,
    value_size: f64,
}

/// The policy at one step.
#[derive(Default)]
pub(in crate::plan::online) struct Reaction {
    features: Vec<Feature>,
    ranges: Vec<u8>,
    sums: Vec<Lanes>,
    /// By action.
    pub chances: Vec<f64>,
    pub value: f64,
}

/// What it acts on.
#[derive(Clone, Copy)]
pub(in crate::plan::online) struct Stimulus<'s> {
    pub readings: &'s [Reading],
    pub allowed: Allowed<'s>,
    /// The last action, and the readings before it.
    pub before: Option<(Action, &'s [Reading])>,
}

impl Reactive {
    fn new(stepper: &Stepper<'_>, pilot: &Pilot, remembers: bool) -> Self {
        let interface = stepper.simulator.interface();
        let (actions, mut sensors) = (interface.actions.len(), Vec::new());
        // The bias comes first, and then the last action, unless there are so many that the weights would be too.
        let mut inputs = 1 + if remembers && actions <= RANGES { actions } else { 0 };
        for &sensor in stepper.simulator.sensors.iter().filter(|sensor| **sensor < interface.own_sensors().len()) {
            let ranges = pilot.of_sensor(stepper, sensor, RANGES);
            let first = inputs as u32;
            inputs += ranges.count() + 2;
            sensors.push((sensor, ranges, first));
        }
        let mut observations = RowSet::default();
        for readings in pilot.readings.iter().filter(|_| sensors.len() > 1) {
            observations.intern(&Vec::from_iter(
                sensors.iter().map(|(sensor, ranges, _)| ranges.range(readings[*sensor]) as u8),
            ));
        }
        if observations.rows().len() > MOST_OBSERVATIONS || remembers {
            observations.clear();
        }
        let weights = vec![Lanes::default(); (inputs + observations.rows().len()) * (actions + 1).div_ceil(WIDTH)];
        Self { actions, remembers, sensors, observations, inputs, weights, value_size: pilot.reward_size }
    }

    fn row(&self, input: u32) -> std::ops::Range<usize> {
        let width = (self.actions + 1).div_ceil(WIDTH);
        input as usize * width..(input as usize + 1) * width
    }

    /// In about nanoseconds.
    pub fn work(&self) -> u64 {
        (20 + 8 * self.actions + (2 + self.sensors.len()) * (4 + self.actions / 4)) as u64
    }

    pub fn react(&self, Stimulus { readings, allowed, before }: Stimulus<'_>, reaction: &mut Reaction) {
        let (Reaction { features, ranges: seen, sums, chances, value }, before) =
            (reaction, before.filter(|_| self.remembers));
        features.clear();
        seen.clear();
        features.push((0, 1.0));
        features.extend(before.filter(|_| self.actions <= RANGES).map(|(action, _)| (1 + action as u32, 1.0)));
        for (sensor, ranges, first) in &self.sensors {
            let range = ranges.range(readings[*sensor]);
            seen.push(range as u8);
            if range > 0 || ranges.count() > 2 {
                features.push((first + 2 + range as u32, 1.0));
            }
            if ranges.is_coarse {
                let level = ranges.standard(readings[*sensor]);
                features.push((*first, level as f32));
                // A change is mostly far smaller than the spread.
                let change =
                    |(_, earlier): (_, &[Reading])| libm::tanh(4.0 * (level - ranges.standard(earlier[*sensor])));
                features.extend(before.map(|before| (first + 1, 2.0 * change(before) as f32)));
            }
        }
        if self.observations.rows().len() > 0 {
            features.extend(self.observations.find(seen).map(|known| (self.inputs as u32 + known, 1.0)));
        }
        sums.clear();
        sums.resize(self.row(0).end, Lanes::default());
        features.iter().for_each(|(input, level)| add_scaled(sums, *level, &self.weights[self.row(*input)]));

        let highest = (0..self.actions)
            .filter(|action| allowed.has(*action))
            .map(|action| at(sums, action))
            .fold(f32::MIN, f32::max);
        let weight = |action| if allowed.has(action) { f64::from(libm::expf(at(sums, action) - highest)) } else { 0.0 };
        chances.clear();
        chances.extend((0..self.actions).map(weight));
        let share = 1.0 / chances.iter().sum::<f64>().max(1.0);
        chances.iter_mut().for_each(|chance| *chance *= share);
        *value = self.value_size * f64::from(at(sums, self.actions));
    }

    pub fn learn(
        stepper: &mut Stepper<'_>,
        pilot: &Pilot,
        outlook: Outlook,
        remembers: bool,
        budget: u64,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Self {
        let (mut policy, stream, begun) = (Self::new(stepper, pilot, remembers), &mut Stream::seeded(0), stepper.work);
        let (mut gradient, mut optimiser) = (policy.weights.clone(), Optimiser::new(policy.weights.len(), None));
        let (mut steps, mut squares, mut batch) = (Vec::new(), [policy.value_size.powi(2); 2], 0);
        while stepper.work - begun < budget && !is_cancelled() {
            let done = (stepper.work - begun) as f64 / budget as f64;
            let (length, mut ahead) = policy.play(stepper, outlook, &mut steps, stream);
            let mut advantage = 0.0;
            for (reaction, action, reward) in steps[..length].iter_mut().rev() {
                advantage = *reward + outlook.discount * (ahead + LAMBDA * advantage) - reaction.value;
                ahead = reaction.value;
                for (square, size) in squares.iter_mut().zip([advantage, ahead + advantage]) {
                    *square += 1e-4 * (size * size - *square);
                }
                let entropy = ENTROPY * if remembers { 1.0 } else { 1.0 - done };
                reaction.slopes(*action, advantage / squares[0].sqrt().max(f64::MIN_POSITIVE), entropy);
                for (input, level) in &reaction.features {
                    add_scaled(&mut gradient[policy.row(*input)], *level, &reaction.sums);
                }
            }
            stepper.work += 3 * length as u64 * policy.work();
            batch += length.max(1);
            if batch >= BATCH {
                optimiser.step(&mut policy.weights, &mut gradient, (LEARNING_RATE * (1.01 - done)) as f32);
                policy.rescale_critic(0.3 * squares[1].sqrt().max(f64::MIN_POSITIVE));
                (stepper.work, batch) = (stepper.work + 20 * gradient.len() as u64, 0);
            }
        }
        policy
    }

    fn rescale_critic(&mut self, value_size: f64) {
        let (ratio, width) = ((self.value_size / value_size) as f32, self.row(0).end);
        self.weights.chunks_mut(width).for_each(|row| *at_mut(row, self.actions) *= ratio);
        self.value_size = value_size;
    }

    /// Gives the length of the episode, and what is left of it is thought to be worth.
    fn play(
        &self,
        stepper: &mut Stepper<'_>,
        outlook: Outlook,
        steps: &mut Vec<(Reaction, Action, f64)>,
        stream: &mut Stream,
    ) -> (usize, f64) {
        let (mut is_over, mut earlier) = (stepper.start(&mut Vec::new(), stream).terminal, Vec::new());
        for length in 0.. {
            if is_over || length == outlook.steps as usize {
                return (length, 0.0);
            }
            steps.resize_with(steps.len().max(length + 1), Default::default);
            let before = length.checked_sub(1).map(|last| (steps[last].1, &earlier[..]));
            let (reaction, action, reward) = &mut steps[length];
            self.react(Stimulus { readings: &stepper.readings, allowed: stepper.allowed(), before }, reaction);
            if length == outlook.length as usize {
                return (length, reaction.value);
            }
            earlier.clone_from(&stepper.readings);
            *action = reaction.draw(stream);
            let step = stepper.step(*action, stream);
            (*reward, is_over) = (step.reward, step.terminal);
        }
        unreachable!("an episode has a length")
    }
}

impl Reaction {
    #[inline]
    pub fn draw(&self, stream: &mut Stream) -> Action {
        pick_weighted(self.chances.iter().copied(), stream.unit())
    }

    /// Puts the loss's derivative by each of the sums in their place.
    fn slopes(&mut self, taken: Action, advantage: f64, entropy: f64) {
        let Self { sums, chances, .. } = self;
        let mean: f64 = chances.iter().enumerate().map(|(action, chance)| chance * f64::from(at(sums, action))).sum();
        for (action, chance) in chances.iter().enumerate() {
            let spreading = entropy * chance * (f64::from(at(sums, action)) - mean);
            *at_mut(sums, action) = (advantage * (chance - f64::from(action == taken)) + spreading) as f32;
        }
        *at_mut(sums, chances.len()) = -advantage as f32;
    }
}
