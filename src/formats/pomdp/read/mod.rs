//! A `.POMDP` file as a model.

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

use crate::diagnostic::{Checked, Source};
use crate::formats::ReadOptions;
use crate::model::Imported;
use crate::syntax::pomdp::parse;
use findings::Findings;
use preamble::Preamble;

pub(crate) fn read(source: &Arc<Source>, options: ReadOptions) -> Checked<Imported> {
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
        horizon: None,
        warnings: findings.into_warnings(),
    })
}
