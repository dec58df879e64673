//! A perception module that classes a situation by a tree of tests, and grows where the monitor finds it too coarse.

use super::State;
use super::controller::Controller;
use super::cycle::{Perception, Stage};
use super::expectation::Expectations;
use super::monitor::Inconsistency;
use super::relevance::Relevance;
use crate::agents::settings::{Choice, Hyperparameter};
use crate::agents::{LearnedStructure, Settings, TreeNode, too_many_values};
use crate::interface::{Action, Interface, Observation, Reading};
use crate::random::Stream;
use crate::stored::{ANY, Restored, Stored, require};

/// Statistics are kept for each value of each sensor.
const MOST_VALUES: Reading = 1024;

pub(super) const MOST_SPLITS: Hyperparameter = Hyperparameter {
    name: "most_splits",
    meaning: "the tree stops growing at this many tests",
    default: Choice::Count(2000),
};

/// How to pick the test that splits a leaf.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Split {
    Cheapest,
    PowerForCost,
    MostPowerful,
}

/// What the values of a split leaf's children start at.
#[derive(Clone, Copy)]
pub(super) enum NewLeaves {
    Inherit,
    Zero,
    /// At 0, and all that rested on the parent's values is forgotten.
    Retract,
}

#[derive(Clone)]
pub(super) struct Growth {
    pub split: Split,
    /// Whether it reads every sensor while it learns, for the monitor's statistics.
    pub gathers: bool,
    pub new_leaves: NewLeaves,
    pub expectations: Option<Expectations>,
}

/// Every node is an internal state, so a test that meets a new value can fall back on what it knew as a leaf.
#[derive(Clone)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    costs: Vec<f64>,
    splits_left: u64,
    growth: Growth,
}

#[derive(Clone, Default)]
struct Node {
    parent: Option<State>,
    test: Option<usize>,
    /// A branch is made when its value is first met.
    branches: Vec<(Reading, State)>,
}

/// What a tree lacks in an interface.
pub(super) fn lacks(interface: &Interface, _: &Settings) -> Option<String> {
    too_many_values(interface, MOST_VALUES)
}

/// Statistics on every sensor.
pub(super) fn relevance(settings: &Settings, interface: &Interface) -> Relevance {
    let values = interface.sensors.iter().map(|sensor| sensor.values.bounds().1 as usize + 1);
    Relevance::new(values, interface.actions.len(), settings.real("significance"))
}

impl Tree {
    pub fn new(growth: Growth, settings: &Settings, interface: &Interface) -> Self {
        Self {
            nodes: vec![Node::default()],
            costs: interface.costs(),
            splits_left: settings.count(MOST_SPLITS.name),
            growth,
        }
    }

    /// Reads only the sensors on the way down.
    fn descend(
        &mut self,
        mut state: State,
        grows: bool,
        controller: &mut Controller,
        observation: &mut Observation<'_>,
    ) -> State {
        while let Some(sensor) = self.nodes[state as usize].test {
            let (reading, fresh) = (observation.read(sensor), self.nodes.len() as State);
            let branches = &mut self.nodes[state as usize].branches;
            match branches.iter().find(|(value, _)| *value == reading) {
                Some((_, child)) => state = *child,
                None if grows => {
                    branches.push((reading, fresh));
                    self.nodes.push(Node { parent: Some(state), ..Node::default() });
                    let inherited = controller.values(state).to_vec();
                    controller.values_mut(fresh).copy_from_slice(&inherited);
                    state = fresh;
                }
                None => break,
            }
        }
        state
    }

    fn pick_test(&self, inconsistency: &Inconsistency) -> Option<usize> {
        let above = std::iter::successors(Some(inconsistency.state), |state| self.nodes[*state as usize].parent);
        let used: Vec<usize> = above.filter_map(|state| self.nodes[state as usize].test).collect();
        // With no evidence to go on, any unused test may be the one.
        let any = (0..self.costs.len()).filter(|_| !self.growth.gathers).map(|sensor| (sensor, 1.0));
        let candidates =
            inconsistency.candidates.iter().copied().chain(any).filter(|(sensor, _)| !used.contains(sensor));
        let merit = |(sensor, power): (usize, f64)| match self.growth.split {
            Split::Cheapest => (-self.costs[sensor], power),
            Split::PowerForCost => (power / self.costs[sensor], power),
            Split::MostPowerful => (power, 0.0),
        };
        candidates.reduce(|best, other| if merit(other) > merit(best) { other } else { best }).map(|(sensor, _)| sensor)
    }
}

impl Perception for Tree {
    fn perceive(
        &mut self,
        stage: &mut Stage,
        controller: &mut Controller,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Option<Action> {
        let gathers = stage.learning && self.growth.gathers;
        if gathers {
            observation.features().clone_into(&mut stage.evidence);
        }
        let trusting = self.growth.expectations.as_ref().zip(stage.after).filter(|_| !gathers);
        let state = trusting
            .and_then(|(expectations, after)| expectations.trusted(after, stage.learning, stream))
            .unwrap_or_else(|| {
                let state = self.descend(0, stage.learning, controller, observation);
                if let (Some(expectations), Some(after), true) =
                    (&mut self.growth.expectations, stage.after, stage.learning)
                {
                    expectations.confirm(after, state);
                }
                state
            });
        stage.buffer.push(state);
        None
    }

    fn revise(&mut self, inconsistency: &Inconsistency, controller: &mut Controller) {
        let Some(sensor) = self.pick_test(inconsistency).filter(|_| self.splits_left > 0) else { return };
        self.nodes[inconsistency.state as usize].test = Some(sensor);
        self.splits_left -= 1;
        match self.growth.new_leaves {
            NewLeaves::Inherit => {}
            NewLeaves::Zero => controller.values_mut(inconsistency.state).fill(0.0),
            NewLeaves::Retract => controller.retract(inconsistency.state),
        }
        self.growth.expectations.iter_mut().for_each(Expectations::forget);
    }

    fn refresh(&mut self, stage: &mut Stage, controller: &mut Controller, observation: &mut Observation<'_>) {
        stage.buffer[0] = self.descend(stage.buffer[0], true, controller, observation);
    }

    fn learned_structure(&self, controller: &Controller) -> LearnedStructure {
        let nodes = (0..).zip(&self.nodes).map(|(state, node)| match node.test {
            Some(sensor) => {
                let mut branches: Vec<_> =
                    node.branches.iter().map(|(reading, child)| (*reading, *child as usize)).collect();
                branches.sort_unstable();
                TreeNode::Test { sensor, branches }
            }
            None => TreeNode::leaf(controller.values(state)),
        });
        LearnedStructure::Tree(nodes.collect())
    }

    /// A branch is the node that it leaves, its reading, and the later node that it leads to.
    fn store(&self, stored: &mut Stored) {
        let nodes = || self.nodes.iter().enumerate();
        stored.put_rows("tests", nodes().filter_map(|(state, node)| Some([state, node.test?])));
        let branches = nodes().flat_map(|(state, node)| {
            node.branches.iter().map(move |(reading, child)| [state, *reading as usize, *child as usize])
        });
        stored.put_rows("branches", branches);
        self.growth.expectations.iter().for_each(|expectations| expectations.store(stored));
    }

    fn restore(&mut self, stored: &Stored) -> Restored {
        let branches = stored.positions("branches", [ANY; 3])?;
        self.nodes = vec![Node::default(); branches.len() + 1];
        for [state, reading, child] in branches {
            require("branches", state < child && child < self.nodes.len())?;
            self.nodes[state].branches.push((reading as Reading, child as State));
        }
        for [state, sensor] in stored.positions("tests", [self.nodes.len(), self.costs.len()])? {
            self.nodes[state].test = Some(sensor);
        }
        self.growth.expectations.iter_mut().try_for_each(|expectations| expectations.restore(stored))
    }
}
