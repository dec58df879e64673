//! Names, types and parameters, to a checked program.
//!
//! One pass checks and emits. A task is compiled anew for each set of parameters, so all that follows
//! from them is folded, and functions and procedures are expanded where they are called.

mod action;
mod aggregate;
mod arrows;
mod branch;
mod budget;
mod builtin;
mod chance;
mod check;
mod comparison;
pub(crate) mod compute;
mod emit;
mod evaluator;
mod expression;
mod fault;
mod imports;
mod index;
mod layers;
mod library;
mod loops;
mod module;
pub(crate) mod op;
mod operator;
mod parameters;
mod picture;
mod program;
pub(crate) mod register;
mod replace;
mod scope;
mod sensor;
mod statement;
mod task;
mod tighten;
mod value;
mod variable;

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

#[cfg(test)]
pub(crate) use builtin::names as builtin_names;
pub(crate) use check::check_definitions;
pub(crate) use evaluator::{Deferred, Evaluator, Host, Setting, SettingValue};
pub(crate) use fault::{Fault, Trouble};
pub(crate) use imports::{Loader, standard_modules};
pub(crate) use library::{Library, repeated};
pub(crate) use parameters::Given;
pub(crate) use program::{Limit, Mark, Outline, Program};
pub(crate) use task::{TaskCall, compile};
pub(crate) use value::{Family, Type, Value};

use crate::diagnostic::{Diagnostic, Span};
use crate::interface::Word;
use op::Code;
use register::Register;

struct Compiler<'a> {
    library: &'a Library,
    /// Answers the calls that only an experiment can.
    host: Option<&'a dyn Host>,
    errors: Vec<Diagnostic>,
    reported: FxHashSet<Span>,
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

    place: Place,
    /// Whether the code being compiled cannot run with these parameters. It is checked, and dropped.
    dead: bool,
    code: Code,
    store: program::Store,
    constant_registers: FxHashMap<i64, Register>,
    /// The registers that assignment can change.
    changing: FxHashSet<Register>,
    reads: program::Reads,
    marks: indexmap::IndexSet<(Mark, Span)>,
    /// The arrows that surely apply here, by the state that they leave.
    arrows: IndexMap<Word, Span>,
    /// The state before the step, and whether an arrow has been followed.
    arrow_registers: Option<[Register; 2]>,
}

/// Where an expression or statement stands, which decides what it may do.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Constant,
    /// An initial value, which may read this many variables.
    Initial(usize),
    Init,
    Action,
    Perception,
    /// After the action: `step`, rewards, endings and sensors.
    Consequence,
}

impl<'a> Compiler<'a> {
    fn new(library: &'a Library, host: Option<&'a dyn Host>) -> Self {
        Self {
            library,
            host,
            errors: Vec::new(),
            reported: FxHashSet::default(),
            work: 0,
            open_constants: 0,
            scope: scope::Scope::default(),
            names: scope::Names::default(),
            calls: Vec::new(),
            checked: FxHashSet::default(),
            grids: FxHashMap::default(),
            place: Place::Constant,
            dead: false,
            code: Code::new(),
            store: program::Store::default(),
            constant_registers: FxHashMap::default(),
            changing: FxHashSet::default(),
            reads: program::Reads::default(),
            marks: indexmap::IndexSet::new(),
            arrows: IndexMap::new(),
            arrow_registers: None,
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

    fn in_place<T>(&mut self, place: Place, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.place, place);
        let built = build(self);
        self.place = outer;
        built
    }
}
