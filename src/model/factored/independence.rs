//! Finds the variables that an agent always knows, and parts the rest into factors that stay independent.
//!
//! A variable is known if the actions settle it, or they and some draws whose results the sensors show.
//! Two variables are in one factor if some step makes a variable, a reading, the ending or a visible reward depend on both,
//! or on one draw that both depend on. Then a belief is exactly the product of one distribution for each factor.

use petgraph::unionfind::UnionFind;

use super::residual::{Abstract, ENDED, Evaluator, REWARD, Term};
use crate::compile::op::Code;
use crate::compile::register::Register;
use crate::interface::{Action, Reading};
use crate::model::Simulator;
use crate::model::backtracker::Backtracker;
use crate::rows::{RowSet, Rows};

/// About a second.
const MOST_WORK: usize = 100_000_000;
/// Of pairs of known values and an action.
const MOST_STEPS: usize = 200_000;
/// Of the instructions of all those steps, which take most of the memory.
const MOST_CODE: usize = 4_000_000;
/// Of the ways that one step can go for the known variables.
const MOST_OUTCOMES: usize = 2000;

/// How a task falls into factors.
pub(super) struct Structure {
    pub known_slots: Vec<usize>,
    /// The values that those take together.
    pub known: RowSet<i64>,
    /// The slots of each factor.
    pub factors: Vec<Vec<usize>>,
    /// The start, and then one for each of `known` and each action. Each has the ways that it can go for the known variables,
    /// and an action that is forbidden has none.
    pub steps: Rows<StepCode>,
}

pub(super) struct StepCode {
    pub probability: f64,
    /// Registers to set before the code runs.
    pub chosen: Vec<(Register, i64)>,
    pub code: Code,
    /// A row of `Structure::known`, unless the step is sure to end the episode.
    pub next: Option<u32>,
    pub shares: Vec<Share>,
    /// The readings that are known.
    pub shown: Vec<(usize, Reading)>,
}

/// One factor's part in a step.
#[derive(Default)]
pub(super) struct Share {
    pub factor: usize,
    /// The places of its draws in the code, in order. With `None`, it makes them all.
    pub draws: Option<Vec<usize>>,
    pub sensors: Vec<usize>,
    pub decides_ending: bool,
    pub decides_reward: bool,
}

impl Structure {
    /// One factor of all the variables.
    pub fn whole(simulator: &Simulator) -> Self {
        let (program, mut known) = (&simulator.program, RowSet::default());
        let step = |action: Option<Action>| {
            let sensors = simulator.sensors.clone();
            let share = Share { sensors, decides_ending: true, decides_reward: true, ..Share::default() };
            let (code, chosen, shown) = (program.routines_of(action).concat(), Vec::new(), Vec::new());
            [StepCode { probability: 1.0, chosen, code, next: Some(0), shares: vec![share], shown }]
        };
        known.intern(&[]);
        let steps = [None].into_iter().chain((0..program.actions.len()).map(Some)).map(step).collect();
        Self { known_slots: Vec::new(), known, factors: vec![simulator.slots.clone()], steps }
    }

    /// Gives nothing if that takes too long, or if a guard or the length of a loop depends on something hidden.
    /// The variables that are `shown` may be left to chance and still be known, but whether they are is not checked here.
    pub fn find(simulator: &Simulator, shown: &[usize]) -> Option<Self> {
        let (slots, known_slots) = (simulator.program.slots.len(), simulator.slots.clone());
        let mut finder =
            Finder { simulator, known_slots, shown, seen: Vec::new(), groups: UnionFind::new(0), work_left: MOST_WORK };
        let (known, mut steps) = loop {
            finder.groups = UnionFind::new(slots + 1);
            let before = (finder.known_slots.len(), finder.seen.len());
            let found = finder.explore();
            if (finder.known_slots.len(), finder.seen.len()) == before {
                break found?;
            }
        };
        // Until here a share names its factor by a slot. The one after the last holds the chance that no variable shares.
        let (mut factors, mut numbers) = (Vec::<Vec<usize>>::new(), vec![None; slots + 1]);
        let mut number = |slot: usize, factors: &mut Vec<Vec<usize>>| {
            *numbers[finder.groups.find(slot)].get_or_insert_with(|| {
                factors.push(Vec::new());
                factors.len() - 1
            })
        };
        for slot in simulator.slots.iter().filter(|slot| finder.known_slots.binary_search(slot).is_err()) {
            let factor = number(*slot, &mut factors);
            factors[factor].push(*slot);
        }
        for StepCode { shares, .. } in steps.iter_mut().flatten() {
            shares.iter_mut().for_each(|share| share.factor = number(share.factor, &mut factors));
            shares.sort_by_key(|share| share.factor);
            shares.dedup_by(|later, kept| kept.absorb(later));
        }
        Some(Self { known_slots: finder.known_slots, known, factors, steps: steps.into_iter().collect() })
    }
}

impl Share {
    fn absorb(&mut self, other: &mut Self) -> bool {
        if self.factor == other.factor {
            let draws = self.draws.get_or_insert_default();
            draws.extend(other.draws.iter().flatten());
            draws.sort_unstable();
            self.sensors.append(&mut other.sensors);
            self.decides_ending |= other.decides_ending;
            self.decides_reward |= other.decides_reward;
        }
        self.factor == other.factor
    }
}

struct Finder<'s> {
    simulator: &'s Simulator,
    /// Those that have been known after every step so far.
    known_slots: Vec<usize>,
    shown: &'s [usize],
    /// The registers of the draws that those of them which are shown depend on.
    seen: Vec<Register>,
    groups: UnionFind<usize>,
    work_left: usize,
}

impl Finder<'_> {
    /// Follows every action from all the known values. It stops short if a variable turns out not to be known.
    fn explore(&mut self) -> Option<(RowSet<i64>, Vec<Vec<StepCode>>)> {
        let (program, mut known) = (&self.simulator.program, RowSet::default());
        let mut steps = vec![self.outcomes(&self.state(&[]), None, &mut known)?];
        let mut code = 0;
        for row in 0.. {
            if row == known.rows().len() {
                break;
            }
            let state = self.state(&known.rows()[row]);
            for action in 0..program.actions.len() {
                let guard = program.interface.mask_sensors().nth(action);
                let is_allowed = guard.map_or(Some(1), |guard| self.sense(&state, None, guard)?.0.known())? != 0;
                steps.push(if is_allowed { self.outcomes(&state, Some(action), &mut known)? } else { Vec::new() });
                code += steps[steps.len() - 1].iter().map(|way| way.code.len()).sum::<usize>();
                (steps.len() <= MOST_STEPS && code <= MOST_CODE).then_some(())?;
            }
        }
        Some((known, steps))
    }

    fn state(&self, known: &[i64]) -> Vec<Option<i64>> {
        let mut state = vec![None; self.simulator.program.slots.len()];
        self.known_slots.iter().zip(known).for_each(|(slot, value)| state[*slot] = Some(*value));
        state
    }

    fn evaluator<'e>(&self, state: &'e [Option<i64>], action: Option<Action>, seen: &'e [Register]) -> Evaluator<'e>
    where
        Self: 'e,
    {
        let program = &self.simulator.program;
        Evaluator::new(
            program,
            state,
            program.last_action_after(action),
            seen,
            self.work_left.saturating_sub(50 + state.len()),
        )
    }

    /// A reading, and the variables that it depends on.
    fn sense(
        &mut self,
        state: &[Option<i64>],
        action: Option<Action>,
        sensor: usize,
    ) -> Option<(Abstract, Vec<usize>)> {
        let (sensor, mut evaluator) = (&self.simulator.program.sensors[sensor], self.evaluator(state, action, &[]));
        evaluator.run(&sensor.code)?;
        self.work_left = evaluator.work_left.checked_sub(1)?;
        let (reading, mut links) = (evaluator.get(sensor.reading), Links::new(&evaluator, state.len()));
        links.tie(None, reading.terms());
        Some((reading, (0..state.len()).filter(|slot| links.is_reached[*slot]).collect()))
    }

    fn outcomes(
        &mut self,
        state: &[Option<i64>],
        action: Option<Action>,
        known: &mut RowSet<i64>,
    ) -> Option<Vec<StepCode>> {
        let (mut outcomes, mut backtracker) = (Vec::new(), Backtracker::default());
        backtracker.begin();
        for _ in 0..MOST_OUTCOMES {
            outcomes.extend(self.outcome(state, action, &mut backtracker, known)?);
            if !backtracker.backtrack() {
                return Some(outcomes);
            }
        }
        None
    }

    /// A known variable has come to depend on something. It stays known if that is only draws, and it is shown.
    fn reconsider(&mut self, slot: usize, evaluator: &Evaluator<'_>, terms: &[Term]) {
        let (slots, before) = (self.simulator.program.slots.len(), self.seen.len());
        let mut links = Links::new(evaluator, slots);
        links.tie(None, terms);
        if self.shown.contains(&slot) && !links.is_reached[..slots].contains(&true) {
            let drawn = evaluator.draws.iter().filter(|(_, term)| links.is_reached[*term]);
            let registers = Vec::from_iter(drawn.filter_map(|(at, _)| evaluator.residual[*at].output()));
            self.seen.extend(registers.into_iter().filter(|register| !evaluator.seen.contains(register)));
        }
        if self.seen.len() == before {
            self.known_slots.retain(|own| *own != slot);
        }
    }

    /// The one that the backtracker stands at. The inner `None` is for one that is sure to meet a fault.
    fn outcome(
        &mut self,
        state: &[Option<i64>],
        action: Option<Action>,
        backtracker: &mut Backtracker,
        known: &mut RowSet<i64>,
    ) -> Option<Option<StepCode>> {
        let (simulator, slots, seen) = (self.simulator, state.len(), self.seen.clone());
        let (program, mut evaluator) = (&simulator.program, self.evaluator(state, action, &seen));
        std::mem::swap(backtracker, &mut evaluator.backtracker);
        program.routines_of(action).into_iter().try_for_each(|code| evaluator.run(code))?;
        std::mem::swap(backtracker, &mut evaluator.backtracker);
        self.work_left = evaluator.work_left.checked_sub(1)?;
        if evaluator.has_faulted() {
            return Some(None);
        }
        let value = |slot: usize| evaluator.get((program.state.start + slot) as Register);
        let (ended, reward) = (evaluator.get(ENDED), evaluator.get(REWARD));
        let goes_on = ended.known().is_none_or(|ended| ended == 0);
        let unsettled =
            Vec::from_iter(self.known_slots.iter().copied().filter(|slot| goes_on && value(*slot).known().is_none()));
        unsettled.iter().for_each(|slot| self.reconsider(*slot, &evaluator, value(*slot).terms()));
        unsettled.is_empty().then_some(())?;

        // Each result gives a share, which names its factor by one of the terms that it is tied to.
        let (mut links, mut results) = (Links::new(&evaluator, slots), Vec::new());
        for &slot in simulator.slots.iter().filter(|slot| goes_on && self.known_slots.binary_search(slot).is_err()) {
            if action.is_none() || value(slot).terms() != [slot] {
                results.push((links.tie(Some(slot), value(slot).terms()), Share::default()));
            }
        }
        results.push((links.tie(None, ended.terms()), Share { decides_ending: true, ..Share::default() }));
        let is_visible = goes_on && program.interface.sees_rewards();
        for terms in reward.terms().chunks(if is_visible { usize::MAX } else { 1 }) {
            results.push((links.tie(None, terms), Share { decides_reward: true, ..Share::default() }));
        }
        let drawn = evaluator.draws.iter().filter(|(_, term)| links.is_reached[*term]);
        results.extend(drawn.map(|&(at, term)| (Some(term), Share { draws: Some(vec![at]), ..Share::default() })));

        let mut slot_of = vec![None; links.is_reached.len()];
        for slot in (0..slots).filter(|slot| links.is_reached[*slot]) {
            self.groups.union(*slot_of[links.sets.find(slot)].get_or_insert(slot), slot);
        }
        evaluator.draws.iter().for_each(|(_, term)| _ = slot_of[links.sets.find(*term)].get_or_insert(slots));
        let placed = |(term, share): (Option<Term>, Share)| {
            let draws = share.draws.or(Some(Vec::new()));
            Some(Share { factor: slot_of[links.sets.find(term?)]?, draws, ..share })
        };
        let mut shares = Vec::from_iter(results.into_iter().filter_map(placed));

        let values = Vec::from_iter(self.known_slots.iter().filter_map(|slot| value(*slot).known()));
        let (code, after, mut shown) = (std::mem::take(&mut evaluator.residual), self.state(&values), Vec::new());
        for &sensor in
            simulator.sensors.iter().filter(|sensor| goes_on && **sensor < program.interface.own_sensors().len())
        {
            let (reading, reads) = self.sense(&after, action, sensor)?;
            shown.extend(reading.known().map(|reading| (sensor, reading)));
            reads.iter().for_each(|slot| _ = self.groups.union(reads[0], *slot));
            let share = |&factor| Share { factor, draws: Some(Vec::new()), sensors: vec![sensor], ..Share::default() };
            shares.extend(reads.first().map(share));
        }
        let (probability, chosen) = (backtracker.probability, evaluator.chosen);
        Some(Some(StepCode { probability, chosen, code, next: goes_on.then(|| known.intern(&values)), shares, shown }))
    }
}

/// Ties terms to all that they are made from.
struct Links<'e> {
    parents: &'e [Vec<Term>],
    slots: usize,
    sets: UnionFind<Term>,
    is_reached: Vec<bool>,
}

impl<'e> Links<'e> {
    fn new(evaluator: &'e Evaluator<'_>, slots: usize) -> Self {
        let terms = slots + evaluator.parents.len();
        Self { parents: &evaluator.parents, slots, sets: UnionFind::new(terms), is_reached: vec![false; terms] }
    }

    /// Gives one of the terms, if there are any.
    fn tie(&mut self, slot: Option<usize>, terms: &[Term]) -> Option<Term> {
        let mut pending = Vec::from_iter(terms.iter().copied().chain(slot));
        let first = *pending.first()?;
        while let Some(term) = pending.pop() {
            self.sets.union(first, term);
            if !std::mem::replace(&mut self.is_reached[term], true) {
                pending.extend(term.checked_sub(self.slots).iter().flat_map(|made| &self.parents[*made]));
            }
        }
        Some(first)
    }
}
