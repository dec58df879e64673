//! The exact transition graph of a finite task.

use std::sync::OnceLock;

use indexmap::{IndexMap, IndexSet};
use petgraph::graph::{DiGraph, NodeIndex};

use super::pomdp::Outcome;
use super::table::Table;
use super::world::State;
use crate::compile::Program;
use crate::interface::{Action, Reading, Scalar, Values, Word};
use crate::rows::{Packer, Rows};
use crate::syntax::ast::Name;

/// Every node can be reached from the start.
pub(crate) struct Finite {
    pub graph: DiGraph<Node, Edge>,
    /// Edges are in order of node, then action. This holds where those of each pair begin.
    pub(super) first_edges: Vec<u32>,
    pub(super) actions: usize,
    pub start: Vec<Outcome>,
    pub sensing: Sensing,
    /// For each of the outline's marks, whether it can happen.
    pub marks: Vec<bool>,
    pub(super) origin: Origin,
    pub(super) table: OnceLock<Table>,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub terminal: bool,
    /// `None` where the task does not say what success is.
    pub success: Option<bool>,
}

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub action: u32,
    pub emission: u32,
    pub probability: f64,
    pub reward: f64,
}

/// Sensors draw apart from each other, so what they show is kept as one small distribution for each.
#[derive(Default)]
pub(crate) struct Sensing {
    pub distributions: Rows<(Reading, f64)>,
    /// For each sensor, where to find its distribution.
    pub(super) columns: Vec<Column>,
    /// What the sensors that read the world may show on an arrival: a distribution for each.
    pub(super) emissions: Rows<u32>,
}

#[derive(Clone, Copy)]
pub(super) enum Column {
    /// A distribution, whatever the world does.
    Fixed(u32),
    /// A position in each emission.
    Varying(usize),
}

pub(super) enum Origin {
    /// Each node's variables, packed, and then whether it is terminal.
    Program { program: Box<Program>, packer: Packer, states: Rows<u64> },
    /// Each node's name, the states that have no node, and where all are declared.
    Listed { names: Vec<Word>, unreached: Vec<Word>, heading: Name },
}

impl Finite {
    pub fn nodes(&self) -> usize {
        self.graph.node_count()
    }

    pub fn node(&self, node: usize) -> Node {
        self.graph[NodeIndex::new(node)]
    }

    /// The states that are not terminal.
    pub fn live(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.nodes()).filter(|node| !self.node(*node).terminal)
    }

    /// A terminal state allows nothing.
    pub fn allows(&self, node: usize, action: Action) -> bool {
        self.outcomes(node, action).len() > 0
    }

    /// The action itself, or its substitute if it is forbidden: the first that is allowed.
    pub fn taken(&self, node: usize, action: Action) -> Action {
        [action].into_iter().chain(0..self.actions).find(|action| self.allows(node, *action)).unwrap_or(action)
    }

    /// A forbidden action has none.
    pub fn outcomes(&self, node: usize, action: Action) -> impl ExactSizeIterator<Item = Outcome> + Clone {
        let row = node * self.actions + action;
        let edges = &self.graph.raw_edges()[self.first_edges[row] as usize..self.first_edges[row + 1] as usize];
        edges.iter().map(|edge| {
            let Edge { emission, probability, reward, .. } = edge.weight;
            Outcome { next: edge.target().index() as u32, emission, probability, reward }
        })
    }

    pub(super) fn program(&self) -> Option<&Program> {
        if let Origin::Program { program, .. } = &self.origin { Some(program) } else { None }
    }

    pub fn name(&self, node: usize) -> String {
        match &self.origin {
            Origin::Program { program, packer, states } => program.state_name(packer.unpack(&states[node])),
            Origin::Listed { names, .. } => names[node].to_string(),
        }
    }

    /// Each variable or element of an array, with its values. A file of tables has one, named `state`.
    pub fn variables(&self) -> Vec<(Word, Values)> {
        match &self.origin {
            Origin::Program { program, .. } => {
                program.slots.iter().map(|slot| (slot.name.clone(), slot.values.clone())).collect()
            }
            Origin::Listed { names, .. } => {
                vec![("state".into(), Values::Listed(names.iter().cloned().map(Scalar::Symbol).collect()))]
            }
        }
    }

    /// For each of the `variables`, the position of its value in a node, as a sensor would read it.
    pub fn positions(&self, node: usize, variables: &[(Word, Values)]) -> Vec<Reading> {
        let Origin::Program { program, packer, states } = &self.origin else { return vec![node as Reading] };
        let values = program.slots.iter().zip(packer.unpack(&states[node])).zip(variables);
        let positions =
            values.map(|((slot, value), (_, values))| values.reading(&program.pool.decode(value, &slot.kind)));
        positions.map(|position| position.expect("a variable holds one of its values")).collect()
    }

    pub fn state(&self, node: usize) -> State {
        match &self.origin {
            Origin::Program { program, packer, states } => State::of(program, packer.unpack(&states[node]).collect()),
            Origin::Listed { .. } => State { name: self.name(node), values: Vec::new() },
        }
    }

    /// Each variable that holds symbols, with those that it never takes.
    pub fn symbols_never_held(&self) -> Vec<(Name, Vec<Word>)> {
        let (program, packer, states) = match &self.origin {
            Origin::Program { program, packer, states } => (program, packer, states),
            Origin::Listed { unreached, heading, .. } => return vec![(heading.clone(), unreached.clone())],
        };
        let mut never: IndexMap<&Word, (&Name, IndexSet<Word>)> = IndexMap::new();
        for slot in &program.slots {
            never.entry(&slot.variable.text).or_insert_with(|| (&slot.variable, slot.values.symbols().collect()));
        }
        never.retain(|_, (_, symbols)| !symbols.is_empty());
        for state in states.iter().take(if never.is_empty() { 0 } else { usize::MAX }) {
            for (slot, value) in program.slots.iter().zip(packer.unpack(state)) {
                if let Some((_, symbols)) = never.get_mut(&slot.variable.text) {
                    symbols.swap_remove(&program.pool.words[value as usize]);
                }
            }
        }
        never.into_values().map(|(name, symbols)| (name.clone(), symbols.into_iter().collect())).collect()
    }

    /// A node's symbol, in a task with `states`.
    pub fn named_state(&self, node: usize) -> Option<Word> {
        match &self.origin {
            Origin::Program { program, packer, states } => {
                let value = packer.unpack(&states[node]).nth(program.state_slot()?)?;
                Some(program.pool.words[value as usize].clone())
            }
            Origin::Listed { names, .. } => Some(names[node].clone()),
        }
    }
}

impl Sensing {
    pub fn emissions(&self) -> usize {
        self.emissions.len()
    }

    /// What a sensor may show on an arrival, and with what probabilities.
    #[inline(always)]
    pub fn distribution(&self, emission: usize, sensor: usize) -> &[(Reading, f64)] {
        &self.distributions[match self.columns[sensor] {
            Column::Fixed(distribution) => distribution,
            Column::Varying(column) => self.emissions[emission][column],
        } as usize]
    }

    /// What these sensors may show together on an arrival, unless that is more than `most` things.
    pub fn joint(&self, emission: usize, sensors: &[usize], most: usize) -> Option<Vec<(Vec<Reading>, f64)>> {
        sensors.iter().try_fold(vec![(Vec::new(), 1.0)], |joint, sensor| {
            let shown = self.distribution(emission, *sensor);
            let longer = |(earlier, p): (Vec<Reading>, f64)| {
                shown.iter().map(move |&(reading, q)| ([&earlier[..], &[reading]].concat(), p * q))
            };
            (joint.len() * shown.len() <= most).then(|| joint.into_iter().flat_map(longer).collect())
        })
    }

    /// Whether an arrival leaves no chance in the sensors that read the world.
    pub fn is_sure_of_world(&self, emission: usize) -> bool {
        self.emissions[emission].iter().all(|distribution| self.distributions[*distribution as usize].len() == 1)
    }

    /// Whether a sensor says anything about the world.
    pub fn informs(&self, sensor: usize) -> bool {
        match self.columns[sensor] {
            Column::Fixed(_) => false,
            Column::Varying(column) => {
                self.emissions.iter().any(|emission| emission[column] != self.emissions[0][column])
            }
        }
    }
}
