//! Copies of one task, each in an episode of its own. With the same seed, a copy draws what `play` draws.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Notice, Sight, Task};
use crate::cli::recipe::RELEASE;
use crate::diagnostic::Diagnostic;
use crate::experiment::Limits;
use crate::export::{json, scene};
use crate::interface::{Action, Ending};
use crate::model::{AnyWorld, Model, Step, World};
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
    progress: Progress,
}

#[derive(Clone, Serialize, Deserialize)]
struct Progress {
    stream: Stream,
    steps: u64,
    perceptual_steps: u64,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Phase {
    /// Not yet begun, or left in mid-step by a fault.
    Void,
    Running,
    /// It ended as it began. Gymnasium can only be told so by a step.
    OverAtOnce,
    Ended,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    format: u32,
    release: String,
    /// Each with its world's bookmark.
    copies: Vec<(Progress, Vec<i64>)>,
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
        let Progress { stream, steps, perceptual_steps, phase } = &mut self.progress;
        (*steps, *perceptual_steps, *phase) = (0, 0, Phase::Void);
        *phase = if self.world.reset(stream)?.terminal { Phase::OverAtOnce } else { Phase::Running };
        Ok(())
    }

    #[inline(always)]
    fn step(&mut self, action: Action, perceptual: bool, limits: &Limits) -> Result<Move, Stopped> {
        let Progress { stream, steps, perceptual_steps, phase } = &mut self.progress;
        let Step { reward, terminal } = match phase {
            Phase::Running => self.world.step(action, stream).inspect_err(|_| *phase = Phase::Void)?,
            Phase::OverAtOnce => Step { reward: 0.0, terminal: true },
            Phase::Void | Phase::Ended => return Err(Stopped::NeedsReset),
        };
        (*steps, *perceptual_steps) = (*steps + 1, *perceptual_steps + u64::from(perceptual));
        let ending = limits.ending(terminal, *steps, *perceptual_steps);
        *phase = if ending == Ending::Continues { Phase::Running } else { Phase::Ended };
        Ok(Move { reward, terminated: ending == Ending::Terminal, truncated: ending == Ending::Truncated })
    }
}

impl Copies {
    pub fn new(Task { model, .. }: &Task, count: usize) -> Self {
        let stream = Stream::new(0, Purpose::EvaluationWorld);
        let progress = Progress { stream, steps: 0, perceptual_steps: 0, phase: Phase::Void };
        let cell = Cell::new(model.clone(), |model| {
            (0..count).map(|_| Episode { world: model.world(), progress: progress.clone() }).collect()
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
            if let Some(seed) = seed {
                episode.progress.stream = Stream::new(seed, Purpose::EvaluationWorld);
            }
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
            if episodes
                .iter()
                .any(|copy| copy.progress.phase == Phase::Void || !autoreset && copy.progress.phase == Phase::Ended)
            {
                return Err(Stopped::NeedsReset);
            }
            let mut moves = vec![Move::default(); episodes.len()];
            for (copy, ((episode, &action), made)) in episodes.iter_mut().zip(actions).zip(&mut moves).enumerate() {
                match episode.progress.phase {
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
        self.cell.borrow_dependent().iter().all(|episode| episode.progress.phase != Phase::Void)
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

    pub fn save(&mut self) -> String {
        let saved = |copy: &mut Episode<'_>| (copy.progress.clone(), copy.world.bookmark());
        let copies = self.cell.with_dependent_mut(|_, episodes| episodes.iter_mut().map(saved).collect());
        serde_json::to_string(&Saved { format: FORMAT, release: RELEASE.to_owned(), copies })
            .expect("every key is text")
    }

    /// Another release may number states differently, so its copies keep their streams but have to be reset.
    pub fn restore(task: &Task, text: &str) -> Result<Self, String> {
        let Saved { release, copies: saved, .. } = json::read(text, FORMAT)?;
        let mut copies = Self::new(task, saved.len());
        copies.cell.with_dependent_mut(|_, episodes| {
            for (copy, (episode, (progress, bookmark))) in episodes.iter_mut().zip(saved).enumerate() {
                episode.progress = progress;
                if release == RELEASE && episode.progress.phase != Phase::Void {
                    episode.world.resume(&bookmark).ok_or("its episode does not fit its task")?;
                    copies.sight.note(copy, episode.world.readings());
                } else {
                    episode.progress.phase = Phase::Void;
                }
            }
            Ok::<_, String>(())
        })?;
        Ok(copies)
    }
}
