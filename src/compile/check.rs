//! Checks all that a file defines, whether or not anything uses it.

use super::names::inheritance::{Layer, find_task};
use super::names::scope::{Entity, Local, Namespace};
use super::{Compiler, Context, Library, PolicyCall, Program, TaskCall, Value, compile, compile_policy};
use crate::diagnostic::Diagnostic;
use crate::interface::Interface;
use crate::syntax::ast::{Name, Policy};

/// Checks every constant, function, task and policy of the user's file.
/// Gives the tasks that are meant to run as they stand, each with its program unless it has errors.
pub(crate) fn check_definitions(library: &Library, errors: &mut Vec<Diagnostic>) -> Vec<(Name, Option<Program>)> {
    let (mut outside, mut runnable) = (Compiler::new(library, None), Vec::new());
    for item in &library.root().file.items {
        outside.check_definition(Entity::of(item), Namespace::default());
    }
    errors.append(&mut outside.errors);
    let mut looked_at = 0;
    for task in library.tasks() {
        // What is too large for one task would most likely cost the next as much time.
        if errors[std::mem::replace(&mut looked_at, errors.len())..].iter().any(|error| error.code == "too-large") {
            break;
        }
        let (layer, span) = (Layer { module: 0, task }, &task.name.span);
        let is_base = || library.tasks().flat_map(|other| &other.base).any(|base| base.name.text == task.name.text);
        let is_incomplete_base = |error: &Diagnostic| match error.code {
            "missing-argument" => error.span() == Some(span),
            code => code == "incomplete-task" && is_base(),
        };
        match compile(library, &TaskCall { layer, arguments: Vec::new(), span: span.clone() }) {
            Err(found) if found.iter().any(is_incomplete_base) => {
                let mut compiler = Compiler::new(library, None);
                compiler.task(layer, &[], None);
                errors.append(&mut compiler.errors);
            }
            compiled => runnable.push((task.name.clone(), compiled.map_err(|found| errors.extend(found)).ok())),
        }
    }
    if !errors.iter().any(|error| error.code == "too-large") {
        library.policies().for_each(|policy| errors.extend(check_policy(library, policy, &runnable)));
    }
    runnable
}

/// Against its task as that stands. If the task needs arguments, the policy is checked where it is used.
fn check_policy(library: &Library, policy: &Policy, runnable: &[(Name, Option<Program>)]) -> Vec<Diagnostic> {
    let layer = match find_task(library, 0, &policy.task) {
        Ok(layer) => layer,
        Err(error) => return Vec::from_iter(error),
    };
    let compiled;
    let task = match runnable.iter().find(|(name, _)| name.span == layer.task.name.span) {
        Some((_, program)) => program.as_ref(),
        None => {
            compiled = compile(library, &TaskCall { layer, arguments: Vec::new(), span: policy.task.span.clone() });
            compiled.as_ref().ok()
        }
    };
    let Some(task) = task else { return Vec::new() };
    // `--rewards hidden` is no mistake of a policy that the command does not use.
    let rewards = task.interface.rewards.filter(|_| library.overrides.rewards.is_none());
    let call = PolicyCall { module: 0, name: policy.own.name.clone(), arguments: Vec::new(), span: None };
    let interface = Interface { rewards, ..task.interface.clone() };
    compile_policy(library, &call, &task.outline, &interface).err().unwrap_or_default()
}

impl<'a> Compiler<'a> {
    /// Checks a definition that nothing may have used.
    pub(super) fn check_definition(&mut self, entity: Entity<'a>, namespace: Namespace) {
        let unknown = |inputs: &[Name]| {
            inputs.iter().map(|name| Local { name: name.clone(), value: Value::Unknown, assignable: false }).collect()
        };
        let name = entity.name();
        match entity {
            Entity::Constant(constant) => _ = self.named_constant(constant, namespace, &name.span),
            Entity::Function(function) => self.check_uncalled(name, namespace, unknown(&function.inputs), |compiler| {
                _ = compiler.function_body(function)
            }),
            Entity::Procedure(procedure) => {
                self.check_uncalled(name, namespace, unknown(&procedure.inputs), |compiler| {
                    compiler.block(&procedure.body)
                })
            }
            Entity::Variable(..) | Entity::State(_) | Entity::Other(_) => return,
        }
        self.library.note_definition(name, entity.noun());
    }

    fn check_uncalled(&mut self, name: &Name, namespace: Namespace, locals: Vec<Local>, body: impl FnOnce(&mut Self)) {
        self.in_namespace(namespace, locals, |compiler| {
            compiler.in_context(Context::AfterAction, |compiler| compiler.check_dead(&name.span, body))
        });
    }
}
