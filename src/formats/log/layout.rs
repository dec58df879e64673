//! Says what each column of a log is for, from its heading and the user's flags.

use std::sync::Arc;

use super::sheet::{Sheet, mistake};
use crate::capacity::Capacity;
use crate::diagnostic::{Diagnostic, Source, abridged, listed};
use crate::formats::words::folded;
use crate::interface::{ALLOWED, Interface};
use crate::syntax::composed;

pub(super) const BEFORE_SENSORS: [&str; 4] = ["episode", "step", "action", "reward"];
pub(super) const ENDED: &str = "ended";
pub(super) const TRUE_STATE: &str = "true_state";
const ROLES: [&str; 7] = ["episode", "step", "action", "reward", ENDED, ALLOWED, TRUE_STATE];
const SENSOR_PREFIX: &str = "sensor.";

/// How to read a log that is not laid out as `simulate` writes one.
#[derive(Clone, Default)]
pub struct LogOptions {
    /// One of our columns or a sensor, and the heading that it has in the file.
    pub columns: Vec<(String, String)>,
    /// If any are named, the other sensors are left out.
    pub sensors: Vec<String>,
    pub ignore: Vec<String>,
    pub seen: Option<Seen>,
    pub decimal_comma: bool,
}

/// When a row's readings were seen: before its action, or after it.
#[derive(Clone, Copy, PartialEq)]
pub enum Seen {
    Before,
    After,
}

impl std::str::FromStr for Seen {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "before" => Ok(Self::Before),
            "after" => Ok(Self::After),
            _ => Err("expected `before` or `after`"),
        }
    }
}

/// Positions among the columns of a sheet.
pub(super) struct Layout {
    pub episode: Option<usize>,
    pub step: Option<usize>,
    pub action: Option<usize>,
    pub reward: Option<usize>,
    pub ended: Option<usize>,
    pub allowed: Option<usize>,
    /// Each of the task's, or with no task, each column that is left.
    pub sensors: Vec<(String, Option<usize>)>,
    /// The headings of the columns that are not used, though the user did not say so.
    pub passed_over: Vec<String>,
}

pub(super) fn sensor_heading(name: &str) -> String {
    format!("{}{name}", if ROLES.contains(&name) { SENSOR_PREFIX } else { "" })
}

fn sensor_name(heading: &str) -> &str {
    heading.strip_prefix(SENSOR_PREFIX).unwrap_or(heading)
}

fn is_alike(one: &str, other: &str) -> bool {
    !one.is_empty() && folded(one) == folded(other)
}

/// A data frame writes its row numbers under no heading, and reads them back under this one.
fn is_unnamed(heading: &str) -> bool {
    heading.is_empty() || heading.starts_with("Unnamed: ")
}

/// The columns that are sought, ours first, and those found so far.
struct Matcher<'a> {
    sheet: &'a Sheet,
    wanted: Vec<(String, Option<usize>)>,
    /// For each column, whether it has a use or is ignored.
    is_settled: Vec<bool>,
}

/// With no task, every column that is not one of ours is a sensor.
pub(super) fn read(
    source: &Arc<Source>,
    options: &LogOptions,
    task: Option<&Interface>,
    capacity: Capacity,
) -> Result<(Sheet, Layout), Diagnostic> {
    let sensors = task.iter().flat_map(|task| task.own_sensors()).map(|sensor| sensor_heading(&sensor.name));
    let wanted = Vec::from_iter(ROLES.map(str::to_owned).into_iter().chain(sensors));
    let named = options.columns.iter().map(|(_, heading)| heading).chain(&options.sensors).chain(&options.ignore);
    let expected = rustc_hash::FxHashSet::from_iter(wanted.iter().chain(named).map(|name| folded(name)));
    let mut sheet = Sheet::read(
        source,
        &|cell| cell.contains(char::is_alphanumeric) && expected.contains(&folded(cell)),
        capacity,
    )?;
    let is_settled = sheet.columns.iter().map(|column| is_unnamed(&column.heading)).collect();
    let matcher = Matcher { sheet: &sheet, wanted: wanted.into_iter().map(|name| (name, None)).collect(), is_settled };
    let layout = matcher.layout(options, task)?;
    for column in layout.sensors.iter().map(|sensor| sensor.1).chain([layout.step, layout.reward]).flatten() {
        sheet.settle_decimal_commas(column, options.decimal_comma)?;
    }
    Ok((sheet, layout))
}

impl Matcher<'_> {
    fn layout(mut self, options: &LogOptions, task: Option<&Interface>) -> Result<Layout, Diagnostic> {
        options.columns.iter().try_for_each(|(name, heading)| self.assign(name, heading, task.is_some()))?;
        // Exact headings come first, so that a sensor `Step` keeps its own column.
        self.match_by(|name, heading| *composed(heading) == *name)?;
        self.match_by(is_alike)?;
        self.match_by(|name, heading| name.starts_with(SENSOR_PREFIX) && is_alike(sensor_name(name), heading))?;
        if task.is_none() {
            for at in 0..self.is_settled.len() {
                if !std::mem::replace(&mut self.is_settled[at], true) {
                    self.wanted.push((self.heading(at).to_owned(), Some(at)));
                }
            }
        }
        let mut is_left_out = vec![false; self.wanted.len()];
        if !options.sensors.is_empty() {
            is_left_out[ROLES.len()..].fill(true);
        }
        for name in &options.sensors {
            is_left_out[self.wanted_as(name).filter(|at| *at >= ROLES.len()).ok_or_else(|| self.no_sensor(name))?] =
                false;
        }
        for name in &options.ignore {
            match self.wanted_as(name) {
                Some(at) => is_left_out[at] = true,
                None => self.column(name).map(|at| self.is_settled[at] = true)?,
            }
        }
        for (at, is_left_out) in is_left_out.into_iter().enumerate() {
            // What has only one value goes without saying.
            let is_needed = task.is_some_and(|task| match at.checked_sub(ROLES.len()) {
                Some(sensor) => !is_left_out && task.sensors[sensor].values.bounds() != (0, 0),
                None => ROLES[at] == "action" && task.actions.len() > 1,
            });
            self.wanted[at].1.take_if(|_| is_left_out);
            if is_needed && self.wanted[at].1.is_none() {
                return Err(self.missing(at));
            }
        }
        let [episode, step, action, reward, ended, allowed] = std::array::from_fn(|at| self.wanted[at].1);
        let passed_over = self.spare().map(|at| self.heading(at).to_owned()).collect();
        let sensors = self.wanted[ROLES.len()..].iter().filter(|(_, column)| task.is_some() || column.is_some());
        let sensors = sensors.map(|(name, column)| (sensor_name(name).to_owned(), *column)).collect();
        Ok(Layout { episode, step, action, reward, ended, allowed, sensors, passed_over })
    }

    fn heading(&self, column: usize) -> &str {
        &self.sheet.columns[column].heading
    }

    fn spare(&self) -> impl Iterator<Item = usize> {
        (0..self.is_settled.len()).filter(|at| !self.is_settled[*at])
    }

    fn assign(&mut self, name: &str, heading: &str, has_task: bool) -> Result<(), Diagnostic> {
        let column = self.column(heading)?;
        let at = match self.wanted_as(name) {
            Some(at) => at,
            None if has_task => {
                let error = Diagnostic::error(
                    "usage",
                    format!("`{name}` is neither a column of a log nor a sensor of the task"),
                );
                return Err(error
                    .offer(name, self.wanted.iter().map(|(name, _)| name))
                    .help("write `--column OURS=YOURS`"));
            }
            None => {
                self.wanted.push((name.to_owned(), None));
                self.wanted.len() - 1
            }
        };
        if self.wanted.iter().any(|(_, own)| *own == Some(column)) || self.wanted[at].1.replace(column).is_some() {
            return Err(Diagnostic::error(
                "usage",
                format!("`--column {name}={heading}` repeats a name of another `--column`"),
            ));
        }
        self.is_settled[column] = true;
        Ok(())
    }

    fn match_by(&mut self, fits: impl Fn(&str, &str) -> bool) -> Result<(), Diagnostic> {
        for at in 0..self.wanted.len() {
            let (name, None) = &self.wanted[at] else { continue };
            let found = Vec::from_iter(self.spare().filter(|column| fits(name, self.heading(*column))));
            if let Some(column) = self.at_most_one(&found, name)? {
                (self.wanted[at].1, self.is_settled[column]) = (Some(column), true);
            }
        }
        Ok(())
    }

    fn at_most_one(&self, columns: &[usize], name: &str) -> Result<Option<usize>, Diagnostic> {
        match columns {
            [_, _, ..] => Err(mistake(format!("the log has two columns named `{name}`"), &self.sheet.header)),
            _ => Ok(columns.first().copied()),
        }
    }

    /// The column that a flag names.
    fn column(&self, heading: &str) -> Result<usize, Diagnostic> {
        let all = 0..self.is_settled.len();
        let mut found = Vec::from_iter(all.clone().filter(|at| self.heading(*at) == heading));
        if found.is_empty() {
            found.extend(all.clone().filter(|at| is_alike(self.heading(*at), heading)));
        }
        self.at_most_one(&found, heading)?.ok_or_else(|| {
            let error = mistake(format!("the log has no column `{heading}`"), &self.sheet.header);
            error.offer(heading, all.map(|at| self.heading(at)))
        })
    }

    /// What a flag names, by our name for it or by its heading.
    fn wanted_as(&self, name: &str) -> Option<usize> {
        let by = |fits: &dyn Fn(&str) -> bool| {
            self.wanted.iter().position(|(own, column)| fits(own) || column.is_some_and(|at| fits(self.heading(at))))
        };
        by(&|own| own == name).or_else(|| by(&|own| is_alike(own, name)))
    }

    fn no_sensor(&self, name: &str) -> Diagnostic {
        let error = mistake(format!("the log has no sensor `{name}`"), &self.sheet.header);
        error.offer(name, self.wanted[ROLES.len()..].iter().map(|(name, _)| name))
    }

    fn missing(&self, at: usize) -> Diagnostic {
        let (name, spare) = (&self.wanted[at].0, Vec::from_iter(self.spare().map(|at| self.heading(at))));
        let error = mistake(format!("the log has no column `{name}`"), &self.sheet.header).suggest(name, &spare);
        let ways = [
            (!spare.is_empty()).then(|| format!("`--column {name}=HEADING` takes it from another")),
            (at >= ROLES.len()).then(|| format!("`--ignore {name}` does without it")),
        ];
        let sensors = abridged(self.wanted[ROLES.len()..].iter().map(|(name, _)| format!("`{name}`")), 8);
        match listed(ways.into_iter().flatten(), "and") {
            ways if ways.is_empty() => error.help(format!("a log of this task has the action, and then {sensors}")),
            ways => error.help(ways),
        }
    }
}
