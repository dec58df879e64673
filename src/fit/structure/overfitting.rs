//! Fits a model with more states than it needs, and then merges those that proved alike.
//!
//! In a noisy world no single split pays, since a state is only of use once its neighbours are told apart too.
//! Baum-Welch with states to spare finds many distinctions at once, and is seldom trapped.

use libm::{exp, log};

use super::search::{Fit, Search};
use crate::fit::dense::Dense;
use crate::fit::{ALWAYS, Counts, END, Edge, Experience, Prior};
use crate::random::Stream;

/// Each state should have about this many tries of each action.
const TRIES: usize = 25;

/// The updates that parting the copies of a state takes, those that usually suffice, and the most that are of use.
const FEWEST_UPDATES: u64 = 80;
const UPDATES: u64 = 250;
const MOST_UPDATES: u64 = 700;

/// The chance of starting from random states, which seldom pays unless the model has at most `FEW` so far.
const AFRESH: f64 = 0.3;
const FEW: usize = 8;

/// How many models are tried where the number of states is given.
const STARTS: usize = 6;

/// The updates after a round of merging.
const SETTLING: usize = 12;

impl<'a> Search<'a> {
    /// Says whether the score rose, or gives `None` if too little work is allowed. It makes do with fewer states than
    /// it would like only if it `must`.
    pub(super) fn overfit(&mut self, fit: &mut Fit, must: bool) -> Option<bool> {
        let (experience, now) = (self.experience, fit.counts.states());
        let left = self.allowance.saturating_sub(self.work);
        let updates = |states| 2 * left / 3 / (Dense::batch(experience, states) as u64 * Dense::work_of_step(states));
        let most = self.most_states.min(4 + experience.steps.len() / (TRIES * experience.actions));
        let counts = (now > FEW || !self.stream.coin(AFRESH)).then_some(&fit.counts);
        let wanted = most.min(2 * now + self.stream.below(12));
        let states = (1..=wanted).take_while(|states| updates(*states) >= FEWEST_UPDATES).last()?;
        if states <= now || states < wanted && !must {
            return None;
        }
        let mut dense = self.spread(counts, &fit.prior, states);
        dense.train((updates(states) / 2).clamp(updates(states).min(UPDATES), MOST_UPDATES) as usize, 1.0, self.stream);
        let penalty = exp(2.0 * self.stream.unit() - 1.0);
        while let Some(counts) = merged(&mut dense, experience, Goal::Worth(penalty), self.stream) {
            dense = dense.with(&counts);
            dense.train(SETTLING, 0.3, self.stream);
        }
        self.work += dense.work;
        self.allowance = self.allowance.max(self.work + dense.work / 2);
        let mut alternative = self.refine(dense.counts(), 2, f64::NEG_INFINITY);
        self.merge_all(&mut alternative);
        Some(self.keep_better(fit, alternative))
    }

    /// The best model of exactly so many states: this one merged or split, or one of several from random starts.
    pub fn resized(&mut self, fit: &Fit, states: usize, stop: &mut dyn FnMut() -> bool) -> Option<Fit> {
        let mut best: Option<Fit> = None;
        for start in 0..STARTS {
            let counts = (start < 2).then_some(&fit.counts);
            let room = if start % 2 == 0 { states } else { states + states.min(32) };
            let mut dense = self.spread(counts, &fit.prior, room.max(counts.map_or(0, Counts::states)));
            dense.train(MOST_UPDATES as usize, 1.0, self.stream);
            while let Some(counts) = merged(&mut dense, self.experience, Goal::States(states), self.stream) {
                dense = dense.with(&counts);
                dense.train(FEWEST_UPDATES as usize, 0.3, self.stream);
            }
            let found = self.settled(dense.counts());
            best = best.filter(|best| best.score >= found.score).or(Some(found));
            if stop() {
                return None;
            }
        }
        best
    }

    /// A model of so many states, which are copies of those counted if there are any, and otherwise drawn at random.
    fn spread(&mut self, counts: Option<&Counts>, prior: &Prior, states: usize) -> Dense<'a> {
        let experience = self.experience;
        let single = || Counts::of_path(experience, &vec![0; experience.steps.len()], 1);
        let is_afresh = counts.is_none();
        let mut counts = copied(counts.cloned().unwrap_or_else(single), states, is_afresh, self.stream);
        if is_afresh {
            favour_percepts(&mut counts, experience, self.stream);
        }
        Dense::new(&counts, channels(prior, experience, is_afresh, self.stream), experience)
    }
}

/// Those of the prior as a rule. A sensor that has told nothing so far gets another chance, by state or by action.
fn channels(prior: &Prior, experience: &Experience, is_afresh: bool, stream: &mut Stream) -> Vec<(usize, usize)> {
    let mut channels = Vec::new();
    for sensor in 0..experience.alphabets.len() {
        let heeded = prior.heeded_channels().find(|(own, _)| *own == sensor);
        let by_action = match heeded {
            Some((_, condition)) if !is_afresh || stream.coin(0.5) => condition != ALWAYS,
            _ => experience.conditions > 1 && stream.coin(0.7),
        };
        channels.extend(if by_action { 1..experience.conditions } else { 0..1 }.map(|condition| (sensor, condition)));
    }
    channels
}

/// Copies states, the most visited first, until there are so many. Copies differ at random.
fn copied(counts: Counts, states: usize, is_afresh: bool, stream: &mut Stream) -> Counts {
    let (arrivals, mut copies) = (counts.arrivals(), vec![Vec::new(); counts.states()]);
    let mut claims: Vec<f64> = arrivals.iter().map(|arrivals| arrivals.sqrt() * (0.5 + stream.unit())).collect();
    let mut parents: Vec<usize> = (0..counts.states()).collect();
    while parents.len() < states {
        let parent = (0..claims.len()).max_by(|a, b| claims[*a].total_cmp(&claims[*b])).unwrap_or(0);
        claims[parent] /= 4.0;
        parents.push(parent);
    }
    (0..).zip(&parents).for_each(|(copy, parent): (u32, _)| copies[*parent].push(copy));
    // Where the first copy leads to first copies, and so on, they can carry a fact that seldom changes.
    let stickiness = if stream.coin(0.5) { 0.0 } else { 10.0 };
    let mut copied = counts.clone();
    copied.shown = parents.iter().map(|parent| counts.shown[*parent].clone()).collect();
    copied.rows.clear();
    let sources = parents.iter().enumerate().flat_map(|source| (0..counts.actions).map(move |action| (source, action)));
    let rows =
        sources.map(|((copy, &parent), action)| (Some((copy, parent)), counts.row(parent as u32, action as u32)));
    for (source, edges) in [(None, &counts.rows[0][..])].into_iter().chain(rows) {
        let rank = source.and_then(|(copy, parent)| copies[parent].iter().position(|own| *own as usize == copy));
        let (share, mut row) = (source.map_or(1.0, |(_, parent)| 1.0 / copies[parent].len() as f64), Vec::new());
        for edge in edges {
            let targets = copies.get(edge.next as usize).map_or(&[END][..], Vec::as_slice);
            let boost =
                |place| if rank == Some(place) { stickiness * (targets.len() as f64 / 4.0).max(1.0) } else { 0.0 };
            let odds: Vec<f64> = (0..targets.len()).map(|place| exp(stream.normal()) + boost(place)).collect();
            let weight = edge.weight * share * exp(0.4 * stream.normal()) / odds.iter().sum::<f64>();
            row.extend(targets.iter().zip(odds).map(|(&next, odds)| Edge { next, weight: weight * odds, ..*edge }));
        }
        copied.rows.push(row);
    }
    for (shown, parent) in copied.shown.iter_mut().zip(parents) {
        let (share, spread) = (1.0 / copies[parent].len() as f64, if is_afresh { 0.5 } else { 0.3 });
        shown.iter_mut().for_each(|times| *times *= share * exp(spread * stream.normal()));
    }
    copied
}

/// Has each state show the percept of a random step more than it did.
fn favour_percepts(counts: &mut Counts, experience: &Experience, stream: &mut Stream) {
    let weight = experience.steps.len() as f64 / counts.states() as f64;
    for state in 0..counts.states() as u32 {
        let sight = experience.steps[stream.below(experience.steps.len())].sight as usize;
        let (percept, _) = experience.sights[sight.min(experience.sights.len() - 1)];
        counts.show(state, experience.shown(percept), ALWAYS, weight);
    }
}

/// When to stop merging.
#[derive(Clone, Copy)]
enum Goal {
    /// Where a state is worth so many times what its parameters cost.
    Worth(f64),
    States(usize),
}

/// Merges pairs of states that lose little by it, each state at most once. `None` if there are none.
fn merged(dense: &mut Dense<'_>, experience: &Experience, goal: Goal, stream: &mut Stream) -> Option<Counts> {
    let (counts, mut losses) = (dense.counts(), dense.merging_losses(stream));
    let cost = |state: u32| {
        let rows = (0..experience.actions as u32).map(|action| counts.row(state, action));
        let moves = rows.flatten().map(|edge| edge.weight);
        let shown = (0..experience.symbols.len() as u32).map(|symbol| counts.times_shown(state as usize, symbol));
        moves.chain(shown).map(|times| times.min(1.0) + 0.25 * log(1.0 + times)).sum::<f64>()
    };
    let costs: Vec<f64> = (0..dense.states as u32).map(cost).collect();
    let (mut numbers, mut is_used): (Vec<u32>, _) = ((0..dense.states as u32).collect(), vec![false; dense.states]);
    losses.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut merges = 0;
    for (loss, one, other) in losses {
        let pair = [one as usize, other as usize];
        let is_wanted = match goal {
            Goal::Worth(penalty) => loss < penalty * costs[pair[0]].min(costs[pair[1]]),
            Goal::States(states) => merges < dense.states.saturating_sub(states).div_ceil(2),
        };
        if is_wanted && !pair.iter().any(|state| is_used[*state]) {
            pair.iter().for_each(|state| is_used[*state] = true);
            (numbers[pair[0]], merges) = (other, merges + 1);
        }
    }
    let kept: Vec<u32> =
        (0..).zip(&numbers).filter(|(state, number)| state == *number).map(|(state, _)| state).collect();
    let numbers: Vec<_> = numbers.iter().map(|number| kept.binary_search(number).ok().map(|at| at as u32)).collect();
    (merges > 0).then(|| counts.renumbered(&numbers))
}
