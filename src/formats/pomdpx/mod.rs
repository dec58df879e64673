//! POMDPX, the factored format of SARSOP and DESPOT (Ong, Png, Hsu and Lee, 2010).
//!
//! `parse` checks a file, `tree` makes each of its tables a decision tree, and `translate` puts those into the language.
//! To write one, `factors` finds variables that change independently, and `write` lists what each depends on.

mod factors;
mod parse;
mod translate;
mod tree;
mod write;

pub(super) use factors::Factors;

use super::{ModelFormat, Reader};

pub(super) static FORMAT: ModelFormat = ModelFormat {
    extension: "pomdpx",
    other_extensions: &[],
    holds_horizon: false,
    reader: Reader::Translated(translate::translate),
    write: write::write,
};

/// How SARSOP numbers a state: by its observed variables and by its hidden ones, with the last variable fastest.
/// It has each variable's number of values, and whether it is observed.
pub(super) struct Numbering(pub Vec<(u64, bool)>);

impl Numbering {
    pub fn has_sizes(&self, (observed, hidden): (u64, usize)) -> bool {
        let size =
            |wanted| self.0.iter().filter(|own| own.1 == wanted).try_fold(1_u64, |size, own| size.checked_mul(own.0));
        [size(true), size(false)] == [Some(observed), Some(hidden as u64)]
    }

    pub fn place(&self, positions: impl Iterator<Item = u64>) -> (u64, usize) {
        let mut numbers = [0; 2];
        for (&(size, is_observed), position) in self.0.iter().zip(positions) {
            let number = &mut numbers[usize::from(!is_observed)];
            *number = *number * size + position;
        }
        (numbers[0], numbers[1] as usize)
    }
}
