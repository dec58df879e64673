//! What an agent has learned about its sensors, in numbers. The model judges it, which no learner may consult.

use indexmap::IndexMap;

use crate::agents::{Insight, TreeNode};
use crate::model::Model;

/// Each is also a function for claims.
pub(super) fn facts(insight: &Insight, model: &Model) -> IndexMap<&'static str, f64> {
    let counts = match insight {
        Insight::Tree(nodes) => {
            let informs: Vec<bool> =
                (0..model.interface.sensors.len()).map(|sensor| model.is_informed_by(sensor)).collect();
            let tested = || {
                nodes
                    .iter()
                    .filter_map(|node| if let TreeNode::Test { sensor, .. } = node { Some(*sensor) } else { None })
            };
            let splits = tested().count();
            vec![
                ("leaves", nodes.len() - splits),
                ("splits", splits),
                ("irrelevant_splits", tested().filter(|sensor| !informs[*sensor]).count()),
            ]
        }
    };
    counts.into_iter().map(|(fact, count)| (fact, count as f64)).collect()
}
