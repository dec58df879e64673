//! The policy that `solve` found, as a file: JSON that says what it is for, and holds its graph and its task.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::folder::Recipe;
use super::json;
use super::saved::checksum;
use crate::agents::SolvedPolicy;
use crate::diagnostic::counted;
use crate::interface::{Interface, Rewards, Values, Word};
use crate::model::{Finite, Model};
use crate::stored::Stored;

/// The newest format that this release reads, and the one that it writes.
const FORMAT: u32 = 1;
/// More states than this are named by their variables alone.
const MOST_STATES_NAMED: usize = 10_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedPolicy {
    format: u32,
    pub task: String,
    /// The bounds on the optimal value. The policy earns at least the first.
    pub optimal_bounds: [Option<f64>; 2],
    pub rewards: Rewards,
    variables: Vec<(Word, Values)>,
    states: Option<Vec<String>>,
    actions: Vec<Word>,
    /// Those that the graph's edges are numbered by.
    observations: Vec<Word>,
    pub interface: Interface,
    checksum: u32,
    policy_graph: Stored,
    /// So that a program can have beliefs from this file alone.
    pub recipe: Recipe,
}

/// What was solved, and what came of it.
pub(crate) struct Findings<'a> {
    pub model: &'a Model,
    pub finite: &'a Finite,
    pub observations: &'a [Word],
    pub rewards: Rewards,
    pub optimal_bounds: [Option<f64>; 2],
    pub recipe: Recipe,
}

pub(crate) fn write(policy: &SolvedPolicy, findings: Findings<'_>) -> String {
    let Findings { model, finite, observations, rewards, optimal_bounds, recipe } = findings;
    let mut policy_graph = Stored::default();
    policy.store(&mut policy_graph);
    json::pretty(&SavedPolicy {
        format: FORMAT,
        task: model.name.clone(),
        optimal_bounds,
        rewards,
        variables: finite.variables(),
        states: (finite.nodes() <= MOST_STATES_NAMED)
            .then(|| (0..finite.nodes()).map(|node| finite.name(node)).collect()),
        actions: model.interface.actions.iter().map(|action| action.name.clone()).collect(),
        observations: observations.to_vec(),
        interface: model.interface.clone(),
        checksum: checksum([&policy_graph]),
        policy_graph,
        recipe,
    })
}

/// Gives nothing for another kind of JSON, such as a saved agent. An error says why the text cannot be used.
pub(crate) fn read(text: &str) -> Result<Option<SavedPolicy>, String> {
    #[derive(Deserialize)]
    struct Kind {
        policy_graph: Option<IgnoredAny>,
    }
    if !serde_json::from_str::<Kind>(text).is_ok_and(|kind| kind.policy_graph.is_some()) {
        return Ok(None);
    }
    let saved: SavedPolicy = json::read(text, FORMAT)?;
    let is_whole = saved.checksum == checksum([&saved.policy_graph]);
    is_whole.then_some(Some(saved)).ok_or("it has been changed or damaged since it was saved".to_owned())
}

impl SavedPolicy {
    /// Why it could not act in a task. The probabilities and the rewards may differ.
    pub fn mismatch(&self, model: &Model) -> Option<String> {
        self.interface.mismatch(&model.interface).or_else(|| {
            let Ok(theirs) = model.finite().map(Finite::variables) else {
                return Some("only the first can be listed".to_owned());
            };
            match self.variables.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs) {
                Some(((ours, _), (theirs, _))) if ours != theirs => {
                    Some(format!("the first has the variable `{ours}` where the second has `{theirs}`"))
                }
                Some(((name, _), _)) => Some(format!("the variable `{name}` has different values in each")),
                None => (self.variables.len() != theirs.len()).then(|| {
                    format!(
                        "the first has {}, and the second {}",
                        counted(self.variables.len(), "variable"),
                        theirs.len()
                    )
                }),
            }
        })
    }

    /// For a task that has been found to fit.
    pub fn policy(&self, interface: &Interface) -> Result<SolvedPolicy, String> {
        SolvedPolicy::restore(&self.policy_graph, interface).map_err(|invalid| invalid.to_string())
    }
}
