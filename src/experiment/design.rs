//! Reads an experiment into the cases to run: each agent on each task at each point of its sweeps.

use std::sync::Arc;

use super::case::Case;
use super::label::Label;
use super::project::Project;
use super::record::Needs;
use super::training_schedule::ScheduleOverrides;
use crate::capacity::Quota;
use crate::compile::{Evaluator, ResultFunctions, Value, repeated};
use crate::diagnostic::{Checked, Diagnostic, Source, Span};
use crate::interface::Word;
use crate::syntax::ast::{Clause, ClauseKind, Experiment, Expr, Item, Name, Reference};

const DEFAULT_SEEDS: u64 = 10;
/// Far from any that is reported, so that adding seeds to an experiment leaves its choices alone.
const TUNING_SEEDS: std::ops::Range<u64> = 1_000_000..1_000_005;
const USUAL_AGENTS: [&str; 4] = ["random", "q_learning", "sarsa_lambda", "nsm"];

/// What the command line puts in place of an experiment's own clauses.
#[derive(Default)]
pub(crate) struct Overrides {
    pub task: Option<Reference>,
    pub agents: Vec<Reference>,
    pub schedule: ScheduleOverrides,
    pub seeds: Option<u64>,
}

/// An experimental design: all that is to be run.
pub(crate) struct Design<'a> {
    pub(super) project: &'a Project,
    pub name: Option<Word>,
    pub(super) clauses: &'a [Clause],
    /// Whether it runs as written. Otherwise its claims and tables are about something else, and are left out.
    pub as_written: bool,
    pub sweeps: Vec<(Name, Arc<[Value]>)>,
    pub(super) tuned: Vec<(Name, Arc<[Value]>)>,
    pub seeds: Arc<[u64]>,
    pub cases: Vec<Arc<Case>>,
    pub(super) needs: Needs,
}

/// The tasks and agents of an experiment.
pub(super) struct Entries {
    pub tasks: Vec<Reference>,
    pub agents: Vec<Reference>,
    /// The agents, among those, that only a file of curves names.
    added: Vec<Word>,
}

impl<'a> Design<'a> {
    pub(super) fn new(
        project: &'a Project,
        experiment: Option<&'a Experiment>,
        overrides: &Overrides,
    ) -> Checked<Self> {
        let clauses = experiment.map_or(&[][..], |experiment| &experiment.clauses);
        let Overrides { task, agents, schedule, seeds, .. } = overrides;
        let mut design = Self {
            project,
            name: experiment.map(|experiment| experiment.name.text.clone()),
            clauses,
            as_written: task.is_none()
                && agents.is_empty()
                && schedule.steps.is_none()
                && schedule.exploration.is_none()
                && seeds.is_none(),
            sweeps: Vec::new(),
            tuned: Vec::new(),
            seeds: Arc::new([]),
            cases: Vec::new(),
            needs: Needs::default(),
        };
        let mut errors = repeated_clauses(clauses);
        let mut evaluator = design.evaluator(None, &[]);
        let tuning_seeds = design.read_seeds_and_sweeps(*seeds, &mut evaluator);
        errors.extend(evaluator.into_errors());
        let entries = design.entries(overrides, &mut errors)?;

        let points = design.sweeps.iter().fold(1usize, |points, (_, values)| points.saturating_mul(values.len()));
        let most = project.library.capacity.of(Quota::Runs);
        if points
            .saturating_mul(design.seeds.len().max(tuning_seeds.len()) * entries.tasks.len() * entries.agents.len())
            > most
        {
            let error = Diagnostic::error("too-large", format!("this experiment has more than {most} runs"))
                .help(Quota::Runs.remedy());
            return Err(experiment.into_iter().fold(error, |error, experiment| error.at(&experiment.name.span)).into());
        }
        let mut complete = true;
        for number in 0..points {
            let point = design.point(number);
            let mut evaluator = design.evaluator(None, &point);
            complete &= design.add_cases(&entries, &point, *schedule, &mut evaluator, &mut errors);
            errors.extend(evaluator.into_errors());
        }
        if !complete || !errors.is_empty() {
            return Err(errors);
        }
        match design.as_written {
            true => errors.extend(design.idle_sweeps()),
            false => design.drop_idle_sweeps(),
        }
        design.match_curves()?;
        design.gather_candidates(tuning_seeds)?;
        design.as_written &= design.cases.iter().all(|case| !entries.added.contains(&case.agent.label));
        if design.as_written {
            errors.extend(design.check_claims());
        }
        if errors.is_empty() { Ok(design) } else { Err(errors) }
    }

    pub(super) fn is_tuned(&self, name: &Name) -> bool {
        self.clauses
            .iter()
            .any(|clause| matches!(&clause.kind, ClauseKind::Tune { name: own, .. } if own.span == name.span))
    }

    /// Sees the experiment's own definitions, and a value for each sweep.
    pub(super) fn evaluator<'e>(&self, host: Option<&'e dyn ResultFunctions>, sweeps: &[Value]) -> Evaluator<'e>
    where
        'a: 'e,
    {
        let mut evaluator = Evaluator::new(&self.project.library, host);
        self.sweeps.iter().zip(sweeps).for_each(|((name, _), value)| evaluator.bind(name, value.clone()));
        for clause in self.clauses {
            match &clause.kind {
                ClauseKind::Constant(constant) => evaluator.define_constant(constant),
                ClauseKind::Function(function) => evaluator.define_function(function),
                _ => {}
            }
        }
        evaluator
    }

    /// Gives the seeds for tuning, if anything is tuned.
    fn read_seeds_and_sweeps(&mut self, count: Option<u64>, evaluator: &mut Evaluator<'_>) -> Arc<[u64]> {
        let too_many = self.project.library.capacity.of(Quota::Runs) as u64 + 1;
        self.seeds = (0..count.unwrap_or(DEFAULT_SEEDS).min(too_many)).collect();
        let tunes = self.clauses.iter().any(|clause| matches!(clause.kind, ClauseKind::Tune { .. }));
        let mut tuning_seeds = Vec::from_iter(TUNING_SEEDS.filter(|_| tunes));
        for clause in self.clauses {
            match &clause.kind {
                ClauseKind::Seeds(seeds) if count.is_none() => {
                    self.seeds = read_seeds(seeds, 0, too_many, evaluator).unwrap_or_else(|| vec![0]).into()
                }
                ClauseKind::TuningSeeds(_) if !tunes => evaluator.report(
                    Diagnostic::error("experiment", "nothing is tuned")
                        .at(&clause.span)
                        .help("add a clause such as `tune k in [4, 8]`"),
                ),
                ClauseKind::TuningSeeds(seeds) => {
                    tuning_seeds = read_seeds(seeds, TUNING_SEEDS.start, too_many, evaluator).unwrap_or(tuning_seeds)
                }
                ClauseKind::Sweep { name, values } | ClauseKind::Tune { name, values } => {
                    let collection = evaluator.constant(values);
                    let items =
                        evaluator.items(&collection, &values.span).unwrap_or_else(|| Arc::new([Value::Unknown]));
                    let mut seen = rustc_hash::FxHashSet::default();
                    if items.is_empty() || !items.iter().all(|item| seen.insert(item.to_string())) {
                        evaluator.report(
                            Diagnostic::error("experiment", "a sweep needs one or more values, all different")
                                .at(&values.span),
                        );
                    }
                    self.project.library.note_definition(name, "sweep");
                    self.sweeps.push((name.clone(), items));
                }
                _ => {}
            }
        }
        let (tuned, swept): (Vec<_>, _) =
            std::mem::take(&mut self.sweeps).into_iter().partition(|(name, _)| self.is_tuned(name));
        self.sweeps = [swept, tuned].concat();
        tuning_seeds.into()
    }

    /// The first sweep changes slowest.
    fn point(&self, mut number: usize) -> Vec<Value> {
        let mut point = Vec::new();
        for (_, values) in self.sweeps.iter().rev() {
            point.insert(0, values[number % values.len()].clone());
            number /= values.len();
        }
        point
    }

    fn entries(&self, overrides: &Overrides, errors: &mut Vec<Diagnostic>) -> Result<Entries, Diagnostic> {
        let (mut tasks, mut agents) = (Vec::from_iter(overrides.task.clone()), overrides.agents.clone());
        for clause in self.clauses {
            match &clause.kind {
                ClauseKind::Tasks(written) if overrides.task.is_none() => tasks.extend(written.iter().cloned()),
                ClauseKind::Agents(written) if overrides.agents.is_empty() => agents.extend(written.iter().cloned()),
                _ => {}
            }
        }
        if tasks.is_empty() {
            tasks.push(self.project.first_task()?);
        }
        if agents.is_empty() {
            agents.extend(self.project.agents().map(|agent| Reference::from(&agent.name)));
        }
        if agents.is_empty() {
            agents.extend(USUAL_AGENTS.map(named));
        }
        let is_named = |name: &str| {
            agents.iter().any(|agent| *agent.name.text == *name)
                || self.project.agents().any(|agent| *agent.name.text == *name)
        };
        let curves = self
            .project
            .externals
            .iter()
            .filter_map(|own| own.external())
            .filter(|own| !own.is_python() && !is_named(&own.name));
        let added = Vec::from_iter(curves.map(|own| named(&own.name)));
        agents.extend(added.iter().cloned());
        for references in [&tasks, &agents] {
            let labels: Vec<Name> = references
                .iter()
                .map(|reference| Name { text: Label::from(reference).label, span: reference.span.clone() })
                .collect();
            errors.extend(repeated(&labels));
        }
        Ok(Entries { tasks, agents, added: added.iter().map(|agent| Label::from(agent).label).collect() })
    }

    /// A flag may have set what a sweep would, and its points would then only repeat each other.
    fn drop_idle_sweeps(&mut self) {
        let unused = self.project.library.unused();
        while let Some(sweep) =
            self.sweeps.iter().position(|(name, _)| unused.iter().any(|(span, _)| *span == name.span))
        {
            let (_, values) = self.sweeps.remove(sweep);
            self.cases.retain_mut(|case| Arc::get_mut(case).is_some_and(|case| case.point.remove(sweep) == values[0]));
        }
    }

    fn idle_sweeps(&self) -> Vec<Diagnostic> {
        let unused = self.project.library.unused();
        let idle =
            self.sweeps.iter().map(|(name, _)| name).filter(|name| unused.iter().any(|(span, _)| *span == name.span));
        let parameters = self
            .project
            .library
            .visible(0)
            .flat_map(|item| if let Item::Task(task) = item { &task.parameters[..] } else { &[] });
        let hyperparameters = self.cases.iter().flat_map(|case| case.algorithm.setting_names());
        let candidates: Vec<&str> =
            parameters.map(|parameter| &*parameter.name.text).chain(hyperparameters.collect::<Vec<_>>()).collect();
        let error = |name: &Name| {
            let (verb, advice) = match self.is_tuned(name) {
                true => ("tuning", "`tune` sets the agents' setting of its name, or is used in an expression"),
                false => ("sweeping", "a sweep sets the parameter or setting of its name, or is used in an expression"),
            };
            let error = Diagnostic::error("experiment", format!("{verb} `{}` changes nothing", name.text));
            error.at(&name.span).suggest(&name.text, &candidates).help(advice)
        };
        idle.map(error).collect()
    }
}

/// An agent that no file names.
fn named(word: &str) -> Reference {
    Reference::from(&Name { text: word.into(), span: Source::new("<default>", word).span(0..word.len()) })
}

/// A number of seeds, which count from `first`, or a range or a list of them.
fn read_seeds(expr: &Expr, first: u64, too_many: u64, evaluator: &mut Evaluator<'_>) -> Option<Vec<u64>> {
    let written = evaluator.constant(expr);
    if written.scalar().is_some() {
        return Some((first..first + evaluator.amount(expr, 1)?.min(too_many)).collect());
    }
    let items = evaluator.items(&written, &expr.span)?;
    let seeds: indexmap::IndexSet<u64> = items.iter().filter_map(|seed| u64::try_from(seed.as_whole()?).ok()).collect();
    if seeds.is_empty() || seeds.len() < items.len() {
        evaluator.report(
            Diagnostic::error("experiment", "seeds are one or more different whole numbers, none negative")
                .at(&expr.span),
        );
        return None;
    }
    Some(seeds.into_iter().collect())
}

fn repeated_clauses(clauses: &[Clause]) -> Vec<Diagnostic> {
    let word = |text: &str, span: &Span| Some(Name { text: text.into(), span: span.clone() });
    let names = clauses.iter().filter_map(|Clause { kind, span }| match kind {
        ClauseKind::Constant(constant) => Some(constant.name.clone()),
        ClauseKind::Function(function) => Some(function.name.clone()),
        ClauseKind::Sweep { name, .. } | ClauseKind::Tune { name, .. } => Some(name.clone()),
        ClauseKind::TuningSeeds(_) => word("tune on seeds", span),
        ClauseKind::Seeds(_) => word("seeds", span),
        ClauseKind::Checkpoints { .. } => word("evaluate every` or `evaluate at", span),
        ClauseKind::ControlVariates => word("evaluate with control variates", span),
        ClauseKind::EvaluationExploration(_) => word("evaluate with exploration", span),
        ClauseKind::PlanningEffort(_) => word("planning effort", span),
        ClauseKind::Stop { .. } => word("stop", span),
        ClauseKind::EvaluateOn(_) => word("evaluate on", span),
        ClauseKind::LastEvaluation(_) => word("evaluate … episodes", span),
        _ => None,
    });
    repeated(&names.collect::<Vec<_>>())
}
