//! The loop in which an actor meets a world, for training and for evaluation alike.

use super::cut_off::{implicit_cut_off, most_steps, too_long};
use crate::agents::Actor;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::interface::{Action, Ending, Observation, Observer};
use crate::model::{Model, Step, World};
use crate::plan::EpisodeLength;
use crate::random::Stream;

/// Under `limit n overt steps`, an episode may take this many times `n + 10` perceptual steps.
const PERCEPTUAL_ALLOWANCE: u64 = 20;

/// Steps and episodes: how many there have been, or at how many to stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Count {
    pub steps: u64,
    pub episodes: u64,
}

impl Count {
    pub const ENDLESS: Self = Self { steps: u64::MAX, episodes: u64::MAX };

    pub fn min(self, other: Self) -> Self {
        Self { steps: self.steps.min(other.steps), episodes: self.episodes.min(other.episodes) }
    }

    pub fn reaches(self, stop: Self) -> bool {
        self.steps >= stop.steps || self.episodes >= stop.episodes
    }
}

/// When an episode ends by the count of its steps.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The steps, overt steps and perceptual steps at which it is cut off.
    cut_offs: [u64; 3],
    /// The steps after which it truly ends.
    horizon: u64,
}

impl Limits {
    pub fn of(model: &Model) -> Self {
        let cut_offs = match model.limit {
            Some(limit) if limit.overt => {
                [u64::MAX, limit.steps, (limit.steps + 10).saturating_mul(PERCEPTUAL_ALLOWANCE)]
            }
            Some(limit) => [limit.steps, u64::MAX, u64::MAX],
            None => [implicit_cut_off(model).unwrap_or(u64::MAX), u64::MAX, u64::MAX],
        };
        Self { cut_offs, horizon: model.interface.horizon.map_or(u64::MAX, u64::from) }
    }

    /// The same for the planner, which ignores the cut-off of a task with no limit.
    pub(super) fn length<'a>(model: &Model, perceptual: &'a [bool]) -> EpisodeLength<'a> {
        let Self { cut_offs, horizon } = Self::of(model);
        let [all, overt, looks] = if model.limit.is_some() { cut_offs } else { [u64::MAX; 3] };
        let counts_looks = perceptual.contains(&true);
        let [all, overt, looks] = if counts_looks { [all, overt, looks] } else { [all.min(overt), u64::MAX, u64::MAX] };
        let [steps, overt_steps, perceptual_steps] =
            [all.min(horizon), overt, looks].map(|most| (most < u64::MAX).then_some(most));
        EpisodeLength { steps, overt_steps, perceptual_steps, perceptual }
    }

    /// The fewest steps in which an episode that goes on could reach a limit.
    #[inline(always)]
    fn room(&self, steps: u64, perceptual_steps: u64) -> u64 {
        let [all, overt, perceptual] = self.cut_offs;
        (all.min(self.horizon) - steps)
            .min(overt - (steps - perceptual_steps))
            .min(perceptual - perceptual_steps)
            .max(1)
    }

    /// The most steps that an episode can take, if anything bounds them.
    pub fn longest(&self) -> Option<u64> {
        let [all, overt, perceptual] = self.cut_offs;
        Some(all.min(self.horizon).min(overt.saturating_add(perceptual))).filter(|steps| *steps < u64::MAX)
    }

    /// As `ending`, in a world that may cut episodes off itself.
    #[inline(always)]
    pub fn ending_in(&self, world: &impl World, terminal: bool, steps: u64, perceptual_steps: u64) -> Ending {
        match terminal && world.is_cut_off() && steps < self.horizon {
            true => Ending::Truncated,
            false => self.ending(terminal, steps, perceptual_steps),
        }
    }

    #[inline(always)]
    pub fn ending(&self, terminal: bool, steps: u64, perceptual_steps: u64) -> Ending {
        let taken = [steps, steps - perceptual_steps, perceptual_steps];
        match terminal || steps >= self.horizon {
            true => Ending::Terminal,
            false if taken.iter().zip(self.cut_offs).any(|(taken, limit)| *taken >= limit) => Ending::Truncated,
            false => Ending::Continues,
        }
    }
}

/// Watches the episodes go by.
pub(super) trait Recorder {
    /// An action is about to be taken on this observation.
    fn chose(&mut self, _: &mut Observation<'_>, _: Action) {}

    fn paid(&mut self, _reward: f64) {}

    fn ended(&mut self, _: EpisodeEnd) {}

    /// Swaps the episode under way with the one that it has put aside for a copy of the world.
    fn swap_episode(&mut self, _copy: usize) {}
}

#[derive(Clone, Copy)]
pub(super) struct EpisodeEnd {
    pub ending: Ending,
    /// Whether it took all the steps that its limit, its horizon or its discount allows.
    pub ran_out: bool,
    /// `None` where the task does not say what success is.
    pub succeeded: Option<bool>,
}

impl<A: Recorder, B: Recorder> Recorder for (&mut A, &mut B) {
    fn chose(&mut self, observation: &mut Observation<'_>, action: Action) {
        self.0.chose(observation, action);
        self.1.chose(observation, action);
    }

    fn paid(&mut self, reward: f64) {
        self.0.paid(reward);
        self.1.paid(reward);
    }

    fn ended(&mut self, end: EpisodeEnd) {
        self.0.ended(end);
        self.1.ended(end);
    }

    fn swap_episode(&mut self, copy: usize) {
        self.0.swap_episode(copy);
        self.1.swap_episode(copy);
    }
}

/// It can stop in mid-episode, and go on later as if it had not.
pub(super) struct Episodes<W> {
    world: W,
    world_stream: Stream,
    actor_stream: Stream,
    perceptual: Vec<bool>,
    limits: Limits,
    /// Where the only cut-off is too far away to wait for: the error for an episode that takes `most_steps`.
    too_long: Option<Diagnostic>,
    pub done: Count,
    pub perceptual_steps: u64,
    under_way: Option<UnderWay>,
}

#[derive(Clone, Copy, Default)]
struct UnderWay {
    action: Action,
    steps: u64,
    perceptual_steps: u64,
}

impl<W: World> Episodes<W> {
    pub fn new(world: W, model: &Model, [world_stream, actor_stream]: [Stream; 2]) -> Self {
        let perceptual = model.interface.perceptual();
        let (mut limits, too_long) = (Limits::of(model), too_long(model, &model.outline.name.span));
        if too_long.is_some() {
            limits.cut_offs[0] = most_steps(model);
        }
        Self {
            world,
            world_stream,
            actor_stream,
            perceptual,
            limits,
            too_long,
            done: Count::default(),
            perceptual_steps: 0,
            under_way: None,
        }
    }

    #[inline(never)]
    pub fn run(
        &mut self,
        actor: &mut (impl Actor + ?Sized),
        observer: &mut Observer,
        recorder: &mut impl Recorder,
        stop: Count,
    ) -> Fallible<()> {
        while !self.done.reaches(stop) {
            let episode = match self.under_way.take() {
                Some(episode) => episode,
                None if !self.reset(recorder)? => continue,
                None => {
                    let mut observation = self.world.observation(observer);
                    let action = actor.begin(&mut observation, &mut self.actor_stream)?;
                    recorder.chose(&mut observation, action);
                    UnderWay { action, ..UnderWay::default() }
                }
            };
            self.play(episode, actor, observer, recorder, stop.steps)?;
        }
        Ok(())
    }

    pub fn is_under_way(&self) -> bool {
        self.under_way.is_some()
    }

    pub fn observation<'a>(&'a mut self, observer: &'a mut Observer) -> Observation<'a> {
        self.world.observation(observer)
    }

    /// For a caller that chooses the actions itself. It says whether the episode goes on.
    pub fn begin(&mut self, recorder: &mut impl Recorder) -> Fallible<bool> {
        self.under_way = self.reset(recorder)?.then(UnderWay::default);
        Ok(self.is_under_way())
    }

    /// One step of an episode that `begin` began.
    pub fn take(
        &mut self,
        action: Action,
        observer: &mut Observer,
        recorder: &mut impl Recorder,
    ) -> Fallible<(f64, Ending)> {
        let mut episode = self.under_way.take().expect("it has begun");
        recorder.chose(&mut self.world.observation(observer), action);
        let Step { reward, terminal } = self.world.step(action, &mut self.world_stream)?;
        recorder.paid(reward);
        let ending = self.count(&mut episode, [1, self.perceptual[action].into()], terminal);
        match ending {
            Ending::Continues => self.under_way = Some(episode),
            _ => self.finish(ending, self.has_run_out(episode), recorder)?,
        }
        Ok((reward, ending))
    }

    #[inline(always)]
    fn reset(&mut self, recorder: &mut impl Recorder) -> Fallible<bool> {
        let is_over = self.world.reset(&mut self.world_stream)?.terminal;
        if is_over {
            // It counts as a step, or a budget of steps might never be spent.
            self.done.steps += 1;
            self.finish(Ending::Terminal, false, recorder)?;
        }
        Ok(!is_over)
    }

    /// Counts some steps, and those of them that were perceptual.
    #[inline(always)]
    fn count(&mut self, episode: &mut UnderWay, [steps, perceptual]: [u64; 2], terminal: bool) -> Ending {
        (self.done.steps, self.perceptual_steps) = (self.done.steps + steps, self.perceptual_steps + perceptual);
        (episode.steps, episode.perceptual_steps) = (episode.steps + steps, episode.perceptual_steps + perceptual);
        self.limits.ending_in(&self.world, terminal, episode.steps, episode.perceptual_steps)
    }

    #[inline(always)]
    fn has_run_out(&self, episode: UnderWay) -> bool {
        self.world.is_cut_off()
            || self.limits.ending(false, episode.steps, episode.perceptual_steps) != Ending::Continues
    }

    /// Plays to the end of the episode, or of the budget.
    #[inline(always)]
    fn play(
        &mut self,
        mut episode: UnderWay,
        actor: &mut (impl Actor + ?Sized),
        observer: &mut Observer,
        recorder: &mut impl Recorder,
        stop: u64,
    ) -> Fallible<()> {
        while self.done.steps < stop {
            // Before the last of these steps only an ending can interrupt, so nothing else is looked for.
            let span = self.limits.room(episode.steps, episode.perceptual_steps).min(stop - self.done.steps);
            let (mut left, mut perceptual, mut action) = (span, 0, episode.action);
            let Step { reward, terminal } = loop {
                let step = self.world.step(action, &mut self.world_stream)?;
                recorder.paid(step.reward);
                (left, perceptual) = (left - 1, perceptual + u64::from(self.perceptual[action]));
                if step.terminal || left == 0 {
                    break step;
                }
                let mut observation = self.world.observation(observer);
                action = actor.step(step.reward, Ending::Continues, &mut observation, &mut self.actor_stream)?;
                recorder.chose(&mut observation, action);
            };
            let ending = self.count(&mut episode, [span - left, perceptual], terminal);
            let mut observation = self.world.observation(observer);
            episode.action = actor.step(reward, ending, &mut observation, &mut self.actor_stream)?;
            if ending != Ending::Continues {
                return self.finish(ending, self.has_run_out(episode), recorder);
            }
            recorder.chose(&mut observation, episode.action);
        }
        self.under_way = Some(episode);
        Ok(())
    }

    #[inline(always)]
    fn finish(&mut self, ending: Ending, ran_out: bool, recorder: &mut impl Recorder) -> Fallible<()> {
        if let (Some(error), Ending::Truncated) = (&self.too_long, ending)
            && !self.world.is_cut_off()
        {
            return Err(Box::new(error.clone()));
        }
        self.done.episodes += 1;
        let succeeded = self.world.succeeded(&mut self.world_stream)?;
        recorder.ended(EpisodeEnd { ending, ran_out, succeeded });
        Ok(())
    }
}
