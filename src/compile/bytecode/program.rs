//! A checked task with its parameters fixed, ready to run.

use std::collections::BTreeSet;
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fault::{Fault, FaultLocation};
use super::op::{Code, Lookup, Op};
use super::register::{Register, bits, real};
use crate::capacity::Capacity;
use crate::compile::names::parameters::Given;
use crate::compile::value::{Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Action, Interface, Scalar, Values, Word};
use crate::syntax::ast::Name;

#[derive(Clone)]
pub(crate) struct Program {
    pub interface: Interface,
    pub limit: Option<Limit>,
    pub optimum: Option<Optimum>,
    pub pool: ConstantPool,
    /// The registers that hold the state, one for each of `slots`.
    pub state: Range<usize>,
    pub slots: Vec<Slot>,
    pub last_action: Register,
    /// Draws the first state.
    pub start: Code,
    /// Where `start` draws among the members of a loop: the same, but that it draws [by priority](super::priority).
    pub start_by_priority: Option<Code>,
    /// The statements of each action.
    pub actions: Vec<Code>,
    /// What follows an overt action: `step`, the task's rewards and `terminal`.
    pub after_overt: Code,
    /// The tests for the end that depend on the state alone.
    pub terminal_tests: Code,
    pub success: Option<(Code, Register)>,
    pub sensors: Vec<SensorCode>,
    pub shows: Vec<Show>,
    pub outline: Outline,
    pub capacity: Capacity,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limit {
    pub steps: u64,
    /// Whether perceptual steps are left out of the count.
    pub overt: bool,
}

/// The author's value for the best policy.
#[derive(Clone)]
pub(crate) struct Optimum {
    pub value: f64,
    pub span: Span,
}

/// One variable, or one element of an array.
#[derive(Clone)]
pub(crate) struct Slot {
    pub name: Word,
    pub kind: Type,
    pub values: Values,
    /// The variable's name, where it is declared.
    pub variable: Name,
}

#[derive(Clone)]
pub(crate) struct SensorCode {
    pub code: Code,
    pub reading: Register,
    pub reads: Reads,
}

/// One thing in the picture of a state.
#[derive(Clone)]
pub(crate) struct Show {
    /// Whether it is there.
    pub condition: Option<(Code, Register)>,
    pub code: Code,
    pub mark: (Register, Type),
    /// Its column and row.
    pub place: [Register; 2],
    /// It holds a word.
    pub colour: Option<Register>,
}

/// What a piece of code depends on, besides chance.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reads {
    pub state: bool,
    pub last_action: bool,
}

/// What instructions refer to by number.
#[derive(Clone, Default)]
pub(crate) struct ConstantPool {
    /// The registers before anything runs. Constants live here.
    pub registers: Vec<i64>,
    /// The length of each array that is no part of the state, by its first register.
    pub local_arrays: FxHashMap<Register, usize>,
    pub lookups: Vec<Lookup>,
    pub locations: Vec<FaultLocation>,
    pub words: IndexSet<Word, FxBuildHasher>,
}

/// Where the parts of a task were written, and what it says of itself.
#[derive(Clone)]
pub(crate) struct Outline {
    pub name: Name,
    /// Those that the task was asked for with.
    pub arguments: Vec<Given>,
    /// Its own, and then those of the tasks that it extends, each with its value.
    pub parameters: Vec<(Name, Value)>,
    /// For each action, the name of its declaration.
    pub actions: Vec<Span>,
    /// For each action, its guard. It is empty if none has one.
    pub guards: Vec<Option<Span>>,
    pub sensors: Vec<SensorFamily>,
    pub states: Vec<Name>,
    pub aliases: Vec<(Vec<Name>, Span)>,
    pub marks: IndexSet<(Mark, Span)>,
    pub allowed: Vec<Name>,
    pub needs_memory: Option<Span>,
    /// Where an `optimum` is written that no longer holds, and what changed the task, such as "`extends`".
    pub dropped_optimum: Option<(Span, &'static str)>,
    pub defines_success: bool,
    pub picture: Option<Picture>,
}

#[derive(Clone)]
pub(crate) struct Picture {
    pub layout: Word,
    /// Of the variables that hold the column and the row.
    pub slots: [usize; 2],
}

#[derive(Clone)]
pub(crate) struct SensorFamily {
    pub name: Name,
    /// Otherwise it is a variable, in a task that declares no sensors.
    pub declared: bool,
    /// Each member's position in the interface, and its indices.
    pub members: Vec<(usize, Vec<Scalar>)>,
}

/// Something that a task says may happen.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Mark {
    Reward,
    Ending,
    /// The ending of a task that reads `elapsed`.
    Horizon,
}

impl Outline {
    /// Of a model that has nothing but actions and one sensor.
    pub fn plain(name: Name, actions: Vec<Span>, sensor: Name) -> Self {
        let sensors = vec![SensorFamily { name: sensor, declared: false, members: vec![(0, Vec::new())] }];
        let (states, aliases, marks, allowed) = Default::default();
        Self {
            name,
            arguments: Vec::new(),
            parameters: Vec::new(),
            actions,
            guards: Vec::new(),
            sensors,
            states,
            aliases,
            marks,
            allowed,
            needs_memory: None,
            dropped_optimum: None,
            defines_success: false,
            picture: None,
        }
    }
}

impl ConstantPool {
    pub fn encode(&mut self, scalar: &Scalar) -> i64 {
        match scalar {
            Scalar::Bool(value) => i64::from(*value),
            Scalar::Int(value) => *value,
            Scalar::Real(value) => bits(*value),
            Scalar::Symbol(word) | Scalar::Text(word) => self.words.insert_full(word.clone()).0 as i64,
        }
    }

    pub fn decode(&self, value: i64, kind: &Type) -> Scalar {
        match kind {
            Type::Bool => Scalar::Bool(value != 0),
            Type::Int(..) => Scalar::Int(value),
            Type::Real => Scalar::Real(real(value)),
            Type::Symbol(_) => Scalar::Symbol(self.words[value as usize].clone()),
            Type::Text(_) => Scalar::Text(self.words[value as usize].clone()),
        }
    }

    /// The register value of a word. Actions, states and `none` always have one.
    pub fn word(&self, word: &str) -> i64 {
        self.words.get_index_of(word).map_or(-1, |number| number as i64)
    }

    pub fn explain(&self, fault: Fault) -> Diagnostic {
        self.locations[fault.location as usize].explain(fault.cause, |value, kind| self.decode(value, kind))
    }
}

impl Program {
    /// Gives up a declared optimum, because `cause` has changed the task.
    pub fn drop_optimum(&mut self, cause: &'static str) {
        if let Some(optimum) = self.optimum.take() {
            self.outline.dropped_optimum = Some((optimum.span, cause));
        }
    }

    /// Names a state by its symbol in a task with only `states`, and otherwise as `x=1,done=false`.
    pub fn state_name(&self, values: impl IntoIterator<Item = i64>) -> String {
        let by_symbol = self.slots.len() == 1 && !self.outline.states.is_empty();
        let parts = self.slots.iter().zip(values).map(|(slot, value)| match self.pool.decode(value, &slot.kind) {
            value if by_symbol => value.to_string(),
            value => format!("{}={value}", slot.name),
        });
        if self.slots.is_empty() { "only_state".to_owned() } else { parts.collect::<Vec<_>>().join(",") }
    }

    /// The variables that some code reads, or that are among its results.
    pub fn slots_read(&self, code: &[Op], results: impl IntoIterator<Item = Register>) -> BTreeSet<usize> {
        let registers = code.iter().flat_map(|op| op.inputs().into_iter().flatten().chain(op.array().unwrap_or(0..0)));
        let read = registers.chain(results).map(|register| register as usize).filter(|at| self.state.contains(at));
        read.map(|at| at - self.state.start).collect()
    }

    /// The slot of the variable that `states` declares.
    pub fn state_slot(&self) -> Option<usize> {
        self.slots.iter().position(|slot| &*slot.name == "state").filter(|_| !self.outline.states.is_empty())
    }

    /// The least and greatest register value of each slot.
    pub fn slot_bounds(&self) -> impl Iterator<Item = (i64, i64)> {
        self.slots.iter().map(|slot| match &slot.kind {
            Type::Bool => (0, 1),
            Type::Int(least, most) => (*least, *most),
            Type::Real => (i64::MIN, i64::MAX),
            Type::Symbol(_) | Type::Text(_) => (0, self.pool.words.len() as i64),
        })
    }

    /// The two that make up an action or, without one, the start.
    #[inline(always)]
    pub fn routines_of(&self, action: Option<Action>) -> [&[Op]; 2] {
        let is_overt = action.is_some_and(|action| !self.interface.actions[action].perceptual);
        [
            action.map_or(&self.start, |action| &self.actions[action]),
            if is_overt { &self.after_overt } else { &self.terminal_tests },
        ]
    }

    /// The register value of `last_action`.
    pub fn last_action_after(&self, action: Option<Action>) -> i64 {
        let none = self.pool.registers[self.last_action as usize];
        action.map_or(none, |action| self.pool.word(&self.interface.actions[action].name))
    }

    pub fn routines(&self) -> impl Iterator<Item = &Code> {
        let sensors = self.sensors.iter().map(|sensor| &sensor.code);
        [&self.start, &self.after_overt].into_iter().chain(&self.actions).chain(sensors)
    }
}
