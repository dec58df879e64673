//! What the compiler's caller puts in place of the files' own values.

use super::module::Module;
use crate::compile::repeated;
use crate::diagnostic::Diagnostic;
use crate::interface::Rewards;
use crate::syntax::ast::{ClauseKind, Constant, File, Item, MemberKind, Name, Policy};

/// These hold for every task that is compiled.
#[derive(Clone, Copy, Default)]
pub(crate) struct TaskOverrides {
    pub horizon: Option<u32>,
    pub rewards: Option<Rewards>,
}

/// Each replaces every constant of its name in the nearest file that has one.
pub(crate) fn replace_constants(modules: &mut [Module], replacements: &[Constant]) -> Vec<Diagnostic> {
    let mut errors = repeated(replacements.iter().map(|constant| &constant.name));
    for Constant { name, value } in replacements {
        let replaced = modules.iter_mut().any(|module| {
            let namesakes = constants(&mut module.file).filter(|constant| constant.name.text == name.text);
            namesakes.map(|constant| constant.value = value.clone()).count() > 0
        });
        if !replaced && !modules.iter().any(|module| module.incomplete) {
            errors.push(unknown(modules, name));
        }
    }
    errors
}

fn constants(file: &mut File) -> impl Iterator<Item = &mut Constant> {
    file.items.iter_mut().flat_map(|item| match item {
        Item::Constant(constant) => vec![constant],
        Item::Task(task) | Item::Policy(Policy { own: task, .. }) => (task.members.iter_mut())
            .filter_map(|member| if let MemberKind::Constant(own) = &mut member.kind { Some(own) } else { None })
            .collect(),
        Item::Experiment(experiment) => (experiment.clauses.iter_mut())
            .filter_map(|clause| if let ClauseKind::Constant(own) = &mut clause.kind { Some(own) } else { None })
            .collect(),
        Item::Function(_) | Item::Agent(_) => Vec::new(),
    })
}

fn unknown(modules: &mut [Module], Name { text, span }: &Name) -> Diagnostic {
    let error = Diagnostic::error("unknown-name", format!("there is no constant `{text}` to set")).at(span);
    let owner = modules.iter().flat_map(|module| &module.file.items).find(
        |item| matches!(item, Item::Task(task) if task.parameters.iter().any(|parameter| parameter.name.text == *text)),
    );
    match owner {
        Some(task) => error.help(format!("it is a parameter, so write `--task '{}({text} = …)'`", task.name().text)),
        None => error.offer(text, constants(&mut modules[0].file).map(|constant| constant.name.text.clone())),
    }
}
