//! What a name means: a local, a part of the task, an item of the file, or a symbol.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::compile::budget::{DEEPEST_CONSTANTS, MOST_SUGGESTIONS};
use crate::compile::bytecode::fault::FaultLocation;
use crate::compile::bytecode::op::Op;
use crate::compile::expression::builtin;
use crate::compile::load::imports::standard_module_defining;
use crate::compile::value::{Array, Family};
use crate::compile::{Compiler, Context, Type, Value};
use crate::diagnostic::{Diagnostic, Span, closest};
use crate::interface::Word;
use crate::syntax::ast::{self, Expr, Grouping, Item, Name, Pattern};
use crate::syntax::composed;

/// Where code was written, and the locals that it can see.
#[derive(Default)]
pub(crate) struct Scope {
    pub namespace: Namespace,
    pub locals: Vec<Local>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Namespace {
    pub module: usize,
    /// A position in [`Names::layers`], inside a task or an experiment.
    pub layer: Option<usize>,
    /// Whether [`Names::policy`] is seen first.
    pub in_policy: bool,
}

impl Namespace {
    pub fn new(module: usize, layer: Option<usize>) -> Self {
        Self { module, layer, in_policy: false }
    }
}

#[derive(Clone)]
pub(crate) struct Local {
    pub name: Name,
    pub value: Value,
    pub assignable: bool,
}

/// The names of the task or experiment being compiled.
#[derive(Default)]
pub(crate) struct Names<'a> {
    /// The parameters of a task, then of the one that it extends, and so on.
    pub layers: Vec<Vec<Local>>,
    pub definitions: IndexMap<Word, Definition<'a>, FxBuildHasher>,
    pub symbols: FxHashSet<Word>,
    pub sensors: Vec<Word>,
    pub symbols_of_states: FxHashSet<Word>,
    pub variables: Vec<Option<Arc<Array>>>,
    /// The actions that take arguments.
    pub families: FxHashMap<Word, Arc<Family>>,
    pub last_action: Option<Value>,
    /// While a policy is compiled, the other names are those of its task.
    pub policy: Option<PolicyNames<'a>>,
    /// A constant is `None` while it is being worked out.
    constants: FxHashMap<Span, Option<Value>>,
}

/// These hide the task's names from the policy, but mean nothing to the task's own constants and functions.
#[derive(Default)]
pub(crate) struct PolicyNames<'a> {
    pub definitions: IndexMap<Word, Definition<'a>, FxBuildHasher>,
    /// Its parameters, and then the sensors and `last_reward`.
    pub inputs: Vec<Local>,
}

#[derive(Clone, Copy)]
pub(crate) struct Definition<'a> {
    pub entity: Entity<'a>,
    pub namespace: Namespace,
    /// The most basic layer to define this name. Layers beneath that one know nothing of it.
    pub deepest: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Entity<'a> {
    Constant(&'a ast::Constant),
    Function(&'a ast::Function),
    Procedure(&'a ast::Procedure),
    Variable(usize, &'a Name),
    /// A variable of the task, as a policy sees it.
    State(&'a Name),
    /// A task, a policy, an agent or an experiment.
    Other(&'a Item),
}

impl<'a> Entity<'a> {
    pub fn of(item: &'a Item) -> Self {
        match item {
            Item::Constant(constant) => Self::Constant(constant),
            Item::Function(function) => Self::Function(function),
            other => Self::Other(other),
        }
    }

    pub fn name(self) -> &'a Name {
        match self {
            Self::Constant(ast::Constant { name, .. })
            | Self::Function(ast::Function { name, .. })
            | Self::Procedure(ast::Procedure { name, .. })
            | Self::Variable(_, name)
            | Self::State(name) => name,
            Self::Other(item) => item.name(),
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Constant(_) => "constant",
            Self::Function(_) => "function",
            Self::Procedure(_) => "procedure",
            Self::Variable(..) => "variable",
            Self::State(_) => "state variable",
            Self::Other(Item::Policy(_)) => "policy",
            Self::Other(Item::Task(_)) => "task",
            Self::Other(Item::Agent(_)) => "agent",
            Self::Other(_) => "experiment",
        }
    }
}

pub(crate) enum Meaning<'a> {
    Local(Local),
    Defined(Entity<'a>, Namespace),
}

impl<'a> Compiler<'a> {
    /// What a word means within a function or a task: a local or a parameter, or else a part of the task.
    fn inner_meaning(&self, word: &str) -> Result<&Local, Option<&Definition<'a>>> {
        let named = |local: &&Local| *local.name.text == *word;
        if let Some(local) = self.scope.locals.iter().rfind(named) {
            return Ok(local);
        }
        if let Some(policy) = self.names.policy.as_ref().filter(|_| self.scope.namespace.in_policy) {
            match (policy.definitions.get(word), policy.inputs.iter().find(named)) {
                (None, None) => {}
                (None, Some(input)) => return Ok(input),
                (definition, _) => return Err(definition),
            }
        }
        let layers = &self.names.layers[self.scope.namespace.layer.ok_or(None)?..];
        if let Some(parameter) = layers[0].iter().find(named) {
            return Ok(parameter);
        }
        match self
            .names
            .definitions
            .get(word)
            .filter(|definition| Some(definition.deepest) >= self.scope.namespace.layer)
        {
            None => layers.iter().flatten().find(named).ok_or(None),
            definition => Err(definition),
        }
    }

    pub fn meaning(&mut self, name: &Name) -> Option<Meaning<'a>> {
        match self.inner_meaning(&name.text) {
            Ok(local) => return Some(Meaning::Local(local.clone())),
            Err(Some(definition)) => return Some(Meaning::Defined(definition.entity, definition.namespace)),
            Err(None) => {}
        }
        match self.library.find(self.scope.namespace.module, name) {
            Ok(found) => found.map(|(module, item)| Meaning::Defined(Entity::of(item), Namespace::new(module, None))),
            Err(error) => {
                Some(Meaning::Local(Local { name: name.clone(), value: self.error(error), assignable: false }))
            }
        }
    }

    pub fn name(&mut self, word: &Word, span: &Span) -> Value {
        self.spend(self.scope.locals.len() / 16, span);
        // A loop over a large grid comes here millions of times, so the usual cases copy nothing but the value.
        match self.inner_meaning(word) {
            Ok(local) => {
                let value = local.value.clone();
                if !self.used.contains(&local.name.span) {
                    self.library.note_use(&local.name.span);
                    self.used.insert(local.name.span.clone());
                }
                value
            }
            Err(Some(&Definition { entity: Entity::Constant(constant), namespace, .. })) => {
                self.named_constant(constant, namespace, span)
            }
            Err(_) => self.outer_name(&Name { text: word.clone(), span: span.clone() }),
        }
    }

    fn outer_name(&mut self, name: &Name) -> Value {
        match self.meaning(name) {
            Some(Meaning::Local(ambiguous)) => ambiguous.value,
            Some(Meaning::Defined(Entity::Constant(constant), namespace)) => {
                self.named_constant(constant, namespace, &name.span)
            }
            Some(Meaning::Defined(Entity::Variable(variable, definition), _)) if !self.is_type_member(name) => {
                self.library.note_use(&definition.span);
                self.variable(variable, name)
            }
            _ if self.is_symbol(&name.text) => Value::symbol(name.text.clone()),
            Some(Meaning::Defined(Entity::State(_), _)) => self.unseen_by_policy(name),
            None if self.names.policy.is_some() && ["elapsed", "last_reward"].contains(&&*name.text) => {
                self.unseen_by_policy(name)
            }
            Some(Meaning::Defined(entity, _)) => {
                let error = Diagnostic::error("type", format!("the {} `{}` is not a value", entity.noun(), name.text));
                self.error(match entity {
                    Entity::Function(_) => error.at(&name.span).help(format!("call it: `{}(…)`", name.text)),
                    _ if self.host.is_some() => {
                        error.at(&name.span).help("a result can name only what this experiment runs")
                    }
                    _ => error.at(&name.span),
                })
            }
            None if &*name.text == "pi" => Value::real(std::f64::consts::PI),
            None if &*name.text == "bool" => Value::Group(Grouping::Set, [false, true].map(Value::bool).into()),
            None if &*name.text == "last_action" => self.last_action(&name.span),
            None if &*name.text == "elapsed" => self.elapsed(&name.span),
            None => self.unknown(name, "name"),
        }
    }

    /// Where a symbol is wanted, a bare word means the symbol, even if a parameter or a variable has that name too.
    pub fn unshadowed(&self, value: Value, span: &Span, wanted: Option<&Type>) -> Value {
        let is_hidden = matches!(wanted, Some(Type::Symbol(_))) && !matches!(value.broad_kind(), Some(Type::Symbol(_)));
        let word = (is_hidden && !value.is_unknown()).then(|| composed(span.text()));
        word.filter(|word| self.is_symbol(word)).map_or(value, Value::symbol)
    }

    pub fn is_symbol(&self, word: &str) -> bool {
        word == "none" || self.symbol_sets().iter().any(|symbols| symbols.contains(word))
    }

    /// As `open` is in `var open: {open, shut}`: no variable can be meant while types are still being worked out.
    fn is_type_member(&self, name: &Name) -> bool {
        self.names.last_action.is_none() && self.is_symbol(&name.text)
    }

    fn symbol_sets(&self) -> [&FxHashSet<Word>; 2] {
        let module = &self.library.modules[self.scope.namespace.module];
        match self.scope.namespace.layer {
            Some(_) => [&self.names.symbols, &module.shared_symbols],
            None => [&self.names.symbols, &module.all_symbols],
        }
    }

    /// The known word that a name most likely misspells.
    pub fn nearest(&self, name: &Name, noun: &str) -> Option<String> {
        let parameters =
            self.scope.namespace.layer.map_or(&[][..], |layer| &self.names.layers[layer..]).iter().flatten();
        let mut candidates: Vec<&str> =
            self.scope.locals.iter().chain(parameters).map(|local| &*local.name.text).collect();
        candidates.extend(self.names.definitions.keys().map(|word| &**word));
        if let Some(policy) = &self.names.policy {
            candidates.extend(policy.definitions.keys().map(|word| &**word));
            candidates.extend(policy.inputs.iter().map(|input| &*input.name.text));
        }
        candidates.extend(self.library.visible(self.scope.namespace.module).map(|item| &*item.name().text));
        candidates.extend(self.symbol_sets().into_iter().flatten().map(|word| &**word));
        if noun == "name" {
            candidates.extend(["last_action", "none", "true", "false"]);
        } else {
            candidates.extend(builtin::names().collect::<Vec<&str>>().iter());
            candidates.extend(self.host.map_or(&[][..], |host| host.functions()));
        }
        closest(&name.text, candidates)
    }

    pub fn unknown(&mut self, name: &Name, noun: &str) -> Value {
        if self.library.may_have_lost(&name.text) || self.reported.contains(&name.span) || self.exhausted() {
            return Value::Unknown;
        }
        let error = Diagnostic::error("unknown-name", format!("unknown {noun} `{}`", name.text)).at(&name.span);
        let nearest = if self.errors.len() < MOST_SUGGESTIONS { self.nearest(name, noun) } else { None };
        // It is no candidate in `nearest`, which also decides whether a sensor's outcome declares a symbol.
        let nearest = nearest.or_else(|| closest(&name.text, ["elapsed"]).filter(|_| noun == "name"));
        let error = match (nearest, standard_module_defining(&name.text)) {
            (Some(candidate), _) => error.help(format!("did you mean `{candidate}`?")),
            (_, Some(module)) => error.help(format!("add `use std.{module}` to the file")),
            _ if self.names.sensors.contains(&name.text) => {
                error.help("a sensor cannot be read; put what is shared in a `fn`")
            }
            _ if noun == "name" && self.host.is_none() => {
                error.help(format!("if it is a symbol, declare it in a type, such as `: {{{}, other}}`", name.text))
            }
            _ => error,
        };
        self.error(error)
    }

    fn last_action(&mut self, span: &Span) -> Value {
        let error = |message| Diagnostic::error("misplaced", message).at(span);
        match (self.context, &self.names.last_action) {
            (Context::AfterAction, Some(value)) => {
                self.reads.last_action = true;
                value.clone()
            }
            _ if self.dead => Value::Unknown,
            (Context::Action | Context::Perception, _) => self.error(
                error("an action cannot read `last_action`")
                    .help("to remember the previous action, keep it in a variable"),
            ),
            _ => self.error(
                error("`last_action` has no value here").help("sensors, `step`, `reward` and `terminal` can read it"),
            ),
        }
    }

    pub fn in_namespace<T>(
        &mut self,
        namespace: Namespace,
        locals: Vec<Local>,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.scope, Scope { namespace, locals });
        let built = build(self);
        self.scope = outer;
        built
    }

    /// Forgets afterwards the locals that `build` binds.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let locals = self.scope.locals.len();
        let built = build(self);
        self.scope.locals.truncate(locals);
        built
    }

    pub fn bind(&mut self, pattern: &Pattern, value: &Value) {
        let local = |(name, value): (&Name, Value)| Local { name: name.clone(), value, assignable: false };
        match &pattern.names[..] {
            [name] => self.scope.locals.push(local((name, value.clone()))),
            names => {
                let parts = self.parts(value, names.len(), &pattern.span);
                self.scope.locals.extend(names.iter().zip(parts).map(local));
            }
        }
    }

    pub fn named_constant(&mut self, constant: &'a ast::Constant, namespace: Namespace, used_at: &Span) -> Value {
        let name = &constant.name;
        if *used_at != name.span {
            self.library.note_use(&name.span);
        }
        match self.names.constants.get(&name.span) {
            Some(Some(value)) => return value.clone(),
            Some(None) => {
                return self
                    .error(Diagnostic::error("cycle", format!("`{}` depends on itself", name.text)).at(used_at));
            }
            None if self.open_constants == DEEPEST_CONSTANTS => {
                let message = format!("constants depend on each other more than {DEEPEST_CONSTANTS} deep here");
                return self.error(Diagnostic::error("too-large", message).at(used_at));
            }
            None => self.names.constants.insert(name.span.clone(), None),
        };
        let (dead, calls) = (std::mem::take(&mut self.dead), std::mem::take(&mut self.calls));
        self.open_constants += 1;
        let value = self.in_namespace(namespace, Vec::new(), |compiler| compiler.constant(&constant.value));
        self.open_constants -= 1;
        (self.dead, self.calls) = (dead, calls);
        self.names.constants.insert(name.span.clone(), Some(value.clone()));
        value
    }

    /// Works out something that must be known before the task runs.
    pub fn constant(&mut self, expr: &Expr) -> Value {
        let attempt = self.attempt(&expr.span, |compiler| compiler.expression(expr));
        attempt.unwrap_or_else(|fault| if self.dead { Value::Unknown } else { self.error(fault) })
    }

    /// As `constant`, but hands back a fault in place of reporting it.
    pub fn attempt(&mut self, span: &Span, build: impl FnOnce(&mut Self) -> Value) -> Result<Value, Diagnostic> {
        let (code, value) = self.capture(|compiler| compiler.in_context(Context::Constant, build));
        match code.first() {
            None if value.is_constant() => Ok(value),
            Some(Op::Fail(location)) => match &self.pool.locations[*location as usize] {
                FaultLocation::Static(fault) => Err((**fault).clone()),
                _ => Ok(Value::Unknown),
            },
            _ => {
                let cause = if code.iter().any(Op::draws) { "is random" } else { "changes as it runs" };
                let message = format!("this must be known before the task runs, but it {cause}");
                Ok(self.error(Diagnostic::error("not-constant", message).at(span)))
            }
        }
    }

    pub fn constant_of(&mut self, expr: &Expr, kind: &Type) -> Value {
        let value = self.constant(expr);
        self.expect(value, kind, &expr.span)
    }
}
