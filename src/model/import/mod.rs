//! A `.POMDP` file as a [`Pomdp`].

mod assemble;
mod distribution;
mod entries;
mod findings;
mod preamble;
mod start;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::capacity::Capacity;
use crate::diagnostic::{Checked, Diagnostic, Source, Span};
use crate::model::{Pomdp, pomdp::NO_OBSERVATION};
use crate::syntax::pomdp::parse;
use findings::Findings;
use preamble::Preamble;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    /// Supplies the discount, or overrides the file's.
    pub discount: Option<f64>,
    /// Whether the first state is observed before the first action, as in recent papers on deep RL.
    pub first_observation: bool,
    pub capacity: Capacity,
}

pub(crate) struct Imported {
    /// Without a first observation, it has one observation more than the file: the last, seen only at the start.
    pub pomdp: Pomdp,
    pub warnings: Vec<Diagnostic>,
    /// The heading `states`.
    pub states: Span,
    /// The heading `actions`.
    pub actions: Span,
    pub capacity: Capacity,
}

pub(crate) fn read(source: &Arc<Source>, options: Options) -> Checked<Imported> {
    let file = parse(source)?;
    let mut findings = Findings::new(source);
    let preamble = Preamble::read(&file, options, &mut findings);
    let preamble = findings.check(preamble)?;
    let start = start::read(&preamble, &mut findings);
    let tables = entries::read(file.entries, &preamble, &mut findings);
    let start = findings.check(start)?;
    let pomdp = assemble::model(&preamble, &tables, &start, options, &mut findings);
    Ok(Imported {
        pomdp: findings.check(pomdp)?,
        states: findings.place(preamble.states.heading),
        actions: findings.place(preamble.actions.heading),
        capacity: options.capacity,
        warnings: findings.into_warnings(),
    })
}
