//! Reads an experiment into the cases to run: each agent on each task at each point of its sweeps.

use std::sync::Arc;

use super::case::Case;
use super::cut_off::{check_episodes_can_end, check_episodes_end};
use super::label::{Label, check_agent_among, swept_task};
use super::record::Needs;
use super::training_schedule::{ScheduleOverrides, TrainingSchedule};
use super::{Project, preset};
use crate::agents::{Algorithm, Build};
use crate::capacity::Quota;
use crate::compile::{Evaluator, Host, Value, repeated};
use crate::diagnostic::{Checked, Diagnostic, Source, Span};
use crate::interface::Word;
use crate::model::Model;
use crate::syntax::ast::{Clause, ClauseKind, Experiment, Expr, Item, Name, Reference};

const DEFAULT_SEEDS: u64 = 10;
const USUAL_AGENTS: [&str; 4] = ["random", "q_learning", "sarsa_lambda", "nsm"];

/// What the command line puts in place of an experiment's own clauses.
#[derive(Default)]
pub(crate) struct Overrides {
    pub task: Option<Reference>,
    pub agents: Vec<Reference>,
    pub schedule: ScheduleOverrides,
    pub seeds: Option<u64>,
    /// The caller's own algorithms, which `agents` may name.
    pub hosted: Vec<Algorithm>,
}

/// An experimental design: all that is to be run.
pub(crate) struct Design<'a> {
    pub(super) project: &'a Project,
    pub name: Option<Word>,
    pub(super) clauses: &'a [Clause],
    /// Whether it runs as written. Otherwise its claims and tables are about something else, and are left out.
    pub as_written: bool,
    pub sweeps: Vec<(Name, Arc<[Value]>)>,
    pub seeds: Vec<u64>,
    pub cases: Vec<Arc<Case>>,
    pub(super) needs: Needs,
}

/// The tasks and agents of an experiment.
struct Entries {
    tasks: Vec<Reference>,
    agents: Vec<Reference>,
    hosted: Vec<Algorithm>,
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
            seeds: Vec::new(),
            cases: Vec::new(),
            needs: Needs::default(),
        };
        let mut errors = repeated_clauses(clauses);
        let mut evaluator = design.evaluator(None, &[]);
        design.read_seeds_and_sweeps(*seeds, &mut evaluator);
        errors.extend(evaluator.into_errors());
        let entries = design.entries(overrides, &mut errors)?;

        let points = design.sweeps.iter().fold(1usize, |points, (_, values)| points.saturating_mul(values.len()));
        let most = project.library.capacity.of(Quota::Runs);
        if points.saturating_mul(design.seeds.len() * entries.tasks.len() * entries.agents.len()) > most {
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
        if complete && errors.is_empty() && design.as_written {
            errors.extend(design.idle_sweeps());
            errors.extend(design.check_claims());
        }
        if !design.as_written {
            design.drop_idle_sweeps();
        }
        if complete && errors.is_empty() { Ok(design) } else { Err(errors) }
    }

    /// Sees the experiment's own definitions, and a value for each sweep.
    pub(super) fn evaluator<'e>(&self, host: Option<&'e dyn Host>, sweeps: &[Value]) -> Evaluator<'e>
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

    fn read_seeds_and_sweeps(&mut self, count: Option<u64>, evaluator: &mut Evaluator<'_>) {
        let too_many = self.project.library.capacity.of(Quota::Runs) as u64 + 1;
        self.seeds = (0..count.unwrap_or(DEFAULT_SEEDS).min(too_many)).collect();
        for clause in self.clauses {
            match &clause.kind {
                ClauseKind::Seeds(seeds) if count.is_none() => {
                    self.seeds = read_seeds(seeds, too_many, evaluator).unwrap_or_else(|| vec![0])
                }
                ClauseKind::Sweep { name, values } => {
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
            let usual = USUAL_AGENTS
                .map(|word| Name { text: word.into(), span: Source::new("<default>", word).span(0..word.len()) });
            agents.extend(usual.iter().map(Reference::from));
        }
        for references in [&tasks, &agents] {
            let labels: Vec<Name> = references
                .iter()
                .map(|reference| Name { text: Label::from(reference).label, span: reference.span.clone() })
                .collect();
            errors.extend(repeated(&labels));
        }
        Ok(Entries { tasks, agents, hosted: overrides.hosted.clone() })
    }

    /// Returns whether every case could be made.
    fn add_cases(
        &mut self,
        entries: &Entries,
        point: &[Value],
        overrides: ScheduleOverrides,
        evaluator: &mut Evaluator<'_>,
        errors: &mut Vec<Diagnostic>,
    ) -> bool {
        let swept: Vec<(&Name, &Value)> = self.sweeps.iter().map(|(name, _)| name).zip(point).collect();
        let schedule = TrainingSchedule::read(self.clauses, overrides, evaluator);
        let agents: Vec<_> = entries
            .agents
            .iter()
            .map(|agent| check_agent_among(&entries.hosted, &self.project.library, agent, None, &swept, evaluator))
            .collect();
        let only_policies = agents.iter().flatten().all(|(algorithm, _)| algorithm.is_policy());
        let check_ends = if only_policies { check_episodes_can_end } else { check_episodes_end };
        let mut model = |reference: &Reference| {
            let model = self.model(reference, &swept, evaluator);
            let checked = model.and_then(|model| Ok(check_ends(&model, &reference.span).map(|()| model)?));
            checked.map_err(|found| errors.extend(found)).ok()
        };
        let tested_on = self
            .clauses
            .iter()
            .flat_map(|clause| if let ClauseKind::EvaluateOn(tasks) = &clause.kind { &tasks[..] } else { &[] });
        let tests: Vec<_> = tested_on.map(|reference| Some((model(reference)?, &reference.span))).collect();
        let models: Vec<_> = entries.tasks.iter().map(model).collect();
        for (directive, span) in schedule.phases.iter().flat_map(|phase| &phase.directives) {
            if agents
                .iter()
                .all(|agent| agent.as_ref().is_some_and(|(algorithm, _)| !algorithm.directives.contains(directive)))
            {
                errors.push(
                    Diagnostic::error("experiment", format!("none of the agents can `{}`", span.one_line())).at(span),
                );
            }
        }

        let mut cases = Vec::new();
        for (task, model) in entries.tasks.iter().zip(models) {
            let (Some(model), Some(tests)) = (&model, tests.iter().cloned().collect::<Option<Vec<_>>>()) else {
                continue;
            };
            for (test, span) in &tests {
                errors.extend(model.interface.mismatch(&test.interface).map(|cause| {
                    let message =
                        format!("an agent trained on `{}` cannot be evaluated on `{}`: {cause}", model.name, test.name);
                    Diagnostic::error("experiment", message).at(span)
                }));
            }
            let tests: Vec<_> =
                if tests.is_empty() { vec![model.clone()] } else { tests.into_iter().map(|(test, _)| test).collect() };
            for (agent, (algorithm, settings)) in
                entries.agents.iter().zip(&agents).filter_map(|(agent, checked)| Some((agent, checked.clone()?)))
            {
                if let Some(lack) = (algorithm.requirements.lacks)(&model.interface, &settings) {
                    let error = Diagnostic::error(
                        "experiment",
                        format!("`{}` cannot run on `{}`: {lack}", algorithm.name, model.name),
                    );
                    errors.push(error.at(&agent.span));
                }
                let (is_online, given) = (matches!(algorithm.build, Build::Online), settings.policy.as_ref());
                let preset = given.filter(|_| !is_online).and_then(|policy| preset::tabulate(policy, model, evaluator));
                let rollout = given.filter(|_| is_online).and_then(|policy| evaluator.named_policy(policy));
                let rollout = rollout
                    .and_then(|call| self.project.compile(&call, model).map_err(|found| errors.extend(found)).ok());
                let policy = match &algorithm.build {
                    Build::Written(call) => match self.project.written_policy(call, model) {
                        Ok(policy) => Some(policy),
                        Err(found) => {
                            errors.extend(found);
                            continue;
                        }
                    },
                    _ => None,
                };
                let (task, agent, point, schedule) =
                    (task.into(), agent.into(), point.to_vec(), schedule.for_agent(is_online));
                let settings = settings.with_preset(preset.map(Arc::new));
                cases.push(Arc::new(Case {
                    task,
                    agent,
                    point,
                    model: model.clone(),
                    tests: tests.clone(),
                    algorithm,
                    settings,
                    schedule,
                    policy,
                    rollout,
                }));
            }
        }
        let complete = cases.len() == entries.tasks.len() * entries.agents.len();
        self.cases.extend(cases);
        complete
    }

    fn model(
        &self,
        reference: &Reference,
        swept: &[(&Name, &Value)],
        evaluator: &mut Evaluator<'_>,
    ) -> Checked<Arc<Model>> {
        match &self.project.imported {
            Some(model) => Ok(model.clone()),
            None => self
                .project
                .build(&swept_task(&self.project.library, reference, swept, evaluator).ok_or_else(Vec::new)?),
        }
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
        let hyperparameters =
            self.cases.iter().flat_map(|case| case.algorithm.hyperparameters).map(|hyperparameter| hyperparameter.name);
        let candidates: Vec<&str> =
            parameters.map(|parameter| &*parameter.name.text).chain(hyperparameters.collect::<Vec<_>>()).collect();
        let error = |name: &Name| {
            let error =
                Diagnostic::error("experiment", format!("sweeping `{}` changes nothing", name.text)).at(&name.span);
            error
                .suggest(&name.text, &candidates)
                .help("a sweep sets the parameter or setting of its name, or is used in an expression")
        };
        idle.map(error).collect()
    }
}

/// A number of seeds, which count from 0, or a range or a list of them.
fn read_seeds(expr: &Expr, too_many: u64, evaluator: &mut Evaluator<'_>) -> Option<Vec<u64>> {
    let written = evaluator.constant(expr);
    if written.scalar().is_some() {
        return Some((0..evaluator.amount(expr, 1)?.min(too_many)).collect());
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
        ClauseKind::Sweep { name, .. } => Some(name.clone()),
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
