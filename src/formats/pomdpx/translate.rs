//! A POMDPX file as a task: a variable for each state variable, and in each action only what that changes.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::parse::{File, Kind, Table, Variable, mistake};
use super::tree::{Forest, Node, Tree};
use crate::capacity::Quota;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::formats::spelling::{Naming, banner, wrapped};
use crate::formats::task::{self, chance, draw, number, pattern, task_name};
use crate::formats::xml::{self, Element};
use crate::formats::{ReadOptions, Translation};
use crate::interface::Word;

/// The cells that may be filled in, beyond a few for each byte of the file. It grows with the limit on expansion.
const LEAST_WORK: u64 = 2_000_000;
const WORK_PER_BYTE: u64 = 8;

/// These words mean nothing special in a task that has neither `states` nor the sensor of a converted `.POMDP` file.
const NAMING: Naming =
    Naming { is_legal: |name| task::is_legal(name) || ["none", "state", "seen"].contains(&name), ..task::NAMING };

pub(super) fn translate(source: &Arc<Source>, options: ReadOptions) -> Result<Translation, Diagnostic> {
    let document = xml::parse(source, "pomdpx", options.capacity)?;
    let root = Element::root(&document, source);
    let file = File::read(root, options)?;
    let work = options.capacity.scaled(Quota::Expansion, LEAST_WORK + WORK_PER_BYTE * source.text().len() as u64);
    let mut forest = Forest::new(&file.variables, work as usize, options.capacity.of(Quota::Edges));
    let initial = file.initial.iter().map(|table| forest.grow(table)).collect::<Result<Vec<_>, _>>()?;
    let actions = actions(&file, &mut forest, options)?;
    let endings = endings(&file, &actions, &mut forest);
    let task = Task::new(&file, &forest, &actions, options.capacity.of(Quota::FileSize));

    let title = Path::new(source.name()).file_stem().unwrap_or_default().to_string_lossy();
    let mut text = format!("{}task {} {{\n  discount {}\n", banner(&title), task_name(&title), number(file.discount));
    text += &task.variables(&initial)?;
    for (variable, values) in endings {
        let (name, values) =
            (&task.names[variable], Vec::from_iter(values.iter().map(|value| &task.values[variable][*value as usize])));
        text += &match values[..] {
            [only] => format!("  terminal when {name} == {only}\n"),
            _ => wrapped(&format!("  terminal when {name} in {{"), values, ",", "    ") + "}\n",
        };
    }
    for (action, name) in actions.iter().zip(&task.action_names) {
        text += &task.action(action, name)?;
        if text.len() > options.capacity.of(Quota::FileSize) {
            return Err(too_long(&root.span(), options));
        }
    }
    text += &(task.sensors(&actions) + "}\n");
    if task.room.get() == 0 {
        return Err(too_long(&root.span(), options));
    }
    let observed = file.initial.iter().map(|table| file.variables[table.variable].is_observed).collect();
    Ok(Translation { text, observed, warnings: Vec::from_iter(forest.warning.clone()) })
}

fn too_long(span: &Span, options: ReadOptions) -> Diagnostic {
    let message = format!("as a task, this would take more than {} bytes", options.capacity.of(Quota::FileSize));
    Diagnostic::error("too-large", message).at(span).help(Quota::FileSize.remedy())
}

/// One combination of the action variables, with a tree for each table.
struct Action {
    name: Word,
    transitions: Vec<Tree>,
    observations: Vec<Tree>,
    rewards: Vec<Tree>,
}

/// The last variable changes fastest, as in SARSOP.
fn actions(file: &File, forest: &mut Forest<'_>, options: ReadOptions) -> Result<Vec<Action>, Diagnostic> {
    let own: Vec<_> = file.variables.iter().enumerate().filter(|(_, variable)| variable.kind == Kind::Action).collect();
    let count = own.iter().fold(1_usize, |count, (_, variable)| count.saturating_mul(variable.values.len()));
    if count > options.capacity.of(Quota::Members) {
        let error =
            Diagnostic::error("too-large", "the action variables have too many combinations").at(&own[0].1.span);
        return Err(error.help(Quota::Members.remedy()));
    }
    // A value is in the names of an equal share of the actions.
    let share =
        |values: &IndexSet<Word>| values.iter().map(|value| value.len() + 1).sum::<usize>() * (count / values.len());
    if own.iter().map(|(_, variable)| share(&variable.values)).sum::<usize>() > options.capacity.of(Quota::FileSize) {
        return Err(too_long(&own[0].1.span, options));
    }
    let action = |mut rest: usize| {
        let mut words = Vec::new();
        for (variable, Variable { values, .. }) in own.iter().rev() {
            forest.fixed[*variable] = Some((rest % values.len()) as u32);
            words.push(&*values[rest % values.len()]);
            rest /= values.len();
        }
        words.reverse();
        let mut grow = |tables: &[Table]| tables.iter().map(|table| forest.grow(table)).collect::<Result<Vec<_>, _>>();
        let (transitions, observations, rewards) =
            (grow(&file.transitions)?, grow(&file.observations)?, grow(&file.rewards)?);
        // `last_action` is `none` at the start.
        let name = Some(words.join("_")).filter(|name| name != "none").unwrap_or("none_".to_owned()).into();
        Ok(Action { name, transitions, observations, rewards })
    };
    (0..count).map(action).collect()
}

/// The format has no endings. A value counts as one if a variable that has it keeps it, and nothing more is paid.
fn endings(file: &File, actions: &[Action], forest: &mut Forest<'_>) -> Vec<(usize, Vec<u32>)> {
    let mut endings = Vec::new();
    for (position, &Table { variable, .. }) in file.initial.iter().enumerate() {
        let count = file.variables[variable].values.len();
        let mut is_ending = |value: u32| {
            let stays =
                |forest: &Forest<'_>, leaf| *forest.node(leaf) == Node::Keep || forest.sure_value(leaf) == Some(value);
            let is_unpaid = |forest: &Forest<'_>, leaf| *forest.node(leaf) == Node::Reward(0);
            actions.iter().all(|action| {
                forest.always(action.transitions[position], (variable, value), &stays)
                    && action.rewards.iter().all(|reward| forest.always(*reward, (variable, value), &is_unpaid))
            })
        };
        let values: Vec<u32> = (0..count as u32).filter(|value| is_ending(*value)).collect();
        endings.extend((1..count).contains(&values.len()).then_some((variable, values)));
    }
    endings
}

struct Task<'a> {
    file: &'a File,
    forest: &'a Forest<'a>,
    /// By variable. Both forms of a state variable share a name.
    names: Vec<String>,
    /// For a copy of a state variable from before the step.
    earlier_names: Vec<String>,
    values: Vec<Vec<String>>,
    action_names: Vec<String>,
    /// The bytes that may still be written. Once there are none, expressions are left out, and the text is of no use.
    room: Cell<usize>,
}

/// Gives the text of a leaf, or of a split on an observation, after an opening.
type Leaf<'l> = &'l dyn Fn(&Node, &str, &str) -> String;

fn is_condition(variable: &Variable) -> bool {
    variable.values.len() == 2 && ["false", "true"].iter().all(|word| variable.values.contains(*word))
}

/// `rock_0` and `rock_1` give `rock`.
fn shared_name(previous: &str, current: &str) -> Word {
    let length: usize =
        previous.chars().zip(current.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let stem = previous[..length].trim_end_matches(['_', '-', '.']);
    if stem.is_empty() { current.into() } else { stem.into() }
}

impl<'a> Task<'a> {
    fn new(file: &'a File, forest: &'a Forest<'a>, actions: &[Action], room: usize) -> Self {
        let variables = &file.variables;
        let valued = variables.iter().filter(|variable| variable.kind != Kind::Action && !is_condition(variable));
        let symbols: IndexSet<Word> =
            [&"none".into()].into_iter().chain(valued.flat_map(|variable| &variable.values)).cloned().collect();
        let action_names = NAMING.names(&Vec::from_iter(actions.iter().map(|action| action.name.clone())), "a");
        let stems = variables.iter().enumerate().map(|(number, variable)| match variable.kind {
            Kind::Previous => shared_name(&variable.name, &variables[number + 1].name),
            Kind::Current => format!("{}_before", shared_name(&variables[number - 1].name, &variable.name)).into(),
            _ => variable.name.clone(),
        });
        // A variable would hide a symbol or an action of its name.
        let symbol_names = NAMING.names(&Vec::from_iter(symbols.iter().cloned()), "v");
        let taken: IndexSet<Word> = symbol_names.iter().chain(&action_names).map(|name| name.as_str().into()).collect();
        let earlier_names =
            NAMING.names(&Vec::from_iter(taken.iter().cloned().chain(stems)), "v").split_off(taken.len());
        let names = (0..variables.len())
            .map(|number| earlier_names[number - usize::from(variables[number].kind == Kind::Current)].clone());
        let values = variables.iter().map(|variable| {
            let symbol = |value: &Word| {
                symbols.get_index_of(value).filter(|_| !is_condition(variable)).map(|at| symbol_names[at].clone())
            };
            variable.values.iter().map(|value| symbol(value).unwrap_or_else(|| value.to_string())).collect()
        });
        Self {
            file,
            forest,
            names: names.collect(),
            values: values.collect(),
            earlier_names,
            action_names,
            room: room.into(),
        }
    }

    /// `copied` are the state variables whose earlier values have to be read from a copy.
    fn expression(&self, tree: Tree, opening: &str, indent: &str, copied: &BTreeSet<usize>, leaf: Leaf<'_>) -> String {
        let Some(room) = Some(self.room.get()).filter(|room| *room > 0) else { return String::new() };
        let text = self.matched(tree, opening, indent, copied, leaf);
        // Its parts have been counted already, and are counted afresh as the whole.
        self.room.set(self.room.get().min(room.saturating_sub(text.len())));
        text
    }

    fn matched(&self, tree: Tree, opening: &str, indent: &str, copied: &BTreeSet<usize>, leaf: Leaf<'_>) -> String {
        let (parent, branches) = match self.forest.node(tree) {
            Node::Split(parent, branches) if self.file.variables[*parent].kind != Kind::Observation => {
                (parent, branches)
            }
            node => return leaf(node, opening, indent),
        };
        let (mut arms, inner) = (IndexMap::<Tree, Vec<&str>>::new(), format!("{indent}  "));
        branches
            .iter()
            .zip(&self.values[*parent])
            .for_each(|(branch, value)| arms.entry(*branch).or_default().push(value));
        let commonest =
            arms.values().enumerate().max_by_key(|(_, values)| values.len()).map_or(0, |(position, _)| position);
        arms.move_index(commonest, arms.len() - 1);
        let arms = arms.iter().enumerate().map(|(position, (branch, values))| {
            let opening = pattern(values, position + 1 == arms.len() && values.len() > 1, &inner);
            stacker::maybe_grow(64 << 10, 1 << 20, || self.expression(*branch, &opening, &inner, copied, leaf) + ",\n")
        });
        let subject = if copied.contains(parent) { &self.earlier_names[parent + 1] } else { &self.names[*parent] };
        format!("{opening}match {subject} {{\n{}{indent}}}", arms.collect::<String>())
    }

    fn drawn(&self, variable: usize, tree: Tree, opening: &str, indent: &str, copied: &BTreeSet<usize>) -> String {
        self.expression(tree, opening, indent, copied, &|node, opening, indent| match node {
            Node::Distribution(chances) => {
                let named = chances
                    .iter()
                    .map(|&(value, bits)| (&*self.values[variable][value as usize], f64::from_bits(bits)));
                draw(opening, named.collect(), indent)
            }
            _ => format!("{opening}{}", self.names[variable]),
        })
    }

    fn type_of(&self, variable: usize, extra: Option<&str>, opening: &str) -> String {
        if is_condition(&self.file.variables[variable]) {
            return format!("{opening}{{{}}}", self.values[variable].join(", "));
        }
        let values: IndexSet<&str> = self.values[variable].iter().map(String::as_str).chain(extra).collect();
        wrapped(&format!("{opening}{{"), values, ",", "    ") + "}"
    }

    /// The positions of some tables, such that each comes after those of its own step that it reads.
    fn in_order(&self, tables: &[Table], trees: &[Tree]) -> Result<Vec<usize>, Diagnostic> {
        let positions: FxHashMap<usize, usize> = tables.iter().map(|table| table.variable).zip(0..).collect();
        // Nodes are added last first, so that tables which are free of each other keep their order.
        let (mut graph, node) =
            (DiGraph::<usize, ()>::new(), |position: usize| NodeIndex::new(tables.len() - 1 - position));
        (0..tables.len()).rev().for_each(|position| _ = graph.add_node(position));
        for (position, tree) in trees.iter().enumerate() {
            let parents = self.forest.parents(*tree).into_iter().filter_map(|parent| positions.get(&parent));
            parents.for_each(|parent| _ = graph.add_edge(node(*parent), node(position), ()));
        }
        let order =
            petgraph::algo::toposort(&graph, None).map(|order| order.into_iter().map(|node| graph[node]).collect());
        order.map_err(|cycle| {
            let table = &tables[graph[cycle.node_id()]];
            mistake(
                format!("`{}` depends on itself, through its parents", self.file.variables[table.variable].name),
                &table.span,
            )
        })
    }

    fn variables(&self, initial: &[Tree]) -> Result<String, Diagnostic> {
        let (tables, none) = (&self.file.initial, &BTreeSet::new());
        let has_parents = |position: &usize| matches!(self.forest.node(initial[*position]), Node::Split(..));
        let declarations = tables.iter().enumerate().map(|(position, &Table { variable, .. })| {
            let opening = self.type_of(variable, None, &format!("  var {}: ", self.names[variable])) + " = ";
            match has_parents(&position) {
                true => format!("{opening}{}\n", self.values[variable][0]),
                false => self.drawn(variable, initial[position], &opening, "  ", none) + "\n",
            }
        });
        let later = self.in_order(tables, initial)?.into_iter().filter(has_parents).map(|position| {
            let variable = tables[position].variable;
            self.drawn(variable, initial[position], &format!("    {} = ", self.names[variable]), "    ", none) + "\n"
        });
        let later = Some(later.collect::<String>()).filter(|later| !later.is_empty());
        Ok(declarations.chain(later.map(|later| format!("  init {{\n{later}  }}\n"))).collect())
    }

    fn action(&self, action: &Action, name: &str) -> Result<String, Diagnostic> {
        let (forest, file) = (self.forest, self.file);
        let is_later = |parent: &usize| file.variables[*parent].kind != Kind::Previous;
        let paying = action.rewards.iter().filter(|tree| *forest.node(**tree) != Node::Reward(0));
        let (after, before): (Vec<Tree>, Vec<Tree>) =
            paying.partition(|tree| forest.parents(**tree).iter().any(is_later));
        let (mut lines, mut assigned, mut copied) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        lines.extend(before.iter().map(|tree| self.reward(*tree, action, "    reward ", "    ", &assigned)));
        let order = self.in_order(&file.transitions, &action.transitions)?;
        for position in order.into_iter().filter(|position| *forest.node(action.transitions[*position]) != Node::Keep) {
            let (variable, tree) = (file.transitions[position].variable, action.transitions[position]);
            copied.extend(forest.parents(tree).intersection(&assigned));
            lines.push(self.drawn(variable, tree, &format!("    {} = ", self.names[variable]), "    ", &assigned));
            assigned.insert(variable - 1);
        }
        for tree in after {
            copied.extend(forest.parents(tree).intersection(&assigned));
            lines.push(self.reward(tree, action, "    reward ", "    ", &assigned));
        }
        let copies = copied.iter().map(|&variable: &usize| {
            format!("    let {} = {}", self.earlier_names[variable + 1], self.names[variable])
        });
        Ok(format!("\n  action {name} {{\n{}  }}\n", copies.chain(lines).map(|line| line + "\n").collect::<String>()))
    }

    /// A reward that depends on an observation is its mean over that, as the format has it.
    fn reward(&self, tree: Tree, action: &Action, opening: &str, indent: &str, copied: &BTreeSet<usize>) -> String {
        self.expression(tree, opening, indent, copied, &|node, opening, indent| match node {
            Node::Split(variable, branches) => {
                let position = self.file.observations.iter().position(|table| table.variable == *variable);
                let seen = action.observations[position.expect("every observation has a table")];
                let pays = |(_, branch): &(u32, &Tree)| !matches!(self.forest.node(**branch), Node::Reward(0));
                let terms = (0..).zip(branches).filter(pays).map(|(value, branch)| {
                    let weight = self.expression(seen, "(", indent, copied, &|node, opening, _| {
                        let Node::Distribution(chances) = node else { unreachable!("an observation is drawn") };
                        let bits = chances.iter().find(|entry| entry.0 == value).map_or(0, |entry| entry.1);
                        format!("{opening}{}", chance(f64::from_bits(bits)))
                    });
                    self.reward(*branch, action, &(weight + ") * ("), indent, copied) + ")"
                });
                format!("{opening}{}", terms.collect::<Vec<_>>().join(" + "))
            }
            Node::Reward(bits) => format!("{opening}{}", number(f64::from_bits(*bits))),
            _ => unreachable!("a reward is a number"),
        })
    }

    fn sensors(&self, actions: &[Action]) -> String {
        let (file, none) = (self.file, &BTreeSet::new());
        let observed = file.initial.iter().filter(|table| file.variables[table.variable].is_observed);
        let mut sensors: Vec<String> =
            observed.map(|table| format!("  sensor {0} = {0}\n", self.names[table.variable])).collect();
        for (position, &Table { variable, .. }) in file.observations.iter().enumerate() {
            let mut arms = IndexMap::<Tree, Vec<&str>>::new();
            actions
                .iter()
                .zip(&self.action_names)
                .for_each(|(action, name)| arms.entry(action.observations[position]).or_default().push(name));
            arms.sort_by(|_, ours, _, theirs| ours.len().cmp(&theirs.len()));
            let arms = arms.iter().enumerate().map(|(position, (tree, names))| {
                self.drawn(
                    variable,
                    *tree,
                    &pattern(names, position + 1 == arms.len() && names.len() > 1, "    "),
                    "    ",
                    none,
                ) + ",\n"
            });
            // The format has no first observation.
            let first = if is_condition(&file.variables[variable]) { "false" } else { "none" };
            let heading = self.type_of(variable, Some(first), &format!("  sensor {}: ", self.names[variable]));
            sensors.push(format!(
                "{heading} = match last_action {{\n    none: {first},\n{}  }}\n",
                arms.collect::<String>()
            ));
        }
        "\n".to_owned() + &if sensors.is_empty() { "  sensor nothing = 0\n".to_owned() } else { sensors.concat() }
    }
}
