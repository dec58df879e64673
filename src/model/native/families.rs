//! Gives the actions of one declaration, such as `fire(row, column)`, one piece of code.
//!
//! The compiler writes each out with its parameters folded in. Where the copies differ only in their constants and in the
//! elements that they name, those are read from tables here, so that no branch depends on the action.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::Layout;
use crate::compile::Program;
use crate::compile::op::{Code, Op};
use crate::compile::operands::aim_jumps;
use crate::compile::register::Register;
use crate::interface::Action;

/// Neighbouring actions with the same code.
pub(super) struct Family {
    pub actions: Range<Action>,
    /// It finds the action's position in the family in `Layout::member`.
    pub code: Code,
}

/// For an action and a location in its family's code, the location in its own.
pub(super) type Relocations = FxHashMap<(Action, u32), u32>;

#[derive(PartialEq)]
enum Kind {
    Constant,
    /// Of the state's array that has these registers.
    Element(Range<Register>),
    Temporary,
    LastAction,
}

/// Each action alone, unless `joins`. The layout gains the registers that the families need.
pub(super) fn families(program: &Program, layout: &mut Layout, joins: bool) -> (Vec<Family>, Relocations) {
    let (mut families, mut relocations, mut first) = (Vec::new(), Relocations::default(), 0);
    while first < program.actions.len() {
        let mut end = first + 1;
        while joins
            && end < program.actions.len()
            && program.interface.actions[first].perceptual == program.interface.actions[end].perceptual
            && let Some(locations) = likeness(program, layout, &program.actions[first], &program.actions[end])
        {
            relocations.extend(locations.into_iter().map(|(ours, theirs)| ((end, ours), theirs)));
            end += 1;
        }
        families.push(Family { actions: first..end, code: shared(program, layout, &program.actions[first..end]) });
        first = end;
    }
    (families, relocations)
}

fn kind(program: &Program, layout: &Layout, register: Register) -> Kind {
    match layout.variable(register) {
        Some(variable) => Kind::Element(variable),
        None if register == program.last_action => Kind::LastAction,
        None if layout.written.contains(&register) => Kind::Temporary,
        None => Kind::Constant,
    }
}

/// If one code can stand for both, gives the other's location for each of the first's.
fn likeness(program: &Program, layout: &Layout, one: &[Op], other: &[Op]) -> Option<FxHashMap<u32, u32>> {
    let (mut locations, mut renamed, mut named) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let mut can_stand_for = |ours: Register, theirs: Register, may_vary: bool| {
        let [first, second] = [ours, theirs].map(|register| program.pool.registers[register as usize]);
        match [ours, theirs].map(|register| kind(program, layout, register)) {
            [one, other] if one != other => false,
            [Kind::Temporary, _] => {
                first == second
                    && *renamed.entry(ours).or_insert(theirs) == theirs
                    && *named.entry(theirs).or_insert(ours) == ours
            }
            [Kind::Constant, _] => may_vary || first == second,
            _ => may_vary || ours == theirs,
        }
    };
    let mut compared = FxHashSet::default();
    let is_alike = |(mut ours, mut theirs): (Op, Op)| {
        let rows = [ours, theirs].map(|op| op.array().or(op.weights()).unwrap_or(0..0));
        // An array may be long, and named by many instructions.
        let is_shared =
            rows[0] == rows[1] && ours.array().is_some() && kind(program, layout, rows[0].start) != Kind::Temporary;
        let mut is_alike = is_shared
            || !compared.insert(rows.clone())
            || rows[0].clone().zip(rows[1].clone()).all(|(ours, theirs)| can_stand_for(ours, theirs, false));
        let mut adopt = |ours: Option<Register>, theirs: Option<&mut Register>| {
            if let Some((ours, theirs)) = ours.zip(theirs) {
                is_alike &= can_stand_for(ours, std::mem::replace(theirs, ours), true);
            }
        };
        // A counter is both read and written.
        let output = theirs.output();
        ours.inputs().into_iter().zip(theirs.inputs_mut()).for_each(|(ours, theirs)| adopt(ours, theirs));
        if let Some((own, output)) = theirs.output_mut().zip(output) {
            *own = output;
            adopt(ours.output(), Some(own));
        }
        if let Some((ours, theirs)) = ours.location_mut().zip(theirs.location_mut()) {
            is_alike &= *locations.entry(*ours).or_insert(*theirs) == std::mem::replace(theirs, *ours);
        }
        match (ours, &mut theirs) {
            (Op::Store { base: ours, .. }, Op::Store { base, .. }) => *base = ours,
            (Op::Position { lookup: ours, .. }, Op::Position { lookup, .. })
            | (Op::Find { lookup: ours, .. }, Op::Find { lookup, .. }) => {
                is_alike &= program.pool.lookups[ours as usize] == program.pool.lookups[*lookup as usize];
                *lookup = ours;
            }
            _ => {}
        }
        is_alike && ours == theirs
    };
    (one.len() == other.len() && one.iter().copied().zip(other.iter().copied()).all(is_alike)).then_some(locations)
}

/// The first member's code, with a table wherever the members differ.
fn shared(program: &Program, layout: &mut Layout, members: &[Code]) -> Code {
    let (mut code, mut tables) = (Code::new(), Tables::default());
    // Where each instruction's code begins, and where the instruction itself stands.
    let (mut starts, mut places) = (Vec::new(), Vec::new());
    for (at, mut op) in members[0].iter().copied().enumerate() {
        starts.push(code.len());
        let is_row = op.weights().is_some() || matches!(op, Op::Load { .. });
        for (position, input) in op.inputs_mut().into_iter().enumerate().skip(is_row.into()) {
            let Some(input) = input else { continue };
            let all: Vec<Register> = members.iter().filter_map(|code| code[at].inputs()[position]).collect();
            match kind(program, layout, *input) {
                _ if all.iter().all(|register| register == input) => {}
                Kind::Constant => {
                    *input = tables.entry(layout, all.iter().map(|at| program.pool.registers[*at as usize]).collect());
                }
                Kind::Element(array) => {
                    let offset = tables.offset(layout, &all, &array);
                    *input = layout.add_temporary();
                    code.push(Op::Load { to: *input, base: array.start, length: array.len() as u32, offset });
                }
                Kind::Temporary | Kind::LastAction => {}
            }
        }
        let all: Vec<Register> = members.iter().filter_map(|code| code[at].output()).collect();
        let store = op.output_mut().filter(|to| all.iter().any(|register| register != *to)).and_then(|to| {
            let array = layout.variable(*to)?;
            let offset = tables.offset(layout, &all, &array);
            *to = layout.add_temporary();
            Some(Op::Store { base: array.start, length: array.len() as u32, offset, from: *to })
        });
        places.push(code.len());
        code.extend([op].into_iter().chain(store));
    }
    starts.push(code.len());
    aim_jumps(&members[0], &mut code, &places, &starts);
    [tables.loads, code].concat()
}

#[derive(Default)]
struct Tables {
    /// The register that holds the member's entry, by the table.
    entries: FxHashMap<Vec<i64>, Register>,
    loads: Code,
}

impl Tables {
    fn entry(&mut self, layout: &mut Layout, table: Vec<i64>) -> Register {
        *self.entries.entry(table).or_insert_with_key(|table| {
            let (base, to) = (layout.add_constants(table), layout.add_temporary());
            self.loads.push(Op::Load { to, base, length: table.len() as u32, offset: layout.member });
            to
        })
    }

    fn offset(&mut self, layout: &mut Layout, elements: &[Register], array: &Range<Register>) -> Register {
        self.entry(layout, elements.iter().map(|element| (element - array.start).into()).collect())
    }
}
