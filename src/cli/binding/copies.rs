//! Copies of one task, each in an episode of its own. With the same seed, a copy draws what `play` draws.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Notice, Sight, Task};
use crate::diagnostic::Diagnostic;
use crate::experiment::Limits;
use crate::export::{json, scene};
use crate::interface::{Action, Ending};
use crate::model::{AnyWorld, Model, World};
use crate::random::{Purpose, Stream};

/// Of saved copies: the newest that this release reads, and the one that it writes.
const FORMAT: u32 = 1;

pub struct Copies {
    cell: Cell,
    limits: Limits,
    perceptual: Vec<bool>,
    sight: Sight,
}

self_cell::self_cell!(
    struct Cell {
        owner: Arc<Model>,
        #[covariant]
        dependent: Episodes,
    }
);

type Episodes<'m> = Vec<Episode<'m>>;

struct Episode<'m> {
    world: AnyWorld<'m>,
    stream: Stream,
    history: History,
    perceptual_steps: u64,
    phase: Phase,
}

/// All that decides where an episode stands. It is what is saved, since it does not depend on how a world is stored.
#[derive(Clone, Serialize, Deserialize)]
struct History {
    first_stream: Stream,
    actions: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    format: u32,
    /// `None` for a copy that has to be reset before it shows anything.
    copies: Vec<(Stream, Option<History>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Not yet begun, or left in mid-step by a fault.
    Void,
    Running,
    /// It ended as it began. Gymnasium can only be told so by a step.
    Stillborn,
    Ended,
}

/// What a step gave.
#[derive(Clone, Copy, Default)]
pub struct Move {
    pub reward: f64,
    pub terminated: bool,
    pub truncated: bool,
}

/// Why a copy did not move.
pub enum Stopped {
    NeedsReset,
    Fault(Box<Notice>),
}

impl From<Box<Diagnostic>> for Stopped {
    fn from(fault: Box<Diagnostic>) -> Self {
        Self::Fault(Box::new(Notice::of(&fault)))
    }
}

impl Episode<'_> {
    fn reset(&mut self) -> Result<(), Stopped> {
        self.history.first_stream = self.stream.clone();
        self.history.actions.clear();
        (self.perceptual_steps, self.phase) = (0, Phase::Void);
        self.phase = if self.world.reset(&mut self.stream)?.terminal { Phase::Stillborn } else { Phase::Running };
        Ok(())
    }

    #[inline(always)]
    fn step(&mut self, action: Action, perceptual: bool, limits: &Limits) -> Result<Move, Stopped> {
        let (reward, terminal) = match self.phase {
            Phase::Running => {
                let step = self.world.step(action, &mut self.stream).inspect_err(|_| self.phase = Phase::Void)?;
                (step.reward, step.terminal)
            }
            Phase::Stillborn => (0.0, true),
            Phase::Void | Phase::Ended => return Err(Stopped::NeedsReset),
        };
        self.history.actions.push(action as u32);
        self.perceptual_steps += u64::from(perceptual);
        let ending = limits.ending(terminal, self.history.actions.len() as u64, self.perceptual_steps);
        self.phase = if ending == Ending::Continues { Phase::Running } else { Phase::Ended };
        Ok(Move { reward, terminated: ending == Ending::Terminal, truncated: ending == Ending::Truncated })
    }
}

impl Copies {
    pub fn new(Task { model, .. }: &Task, count: usize) -> Self {
        let stream = Stream::new(0, Purpose::EvaluationWorld);
        let cell = Cell::new(model.clone(), |model| {
            let history = History { first_stream: stream.clone(), actions: Vec::new() };
            let episode = |_| Episode {
                world: model.world(),
                stream: stream.clone(),
                history: history.clone(),
                perceptual_steps: 0,
                phase: Phase::Void,
            };
            (0..count).map(episode).collect()
        });
        let perceptual = model.interface.actions.iter().map(|action| action.perceptual).collect();
        Self { cell, limits: Limits::of(model), perceptual, sight: Sight::new(&model.interface, count) }
    }

    pub fn count(&self) -> usize {
        self.cell.borrow_dependent().len()
    }

    pub fn actions(&self) -> usize {
        self.perceptual.len()
    }

    /// What every copy's sensors show now.
    pub fn sight(&self) -> &Sight {
        &self.sight
    }

    /// Without a seed, the copy's stream goes on.
    pub fn reset(&mut self, copy: usize, seed: Option<u64>) -> Result<(), Stopped> {
        self.cell.with_dependent_mut(|_, episodes| {
            let episode = &mut episodes[copy];
            episode.stream = seed.map_or(episode.stream.clone(), |seed| Stream::new(seed, Purpose::EvaluationWorld));
            episode.reset().map(|()| self.sight.note(copy, episode.world.readings()))
        })
    }

    #[inline]
    pub fn step(&mut self, copy: usize, action: Action) -> Result<Move, Stopped> {
        self.cell.with_dependent_mut(|_, episodes| {
            let made = episodes[copy].step(action, self.perceptual[action], &self.limits)?;
            self.sight.note(copy, episodes[copy].world.readings());
            Ok(made)
        })
    }

    /// Steps every copy, or none if one has to be reset. With `autoreset`, one that has ended is reset in place of its step.
    pub fn step_all(&mut self, actions: &[Action], autoreset: bool) -> Result<Vec<Move>, Stopped> {
        self.cell.with_dependent_mut(|_, episodes| {
            if episodes.iter().any(|copy| copy.phase == Phase::Void || !autoreset && copy.phase == Phase::Ended) {
                return Err(Stopped::NeedsReset);
            }
            let mut moves = vec![Move::default(); episodes.len()];
            for (copy, ((episode, &action), made)) in episodes.iter_mut().zip(actions).zip(&mut moves).enumerate() {
                match episode.phase {
                    Phase::Ended => episode.reset()?,
                    _ => *made = episode.step(action, self.perceptual[action], &self.limits)?,
                }
                self.sight.note(copy, episode.world.readings());
            }
            Ok(moves)
        })
    }

    /// Whether every copy has something to show.
    pub fn have_begun(&self) -> bool {
        self.cell.borrow_dependent().iter().all(|episode| episode.phase != Phase::Void)
    }

    /// The name of each copy's true state.
    pub fn states(&mut self) -> Vec<String> {
        self.cell.with_dependent_mut(|_, episodes| episodes.iter_mut().map(|copy| copy.world.state().name).collect())
    }

    /// For each copy, what it sees and its true state, with the task's picture.
    pub fn scenes(&mut self) -> Vec<String> {
        self.cell.with_dependent_mut(|model, episodes| {
            let scene = |Episode { world, .. }: &mut Episode<'_>| {
                let (seen, state) =
                    (model.interface.describe(world.readings().iter().copied().enumerate()), world.state());
                format!("sees {seen}\n{}", scene::state(&state.name, state.place, model))
            };
            episodes.iter_mut().map(scene).collect()
        })
    }

    pub fn save(&self) -> String {
        let saved =
            |copy: &Episode<'_>| (copy.stream.clone(), (copy.phase != Phase::Void).then(|| copy.history.clone()));
        let copies = self.cell.borrow_dependent().iter().map(saved).collect();
        serde_json::to_string(&Saved { format: FORMAT, copies }).expect("every key is text")
    }

    /// Plays each copy's episode again, up to where it was saved. An error says why that cannot be done.
    pub fn restore(task: &Task, text: &str) -> Result<Self, String> {
        let saved: Saved = json::read(text, FORMAT)?;
        let mut copies = Self::new(task, saved.copies.len());
        for (copy, (stream, history)) in saved.copies.into_iter().enumerate() {
            let first = history.as_ref().map_or(stream, |history| history.first_stream.clone());
            copies.cell.with_dependent_mut(|_, episodes| episodes[copy].stream = first);
            let Some(History { actions, .. }) = history else { continue };
            let has_begun = copies.reset(copy, None).is_ok();
            let mut actions = actions.into_iter().map(|action| action as Action);
            if !(has_begun && actions.all(|action| action < copies.actions() && copies.step(copy, action).is_ok())) {
                return Err("its episode does not fit its task".to_owned());
            }
        }
        Ok(copies)
    }
}
