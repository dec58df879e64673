//! A policy graph (Kaelbling, Littman and Cassandra, 1998), which may end in a random walk, or a memoryless policy.
//!
//! Playing it needs no beliefs, and earns at least the planner's lower bound.

use rustc_hash::FxHashMap;

use crate::random::Stream;
use crate::rows::Rows;

/// All that a policy remembers of an episode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Memory(pub u32);

/// Nodes, each an action and the node that follows each observation. One without edges repeats for ever.
#[derive(Clone, Debug, Default)]
pub(crate) struct PolicyGraph {
    /// No action means one drawn at random from all of them. Any that is forbidden stands for its substitute.
    pub actions: Vec<Option<u32>>,
    /// `(observation, node)`, in order of observation.
    pub edges: Rows<(u32, u32)>,
}

impl PolicyGraph {
    pub fn push(&mut self, action: Option<u32>, edges: impl IntoIterator<Item = (u32, u32)>) -> u32 {
        self.actions.push(action);
        self.edges.push(edges);
        self.actions.len() as u32 - 1
    }

    /// Drops the nodes that `roots` do not lead to, and renumbers the roots.
    pub fn keep_reachable<'a>(&mut self, roots: impl Iterator<Item = &'a mut u32>) {
        let mut numbers = vec![u32::MAX; self.actions.len()];
        let mut order = Vec::new();
        let mut number = |node: u32, order: &mut Vec<u32>| {
            if numbers[node as usize] == u32::MAX {
                numbers[node as usize] = order.len() as u32;
                order.push(node);
            }
            numbers[node as usize]
        };
        roots.for_each(|root| *root = number(*root, &mut order));
        let mut kept = Self::default();
        while let Some(&node) = order.get(kept.actions.len()) {
            let edges = self.edges[node as usize].iter().map(|&(seen, next)| (seen, number(next, &mut order)));
            kept.push(self.actions[node as usize], edges);
        }
        *self = kept;
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    pub graph: PolicyGraph,
    pub start: Vec<(u32, u32)>,
    /// For each observation, the earliest node that follows it: where to go on when it comes as a surprise.
    recovery: FxHashMap<u32, u32>,
    action_count: usize,
    /// A memoryless policy has a probability for each observation and action, and any other has none.
    /// Its memory is one more than the current observation, or 0 for one that it does not know.
    pub chances: Vec<f64>,
}

impl Policy {
    /// Without a `start`, every episode begins with the first node.
    pub fn new(mut graph: PolicyGraph, mut start: Vec<(u32, u32)>, action_count: usize) -> Self {
        if !start.is_empty() {
            graph.keep_reachable(start.iter_mut().map(|(_, node)| node));
        }
        let mut recovery = FxHashMap::default();
        for &(observation, node) in start.iter().chain(graph.edges.iter().flatten()) {
            recovery.entry(observation).or_insert(node);
        }
        Self { graph, start, recovery, action_count, chances: Vec::new() }
    }

    /// Repeats one action, or acts at random.
    pub fn blind(action: Option<u32>, action_count: usize) -> Self {
        let mut graph = PolicyGraph::default();
        graph.push(action, []);
        Self::new(graph, Vec::new(), action_count)
    }

    /// It acts at random on an observation that `chances` has no row for.
    pub fn memoryless(chances: Vec<f64>, action_count: usize) -> Self {
        Self { chances, ..Self::blind(None, action_count) }
    }

    /// The memory after the first observation. Any number will do, even one that the model lacks.
    pub fn start(&self, observation: usize) -> Memory {
        if !self.chances.is_empty() {
            let is_known = observation < self.chances.len() / self.action_count;
            return Memory(if is_known { observation as u32 + 1 } else { 0 });
        }
        self.follow(&self.start, observation).unwrap_or(Memory(0))
    }

    /// A graph uses the stream only at discount 1, where it may end in a random walk that is sure to finish.
    pub fn action(&self, memory: Memory, stream: &mut Stream) -> usize {
        match self.action_chances(memory) {
            Some(chances) => stream.weighted(chances.iter().copied(), chances.iter().sum()),
            None => self.planned_action(memory).map_or_else(|| stream.below(self.action_count), |a| a as usize),
        }
    }

    /// The probability of taking an action.
    pub fn chance(&self, memory: Memory, action: usize) -> f64 {
        let planned = || self.planned_action(memory).map(|planned| f64::from(planned as usize == action));
        let chance = self.action_chances(memory).map(|chances| chances[action]).or_else(planned);
        chance.unwrap_or(1.0 / self.action_count as f64)
    }

    fn action_chances(&self, memory: Memory) -> Option<&[f64]> {
        self.chances.chunks(self.action_count).nth((memory.0 as usize).checked_sub(1)?)
    }

    fn planned_action(&self, memory: Memory) -> Option<u32> {
        self.graph.actions[memory.0 as usize]
    }

    /// The memory after taking its action and making an observation, however unexpected.
    pub fn next(&self, memory: Memory, observation: usize) -> Memory {
        if !self.chances.is_empty() {
            return self.start(observation);
        }
        match &self.graph.edges[memory.0 as usize] {
            [] => memory,
            edges => self.follow(edges, observation).unwrap_or(memory),
        }
    }

    fn follow(&self, edges: &[(u32, u32)], observation: usize) -> Option<Memory> {
        let observation = u32::try_from(observation).ok()?;
        edge(edges, observation).or_else(|| self.recovery.get(&observation).copied()).map(Memory)
    }
}

/// Where an observation leads, among edges in order of observation.
pub(super) fn edge(edges: &[(u32, u32)], observation: u32) -> Option<u32> {
    edges.binary_search_by_key(&observation, |edge| edge.0).ok().map(|place| edges[place].1)
}
