//! Recent experience, kept to learn from again. A long episode is kept in pieces, so memory stays bounded.

use super::network::{Input, lanes::Lanes};
use crate::interface::Action;
use crate::random::Stream;
use crate::rows::Rows;

/// An episode, or a stretch of one. It has one more row of inputs than it has steps.
#[derive(Clone, Default)]
pub(super) struct Piece {
    /// The recurrent units before the first inputs. Empty at the start of an episode.
    pub context: Vec<Lanes>,
    pub inputs: Rows<Input>,
    /// Each action and its reward.
    pub steps: Vec<(Action, f64)>,
    /// What each step led to, for a model to predict.
    pub outcomes: Rows<Input>,
    pub is_terminal: bool,
}

#[derive(Default)]
pub(super) struct Replay {
    pieces: Vec<Piece>,
    capacity: usize,
    newest: usize,
}

impl Piece {
    pub fn restart(&mut self, context: &[Lanes], inputs: &[Input]) {
        context.clone_into(&mut self.context);
        self.inputs.clear();
        self.inputs.push(inputs.iter().copied());
        self.steps.clear();
        self.outcomes.clear();
    }
}

impl Replay {
    pub fn new(capacity: usize) -> Self {
        Self { pieces: Vec::new(), capacity, newest: capacity - 1 }
    }

    /// Takes the piece, and leaves the oldest in its place so that its buffers are used again.
    pub fn keep(&mut self, piece: &mut Piece) {
        self.newest = (self.newest + 1) % self.capacity;
        if self.newest == self.pieces.len() {
            self.pieces.push(Piece::default());
        }
        std::mem::swap(&mut self.pieces[self.newest], piece);
    }

    pub fn newest(&self) -> &Piece {
        &self.pieces[self.newest]
    }

    pub fn any(&self, stream: &mut Stream) -> &Piece {
        &self.pieces[stream.below(self.pieces.len())]
    }
}
