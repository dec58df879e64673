//! Finds states that are really one. Merging two also merges the look-alikes that they lead to, as in ALERGIA.

use petgraph::unionfind::UnionFind;

use super::evidence::{evidence_of, grouping};
use crate::fit::{Counts, END, Edge, Experience};
use crate::random::Stream;

/// With more pairs of states than this, a sample is screened.
const MOST_PAIRS: usize = 400;

/// How many of the pairs that behave most alike are scored in full.
const SHORTLIST: usize = 6;

/// States whose log odds of behaving alike are below this are not merged.
const UNLIKE: f64 = -2.5;

/// What the choice of an edge's next state is taken to cost while screening, in nats.
const EDGE_COST: f64 = 1.5;

/// The merges that raise the evidence of the counts, the best last.
pub(super) fn merges(counts: &Counts, experience: &Experience, stream: &mut Stream, work: &mut u64) -> Vec<Counts> {
    let (now, states) = (evidence_of(counts, experience), counts.states() as u32);
    let mut pairs: Vec<(u32, u32)> = (0..states).flat_map(|one| (0..one).map(move |other| (one, other))).collect();
    *work += now.work + pairs.len() as u64;
    if pairs.len() > MOST_PAIRS {
        let clones = |&(one, other): &(u32, u32)| now.clone_sets[one as usize] == now.clone_sets[other as usize];
        let alike = pairs.iter().filter(|pair| clones(pair)).count();
        let chances = [pairs.len() - alike, alike].map(|count| (MOST_PAIRS / 2) as f64 / count.max(1) as f64);
        pairs.retain(|pair| stream.coin(chances[usize::from(clones(pair))]));
    }

    let mut screened: Vec<(f64, Vec<Option<u32>>)> = Vec::new();
    for (one, other) in pairs {
        let by_clone_set = |next: u32| if next == END { END } else { now.clone_sets[next as usize] };
        let quick_estimate = log_odds_alike(counts, &[one, other], by_clone_set, work);
        if quick_estimate < UNLIKE {
            continue;
        }
        let folded = fold(counts, &now.clone_sets, one, other, work);
        let mut plain = UnionFind::new(states as usize);
        plain.union(one, other);
        for classes in [plain, folded] {
            let numbers = numbered(classes);
            if screened.iter().all(|(_, known)| *known != numbers) {
                let bonus = if now.clone_sets[one as usize] == now.clone_sets[other as usize] { 2.0 } else { 0.0 };
                screened.push((bonus + log_odds_of_partition(counts, &numbers, work), numbers));
            }
            *work += 3 * (screened.len() as u64 + u64::from(states));
        }
    }
    screened.retain(|(log_odds_alike, _)| *log_odds_alike > UNLIKE);
    screened.sort_by(|a, b| b.0.total_cmp(&a.0));

    let scored = screened.iter().take(SHORTLIST).map(|(_, numbers)| {
        let merged = counts.renumbered(numbers);
        let evidence = evidence_of(&merged, experience);
        *work += 2 * evidence.work;
        (evidence.log_probability - now.log_probability, merged)
    });
    let mut scored: Vec<(f64, Counts)> = scored.filter(|(gain, _)| *gain > 0.0).collect();
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    scored.into_iter().map(|(_, merged)| merged).collect()
}

/// The log odds that these states share their rows, where next states with one `class` count as the same.
fn log_odds_alike(counts: &Counts, states: &[u32], class: impl Fn(u32) -> u32, work: &mut u64) -> f64 {
    let mut row: Vec<Edge> = Vec::new();
    let mut evidence = |states: &[u32], action: u32| {
        row.clear();
        for edge in states.iter().flat_map(|state| counts.row(*state, action)) {
            Edge { next: class(edge.next), ..*edge }.add_to(&mut row);
        }
        *work += 30 + 15 * row.len() as u64;
        let weights = row.iter().map(|edge| edge.weight);
        grouping(weights.clone()) - EDGE_COST * weights.map(|weight| weight.min(1.0)).sum::<f64>()
    };
    let mut odds = 0.0;
    for action in 0..counts.actions as u32 {
        odds += evidence(states, action) - states.chunks(1).map(|one| evidence(one, action)).sum::<f64>();
        if odds < -20.0 {
            break;
        }
    }
    odds
}

fn log_odds_of_partition(counts: &Counts, numbers: &[Option<u32>], work: &mut u64) -> f64 {
    let mut states: Vec<u32> = (0..numbers.len() as u32).collect();
    states.sort_by_key(|state| numbers[*state as usize]);
    let class = |next: u32| numbers.get(next as usize).copied().flatten().unwrap_or(END);
    let merged = states.chunk_by(|a, b| class(*a) == class(*b)).filter(|group| group.len() > 1);
    merged.map(|group| log_odds_alike(counts, group, class, work)).sum()
}

/// Joins two states, and then any clones that are the usual results of one action in two joined states.
fn fold(counts: &Counts, clone_sets: &[u32], one: u32, other: u32, work: &mut u64) -> UnionFind<u32> {
    let (mut classes, mut waiting) = (UnionFind::new(clone_sets.len()), vec![(one, other)]);
    while let Some((one, other)) = waiting.pop() {
        if !classes.union(one, other) {
            continue;
        }
        for action in 0..counts.actions as u32 {
            let usual = |state| {
                let edge = counts.row(state, action).iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
                edge.map(|edge| edge.next).filter(|next| *next != END)
            };
            waiting.extend(
                usual(one).zip(usual(other)).filter(|(a, b)| clone_sets[*a as usize] == clone_sets[*b as usize]),
            );
        }
        *work += 10 * counts.actions as u64;
    }
    classes
}

/// Classes are numbered in order of their first states, so that equal partitions get equal numbers.
fn numbered(classes: UnionFind<u32>) -> Vec<Option<u32>> {
    let roots = classes.into_labeling();
    let (mut numbers, mut fresh) = (vec![None; roots.len()], 0..);
    let number = |root: &u32| {
        let number = &mut numbers[*root as usize];
        *number = number.or_else(|| fresh.next());
        *number
    };
    roots.iter().map(number).collect()
}
