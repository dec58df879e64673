//! Line charts in plain characters.

use crate::diagnostic::rounded;

const WIDTH: usize = 61;
const HEIGHT: usize = 13;
const MARKERS: [char; 10] = ['●', '○', '▲', '×', '■', '+', '◆', '□', '*', '◇'];

#[derive(Default)]
pub(super) struct Chart {
    pub x_name: String,
    pub lines: Vec<(String, Vec<(f64, f64)>)>,
    /// Levels to rule across the chart, each with its character.
    pub levels: Vec<(String, f64, char)>,
}

/// Maps a span of values onto cells.
struct Axis {
    least: f64,
    most: f64,
    cells: usize,
}

impl Axis {
    fn over(values: impl Iterator<Item = f64>, cells: usize) -> Self {
        let (least, most) =
            values.fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), value| (least.min(value), most.max(value)));
        Self { least, most, cells }
    }

    fn cell(&self, value: f64) -> usize {
        let share = if self.most > self.least { (value - self.least) / (self.most - self.least) } else { 0.5 };
        ((share * (self.cells - 1) as f64).round() as usize).min(self.cells - 1)
    }

    fn label(&self, cell: usize) -> String {
        let value = self.least + (self.most - self.least) * cell as f64 / (self.cells - 1) as f64;
        rounded(if value.abs() < 1e-9 * (self.most - self.least) { 0.0 } else { value }, 3)
    }
}

impl Chart {
    pub fn draw(&self) -> String {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        if points().next().is_none() {
            return "  (nothing to plot)\n".to_owned();
        }
        let x = Axis::over(points().map(|(x, _)| *x), WIDTH);
        let y = Axis::over(points().map(|(_, y)| *y).chain(self.levels.iter().map(|(_, level, _)| *level)), HEIGHT);
        let mut canvas = [[' '; WIDTH]; HEIGHT];
        for (_, level, rule) in self.levels.iter().rev() {
            canvas[y.cell(*level)] = [*rule; WIDTH];
        }
        for pair in self.lines.iter().flat_map(|(_, points)| points.windows(2)) {
            let (from, to) = (x.cell(pair[0].0), x.cell(pair[1].0));
            let height =
                |column: usize| pair[0].1 + (column - from) as f64 / (to - from) as f64 * (pair[1].1 - pair[0].1);
            (from + 1..to).for_each(|column| canvas[y.cell(height(column))][column] = '·');
        }
        for ((_, points), marker) in self.lines.iter().zip(MARKERS.iter().cycle()) {
            for (row, column) in points.iter().map(|point| (y.cell(point.1), x.cell(point.0))) {
                // Where lines meet, the later marker steps aside, so that none is hidden.
                let is_free = |column: &usize| {
                    canvas[row].get(*column).is_some_and(|cell| cell == marker || !MARKERS.contains(cell))
                };
                let column = [column, column + 1, column.wrapping_sub(1)].into_iter().find(is_free).unwrap_or(column);
                canvas[row][column] = *marker;
            }
        }

        let labels: Vec<String> =
            (0..HEIGHT).map(|row| if row % (HEIGHT / 2) == 0 { y.label(row) } else { String::new() }).collect();
        let margin = labels.iter().map(String::len).max().unwrap_or(0) + 2;
        let rows = labels.iter().zip(canvas).rev().map(|(label, row)| {
            format!("{label:>margin$} {}{}", if label.is_empty() { '│' } else { '┤' }, String::from_iter(row))
        });
        let markers =
            self.lines.iter().zip(MARKERS.iter().cycle()).map(|((name, _), marker)| format!("{marker} {name}"));
        let legend: Vec<String> =
            markers.chain(self.levels.iter().map(|(name, _, rule)| format!("{rule} {name}"))).collect();
        let (first, last) = (x.label(0), x.label(WIDTH - 1));
        let below = [
            format!("{:margin$} └{}", "", "─".repeat(WIDTH)),
            format!(
                "{:margin$}  {first}{:^between$}{last}",
                "",
                self.x_name,
                between = WIDTH.saturating_sub(first.len() + last.len())
            ),
            format!("{:margin$}  {}", "", legend.join("   ")),
        ];
        rows.chain(below).map(|line| line.trim_end().to_owned() + "\n").collect()
    }
}
