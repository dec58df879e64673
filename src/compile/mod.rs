//! From syntax trees to a checked program.
//!
//! Data flows through the folders in this order:
//!
//! 1. `load` parses a file and its imports into a [`Library`]. That is done once, and the rest for each task.
//! 2. `names` merges a task with those that it extends, binds its parameters, and resolves names.
//! 3. `task` goes through the variables, actions, rewards and sensors, and their statements.
//! 4. `expression` turns each expression in them into a [`Value`]: a constant, or a register and its type.
//! 5. `bytecode` takes the instructions that those two emit, optimizes them, and holds them as a [`Program`].
//!
//! Stages 3 and 4 check and emit in one pass, and `budget` bounds their work. A task is compiled anew for each set of
//! parameters, so all that follows from them is folded, and functions and procedures are inlined.
//!
//! There are four ways in: [`compile`] for one task, `policy` for a written policy, `check` for all that a file
//! defines, and `evaluator` for the constant expressions of an experiment.

mod budget;
mod bytecode;
mod check;
mod evaluator;
mod expression;
mod load;
mod names;
mod policy;
mod task;
mod value;

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use bytecode::fault::{Fault, FaultCause};
pub(crate) use bytecode::program::{Limit, Mark, Optimum, Outline, Program, Show};
pub(crate) use bytecode::{compute, counts, op, operands, register};
pub(crate) use check::check_definitions;
pub(crate) use evaluator::{Deferred, EXTERNAL, Evaluator, ResultFunctions, Setting, SettingValue};
pub(crate) use expression::aggregate::as_loop;
pub(crate) use expression::builtin::is_aggregate;
#[cfg(test)]
pub(crate) use expression::builtin::names as builtin_names;
pub(crate) use load::imports::{Loader, standard_modules};
pub(crate) use load::library::{Library, repeated};
pub(crate) use load::overrides::TaskOverrides;
pub(crate) use names::parameters::Given;
pub(crate) use policy::{PolicyCall, PolicyProgram, compile_policy};
pub(crate) use task::{TaskCall, compile};
pub(crate) use value::{Family, Type, Value};

use crate::diagnostic::{Diagnostic, Span};
use crate::interface::Word;
use bytecode::program;
use expression::index;
use names::scope;
use op::Code;
use register::Register;

struct Compiler<'a> {
    library: &'a Library,
    /// Answers the calls that only an experiment can.
    host: Option<&'a dyn ResultFunctions>,
    errors: Vec<Diagnostic>,
    reported: FxHashSet<Span>,
    /// The locals and parameters whose use the library has been told of. It spares a lock at each later use.
    used: FxHashSet<Span>,
    work: usize,
    /// How many constants are being worked out, each for the one before.
    open_constants: usize,

    scope: scope::Scope,
    names: scope::Names<'a>,
    /// The functions and procedures being expanded, outermost first.
    calls: Vec<(Span, Span)>,
    /// Every function and procedure that has been expanded, and every branch checked though it cannot run.
    checked: FxHashSet<Span>,
    grids: FxHashMap<usize, Rc<index::Grid>>,

    context: Context,
    /// Whether the code being compiled cannot run with these parameters. It is checked, and dropped.
    dead: bool,
    code: Code,
    pool: program::ConstantPool,
    constant_registers: FxHashMap<i64, Register>,
    /// The registers that assignment can change.
    mutable: FxHashSet<Register>,
    reads: program::Reads,
    clock: task::Clock,
    marks: indexmap::IndexSet<(Mark, Span)>,
    /// The arrows that surely apply here, by the state that they leave.
    arrows: IndexMap<Word, Span>,
    /// The state before the step, and whether an arrow has been followed.
    arrow_registers: Option<[Register; 2]>,
    /// While the start is compiled: the register that chooses between the two forms of a draw from a loop.
    priority_flag: Option<Register>,
}

/// Where an expression or statement stands, which decides what it may do.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Constant,
    /// An initial value, which may read this many variables.
    Initial(usize),
    Init,
    Action,
    Perception,
    /// After the action: `step`, rewards, endings and sensors.
    AfterAction,
}

impl<'a> Compiler<'a> {
    fn new(library: &'a Library, host: Option<&'a dyn ResultFunctions>) -> Self {
        Self {
            library,
            host,
            errors: Vec::new(),
            reported: FxHashSet::default(),
            used: FxHashSet::default(),
            work: 0,
            open_constants: 0,
            scope: scope::Scope::default(),
            names: scope::Names::default(),
            calls: Vec::new(),
            checked: FxHashSet::default(),
            grids: FxHashMap::default(),
            context: Context::Constant,
            dead: false,
            code: Code::new(),
            pool: program::ConstantPool::default(),
            constant_registers: FxHashMap::default(),
            mutable: FxHashSet::default(),
            reads: program::Reads::default(),
            clock: task::Clock::default(),
            marks: indexmap::IndexSet::new(),
            arrows: IndexMap::new(),
            arrow_registers: None,
            priority_flag: None,
        }
    }

    /// Reports an error once for its place, however often a loop or a call comes by.
    fn error(&mut self, mut error: Diagnostic) -> Value {
        if error.span().is_none_or(|span| self.reported.insert(span.clone())) && !self.exhausted() {
            if let (Some((_, call)), "type" | "not-constant") = (self.calls.first(), error.code) {
                error = error.label(call, "in this call");
            }
            self.errors.push(error);
        }
        Value::Unknown
    }

    fn mismatch(&mut self, wanted: &str, found: &Value, span: &Span) -> Value {
        if found.is_unknown() {
            return Value::Unknown;
        }
        let error = Diagnostic::error("type", format!("expected {wanted}, but this is {}", found.noun())).at(span);
        self.error(match (wanted, found.kind()) {
            ("an integer", Some(Type::Real)) => {
                error.help("`/` always gives a real; `div`, `round` and `floor` give integers")
            }
            ("a number" | "an integer" | "a real", Some(Type::Bool)) => error.help("`int(condition)` is 1 or 0"),
            ("true or false", Some(Type::Int(..))) => error.help("compare it, as in `n != 0`"),
            _ => error,
        })
    }

    fn in_context<T>(&mut self, context: Context, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let built = build(self);
        self.context = outer;
        built
    }
}
