//! Lays out a figure, and fills in its SVG.

use serde_json::{Value as Json, json};

use super::figure::{Figure, Line, Point};
use super::template::fill;
use crate::diagnostic::{rounded, shortened};

pub(super) const WIDTH: f64 = 560.0;
/// The frame of the plot: left and right, then bottom and top.
pub(super) const ACROSS: [f64; 2] = [68.0, 536.0];
pub(super) const UP: [f64; 2] = [296.0, 36.0];
/// About the width of a letter in the legend, and how many fit on one line.
pub(super) const LETTER: f64 = 6.9;
pub(super) const MOST_LETTERS: usize = 66;
const MOST_MARKERS: usize = 25;

/// Okabe and Ito's, for colour-blind readers. Their yellow is too pale for a line.
pub(super) const COLOURS: [&str; 7] = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
/// With a count prime to that of the colours, lines stay distinct in great numbers, and in grey.
const MARKERS: [&str; 5] = [
    "M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "M-2.8-2.8h5.6v5.6h-5.6z",
    "M0-3.8l3.6 6.4h-7.2z",
    "M0-3.9l3.9 3.9-3.9 3.9-3.9-3.9z",
    "M0 3.8l3.6-6.4h-7.2z",
];
const DASHES: [&str; 3] = ["7 4", "2 3", "9 3 2 3"];

pub(super) struct Axis {
    ends: [f64; 2],
    pixels: [f64; 2],
    is_logarithmic: bool,
}

impl Axis {
    pub fn over(values: impl Iterator<Item = f64>, pixels: [f64; 2]) -> Self {
        let [least, most] =
            values.fold([f64::MAX, f64::MIN], |[least, most], value| [least.min(value), most.max(value)]);
        let ends = match most - least {
            ..0.0 => [0.0, 1.0],
            span if span <= 1e-9 * most.abs() => [least - most.abs().max(1.0) / 2.0, most + most.abs().max(1.0) / 2.0],
            _ => [least, most],
        };
        Self { ends, pixels, is_logarithmic: false }
    }

    pub fn widened(self, share: f64) -> Self {
        let extra = share * (self.ends[1] - self.ends[0]);
        Self { ends: [self.ends[0] - extra, self.ends[1] + extra], ..self }
    }

    fn clamp(&self, value: f64) -> f64 {
        value.max(self.ends[0]).min(self.ends[1])
    }

    pub fn pixel(&self, value: f64) -> f64 {
        // A band may reach below 0, which lies far outside a logarithmic axis.
        let value = if self.is_logarithmic { value.max(1e-3 * self.ends[0]) } else { value };
        let [value, least, most] =
            [value, self.ends[0], self.ends[1]].map(|value| if self.is_logarithmic { libm::log(value) } else { value });
        let pixel = self.pixels[0] + (value - least) / (most - least) * (self.pixels[1] - self.pixels[0]);
        (pixel * 10.0).round() / 10.0
    }

    /// Round numbers: multiples of 1, 2 or 5 times a power of ten, or on a wide logarithmic axis the powers themselves.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let [least, most] = self.ends;
        let power = libm::exp10(libm::log10((most - least) / 7.0).floor());
        let step =
            [1.0, 2.0, 5.0, 10.0].map(|factor| factor * power).into_iter().find(|step| (most - least) / step <= 7.0);
        let step = step.unwrap_or(power);
        let ticks: Vec<f64> = match self.is_logarithmic && most >= 20.0 * least {
            true => (0..20).map(|count| libm::exp10(libm::log10(least).ceil() + f64::from(count))).collect(),
            false => (0..8).map(|count| ((least / step - 1e-9).ceil() + f64::from(count)) * step).collect(),
        };
        ticks.into_iter().filter(|tick| *tick <= most + 1e-9 * step).map(|tick| (tick, rounded(tick, 10))).collect()
    }
}

fn x_axis(figure: &Figure, points: &[Point]) -> (Axis, Vec<(f64, String)>) {
    let mut xs: Vec<f64> = points.iter().map(|point| point.x).collect();
    xs.sort_by(f64::total_cmp);
    xs.dedup();
    let axis = Axis::over(xs.iter().copied(), [ACROSS[0] + 10.0, ACROSS[1] - 10.0]);
    if !figure.categories.is_empty() {
        let letters = (MOST_LETTERS / figure.categories.len()).max(2);
        let names = (0..).map(f64::from).zip(figure.categories.iter().map(|name| shortened(name, letters)));
        return (axis.widened(0.5 / (xs.len().max(2) - 1) as f64), names.collect());
    }
    // Values such as 10, 100, 1000 would otherwise crowd at the left.
    let is_logarithmic = figure.is_logarithmic[0] && axis.ends[0] > 0.0
        || xs.len() > 2 && xs[0] > 0.0 && xs[xs.len() / 2] < 0.25 * axis.ends[1] && axis.ends[1] >= 20.0 * xs[0];
    let axis = Axis { is_logarithmic, ..axis };
    let have_room = xs.len() <= 8 && xs.windows(2).all(|pair| axis.pixel(pair[1]) - axis.pixel(pair[0]) > 40.0);
    let ticks = if have_room { xs.iter().map(|x| (*x, rounded(*x, 4))).collect() } else { axis.ticks() };
    (axis, ticks)
}

/// The bands of a few seeds can be so wide as to flatten the means, so they get only some of the room.
fn y_axis(points: &[Point], is_logarithmic: bool) -> Axis {
    if is_logarithmic {
        let Axis { ends, .. } = Axis::over(points.iter().map(|point| libm::log(point.y)), UP).widened(0.1);
        return Axis { ends: ends.map(libm::exp), pixels: UP, is_logarithmic };
    }
    let room = Axis::over(points.iter().map(|point| point.y), UP).widened(0.2);
    let ends = points.iter().flat_map(|point| [-1.0, 1.0].map(|side| point.y + side * point.margin.unwrap_or(0.0)));
    Axis::over(ends.map(|end| room.clamp(end)), UP).widened(0.04)
}

pub(crate) fn draw(figure: &Figure) -> String {
    let all = || figure.lines.iter().chain(&figure.references);
    let points: Vec<Point> = all().flat_map(|line| line.points.iter().copied()).collect();
    let ((x, x_ticks), y) = (x_axis(figure, &points), y_axis(&points, figure.is_logarithmic[1]));
    let edge = |line: &Line, side: f64, aside: f64| -> Vec<String> {
        let corner = |point: &Point| {
            format!("{},{}", x.pixel(point.x) + aside, y.pixel(point.y + side * point.margin.unwrap_or(0.0)))
        };
        line.points.iter().map(corner).collect()
    };
    let mut legend = [ACROSS[0], UP[0] + 62.0];
    let lines = all().enumerate().map(|(position, line)| {
        let name = shortened(&line.name, MOST_LETTERS);
        let width = 44.0 + LETTER * name.chars().count() as f64;
        if legend[0] > ACROSS[0] && legend[0] + width > WIDTH {
            legend = [ACROSS[0], legend[1] + 19.0];
        }
        let key = legend;
        legend[0] += width.round();
        let dashes = position.checked_sub(figure.lines.len()).map(|reference| DASHES[reference % DASHES.len()]);
        let marked = line.points.iter().step_by(line.points.len().div_ceil(MOST_MARKERS).max(1));
        // Over a category the agents stand side by side, so that none hides another.
        let stands_aside = !figure.categories.is_empty() && dashes.is_none();
        let aside = if stands_aside { 4.0 * (2 * position + 1) as f64 - 4.0 * figure.lines.len() as f64 } else { 0.0 };
        let is_joined = figure.categories.is_empty() && line.points.len() > 1;
        let band: Vec<String> =
            edge(line, 1.0, aside).into_iter().chain(edge(line, -1.0, aside).into_iter().rev()).collect();
        let bars =
            edge(line, 1.0, aside).into_iter().zip(edge(line, -1.0, aside)).map(|(top, foot)| format!("M{top}L{foot}"));
        json!({
            "name": name,
            "key": key,
            "colour": if dashes.is_some() { "#555555" } else { COLOURS[position % COLOURS.len()] },
            "dashes": dashes,
            "marker": MARKERS[position % MARKERS.len()],
            "path": (is_joined || dashes.is_some()).then(|| edge(line, 0.0, aside).join(" ")),
            "band": (is_joined && line.points.iter().any(|point| point.margin.is_some())).then(|| band.join(" ")),
            "bars": (!is_joined).then(|| bars.collect::<String>()),
            "marks": Json::from_iter(marked.map(|point| json!([x.pixel(point.x) + aside, y.pixel(point.y)]))),
        })
    });
    let lines: Vec<Json> = lines.collect();
    let placed = |axis: &Axis, ticks: Vec<(f64, String)>| {
        Json::from_iter(ticks.iter().map(|(at, text)| json!([axis.pixel(*at), text])))
    };
    let context = json!({
        "width": WIDTH, "height": legend[1] + 14.0, "left": ACROSS[0], "right": ACROSS[1], "bottom": UP[0], "top": UP[1],
        "title": shortened(&figure.title, MOST_LETTERS),
        "x_name": shortened(&figure.x_name, MOST_LETTERS),
        "y_name": shortened(&figure.y_name, MOST_LETTERS / 2),
        "x_ticks": placed(&x, x_ticks),
        "y_ticks": placed(&y, y.ticks()),
        "lines": lines,
    });
    fill("figure.xml", include_str!("templates/figure.svg"), &context)
}
