//! A model that was read from a file, as a graph to run, lint and draw.

use std::sync::OnceLock;

use petgraph::graph::DiGraph;

use super::finite::{Column, Edge, Finite, Node, Origin, Sensing};
use super::{Form, Model, Outcome, Pomdp};
use crate::capacity::Capacity;
use crate::compile::{Limit, Outline, TaskOverrides};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{ActionInfo, Interface, Reading, Scalar, SensorInfo, Values, Word};
use crate::syntax::ast::Name;

const SENSOR: &str = "observation";

/// The tables that a file holds, and the places in it that messages point to.
pub(crate) struct Imported {
    /// Without a first observation, it has one observation more than the file: the last, seen only at the start.
    pub pomdp: Pomdp,
    pub warnings: Vec<Diagnostic>,
    /// The heading `states`.
    pub states: Span,
    /// The heading `actions`.
    pub actions: Span,
    pub capacity: Capacity,
    pub horizon: Option<u32>,
}

impl Model {
    /// It has one sensor, named `observation`.
    pub fn imported(
        name: &str,
        Imported { pomdp, states, actions, capacity, .. }: &Imported,
        limit: Option<Limit>,
        TaskOverrides { horizon, rewards }: TaskOverrides,
    ) -> Self {
        let action = |name: &Word| ActionInfo {
            name: name.clone(),
            family: name.clone(),
            arguments: Vec::new(),
            perceptual: false,
        };
        let values = Values::Listed(pomdp.observations.iter().cloned().map(Scalar::Symbol).collect());
        let interface = Interface {
            actions: pomdp.actions.iter().map(action).collect(),
            sensors: vec![SensorInfo { name: SENSOR.into(), values, cost: 0.0 }],
            discount: pomdp.discount,
            rewards,
            horizon,
            has_guards: false,
        };
        let named = |text: &str| Name { text: text.into(), span: states.clone() };
        let outline = Outline::plain(named(name), vec![actions.clone(); pomdp.actions.len()], named(SENSOR));
        let form = Form::Finite(Box::new(graph(pomdp, named("state"))));
        Self {
            name: name.to_owned(),
            interface,
            limit,
            optimum: None,
            outline,
            form,
            capacity: *capacity,
            warm_up: Default::default(),
            flat: OnceLock::new(),
        }
    }
}

/// The states that can be reached keep their order.
fn graph(pomdp: &Pomdp, heading: Name) -> Finite {
    let actions = pomdp.actions.len();
    let mut reached = vec![false; pomdp.states.len()];
    let mut waiting: Vec<u32> = pomdp.start.iter().map(|outcome| outcome.next).collect();
    while let Some(state) = waiting.pop() {
        if !std::mem::replace(&mut reached[state as usize], true) {
            let outcomes = (0..actions).flat_map(|action| pomdp.outcomes(state as usize, action));
            waiting.extend(outcomes.map(|outcome| outcome.next).filter(|next| !reached[*next as usize]));
        }
    }
    let (kept, lost): (Vec<usize>, Vec<usize>) = (0..reached.len()).partition(|state| reached[*state]);
    let mut nodes = vec![0; reached.len()];
    let mut graph = DiGraph::default();
    for &state in &kept {
        nodes[state] = graph.add_node(Node { terminal: pomdp.terminal[state], success: None }).index() as u32;
    }

    let mut emissions = indexmap::IndexSet::<u32, rustc_hash::FxBuildHasher>::default();
    let mut renumber = |outcome: &Outcome| Outcome {
        next: nodes[outcome.next as usize],
        emission: emissions.insert_full(outcome.emission).0 as u32,
        ..*outcome
    };
    let start = pomdp.start.iter().map(&mut renumber).collect();
    let mut first_edges = vec![0];
    for (state, action) in kept.iter().flat_map(|state| (0..actions).map(move |action| (*state, action))) {
        for Outcome { next, emission, probability, reward } in pomdp.outcomes(state, action).iter().map(&mut renumber) {
            graph.add_edge(
                nodes[state].into(),
                next.into(),
                Edge { action: action as u32, emission, probability, reward },
            );
        }
        first_edges.push(graph.edge_count() as u32);
    }
    let distribution = |emission: &u32| {
        pomdp.emissions[*emission as usize].iter().map(|(seen, chance)| (Reading::from(*seen), *chance))
    };
    let sensing = Sensing {
        distributions: emissions.iter().map(distribution).collect(),
        columns: vec![Column::Varying(0)],
        emissions: (0..emissions.len() as u32).map(|distribution| [distribution]).collect(),
    };
    let [names, unreached] =
        [kept, lost].map(|states| states.into_iter().map(|state| pomdp.states[state].clone()).collect());
    let origin = Origin::Listed { names, unreached, heading };
    Finite { graph, first_edges, actions, start, sensing, marks: Vec::new(), origin, table: OnceLock::new() }
}
