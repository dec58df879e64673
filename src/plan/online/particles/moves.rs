//! Metropolis moves, which keep particles distinct without changing what they stand for (Gilks and Berzuini, 2001).
//!
//! A move draws a block of a particle's random numbers again, or nudges them as in Kelemen and others (2002), and replays
//! the history. The lengths of block that have changed the most are tried the most.

use super::record::{Fit, Record};
use super::trace::{Origin, Trace};
use crate::model::Stepper;
use crate::random::Stream;

/// Blocks have 1, 2, 4, … numbers.
const LENGTHS: usize = 16;
/// A nudge is from a half to this power of a half of a number's range.
const FINEST_NUDGE: usize = 14;

#[derive(Clone, Default)]
pub(super) struct Moves {
    /// For each length of block, how often it was tried, and how many bytes of states that changed.
    tried: [f64; LENGTHS],
    changed: [f64; LENGTHS],
}

impl Moves {
    /// Whether there is anything to change.
    pub fn apply_to(trace: &Trace, is_lost: bool) -> bool {
        matches!(&trace.origin, Origin::Start(start) if !start.0.is_empty()) || is_lost && !trace.seeds.is_empty()
    }

    /// Tries one move, and changes the trace and its state if it is accepted. One with more misfits is accepted with
    /// the probability `leniency` for each. Only a lenient move changes the draws of steps.
    pub fn attempt(
        &mut self,
        (trace, state): (&mut Trace, &mut [u8]),
        history: &[Record],
        leniency: f64,
        stepper: &mut Stepper<'_>,
        stream: &mut Stream,
    ) {
        let slack = if leniency > 0.0 { (libm::log(1.0 - stream.unit()) / libm::log(leniency)) as u32 } else { 0 };
        let redraws_steps =
            leniency > 0.0 && !trace.seeds.is_empty() && (!Self::apply_to(trace, false) || stream.coin(0.5));
        let (mut length, mut seeds) = (None, trace.seeds.clone());
        if redraws_steps {
            let count = (1 << stream.below(seeds.len().ilog2() as usize + 2)).min(seeds.len());
            let first = if stream.coin(0.5) { seeds.len() - count } else { stream.below(seeds.len() - count + 1) };
            seeds[first..][..count].fill_with(|| stream.bits() as u32);
        }
        let (mut moved, steps) = match &trace.origin {
            Origin::Start(start) => {
                let mut tape = start.0.clone();
                if !redraws_steps {
                    length = self.disturb(&mut tape, stepper.simulator.starts_with_reals(), stream);
                }
                (Trace::start(tape, &history[0], stepper, stream), &history[1..])
            }
            Origin::State(state) => {
                stepper.load(state);
                (Trace { fit: Fit::default(), seeds: Vec::new(), origin: trace.origin.clone() }, history)
            }
        };
        stepper.work += 100;
        if !redraws_steps && moved.first_state() == trace.first_state() {
            trace.origin = moved.origin;
            return;
        }
        moved.seeds = seeds;
        moved.replay(steps, stepper, trace.fit.misfits + slack);
        let is_accepted = match moved.fit.misfits == trace.fit.misfits {
            true => libm::log(1.0 - stream.unit()) <= moved.fit.log_likelihood - trace.fit.log_likelihood,
            false => moved.fit.misfits <= trace.fit.misfits + slack,
        };
        if is_accepted {
            let changed = state.iter().zip(stepper.state()).filter(|(old, new)| old != new).count();
            length.into_iter().for_each(|length| self.changed[length] += changed as f64);
            state.copy_from_slice(stepper.state());
            *trace = moved;
        }
    }

    /// Gives the position of the block's length, unless it only nudged.
    fn disturb(&mut self, tape: &mut [u64], has_reals: bool, stream: &mut Stream) -> Option<usize> {
        let lengths = (tape.len().next_power_of_two().ilog2() as usize + 1).min(LENGTHS);
        let is_nudge = has_reals && stream.coin(0.7);
        let yields = Vec::from_iter((0..lengths).map(|at| (self.changed[at] + 1.0) / (self.tried[at] + 1.0)));
        let length = match is_nudge || stream.coin(0.2) {
            true => stream.below(lengths),
            false => {
                stream.weighted(yields.iter().map(|rate| rate * rate), yields.iter().map(|rate| rate * rate).sum())
            }
        };
        let (first, shift) = (stream.below(tape.len()), 1 + stream.below(FINEST_NUDGE));
        for at in (first..first + (1 << length).min(tape.len())).map(|at| at % tape.len()).collect::<Vec<_>>() {
            tape[at] =
                if is_nudge { tape[at].wrapping_add_signed(stream.bits() as i64 >> shift) } else { stream.bits() };
        }
        self.tried[length] += f64::from(!is_nudge);
        (!is_nudge).then_some(length)
    }

    /// What worked long ago counts for less.
    pub fn fade(&mut self) {
        self.tried.iter_mut().chain(&mut self.changed).for_each(|count| *count *= 0.8);
    }
}
