//! An agent's decisions in one episode, as a diagram: McCallum's figure 1 for NSM, and Whitehead & Lin's figure 9 for Lion.

use super::deliberation::Names;
use super::dot::{PALETTE, left_aligned, quoted, with_body};
use super::scene;
use crate::agents::{Buffered, Deliberation, Vote};
use crate::diagnostic::rounded;
use crate::interface::Action;
use crate::model::{Model, State};

const MOST_STAGES: usize = 12;
const MOST_MOMENTS: usize = 6;
const SUPPRESSED: &str = "#DDDDDD";

/// A moment, and what the agent made of it.
pub(crate) struct Turn {
    pub state: State,
    pub seen: String,
    pub deliberation: Option<Deliberation>,
    pub action: Action,
    pub reward: f64,
}

/// `None` if the agent gave no reasons. Votes are drawn at the last turn.
pub(crate) fn diagram(turns: &[Turn], mut names: Names<'_>, model: &Model) -> Option<String> {
    Some(match turns.iter().rev().find_map(|turn| turn.deliberation.as_ref())? {
        Deliberation::Votes(votes) => with_body(&model.name, "RL", &neighbours(turns, votes, &mut names)),
        Deliberation::Buffer(_) => with_body(&model.name, "TB", &stages(turns, &mut names, model)),
    })
}

/// Time runs from left to right, and each history ends at what it leads to.
fn neighbours(turns: &[Turn], votes: &[Vote], names: &mut Names<'_>) -> String {
    let mut body = "    edge [ dir = back ]\n    now [ label = \"now\", penwidth = 2.5 ]\n".to_owned();
    let arrival = |time: usize| {
        let step = time.checked_sub(1).map(|before| names.step(turns[before].action, turns[before].reward));
        (step, names.short(&turns[time].seen))
    };
    let present: Vec<_> = (0..turns.len()).rev().take(MOST_MOMENTS).map(arrival).collect();
    body += &history("now", "query", "", &present, present.len(), PALETTE[0]);
    for vote @ &Vote { action, .. } in votes {
        let label = format!("{}\nworth {}", names.interface.actions[action].name, rounded(vote.value, 3));
        let width = if turns.last().is_some_and(|turn| turn.action == action) { 2.5 } else { 1.0 };
        body += &format!("    vote{action} [ label = {}, penwidth = {width} ]\n", quoted(&label));
        for neighbour in &vote.neighbours {
            let moments = neighbour.history.iter().map(|arrival| {
                (arrival.after.map(|(action, reward)| names.step(action, reward)), names.of(arrival.observation))
            });
            let mut moments: Vec<_> = moments.collect();
            moments.extend(moments.is_empty().then(|| (None, format!("step {}", neighbour.record))));
            let label = format!("match {}, votes {}", rounded(neighbour.nearness, 3), rounded(neighbour.value, 3));
            let (end, row) = (format!("vote{action}"), format!("record{}", neighbour.record));
            body += &history(&end, &row, &label, &moments, neighbour.nearness as usize, PALETTE[1]);
        }
    }
    let key = format!(
        "Each moment shows the action that led to it, and the percept. Blue ones match the yellow history.\n{}",
        names.key()
    );
    body + &format!("    label = {}\n    labeljust = l\n", left_aligned(&key))
}

/// `moments` are the latest first, each with the step that led to it.
fn history(
    end: &str,
    row: &str,
    label: &str,
    moments: &[(Option<String>, String)],
    shaded: usize,
    colour: &str,
) -> String {
    let node = |(age, (step, percept)): (usize, &(Option<String>, String))| {
        let text = quoted(&format!("{}\n{percept}", step.as_deref().unwrap_or("start")));
        let fill = if age < shaded { colour } else { "white" };
        let edge = match age {
            0 => format!("{end} -> {row}_0 [ label = {} ]", quoted(label)),
            _ => format!("{row}_{} -> {row}_{age}", age - 1),
        };
        format!("    {row}_{age} [ label = {text}, fillcolor = \"{fill}\", fontsize = 9, height = 0.3 ]\n    {edge}\n")
    };
    moments.iter().enumerate().map(node).collect()
}

/// A box for each state of the world, with the inputs that its looks brought.
fn stages(turns: &[Turn], names: &mut Names<'_>, model: &Model) -> String {
    let (mut body, mut time) = ("    compound = true\n    newrank = true\n".to_owned(), 0);
    let stages: Vec<_> = turns.split_inclusive(|turn| turn.deliberation.is_some()).take(MOST_STAGES).collect();
    for (number, stage) in stages.iter().enumerate() {
        let last = &stage[stage.len() - 1];
        let buffer: &[Buffered] =
            if let Some(Deliberation::Buffer(buffer)) = &last.deliberation { buffer } else { &[] };
        body +=
            &format!("    subgraph cluster{number} {{\n    style = rounded\n    color = gray\n    {{ rank = same\n");
        for (place, Turn { state, seen, .. }) in stage.iter().enumerate() {
            let input = buffer.iter().find(|input| names.in_words(input.input) == Some(seen));
            let fill = input.map_or("white", |input| match (input.is_lion, input.is_suppressed) {
                (true, _) => PALETTE[0],
                (_, true) => SUPPRESSED,
                _ => "white",
            });
            let standing = input.map_or("not met in training".to_owned(), |input| names.standing(input).join("\n"));
            let picture = scene::picture(state, model);
            let label = left_aligned(&format!("{}\n{standing}", picture.unwrap_or_else(|| names.short(seen))));
            body += &format!(
                "    t{} [ label = {label}, fillcolor = \"{fill}\", fontname = Courier, fontsize = 9 ]\n",
                time + place
            );
        }
        body += "    }\n    }\n";
        for (place, look) in stage[..stage.len() - 1].iter().enumerate() {
            let label = quoted(&names.step(look.action, look.reward));
            body += &format!("    t{} -> t{} [ label = {label}, style = dashed ]\n", time + place, time + place + 1);
        }
        let (label, next) = (quoted(&format!("  {}", names.step(last.action, last.reward))), time + stage.len());
        let head = if number + 1 < stages.len() { format!(", lhead = cluster{}", number + 1) } else { String::new() };
        body += &format!(
            "    t{time} -> t{next} [ label = {label}, penwidth = 2, minlen = 2, ltail = cluster{number}{head} ]\n"
        );
        time = next;
    }
    let key = format!(
        "Dashed arrows are looks, and thick ones are overt actions. Yellow is the lion, and grey was suppressed lately.\n{}",
        names.key()
    );
    body + &format!("    t{time} [ shape = point ]\n    label = {}\n    labeljust = l\n", left_aligned(&key))
}
