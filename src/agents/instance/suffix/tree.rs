//! The tree of questions that classes a moment by its past.

use super::history::{Answer, History};
use crate::agents::{Question, Subject, TreeNode};
use crate::interface::Reading;
use crate::stored::{ANY, Restored, Stored, require};

/// A node's position. Each is a state: an inner node stands for the rare answers that have no branch yet.
pub(super) type State = usize;

#[derive(Default)]
pub(super) struct Node {
    /// It comes before its children. The root is its own.
    pub parent: State,
    /// How many questions lie above it, other than those about rewards.
    pub depth: u32,
    pub question: Option<Question>,
    /// In order of their answers.
    branches: Vec<(Answer, State)>,
}

pub(super) struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    pub fn new() -> Self {
        Self { nodes: vec![Node::default()] }
    }

    /// Goes on down from a state that the moment is known to be in.
    pub fn classify(&self, mut state: State, history: &History, place: usize) -> State {
        loop {
            let Node { question, branches, .. } = &self.nodes[state];
            let Some(answer) = question.map(|question| history.answer(question, place)) else { return state };
            let Ok(branch) = branches.binary_search_by_key(&answer, |(answer, _)| *answer) else { return state };
            state = branches[branch].1;
        }
    }

    pub fn branch(&mut self, parent: State, question: Question, answer: Answer) -> State {
        let child = self.nodes.len();
        let depth = self.nodes[parent].depth + u32::from(!matches!(question.subject, Subject::Reward));
        self.nodes.push(Node { parent, depth, ..Node::default() });
        let node = &mut self.nodes[parent];
        node.question = Some(question);
        node.branches.insert(node.branches.partition_point(|(other, _)| *other < answer), (answer, child));
        child
    }

    /// A row for each node after the root: its parent, the column and the lag of the parent's question, and its answer.
    pub fn store(&self, history: &History, stored: &mut Stored) {
        let mut rows = vec![[0; 4]; self.nodes.len()];
        for (parent, node) in self.nodes.iter().enumerate() {
            let Some(Question { subject, lag }) = node.question else { continue };
            for &(answer, child) in &node.branches {
                rows[child] = [parent, history.column(subject), lag as usize, answer.into()];
            }
        }
        stored.put_rows("branches", &rows[1..]);
    }

    /// `subjects` has one for each column of the history.
    pub fn restore(stored: &Stored, subjects: &[Subject]) -> Restored<Self> {
        let (mut tree, answers) = (Self::new(), usize::from(Answer::MAX) + 1);
        for [parent, column, lag, answer] in stored.positions("branches", [ANY, subjects.len(), ANY, answers])? {
            require("branches", parent < tree.nodes.len())?;
            tree.branch(parent, Question { subject: subjects[column], lag: lag as u32 }, answer as Answer);
        }
        Ok(tree)
    }

    /// `rewards` has the mean of each class.
    pub fn describe(&self, rewards: &[f64], leaf: impl Fn(State) -> TreeNode) -> Vec<TreeNode> {
        let reading = |subject: Subject, value: Answer| match subject {
            Subject::Reward => Some(rewards.get(usize::from(value))?.to_bits() as Reading),
            _ => Some(value.into()),
        };
        let describe = |(state, node): (State, &Node)| {
            let Some(question) = node.question else { return leaf(state) };
            let branch = |&(answer, child): &(Answer, State)| {
                (answer.checked_sub(1).and_then(|value| reading(question.subject, value)), child)
            };
            TreeNode::HistoryTest { question, branches: node.branches.iter().map(branch).collect() }
        };
        self.nodes.iter().enumerate().map(describe).collect()
    }
}
