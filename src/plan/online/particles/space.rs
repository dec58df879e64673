//! Beliefs that are small sets of weighted particles, as in PFT-DPW (Sunberg and Kochenderfer, 2018).
//!
//! An action steps each particle once. The sure sensors part them, and each reading of the noisy ones that is sampled weighs
//! them anew, so the beliefs after one action share their states.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::belief::ParticleBelief;
use super::pilot::{Pilot, Ranges};
use crate::interface::{Action, Reading};
use crate::model::{Evidence, Stepper};
use crate::plan::online::outlook::{Outlook, later, time_features};
use crate::plan::online::space::{BeliefId, BeliefSpace, Expansion, Feature};
use crate::random::Stream;
use crate::rows::Rows;

const RANGES: usize = 48;
/// A sure sensor of reals parts the particles into this many ranges.
const PARTS_OF_A_REAL: usize = 6;
/// Parts with fewer particles are put together, since a few would seem to leave no doubt.
const FEWEST_APART: usize = 6;
/// A self-play episode keeps its belief with this many times the particles.
const FINER: usize = 4;

/// What a network is told of particles: a histogram of each variable, and of a wide one the mean and the spread.
pub(in crate::plan::online) struct Histograms {
    /// Each with its first input.
    slots: Vec<(usize, Ranges, u32)>,
    inputs: usize,
    /// The sure sensors.
    sensors: Vec<(usize, Ranges)>,
}

impl Histograms {
    pub fn new(stepper: &Stepper<'_>, pilot: &Pilot) -> Self {
        let (simulator, mut slots, mut inputs) = (stepper.simulator, Vec::new(), 3);
        for &slot in &simulator.slots {
            let (ranges, first) = (pilot.of_variable(stepper, slot, RANGES), inputs as u32);
            inputs += ranges.count() + 3;
            slots.push((slot, ranges, first));
        }
        let sure = simulator.sensors.iter().filter(|sensor| !simulator.noisy.contains(sensor));
        let ranges = |&sensor: &usize| {
            let fine = pilot.of_sensor(stepper, sensor, 4 * RANGES);
            (sensor, if fine.is_coarse { pilot.of_sensor(stepper, sensor, PARTS_OF_A_REAL) } else { fine })
        };
        Self { slots, inputs, sensors: sure.map(ranges).collect() }
    }

    /// Of one particle in one backup, in about nanoseconds.
    pub fn work(&self, stepper: &Stepper<'_>) -> u64 {
        stepper.simulator.interface().actions.len() as u64
            * (stepper.simulator.step_work + 20 * self.slots.len() as u64)
    }
}

pub(super) struct ParticleSpace<'s, 'p> {
    stepper: &'s mut Stepper<'p>,
    histograms: &'s Histograms,
    outlook: Outlook,
    /// How many particles a belief is expanded with.
    width: usize,
    states: Rows<u8>,
    /// For each of the states, the range of each variable, and the standard value of each wide one.
    ranges: Rows<u8>,
    levels: Rows<f32>,
    /// States and their weights, which sum to 1.
    beliefs: Rows<(u32, f32)>,
    /// For each belief, the steps left and a row of `masks`.
    situations: Vec<(u32, u32)>,
    masks: Rows<Reading>,
    /// In self-play: the finer belief, and the state that it is about.
    episode: Option<(ParticleBelief, Vec<u8>, usize)>,
    sums: Vec<f32>,
}

/// A particle after an action.
struct Stepped {
    signature: u64,
    state: u32,
    /// Its row among the readings.
    readings: usize,
}

impl<'s, 'p> ParticleSpace<'s, 'p> {
    pub fn new(stepper: &'s mut Stepper<'p>, histograms: &'s Histograms, outlook: Outlook, width: usize) -> Self {
        let (states, ranges, levels, beliefs, situations, masks, episode) = Default::default();
        let sums = vec![0.0; histograms.inputs];
        Self { stepper, histograms, outlook, width, states, ranges, levels, beliefs, situations, masks, episode, sums }
    }

    pub fn enter(&mut self, belief: &ParticleBelief, left: u32) -> BeliefId {
        let count = belief.len().min(FINER * self.width);
        let mut particles = Vec::new();
        for particle in 0..count {
            self.stepper.load(belief.state(particle * belief.len() / count));
            particles.push((self.keep_state(), 1.0));
        }
        self.add(&particles, left, &belief.readings)
    }

    /// The stepper's.
    fn keep_state(&mut self) -> u32 {
        let (state, simulator, slots) = (self.stepper.state(), self.stepper.simulator, &self.histograms.slots);
        self.states.push(state.iter().copied());
        self.ranges.push(slots.iter().map(|(slot, ranges, _)| ranges.range(simulator.value(state, *slot)) as u8));
        let wide = slots.iter().filter(|(_, ranges, _)| ranges.count() > 2);
        self.levels.push(wide.map(|(slot, ranges, _)| ranges.standard(simulator.value(state, *slot)) as f32));
        self.stepper.work += 30 + 8 * slots.len() as u64;
        self.states.len() as u32 - 1
    }

    fn add(&mut self, particles: &[(u32, f64)], left: u32, readings: &[Reading]) -> BeliefId {
        let total: f64 = particles.iter().map(|particle| particle.1).sum();
        let kept = particles.iter().filter(|particle| particle.1 > 1e-4 * total / particles.len() as f64);
        self.beliefs.push(kept.map(|(state, weight)| (*state, (weight / total) as f32)));
        self.masks.push(self.stepper.simulator.interface().allowed(readings).0.iter().copied());
        self.situations.push((left, self.masks.len() as u32 - 1));
        self.situations.len() as BeliefId - 1
    }

    /// By systematic resampling.
    fn draw_particles(&self, belief: BeliefId, count: usize, stream: &mut Stream) -> Vec<u32> {
        let (mut point, mut drawn) = (stream.unit(), Vec::new());
        for (state, weight) in &self.beliefs[belief as usize] {
            point += f64::from(*weight) * count as f64;
            drawn.extend(std::iter::repeat_n(*state, point as usize));
            point = point.fract();
        }
        drawn
    }

    /// Gives the mean reward, the particles whose episodes go on, and their readings.
    fn step_all(&mut self, particles: &[u32], action: Action, seed: u64) -> (f64, Vec<Stepped>, Rows<Reading>) {
        let (mut reward, mut stepped, mut readings, stream) =
            (0.0, Vec::new(), Rows::default(), &mut Stream::seeded(seed));
        let shows_reward = self.stepper.simulator.interface().sees_rewards();
        for particle in particles {
            let step = self.stepper.step_from(&self.states[*particle as usize], action, stream);
            reward += step.reward / particles.len() as f64;
            if !step.terminal {
                let mut hasher = FxHasher::default();
                let sure = self.histograms.sensors.iter();
                sure.for_each(|(sensor, ranges)| hasher.write_usize(1 + ranges.range(self.stepper.readings[*sensor])));
                hasher.write_u64(if shows_reward { step.reward.to_bits() } else { 0 });
                readings.push(self.stepper.readings.iter().copied());
                stepped.push(Stepped { signature: hasher.finish(), state: self.keep_state(), readings: stepped.len() });
            }
        }
        stepped.sort_by_key(|particle| particle.signature);
        for rare in stepped.chunk_by_mut(|a, b| a.signature == b.signature).filter(|alike| alike.len() < FEWEST_APART) {
            rare.iter_mut().for_each(|particle| particle.signature = 0);
        }
        stepped.sort_by_key(|particle| particle.signature);
        (reward, stepped, readings)
    }

    /// The weights of the particles after each of some readings.
    fn weigh(&mut self, alike: &[Stepped], action: Action, shown: &[&[Reading]]) -> Vec<Vec<(u32, f64)>> {
        let (simulator, mut weights) = (self.stepper.simulator, vec![Vec::with_capacity(alike.len()); shown.len()]);
        for particle in alike {
            self.stepper.load(&self.states[particle.state as usize]);
            weights.iter_mut().for_each(|weights| weights.push((particle.state, 1.0)));
            for (noisy, sensor) in simulator.noisy.iter().enumerate() {
                let distribution = self.stepper.distribution(noisy, Some(action));
                for (weights, readings) in weights.iter_mut().zip(shown) {
                    weights
                        .last_mut()
                        .into_iter()
                        .for_each(|last| last.1 *= distribution.likelihood(readings[*sensor]));
                }
                self.stepper.work += 15 * shown.len() as u64;
            }
        }
        weights
    }

    /// Shows the finer belief a step of its episode, or the start.
    fn observe(&mut self, action: Option<Action>, stream: &mut Stream) -> Option<BeliefId> {
        let (mut belief, state, taken) = self.episode.take()?;
        let step = match action {
            Some(action) => self.stepper.step_from(&state, action, stream),
            None => self.stepper.start(&mut Vec::new(), stream),
        };
        (!step.terminal && taken < self.outlook.steps as usize).then_some(())?;
        let (state, evidence) = (self.stepper.state().to_vec(), Evidence::whole(action, step, &self.stepper.readings));
        let work = belief.len() as u64 * self.stepper.simulator.step_work;
        belief.update(&evidence, work, self.stepper, stream);
        for rows in [&mut self.states, &mut self.ranges] {
            rows.clear();
        }
        self.levels.clear();
        self.beliefs.clear();
        self.masks.clear();
        self.situations.clear();
        let entered = self.enter(&belief, self.outlook.left(taken));
        self.episode = Some((belief, state, taken + 1));
        Some(entered)
    }
}

impl BeliefSpace for ParticleSpace<'_, '_> {
    fn expand(&mut self, belief: BeliefId, samples: usize, into: &mut Expansion, stream: &mut Stream) {
        let ((left, mask), simulator) = (self.situations[belief as usize], self.stepper.simulator);
        let (particles, seed) = (self.draw_particles(belief, self.width, stream), stream.bits());
        for action in 0..simulator.interface().actions.len() {
            if self.masks[mask as usize].get(action) == Some(&0) {
                continue;
            }
            let (reward, stepped, readings) = self.step_all(&particles, action, seed);
            for alike in stepped.chunk_by(|a, b| a.signature == b.signature).filter(|_| left > 1) {
                let noisy = |particle: &Stepped| {
                    Vec::from_iter(simulator.noisy.iter().map(|at| readings[particle.readings][*at]))
                };
                let (mass, mut shown) = (
                    alike.len() as f64 / particles.len() as f64,
                    Vec::from_iter(alike.iter().map(|own| (noisy(own), own))),
                );
                shown.sort_by(|a, b| a.0.cmp(&b.0));
                // Few readings are each taken with their share. Of many, some are taken at even intervals.
                let (count, mut picked) = ((mass * samples as f64).ceil() as usize, Vec::new());
                picked.extend(
                    shown.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].1, same.len() as f64 / shown.len() as f64)),
                );
                if picked.len() > 2 * count {
                    let offset = stream.unit();
                    let at = |pick: usize| ((pick as f64 + offset) * shown.len() as f64 / count as f64) as usize;
                    picked =
                        (0..count).map(|pick| (shown[at(pick).min(shown.len() - 1)].1, 1.0 / count as f64)).collect();
                }
                let seen = Vec::from_iter(picked.iter().map(|(particle, _)| &readings[particle.readings]));
                let even = || Vec::from_iter(alike.iter().map(|particle| (particle.state, 1.0)));
                let weights = if picked.len() > 1 { self.weigh(alike, action, &seen) } else { vec![even()] };
                for ((weights, (_, share)), seen) in weights.into_iter().zip(picked).zip(seen) {
                    let total: f64 = weights.iter().map(|particle| particle.1).sum();
                    let weights = if total > 0.0 && total.is_finite() { weights } else { even() };
                    into.branches.push((self.add(&weights, later(left), seen), mass * share));
                }
                self.stepper.work += 80 * alike.len() as u64;
            }
            into.close(action, reward);
        }
    }

    fn restart(&mut self, stream: &mut Stream) -> Option<BeliefId> {
        self.episode = Some((ParticleBelief::new(FINER * self.width), Vec::new(), 0));
        self.observe(None, stream)
    }

    fn follow(&mut self, action: Action, _: &[(BeliefId, f64)], stream: &mut Stream) -> Option<BeliefId> {
        self.observe(Some(action), stream)
    }

    fn beliefs(&self) -> usize {
        self.situations.len()
    }

    fn inputs(&self) -> usize {
        self.histograms.inputs
    }

    fn features(&mut self, belief: BeliefId, features: &mut Vec<Feature>) {
        let (particles, slots) = (&self.beliefs[belief as usize], &self.histograms.slots);
        let wide = || slots.iter().filter(|(_, ranges, _)| ranges.count() > 2).map(|(_, _, first)| *first as usize);
        for &(state, weight) in particles {
            for ((_, _, first), range) in slots.iter().zip(&self.ranges[state as usize]) {
                self.sums[*first as usize + 3 + usize::from(*range)] += weight;
            }
            for (first, level) in wide().zip(&self.levels[state as usize]) {
                self.sums[first] += weight * level;
                self.sums[first + 1] += weight * level * level;
            }
        }
        for first in wide() {
            let deviation = (self.sums[first + 1] - self.sums[first] * self.sums[first]).max(0.0).sqrt();
            (self.sums[first + 1], self.sums[first + 2]) = (deviation, -0.3 * libm::logf(deviation + 0.01));
        }
        for (_, ranges, first) in slots.iter().filter(|(_, ranges, _)| ranges.count() == 2) {
            // Of two values one says it all, so the other's place tells the doubt.
            let chance = self.sums[*first as usize + 3 + ranges.count() - 1];
            self.sums[*first as usize + 3] = 4.0 * chance * (1.0 - chance);
        }
        time_features(self.outlook, self.situations[belief as usize].0, features);
        let sums = (0..).zip(&mut self.sums).map(|(input, sum)| (input, std::mem::take(sum)));
        features.extend(sums.filter(|(_, sum)| sum.abs() > 1e-3));
        self.stepper.work += (3 * particles.len() * (1 + slots.len()) + self.sums.len()) as u64;
    }

    fn work(&self) -> u64 {
        self.stepper.work
    }

    fn bytes(&self) -> usize {
        2 * (self.states.items()
            + self.ranges.items()
            + 4 * self.levels.items()
            + 8 * (self.beliefs.items() + self.masks.items()))
            + 24 * self.states.len()
    }
}
