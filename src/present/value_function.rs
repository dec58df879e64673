//! The value function over two states as SVG: its alpha vectors, their upper envelope, and the thresholds.

use indexmap::IndexSet;
use serde_json::{Value as Json, json};

use super::solution::threshold;
use super::svg::{ACROSS, Axis, COLOURS, LETTER, MOST_LETTERS, UP, WIDTH};
use super::template::fill;
use crate::diagnostic::shortened;
use crate::formats::solution::{Thresholds, Vector};

/// More vectors than this are drawn only where they are the best.
const MOST_VECTORS: usize = 40;
/// The labels of thresholds take turns among so many lines.
const LABEL_LINES: usize = 3;

/// A panel for each, one under another. An action has one colour in all.
pub(crate) fn draw(task: &str, all: &[Thresholds]) -> String {
    let actions: IndexSet<&str> = all.iter().flat_map(|own| &own.regions).map(|region| &*region.action).collect();
    let (mut panels, mut height) = (Vec::new(), 0.0);
    for thresholds in all {
        let (panel, own_height) = panel(task, thresholds, &actions);
        panels.push(json!([height, panel]));
        height += own_height;
    }
    let context = json!({
        "width": WIDTH, "height": height, "left": ACROSS[0], "right": ACROSS[1], "bottom": UP[0], "top": UP[1],
        "title": shortened(&format!("The value function of {task}"), MOST_LETTERS),
        "panels": panels,
    });
    fill("value_function.xml", include_str!("templates/value_function.svg"), &context)
}

fn panel(task: &str, thresholds: &Thresholds, actions: &IndexSet<&str>) -> (Json, f64) {
    let at = |vector: &Vector, belief: f64| vector.values[0] + belief * (vector.values[1] - vector.values[0]);
    let corners =
        thresholds.vectors.iter().flat_map(|vector| [vector.region.from, vector.region.to].map(|end| at(vector, end)));
    let (x, y) = (Axis::over([0.0, 1.0].into_iter(), ACROSS), Axis::over(corners, UP).widened(0.25));
    let colour = |action: &str| COLOURS[actions.get_index_of(action).unwrap_or(0) % COLOURS.len()];
    let line = |vector: &Vector, [from, to]: [f64; 2]| {
        format!("M{} {}L{} {}", x.pixel(from), y.pixel(at(vector, from)), x.pixel(to), y.pixel(at(vector, to)))
    };
    let stride = thresholds.vectors.len().div_ceil(MOST_VECTORS).max(1);
    let vectors = thresholds.vectors.iter().enumerate().map(|(position, vector)| {
        let whole = (position % stride == 0).then(|| line(vector, [0.0, 1.0]));
        json!({ "colour": colour(&vector.region.action), "whole": whole, "best": line(vector, [vector.region.from, vector.region.to]) })
    });
    let marks = thresholds.regions[1..].iter().enumerate().map(|(position, region)| {
        let (side, height) =
            (if region.from < 0.5 { "start" } else { "end" }, UP[1] + 14.0 + 15.0 * (position % LABEL_LINES) as f64);
        json!({ "x": x.pixel(region.from), "y": height, "side": side, "text": threshold(region.from, thresholds) })
    });
    let mut key = [ACROSS[0], UP[0] + 62.0];
    let own: IndexSet<&str> = thresholds.regions.iter().map(|region| &*region.action).collect();
    let legend = own.into_iter().map(|action| {
        let name = shortened(action, MOST_LETTERS);
        let width = (44.0 + LETTER * name.chars().count() as f64).round();
        if key[0] > ACROSS[0] && key[0] + width > WIDTH {
            key = [ACROSS[0], key[1] + 19.0];
        }
        key[0] += width;
        json!({ "name": name, "colour": colour(action), "x": key[0] - width, "y": key[1] })
    });
    let placed = |axis: &Axis| Json::from_iter(axis.ticks().iter().map(|(at, text)| json!([axis.pixel(*at), text])));
    let title =
        if thresholds.given.is_empty() { task.to_owned() } else { format!("{task} where {}", thresholds.given) };
    let panel = json!({
        "title": shortened(&title, MOST_LETTERS),
        "x_name": shortened(&format!("P({})", thresholds.event), MOST_LETTERS),
        "x_ticks": placed(&x),
        "y_ticks": placed(&y),
        "vectors": Json::from_iter(vectors),
        "marks": Json::from_iter(marks),
        "legend": Json::from_iter(legend),
    });
    (panel, key[1] + 14.0)
}
