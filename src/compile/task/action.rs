//! Actions, and the members of a family of actions or sensors.

use std::sync::Arc;

use crate::compile::budget::COST_OF_A_MEMBER;
use crate::compile::bytecode::op::Code;
use crate::compile::bytecode::register::Register;
use crate::compile::names::inheritance::Members;
use crate::compile::names::scope::{Local, Namespace};
use crate::compile::{Compiler, Context, Family, Type, Value};
use crate::diagnostic::Diagnostic;
use crate::interface::{ActionInfo, Scalar, Word, applied};
use crate::syntax::ast::{self, Binder, Name};

/// One action, before its statements are compiled.
pub(crate) struct Instance<'a> {
    pub info: ActionInfo,
    pub action: &'a ast::Action,
    pub(super) namespace: Namespace,
    pub(super) locals: Vec<Local>,
}

impl<'a> Compiler<'a> {
    /// The arguments of each member of a family of actions or sensors, and the locals that they bind.
    pub fn instances(&mut self, binders: &[Binder], name: &Name) -> Vec<(Vec<Scalar>, Vec<Local>)> {
        let mut instances = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        let listed = self.attempt(&name.span, |compiler| {
            compiler.unroll(binders, &mut |compiler| {
                let cost = COST_OF_A_MEMBER * binders.len();
                if !compiler.admits(instances.len() + 1, &name.text, &name.span) || !compiler.spend(cost, &name.span) {
                    return false;
                }
                let locals = compiler.scope.locals.clone();
                let error = |code, message: String| Diagnostic::error(code, message).at(&name.span);
                let problem =
                    match locals.iter().map(|local| local.value.scalar().cloned()).collect::<Option<Vec<Scalar>>>() {
                        Some(arguments) if seen.insert(applied("", &arguments, ['(', ')'])) => {
                            instances.push((arguments, locals));
                            return true;
                        }
                        Some(arguments) => error(
                            "duplicate-name",
                            format!("`{}` comes twice", applied(&name.text, &arguments, ['(', ')'])),
                        ),
                        None if locals.iter().any(|local| local.value.is_unknown()) => return false,
                        None => error("type", format!("each argument of `{}` must be a single value", name.text))
                            .help("take a tuple apart with `(a, b) in …`"),
                    };
                compiler.error(problem);
                false
            });
            Value::Unknown
        });
        self.errors.extend(listed.err());
        instances
    }

    pub fn declare_actions(&mut self, members: &Members<'a>, last_action: Register) -> Vec<Instance<'a>> {
        let mut instances = Vec::new();
        for &(action, namespace) in members.actions.values() {
            let family = &action.name.text;
            let mut named = Vec::new();
            for (arguments, locals) in
                self.in_namespace(namespace, Vec::new(), |compiler| compiler.instances(&action.binders, &action.name))
            {
                let name = applied(family, &arguments, ['(', ')']);
                self.pool.words.insert(name.clone());
                named.push((arguments.clone(), Value::symbol(name.clone())));
                instances.push(Instance {
                    info: ActionInfo { name, family: family.clone(), arguments, perceptual: action.perceptual },
                    action,
                    namespace,
                    locals,
                });
            }
            if named.is_empty() {
                self.in_namespace(namespace, Vec::new(), |compiler| {
                    compiler.check_body(&action.binders, &action.name.span, |compiler| {
                        compiler.reads = Default::default();
                        action.guard.iter().for_each(|guard| drop(compiler.guard(guard)));
                        compiler.routine(Context::Action, &action.body)
                    });
                });
            }
            if !action.binders.is_empty() {
                self.names.families.insert(family.clone(), Arc::new(Family { name: family.clone(), members: named }));
            }
        }
        let words = instances.iter().map(|instance| instance.info.name.clone()).chain([Word::from("none")]);
        self.names.last_action = Some(Value::Runtime(last_action, Type::Symbol(Some(words.collect()))));
        self.mutable.insert(last_action);
        instances
    }

    pub fn action(&mut self, instance: &Instance<'_>) -> Code {
        let context = if instance.action.perceptual { Context::Perception } else { Context::Action };
        self.in_namespace(instance.namespace, instance.locals.clone(), |compiler| {
            compiler.capture(|compiler| compiler.routine(context, &instance.action.body)).0
        })
    }
}
