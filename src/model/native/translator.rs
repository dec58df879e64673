//! The state of a translation into Cranelift's instructions, and its smallest steps.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{AbiParam, Block, Function, InstBuilder, MemFlagsData, Signature, Type, Value};
use cranelift_codegen::isa::CallConv;
use rustc_hash::FxHashMap;

use super::call::{Call, Exit, ExitCause};
use super::families::Relocations;
use super::held::{Fact, Held, Range};
use super::layout::Layout;
use crate::compile::Program;
use crate::compile::op::Op;
use crate::compile::register::Register;

/// A translation may take so much work for each instruction that it is allowed.
const WORK_PER_INSTRUCTION: usize = 50;

/// One way through the code so far.
#[derive(Clone)]
pub(super) struct Path {
    /// Where its next instruction goes.
    pub block: Block,
    /// Of a register in memory, this is a copy that may be forgotten.
    pub registers: FxHashMap<Register, Held>,
    /// Copies of the elements that have been read, by their array and their offset.
    pub elements: FxHashMap<(Register, Value), Held>,
}

/// A branch, whose two sides may yet be joined without it.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    pub parent: Block,
    pub condition: Value,
    /// If the condition holds, and if not.
    pub sides: [Block; 2],
}

/// A real that depends only on one integer, which has few values.
pub(super) struct Tabulated {
    pub index: Value,
    pub least: i64,
    pub values: Vec<i64>,
}

/// What native code is given, besides the action.
#[derive(Clone, Copy)]
pub(super) struct Pointers {
    pub memory: Value,
    pub tables: Value,
    pub readings: Value,
    pub call: Value,
}

/// What native code needs beside it.
#[derive(Default)]
pub(super) struct Attachments {
    pub tables: Vec<i64>,
    pub exits: Vec<Exit>,
    pub interpreted: Vec<Op>,
    pub relocations: Relocations,
    /// How many bytes of memory, and how many entries of the tables, an access can reach.
    pub memory_reach: usize,
    pub table_reach: usize,
}

pub(super) struct Translator<'t> {
    pub program: &'t Program,
    pub layout: &'t Layout,
    pub function: &'t mut Function,
    pub pointers: Pointers,
    /// The address of what calls `interpret`.
    pub interpreter: usize,
    pub attachments: Attachments,
    /// Where each table begins, by its contents.
    pub table_starts: FxHashMap<Vec<i64>, (usize, Range)>,
    pub tabulated: FxHashMap<Value, Tabulated>,
    /// What follows if a condition holds, and if it does not.
    pub implied: FxHashMap<Value, [Vec<Fact>; 2]>,
    /// By each of their sides.
    pub forks: FxHashMap<Block, Fork>,
    pub work: usize,
    pub most_instructions: usize,
}

impl Translator<'_> {
    pub fn at(&mut self, block: Block) -> FuncCursor<'_> {
        FuncCursor::new(self.function).at_bottom(block)
    }

    pub fn new_block(&mut self) -> Block {
        let block = self.function.dfg.make_block();
        self.function.layout.append_block(block);
        block
    }

    /// Gives nothing once the translation has cost too much.
    pub fn spend(&mut self, work: usize) -> Option<()> {
        self.work += work;
        (self.function.dfg.num_insts().max(self.work / WORK_PER_INSTRUCTION) < self.most_instructions).then_some(())
    }

    /// The same path, going on in another block.
    pub fn branched(&mut self, path: &Path) -> Path {
        self.work += path.registers.len() + path.elements.len();
        Path { block: self.new_block(), ..path.clone() }
    }

    pub fn integer(&mut self, block: Block, value: i64) -> Value {
        self.at(block).ins().iconst(I64, value)
    }

    pub fn bits(&mut self, block: Block, held: Held) -> Value {
        match held {
            Held::Constant(value) => self.integer(block, value),
            Held::Bits(value, _) => value,
            Held::Real(value) => {
                let value = self.without_negative_zero(block, value);
                self.at(block).ins().bitcast(I64, MemFlagsData::new(), value)
            }
        }
    }

    pub fn without_negative_zero(&mut self, block: Block, value: Value) -> Value {
        let zero = self.at(block).ins().f64const(0.0);
        self.at(block).ins().fadd(value, zero)
    }

    pub fn real(&mut self, block: Block, held: Held) -> Value {
        match held {
            Held::Constant(value) => self.at(block).ins().f64const(f64::from_bits(value as u64)),
            Held::Bits(value, _) => self.at(block).ins().bitcast(F64, MemFlagsData::new(), value),
            Held::Real(value) => value,
        }
    }

    /// Ends the run in a fault if `is_wrong`. The culprit is an integer or a float.
    pub fn check(&mut self, path: &mut Path, is_wrong: Value, exit: Exit, culprit: Option<Value>) {
        let (wrong, right) = (self.new_block(), self.new_block());
        self.at(path.block).ins().brif(is_wrong, wrong, &[], right, &[]);
        if let Some(culprit) = culprit {
            self.report(wrong, culprit, std::mem::offset_of!(Call<'_>, culprit));
        }
        self.leave(wrong, exit);
        path.block = right;
    }

    pub fn leave(&mut self, block: Block, exit: Exit) {
        if Some(block) != self.function.layout.entry_block() {
            self.function.layout.set_cold(block);
        }
        let position = self.integer(block, self.attachments.exits.len() as i64);
        self.attachments.exits.push(exit);
        self.at(block).ins().return_(&[position]);
    }

    /// Sets one of the numbers at the start of `Call`.
    pub fn report(&mut self, block: Block, value: Value, offset: usize) {
        let call = self.pointers.call;
        self.at(block).ins().store(MemFlagsData::trusted(), value, call, offset as i32);
    }

    /// Calls an `extern "C"` function.
    pub fn call(&mut self, block: Block, address: usize, arguments: &[Value], result: Type) -> Value {
        let convention: CallConv = self.function.signature.call_conv;
        let mut signature = Signature::new(convention);
        signature.params.extend(arguments.iter().map(|value| AbiParam::new(self.function.dfg.value_type(*value))));
        signature.returns.push(AbiParam::new(result));
        let (signature, address) = (self.function.import_signature(signature), self.integer(block, address as i64));
        let call = self.at(block).ins().call_indirect(signature, address, arguments);
        self.function.dfg.first_result(call)
    }
}

pub(super) fn exit(location: u32, cause: ExitCause) -> Exit {
    Exit { location, cause }
}
