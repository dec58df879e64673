//! Every access that native code makes to its memory and its tables.
//!
//! An offset is checked against its array by the task's own code. It is also masked here, and the furthest byte that the
//! mask allows is noted. So no mistake in a check, or in what is known of a range, can lead outside the buffers.

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};

use super::held::{ANY, Held, hull};
use super::layout::Cell;
use super::translator::{Path, Translator};
use crate::compile::register::Register;

/// Buffers of bytes need not be aligned.
const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

impl Translator<'_> {
    /// What a register holds, if no code is needed to tell.
    pub fn known(&self, path: &Path, register: Register) -> Option<Held> {
        let first_value = || Held::Constant(self.layout.first_values.get(register as usize).copied().unwrap_or(0));
        path.registers
            .get(&register)
            .copied()
            .or_else(|| (!self.layout.cells.contains_key(&register)).then(first_value))
    }

    pub fn read(&mut self, path: &mut Path, register: Register) -> Held {
        self.known(path, register).unwrap_or_else(|| {
            let held = self.load(path.block, register, 1, None);
            path.registers.insert(register, held);
            held
        })
    }

    pub fn write(&mut self, path: &mut Path, register: Register, held: Held) {
        if let Some(cell) = self.layout.cells.get(&register) {
            self.store(path.block, *cell, 1, None, held);
            path.elements.clear();
        }
        path.registers.insert(register, held);
    }

    pub fn read_element(&mut self, path: &mut Path, base: Register, length: u32, offset: Held) -> Held {
        if let Some(offset) = offset.constant().filter(|offset| (0..length.into()).contains(offset)) {
            return self.read(path, base + offset as Register);
        }
        let offset = self.bits(path.block, offset);
        if let Some(held) = path.elements.get(&(base, offset)) {
            return *held;
        }
        let held = if self.layout.cells.contains_key(&base) {
            self.load(path.block, base, length, Some(offset))
        } else {
            self.look_up(path.block, &self.layout.first_values[base as usize..][..length as usize], offset)
        };
        path.elements.insert((base, offset), held);
        held
    }

    pub fn write_element(&mut self, path: &mut Path, base: Register, length: u32, offset: Held, held: Held) {
        if let Some(offset) = offset.constant().filter(|offset| (0..length.into()).contains(offset)) {
            return self.write(path, base + offset as Register, held);
        }
        let offset = self.bits(path.block, offset);
        self.store(path.block, self.layout.cells[&base], length, Some(offset), held);
        path.registers.retain(|register, _| !(base..base + length).contains(register));
        path.elements.retain(|(array, _), _| *array != base);
        path.elements.insert((base, offset), held);
    }

    /// An entry of a constant table.
    pub fn look_up(&mut self, block: Block, table: &[i64], offset: Value) -> Held {
        self.work += table.len() / 8;
        if !self.table_starts.contains_key(table) {
            let range = hull(table.iter().map(|value| (*value, *value)));
            self.table_starts.insert(table.to_vec(), (self.attachments.tables.len(), range));
            self.attachments.tables.extend(table);
        }
        let (start, range) = self.table_starts[table];
        let (address, entries) = self.masked(block, self.pointers.tables, table.len(), 8, offset);
        self.attachments.table_reach = self.attachments.table_reach.max(start + entries);
        let flags = FLAGS.with_readonly().with_can_move();
        Held::within(self.at(block).ins().load(I64, flags, address, displacement(8 * start)), range)
    }

    pub fn write_reading(&mut self, block: Block, sensor: usize, held: Held) {
        assert!(sensor < self.program.sensors.len());
        let (value, readings) = (self.storable(block, held), self.pointers.readings);
        self.at(block).ins().store(FLAGS, value, readings, displacement(8 * sensor));
    }

    fn load(&mut self, block: Block, base: Register, length: u32, offset: Option<Value>) -> Held {
        let cell = self.layout.cells[&base];
        let (address, kind) = (self.address(block, cell, length, offset), cell_type(cell));
        let slot = (base as usize).checked_sub(self.program.state.start).and_then(|slot| self.program.slots.get(slot));
        if slot.is_some_and(|slot| slot.kind == crate::compile::Type::Real) && cell.range == ANY {
            return Held::Real(self.at(block).ins().load(F64, FLAGS, address, displacement(cell.offset)));
        }
        let value = self.at(block).ins().load(kind, FLAGS, address, displacement(cell.offset));
        Held::within(if kind == I64 { value } else { self.at(block).ins().sextend(I64, value) }, cell.range)
    }

    fn store(&mut self, block: Block, cell: Cell, length: u32, offset: Option<Value>, held: Held) {
        let address = self.address(block, cell, length, offset);
        let value = match cell_type(cell) {
            I64 => self.storable(block, held),
            narrow => {
                let bits = self.bits(block, held);
                self.at(block).ins().ireduce(narrow, bits)
            }
        };
        self.at(block).ins().store(FLAGS, value, address, displacement(cell.offset));
    }

    /// Eight bytes.
    pub fn storable(&mut self, block: Block, held: Held) -> Value {
        if let Held::Real(value) = held { self.without_negative_zero(block, value) } else { self.bits(block, held) }
    }

    /// Of an element of the array that begins with `cell`, less the cell's own offset.
    fn address(&mut self, block: Block, cell: Cell, length: u32, offset: Option<Value>) -> Value {
        let memory = self.pointers.memory;
        let (address, cells) =
            offset.map_or((memory, 1), |offset| self.masked(block, memory, length as usize, cell.width, offset));
        self.attachments.memory_reach = self.attachments.memory_reach.max(cell.offset + cells * cell.width);
        address
    }

    /// The address of an element, and how many elements it can lead to.
    fn masked(&mut self, block: Block, start: Value, length: usize, width: usize, offset: Value) -> (Value, usize) {
        let reach = length.next_power_of_two();
        let [mask, width] = [reach - 1, width].map(|number| self.integer(block, number as i64));
        let offset = self.at(block).ins().band(offset, mask);
        let bytes = self.at(block).ins().imul(offset, width);
        (self.at(block).ins().iadd(start, bytes), reach)
    }
}

fn cell_type(cell: Cell) -> Type {
    Type::int_with_byte_size(cell.width as u16).expect("a width is 1, 2, 4 or 8")
}

fn displacement(bytes: usize) -> i32 {
    i32::try_from(bytes).expect("so large a task is not translated")
}
