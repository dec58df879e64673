//! The textbook's tables as a model.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Matrices, Sparse};
use crate::capacity::Quota;
use crate::diagnostic::{Checked, Diagnostic, Source, rounded};
use crate::formats::{FORMAT, ReadOptions, json};
use crate::interface::Word;
use crate::model::{Imported, NO_OBSERVATION, Outcome, Pomdp};
use crate::rows::{RowSet, Rows};

/// A distribution whose sum is this near to 1 is rescaled.
const SUM_TOLERANCE: f64 = 1e-5;

type Distribution = Vec<(u32, f64)>;

pub(super) fn read(source: &Arc<Source>, options: ReadOptions) -> Checked<Imported> {
    let refusal = |cause| Diagnostic::error("matrices", format!("cannot use {}: {cause}", source.name()));
    let matrices: Matrices = json::read(source.text(), FORMAT).map_err(refusal)?;
    let pomdp = model(&matrices, options).map_err(refusal)?;
    // The file is one long line, which no message should show.
    let heading = Source::new(source.name(), &*matrices.name).span(0..0);
    let (capacity, horizon) = (options.capacity, matrices.horizon);
    Ok(Imported { pomdp, warnings: Vec::new(), states: heading.clone(), actions: heading, capacity, horizon })
}

fn model(matrices: &Matrices, options: ReadOptions) -> Result<Pomdp, String> {
    let Matrices { start, reward, terminal, .. } = matrices;
    let (states, actions) = (names("states", &matrices.states)?, names("actions", &matrices.actions)?);
    let (mut observations, count) = (names("observations", &matrices.observations)?, states.len());
    let discount = options.discount.unwrap_or(matrices.discount);
    if !(0.0..=1.0).contains(&discount) {
        return Err(format!("a discount lies in 0 to 1, but this is {discount}"));
    } else if [start.len(), terminal.len(), reward.len()] != [count, count, count * actions.len()] {
        return Err("`start`, `terminal` or `reward` does not fit the states and actions".to_owned());
    } else if count > options.capacity.of(Quota::States)
        || matrices.transition.1.len() > options.capacity.of(Quota::Edges)
    {
        return Err(format!("it has too many states or transitions; {}", Quota::States.remedy()));
    }
    let mut moves = rows("transition", &matrices.transition, &[actions.len(), count, count])?;
    let sights = rows("observation", &matrices.observation, &[actions.len(), count, observations.len()])?;
    let mut firsts = rows("first_observation", &matrices.first_observation, &[count, observations.len()])?;
    if matrices.first_observation.1.is_empty() {
        firsts.fill(vec![(observations.len() as u32, 1.0)]);
        observations.push(NO_OBSERVATION.into());
    }

    let mut emissions = RowSet::default();
    let mut emission = |row: &Distribution, name: &dyn Fn() -> String| {
        let bits = rescaled(row.clone(), name)?.into_iter().map(|(seen, chance)| (seen, chance.to_bits()));
        Ok::<_, String>(emissions.intern(&bits.collect::<Vec<_>>()))
    };
    let mut first_outcomes = Vec::new();
    for (next, probability) in rescaled((0..).zip(start.iter().copied()).collect(), &|| "start".to_owned())? {
        let emission = emission(&firsts[next as usize], &|| format!("first_observation[{next}]"))?;
        first_outcomes.push(Outcome { next, emission, probability, reward: 0.0 });
    }
    let (mut transitions, mut known) = (Rows::default(), vec![None; sights.len()]);
    for (state, action) in (0..count).flat_map(|state| (0..actions.len()).map(move |action| (state, action))) {
        let (row, mut outcomes) = (std::mem::take(&mut moves[action * count + state]), Vec::new());
        let row =
            if terminal[state] { Vec::new() } else { rescaled(row, &|| format!("transition[{action}, {state}]"))? };
        for (next, probability) in row {
            let arrival = action * count + next as usize;
            let name = || format!("observation[{action}, {next}]");
            let shown = known[arrival].map_or_else(|| emission(&sights[arrival], &name), Ok)?;
            known[arrival] = Some(shown);
            outcomes.push(Outcome { next, emission: shown, probability, reward: reward[action * count + state] });
        }
        transitions.push(outcomes);
    }
    let emissions =
        emissions.rows().iter().map(|row| row.iter().map(|&(seen, bits)| (seen, f64::from_bits(bits)))).collect();
    Ok(Pomdp {
        discount,
        states,
        actions,
        observations,
        terminal: terminal.clone(),
        start: first_outcomes,
        transitions,
        substitutes: Vec::new(),
        emissions,
    })
}

fn names(key: &str, given: &[String]) -> Result<Vec<Word>, String> {
    let mut seen = FxHashSet::default();
    match given.iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(format!("`{key}` has `{name}` twice")),
        None if given.is_empty() => Err(format!("it has no `{key}`")),
        None => Ok(given.iter().map(|name| name.as_str().into()).collect()),
    }
}

/// The entries along the last dimension, for each place in the others.
fn rows(key: &str, (positions, values): &Sparse, shape: &[usize]) -> Result<Vec<Distribution>, String> {
    let (outer, misfit) =
        (&shape[..shape.len() - 1], || format!("`{key}` does not fit the states, actions and observations"));
    let mut rows = vec![Vec::new(); outer.iter().product()];
    if positions.len() != values.len() * shape.len() {
        return Err(misfit());
    }
    for (place, value) in positions.chunks(shape.len()).zip(values) {
        if place.iter().zip(shape).any(|(position, size)| *position as usize >= *size) {
            return Err(misfit());
        }
        let row = outer.iter().zip(place).fold(0, |row, (size, position)| row * size + *position as usize);
        rows[row].push((place[outer.len()], *value));
    }
    Ok(rows)
}

/// In order, with entries in one column summed and none that is 0.
fn rescaled(mut row: Distribution, name: &dyn Fn() -> String) -> Result<Distribution, String> {
    let total = row.iter().fold(0.0, |total, entry| total + entry.1);
    if row.iter().any(|entry| entry.1 < 0.0) {
        return Err(format!("`{}` has a negative probability", name()));
    } else if (total - 1.0).abs() > SUM_TOLERANCE {
        return Err(format!("`{}` sums to {}, not 1", name(), rounded(total, 7)));
    }
    row.retain(|entry| entry.1 > 0.0);
    row.sort_by_key(|entry| entry.0);
    Ok(row
        .chunk_by(|a, b| a.0 == b.0)
        .map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum::<f64>() / total))
        .collect())
}
