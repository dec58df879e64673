//! Transition diagrams for Graphviz: the world as it is, and as an agent without memory takes it to be.

use indexmap::IndexMap;
use petgraph::dot::{Config, Dot};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::analysis::{arrivals, look_alikes};
use crate::diagnostic::{Diagnostic, abridged, counted, rounded};
use crate::model::{Model, Outcome, Pomdp, TooLarge};

/// Graphviz takes minutes over more than this, and nobody could read the result.
const MOST_NODES: usize = 2000;
/// More starts than this are marked by their thick outline alone.
const MOST_START_ARROWS: usize = 4;
/// Graphviz refuses a label of over 16,384 bytes, and a character may take five once it is escaped.
const MOST_CHARACTERS: usize = 3000;
const LONGEST_LINE: usize = 200;
const MOST_ACTIONS_NAMED: usize = 12;
/// Okabe and Ito's colours for colour-blind readers, lightened to carry black text.
pub(super) const PALETTE: [&str; 7] = ["#F5C85C", "#9AD2F2", "#73C9B2", "#E3B5CE", "#F7F09A", "#E8A673", "#7FA9D4"];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub self_loops: bool,
}

#[derive(Debug, Default)]
pub(super) struct Place {
    pub label: String,
    pub colour: Option<usize>,
    pub start: f64,
    pub terminal: bool,
}

/// The probability of a move, by its source, target, action and the bits of its reward.
pub(super) type Moves = IndexMap<(usize, usize, usize, u64), f64>;

pub(crate) fn world(model: &Model, options: Options) -> Result<String, Diagnostic> {
    let finite = model.finite().map_err(|cause| undrawable(model, cause, cause))?;
    check_size(model, finite.nodes())?;
    let colours = model.flat().map(|flat| colours(&flat.pomdp)).unwrap_or_else(|_| vec![None; finite.nodes()]);
    let place =
        |(node, colour)| Place { label: finite.name(node), colour, start: 0.0, terminal: finite.node(node).terminal };
    let mut places: Vec<Place> = colours.into_iter().enumerate().map(place).collect();
    finite.start.iter().for_each(|outcome| places[outcome.next as usize].start += outcome.probability);
    let mut moves = Moves::new();
    for edge in finite.graph.raw_edges() {
        let key =
            (edge.source().index(), edge.target().index(), edge.weight.action as usize, edge.weight.reward.to_bits());
        *moves.entry(key).or_default() += edge.weight.probability;
    }
    Ok(draw(model, places, &moves, options))
}

/// The states behind an observation are weighted by how likely each is to show it, as if all were visited equally.
pub(crate) fn perceived(model: &Model, options: Options) -> Result<String, Diagnostic> {
    let pomdp = &model.flat().map_err(|cause| undrawable(model, cause, cause))?.pomdp;
    check_size(model, pomdp.observations.len())?;
    let colours = colours(pomdp);
    let mut emissions = vec![indexmap::IndexSet::new(); pomdp.states.len()];
    arrivals(pomdp).into_iter().for_each(|(state, _, emission)| _ = emissions[state as usize].insert(emission));
    // An ending can look like a live state, but an agent knows when its episode is over.
    let mut behind: IndexMap<(u32, bool), Vec<(usize, f64)>> = IndexMap::new();
    for (state, emissions) in emissions.iter().enumerate() {
        for (observation, chance) in emissions.iter().flat_map(|emission| &pomdp.emissions[*emission as usize]) {
            behind
                .entry((*observation, pomdp.terminal[state]))
                .or_default()
                .push((state, chance / emissions.len() as f64));
        }
    }
    let seen = |outcome: &Outcome| {
        let (terminal, probability, behind) = (pomdp.terminal[outcome.next as usize], outcome.probability, &behind);
        let shown = pomdp.emissions[outcome.emission as usize].iter();
        shown.filter_map(move |(observation, chance)| {
            Some((behind.get_index_of(&(*observation, terminal))?, probability * chance))
        })
    };
    let (mut places, mut moves) = (Vec::new(), Moves::new());
    for (source, (&(observation, terminal), states)) in behind.iter().enumerate() {
        let shared = states.iter().any(|(state, _)| *state != states[0].0);
        let label = pomdp.observations[observation as usize].to_string();
        places.push(Place { label, colour: colours[states[0].0].filter(|_| shared), start: 0.0, terminal });
        let total: f64 = states.iter().map(|(_, weight)| weight).sum();
        for (&(state, weight), action) in
            states.iter().flat_map(|state| pomdp.allowed(state.0).map(move |action| (state, action)))
        {
            for outcome in pomdp.outcomes(state, action) {
                for (target, chance) in seen(outcome) {
                    *moves.entry((source, target, action, outcome.reward.to_bits())).or_default() +=
                        chance * weight / total;
                }
            }
        }
    }
    pomdp.start.iter().flat_map(seen).for_each(|(place, chance)| places[place].start += chance);
    Ok(draw(model, places, &moves, options))
}

pub(crate) fn undrawable(model: &Model, cause: impl std::fmt::Display, kind: TooLarge) -> Diagnostic {
    let error = Diagnostic::error("too-large", format!("`{}` cannot be drawn, as {cause}", model.name));
    error.at(&model.outline.name.span).help("`play --state` shows one state at a time").help(kind.remedy())
}

pub(super) fn check_size(model: &Model, nodes: usize) -> Result<(), Diagnostic> {
    let cause = format!("it has {nodes} nodes, and a diagram holds {MOST_NODES}");
    if nodes <= MOST_NODES { Ok(()) } else { Err(undrawable(model, cause, TooLarge::ForPlanning)) }
}

/// For each state, the number of its group of look-alikes.
fn colours(pomdp: &Pomdp) -> Vec<Option<usize>> {
    let mut colours = vec![None; pomdp.states.len()];
    for (colour, group) in look_alikes(pomdp).into_iter().enumerate() {
        group.into_iter().for_each(|state| colours[state as usize] = Some(colour));
    }
    colours
}

pub(super) fn draw(model: &Model, places: Vec<Place>, moves: &Moves, options: Options) -> String {
    let moving: rustc_hash::FxHashSet<usize> =
        moves.keys().filter(|(from, to, ..)| from != to).map(|(_, _, action, _)| *action).collect();
    // Parallel edges merge, and so do the actions on them that share a probability and a reward.
    let mut edges: IndexMap<(usize, usize), IndexMap<String, Vec<&str>>> = IndexMap::new();
    for (&(from, to, action, reward), &probability) in moves {
        let (reward, sure) = (f64::from_bits(reward), probability > 1.0 - 1e-9);
        let is_bump = reward < 0.0 && sure && moving.contains(&action);
        if from == to && (reward == 0.0 || is_bump) && !options.self_loops {
            continue;
        }
        let chance = if sure { String::new() } else { format!(" ({})", rounded(probability, 3)) };
        let pay = if reward == 0.0 {
            String::new()
        } else {
            format!(" / {}{}", if reward > 0.0 { "+" } else { "" }, rounded(reward, 4))
        };
        edges
            .entry((from, to))
            .or_default()
            .entry(chance + &pay)
            .or_default()
            .push(&model.interface.actions[action].name);
    }
    let label = |lines: IndexMap<String, Vec<&str>>| {
        let named = |actions: &[&str]| match actions.len() {
            ..=MOST_ACTIONS_NAMED => actions.join(", "),
            _ => abridged(actions, 3),
        };
        lines.iter().map(|(rest, actions)| named(actions) + rest).collect::<Vec<_>>().join("\n")
    };
    let places = places.into_iter().map(|place| Place { label: wrapped(&place.label), ..place });
    digraph(&model.name, "LR", places.collect(), edges.into_iter().map(|(ends, lines)| (ends, label(lines))))
}

/// `direction` is Graphviz's, such as `LR`.
pub(super) fn digraph(
    name: &str,
    direction: &str,
    places: Vec<Place>,
    edges: impl Iterator<Item = ((usize, usize), String)>,
) -> String {
    let starts: Vec<(usize, f64)> =
        places.iter().map(|place| place.start).enumerate().filter(|(_, start)| *start > 0.0).collect();
    let shape = if places.iter().all(|place| place.label.chars().count() <= 6) { "circle" } else { "box" };
    let mut graph = DiGraph::<Place, String>::new();
    places.into_iter().for_each(|place| _ = graph.add_node(place));
    edges.for_each(|((from, to), label)| _ = graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), label));
    let body = Dot::with_attr_getters(
        &graph,
        &[Config::GraphContentOnly, Config::NodeNoLabel, Config::EdgeNoLabel],
        &|_, edge| format!("label = {} ", quoted(edge.weight())),
        &|_, (_, place)| attributes(place),
    );
    let arrows = starts.iter().filter(|_| starts.len() <= MOST_START_ARROWS).map(|(node, chance)| {
        let label =
            if starts.len() > 1 { format!(" [ label = \"({})\" ]", rounded(*chance, 3)) } else { String::new() };
        format!("    start{node} [ shape = point, style = invis ]\n    start{node} -> {node}{label}\n")
    });
    let style = format!(
        "    rankdir = {direction}\n    nodesep = 0.35\n    ranksep = 0.6\n    node [ shape = {shape}, style = \"filled,rounded\", fillcolor = white, fontname = Helvetica, fontsize = 11 ]\n    \
         edge [ fontname = Helvetica, fontsize = 10, arrowsize = 0.7 ]\n"
    );
    format!("digraph {} {{\n{style}{body:?}{}}}\n", quoted(name), arrows.collect::<String>())
}

fn attributes(place: &Place) -> String {
    let fill = place.colour.map(|colour| match PALETTE.get(colour) {
        Some(listed) => format!("fillcolor = \"{listed}\""),
        // Steps of the golden ratio keep neighbouring hues far apart.
        None => {
            format!("fillcolor = \"{:.4} {} 0.95\"", (colour as f64 * 0.618_034).fract(), [0.2, 0.35, 0.5][colour % 3])
        }
    });
    let marks = [(place.start > 0.0, "penwidth = 2.5"), (place.terminal, "peripheries = 2")];
    let marks = marks.into_iter().filter(|(wanted, _)| *wanted).map(|(_, mark)| mark.to_owned());
    [format!("label = {}", quoted(&place.label))].into_iter().chain(fill).chain(marks).collect::<Vec<_>>().join(", ")
        + " "
}

/// Breaks a long name such as `x=1,done=false` after its commas.
pub(super) fn wrapped(label: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for part in label.split_inclusive(',') {
        match lines.last_mut() {
            Some(line) if line.len() + part.len() <= 24 => line.push_str(part),
            _ => lines.push(part.to_owned()),
        }
    }
    lines.join("\n")
}

/// The lines of a label, without the middle of any that is long, or the last if there are many.
fn shortened(text: &str) -> Vec<String> {
    let (mut lines, mut length) = (Vec::new(), 0);
    let mut rest = text.split('\n');
    for line in rest.by_ref() {
        let mut characters: Vec<char> = line.chars().collect();
        if characters.len() > LONGEST_LINE {
            characters.splice(LONGEST_LINE / 4..characters.len() - LONGEST_LINE / 4, ['…']);
        }
        length += characters.len() + 1;
        lines.push(String::from_iter(characters));
        if length > MOST_CHARACTERS - LONGEST_LINE {
            break;
        }
    }
    lines.extend(Some(rest.count()).filter(|more| *more > 0).map(|more| format!("and {}", counted(more, "more line"))));
    lines
}

/// Graphviz reads backslashes and HTML entities in any label.
fn escaped(line: &str) -> String {
    line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(text).iter().map(|line| escaped(line)).collect::<Vec<_>>().join("\\n"))
}

/// Keeps the columns of a picture in line, given a font of fixed width. SVG would drop a plain space that opens a line.
pub(super) fn left_aligned(text: &str) -> String {
    let lines = shortened(text.strip_suffix('\n').unwrap_or(text));
    format!("\"{}\"", lines.iter().map(|line| escaped(line).replace(' ', "\u{a0}") + "\\l").collect::<String>())
}

/// A whole graph, given its nodes and edges.
pub(super) fn with_body(name: &str, direction: &str, body: &str) -> String {
    format!(
        "digraph {} {{\n    rankdir = {direction}\n    nodesep = 0.15\n    ranksep = 0.3\n    graph [ fontname = Helvetica, fontsize = 11 ]\n    \
         node [ shape = box, style = \"filled,rounded\", fillcolor = white, fontname = Helvetica, fontsize = 11 ]\n    \
         edge [ fontname = Helvetica, fontsize = 10, arrowsize = 0.7 ]\n{body}}}\n",
        quoted(name)
    )
}
