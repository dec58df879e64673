//! Estimates parameters of a written task from a log, or only scores the log.

use indexmap::IndexMap;

use super::logs::{Logs, Opened, warning};
use crate::api::host::Host;
use crate::api::load::Input;
use crate::api::reply::{Remarks, Reply, reply};
use crate::compile::{Given, Library, TaskCall, Value, compile};
use crate::diagnostic::{Checked, Diagnostic, listed, rounded};
use crate::fit::parameters::{self, Maximum};
use crate::formats::fitted::{Fitted, Parameter};
use crate::interface::Scalar;
use crate::model::{Model, Records, Scorer};
use crate::syntax::ast::Name;
use crate::syntax::composed;

/// A task as a function of its free parameters.
struct Family<'a> {
    library: &'a Library,
    /// With the arguments that stay as they were given, each by name.
    call: TaskCall<'a>,
    free: Vec<Name>,
    given: Vec<f64>,
}

pub(crate) fn estimate(host: &Host<'_>, input: &Input, logs: &Logs, free: &[String]) -> Reply<Fitted> {
    reply(|remarks| {
        let loaded = input.origin.load(host, remarks)?;
        let (project, reference) = (loaded.project(), loaded.pick(input.task.as_deref(), remarks)?);
        let model = project.model(&reference)?;
        let family = match free {
            [] => None,
            _ if loaded.is_language() => Some(Family::new(&project.library, project.call(&reference)?, &model, free)?),
            _ => return Err(Diagnostic::error("usage", "only a .task file has parameters to estimate").into()),
        };
        let mut scorer = Scorer::of(&model)?;
        let (opened, held_out) = logs.open(host, model.capacity, Some(&model.interface), remarks)?;
        let records = opened.log.records(&opened.steps, &model)?;
        let held_out =
            held_out.map(|own| own.log.records(&own.steps, &model).map(|records| (own, records))).transpose()?;
        warn_of_limits(&scorer, &opened, remarks);
        let mut parameters = IndexMap::new();
        if let Some(family) = family {
            let maximum = host.during("fitting", None, remarks, || family.maximise(host, &opened, &records));
            let maximum = maximum?;
            scorer = family.member(&Vec::from_iter(maximum.estimates.iter().map(|estimate| estimate.value)))?;
            parameters = family.report(maximum, remarks);
        }
        let [score, _] = opened.score(&scorer, &records, |_| false)?;
        let held_out = held_out.map(|(opened, records)| opened.score(&scorer, &records, |_| false).map(|[all, _]| all));
        let held_out = held_out.and_then(|score| score.map_err(|error| remarks.fail([error])).ok());
        Ok(Fitted {
            task: scorer.model.name.clone(),
            states: None,
            parameters,
            rows: score.rows,
            log_likelihood: score.mean(),
            held_out_rows: held_out.map(|score| score.rows),
            held_out_log_likelihood: held_out.map(|score| score.mean()),
            set_aside: None,
            hardly_tried: IndexMap::new(),
        })
    })
}

fn warn_of_limits(scorer: &Scorer, opened: &Opened, remarks: &mut Remarks) {
    let (finite, name) = (scorer.finite(), &scorer.model.name);
    if !scorer.is_exact() {
        remarks.note(format!("a sensor of `{name}` is not linear in its noise, so the likelihood is approximate"));
    }
    if !opened.log.says_where_episodes_end() && finite.live().count() < finite.nodes() {
        let message =
            format!("`{name}` can end, but the log has no column `ended`, so no episode counts as having ended");
        remarks.warn(vec![warning(message).help("a parameter that governs endings then comes out wrong")]);
    }
}

impl<'a> Family<'a> {
    fn new(library: &'a Library, mut call: TaskCall<'a>, model: &Model, names: &[String]) -> Result<Self, Diagnostic> {
        let (known, mut free, mut given) = (&model.outline.parameters, Vec::<Name>::new(), Vec::new());
        for wanted in names.iter().map(|name| composed(name.trim())) {
            let Some((name, value)) = known.iter().find(|(name, _)| *name.text == *wanted) else {
                let error = Diagnostic::error("unknown-name", format!("`{}` has no parameter `{wanted}`", model.name));
                return Err(error.at(&call.name().span).offer(&wanted, known.iter().map(|(name, _)| &name.text)));
            };
            let Value::Known(Scalar::Real(value)) = value else {
                let error = Diagnostic::error(
                    "type",
                    format!("only a real can be estimated, and `{wanted}` is {}", value.noun()),
                );
                return Err(error
                    .at(&name.span)
                    .help(format!("if it may have a fraction, declare it as `{wanted}: real`")));
            };
            if free.iter().all(|other| other.text != name.text) {
                free.push(name.clone());
                given.push(*value);
            }
        }
        for (argument, (name, _)) in call.arguments.iter_mut().zip(known) {
            argument.name.get_or_insert_with(|| name.clone());
        }
        call.arguments.retain(|argument| !free.iter().any(|name| argument.is_named(name)));
        Ok(Self { library, call, free, given })
    }

    fn member(&self, values: &[f64]) -> Checked<Scorer> {
        let mut call = self.call.clone();
        call.arguments.extend(self.free.iter().zip(values).map(|(name, value)| Given {
            name: Some(name.clone()),
            value: Value::Known(Scalar::Real(*value)),
            span: name.span.clone(),
        }));
        Scorer::build(self.name(values), compile(self.library, &call)?)
    }

    fn name(&self, values: &[f64]) -> String {
        let fixed = self.call.arguments.iter().flat_map(|given| Some((given.name.as_ref()?, given.value.to_string())));
        let free = self.free.iter().zip(values.iter().map(|value| rounded(*value, 6)));
        let arguments = Vec::from_iter(fixed.chain(free).map(|(name, value)| format!("{} = {value}", name.text)));
        format!("{}({})", self.call.name().text, arguments.join(", "))
    }

    fn maximise(&self, host: &Host<'_>, opened: &Opened, records: &Records) -> Result<Maximum, Diagnostic> {
        let member = |values: &[f64]| {
            let is_wanted = !(host.is_cancelled)() && values.iter().all(|value| value.is_finite());
            is_wanted.then(|| self.member(values).ok()).flatten().filter(|scorer| scorer.can_score(records))
        };
        let likelihood = |values: &[f64]| {
            let total = member(values).and_then(|scorer| scorer.log_likelihood(records).ok());
            total.filter(|total| total.is_finite()).unwrap_or(f64::NEG_INFINITY)
        };
        let maximum = parameters::maximise(&likelihood, &self.given);
        if (host.is_cancelled)() {
            return Err(Diagnostic::error("interrupted", "the fit was stopped before it had an estimate"));
        }
        maximum.ok_or_else(|| {
            // A row that only some values rule out is not the one to blame.
            let failures = parameters::starts(&self.given).filter_map(|values| member(&values));
            let failures = failures.filter_map(|scorer| Some((scorer.log_likelihood(records).err()?, scorer)));
            let error = match failures.min_by_key(|(ruled_out, _)| std::cmp::Reverse(ruled_out.step)) {
                Some((ruled_out, scorer)) => opened.refusal(&scorer.model, records, &ruled_out),
                None => Diagnostic::error("fit", "the log has no finite likelihood"),
            };
            error.help("no other values that were tried get further; `--task` gives the values to start from")
        })
    }

    fn report(&self, Maximum { estimates, rival }: Maximum, remarks: &mut Remarks) -> IndexMap<String, Parameter> {
        let (mut warnings, mut groups) = (Vec::new(), Vec::<Vec<usize>>::new());
        for (at, (name, estimate)) in self.free.iter().zip(&estimates).enumerate() {
            if !estimate.confounded_with.is_empty() {
                let mut group = [&[at], &estimate.confounded_with[..]].concat();
                let joined = groups
                    .extract_if(.., |other| other.iter().any(|own| group.contains(own)))
                    .flatten()
                    .collect::<Vec<_>>();
                group.extend(joined);
                group.sort_unstable();
                group.dedup();
                groups.push(group);
            } else if estimate.is_flat {
                warnings
                    .push(warning(format!("the log says nothing about `{}`: all its values fit as well", name.text)));
            } else if estimate.is_at_bound {
                let (name, value) = (&name.text, rounded(estimate.value, 6));
                remarks
                    .note(format!("`{name}` is at a bound: the task or the log allows no value just beyond {value}"));
            }
        }
        warnings.extend(groups.iter().map(|group| {
            let names = listed(group.iter().map(|at| format!("`{}`", self.free[*at].text)), "and");
            let can = if group.iter().any(|at| estimates[*at].is_flat) { "cannot" } else { "can hardly" };
            warning(format!("the log {can} tell {names} apart: a change in one makes up for a change in another"))
                .help("take one out of `--free`, and give it a value that you know from elsewhere")
        }));
        warnings.extend(rival.map(|rival| {
            warning(format!("`{}` fits about as well, and the intervals leave it out", self.name(&rival)))
                .help("if such values make no sense, rule them out with `require`")
        }));
        remarks.warn(warnings);
        let parameter = |estimate: parameters::Estimate| Parameter {
            estimate: estimate.value,
            interval: estimate.interval,
            at_bound: estimate.is_at_bound,
            identified: !estimate.is_flat,
            confounded_with: estimate.confounded_with.iter().map(|at| self.free[*at].text.to_string()).collect(),
        };
        self.free.iter().map(|name| name.text.to_string()).zip(estimates.into_iter().map(parameter)).collect()
    }
}
