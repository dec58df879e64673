//! Arrows between named states.

use std::sync::Arc;

use crate::compile::bytecode::op::{Code, Op};
use crate::compile::bytecode::register::Register;
use crate::compile::names::scope::Entity;
use crate::compile::value::Array;
use crate::compile::{Compiler, Context, Value};
use crate::diagnostic::Diagnostic;
use crate::interface::{Scalar, Values};
use crate::syntax::ast::{Arrow, ArrowArm, Name, Statement};

impl Compiler<'_> {
    /// Compiles the statements of `init`, an action, or the `step` that follows one. Arrows test the state before it all.
    pub fn routine(&mut self, context: Context, block: &[Statement]) {
        if let (Some(state), false) = (self.named_state(), context == Context::AfterAction) {
            let [before, followed] = self.arrow_registers();
            self.emit(Op::Move { to: before, from: state.first });
            self.copy(followed, &Value::bool(false));
        }
        self.in_context(context, |compiler| compiler.block(block));
    }

    fn arrow_registers(&mut self) -> [Register; 2] {
        let registers = self.arrow_registers.unwrap_or_else(|| [self.register(), self.register()]);
        *self.arrow_registers.insert(registers)
    }

    /// The variable that `states` declares.
    pub fn named_state(&self) -> Option<Arc<Array>> {
        let Entity::Variable(variable, _) = self.names.definitions.get("state")?.entity else { return None };
        let state = self.names.variables[variable].clone()?;
        let symbolic = matches!(&state.values, Values::Listed(listed) if matches!(listed[0], Scalar::Symbol(_)));
        (symbolic && state.dimensions.is_empty()).then_some(state)
    }

    pub fn check_state(&mut self, state: &Array, name: &Name) {
        if let Values::Listed(states) = &state.values
            && !self.names.symbols_of_states.contains(&name.text)
            && !self.library.may_have_lost(&name.text)
        {
            let error = Diagnostic::error("unknown-name", format!("unknown state `{}`", name.text)).at(&name.span);
            self.error(error.offer(&name.text, states.iter().map(Scalar::to_string)));
        }
    }

    pub fn follow(&mut self, arrows: &[Arrow]) {
        let Some(state) = self.named_state() else {
            if !self.library.may_have_lost("states") {
                let error = Diagnostic::error("misplaced", "arrows need a task with `states`").at(&arrows[0].span);
                self.error(error.help("list them, as in `states a, b`, or assign a variable with `=`"));
            }
            return;
        };
        self.check_may_change(&state, &arrows[0].span);
        let [before, followed] = self.arrow_registers();
        let mut arms: Vec<Code> = Vec::new();
        for arrow in arrows {
            self.check_state(&state, &arrow.from);
            if let Some(first) = self.arrows.get(&arrow.from.text).cloned() {
                let error = Diagnostic::error("duplicate-arrow", format!("two arrows leave `{}`", arrow.from.text));
                let error = error.label(&arrow.span, "the second").label(&first, "the first");
                self.error(error.help("for a random step, write `a -> choose { 0.5: b, else: c }`"));
            }
            self.arrows.entry(arrow.from.text.clone()).or_insert_with(|| arrow.span.clone());
            let (code, ()) = self.capture(|compiler| {
                let location = compiler.location(&arrow.span);
                compiler.emit(Op::Once { flag: followed, location });
                compiler.fork(&state, arrow);
            });
            arms.push(code);
        }
        arms.push(Code::new());
        let selector = self.find(before, arrows.iter().map(|arrow| Scalar::Symbol(arrow.from.text.clone())).collect());
        self.emit_switch(selector, arms);
    }

    fn fork(&mut self, state: &Array, arrow: &Arrow) {
        if let Some(amount) = &arrow.pays {
            self.pay(amount, &amount.span);
        }
        let chances: Vec<_> = arrow.arms.iter().map(|arm| (arm.probability.as_ref(), &arm.to.span)).collect();
        match self.draw_arm(&chances, &arrow.span) {
            Value::Runtime(selector, _) => {
                let arms =
                    arrow.arms.iter().map(|arm| self.capture(|compiler| compiler.arrive(state, arm)).0).collect();
                self.emit_switch(selector, arms);
            }
            sure => {
                for (position, arm) in arrow.arms.iter().enumerate() {
                    match sure == Value::int(position as i64) {
                        true => self.arrive(state, arm),
                        false => self.check_only(|compiler| compiler.arrive(state, arm)),
                    }
                }
            }
        }
    }

    fn arrive(&mut self, state: &Array, arm: &ArrowArm) {
        self.check_state(state, &arm.to);
        if let Some(amount) = &arm.pays {
            self.pay(amount, &amount.span);
        }
        self.copy(state.first, &Value::symbol(arm.to.text.clone()));
    }
}
