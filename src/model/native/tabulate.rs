//! Works out now what depends only on one integer with few values, and leaves native code to look it up.

use cranelift_codegen::ir::{InstBuilder, Value};

use super::held::Held;
use super::translator::{Path, Tabulated, Translator};
use crate::compile::FaultCause;

/// Every way that some reals can be.
pub(super) struct Cases {
    /// The integer that says which it is, and its least value. Constants need none.
    index: Option<(Value, i64)>,
    /// The reals in each case.
    pub rows: Vec<Vec<i64>>,
}

impl Translator<'_> {
    /// Gives nothing unless each real is a constant, or is tabulated by the same integer as the others.
    pub fn cases(&mut self, reals: &[Held]) -> Option<Cases> {
        let table = |held: &Held| if let Held::Real(value) = held { self.tabulated.get(value) } else { None };
        let extent = |table: &Tabulated| (table.index, table.least, table.values.len());
        let first = reals.iter().find_map(table).map(extent);
        let value = |held: &Held, case: usize| {
            held.constant().or_else(|| table(held).filter(|own| Some(extent(own)) == first).map(|own| own.values[case]))
        };
        let rows =
            (0..first.map_or(1, |first| first.2)).map(|case| reals.iter().map(|held| value(held, case)).collect());
        let rows: Vec<Vec<i64>> = rows.collect::<Option<_>>()?;
        self.work += rows.len() * reals.len();
        Some(Cases { index: first.map(|(index, least, _)| (index, least)), rows })
    }

    /// Of a value for each case, the one for the case that holds.
    pub fn of_case(&mut self, path: &Path, cases: &Cases, values: &[i64]) -> Held {
        let Some((index, least)) = cases.index else { return Held::Constant(values[0]) };
        let least = self.integer(path.block, least);
        let offset = self.at(path.block).ins().isub(index, least);
        self.look_up(path.block, values, offset)
    }

    /// A real function of reals, unless it faults in some case.
    pub fn tabulate(
        &mut self,
        path: &Path,
        operands: &[Held],
        function: impl Fn(&[i64]) -> Result<i64, FaultCause>,
    ) -> Option<Held> {
        let cases = self.cases(operands)?;
        let values: Vec<i64> = cases.rows.iter().map(|row| function(row).ok()).collect::<Option<_>>()?;
        let entry = self.of_case(path, &cases, &values);
        let (Some((index, least)), Held::Bits(..)) = (cases.index, entry) else { return Some(entry) };
        let result = self.real(path.block, entry);
        self.tabulated.insert(result, Tabulated { index, least, values });
        Some(Held::Real(result))
    }
}
