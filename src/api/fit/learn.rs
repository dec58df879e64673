//! Learns a model from a log, and writes it as a task.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::experience::experience;
use super::logs::{LogSource, Logs, Opened, Score, warning};
use super::set_aside;
use crate::api::LoadOptions;
use crate::api::host::Host;
use crate::api::load::Origin;
use crate::api::ranges::{SHARE, check_count};
use crate::api::replace::{check_writable, write_model};
use crate::api::reply::{Remarks, Reply, reply};
use crate::diagnostic::{Checked, Diagnostic, Source, abridged, counted, rounded};
use crate::fit;
use crate::fit::tables::{FEW_TRIES, Sources, Tables};
use crate::formats::fitted::Fitted;
use crate::formats::learned_task::{Clauses, LearnedTask, Names};
use crate::formats::log::Vocabulary;
use crate::formats::task;
use crate::formatter::formatted;
use crate::interface::Rewards;
use crate::model::{Model, Scorer};
use crate::random::{Purpose, Stream};

const DISCOUNT: f64 = 0.95;
const SET_ASIDE: f64 = 0.1;
/// A length is taken for a horizon if so many episodes reach it, all of which end there.
const EPISODES_AT_A_HORIZON: usize = 10;
/// Held-out rows fit much worse if they do so by this many nats a row, and by this many standard errors.
const WIDE_GAP: f64 = 0.1;
const STANDARD_ERRORS: f64 = 4.0;

pub struct LearnOptions {
    pub out: Option<PathBuf>,
    pub states: Option<usize>,
    /// The share of the rows to score the model on, if no log is held out.
    pub set_aside: Option<f64>,
    pub seed: u64,
    /// Its discount and its rule for rewards go into the task.
    pub load: LoadOptions,
}

/// Also gives the text of the task.
pub(crate) fn learn(host: &Host<'_>, logs: &Logs, options: &LearnOptions) -> Reply<(Fitted, String)> {
    reply(|remarks| {
        options.check(host, logs)?;
        let (mut opened, mut held_out) = logs.open(host, options.load.capacity, None, remarks)?;
        let mut all = Vec::from_iter([&mut opened].into_iter().chain(&mut held_out).map(|own| &mut own.log));
        let Vocabulary { names, notes, warnings } = Vocabulary::gather(&mut all)?;
        remarks.note(format!("sensors: {}", abridged(names.sensors.iter().map(|(name, _)| format!("`{name}`")), 12)));
        notes.into_iter().for_each(|note| remarks.note(note));
        remarks.warn(warnings);
        let both = Vec::from_iter([&opened].into_iter().chain(&held_out));
        let share = if held_out.is_some() { 0.0 } else { options.set_aside.unwrap_or(SET_ASIDE) };
        let set_aside = set_aside::pick(&opened.steps, share);
        let rows = opened
            .steps
            .iter()
            .zip(&set_aside.steps)
            .filter(|(step, is_aside)| !step.is_opening() && !**is_aside)
            .count();
        let clauses = options.clauses(&names, &both, rows, remarks);
        if let Some(what) = &set_aside.description {
            remarks.note(format!("holding out {what}; `--set-aside 0` fits to every row"));
        }

        // A task with the log's names and nothing else reads the cells, exactly as the finished one will.
        let blank = Tables::blank(names.actions.len(), names.sensors.len());
        let (_, reader) = options.compile(host, &LearnedTask::new(&names, &blank, &clauses), &clauses)?;
        let records = both.iter().map(|own| own.log.records(&own.steps, &reader)).collect::<Result<Vec<_>, _>>()?;
        let (experience, last_readings) = experience(&opened, &records[0], &set_aside.steps, &names, clauses.horizon)?;
        if let Some(states) = options.states.filter(|states| *states > rows.min(fit::MOST_STATES)) {
            let cause = if states > rows {
                format!("there are only {}", counted(rows, "row"))
            } else {
                format!("the most is {}", fit::MOST_STATES)
            };
            return Err(Diagnostic::error("usage", format!("cannot fit {states} states: {cause}")).into());
        }

        let fit = host.during("fitting", None, remarks, || {
            fit::learn(&experience, options.states, &mut Stream::new(options.seed, Purpose::Search), &mut || {
                (host.is_cancelled)()
            })
        });
        let fit = fit.ok_or_else(|| Diagnostic::error("interrupted", "the fit was stopped before it had a model"))?;
        let sizes = Vec::from_iter(names.sensors.iter().map(|(_, values)| values.len()));
        let may_end = both
            .iter()
            .flat_map(|own| own.lengths())
            .any(|(length, has_ended)| has_ended && length > 0 && Some(length) != clauses.horizon);
        let tables =
            Sources { fit: &fit, experience: &experience, last_readings: &last_readings, sizes: &sizes, may_end }
                .tables();
        let learned = LearnedTask::new(&names, &tables, &clauses);
        let (text, model) = options.compile(host, &learned, &clauses)?;
        if let Some(out) = &options.out {
            write_model(host, out, &text, remarks)?;
        }

        let scorer = Scorer::of(&model)?;
        let [score, mut unseen] = opened.score(&scorer, &records[0], |step| set_aside.steps[step])?;
        if let Some(held_out) = &held_out {
            [unseen, _] = held_out.score(&scorer, &records[1], |_| false)?;
        }
        let unseen = Some(unseen).filter(|score| score.rows > 0);
        remarks.warn(unseen.and_then(|unseen| much_worse(unseen, score)));
        let fitted = Fitted {
            task: model.name.clone(),
            states: Some(tables.shares.len()),
            parameters: IndexMap::new(),
            rows: score.rows,
            log_likelihood: score.mean(),
            held_out_rows: unseen.map(|score| score.rows),
            held_out_log_likelihood: unseen.map(|score| score.mean()),
            set_aside: set_aside.description,
            hardly_tried: hardly_tried(&model, &tables, &learned.states, &clauses, remarks),
        };
        Ok((fitted, text))
    })
}

impl LearnOptions {
    fn check(&self, host: &Host<'_>, logs: &Logs) -> Result<(), Diagnostic> {
        let LoadOptions { horizon, limit, first_observation, constants, .. } = &self.load;
        if horizon.is_some() || limit.is_some() || *first_observation || !constants.is_empty() {
            let message = "a horizon, a limit, a first observation and constants apply only to a written task";
            return Err(Diagnostic::error("usage", message));
        }
        if self.set_aside.is_some() && logs.held_out.is_some() {
            return Err(Diagnostic::error("usage", "give `set_aside` or `held_out`, not both"));
        }
        self.load.check()?;
        SHARE.check("set_aside", self.set_aside)?;
        check_count("states", self.states.map(|states| states as u64))?;
        let Some(out) = &self.out else { return Ok(()) };
        let is_out = |source: &LogSource| matches!(source, LogSource::Path(path) if host.files.is_same(path, out));
        if [&logs.log].into_iter().chain(&logs.held_out).any(is_out) {
            return Err(Diagnostic::error("io", format!("this would overwrite its own input, {}", out.display())));
        } else if !task::FORMAT.writes(out) {
            let error =
                Diagnostic::error("usage", format!("cannot write {}: its name must end in .task", out.display()));
            return Err(error.help("`convert` then gives other formats"));
        }
        // The search may take minutes, so this should not wait for it.
        let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty());
        if let Some(folder) = folder.filter(|folder| host.files.size(folder).is_none()) {
            let message = format!("cannot write {}: there is no folder {}", out.display(), folder.display());
            return Err(Diagnostic::error("io", message));
        }
        check_writable(host, out)
    }

    fn clauses(&self, names: &Names, logs: &[&Opened], rows: usize, remarks: &mut Remarks) -> Clauses {
        let lengths = || logs.iter().flat_map(|own| own.lengths());
        let longest = lengths().map(|(length, _)| length).max().unwrap_or(0);
        let ends = Vec::from_iter(lengths().filter(|(length, _)| *length == longest).map(|(_, has_ended)| has_ended));
        let horizon = (ends.len() >= EPISODES_AT_A_HORIZON && !ends.contains(&false)).then_some(longest);
        if horizon.is_some() {
            remarks
                .note(format!("every episode that reaches step {longest} ends there, so that is the model's horizon"));
        }
        let discount = self.load.discount.unwrap_or(DISCOUNT);
        // No policy earns less than by getting the worst reward for ever.
        let steps = if discount < 1.0 { 1.0 / (1.0 - discount) } else { f64::from(longest) };
        let worst = names.rewards.first().filter(|_| names.actions.len() > 1);
        let worst = worst.map(|worst| (worst.min(0.0) * steps).max(f64::MIN));
        let title =
            self.out.as_ref().and_then(|out| out.file_stem()).map_or("Learned".into(), |stem| stem.to_string_lossy());
        let is_blind = names.sensors.iter().all(|(_, values)| values.len() == 1);
        Clauses {
            title: title.into_owned(),
            origin: format!("Learned from {} of {}.", counted(rows, "row"), logs[0].log.name()),
            discount,
            horizon,
            rule: self.load.rewards.unwrap_or(if is_blind { Rewards::Visible } else { Rewards::Hidden }),
            penalty: worst.map(|worst| rounded(worst, 6).parse().unwrap_or(worst)),
        }
    }

    fn compile(&self, host: &Host<'_>, task: &LearnedTask<'_>, clauses: &Clauses) -> Checked<(String, Arc<Model>)> {
        let name = format!("{}.task", clauses.title);
        let text = formatted(&Source::new(&name, task.to_string()))?;
        let origin = Origin::Text(
            Source::new(name, &*text),
            LoadOptions { capacity: self.load.capacity, ..LoadOptions::default() },
        );
        let unheard = &mut Remarks::default();
        Ok((text, origin.load(host, unheard)?.model(None, unheard)?))
    }
}

fn much_worse(unseen: Score, fitted: Score) -> Option<Diagnostic> {
    let (gap, error) = (fitted.mean() - unseen.mean(), (fitted.variance() + unseen.variance()).sqrt());
    (gap > WIDE_GAP.max(STANDARD_ERRORS * error)).then(|| {
        warning(format!("the held-out rows fit worse than the others, by {} nats a row", rounded(gap, 2)))
            .help("they may differ in kind, a sensor may be a label or a date, or the model may need fewer `--states`")
    })
}

/// Warns of each such action, and gives its states.
fn hardly_tried(
    model: &Model,
    tables: &Tables,
    states: &[String],
    clauses: &Clauses,
    remarks: &mut Remarks,
) -> IndexMap<String, Vec<String>> {
    let (mut found, mut lines, mut thin) = (IndexMap::new(), Vec::new(), 0);
    for (action, moves) in model.interface.actions.iter().zip(&tables.moves) {
        let places = Vec::from_iter(
            states.iter().zip(moves).filter(|(_, moves)| moves.is_hardly_tried).map(|(state, _)| state.clone()),
        );
        let tries = moves.iter().map(|moves| moves.tries).sum::<f64>().round();
        thin += moves.iter().filter(|moves| !moves.is_hardly_tried && moves.tries < FEW_TRIES).count();
        if !places.is_empty() {
            lines.push(match places.len() == moves.len() {
                true => format!("`{}` at all, with {} in all", action.name, counted(tries as u64, "row")),
                false => format!("`{}` in {}", action.name, abridged(&places, 6)),
            });
            found.insert(action.name.to_string(), places);
        }
    }
    let more = lines.len().saturating_sub(8);
    let mut warnings =
        Vec::from_iter(lines.drain(..).take(8).map(|line| warning(format!("the log hardly tried {line}"))));
    warnings.extend(
        (more > 0).then(|| warning(format!("the log hardly tried {} in some states", counted(more, "more action")))),
    );
    if let Some(last) = warnings.pop() {
        warnings.push(last.help(match clauses.penalty {
            Some(_) => "there the model gives such an action the worst return possible, so that no policy leans on it",
            None => "what the model says of such an action there is little more than a guess",
        }));
    }
    warnings.extend((thin > 0).then(|| {
        let arrows = counted(thin, "arrow");
        warning(format!("the model has {arrows} with under {FEW_TRIES} tries, which it takes as they came"))
            .help("a longer log would help")
    }));
    remarks.warn(warnings);
    found
}
