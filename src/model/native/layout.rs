//! Where native code keeps each register.

use rustc_hash::{FxHashMap, FxHashSet};

use super::held::{ANY, Range};
use crate::compile::Program;
use crate::compile::op::Op;
use crate::compile::register::Register;

/// A register that is kept in memory, as a signed integer.
#[derive(Clone, Copy)]
pub(in crate::model) struct Cell {
    pub offset: usize,
    /// In bytes.
    pub width: usize,
    pub range: Range,
}

/// The state comes first, each variable in as few bytes as hold it. Then come the local arrays that are indexed as the
/// task runs. Any other register is a constant, or lives in the processor's own registers.
pub(super) struct Layout {
    pub state: Vec<Cell>,
    pub cells: FxHashMap<Register, Cell>,
    pub written: FxHashSet<Register>,
    /// The task's registers before anything runs, and then those that the translation adds.
    pub first_values: Vec<i64>,
    /// Holds an action's position in its family.
    pub member: Register,
    /// The registers of each of the state's variables, in order.
    variables: Vec<std::ops::Range<Register>>,
    /// In bytes.
    pub state_size: usize,
}

/// The packed state, and then room for local arrays.
pub(in crate::model) struct NativeState(pub Box<[u8]>);

/// Where each of the state's variables lies.
pub(in crate::model) struct Packing {
    pub cells: Vec<Cell>,
    /// In bytes.
    pub size: usize,
}

impl Packing {
    pub fn of(program: &Program) -> Self {
        let mut size = 0;
        Self { cells: program.slot_bounds().map(|range| Cell::after(&mut size, range)).collect(), size }
    }

    /// With no room for local arrays, so that only the interpreter can use it.
    pub fn blank(&self) -> NativeState {
        NativeState(vec![0; self.size].into())
    }
}

impl Layout {
    pub fn of(program: &Program) -> Self {
        let Packing { cells: state, size: state_size } = Packing::of(program);
        let mut end = state_size;
        let mut cells: FxHashMap<Register, Cell> = (program.state.start as Register..).zip(state.clone()).collect();

        let success = program.success.iter().map(|(code, _)| code);
        let ops = || program.routines().chain([&program.terminal_tests]).chain(success.clone()).flatten();
        let mut written: FxHashSet<Register> = ops().filter_map(Op::output).chain(cells.keys().copied()).collect();
        let mut arrays: Vec<_> = ops().filter_map(|op| Some((op.array()?, matches!(op, Op::Store { .. })))).collect();
        arrays.sort_by_key(|(array, is_stored)| (array.start, !is_stored));
        arrays.dedup_by_key(|(array, _)| array.start);
        for (array, is_stored) in arrays {
            if !cells.contains_key(&array.start) && (is_stored || array.clone().any(|at| written.contains(&at))) {
                written.extend(array.clone());
                cells.extend(array.map(|register| (register, Cell::after(&mut end, ANY))));
            }
        }
        let variables = program.slots.chunk_by(|one, other| one.variable.text == other.variable.text);
        let variables = variables.scan(program.state.start as Register, |end, slots| {
            Some(std::mem::replace(end, *end + slots.len() as Register)..*end)
        });
        let (variables, first_values) = (variables.collect(), program.pool.registers.clone());
        let mut layout = Self { state, cells, written, first_values, member: 0, variables, state_size };
        layout.member = layout.add_temporary();
        layout
    }

    /// The registers of the variable that this one is part of.
    pub fn variable(&self, register: Register) -> Option<std::ops::Range<Register>> {
        let variable = self.variables.get(self.variables.partition_point(|variable| variable.end <= register))?;
        variable.contains(&register).then(|| variable.clone())
    }

    /// Gives the first of their registers.
    pub fn add_constants(&mut self, values: &[i64]) -> Register {
        self.first_values.extend(values);
        (self.first_values.len() - values.len()) as Register
    }

    pub fn add_temporary(&mut self) -> Register {
        let register = self.add_constants(&[0]);
        self.written.insert(register);
        register
    }
}

impl Cell {
    /// The next that holds this range. It moves `end` past itself.
    fn after(end: &mut usize, range: Range) -> Self {
        let holds = |width: &usize| [range.0, range.1].iter().all(|end| matches!(end >> (8 * width - 1), 0 | -1));
        let width = [1, 2, 4].into_iter().find(holds).unwrap_or(8);
        *end = end.next_multiple_of(width) + width;
        Self { offset: *end - width, width, range }
    }

    #[inline]
    pub fn read(self, memory: &[u8]) -> i64 {
        if self.width == 1 {
            return (memory[self.offset] as i8).into();
        }
        let mut bytes = [0; 8];
        bytes[8 - self.width..].copy_from_slice(&memory[self.offset..][..self.width]);
        i64::from_le_bytes(bytes) >> (64 - 8 * self.width)
    }

    #[inline]
    pub fn write(self, memory: &mut [u8], value: i64) {
        match self.width {
            1 => memory[self.offset] = value as u8,
            width => memory[self.offset..][..width].copy_from_slice(&value.to_le_bytes()[..width]),
        }
    }
}
