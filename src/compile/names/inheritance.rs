//! Merges a task with those that it extends: later parts add, replace by name, or drop.

use indexmap::IndexMap;

use super::scope::{Definition, Entity, Namespace};
use crate::compile::budget::MOST_LAYERS;
use crate::compile::load::imports::standard_module_defining;
use crate::compile::{Compiler, Library, repeated};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Rewards, Word};
use crate::syntax::ast::{self, Block, Dropped, Expr, Generator, Item, Member, MemberKind, Name};

/// A task, with the module that it is written in.
#[derive(Clone, Copy)]
pub(crate) struct Layer<'a> {
    pub module: usize,
    pub task: &'a ast::Task,
}

#[derive(Clone, Copy)]
pub(crate) enum Declared<'a> {
    Variable(&'a ast::Variable),
    States(&'a [Name], &'a Span),
}

#[derive(Default)]
pub(crate) struct Members<'a> {
    pub variables: IndexMap<Word, (Declared<'a>, Namespace)>,
    pub actions: IndexMap<Word, (&'a ast::Action, Namespace)>,
    pub sensors: IndexMap<Word, (&'a ast::Sensor, Namespace)>,
    pub discount: Option<(&'a Expr, Namespace)>,
    pub limit: Option<((&'a Expr, bool), Namespace)>,
    pub horizon: Option<(&'a Expr, Namespace)>,
    pub reward_visibility: Option<Rewards>,
    pub optimum: Option<(&'a Expr, Namespace)>,
    /// Where a base declares an optimum that `extends` has dropped.
    pub dropped_optimum: Option<Span>,
    pub start: Option<(&'a Expr, Namespace)>,
    pub success: Option<(&'a Expr, Namespace)>,
    pub picture: Option<(&'a ast::Picture, Namespace)>,
    pub shows: Vec<(&'a ast::Show, Namespace)>,
    pub inits: Vec<(&'a Block, Namespace)>,
    pub steps: Vec<(&'a Block, Namespace)>,
    pub rewards: Vec<(&'a ast::Reward, Namespace)>,
    pub terminals: Vec<(&'a Expr, Namespace)>,
    pub aliases: Vec<Alias<'a>>,
    pub requirements: Vec<(Requirement<'a>, Namespace)>,
    pub allowed: Vec<Name>,
    pub needs_memory: Option<Span>,
}

pub(crate) struct Alias<'a> {
    pub states: &'a [Name],
    pub name: Option<&'a Name>,
    pub span: &'a Span,
}

pub(crate) struct Requirement<'a> {
    pub condition: &'a Expr,
    pub generator: &'a Generator,
    pub message: &'a Expr,
}

impl Declared<'_> {
    pub fn span(&self) -> &Span {
        match self {
            Self::Variable(variable) => &variable.name.span,
            Self::States(_, span) => span,
        }
    }
}

/// The task that a name means. `Err(None)` where an earlier error explains its absence.
pub(crate) fn find_task<'a>(library: &'a Library, module: usize, name: &Name) -> Result<Layer<'a>, Option<Diagnostic>> {
    match library.find(module, name)? {
        Some((module, Item::Task(task))) => Ok(Layer { module, task }),
        Some((_, item)) => {
            let message = format!("`{}` is the name of a {}, not of a task", name.text, Entity::of(item).noun());
            Err(Some(Diagnostic::error("type", message).at(&name.span)))
        }
        None if library.may_have_lost(&name.text) => Err(None),
        None => {
            let error = Diagnostic::error("unknown-name", format!("unknown task `{}`", name.text)).at(&name.span);
            let tasks = library.visible(module).filter(|item| matches!(item, Item::Task(_)));
            Err(Some(match standard_module_defining(&name.text) {
                Some(standard) => error.help(format!("add `use std.{standard}` to the file")),
                None => error.offer(&name.text, tasks.map(|task| &task.name().text)),
            }))
        }
    }
}

/// A task, the one that it extends, and so on.
pub(crate) fn inheritance_chain<'a>(
    library: &'a Library,
    top: Layer<'a>,
) -> Result<Vec<Layer<'a>>, Option<Diagnostic>> {
    let (mut layers, mut layer) = (vec![top], top);
    while let Some(base) = &layer.task.base {
        layer = find_task(library, layer.module, &base.name)?;
        if layers.iter().any(|known| std::ptr::eq(known.task, layer.task)) {
            let message = format!("`{}` is defined in terms of itself", base.name.text);
            return Err(Some(Diagnostic::error("cycle", message).at(&base.name.span)));
        }
        if layers.len() == MOST_LAYERS {
            let message = format!("tasks extend each other more than {MOST_LAYERS} deep here");
            return Err(Some(Diagnostic::error("too-large", message).at(&base.name.span)));
        }
        layers.push(layer);
    }
    Ok(layers)
}

impl<'a> Compiler<'a> {
    pub fn merge(&mut self, layers: &[Layer<'a>]) -> Members<'a> {
        let mut members = Members::default();
        for (depth, layer) in layers.iter().enumerate().rev() {
            let namespace = Namespace::new(layer.module, Some(depth));
            self.check_repeats(layer.task);
            for member in &layer.task.members {
                if let MemberKind::Drop(dropped) = &member.kind {
                    self.drop_inherited(&mut members, dropped);
                }
            }
            if let Some((optimum, _)) = members.optimum.take_if(|_| !layer.task.is_instance) {
                members.dropped_optimum = Some(optimum.span.clone());
            }
            layer.task.members.iter().for_each(|member| self.add(&mut members, member, namespace));
        }
        self.names.sensors = members.sensors.keys().cloned().collect();
        self.names.variables = vec![None; members.variables.len()];
        members
    }

    fn add(&mut self, members: &mut Members<'a>, member: &'a Member, namespace: Namespace) {
        let mut declare = |word: &Word, declared, name| {
            let (variable, _) = members.variables.insert_full(word.clone(), (declared, namespace));
            self.define(word, Entity::Variable(variable, name), namespace);
        };
        match &member.kind {
            MemberKind::Variable(variable) => {
                declare(&variable.name.text, Declared::Variable(variable), &variable.name)
            }
            MemberKind::States(states) => declare(&"state".into(), Declared::States(states, &member.span), &states[0]),
            MemberKind::Constant(constant) => self.define(&constant.name.text, Entity::Constant(constant), namespace),
            MemberKind::Function(function) => self.define(&function.name.text, Entity::Function(function), namespace),
            MemberKind::Procedure(procedure) => {
                self.define(&procedure.name.text, Entity::Procedure(procedure), namespace)
            }
            MemberKind::Action(action) => _ = members.actions.insert(action.name.text.clone(), (action, namespace)),
            MemberKind::Sensor(sensor) => _ = members.sensors.insert(sensor.name.text.clone(), (sensor, namespace)),
            MemberKind::Discount(discount) => members.discount = Some((discount, namespace)),
            MemberKind::Limit { steps, overt } => members.limit = Some(((steps, *overt), namespace)),
            MemberKind::Horizon(steps) => members.horizon = Some((steps, namespace)),
            MemberKind::RewardVisibility(rule) => members.reward_visibility = Some(*rule),
            MemberKind::Optimum(value) => (members.optimum, members.dropped_optimum) = (Some((value, namespace)), None),
            MemberKind::Start(start) => members.start = Some((start, namespace)),
            MemberKind::Success(success) => members.success = Some((success, namespace)),
            MemberKind::Picture(picture) => members.picture = Some((picture, namespace)),
            MemberKind::Show(show) => members.shows.push((show, namespace)),
            MemberKind::Init(block) => members.inits.push((block, namespace)),
            MemberKind::Step(block) => members.steps.push((block, namespace)),
            MemberKind::Reward(reward) => members.rewards.push((reward, namespace)),
            MemberKind::Terminal(condition) => members.terminals.push((condition, namespace)),
            MemberKind::Alias { states, name } => {
                members.aliases.push(Alias { states, name: name.as_ref(), span: &member.span })
            }
            MemberKind::Require { condition, generator, message } => {
                members.requirements.push((Requirement { condition, generator, message }, namespace));
            }
            MemberKind::Allow(rules) => members.allowed.extend(rules.iter().cloned()),
            MemberKind::NeedsMemory => members.needs_memory = Some(member.span.clone()),
            MemberKind::Drop(_) => {}
        }
    }

    pub fn define(&mut self, word: &Word, entity: Entity<'a>, namespace: Namespace) {
        let depth = namespace.layer.unwrap_or(0);
        let error = |message: String| Diagnostic::error("duplicate-name", message).at(&entity.name().span);
        if let Some(parameter) = self.names.layers[depth..].iter().flatten().find(|local| local.name.text == *word) {
            self.error(error(format!("`{word}` is already a parameter")).label(&parameter.name.span, "the parameter"));
        }
        let inherited = self.names.definitions.get(word).copied().filter(|inherited| inherited.deepest > depth);
        if let Some(inherited) = inherited.filter(|inherited| inherited.entity.noun() != entity.noun()) {
            let message = format!("a {} cannot replace the {} `{word}`", entity.noun(), inherited.entity.noun());
            self.error(error(message).label(&inherited.entity.name().span, "inherited from here"));
        }
        let deepest = inherited.map_or(depth, |inherited| inherited.deepest);
        self.names.definitions.insert(word.clone(), Definition { entity, namespace, deepest });
    }

    /// Values, actions and sensors each have names of their own, and some parts may be given only once.
    pub fn check_repeats(&mut self, task: &ast::Task) {
        let mut spaces: [Vec<Name>; 4] = Default::default();
        for member in &task.members {
            let word = |text: &str| Name { text: text.into(), span: member.span.clone() };
            let (space, name) = match &member.kind {
                MemberKind::Constant(ast::Constant { name, .. }) | MemberKind::Variable(ast::Variable { name, .. }) => {
                    (0, name.clone())
                }
                MemberKind::Function(ast::Function { name, inputs, .. })
                | MemberKind::Procedure(ast::Procedure { name, inputs, .. }) => {
                    self.errors.extend(repeated(inputs));
                    (0, name.clone())
                }
                MemberKind::States(states) => {
                    self.errors.extend(repeated(states));
                    (0, word("state"))
                }
                MemberKind::Action(action) => (1, action.name.clone()),
                MemberKind::Sensor(sensor) => (2, sensor.name.clone()),
                MemberKind::Discount(_) => (3, word("discount")),
                MemberKind::Limit { .. } => (3, word("limit")),
                MemberKind::Horizon(_) => (3, word("horizon")),
                MemberKind::RewardVisibility(_) => (3, word("rewards")),
                MemberKind::Optimum(_) => (3, word("optimum")),
                MemberKind::Start(_) => (3, word("start")),
                MemberKind::Success(_) => (3, word("success")),
                MemberKind::Picture(_) => (3, word("picture")),
                _ => continue,
            };
            spaces[space].push(name);
        }
        self.errors.extend(spaces.iter().flat_map(repeated));
    }

    fn drop_inherited(&mut self, members: &mut Members<'a>, dropped: &Dropped) {
        fn remove<T>(parts: &mut IndexMap<Word, T>, names: &[Name], noun: &str) -> Vec<Diagnostic> {
            let missing = names.iter().filter_map(|name| {
                let error =
                    Diagnostic::error("unknown-name", format!("there is no inherited {noun} `{}` to drop", name.text));
                parts.shift_remove(&name.text).is_none().then(|| error.at(&name.span).offer(&name.text, parts.keys()))
            });
            missing.collect()
        }
        match dropped {
            Dropped::Sensors(names) => self.errors.extend(remove(&mut members.sensors, names, "sensor")),
            Dropped::Actions(names) => self.errors.extend(remove(&mut members.actions, names, "action")),
            Dropped::Every(what) => match &*what.text {
                "sensors" => members.sensors.clear(),
                "rewards" => members.rewards.clear(),
                "terminal" => members.terminals.clear(),
                "step" => members.steps.clear(),
                "init" => members.inits.clear(),
                "aliases" => members.aliases.clear(),
                "limit" => members.limit = None,
                "horizon" => members.horizon = None,
                "optimum" => (members.optimum, members.dropped_optimum) = (None, None),
                "success" => members.success = None,
                "picture" => (members.picture, members.shows) = (None, Vec::new()),
                other => {
                    let parts = [
                        "sensors", "rewards", "terminal", "step", "init", "aliases", "limit", "horizon", "optimum",
                        "success", "picture",
                    ];
                    let error =
                        Diagnostic::error("unknown-name", format!("`{other}` is not something to drop")).at(&what.span);
                    self.error(
                        error.offer(other, parts).help("for one by name, write `drop sensor …` or `drop action …`"),
                    );
                }
            },
        }
    }
}
