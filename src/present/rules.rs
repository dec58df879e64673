//! A controller in plain words. A run of nodes that only count the steps of one action is one rule.

use indexmap::IndexMap;

use crate::diagnostic::listed;
use crate::model::Pomdp;
use crate::plan::Controller;

/// Numbered rules, after a line on where to begin if that is not always the first.
pub(crate) fn write(controller: &Controller, pomdp: &Pomdp) -> Vec<String> {
    let runs = runs(controller);
    let rule_of = |node: u32| 1 + runs.iter().position(|run| run.contains(&node)).unwrap_or(0);
    // Each rule that some edges lead to, with the observations that do.
    let by_rule = |edges: &mut dyn Iterator<Item = &(u32, u32)>| {
        let mut rules = IndexMap::<usize, Vec<&str>>::new();
        edges
            .for_each(|&(seen, next)| rules.entry(rule_of(next)).or_default().push(&pomdp.observations[seen as usize]));
        rules
    };
    let on = |seen: &[&str]| format!("On {}", listed(seen.iter().map(|name| format!("`{name}`")), "or"));
    let start = by_rule(&mut controller.start.iter());
    let begin = start.iter().map(|(rule, seen)| format!("{}, begin with rule {rule}.", on(seen)));
    let opening = (start.len() > 1).then(|| begin.collect::<Vec<_>>().join(" "));

    let rules = (1..).zip(&runs).map(|(number, run)| {
        let [first, last] = [run[0], run[run.len() - 1]].map(|node| &controller.nodes[node as usize]);
        let action = &pomdp.actions[first.action as usize];
        let go = |rule: usize| {
            if rule == number { "start this rule again".to_owned() } else { format!("go to rule {rule}") }
        };
        let is_counting = |seen: u32| run.len() > 1 && first.next(seen) == Some(run[1]);
        let branches = by_rule(&mut first.edges.iter().filter(|(seen, _)| !is_counting(*seen)));
        let exits: String = branches.iter().map(|(rule, seen)| format!(" {}, {}.", on(seen), go(*rule))).collect();
        let then = last.edges.iter().find(|(seen, _)| is_counting(*seen)).map(|(_, next)| go(rule_of(*next)));
        let text = match (then, &Vec::from_iter(branches.keys().copied())[..]) {
            (Some(then), []) => format!("{action} for {} steps, then {then}.", run.len()),
            (Some(then), _) => format!("{action} for up to {} steps, then {then}.{exits}", run.len()),
            (None, []) => format!("{action}."),
            (None, [only]) if *only == number => format!("{action}, from then on."),
            (None, [only]) => format!("{action}, then {}.", go(*only)),
            (None, _) => format!("{action}.{exits}"),
        };
        format!("{number}. {text}")
    });
    opening.into_iter().chain(rules).collect()
}

/// Every node is in one run. The runs are in order of their first nodes.
fn runs(controller: &Controller) -> Vec<Vec<u32>> {
    let nodes = &controller.nodes;
    let entries = |node: u32| {
        let rows = nodes.iter().map(|other| &other.edges).chain([&controller.start]);
        rows.filter(|edges| edges.iter().any(|edge| edge.1 == node)).count()
    };
    // `next` goes on with a run if nothing else leads to it, and it treats observations as the run's first node does.
    let goes_on = |run: &[u32], next: u32| {
        let (first, other, second) = (&nodes[run[0] as usize], &nodes[next as usize], *run.get(1).unwrap_or(&next));
        let mut onward = other.edges.iter().filter(|(seen, _)| first.next(*seen) == Some(second)).map(|edge| edge.1);
        let is_alike =
            |(ours, theirs): (&(u32, u32), &(u32, u32))| ours.0 == theirs.0 && (ours.1 == second || ours.1 == theirs.1);
        first.action == other.action
            && next > run[run.len() - 1]
            && entries(next) == 1
            && first.edges.len() == other.edges.len()
            && first.edges.iter().zip(&other.edges).all(is_alike)
            && onward.next().is_some_and(|target| onward.all(|another| another == target))
    };
    let mut runs: Vec<Vec<u32>> = Vec::new();
    for node in 0..nodes.len() as u32 {
        if runs.iter().any(|run| run.contains(&node)) {
            continue;
        }
        let mut run = vec![node];
        while let Some(&(_, next)) = nodes[run[run.len() - 1] as usize].edges.iter().find(|edge| goes_on(&run, edge.1))
        {
            run.push(next);
        }
        runs.push(run);
    }
    runs
}
