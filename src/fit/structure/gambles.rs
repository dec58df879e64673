//! Random changes to a model, for structure that no one context shows and for getting out of local optima.

use super::evidence::weigh;
use super::search::{Fit, Search};
use crate::fit::{Counts, Edge};
use crate::random::Stream;

#[derive(Clone, Copy)]
enum Gamble {
    /// Divides a state by how it is entered and left.
    Bisect,
    /// Pools two clones, and divides them afresh.
    Redeal,
    /// Gives a state a twin that differs at random.
    Twin,
    /// Gives every state one.
    Double,
    /// Forgets most of the evidence, so that edges which died too soon can return.
    Blur,
    Settle,
    /// Removes a state, most likely a rare one.
    Drop,
}

/// Each with its odds, and the rounds of Baum-Welch that it gets before it may be given up.
const GAMBLES: [(Gamble, f64, usize); 7] = [
    (Gamble::Bisect, 6.0, 4),
    (Gamble::Redeal, 4.0, 4),
    (Gamble::Twin, 2.0, 6),
    (Gamble::Double, 1.0, 10),
    (Gamble::Blur, 2.0, 5),
    (Gamble::Settle, 2.0, 4),
    (Gamble::Drop, 2.0, 3),
];

/// With more clones of one look than this, making them all uncertain would cost too much.
const MOST_BLURRED: usize = 32;

impl Search<'_> {
    /// Returns whether it paid. A model that is never surprised is left alone.
    pub(super) fn gamble(&mut self, fit: &mut Fit) -> bool {
        let doubts: Vec<f64> = (0..fit.counts.states() as u32).map(|state| doubt(&fit.counts, state)).collect();
        let total: f64 = doubts.iter().sum();
        if total < 1.0 && doubts.len() > 1 {
            return false;
        }
        let state = self.stream.weighted(doubts.into_iter(), total) as u32;
        let odds = GAMBLES.iter().map(|(_, odds, _)| *odds);
        let (gamble, _, rounds) = GAMBLES[self.stream.weighted(odds.clone(), odds.sum())];
        self.changed(fit, gamble, state).is_some_and(|counts| self.propose(fit, counts, rounds))
    }

    fn changed(&mut self, fit: &Fit, gamble: Gamble, state: u32) -> Option<Counts> {
        let (mut counts, looks) = (fit.counts.clone(), weigh(&fit.counts, self.experience).looks);
        let clones =
            |look: u32| (0..).zip(&looks).filter(move |(_, own)| **own == look).map(|(clone, _): (u32, _)| clone);
        let sticks = self.stream.coin(0.5);
        match gamble {
            Gamble::Bisect | Gamble::Redeal => {
                let pooled = match gamble {
                    Gamble::Redeal => {
                        let others: Vec<u32> = clones(looks[state as usize]).filter(|other| *other != state).collect();
                        *others.get(self.stream.below(others.len()))?
                    }
                    _ => state,
                };
                let mut story = self.story(fit);
                story.path.iter_mut().filter(|here| **here == pooled).for_each(|here| *here = state);
                self.work += 4 * story.work();
                counts = story.bisected(state, sticks, self.stream);
            }
            Gamble::Twin => {
                let twin = counts.states() as u32;
                counts.split(state, |from, _| match from {
                    _ if sticks && from == state => 0.05,
                    _ if sticks && from == twin => 0.95,
                    _ => 0.1 + 0.8 * self.stream.unit(),
                });
                [state, twin].into_iter().for_each(|state| jolt(&mut counts, state, self.stream));
            }
            Gamble::Double | Gamble::Blur if looks.iter().any(|look| clones(*look).count() > MOST_BLURRED) => {
                return None;
            }
            Gamble::Double => {
                counts = self.story(fit).doubled(self.stream);
                (0..counts.states() as u32).for_each(|state| jolt(&mut counts, state, self.stream));
            }
            Gamble::Blur => {
                // About one try is left in each row, and the sensors are doubted still more.
                let one_try = (counts.rows.len() as f64 / self.experience.steps.len() as f64).min(1.0);
                let scale = one_try * (0.2 + self.stream.unit());
                counts.rows.iter_mut().flatten().for_each(|edge| edge.weight *= scale);
                counts.shown.iter_mut().flatten().for_each(|shown| *shown *= 0.1 * scale);
            }
            Gamble::Settle => counts = settled(&counts, &looks, self.stream)?,
            Gamble::Drop if looks.len() == 1 => return None,
            Gamble::Drop => {
                let rarity = counts.arrivals().into_iter().map(|arrivals| 1.0 / arrivals.max(1.0));
                let dropped = self.stream.weighted(rarity.clone(), rarity.sum());
                counts = counts.without(|state| state == dropped);
            }
        }
        Some(counts)
    }
}

/// Where an action mostly leaves the clones of a look as they are, makes it never move between them.
/// The less that this changes for an action, the likelier it is to be chosen.
fn settled(counts: &Counts, looks: &[u32], stream: &mut Stream) -> Option<Counts> {
    let is_among_clones = |state: u32, edge: &Edge| looks.get(edge.next as usize) == Some(&looks[state as usize]);
    let mut stays_and_moves = vec![[0.0; 2]; looks.len() * counts.actions];
    for (state, look) in (0..).zip(looks) {
        for (action, tally) in (0..).zip(&mut stays_and_moves[*look as usize * counts.actions..][..counts.actions]) {
            let edges = counts.row(state, action).iter().filter(|edge| is_among_clones(state, edge));
            edges.for_each(|edge| tally[usize::from(edge.next != state)] += edge.weight);
        }
    }
    let odds =
        stays_and_moves.iter().map(|[stays, moves]| if *moves > 0.5 && stays > moves { stays / moves } else { 0.0 });
    let total = Some(odds.clone().sum()).filter(|total| *total > 0.0)?;
    let chosen = stream.weighted(odds, total);
    let (look, action, mut settled) = (chosen / counts.actions, (chosen % counts.actions) as u32, counts.clone());
    for state in (0..looks.len() as u32).filter(|state| looks[*state as usize] as usize == look) {
        settled.of_state_mut(state).0[action as usize].clear();
        for edge in counts.row(state, action) {
            settled.add(
                state,
                action,
                Edge { next: if is_among_clones(state, edge) { state } else { edge.next }, ..*edge },
            );
        }
    }
    Some(settled)
}

/// How many of a state's steps went another way than the usual one.
fn doubt(counts: &Counts, state: u32) -> f64 {
    let usual = |action| counts.row(state, action).iter().fold(0.0, |most, edge| edge.weight.max(most));
    (0..counts.actions as u32).map(|action| counts.tries(state, action) - usual(action)).sum()
}

/// Scales a state's counts at random, so that twins can part.
fn jolt(counts: &mut Counts, state: u32, stream: &mut Stream) {
    let (rows, shown) = counts.of_state_mut(state);
    let weights = rows.iter_mut().flatten().map(|edge| &mut edge.weight).chain(shown);
    weights.for_each(|weight| *weight *= 0.3 + 1.4 * stream.unit());
}
