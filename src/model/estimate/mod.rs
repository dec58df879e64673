//! Tells from random walks that a task is too large to list, far sooner than listing it would.
//!
//! A task that is given up is sampled, which changes its results. So each test is a lower bound on what listing would
//! take, either certain or wrong with a negligible chance, and a task near a limit is left for listing to decide.
//!
//! - The states that the walks have met, and the branches along one path through a step, are certain.
//! - `unseen` bounds the states that they have missed.
//! - The work is estimated as in Knuth (1975), "Estimating the efficiency of backtrack programs", by the product of the
//!   branches along one random path. That is unbiased. We cap each state's share, so that Chernoff's bound applies.

mod census;
mod path;
#[cfg(test)]
mod tests;
mod unseen;

use std::ops::ControlFlow::{self, Break, Continue};

use super::TooLarge;
use super::cost::{Costs, ITERATION};
use super::guarded::read_guards;
use super::listing_limits::ListingLimits;
use super::machine::Machine;
use crate::compile::Program;
use crate::interface::{Action, Allowed, Values};
use crate::random::{Purpose, Stream};
use crate::rows::Packer;
use census::{Census, HashCount, Novelty};
use path::RandomPath;
use unseen::Sightings;

#[derive(Clone, Copy)]
struct Walk {
    most_steps: u32,
    /// For all the walks of this kind. Listing may take ten or twenty times as much.
    most_work: u64,
    /// The chance of repeating an action, after a miss and after a new state. It carries the walk far from the start.
    persistence: [f64; 2],
    /// A miss is a try that finds no state new to the walk. So many end it, but each new state forgives some.
    most_misses: u32,
    forgiven_misses: u32,
}

const SHORT_WALK: Walk =
    Walk { most_steps: 128, most_work: 200_000_000, persistence: [0.0, 0.75], most_misses: 32, forgiven_misses: 32 };
const LONG_WALK: Walk = Walk {
    most_steps: u32::MAX,
    most_work: 400_000_000,
    persistence: [0.9, 0.99],
    most_misses: 1000,
    forgiven_misses: 2,
};

/// No state adds more than this share of the limit to the estimate of work, which must pass the limit by the margin.
/// For a task within the limit, that has a chance of at most exp(-256 (1.4 ln 1.4 - 0.4)), about 1e-8.
const LARGEST_SHARE: f64 = 1.0 / 256.0;
const WORK_MARGIN: f64 = 1.4;

/// Breaks off with the reason not to list, or with `None` at a fault, which listing is better at reporting.
type Verdict<T = ()> = ControlFlow<Option<TooLarge>, T>;

/// `None` where the task may be within the limits.
pub(super) fn plainly_too_large(program: &Program, limits: ListingLimits) -> Option<TooLarge> {
    let mut walker = Walker::new(program, limits);
    walker.short_walks().break_value().or_else(|| walker.long_walk().break_value()).flatten()
}

struct Walker<'p> {
    program: &'p Program,
    limits: ListingLimits,
    /// More states than this that are not terminal would pass one of the limits, and this is the one.
    most_states: (usize, TooLarge),
    machine: Machine<'p>,
    stream: Stream,
    costs: Costs,
    work: u64,

    packer: Packer,
    packed: Vec<u64>,
    /// Of listing the states met so far.
    estimated_work: f64,
}

impl<'p> Walker<'p> {
    fn new(program: &'p Program, limits: ListingLimits) -> Self {
        let (costs, actions) = (Costs::of(program), program.actions.len().max(1));
        let each = (0..program.actions.len()).map(|action| costs.advance(Some(action)));
        let least_work: u64 = if program.interface.has_guards { each.min().unwrap_or(0) } else { each.sum() };
        let by_transitions = (limits.edges / actions).min((limits.work / least_work.max(1)) as usize);
        Self {
            program,
            limits,
            most_states: match limits.states <= by_transitions {
                true => (limits.states, TooLarge::States),
                false => (by_transitions, TooLarge::Transitions),
            },
            machine: Machine::new(program),
            stream: Stream::new(0, Purpose::Search),
            costs,
            work: 0,
            packer: Packer::new(program.slot_bounds()),
            packed: Vec::new(),
            estimated_work: 0.0,
        }
    }

    /// Independent walks from the start. They suit a task that is wide.
    fn short_walks(&mut self) -> Verdict {
        let (most_states, cause) = self.most_states;
        let mut sightings = Sightings::default();
        while self.work < SHORT_WALK.most_work {
            sightings.begin_walk();
            self.walk(SHORT_WALK, &mut sightings)?;
            if sightings.least_states() > most_states as f64 {
                return Break(Some(cause));
            }
            let Some(likely) = sightings.likely_states() else { continue };
            let likely_work = self.estimated_work * likely / sightings.count().max(1) as f64;
            if likely < most_states as f64 / 4.0 && likely_work < self.limits.work as f64 {
                break;
            }
        }
        Continue(())
    }

    /// It suits a task that is deep, as a counter is. There is no need where the variables' types allow few states.
    fn long_walk(&mut self) -> Verdict {
        let size = |values: &Values| values.bounds().1 as f64 + 1.0;
        let possible: f64 = self.program.slots.iter().map(|slot| size(&slot.values)).product();
        let (most_states, _) = self.most_states;
        if possible <= most_states as f64 {
            return Continue(());
        }
        (self.work, self.estimated_work) = (0, 0.0);
        self.walk(LONG_WALK, &mut HashCount::new(most_states))
    }

    /// A step that would end the episode is taken back.
    fn walk(&mut self, kind: Walk, census: &mut impl Census) -> Verdict {
        let Walk { most_steps, most_work, persistence, most_misses, forgiven_misses } = kind;
        let most_steps = self.program.interface.horizon.map_or(most_steps, |horizon| most_steps.min(horizon - 1));
        let actions = self.program.actions.len();
        self.advance(None)?;
        if self.machine.ended {
            return Continue(());
        }
        let mut novelty = self.meet(census)?;
        let (mut steps, mut misses, mut repeated, mut before) = (0, 0u32, None, Vec::new());
        let (mut mask, interface) = (Vec::new(), &self.program.interface);
        let guarding: u64 = self.costs.sensors[interface.mask_sensors()].iter().sum();
        while steps < most_steps && misses < most_misses && self.work < most_work {
            self.machine.state().clone_into(&mut before);
            if read_guards(&mut self.machine, interface, &mut mask).is_err() || Allowed(&mask).is_none() {
                return Break(None);
            }
            let allowed = Allowed(&mask);
            self.work += guarding + ITERATION * std::mem::take(&mut self.machine.iterations);
            repeated = repeated.filter(|action| allowed.has(*action));
            let action = repeated.unwrap_or_else(|| allowed.draw(actions, &mut self.stream));
            let work = self.advance(Some(action))?;
            if novelty == Novelty::NewToAll {
                // Only an action drawn at random stands for all of them.
                let choices = if allowed.is_guarded() { allowed.listed().count() } else { actions };
                self.add_work(if repeated.is_some() { work } else { work * choices as f64 })?;
            }
            novelty = if self.machine.ended {
                self.machine.state().copy_from_slice(&before);
                Novelty::Known
            } else {
                steps += 1;
                self.meet(census)?
            };
            let is_new = novelty != Novelty::Known;
            misses = if is_new { misses.saturating_sub(forgiven_misses) } else { misses + 1 };
            repeated = self.stream.coin(persistence[usize::from(is_new)]).then_some(action);
        }
        Continue(())
    }

    /// Records the machine's state, which is not terminal.
    fn meet(&mut self, census: &mut impl Census) -> Verdict<Novelty> {
        self.packer.pack(self.machine.state(), &mut self.packed);
        let (novelty, (most_states, cause)) = (census.add(&self.packed), self.most_states);
        if census.count() > most_states { Break(Some(cause)) } else { Continue(novelty) }
    }

    /// Gives the work that listing this step would take, if all its paths were like the one taken.
    fn advance(&mut self, action: Option<Action>) -> Verdict<f64> {
        let mut path = RandomPath::new(&mut self.stream);
        if self.machine.advance(action, &mut path).is_err() {
            return Break(None);
        }
        let work = self.costs.advance(action) + ITERATION * std::mem::take(&mut self.machine.iterations);
        self.work += work;
        // Listing gives up when it comes to such a path.
        if path.paths > self.limits.edges {
            return Break(Some(TooLarge::Transitions));
        }
        Continue(path.paths as f64 * work as f64)
    }

    fn add_work(&mut self, work: f64) -> Verdict {
        let limit = self.limits.work as f64;
        self.estimated_work += work.min(LARGEST_SHARE * limit);
        if self.estimated_work > WORK_MARGIN * limit { Break(Some(TooLarge::Transitions)) } else { Continue(()) }
    }
}
