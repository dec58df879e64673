//! Checks all that a file defines, whether or not anything uses it.

use super::layers::Layer;
use super::scope::{Entity, Home, Local};
use super::{Compiler, Library, Place, Program, TaskCall, Value, compile};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::Name;

/// Checks every constant, function and task of the user's file.
/// Gives the tasks that are meant to run as they stand, each with its program unless it has errors.
pub(crate) fn check_definitions(library: &Library, errors: &mut Vec<Diagnostic>) -> Vec<(Name, Option<Program>)> {
    let (mut outside, mut runnable) = (Compiler::new(library, None), Vec::new());
    for item in &library.root().file.items {
        outside.check_definition(Entity::of(item), Home::default());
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
        let awaits_more = |error: &Diagnostic| match error.code {
            "missing-argument" => error.span() == Some(span),
            code => code == "incomplete-task" && is_base(),
        };
        match compile(library, &TaskCall { layer, arguments: Vec::new(), span: span.clone() }) {
            Err(found) if found.iter().any(awaits_more) => {
                let mut compiler = Compiler::new(library, None);
                compiler.task(layer, &[], None);
                errors.append(&mut compiler.errors);
            }
            compiled => runnable.push((task.name.clone(), compiled.map_err(|found| errors.extend(found)).ok())),
        }
    }
    runnable
}

impl<'a> Compiler<'a> {
    /// Checks a definition that nothing may have used.
    pub(super) fn check_definition(&mut self, entity: Entity<'a>, home: Home) {
        let unknown = |inputs: &[Name]| {
            inputs.iter().map(|name| Local { name: name.clone(), value: Value::Unknown, assignable: false }).collect()
        };
        let name = entity.name();
        match entity {
            Entity::Constant(constant) => _ = self.named_constant(constant, home, &name.span),
            Entity::Function(function) => self.check_uncalled(name, home, unknown(&function.inputs), |compiler| {
                _ = compiler.expression(&function.body)
            }),
            Entity::Procedure(procedure) => {
                self.check_uncalled(name, home, unknown(&procedure.inputs), |compiler| compiler.block(&procedure.body))
            }
            Entity::Variable(..) | Entity::Other(_) => return,
        }
        self.library.note_definition(name, entity.noun());
    }

    fn check_uncalled(&mut self, name: &Name, home: Home, locals: Vec<Local>, body: impl FnOnce(&mut Self)) {
        self.at_home(home, locals, |compiler| {
            compiler.in_place(Place::Consequence, |compiler| compiler.check_dead(&name.span, body))
        });
    }
}
