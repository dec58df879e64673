//! Recent experience, kept to learn from again. A long episode is kept in segments, so memory stays bounded.

use super::network::Input;
use crate::interface::{Action, Allowed};
use crate::lanes::Lanes;
use crate::random::Stream;
use crate::rows::Rows;

/// An episode, or a stretch of one. It has one more row of inputs than it has steps.
#[derive(Clone, Default)]
pub(super) struct Segment {
    /// The recurrent units before the first inputs. Empty at the start of an episode.
    pub context: Vec<Lanes>,
    pub inputs: Rows<Input>,
    /// The actions that were allowed with each row of inputs. Without guards, there are no rows.
    pub allowed: Rows<u32>,
    /// Each action and its reward.
    pub steps: Vec<(Action, f64)>,
    /// What each step led to, for a model to predict.
    pub outcomes: Rows<Input>,
    pub is_terminal: bool,
}

#[derive(Default)]
pub(super) struct ReplayBuffer {
    segments: Vec<Segment>,
    capacity: usize,
    newest: usize,
}

impl Segment {
    pub fn restart(&mut self, context: &[Lanes], inputs: &[Input], allowed: Allowed<'_>) {
        context.clone_into(&mut self.context);
        self.inputs.clear();
        self.allowed.clear();
        self.steps.clear();
        self.outcomes.clear();
        self.arrive(inputs, allowed);
    }

    pub fn arrive(&mut self, inputs: &[Input], allowed: Allowed<'_>) {
        self.inputs.push(inputs.iter().copied());
        if allowed.is_guarded() {
            self.allowed.push(allowed.listed().map(|action| action as u32));
        }
    }

    /// The greatest value of an allowed action, given the values for a row of inputs.
    #[inline]
    pub fn utility(&self, row: usize, values: &[f32]) -> f32 {
        match self.allowed.len() {
            0 => values.iter().fold(f32::MIN, |best, value| best.max(*value)),
            _ => self.allowed[row].iter().fold(f32::MIN, |best, action| best.max(values[*action as usize])),
        }
    }
}

impl ReplayBuffer {
    pub fn new(capacity: usize) -> Self {
        Self { segments: Vec::new(), capacity, newest: capacity - 1 }
    }

    /// Takes the segment, and leaves the oldest in its place so that its buffers are used again.
    pub fn keep(&mut self, segment: &mut Segment) {
        self.newest = (self.newest + 1) % self.capacity;
        if self.newest == self.segments.len() {
            self.segments.push(Segment::default());
        }
        std::mem::swap(&mut self.segments[self.newest], segment);
    }

    pub fn newest(&self) -> &Segment {
        &self.segments[self.newest]
    }

    pub fn any(&self, stream: &mut Stream) -> &Segment {
        &self.segments[stream.below(self.segments.len())]
    }
}
