//! The actions, sensors and rewards that logs speak of, for a model that is yet to be learned.

use indexmap::IndexMap;

use super::episodes::Log;
use super::sheet::{is_blank, mistake};
use crate::diagnostic::{Diagnostic, Severity, Span, abridged, counted, rounded};
use crate::fit::Bins;
use crate::formats::learned_task::{Names, action_names, sensor_name};
use crate::formats::ranges;
use crate::formats::task::OWN_NAMING;
use crate::formats::words::{folded, number, truth};
use crate::interface::Scalar;
use crate::model::Evidence;
use crate::syntax::composed;

/// A column with more different whole numbers, or other numbers, is cut into ranges: at least so many.
const MOST_INTEGERS: usize = 64;
const MOST_REALS: usize = 16;
const FEWEST_RANGES: usize = 5;
/// The search keeps no more rewards apart, and no more values of a sensor.
const MOST_REWARDS: usize = 16;
const MOST_WORDS: usize = 255;
/// With more, the probability of a row is mostly too small for a real.
const MOST_SENSORS: usize = 1000;

/// The sensor of a log that has none. A task without sensors would show its state.
const NO_SENSOR: &str = "nothing";

pub(crate) struct Vocabulary {
    pub names: Names,
    pub notes: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

/// One of the different texts of a column.
struct Text<'l> {
    text: &'l str,
    /// How many rows of the first log have it.
    rows: usize,
    /// The log, the column, and the position among its texts.
    place: (&'l Log, usize, usize),
}

impl Text<'_> {
    fn line(&self) -> Span {
        self.place.0.sheet.line_with(self.place.1, self.place.2)
    }
}

/// Those that are not blank, from each log that has the column.
fn texts<'l>(logs: &'l [&mut Log], column: impl Fn(&Log) -> Option<usize>) -> Vec<Text<'l>> {
    let mut all = Vec::new();
    for (number, log) in logs.iter().enumerate() {
        let Some(at) = column(log) else { continue };
        let column = &log.sheet.columns[at];
        let mut rows = vec![0; column.texts.len()];
        column.cells.iter().filter(|_| number == 0).for_each(|cell| rows[*cell as usize] += 1);
        let each = column.texts.iter().zip(rows).enumerate().filter(|(_, (text, _))| !is_blank(text));
        all.extend(each.map(|(position, (text, rows))| Text { text, rows, place: (&**log, at, position) }));
    }
    all
}

/// The numbers of the first log, each as often as it occurs.
fn sample(texts: &[Text<'_>]) -> Vec<f64> {
    texts.iter().flat_map(|own| number(own.text).map(|value| std::iter::repeat_n(value, own.rows))).flatten().collect()
}

fn distinct_numbers(texts: &[Text<'_>]) -> Vec<f64> {
    let mut numbers = Vec::from_iter(texts.iter().filter_map(|own| Some(number(own.text)? + 0.0)));
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    numbers
}

fn as_integers(numbers: &[f64]) -> Option<Vec<Scalar>> {
    numbers
        .iter()
        .map(|value| (value.fract() == 0.0 && value.abs() < 1e15).then_some(Scalar::Int(*value as i64)))
        .collect()
}

impl Vocabulary {
    /// Names come from all the logs, so that the model can score each. Ranges are cut by the first alone.
    /// Each log is left with the sensors in the order of the names, and with only rewards that are among them.
    pub fn gather(logs: &mut [&mut Log]) -> Result<Self, Diagnostic> {
        let mut own = Self { names: Names::default(), notes: Vec::new(), warnings: Vec::new() };
        own.align(logs)?;
        let actions = texts(logs, |log| log.layout.action);
        let numbers = Some(distinct_numbers(&actions)).filter(|_| actions.iter().all(|own| number(own.text).is_some()));
        let count = numbers.as_ref().map_or(0, Vec::len);
        if count > MOST_WORDS {
            let error = mistake(format!("the actions are {count} different numbers"), &logs[0].sheet.header);
            return Err(error.help("a model has a few actions, so round them, or give each range a name"));
        }
        own.names.actions = action_names(&match numbers {
            Some(numbers) => as_integers(&numbers).unwrap_or_else(|| numbers.into_iter().map(Scalar::Real).collect()),
            None => own.words("action", &actions)?,
        });
        for (at, (heading, _)) in logs[0].layout.sensors.iter().enumerate() {
            let values = own.values(heading, &texts(logs, |log| log.layout.sensors[at].1))?;
            own.names.sensors.push((sensor_name(heading), values));
            own.check_is_no_counter(logs[0], at);
        }
        own.rewards(logs)?;
        Ok(own)
    }

    fn align(&mut self, logs: &mut [&mut Log]) -> Result<(), Diagnostic> {
        let (first, others) = logs.split_first_mut().expect("there is a log");
        let (sheet, sensors) = (&first.sheet, &mut first.layout.sensors);
        if sensors.len() > MOST_SENSORS {
            let message =
                format!("the log has {} sensors, and a model is learned from at most {MOST_SENSORS}", sensors.len());
            return Err(mistake(message, &sheet.header).help("`--sensors` reads only some of the columns"));
        }
        let is_empty = |column: usize| sheet.columns[column].texts.iter().all(|text| is_blank(text));
        for (name, _) in sensors.extract_if(.., |(_, column)| column.is_some_and(is_empty)) {
            self.notes.push(format!("the column `{name}` is empty, and is left out"));
        }
        first.layout.reward.take_if(|column| is_empty(*column));
        for (at, (name, _)) in sensors.iter().enumerate() {
            if let Some((other, _)) = sensors[..at].iter().find(|(other, _)| folded(other) == folded(name)) {
                let error = mistake(format!("the columns `{other}` and `{name}` would be one sensor"), &sheet.header);
                return Err(error.help("rename one, as `--column NAME=HEADING` does"));
            }
        }
        if sensors.is_empty() && first.layout.reward.is_none() && first.layout.ended.is_none() {
            return Err(mistake("the log has no readings, rewards or endings to learn from", &sheet.header));
        }
        for other in others.iter_mut() {
            let lacks =
                |name: &str| mistake(format!("this log has no column `{name}`, as the other has"), &other.sheet.header);
            let same = |(name, _): &(String, _)| {
                other
                    .layout
                    .sensors
                    .iter()
                    .find(|(own, _)| folded(own) == folded(name))
                    .cloned()
                    .ok_or_else(|| lacks(name))
            };
            let aligned = first.layout.sensors.iter().map(same).collect::<Result<_, _>>()?;
            let [ours, theirs] =
                [&first.layout, &other.layout].map(|layout| [layout.action, layout.reward, layout.ended]);
            if let Some(at) = (0..3).find(|at| ours[*at].is_some() && theirs[*at].is_none()) {
                return Err(lacks(["action", "reward", "ended"][at]));
            }
            other.layout.sensors = aligned;
            [other.layout.action, other.layout.reward, other.layout.ended] =
                [0, 1, 2].map(|at| ours[at].and(theirs[at]));
        }
        match (first.layout.action, first.layout.reward) {
            (None, _) => self.notes.push("with no column `action`, the model's only action is `wait`".to_owned()),
            (_, None) => self.notes.push("with no rewards, the model can predict, but cannot advise".to_owned()),
            _ => {}
        }
        if first.layout.allowed.is_some() {
            self.notes.push("a learned model has no guards, so the column `allowed` is not used".to_owned());
        }
        for log in logs.iter_mut().filter(|log| log.layout.sensors.is_empty()) {
            log.layout.sensors.push((NO_SENSOR.to_owned(), None));
        }
        Ok(())
    }

    fn values(&mut self, name: &str, texts: &[Text<'_>]) -> Result<Vec<Scalar>, Diagnostic> {
        let (numbers, word) = (distinct_numbers(texts), texts.iter().find(|own| number(own.text).is_none()));
        let is_truth =
            |own: &Text<'_>| truth(own.text).is_some() && !["yes", "no"].contains(&&*own.text.to_lowercase());
        match word {
            _ if texts.is_empty() => Ok(vec![Scalar::Symbol(NO_SENSOR.into())]),
            Some(_) if texts.iter().all(is_truth) => Ok(vec![Scalar::Bool(false), Scalar::Bool(true)]),
            Some(word) if numbers.len() > MOST_REALS => {
                let error = mistake(
                    format!("`{}` is not a number, as other readings of `{name}` are", word.text),
                    &word.line(),
                );
                Err(error.help("a reading that is missing is an empty cell, or `NA`"))
            }
            Some(_) => self.words(name, texts),
            None => Ok(match as_integers(&numbers) {
                Some(integers) if integers.len() <= MOST_INTEGERS => integers,
                _ if numbers.len() <= MOST_REALS => numbers.into_iter().map(Scalar::Real).collect(),
                _ => {
                    let sample = sample(texts);
                    let cuts = ranges::tidied(&Bins::new(sample.iter().copied(), FEWEST_RANGES).cuts, &numbers);
                    let at = abridged(cuts.iter().map(|cut| rounded(*cut, 15)), 8);
                    self.notes.push(format!(
                        "`{name}` has {} different numbers, so it is cut into ranges, at {at}",
                        numbers.len()
                    ));
                    ranges::names(&cuts).into_iter().map(|name| Scalar::Text(name.into())).collect()
                }
            }),
        }
    }

    /// In order. Those that differ only in letter case are one, and are spelt as is commonest.
    fn words(&mut self, name: &str, texts: &[Text<'_>]) -> Result<Vec<Scalar>, Diagnostic> {
        if let Some(odd) = texts.iter().find(|own| own.text.contains(char::is_control)) {
            let message = format!("this `{name}` has a line break, a tab or another control character in it");
            let help = format!("if the column holds remarks, leave it out with `--ignore '{name}'`");
            let help = Some(help).filter(|_| name != "action");
            return Err(help.into_iter().fold(mistake(message, &odd.line()), Diagnostic::help));
        }
        let mut spellings = IndexMap::<String, Vec<&Text<'_>>>::new();
        texts.iter().for_each(|own| spellings.entry(composed(own.text).to_lowercase()).or_default().push(own));
        let rows: usize = texts.iter().map(|own| own.rows).sum();
        if spellings.len() > MOST_WORDS || spellings.len() > MOST_INTEGERS.max(rows / 2) {
            let message =
                format!("`{name}` has {} in {}", counted(spellings.len(), "different value"), counted(rows, "row"));
            return Err(mistake(message, &texts[0].place.0.sheet.header).help(format!(
                "if it labels episodes, say `--column 'episode={name}'`; `--ignore '{name}'` leaves it out"
            )));
        }
        spellings.sort_keys();
        spellings.values_mut().for_each(|same| same.sort_by_key(|own| std::cmp::Reverse(own.rows)));
        let odd = spellings
            .values()
            .find_map(|same| Some((same[0], *same.iter().find(|own| composed(own.text) != composed(same[0].text))?)));
        if let Some((usual, odd)) = odd {
            let message =
                format!("in `{name}`, letter case is ignored, so `{}` is taken for `{}`", odd.text, usual.text);
            self.warnings.push(mistake(message, &odd.line()).with_severity(Severity::Warning));
        }
        let words = Vec::from_iter(spellings.values().map(|same| composed(same[0].text)));
        let kind = if words.iter().all(|word| (OWN_NAMING.is_legal)(word)) { Scalar::Symbol } else { Scalar::Text };
        Ok(words.into_iter().map(|word| kind((*word).into())).collect())
    }

    /// A column of row numbers, times or labels would pass for a sensor, and the model would spend its states on it.
    fn check_is_no_counter(&mut self, log: &Log, sensor: usize) {
        let (name, Some(column)) = &log.layout.sensors[sensor] else { return };
        let column = &log.sheet.columns[*column];
        // Texts are numbered in order of first sight.
        let counts = column.cells.windows(2).filter(|pair| pair[1] == pair[0] + 1).count() > column.cells.len() / 2;
        let looks_so = match counts {
            true => column.texts.iter().map(|text| number(text)).is_sorted() && number(&column.texts[0]).is_some(),
            false => column.cells.is_sorted(),
        };
        if column.texts.len() > 4 && looks_so {
            let warning =
                mistake(format!("`{name}` is taken as a sensor, but looks like a label or a count"), &log.sheet.header);
            self.warnings.push(warning.with_severity(Severity::Warning).help(format!(
                "if so, say `--column 'episode={name}'`, `--column 'step={name}'` or `--ignore '{name}'`"
            )));
        }
    }

    fn rewards(&mut self, logs: &mut [&mut Log]) -> Result<(), Diagnostic> {
        let texts = texts(logs, |log| log.layout.reward);
        if let Some(word) = texts.iter().find(|own| number(own.text).is_none()) {
            return Err(mistake(format!("the reward `{}` is not a number", word.text), &word.line()));
        }
        let mut amounts = distinct_numbers(&texts);
        amounts.dedup_by(|later, kept| Evidence::is_about(*later, *kept) || Evidence::is_about(*kept, *later));
        let mut bins = Bins { cuts: amounts.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect() };
        if amounts.len() > MOST_REWARDS {
            let (sample, count) = (sample(&texts), amounts.len());
            let cuts = Bins::new(sample.iter().copied(), FEWEST_RANGES).cuts;
            bins.cuts = cuts.iter().copied().step_by(cuts.len().div_ceil(MOST_REWARDS - 1).max(1)).collect();
            let mut sums = vec![(0.0, 0.0); bins.cuts.len() + 1];
            for value in sample {
                let (total, count) = &mut sums[bins.of(value)];
                (*total, *count) = (*total + value, *count + 1.0);
            }
            amounts =
                sums.iter().map(|(total, count)| rounded(total / count, 4).parse().unwrap_or(total / count)).collect();
            self.notes.push(format!(
                "there are {count} different rewards, so they are cut into {}, and each counts as the mean of its range",
                counted(amounts.len(), "range")
            ));
        }
        for log in logs {
            let Some(column) = log.layout.reward else { continue };
            for text in &mut log.sheet.columns[column].texts {
                *text = number(text).map_or("".into(), |paid| amounts[bins.of(paid)].to_string().into());
            }
        }
        amounts.dedup();
        self.names.rewards = amounts;
        Ok(())
    }
}
