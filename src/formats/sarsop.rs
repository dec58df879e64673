//! SARSOP's `.policy` file: alpha vectors over the hidden variables, for each value of the observed ones.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::pomdpx::{Factors, Numbering};
use super::target::{Places, Target, damaged};
use super::xml::{self, Element};
use crate::diagnostic::{Diagnostic, Source, counted};
use crate::experiment::{AlphaVector, Policy};
use crate::interface::Rewards;

pub(super) fn read(source: &Arc<Source>, target: &Target<'_>) -> Result<(Policy, Rewards), Diagnostic> {
    let document = xml::parse(source, "policy-file", target.model.capacity)?;
    let root = Element::root(&document, source);
    let set = root.every("AlphaVector").next().ok_or_else(|| damaged("it has no `AlphaVector`", &root.span()))?;
    let (observed, length) = (count(set, "numObsValue")?, count(set, "vectorLength")? as usize);
    let is_factored = root.attribute("model").is_none_or(|model| model.to_lowercase().ends_with("pomdpx"));
    let (places, rule) = places(target, (observed, length), is_factored).ok_or_else(|| {
        let cause = format!("it has {observed} × {}", counted(length, "state"));
        target.misfit(&cause, &target.original.pomdp.states.len().to_string(), &set.span())
    })?;

    let found = set.children().count();
    target.check_vectors(found, length, &set.span())?;
    let mut vectors = FxHashMap::<u64, Vec<AlphaVector>>::default();
    for element in set.children() {
        let action =
            element.attribute_span("action").ok_or_else(|| damaged("this vector has no `action`", &element.span()))?;
        let part = Some(count(element, "obsValue")?).filter(|part| *part < observed);
        let part = part.ok_or_else(|| damaged("its `obsValue` is not below `numObsValue`", &element.span()))?;
        vectors
            .entry(part)
            .or_default()
            .push(AlphaVector { action: target.action(&action)?, values: values(element, length)? });
    }
    if found == 0 || count(set, "numVectors").is_ok_and(|declared| declared != found as u64) {
        return Err(damaged(
            &format!("it has {}, which `numVectors` does not allow", counted(found, "vector")),
            &set.span(),
        ));
    }
    Ok((target.vectors(vectors, places, rule), rule))
}

/// The policy may be for the task's own file, or for the POMDPX or `.POMDP` file that is written for it.
fn places(target: &Target<'_>, sizes: (u64, usize), is_factored: bool) -> Option<(Places, Rewards)> {
    let flat = || target.flat_places(sizes.1).filter(|_| sizes.0 == 1);
    let factored = || {
        let declared = target.observed.and_then(|observed| declared_places(target, observed, sizes));
        let written = || {
            let places = Factors::new(target.original).places(sizes)?;
            Some(places.map(|places| target.table_states().into_iter().map(|state| places[state]).collect()))
        };
        declared.or_else(written).map(|places| (places, Rewards::Hidden))
    };
    if is_factored { factored().or_else(flat) } else { flat().or_else(factored) }
}

fn declared_places(target: &Target<'_>, observed: &[bool], sizes: (u64, usize)) -> Option<Places> {
    let finite = target.model.finite().ok()?;
    let variables = finite.variables();
    let numbering = Numbering(
        variables.iter().map(|(_, values)| values.bounds().1 as u64 + 1).zip(observed.iter().copied()).collect(),
    );
    let place = |node| numbering.place(finite.positions(node, &variables).into_iter().map(|position| position as u64));
    let places: Vec<_> = numbering.has_sizes(sizes).then(|| (0..finite.nodes()).map(place).collect())?;
    Some([places.clone(), places])
}

fn count(element: Element<'_>, attribute: &str) -> Result<u64, Diagnostic> {
    let number = element.attribute(attribute).and_then(|text| text.parse().ok());
    number.ok_or_else(|| {
        damaged(&format!("`{}` needs a whole number as its `{attribute}`", element.name()), &element.span())
    })
}

fn values(vector: Element<'_>, length: usize) -> Result<Vec<f64>, Diagnostic> {
    let numbers = |element: Element<'_>| -> Result<Vec<f64>, Diagnostic> {
        let number = |word: &str| {
            let number = word.parse().ok().filter(|number: &f64| number.is_finite());
            number.ok_or_else(|| damaged(&format!("`{word}` is not a number"), &element.place_of(word)))
        };
        element.words().map(number).collect()
    };
    if vector.name() != "SparseVector" {
        let wrong =
            |found| damaged(&format!("this vector has {}, not {length}", counted(found, "value")), &vector.span());
        return numbers(vector)
            .and_then(|values| if values.len() == length { Ok(values) } else { Err(wrong(values.len())) });
    }
    if let Some(word) = vector.words().next() {
        return Err(damaged("a sparse vector has its numbers inside `Entry` elements", &vector.place_of(word)));
    }
    let mut values = vec![0.0; length];
    for entry in vector.children() {
        match numbers(entry)?[..] {
            [place, value] if place.fract() == 0.0 && (0.0..length as f64).contains(&place) => {
                values[place as usize] = value
            }
            _ => return Err(damaged("expected a position in the vector, and a value", &entry.span())),
        }
    }
    Ok(values)
}
