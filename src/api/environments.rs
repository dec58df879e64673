//! Copies of one task, each in an episode of its own. With the same seed, a copy draws what `play` draws.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::observations::Observations;
use crate::diagnostic::Diagnostic;
use crate::experiment::Limits;
use crate::formats::{RELEASE, json};
use crate::interface::{Action, Ending, Interface, Reading};
use crate::model::{AnyWorld, Model, Step, World};
use crate::present::{raster, scene};
use crate::random::{Purpose, Stream};

/// Of saved copies: the newest that this release reads, and the one that it writes.
const FORMAT: u32 = 1;

pub struct Environments {
    worlds: Worlds,
    limits: Limits,
    perceptual: Vec<bool>,
    observations: Observations,
}

self_cell::self_cell!(
    struct Worlds {
        owner: Arc<Model>,
        #[covariant]
        dependent: Episodes,
    }
);

type Episodes<'m> = Vec<Episode<'m>>;

struct Episode<'m> {
    world: AnyWorld<'m>,
    position: Position,
}

#[derive(Clone, Serialize, Deserialize)]
struct Position {
    stream: Stream,
    steps: u64,
    perceptual_steps: u64,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Phase {
    /// Or left in mid-step by a fault.
    #[serde(rename = "Void")]
    NotBegun,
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
    copies: Vec<(Position, Vec<i64>)>,
}

/// What a step gave.
#[derive(Clone, Copy, Default)]
pub struct Transition {
    pub reward: f64,
    pub terminated: bool,
    pub truncated: bool,
}

impl Transition {
    #[inline(always)]
    pub(super) fn of(reward: f64, ending: Ending) -> Self {
        Self { reward, terminated: ending == Ending::Terminal, truncated: ending == Ending::Truncated }
    }
}

/// Why a copy did not move.
pub enum Halt {
    NeedsReset,
    /// A guard forbids the action, as this message says. The episode can go on.
    Forbidden(String),
    Fault(Fault),
}

/// What a sampled task did wrong.
pub struct Fault(pub(crate) Box<Diagnostic>);

impl From<Box<Diagnostic>> for Halt {
    fn from(fault: Box<Diagnostic>) -> Self {
        Self::Fault(Fault(fault))
    }
}

impl Episode<'_> {
    fn reset(&mut self) -> Result<(), Halt> {
        let Position { stream, steps, perceptual_steps, phase } = &mut self.position;
        (*steps, *perceptual_steps, *phase) = (0, 0, Phase::NotBegun);
        *phase = if self.world.reset(stream)?.terminal { Phase::OverAtOnce } else { Phase::Running };
        Ok(())
    }

    /// Says why an action cannot be taken, if a guard forbids it.
    #[inline(always)]
    fn refusal(&self, action: Action, interface: &Interface) -> Option<String> {
        let is_bound = interface.has_guards && self.position.phase == Phase::Running;
        let allowed = is_bound.then(|| interface.allowed(self.world.readings()))?;
        (!allowed.has(action)).then(|| interface.refusal(action, allowed))
    }

    #[inline(always)]
    fn step(&mut self, action: Action, perceptual: bool, limits: &Limits) -> Result<Transition, Halt> {
        let Position { stream, steps, perceptual_steps, phase } = &mut self.position;
        let Step { reward, terminal } = match phase {
            Phase::Running => self.world.step(action, stream).inspect_err(|_| *phase = Phase::NotBegun)?,
            Phase::OverAtOnce => Step { reward: 0.0, terminal: true },
            Phase::NotBegun | Phase::Ended => return Err(Halt::NeedsReset),
        };
        (*steps, *perceptual_steps) = (*steps + 1, *perceptual_steps + u64::from(perceptual));
        let ending = limits.ending_in(&self.world, terminal, *steps, *perceptual_steps);
        *phase = if ending == Ending::Continues { Phase::Running } else { Phase::Ended };
        Ok(Transition::of(reward, ending))
    }
}

impl Environments {
    pub(super) fn of(model: &Arc<Model>, count: usize) -> Self {
        let stream = Stream::new(0, Purpose::EvaluationWorld);
        let position = Position { stream, steps: 0, perceptual_steps: 0, phase: Phase::NotBegun };
        let worlds = Worlds::new(model.clone(), |model| {
            (0..count).map(|_| Episode { world: model.world(), position: position.clone() }).collect()
        });
        let perceptual = model.interface.perceptual();
        Self { worlds, limits: Limits::of(model), perceptual, observations: Observations::new(&model.interface, count) }
    }

    pub fn count(&self) -> usize {
        self.worlds.borrow_dependent().len()
    }

    pub fn actions(&self) -> usize {
        self.perceptual.len()
    }

    /// What every copy's sensors show now.
    pub fn observations(&self) -> &Observations {
        &self.observations
    }

    /// Without a seed, the copy's stream goes on.
    pub fn reset(&mut self, copy: usize, seed: Option<u64>) -> Result<(), Halt> {
        self.worlds.with_dependent_mut(|_, episodes| {
            let episode = &mut episodes[copy];
            if let Some(seed) = seed {
                episode.position.stream = Stream::new(seed, Purpose::EvaluationWorld);
            }
            episode.reset().map(|()| self.observations.note(copy, episode.world.readings()))
        })
    }

    #[inline]
    pub fn step(&mut self, copy: usize, action: Action) -> Result<Transition, Halt> {
        self.worlds.with_dependent_mut(|model, episodes| {
            if let Some(refusal) = episodes[copy].refusal(action, &model.interface) {
                return Err(Halt::Forbidden(refusal));
            }
            let made = episodes[copy].step(action, self.perceptual[action], &self.limits)?;
            self.observations.note(copy, episodes[copy].world.readings());
            Ok(made)
        })
    }

    /// Steps every copy, or none if one has to be reset or has a forbidden action.
    /// With `autoreset`, one that has ended is reset in place of its step.
    pub fn step_all(&mut self, actions: &[Action], autoreset: bool) -> Result<Vec<Transition>, Halt> {
        self.worlds.with_dependent_mut(|model, episodes| {
            if episodes
                .iter()
                .any(|copy| copy.position.phase == Phase::NotBegun || !autoreset && copy.position.phase == Phase::Ended)
            {
                return Err(Halt::NeedsReset);
            }
            let guarded = if model.interface.has_guards { &episodes[..] } else { &[] };
            for (copy, (episode, action)) in guarded.iter().zip(actions).enumerate() {
                if let Some(refusal) = episode.refusal(*action, &model.interface) {
                    return Err(Halt::Forbidden(format!("in copy {copy}, {refusal}")));
                }
            }
            let mut moves = vec![Transition::default(); episodes.len()];
            for (copy, ((episode, &action), made)) in episodes.iter_mut().zip(actions).zip(&mut moves).enumerate() {
                match episode.position.phase {
                    Phase::Ended => episode.reset()?,
                    _ => *made = episode.step(action, self.perceptual[action], &self.limits)?,
                }
                self.observations.note(copy, episode.world.readings());
            }
            Ok(moves)
        })
    }

    /// What each sensor of a copy shows.
    pub(crate) fn readings(&self, copy: usize) -> &[Reading] {
        self.worlds.borrow_dependent()[copy].world.readings()
    }

    /// Whether every copy has something to show.
    pub fn have_begun(&self) -> bool {
        self.worlds.borrow_dependent().iter().all(|episode| episode.position.phase != Phase::NotBegun)
    }

    /// The name of each copy's true state.
    pub fn states(&mut self) -> Vec<String> {
        self.worlds.with_dependent_mut(|_, episodes| episodes.iter_mut().map(|copy| copy.world.state().name).collect())
    }

    /// For each copy, what it sees and its true state, with the task's picture.
    pub fn scenes(&mut self) -> Vec<String> {
        self.worlds.with_dependent_mut(|model, episodes| {
            let scene = |Episode { world, .. }: &mut Episode<'_>| {
                let (seen, state) = (model.interface.describe_own(world.readings()), world.state());
                format!("sees {seen}\n{}", scene::state(&state, model))
            };
            episodes.iter_mut().map(scene).collect()
        })
    }

    /// The width of a copy's picture, and the red, green and blue of each pixel. An error says why there is none.
    pub fn pixels(&mut self, copy: usize) -> Result<(usize, Vec<u8>), String> {
        self.worlds
            .with_dependent_mut(|model, episodes| raster::pixels(&scene::svg(&episodes[copy].world.state(), model)?))
    }

    pub fn save(&mut self) -> String {
        let saved = |copy: &mut Episode<'_>| (copy.position.clone(), copy.world.bookmark());
        let copies = self.worlds.with_dependent_mut(|_, episodes| episodes.iter_mut().map(saved).collect());
        serde_json::to_string(&Saved { format: FORMAT, release: RELEASE.to_owned(), copies })
            .expect("every key is text")
    }

    /// Another release may number states differently, so its copies keep their streams but have to be reset.
    pub(super) fn restored(model: &Arc<Model>, text: &str) -> Result<Self, String> {
        let Saved { release, copies: saved, .. } = json::read(text, FORMAT)?;
        let mut copies = Self::of(model, saved.len());
        copies.worlds.with_dependent_mut(|_, episodes| {
            for (copy, (episode, (position, bookmark))) in episodes.iter_mut().zip(saved).enumerate() {
                episode.position = position;
                if release == RELEASE && episode.position.phase != Phase::NotBegun {
                    episode.world.resume(&bookmark).ok_or("its episode does not fit its task")?;
                    copies.observations.note(copy, episode.world.readings());
                } else {
                    episode.position.phase = Phase::NotBegun;
                }
            }
            Ok::<_, String>(())
        })?;
        Ok(copies)
    }
}
