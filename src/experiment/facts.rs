//! What an agent has learned about its sensors, in numbers. The model judges it, which no learner may consult.

use indexmap::IndexMap;

use crate::agents::{Attention, LearnedStructure, Question, Subject, TreeNode};
use crate::analysis::Consistency;
use crate::interface::Reading;
use crate::model::Model;

/// Each is also a function for claims. `seen` has the readings of each observation, by its id.
pub(super) fn facts(
    learned_structure: &LearnedStructure,
    seen: &[Vec<Reading>],
    model: &Model,
) -> IndexMap<&'static str, f64> {
    let counts = match learned_structure {
        LearnedStructure::Tree(nodes) => {
            let informs: Vec<bool> =
                (0..model.interface.sensors.len()).map(|sensor| model.is_informed_by(sensor)).collect();
            let tested = || {
                nodes.iter().filter_map(|node| match node {
                    TreeNode::Test { sensor, .. }
                    | TreeNode::HistoryTest { question: Question { subject: Subject::Sensor(sensor), .. }, .. } => {
                        Some(*sensor)
                    }
                    _ => None,
                })
            };
            let splits = nodes.iter().filter(|node| !matches!(node, TreeNode::Leaf(_))).count();
            vec![
                ("leaves", nodes.len() - splits),
                ("splits", splits),
                ("irrelevant_splits", tested().filter(|sensor| !informs[*sensor]).count()),
            ]
        }
        LearnedStructure::Model(learned) => vec![("learned_states", learned.states.len() - 1)],
        LearnedStructure::Attention(Attention { inputs, .. }) => {
            let suppressed = || inputs.iter().filter(|(_, is_suppressed)| *is_suppressed);
            let mut counts = vec![("inputs", inputs.len()), ("suppressed_inputs", suppressed().count())];
            if let Some(consistency) = Consistency::of(model) {
                let is_inconsistent = |(input, _): &&(u32, bool)| !consistency.holds_for(&seen[*input as usize]);
                counts.push(("inconsistent_inputs", inputs.iter().filter(is_inconsistent).count()));
                counts.push(("rightly_suppressed_inputs", suppressed().filter(is_inconsistent).count()));
            }
            counts
        }
    };
    counts.into_iter().map(|(fact, count)| (fact, count as f64)).collect()
}
