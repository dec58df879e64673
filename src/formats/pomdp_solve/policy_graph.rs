//! pomdp-solve's `.pg` file: for each node of a controller, its action and its next node on each observation.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use crate::capacity::Quota;
use crate::diagnostic::{Diagnostic, Source, Span, counted};
use crate::experiment::Policy;
use crate::formats::pomdp::as_written;
use crate::formats::target::{MOST_NODES, Target, damaged};
use crate::formats::words::parts;
use crate::interface::Rewards;
use crate::model::Pomdp;
use crate::plan::{Controller, ControllerNode};

const MOST_COLUMNS: (Quota, u64) = (Quota::Observations, 4_000_000);
/// To pick the first node, every node is valued in every state. These bound the pairs, and the transitions from them.
const MOST_PAIRS: (Quota, u64) = (Quota::Edges, 12_000_000);
const MOST_TRANSITIONS: (Quota, u64) = (Quota::Edges, 120_000_000);

/// `-` marks an observation that never follows the node's action. Any other without an edge stays at the node.
pub(super) fn write(controller: &Controller, pomdp: &Pomdp) -> String {
    let mut follows = vec![vec![false; pomdp.observations.len()]; pomdp.actions.len()];
    for (row, outcomes) in pomdp.transitions.iter().enumerate() {
        for &(seen, chance) in outcomes.iter().flat_map(|outcome| &pomdp.emissions[outcome.emission as usize]) {
            follows[row % pomdp.actions.len()][seen as usize] |= chance > 0.0;
        }
    }
    let mut text = String::new();
    for (number, node) in controller.nodes.iter().enumerate() {
        let _ = write!(text, "{number} {} ", node.action);
        for (seen, &possible) in (0..).zip(&follows[node.action as usize]) {
            let _ = if possible {
                write!(text, " {}", node.next(seen).unwrap_or(number as u32))
            } else {
                write!(text, " -")
            };
        }
        text.push('\n');
    }
    text
}

/// The file names no first node, so each first observation gets the one that is worth most.
pub(in crate::formats) fn read(source: &Arc<Source>, target: &Target<'_>) -> Result<(Policy, Rewards), Diagnostic> {
    let whole = source.span(0..source.text().len());
    let lines = || parts(&whole, |letter| letter == '\n');
    let first = &lines().next().ok_or_else(|| damaged("there are no nodes", &whole))?;
    let (count, columns) = (lines().count(), parts(first, char::is_whitespace).count().saturating_sub(2));
    target.check_size(count, "nodes", MOST_NODES, first)?;
    target.check_size(columns, "edges from one node", MOST_COLUMNS, first)?;
    let nodes = lines().enumerate().map(|(number, line)| node(&line, number, [count, columns], target));
    let mut nodes = nodes.collect::<Result<Vec<_>, _>>()?;
    let mut expected = None;
    for rule in target.rules() {
        let (pomdp, pairings) = target.under(rule);
        let model = as_written(&pomdp)?;
        expected.get_or_insert(model.observations.len());
        // A column that is only there to make two has no edges.
        let own = model.observations.len();
        let is_padded = columns == model.pomdp.observations.len()
            && nodes.iter().flat_map(|node| &node.edges).all(|edge| (edge.0 as usize) < own);
        if columns != own && !is_padded {
            continue;
        }
        for node in &mut nodes {
            let edges =
                node.edges.iter().filter_map(|&(column, next)| Some((*model.observations.get(column as usize)?, next)));
            node.edges = edges.collect();
        }
        check_product(&nodes, &pomdp, target, first)?;
        let mut controller = Controller { start: Vec::new(), nodes, value: 0.0 };
        let unsettled = || damaged("the values of its nodes settle too slowly to pick the first", first);
        controller.start = best_first_nodes(&controller, &pomdp, target.original.horizon).ok_or_else(unsettled)?;
        let solved = target.original.solved(controller.policy(pomdp.actions.len()), pairings);
        return Ok((Policy::Solved(Arc::new(solved)), rule));
    }
    let cause = format!("its nodes have edges for {}", counted(columns, "observation"));
    Err(target.misfit(&cause, &expected.unwrap_or(0).to_string(), first))
}

fn node(
    line: &Span,
    number: usize,
    [nodes, columns]: [usize; 2],
    target: &Target<'_>,
) -> Result<ControllerNode, Diagnostic> {
    let (count, mut words) = (parts(line, char::is_whitespace).count(), parts(line, char::is_whitespace));
    let is_in_turn = words.next().is_some_and(|own| own.text() == number.to_string());
    let Some(action) = words.next().filter(|_| is_in_turn && count == columns + 2) else {
        return Err(damaged(&format!("expected {number}, an action, and {}", counted(columns, "next node")), line));
    };
    let mut edges = Vec::new();
    for (column, word) in (0..).zip(words).filter(|(_, word)| !["-", "X"].contains(&word.text())) {
        let next = word.text().parse::<u32>().ok().filter(|next| (*next as usize) < nodes).ok_or_else(|| {
            let error = damaged(&format!("there is no node `{}`", word.text()), &word);
            error.help("pomdp-solve's graph is closed only once it has converged; its .alpha file works before that")
        })?;
        edges.push((column, next));
    }
    Ok(ControllerNode { action: target.action(&action)? as u32, edges })
}

fn check_product(nodes: &[ControllerNode], pomdp: &Pomdp, target: &Target<'_>, span: &Span) -> Result<(), Diagnostic> {
    let (states, mut transitions) = (pomdp.states.len(), vec![0; pomdp.actions.len()]);
    target.check_size(nodes.len() * states, "pairs of a node and a state", MOST_PAIRS, span)?;
    pomdp.transitions.iter().enumerate().for_each(|(row, own)| transitions[row % pomdp.actions.len()] += own.len());
    let total = nodes.iter().map(|node| transitions[node.action as usize]).sum();
    target.check_size(total, "transitions from its pairs of a node and a state", MOST_TRANSITIONS, span)
}

fn best_first_nodes(controller: &Controller, pomdp: &Pomdp, horizon: Option<u32>) -> Option<Vec<(u32, u32)>> {
    let (values, mut totals) = (controller.node_values(pomdp, horizon)?, BTreeMap::<u32, Vec<f64>>::new());
    for first in pomdp.start.iter().filter(|first| first.probability > 0.0) {
        for &(seen, chance) in &pomdp.emissions[first.emission as usize] {
            for (total, values) in totals.entry(seen).or_insert_with(|| vec![0.0; values.len()]).iter_mut().zip(&values)
            {
                *total += first.probability * chance * values[first.next as usize];
            }
        }
    }
    let best = |totals: &[f64]| (0..totals.len()).rev().max_by(|a, b| totals[*a].total_cmp(&totals[*b])).unwrap_or(0);
    Some(totals.into_iter().map(|(seen, totals)| (seen, best(&totals) as u32)).collect())
}

#[cfg(test)]
mod tests {
    use crate::diagnostic::Source;
    use crate::formats::ReadOptions;
    use crate::formats::pomdp::{as_written, read};
    use crate::formats::pomdp_solve::{most_alpha_vectors, write};
    use crate::plan::{SolverSettings, solve};

    const PEEK_THEN_PICK: &str = "
        discount: 0.5  values: reward  states: left right done  actions: peek go-left go-right  observations: l r dark
        start: 0.5 0.5 0
        T: * : * : done 1  T: peek identity
        O: * : * : dark 1  O: peek 1 0 0  0 1 0  0 0 1
        R: go-left : left : * : * 4  R: go-left : right : * : * -8
        R: go-right : right : * : * 4  R: go-right : left : * : * -8";

    #[test]
    fn both_files_list_the_same_nodes() {
        let pomdp = read(&Source::new("peek.POMDP", PEEK_THEN_PICK), ReadOptions::default()).unwrap().pomdp;
        let solution =
            solve(&pomdp, &SolverSettings { precision: 1e-9, horizon: None, work: None }, &mut |_| false).unwrap();
        let controller = solution.controller(&pomdp, most_alpha_vectors(&pomdp), u64::MAX).unwrap();
        let [vectors, graph] = write(&controller, &as_written(&pomdp).unwrap(), None).unwrap();
        assert_eq!(graph, "0 0  1 2 0\n1 1  - - 1\n2 2  - - 2\n");
        assert_eq!(vectors, "0\n2.0 2.0 0.0\n\n1\n4.0 -8.0 0.0\n\n2\n-8.0 4.0 0.0\n\n");
    }
}
