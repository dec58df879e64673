//! `horizon` and `elapsed`. Time multiplies the states, so it joins them only in a task that reads it.

use crate::compile::bytecode::compute::Binary;
use crate::compile::bytecode::op::Op;
use crate::compile::bytecode::program::{Program, Slot};
use crate::compile::bytecode::register::Register;
use crate::compile::names::inheritance::Members;
use crate::compile::{Compiler, Context, Mark, Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::Values;
use crate::syntax::ast::Name;

#[derive(Default)]
pub(crate) struct Clock {
    /// The task's own, unless it is overridden.
    pub horizon: Option<u32>,
    /// Holds `elapsed`. It lies just after the variables, so that the state can be extended over it.
    register: Register,
    /// The first use of `elapsed` in code that can run.
    first_read: Option<Span>,
}

impl Compiler<'_> {
    /// The horizon that the task declares.
    pub(super) fn horizon(&mut self, members: &Members<'_>) -> Option<u32> {
        let (expr, namespace) = members.horizon?;
        let steps = self.in_namespace(namespace, Vec::new(), |compiler| compiler.amount(expr, 1))?;
        let refusal = || {
            let message = format!("a horizon is at most {} steps, but this is {steps}", u32::MAX);
            Diagnostic::error("too-large", message).at(&expr.span)
        };
        u32::try_from(steps).map_err(|_| self.error(refusal())).ok()
    }

    /// Must come straight after the variables are given their registers.
    pub(super) fn start_clock(&mut self, declared_horizon: Option<u32>) {
        self.clock.horizon = self.library.overrides.horizon.or(declared_horizon);
        if self.clock.horizon.is_some() {
            self.clock.register = self.register();
        }
    }

    pub fn elapsed(&mut self, span: &Span) -> Value {
        if self.context == Context::Constant {
            let message = "`elapsed` changes as the task runs, but this must be known before it does";
            return self.error(Diagnostic::error("not-constant", message).at(span));
        }
        if !self.dead {
            self.clock.first_read.get_or_insert_with(|| span.clone());
        }
        let Some(horizon) = self.clock.horizon else { return Value::Unknown };
        let most = match self.context {
            Context::Action | Context::Perception => horizon.saturating_sub(1),
            Context::AfterAction => horizon,
            Context::Constant | Context::Initial(_) | Context::Init => 0,
        };
        self.reads.state = true;
        Value::Runtime(self.clock.register, Type::Int(0, most.into()))
    }

    pub(super) fn check_needs_no_horizon(&mut self) {
        if let (Some(span), None, false) =
            (&self.clock.first_read, self.clock.horizon, self.library.may_have_lost("horizon"))
        {
            let error = Diagnostic::error("incomplete-task", "`elapsed` needs a task with a horizon").at(span);
            self.errors.push(error.help("add one, such as `horizon 100 steps`; a `limit` is no part of the model"));
        }
    }

    /// Where `elapsed` is read, makes it a variable that each action ends by raising, and ends episodes by it.
    pub(super) fn add_clock(&mut self, program: &mut Program) {
        let Clock { horizon: Some(horizon), register, first_read: Some(ref span) } = self.clock else { return };
        let (horizon, span) = (i64::from(horizon), span.clone());
        program.state.end += 1;
        program.slots.push(Slot {
            name: "elapsed".into(),
            kind: Type::Int(0, horizon),
            values: Values::Integers(0, horizon),
            variable: Name { text: "elapsed".into(), span: span.clone() },
        });
        let (reset, ()) = self.capture(|compiler| compiler.copy(register, &Value::int(0)));
        let (tick, ()) = self.capture(|compiler| compiler.increment(register, 1, &span));
        let (end, ()) = self.capture(|compiler| {
            let elapsed = Value::Runtime(register, Type::Int(0, horizon));
            let is_over = compiler.binary(Binary::Equal, [&elapsed, &Value::int(horizon)], Type::Bool, &span);
            let (test, mark) = (compiler.operand(&is_over), compiler.mark(Mark::Horizon, &span));
            compiler.emit(Op::End { test, mark });
        });
        program.start.splice(0..0, reset);
        program.actions.iter_mut().for_each(|action| action.extend(&tick));
        program.after_overt.extend(&end);
        program.terminal_tests.extend(end);
    }
}
