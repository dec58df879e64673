//! Looks through raw instances for a context that predicts what follows a state better than the state alone does.

use indexmap::IndexSet;
use libm::{lgamma, log};
use rustc_hash::FxBuildHasher;

use super::context::{CLASSES, Context, Event, Labelling, Past};
use crate::fit::{BEGIN, END};
use crate::random::Stream;

/// At most this many instances of one state and action are examined, and about this many in all.
const PER_ROW: usize = 256;
const IN_ALL: usize = 6000;

/// How many events, and how many pairs of each kind, are tried on a state.
const MOST_EVENTS: usize = 48;
const PAIRS: usize = 16;

/// The concentration of a row, and what naming a further outcome costs, in nats.
const CONCENTRATION: f64 = 0.3;
const OUTCOME_COST: f64 = 0.7;

/// An action for which a context is useless loses at most this, since a sample understates what the others gain.
const WORST_LOSS: f64 = 1.5;

pub(super) struct Candidate {
    pub state: u32,
    pub context: Context,
    pub gain: f64,
}

/// Instances of one state in which the outcome was uncertain.
#[derive(Default)]
struct Sample {
    /// One after another.
    pasts: Vec<u32>,
    /// For each instance, a position in `kinds`.
    outcomes: Vec<usize>,
    /// An action, a reward and what came next.
    kinds: IndexSet<(u32, u32, u32), FxBuildHasher>,
}

/// The best contexts of each state, the best first. What follows a step is its next state, or else its next percept.
pub(super) fn candidates(
    labelling: &Labelling<'_>,
    by_percept: bool,
    stream: &mut Stream,
    work: &mut u64,
) -> Vec<Candidate> {
    let (width, mut candidates) = (labelling.width(), Vec::new());
    let mut scorer = SplitScorer::new(labelling.experience.actions);
    *work += 3 * labelling.work();
    for (state, sample) in
        (0..).zip(samples(labelling, by_percept, stream)).filter(|(_, sample)| sample.kinds.len() > 1)
    {
        let pasts: Vec<&Past> = sample.pasts.chunks(width).collect();
        let unsplit = scorer.evidence(&sample, pasts.iter().map(|_| 0)).to_vec();
        let contexts = contexts(labelling, &pasts, stream);
        *work += (contexts.len() * (pasts.len() + 4 * sample.kinds.len() + 10) + pasts.len() * width / 2) as u64;
        // One that needs no memory, and one that does.
        let mut best: [Option<Candidate>; 2] = [None, None];
        for context in contexts {
            let split = scorer.evidence(&sample, pasts.iter().map(|past| context.class(past)));
            let mut gain: f64 =
                split.iter().zip(&unsplit).map(|(split, unsplit)| (split - unsplit).max(-WORST_LOSS)).sum();
            if gain > 0.0 {
                let age = pasts.iter().map(|past| f64::from(context.age(past))).sum::<f64>() / pasts.len() as f64;
                gain -= log(1.0 + age);
                let best = &mut best[usize::from(age > 0.0)];
                if gain > best.as_ref().map_or(0.0, |candidate| candidate.gain) {
                    *best = Some(Candidate { state, context, gain });
                }
            }
        }
        candidates.extend(best.into_iter().flatten());
    }
    candidates.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    candidates
}

fn samples(labelling: &Labelling<'_>, by_percept: bool, stream: &mut Stream) -> Vec<Sample> {
    let (steps, actions) = (&labelling.experience.steps, labelling.experience.actions);
    let outcome = |time: usize| {
        let next = steps.get(time + 1).filter(|next| next.action != BEGIN && steps[time].percept != END)?;
        let row = labelling.path[time] as usize * actions + next.action as usize;
        Some((row, (next.action, next.reward, if by_percept { next.percept } else { labelling.path[time + 1] })))
    };
    // For each row, its first outcome, whether there were others, and how many instances are yet to come.
    let mut rows = vec![(None, false, 0); labelling.states * actions];
    for (row, outcome) in (0..steps.len()).filter_map(outcome) {
        let (first, varies, left) = &mut rows[row];
        *varies |= *first.get_or_insert(outcome) != outcome;
        *left += 1;
    }
    let sizes = rows.iter().map(|(_, varies, size)| if *varies { PER_ROW.min(*size) } else { 0 });
    let share = (IN_ALL as f64 / sizes.clone().sum::<usize>() as f64).min(1.0);
    let mut wanted: Vec<usize> = sizes.map(|size| if stream.coin(share) { size } else { 0 }).collect();

    let mut samples: Vec<Sample> = (0..labelling.states).map(|_| Sample::default()).collect();
    labelling.scan(|time, past| {
        let Some((row, outcome)) = outcome(time).filter(|(row, _)| wanted[*row] > 0) else { return };
        if stream.below(rows[row].2) < wanted[row] {
            let sample = &mut samples[row / actions];
            sample.pasts.extend(past);
            sample.outcomes.push(sample.kinds.insert_full(outcome).0);
            wanted[row] -= 1;
        }
        rows[row].2 -= 1;
    });
    samples
}

fn contexts(labelling: &Labelling<'_>, pasts: &[&Past], stream: &mut Stream) -> Vec<Context> {
    let mut contexts = Vec::new();
    for _ in 0..8 {
        for context in Context::arrivals(pasts[stream.below(pasts.len())]) {
            contexts.extend((!contexts.contains(&context)).then_some(context));
        }
    }
    let varies = |context: Context| pasts.iter().any(|past| context.class(past) != context.class(pasts[0]));
    let mut some = |keep: &dyn Fn(Event) -> bool| {
        at_most(labelling.events().filter(|event| keep(*event)).collect(), MOST_EVENTS, stream)
    };
    let present = some(&|event| varies(Context::Now(event)));
    let seen = some(&|event| varies(Context::Seen(event)));
    let known = some(&|event| pasts.iter().any(|past| past[event] > 0));
    contexts.extend(present.iter().map(|event| Context::Now(*event)));
    contexts.extend(seen.iter().map(|event| Context::Seen(*event)));

    contexts.extend(pairs(&seen, PAIRS, stream).into_iter().map(|(one, other)| Context::Both(one, other)));
    let mut competing = [pairs(&seen, PAIRS, stream), pairs(&known, PAIRS, stream)].concat();
    // Two values of one sensor are the likeliest to compete.
    for alphabet in labelling.experience.alphabets.iter().filter(|alphabet| alphabet.len() > 2) {
        let symbols = alphabet.iter().map(|symbol| Labelling::symbol_event(*symbol));
        competing.extend(pairs(&symbols.filter(|event| known.contains(event)).collect::<Vec<_>>(), PAIRS, stream));
    }
    contexts.extend(competing.into_iter().map(|(one, other)| Context::Later(one, other)));
    let mut answers = Vec::new();
    for action in 0..labelling.experience.actions {
        for alphabet in &labelling.experience.alphabets {
            let events = alphabet.iter().filter_map(|symbol| labelling.answer_event(action, *symbol));
            let heard: Vec<Event> = events.filter(|event| pasts.iter().any(|past| past[*event] > 0)).collect();
            answers.extend(pairs(&heard, PAIRS, stream).into_iter().map(|(one, other)| Context::Later(one, other)));
        }
    }
    contexts.extend(at_most(answers, 2 * PAIRS, stream));
    contexts
}

fn at_most<T>(mut items: Vec<T>, count: usize, stream: &mut Stream) -> Vec<T> {
    while items.len() > count {
        items.swap_remove(stream.below(items.len()));
    }
    items
}

/// All the pairs if there are at most `count`, and otherwise so many at random.
fn pairs(events: &[Event], count: usize, stream: &mut Stream) -> Vec<(Event, Event)> {
    if events.len() * events.len().saturating_sub(1) / 2 <= count {
        return (0..events.len()).flat_map(|one| (0..one).map(move |other| (events[one], events[other]))).collect();
    }
    let draw = |_| {
        let one = stream.below(events.len());
        (events[one], events[(one + 1 + stream.below(events.len() - 1)) % events.len()])
    };
    (0..count).map(draw).collect()
}

/// Scores a division of a sample into classes, by tables over whole counts.
struct SplitScorer {
    by_outcome: Vec<f64>,
    by_row: Vec<f64>,
    tallies: Vec<[usize; CLASSES]>,
    totals: Vec<[usize; CLASSES]>,
    by_action: Vec<f64>,
}

impl SplitScorer {
    fn new(actions: usize) -> Self {
        let counts = || (1..=PER_ROW).map(|count| count as f64);
        let by_outcome = counts().map(|count| lgamma(count) + log(CONCENTRATION) - OUTCOME_COST);
        let by_row = counts().map(|count| lgamma(CONCENTRATION) - lgamma(CONCENTRATION + count));
        Self {
            by_outcome: [0.0].into_iter().chain(by_outcome).collect(),
            by_row: [0.0].into_iter().chain(by_row).collect(),
            tallies: Vec::new(),
            totals: vec![[0; CLASSES]; actions],
            by_action: vec![0.0; actions],
        }
    }

    /// For each action.
    fn evidence(&mut self, sample: &Sample, classes: impl Iterator<Item = usize>) -> &[f64] {
        self.tallies.clear();
        self.tallies.resize(sample.kinds.len(), [0; CLASSES]);
        self.totals.fill([0; CLASSES]);
        sample.outcomes.iter().zip(classes).for_each(|(outcome, class)| self.tallies[*outcome][class] += 1);
        self.by_action.fill(0.0);
        for ((action, ..), tallies) in sample.kinds.iter().zip(&self.tallies) {
            for (tally, total) in tallies.iter().zip(&mut self.totals[*action as usize]) {
                *total += tally;
                self.by_action[*action as usize] += self.by_outcome[*tally];
            }
        }
        for (evidence, totals) in self.by_action.iter_mut().zip(&self.totals) {
            *evidence += totals.iter().map(|total| self.by_row[*total]).sum::<f64>();
        }
        &self.by_action
    }
}
