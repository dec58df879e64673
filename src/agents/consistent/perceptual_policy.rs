//! Lion's perceptual policy: where to look next, learned from the utility of what each look brings into view.
//!
//! After the look `p` turns the input `x` into `y`:
//!
//! ```text
//! P(x, p) ← P(x, p) + α [max(U(y), γ max_q P(y, q)) − P(x, p)]
//! ```
//!
//! `U` is the overt utility, which is low where an input is suppressed, and 0 where it is in the buffer already.
//! `P(x, p)` is the sum of a slow part that all inputs share and a part of `x`'s own, so that a new input starts with the
//! looks that have served elsewhere. The paper's rule has no shared part, and treats a repeated input or look as any other:
//!
//! ```text
//! P(x, p) ← P(x, p) + α [γ max(U(y), max_q P(y, q)) − P(x, p)]
//! ```

use super::State;
use crate::agents::explore::{best_allowed, greedy};
use crate::agents::value_table::ValueTable;
use crate::interface::{Allowed, Reading};
use crate::random::Stream;
use crate::stored::{Restored, Stored};

const OWN_RATE: f64 = 0.1;
const SHARED_RATE: f64 = 0.002;
const DISCOUNT: f64 = 0.9;

/// A position among the perceptual actions.
pub(super) type Look = usize;

#[derive(Clone)]
pub(super) struct PerceptualPolicy {
    follows_paper: bool,
    own: ValueTable,
    /// For each look: when it is new to the stage, and when it is a repeat.
    shared: Vec<[f64; 2]>,
    /// This stage's looks, each with the input that it was taken from.
    path: Vec<(State, Look)>,
    values: Vec<f64>,
    /// Which looks the present observation allows.
    pub mask: Vec<Reading>,
}

impl PerceptualPolicy {
    pub fn new(looks: usize, follows_paper: bool) -> Self {
        Self {
            follows_paper,
            own: ValueTable::new(looks, 0.0),
            shared: vec![[0.0; 2]; looks],
            path: Vec::new(),
            values: vec![0.0; looks],
            mask: Vec::new(),
        }
    }

    pub fn store(&self, stored: &mut Stored) {
        self.own.store("own_looks", stored);
        stored.put("shared_looks", self.shared.as_flattened());
    }

    pub fn restore(&mut self, stored: &Stored) -> Restored {
        self.shared = stored.exactly("shared_looks", 2 * self.shared.len())?.as_chunks().0.to_vec();
        self.own.restore("own_looks", stored)
    }

    pub fn begin_stage(&mut self) {
        self.path.clear();
    }

    pub fn looks_taken(&self) -> usize {
        self.path.len()
    }

    /// Takes the best look that this stage has not yet taken from this input, so that it cannot go round in circles.
    pub fn exploit(&mut self, input: State, stream: &mut Stream) -> Option<Look> {
        self.evaluate_looks(input);
        for (_, look) in self.path.iter().filter(|(from, _)| *from == input && !self.follows_paper) {
            self.values[*look] = f64::NEG_INFINITY;
        }
        best_allowed(&self.values, Allowed(&self.mask)).is_finite().then(|| self.take(input, stream))
    }

    /// Takes any allowed look, but one that is new to this stage if it can.
    pub fn explore(&mut self, input: State, stream: &mut Stream) -> Option<Look> {
        self.values.fill(1.0);
        self.path.iter().for_each(|(_, look)| self.values[*look] = 0.0);
        (!Allowed(&self.mask).is_none()).then(|| self.take(input, stream))
    }

    /// The utility that it expects the best look to bring into view.
    pub fn best_value(&mut self, input: State) -> f64 {
        self.evaluate_looks(input);
        best_allowed(&self.values, Allowed(&self.mask)) / if self.follows_paper { DISCOUNT } else { 1.0 }
    }

    /// Learns from the input that the last look brought, its overt utility, and whether it is new to the buffer.
    pub fn learn(&mut self, input: State, utility: f64, is_new: bool) {
        self.evaluate_looks(input);
        let (onward, shared_rate) =
            (best_allowed(&self.values, Allowed(&self.mask)), if self.follows_paper { 0.0 } else { SHARED_RATE });
        let target = match (self.follows_paper, is_new) {
            (true, _) => DISCOUNT * utility.max(onward),
            (false, true) => utility.max(DISCOUNT * onward),
            (false, false) => 0.0f64.max(DISCOUNT * onward),
        };
        let Some((&(from, look), earlier)) = self.path.split_last() else { return };
        let (cell, shared) = (self.own.admit(from) + look, &mut self.shared[look][repeats(earlier, look)]);
        let error = target - *shared - self.own.values[cell];
        self.own.values[cell] += OWN_RATE * error;
        *shared += shared_rate * error;
    }

    fn evaluate_looks(&mut self, input: State) {
        for (look, (value, own)) in self.values.iter_mut().zip(self.own.row(input)).enumerate() {
            *value = own + self.shared[look][repeats(&self.path, look)];
        }
    }

    fn take(&mut self, input: State, stream: &mut Stream) -> Look {
        let look = greedy(&self.values, Allowed(&self.mask), stream);
        self.path.push((input, look));
        look
    }
}

fn repeats(path: &[(State, Look)], look: Look) -> usize {
    path.iter().any(|(_, taken)| *taken == look).into()
}
