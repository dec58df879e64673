//! The tree of questions that classes a moment by its past.

use serde::{Deserialize, Serialize};

use super::trail::{Answer, Trail};
use crate::agents::{Question, TreeNode};
use crate::interface::Action;

/// A node's position. Each is a state: an inner node stands for the rare answers that have no branch yet.
pub(super) type State = usize;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Node {
    /// It comes before its children. The root is its own.
    pub parent: State,
    pub depth: u32,
    pub question: Option<Question>,
    /// In order of their answers.
    branches: Vec<(Answer, State)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    pub fn new() -> Self {
        Self { nodes: vec![Node::default()] }
    }

    /// Goes on down from a state that the moment is known to be in.
    pub fn classify(&self, mut state: State, trail: &Trail, place: usize) -> State {
        loop {
            let Node { question, branches, .. } = &self.nodes[state];
            let Some(answer) = question.map(|question| trail.answer(question, place)) else { return state };
            let Ok(branch) = branches.binary_search_by_key(&answer, |(answer, _)| *answer) else { return state };
            state = branches[branch].1;
        }
    }

    pub fn branch(&mut self, parent: State, question: Question, answer: Answer) -> State {
        let child = self.nodes.len();
        self.nodes.push(Node { parent, depth: self.nodes[parent].depth + 1, ..Node::default() });
        let node = &mut self.nodes[parent];
        node.question = Some(question);
        node.branches.insert(node.branches.partition_point(|(other, _)| *other < answer), (answer, child));
        child
    }

    pub fn describe(&self, best: impl Fn(State) -> Option<(Action, f64)>) -> Vec<TreeNode> {
        let branch = |(answer, child): &(Answer, State)| (answer.checked_sub(1).map(usize::from), *child);
        let describe = |(state, node): (State, &Node)| match node.question {
            Some(question) => TreeNode::Recall { question, branches: node.branches.iter().map(branch).collect() },
            None => TreeNode::Leaf(best(state)),
        };
        self.nodes.iter().enumerate().map(describe).collect()
    }
}
