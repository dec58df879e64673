//! A learned hidden Markov model as a diagram, drawn like the world that it stands for.

use super::dot::{Moves, Options, Place, check_size, draw};
use crate::diagnostic::{Diagnostic, rounded};
use crate::model::{Model, Pomdp};

/// Moves and observations less likely than this would only clutter the picture.
const FAINT: f64 = 0.02;

/// How many of a state's observations are listed.
const MOST_SIGHTS: usize = 2;

/// Each state is labelled with what it shows. Those that usually show the same share a colour.
pub(super) fn diagram(learned: &Pomdp, model: &Model) -> Result<String, Diagnostic> {
    let ending = learned.states.len() - 1;
    check_size(model, ending + 1)?;
    let sights: Vec<Vec<(u32, f64)>> = (0..ending).map(|state| likeliest(&learned.emissions[state])).collect();
    let usual = |state: usize| sights[state][0].0;
    let is_shared = |seen: &u32| (0..ending).filter(|state| usual(*state) == *seen).count() > 1;
    let shared: indexmap::IndexSet<u32> = (0..ending).map(usual).filter(is_shared).collect();
    let line = |&(seen, chance): &(u32, f64)| {
        let chance = if chance > 1.0 - FAINT { String::new() } else { format!(" ({})", rounded(chance, 2)) };
        format!("\n{}{chance}", learned.observations[seen as usize])
    };
    let place = |state: usize| Place {
        label: format!("{}{}", learned.states[state], sights[state].iter().map(line).collect::<String>()),
        colour: shared.get_index_of(&usual(state)),
        ..Place::default()
    };
    let mut places: Vec<Place> = (0..ending).map(place).collect();

    let mut moves = Moves::new();
    for (row, outcomes) in learned.transitions.iter().enumerate() {
        let (state, action) = (row / learned.actions.len(), row % learned.actions.len());
        for outcome in outcomes.iter().filter(|outcome| outcome.probability >= FAINT || outcome.reward > 0.0) {
            moves.insert((state, outcome.next as usize, action, outcome.reward.to_bits()), outcome.probability);
        }
    }
    if moves
        .keys()
        .map(|(_, to, ..)| *to as u32)
        .chain(learned.start.iter().map(|first| first.next))
        .any(|to| to as usize == ending)
    {
        places.push(Place { label: learned.states[ending].to_string(), terminal: true, ..Place::default() });
    }
    for first in learned.start.iter().filter(|first| first.probability >= FAINT) {
        places[first.next as usize].start += first.probability;
    }
    Ok(draw(model, places, &moves, Options::default()))
}

fn likeliest(emission: &[(u32, f64)]) -> Vec<(u32, f64)> {
    let mut sights = emission.to_vec();
    sights.sort_by(|a, b| b.1.total_cmp(&a.1));
    sights.truncate(sights.partition_point(|(_, chance)| *chance >= FAINT).clamp(1, MOST_SIGHTS));
    sights
}
