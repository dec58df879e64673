//! What a trained agent needs to act, as named lists of numbers.
//!
//! Users keep these, so a list may be added, but its name and its meaning never change. `tests/stored/` checks that.
//! Nothing that is read is trusted: each position and each length is checked before an agent has it.

use std::fmt::{self, Debug, Write};
use std::str::FromStr;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

const END_OF_ROW: char = ';';

/// The numbers are text, which unlike JSON's numbers may be infinite.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Stored(IndexMap<String, String>);

/// Names a list that is missing, or that no agent could have stored.
#[derive(Debug, PartialEq)]
pub(crate) struct InvalidList(pub &'static str);

pub(crate) type Restored<T = ()> = Result<T, InvalidList>;

impl fmt::Display for InvalidList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "its `{}` is missing, or does not fit the rest", self.0)
    }
}

pub(crate) fn require(name: &'static str, holds: bool) -> Restored {
    if holds { Ok(()) } else { Err(InvalidList(name)) }
}

fn append(text: &mut String, number: &dyn Debug) {
    let space = if text.is_empty() { "" } else { " " };
    write!(text, "{space}{number:?}").expect("a string takes any text");
}

fn parsed<T: FromStr>(name: &'static str, text: &str) -> Restored<Vec<T>> {
    text.split_ascii_whitespace().map(|number| number.parse().map_err(|_| InvalidList(name))).collect()
}

impl Stored {
    pub fn put_text(&mut self, name: &str, text: String) {
        self.0.insert(name.to_owned(), text);
    }

    pub fn put(&mut self, name: &str, numbers: impl IntoIterator<Item: Debug>) {
        let mut text = String::new();
        numbers.into_iter().for_each(|number| append(&mut text, &number));
        self.put_text(name, text);
    }

    pub fn put_rows(&mut self, name: &str, rows: impl IntoIterator<Item: IntoIterator<Item: Debug>>) {
        let mut text = String::new();
        for row in rows {
            row.into_iter().for_each(|number| append(&mut text, &number));
            text.push(END_OF_ROW);
        }
        self.put_text(name, text);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn text(&self, name: &'static str) -> Restored<&str> {
        self.0.get(name).map(String::as_str).ok_or(InvalidList(name))
    }

    pub fn list<T: FromStr>(&self, name: &'static str) -> Restored<Vec<T>> {
        parsed(name, self.text(name)?)
    }

    pub fn one<T: FromStr>(&self, name: &'static str) -> Restored<T> {
        self.text(name)?.parse().map_err(|_| InvalidList(name))
    }

    pub fn exactly<T: FromStr>(&self, name: &'static str, count: usize) -> Restored<Vec<T>> {
        self.list(name).and_then(|list| require(name, list.len() == count).map(|()| list))
    }

    pub fn rows<T: FromStr>(&self, name: &'static str) -> Restored<Vec<Vec<T>>> {
        self.text(name)?.split_terminator(END_OF_ROW).map(|row| parsed(name, row)).collect()
    }

    /// Rows of `N` positions, each of them below its bound.
    pub fn positions<const N: usize>(&self, name: &'static str, bounds: [usize; N]) -> Restored<Vec<[usize; N]>> {
        let check = |row: &str| {
            let row: [usize; N] = parsed(name, row)?.try_into().map_err(|_| InvalidList(name))?;
            require(name, row.iter().zip(bounds).all(|(position, bound)| *position < bound)).map(|()| row)
        };
        self.text(name)?.split_terminator(END_OF_ROW).map(check).collect()
    }

    /// A list of positions, all below one bound.
    pub fn below(&self, name: &'static str, bound: usize) -> Restored<Vec<usize>> {
        let list = self.list(name)?;
        require(name, list.iter().all(|position| *position < bound)).map(|()| list)
    }
}

/// The bound of a position that only has to fit in 32 bits.
pub(crate) const ANY: usize = u32::MAX as usize;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_and_every_empty_row_comes_back() {
        let rows = [vec![], vec![0.1 + 0.2, -0.0, 5e-324, f64::MAX, f64::NEG_INFINITY], vec![], vec![]];
        let mut stored = Stored::default();
        stored.put_rows("rows", &rows);
        assert_eq!(format!("{:?}", stored.rows::<f64>("rows").unwrap()), format!("{rows:?}"));
    }

    #[test]
    fn positions_are_held_to_their_bounds_and_their_number() {
        let mut stored = Stored::default();
        stored.put_rows("pairs", [[1, 4], [0, 2]]);
        assert_eq!(stored.positions("pairs", [2, 5]), Ok(vec![[1, 4], [0, 2]]));
        assert_eq!(stored.positions("pairs", [2, 4]), Err(InvalidList("pairs")));
        assert_eq!(stored.positions("pairs", [9]), Err(InvalidList("pairs")));
        assert_eq!(stored.positions("others", [9]), Err(InvalidList("others")));
    }
}
