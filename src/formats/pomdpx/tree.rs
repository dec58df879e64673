//! A table as a decision tree over the parents that matter. Its wildcards are never filled in, so its size is the file's.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::parse::{Entry, Kind, Numbers, Table, Token, Variable, mistake};
use crate::capacity::Quota;
use crate::diagnostic::{Diagnostic, Severity, rounded};

/// A distribution is rescaled if its sum is this near to 1, and with a warning if it is only as near as the second.
const SUM_TOLERANCES: [f64; 2] = [1e-5, 0.005];
/// The work of making a node, in cells.
const NODE_WORK: usize = 8;
/// Each split becomes a `match`, and the language lets those go no deeper.
const MOST_SPLITS: usize = 500;

pub(super) type Tree = usize;

/// Numbers are held as bits, so that equal trees can be shared.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Node {
    Distribution(Vec<(u32, u64)>),
    /// The variable keeps its value.
    Keep,
    Reward(u64),
    /// A tree for each value of a variable.
    Split(usize, Vec<Tree>),
}

pub(super) struct Forest<'a> {
    variables: &'a [Variable],
    nodes: IndexSet<Node, FxBuildHasher>,
    /// The values of the variables on the way to the node that is being made.
    pub fixed: Vec<Option<u32>>,
    work_left: usize,
    most_edges: usize,
    pub warning: Option<Diagnostic>,
}

impl<'a> Forest<'a> {
    pub fn new(variables: &'a [Variable], work: usize, most_edges: usize) -> Self {
        Self {
            variables,
            nodes: IndexSet::default(),
            fixed: vec![None; variables.len()],
            work_left: work,
            most_edges,
            warning: None,
        }
    }

    pub fn node(&self, tree: Tree) -> &Node {
        &self.nodes[tree]
    }

    /// For the values that are `fixed`.
    pub fn grow(&mut self, table: &Table) -> Result<Tree, Diagnostic> {
        self.spend(table.entries.len() / 4, table)?;
        let fits = |entry: &&Entry| {
            let mut tokens = entry.tokens.iter().zip(&table.columns);
            tokens.all(|(token, column)| !matches!((token, self.fixed[*column]), (Token::Value(own), Some(value)) if *own != value))
        };
        self.subtree(table, &table.entries.iter().filter(fits).collect::<Vec<_>>(), 0)
    }

    fn spend(&mut self, work: usize, table: &Table) -> Result<(), Diagnostic> {
        let refusal =
            || Diagnostic::error("too-large", "the model is too large once this table's wildcards are filled in");
        let left = self
            .work_left
            .checked_sub(work)
            .ok_or_else(|| refusal().at(&table.span).help(Quota::Expansion.remedy()))?;
        self.work_left = left;
        Ok(())
    }

    /// `entries` are those that fit the values that are fixed, by so many `splits`.
    fn subtree(&mut self, table: &Table, mut entries: &[&Entry], splits: usize) -> Result<Tree, Diagnostic> {
        self.spend(NODE_WORK + entries.len() * table.columns.len() / 4, table)?;
        let is_open = |column: &usize| self.fixed[table.columns[*column]].is_none();
        let covers_all = |entry: &&Entry| {
            (0..table.columns.len()).filter(is_open).all(|column| !matches!(entry.tokens[column], Token::Value(_)))
        };
        entries = &entries[entries.iter().rposition(covers_all).unwrap_or(0)..];
        let parents = (0..table.columns.len()).filter(|column| table.columns[*column] != table.variable);
        let Some(column) =
            parents.filter(is_open).find(|column| entries.iter().any(|entry| entry.tokens[*column] != Token::Every))
        else {
            return self.leaf(table, entries);
        };
        if splits == MOST_SPLITS {
            let message = format!("one number of this table depends on more than {MOST_SPLITS} parents");
            return Err(Diagnostic::error("too-large", message).at(&table.span));
        }

        let parent = table.columns[column];
        let (mut own, mut shared) = (vec![Vec::new(); self.variables[parent].values.len()], Vec::new());
        for (order, entry) in entries.iter().enumerate() {
            if let Token::Value(value) = entry.tokens[column] {
                own[value as usize].push(order)
            } else {
                shared.push(order)
            }
        }
        let mut branches = Vec::new();
        for (value, mut orders) in (0..).zip(own) {
            orders.extend(&shared);
            orders.sort_unstable();
            self.fixed[parent] = Some(value);
            let fitting: Vec<&Entry> = orders.into_iter().map(|order| entries[order]).collect();
            branches.push(stacker::maybe_grow(64 << 10, 1 << 20, || self.subtree(table, &fitting, splits + 1))?);
        }
        self.fixed[parent] = None;
        let is_uniform = |branches: &[Tree]| branches.iter().all(|branch| *branch == branches[0]);
        if self.variables[table.variable].kind == Kind::Current
            && parent + 1 == table.variable
            && !is_uniform(&branches)
        {
            let keep = self.nodes.insert_full(Node::Keep).0;
            (0..)
                .zip(&mut branches)
                .filter(|(value, branch)| self.sure_value(**branch) == Some(*value))
                .for_each(|(_, branch)| *branch = keep);
        }
        Ok(if is_uniform(&branches) { branches[0] } else { self.nodes.insert_full(Node::Split(parent, branches)).0 })
    }

    fn leaf(&mut self, table: &Table, entries: &[&Entry]) -> Result<Tree, Diagnostic> {
        let Variable { kind, values, .. } = &self.variables[table.variable];
        // Where the entry's numbers for the fixed values begin, in rows.
        let row_of = |forest: &Self, entry: &Entry| {
            let listed = entry.tokens.iter().zip(&table.columns).filter(|(token, _)| **token == Token::Each);
            let fixed =
                listed.filter_map(|(_, column)| Some((forest.variables[*column].values.len(), forest.fixed[*column]?)));
            fixed.fold(0, |row, (size, value)| row * size + value as usize)
        };
        if *kind == Kind::Reward {
            let reward = entries.last().map_or(0.0, |entry| match &entry.numbers {
                Numbers::Listed(numbers) => numbers[row_of(self, entry)],
                _ => unreachable!("rewards are listed"),
            });
            return Ok(self.nodes.insert_full(Node::Reward((reward + 0.0).to_bits())).0);
        }
        let (mut chances, size) = (BTreeMap::new(), values.len());
        for entry in entries {
            let (row, own) = (row_of(self, entry), entry.tokens[entry.tokens.len() - 1]);
            let chance = |value: usize| match &entry.numbers {
                Numbers::Listed(numbers) => numbers[if own == Token::Each { row * size + value } else { row }],
                _ => 1.0 / size as f64,
            };
            match (own, &entry.numbers) {
                (Token::Value(value), _) => _ = chances.insert(value, chance(value as usize)),
                (_, Numbers::Identity) => chances = BTreeMap::from([(row as u32, 1.0)]),
                (Token::Every, _) if chance(0) == 0.0 => chances.clear(),
                _ => {
                    self.spend(size, table)?;
                    chances =
                        (0..size).map(|value| (value as u32, chance(value))).filter(|entry| entry.1 > 0.0).collect();
                }
            }
        }
        // Each state that such a row leads to most likely has as wide a row of its own.
        if *kind == Kind::Current && chances.len().saturating_pow(2) > self.most_edges {
            let error = Diagnostic::error(
                "too-large",
                format!("one step can lead to {} values of this variable", chances.len()),
            );
            return Err(error.at(&table.span).help(Quota::Edges.remedy()));
        }
        let total = chances.values().fold(0.0, |total, chance| total + chance);
        self.check_sum(total, table, entries)?;
        let possible = chances.into_iter().filter(|entry| entry.1 > 0.0);
        Ok(self
            .nodes
            .insert_full(Node::Distribution(
                possible.map(|(value, chance)| (value, (chance / total).to_bits())).collect(),
            ))
            .0)
    }

    fn check_sum(&mut self, total: f64, table: &Table, entries: &[&Entry]) -> Result<(), Diagnostic> {
        let miss = (total - 1.0).abs();
        if miss <= SUM_TOLERANCES[0] || miss <= SUM_TOLERANCES[1] && self.warning.is_some() {
            return Ok(());
        }
        let given = table.columns.iter().filter_map(|column| {
            let parent = &self.variables[*column];
            Some(format!("{} = {}", parent.name, parent.values[self.fixed[*column]? as usize]))
        });
        let given = Some(given.collect::<Vec<_>>().join(", ")).filter(|given| !given.is_empty());
        let (name, given) =
            (&self.variables[table.variable].name, given.map_or(String::new(), |given| format!(", given {given},")));
        let error = mistake(
            format!("the probabilities of `{name}`{given} sum to {}", rounded(total, 7)),
            entries.last().map_or(&table.span, |last| &last.span),
        );
        if miss > SUM_TOLERANCES[1] {
            return Err(
                error.help("each combination of the parents needs a distribution, and a cell that is not listed is 0")
            );
        }
        self.warning =
            Some(error.with_severity(Severity::Warning).help("they are rescaled, as are any others so near to 1"));
        Ok(())
    }

    pub fn sure_value(&self, tree: Tree) -> Option<u32> {
        if let Node::Distribution(chances) = self.node(tree)
            && let [(value, _)] = chances[..]
        {
            Some(value)
        } else {
            None
        }
    }

    /// The variables that a tree splits on.
    pub fn parents(&self, tree: Tree) -> BTreeSet<usize> {
        let (mut parents, mut met) = (BTreeSet::new(), IndexSet::<_, FxBuildHasher>::from_iter([tree]));
        for next in 0.. {
            match met.get_index(next).map(|tree| self.node(*tree)) {
                Some(Node::Split(parent, branches)) => {
                    parents.insert(*parent);
                    met.extend(branches);
                }
                Some(_) => {}
                None => break,
            }
        }
        parents
    }

    /// Whether every leaf passes, of those that can be reached while a state variable has a value and keeps it.
    /// It is false once the work runs out.
    pub fn always(
        &mut self,
        tree: Tree,
        (previous, value): (usize, u32),
        passes: &dyn Fn(&Self, Tree) -> bool,
    ) -> bool {
        let mut waiting = vec![tree];
        while let Some(tree) = waiting.pop() {
            match &self.nodes[tree] {
                _ if self.work_left == 0 => return false,
                Node::Split(parent, branches) if [previous, previous + 1].contains(parent) => {
                    waiting.push(branches[value as usize])
                }
                Node::Split(_, branches) => {
                    self.work_left = self.work_left.saturating_sub(branches.len());
                    waiting.extend(branches);
                }
                _ if !passes(self, tree) => return false,
                _ => {}
            }
        }
        true
    }
}
