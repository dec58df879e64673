//! A belief as particles: each step weighs them by the likelihood of what was seen, resamples them, and moves them.
//!
//! If no particle could have shown what was seen, the belief is *lost*. It is recovered by a search for first states and
//! draws that explain the history. Should that fail too, the particles that explain the most go on.

use std::sync::Arc;

use super::moves::Moves;
use super::record::{Fit, Record};
use super::trace::{Origin, Trace};
use crate::interface::Reading;
use crate::model::{Evidence, Stepper};
use crate::random::Stream;

/// Each particle is stepped again, up to this often, until enough of the tries agree with what was seen.
const MOST_ROUNDS: usize = 12;
/// Older steps are forgotten, so that memory and the cost of a move stay bounded.
const MOST_HISTORY: usize = 250;
const MOST_MOVES_EACH: usize = 10;
/// A recovery follows this many particles at a time, and may take this many times the work of a step's moves.
const RECOVERING: usize = 8;
const RECOVERY_EFFORT: u64 = 30;
const LENIENCY: f64 = 0.02;
/// A prime. Going through the particles by it reaches them all, and parts the copies of one early.
pub(super) const STRIDE: usize = 7919;

#[derive(Clone)]
pub(in crate::plan::online) struct ParticleBelief {
    count: usize,
    /// The packed states, end to end.
    states: Vec<u8>,
    traces: Vec<Trace>,
    history: Vec<Record>,
    moves: Moves,
    /// The next particle to move.
    turn: usize,
    /// What the sensors of one particle show, with what was seen in place of that.
    pub readings: Vec<Reading>,
}

/// The tries at one step that have the fewest misfits.
#[derive(Default)]
struct Tries {
    states: Vec<u8>,
    /// Each with the fit of this step.
    tries: Vec<(Fit, Source)>,
}

/// The parent and the seed that a try comes from, or else its own trace.
type Source = Result<(usize, u32), Trace>;

impl Tries {
    fn misfits(&self) -> u32 {
        self.tries.first().map_or(u32::MAX, |(fit, _)| fit.misfits)
    }

    /// Gives whether it is the first with so few misfits.
    fn add(&mut self, fit: Fit, source: Source, state: &[u8]) -> bool {
        let is_best = fit.misfits < self.misfits();
        if is_best {
            self.states.clear();
            self.tries.clear();
        }
        if fit.misfits <= self.misfits() {
            self.states.extend_from_slice(state);
            self.tries.push((fit, source));
        }
        is_best
    }

    fn weights(&self) -> Vec<f64> {
        let best = self.tries.iter().map(|(fit, _)| fit.log_likelihood).fold(f64::MIN, f64::max);
        self.tries.iter().map(|(fit, _)| libm::exp(fit.log_likelihood - best)).collect()
    }

    /// The effective sample size.
    fn effective_sample_size(&self) -> f64 {
        let weights = self.weights();
        let total: f64 = weights.iter().sum();
        if self.misfits() > 0 { 0.0 } else { total * total / weights.iter().map(|weight| weight * weight).sum::<f64>() }
    }
}

impl ParticleBelief {
    /// Before the start.
    pub fn new(count: usize) -> Self {
        let (states, traces, history, moves, turn, readings) = Default::default();
        Self { count, states, traces, history, moves, turn, readings }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn state(&self, particle: usize) -> &[u8] {
        let size = self.states.len() / self.count;
        &self.states[particle * size..][..size]
    }

    /// Whether some particle explains all of the history that is remembered.
    pub fn explains_history(&self) -> bool {
        self.traces.iter().any(|trace| trace.fit.misfits == 0)
    }

    /// `work` is for the moves. Gives whether the belief was kept, rather than lost.
    pub fn update(&mut self, evidence: &Evidence, work: u64, stepper: &mut Stepper<'_>, stream: &mut Stream) -> bool {
        if self.history.len() == MOST_HISTORY {
            self.forget();
        }
        let (simulator, mut record) = (stepper.simulator, Record::new(stepper, evidence));
        if record.has_reals() && simulator.draws_reals() {
            let mut trial = |particle: usize| {
                let step = match record.action {
                    Some(action) => stepper.step_from(self.state(particle), action, stream),
                    None => stepper.start(&mut Vec::new(), stream),
                };
                record.reals_of(stepper, step)
            };
            let trials = Vec::from_iter((0..self.count).filter_map(&mut trial));
            record.widen(&trials);
        }
        let tries = self.try_all(&record, stepper, stream);
        self.readings.iter_mut().zip(&evidence.readings).for_each(|(own, seen)| *own = seen.unwrap_or(*own));
        let is_kept = tries.misfits() == 0;
        self.resample(tries, simulator.steps_by_chance(), stream);
        self.history.push(record);
        if !is_kept {
            self.recover(RECOVERY_EFFORT * work, stepper, stream);
        }
        self.rejuvenate(if is_kept { work } else { 3 * work }, stepper, stream);
        is_kept
    }

    fn forget(&mut self) {
        let anchored = |particle| Trace {
            origin: Origin::State(Arc::from(self.state(particle))),
            seeds: Vec::new(),
            fit: Fit::default(),
        };
        self.traces = (0..self.count).map(anchored).collect();
        self.history.clear();
    }

    fn try_all(&mut self, record: &Record, stepper: &mut Stepper<'_>, stream: &mut Stream) -> Tries {
        let mut tries = Tries::default();
        for _ in 0..if record.action.is_none() || stepper.simulator.steps_by_chance() { MOST_ROUNDS } else { 1 } {
            for parent in 0..self.count {
                let (fit, source) = match record.action {
                    Some(action) => {
                        let seed = stream.bits() as u32;
                        let step = stepper.step_from(self.state(parent), action, &mut Stream::seeded(seed.into()));
                        (record.judge(stepper, step, tries.misfits()), Ok((parent, seed)))
                    }
                    None => {
                        let trace = Trace::start(Vec::new(), record, stepper, stream);
                        (trace.fit, Err(trace))
                    }
                };
                if tries.add(fit, source, stepper.state()) {
                    self.readings.clone_from(&stepper.readings);
                }
            }
            if tries.effective_sample_size() >= 0.5 * self.count as f64 {
                break;
            }
        }
        stepper.work += 100 * self.count as u64;
        tries
    }

    /// Systematic resampling, which leaves equal weights as they are.
    fn resample(&mut self, tries: Tries, keeps_seeds: bool, stream: &mut Stream) {
        let (weights, size) = (tries.weights(), tries.states.len() / tries.tries.len());
        let spacing = weights.iter().sum::<f64>() / self.count as f64;
        let (mut point, mut at, parents) = (stream.unit() * spacing, 0, std::mem::take(&mut self.traces));
        self.states.clear();
        for _ in 0..self.count {
            while point >= weights[at] && at + 1 < weights.len() {
                (point, at) = (point - weights[at], at + 1);
            }
            self.states.extend_from_slice(&tries.states[at * size..][..size]);
            self.traces.push(match &tries.tries[at] {
                (fit, Ok((parent, seed))) => {
                    let Trace { origin, seeds, fit: before } = &parents[*parent];
                    let seeds = seeds.iter().copied().chain(keeps_seeds.then_some(*seed)).collect();
                    Trace { origin: origin.clone(), seeds, fit: *before + *fit }
                }
                (_, Err(trace)) => trace.clone(),
            });
            point += spacing;
        }
    }

    fn attempt(&mut self, particle: usize, leniency: f64, stepper: &mut Stepper<'_>, stream: &mut Stream) {
        let size = self.states.len() / self.count;
        let own = (&mut self.traces[particle], &mut self.states[particle * size..][..size]);
        self.moves.attempt(own, &self.history, leniency, stepper, stream);
    }

    fn rejuvenate(&mut self, work: u64, stepper: &mut Stepper<'_>, stream: &mut Stream) {
        let end = stepper.work + work;
        self.moves.fade();
        for _ in 0..MOST_MOVES_EACH * self.count {
            self.turn = (self.turn + STRIDE) % self.count;
            if stepper.work >= end {
                break;
            } else if Moves::apply_to(&self.traces[self.turn], false) {
                self.attempt(self.turn, 0.0, stepper, stream);
            }
        }
    }

    /// Moves a few particles leniently, and makes all of those that came to have the fewest misfits.
    fn recover(&mut self, work: u64, stepper: &mut Stepper<'_>, stream: &mut Stream) {
        let (end, mut best) = (stepper.work + work, Tries::default());
        let mut walkers = Vec::from_iter((0..RECOVERING).map(|walker| walker * self.count / RECOVERING));
        walkers.retain(|walker| Moves::apply_to(&self.traces[*walker], true));
        walkers.dedup();
        let fewest = self.traces.iter().map(|trace| trace.fit.misfits).min().unwrap_or(0);
        let before = (self.traces.clone(), self.states.clone());
        while stepper.work < end && !walkers.is_empty() {
            walkers.retain(|&walker| {
                let before = self.traces[walker].fit.misfits;
                self.attempt(walker, LENIENCY, stepper, stream);
                let misfits = self.traces[walker].fit.misfits;
                if misfits < before.min(fewest) {
                    best.add(
                        Fit { misfits, log_likelihood: 0.0 },
                        Err(self.traces[walker].clone()),
                        self.state(walker),
                    );
                }
                misfits > 0
            });
        }
        match best.tries.is_empty() {
            true => (self.traces, self.states) = before,
            false => self.resample(best, false, stream),
        }
    }
}
