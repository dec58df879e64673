//! A learned classification tree as a diagram, like figure 10d of Whitehead & Lin (1992).

use super::dot::{Place, check_size, digraph};
use super::learned_model;
use super::recall;
use crate::agents::{LearnedStructure, TreeNode};
use crate::diagnostic::{Diagnostic, rounded};
use crate::experiment::Trained;
use crate::interface::Reading;
use crate::model::Model;

/// The agent's model as a `.task` file, if it learns one.
pub(crate) fn task(Trained { case, trained_agent, .. }: &Trained<'_>) -> Option<String> {
    let LearnedStructure::Model(learned) = trained_agent.agent.learned_structure()? else { return None };
    Some(crate::formats::task::write(&learned, &format!("learned {}", case.task.name.text)))
}

/// The agent's tree or model, if it learns one.
pub(crate) fn diagram(Trained { case, trained_agent, .. }: &Trained<'_>) -> Option<Result<String, Diagnostic>> {
    let (model, title) = (&case.model, format!("{} on {}", case.agent.label, case.model.name));
    match trained_agent.agent.learned_structure()? {
        LearnedStructure::Model(learned) => Some(learned_model::diagram(&learned, model)),
        LearnedStructure::Tree(nodes) => {
            let seen: Vec<_> = trained_agent.observer.seen().collect();
            Some(check_size(model, nodes.len()).map(|()| tree(&nodes, &seen, model, &title)))
        }
        LearnedStructure::Attention(_) => None,
    }
}

/// Leaves with the same best action share a colour.
fn tree(nodes: &[TreeNode], seen: &[Vec<Reading>], model: &Model, title: &str) -> String {
    let interface = &model.interface;
    let (mut places, mut edges) = (Vec::new(), Vec::new());
    for (from, node) in nodes.iter().enumerate() {
        places.push(match node {
            TreeNode::Test { sensor, branches } => {
                let sensor = &interface.sensors[*sensor];
                edges.extend(
                    branches.iter().map(|(reading, to)| ((from, *to), format!(" {}", sensor.values.value(*reading)))),
                );
                let cost =
                    if sensor.cost > 0.0 { format!("\ncost {}", rounded(sensor.cost, 3)) } else { String::new() };
                Place { label: format!("{}?{cost}", sensor.name), ..Place::default() }
            }
            TreeNode::HistoryTest { question, branches } => {
                let label = |answer| format!(" {}", recall::answer(*question, answer, seen, interface));
                edges.extend(branches.iter().map(|(answer, to)| ((from, *to), label(*answer))));
                Place { label: recall::question(*question, interface), ..Place::default() }
            }
            TreeNode::Leaf(Some((action, value))) => {
                let label = format!("{}\nworth {}", interface.actions[*action].name, rounded(*value, 3));
                Place { label, colour: Some(*action), ..Place::default() }
            }
            TreeNode::Leaf(None) => Place { label: "any action".to_owned(), ..Place::default() },
        });
    }
    digraph(title, "TB", places, edges.into_iter())
}
