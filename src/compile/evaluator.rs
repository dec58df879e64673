//! Works out the constant expressions of an experiment: its budgets, settings, tables and claims.

use std::sync::Arc;

use super::budget::MOST_LAYERS;
use super::names::inheritance::{Layer, find_task};
use super::names::parameters::Given;
use super::names::scope::{Entity, Local, Namespace};
use super::{Compiler, Family, Library, PolicyCall, TaskCall, Value, repeated};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Interface, Word};
use crate::syntax::ast::{self, Argument, Binder, Expr, ExprKind, Item, Name, Reference};

/// Supplies the functions that give an experiment's results.
pub(crate) trait ResultFunctions {
    fn functions(&self) -> &'static [&'static str];

    /// Is told of every call that is written, even one that is not made.
    fn note_call(&self, function: &str);

    /// An error with the code `fault` means that there is no such result. Any other is a mistake in the call.
    fn call(&self, function: &str, arguments: &[Given], span: &Span) -> Result<Value, Diagnostic>;
}

/// Stands in place of an algorithm, to declare an agent that is not ours.
pub(crate) const EXTERNAL: &str = "external";

/// An algorithm with all its settings, after any named agents are followed.
pub(crate) struct AgentCall {
    pub algorithm: Name,
    /// If so, `algorithm` is the agent that was declared to be.
    pub is_external: bool,
    pub settings: Vec<Setting>,
}

#[derive(Clone)]
pub(crate) struct Setting {
    pub name: Option<Name>,
    pub value: SettingValue,
    pub span: Span,
}

#[derive(Clone)]
pub(crate) enum SettingValue {
    Constant(Value),
    /// A word that only the algorithm knows, such as `greedy` or `epsilon(0.1)`.
    Form(Name, Vec<Setting>),
    /// A `policy`, which has a value only once the sensors have.
    Deferred(Deferred),
}

#[derive(Clone)]
pub(crate) struct Deferred {
    pub expr: Expr,
    namespace: Namespace,
}

pub(crate) struct Evaluator<'a>(Compiler<'a>);

impl<'a> Evaluator<'a> {
    /// Sees what the user's file sees.
    pub fn new(library: &'a Library, host: Option<&'a dyn ResultFunctions>) -> Self {
        let mut compiler = Compiler::new(library, host);
        compiler.names.layers.push(Vec::new());
        compiler.names.symbols = library.root().all_symbols.clone();
        compiler.scope.namespace.layer = Some(0);
        Self(compiler)
    }

    pub fn bind(&mut self, name: &Name, value: Value) {
        self.0.names.layers[0].push(Local { name: name.clone(), value, assignable: false });
    }

    pub fn define_constant(&mut self, constant: &'a ast::Constant) {
        self.0.define(&constant.name.text, Entity::Constant(constant), self.0.scope.namespace);
    }

    pub fn define_function(&mut self, function: &'a ast::Function) {
        self.0.define(&function.name.text, Entity::Function(function), self.0.scope.namespace);
    }

    pub fn declare_symbols(&mut self, symbols: impl IntoIterator<Item = Word>) {
        self.0.names.symbols.extend(symbols);
    }

    /// Lets expressions name a task's actions and what its sensors show.
    pub fn declare_interface(&mut self, interface: &Interface) {
        for family in
            interface.actions.chunk_by(|a, b| a.family == b.family).filter(|family| !family[0].arguments.is_empty())
        {
            let name = family[0].family.clone();
            let members = family.iter().map(|action| (action.arguments.clone(), Value::symbol(action.name.clone())));
            self.0.names.families.insert(name.clone(), Arc::new(Family { name, members: members.collect() }));
        }
        self.declare_symbols(interface.actions.iter().map(|action| action.family.clone()));
        self.declare_symbols(interface.sensors.iter().flat_map(|sensor| sensor.values.symbols()));
    }

    /// Checks the constants and functions that were defined, used or not.
    pub fn check_definitions(&mut self) {
        for definition in self.0.names.definitions.clone().into_values() {
            self.0.check_definition(definition.entity, definition.namespace);
        }
    }

    pub fn report(&mut self, error: Diagnostic) {
        self.0.error(error);
    }

    pub fn mismatch(&mut self, wanted: &str, found: &Value, span: &Span) {
        self.0.mismatch(wanted, found, span);
    }

    pub fn into_errors(self) -> Vec<Diagnostic> {
        self.0.errors
    }

    pub fn constant(&mut self, expr: &Expr) -> Value {
        self.0.constant(expr)
    }

    /// A value, or the fault that leaves the expression without one.
    pub fn attempt(&mut self, expr: &Expr) -> Result<Value, Diagnostic> {
        self.0.attempt(&expr.span, |compiler| compiler.expression(expr))
    }

    pub fn attempt_with(&mut self, deferred: &Deferred, bindings: Vec<(Word, Value)>) -> Result<Value, Diagnostic> {
        let local =
            |(text, value)| Local { name: Name { text, span: deferred.expr.span.clone() }, value, assignable: false };
        self.0.in_namespace(deferred.namespace, bindings.into_iter().map(local).collect(), |compiler| {
            compiler.attempt(&deferred.expr.span, |compiler| compiler.expression(&deferred.expr))
        })
    }

    pub fn amount(&mut self, expr: &Expr, least: u64) -> Option<u64> {
        self.0.amount(expr, least)
    }

    pub fn items(&mut self, collection: &Value, span: &Span) -> Option<Arc<[Value]>> {
        self.0.items(collection, span)
    }

    /// The values of some expressions for each binding of the loops, and `None` for each that has a fault.
    pub fn tabulate(
        &mut self,
        binders: &[Binder],
        columns: &[&Expr],
        span: &Span,
    ) -> Result<Vec<Vec<Option<Value>>>, Diagnostic> {
        let mut rows = Vec::new();
        self.0.attempt(span, |compiler| {
            compiler.unroll(binders, &mut |compiler| {
                let cell = |column: &&Expr| compiler.attempt(&column.span, |compiler| compiler.expression(column)).ok();
                rows.push(columns.iter().map(cell).collect());
                true
            });
            if rows.is_empty() {
                compiler.check_body(binders, span, |compiler| {
                    columns.iter().for_each(|column| drop(compiler.expression(column)))
                });
            }
            Value::Unknown
        })?;
        Ok(rows)
    }

    pub fn task(&mut self, reference: &Reference) -> Option<TaskCall<'a>> {
        let arguments = self.0.given(&reference.arguments);
        let layer = find_task(self.0.library, 0, &reference.name).map_err(|error| self.0.errors.extend(error)).ok()?;
        Some(TaskCall { layer, arguments, span: reference.span.clone() })
    }

    /// The written policy that a reference leads to, through any named agents. A nearer argument replaces a farther one.
    pub fn policy(&mut self, reference: &Reference) -> Option<PolicyCall> {
        self.policy_in(reference, self.0.scope.namespace)
    }

    fn policy_in(&mut self, reference: &Reference, namespace: Namespace) -> Option<PolicyCall> {
        let mut followed = vec![(reference, namespace)];
        let (module, policy) = loop {
            let (reference, namespace) = followed[followed.len() - 1];
            match self.0.library.find(namespace.module, &reference.name).ok()?? {
                (module, Item::Policy(policy)) => break (module, policy),
                (module, Item::Agent(agent)) if followed.len() <= MOST_LAYERS => {
                    followed.push((&agent.algorithm, Namespace::new(module, None)));
                }
                _ => return None,
            }
        };
        self.declare_symbols(policy.own.symbols.iter().cloned());
        let mut arguments = Vec::<Given>::new();
        for (reference, namespace) in followed {
            let mut own = self.0.in_namespace(namespace, Vec::new(), |compiler| compiler.given(&reference.arguments));
            self.0.name_positional(&mut own, &Layer { module, task: &policy.own });
            own.retain(|given| !arguments.iter().flat_map(|nearer| &nearer.name).any(|name| given.is_named(name)));
            arguments.extend(own);
        }
        Some(PolicyCall { module, name: policy.own.name.clone(), arguments, span: Some(reference.span.clone()) })
    }

    /// The written policy that a setting names. It reports one that names none.
    pub fn named_policy(&mut self, Deferred { expr, namespace }: &Deferred) -> Option<PolicyCall> {
        let reference = match &expr.kind {
            ExprKind::Name(word) => Some((Name { text: word.clone(), span: expr.span.clone() }, Vec::new())),
            ExprKind::Call(name, arguments) => Some((name.clone(), arguments.to_vec())),
            _ => None,
        };
        let reference = reference.map(|(name, arguments)| Reference { name, arguments, span: expr.span.clone() });
        let call = reference.and_then(|reference| self.policy_in(&reference, *namespace));
        if call.is_none() {
            let error = Diagnostic::error("setting", format!("`{}` is not a written policy", expr.span.one_line()));
            let names = Vec::from_iter(self.0.library.policies().map(|policy| policy.own.name.text.clone()));
            self.report(error.at(&expr.span).offer(&expr.span.one_line(), &names));
        }
        call
    }

    /// Follows `agent B = A(k = 2)` down to an algorithm. A nearer setting replaces a farther one.
    pub fn agent(&mut self, reference: &Reference, defining: Option<&Name>) -> Option<AgentCall> {
        let compiler = &mut self.0;
        let (mut reference, mut namespace) = (reference, compiler.scope.namespace);
        let (mut settings, mut followed) = (Vec::<Setting>::new(), Vec::from_iter(defining));
        loop {
            let own = compiler.in_namespace(namespace, Vec::new(), |compiler| compiler.settings(&reference.arguments));
            let word = |setting: &Setting| setting.name.as_ref().map(|name| name.text.clone());
            let nearer: Vec<Word> = settings.iter().filter_map(word).collect();
            settings.extend(own.into_iter().filter(|setting| word(setting).is_none_or(|word| !nearer.contains(&word))));
            match compiler
                .library
                .find(namespace.module, &reference.name)
                .map_err(|error| compiler.error(error))
                .ok()?
            {
                Some((_, Item::Agent(_))) if followed.len() == MOST_LAYERS => {
                    let message = format!("agents are defined by each other more than {MOST_LAYERS} deep here");
                    compiler.error(Diagnostic::error("too-large", message).at(&reference.name.span));
                    return None;
                }
                // In `agent nsm = nsm(k = 2)`, the second is the algorithm.
                Some((module, Item::Agent(agent))) if followed.iter().all(|name| name.span != agent.name.span) => {
                    followed.push(&agent.name);
                    (reference, namespace) = (&agent.algorithm, Namespace::new(module, None));
                }
                _ => {
                    let declared = followed.pop().filter(|_| *reference.name.text == *EXTERNAL);
                    let algorithm = declared.unwrap_or(&reference.name).clone();
                    return Some(AgentCall { algorithm, is_external: declared.is_some(), settings });
                }
            }
        }
    }
}

impl Compiler<'_> {
    fn settings(&mut self, arguments: &[Argument]) -> Vec<Setting> {
        self.errors.extend(repeated(arguments.iter().filter_map(|argument| argument.name.as_ref())));
        let settings = arguments.iter().map(|argument| {
            let Argument { name, value: expr, .. } = argument;
            let form = match &expr.kind {
                ExprKind::Name(word) => Some((Name { text: word.clone(), span: expr.span.clone() }, &[][..])),
                ExprKind::Call(name, arguments)
                    if !super::expression::builtin::names().any(|builtin| *builtin == *name.text) =>
                {
                    Some((name.clone(), &arguments[..]))
                }
                _ => None,
            };
            let value = match form.filter(|(word, _)| self.meaning(word).is_none()) {
                _ if name.as_ref().is_some_and(|name| &*name.text == "policy") => {
                    SettingValue::Deferred(Deferred { expr: expr.clone(), namespace: self.scope.namespace })
                }
                Some((word, arguments)) => SettingValue::Form(word, self.settings(arguments)),
                None => SettingValue::Constant(self.given(std::slice::from_ref(argument)).remove(0).value),
            };
            Setting { name: name.clone(), value, span: expr.span.clone() }
        });
        settings.collect()
    }

    pub(super) fn host_call(&mut self, name: &Name, arguments: &[Argument], span: &Span) -> Option<Value> {
        let host = self.host.filter(|host| host.functions().contains(&&*name.text))?;
        host.note_call(&name.text);
        self.errors.extend(repeated(arguments.iter().filter_map(|argument| argument.name.as_ref())));
        let given = arguments.iter().map(|argument| Given {
            name: argument.name.clone(),
            value: self.expression(&argument.value),
            span: argument.value.span.clone(),
        });
        let given: Vec<Given> = given.collect();
        if self.dead || given.iter().any(|given| given.value.is_unknown() || !given.value.is_constant()) {
            return Some(Value::Unknown);
        }
        Some(match host.call(&name.text, &given, span) {
            Ok(value) => value,
            Err(error) if error.code == "fault" => self.fail(error),
            Err(error) => self.error(error),
        })
    }
}
