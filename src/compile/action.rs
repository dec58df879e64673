//! Actions, and the members of a family of actions or sensors.

use std::sync::Arc;

use super::budget::COST_OF_A_MEMBER;
use super::layers::Members;
use super::op::Code;
use super::register::Register;
use super::scope::{Home, Local};
use super::{Compiler, Family, Place, Type, Value};
use crate::diagnostic::Diagnostic;
use crate::interface::{ActionInfo, Scalar, Word, applied};
use crate::syntax::ast::{self, Binder, Name};

/// One action, before its statements are compiled.
pub(super) struct Instance<'a> {
    pub info: ActionInfo,
    pub action: &'a ast::Action,
    home: Home,
    locals: Vec<Local>,
}

impl<'a> Compiler<'a> {
    /// The arguments of each member of a family of actions or sensors, and the locals that they bind.
    pub(super) fn instances(&mut self, binders: &[Binder], name: &Name) -> Vec<(Vec<Scalar>, Vec<Local>)> {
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

    pub(super) fn declare_actions(&mut self, members: &Members<'a>, last_action: Register) -> Vec<Instance<'a>> {
        let mut instances = Vec::new();
        for &(action, home) in members.actions.values() {
            let family = &action.name.text;
            let mut named = Vec::new();
            for (arguments, locals) in
                self.at_home(home, Vec::new(), |compiler| compiler.instances(&action.binders, &action.name))
            {
                let name = applied(family, &arguments, ['(', ')']);
                self.store.words.insert(name.clone());
                named.push((arguments.clone(), Value::symbol(name.clone())));
                instances.push(Instance {
                    info: ActionInfo { name, family: family.clone(), arguments, perceptual: action.perceptual },
                    action,
                    home,
                    locals,
                });
            }
            if named.is_empty() {
                self.at_home(home, Vec::new(), |compiler| {
                    compiler.check_body(&action.binders, &action.name.span, |compiler| {
                        compiler.routine(Place::Action, &action.body)
                    });
                });
            }
            if !action.binders.is_empty() {
                self.names.families.insert(family.clone(), Arc::new(Family { name: family.clone(), members: named }));
            }
        }
        let words = instances.iter().map(|instance| instance.info.name.clone()).chain([Word::from("none")]);
        self.names.last_action = Some(Value::Held(last_action, Type::Symbol(Some(words.collect()))));
        self.changing.insert(last_action);
        instances
    }

    pub(super) fn action(&mut self, instance: &Instance<'_>) -> Code {
        let place = if instance.action.perceptual { Place::Perception } else { Place::Action };
        self.at_home(instance.home, instance.locals.clone(), |compiler| {
            compiler.capture(|compiler| compiler.routine(place, &instance.action.body)).0
        })
    }
}
