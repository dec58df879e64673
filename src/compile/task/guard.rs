//! Guards. The agent is shown which actions are allowed, so each action's guard is compiled as one more sensor.

use super::action::Instance;
use super::sensor::Sensors;
use crate::compile::bytecode::emit::booleans;
use crate::compile::bytecode::op::Op;
use crate::compile::bytecode::program::SensorFamily;
use crate::compile::{Compiler, Context, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{ALLOWED, Scalar, applied};
use crate::syntax::ast::{Expr, Name};

impl Compiler<'_> {
    /// Adds the sensor `allowed[a]` for every action, if any has a guard. Gives the place of each action's guard.
    pub(super) fn guards(&mut self, instances: &[Instance<'_>], sensors: &mut Sensors) -> Vec<Option<Span>> {
        let spans: Vec<_> =
            instances.iter().map(|instance| Some(instance.action.guard.as_ref()?.span.clone())).collect();
        let Some(first) = spans.iter().flatten().next() else { return Vec::new() };
        let mut members = Vec::new();
        for instance in instances {
            let (indices, guard) = (vec![Scalar::Symbol(instance.info.name.clone())], instance.action.guard.as_ref());
            self.in_namespace(instance.namespace, instance.locals.clone(), |compiler| {
                compiler.add_sensor(applied(ALLOWED, &indices, ['[', ']']), 0.0, first, sensors, |compiler| {
                    Some((guard.map_or(Value::bool(true), |guard| compiler.guard(guard)), booleans()))
                });
            });
            members.push((sensors.infos.len() - 1, indices));
        }
        // A sensor of the task's own keeps the name.
        if sensors.families.iter().all(|family| *family.name.text != *ALLOWED) {
            let name = Name { text: ALLOWED.into(), span: first.clone() };
            sensors.families.push(SensorFamily { name, declared: false, members });
        }
        spans
    }

    pub(super) fn guard(&mut self, condition: &Expr) -> Value {
        let (code, holds) = self
            .capture(|compiler| compiler.in_context(Context::AfterAction, |compiler| compiler.condition(condition)));
        let refusal = |message| Diagnostic::error("misplaced", message).at(&condition.span);
        if code.iter().any(Op::draws) {
            return self.error(refusal("a guard cannot be random").help("draw into a variable, and test that"));
        }
        if self.reads.last_action {
            let advice = "to remember the previous action, keep it in a variable";
            return self.error(refusal("a guard cannot read `last_action`").help(advice));
        }
        self.code.extend(code);
        holds
    }
}
