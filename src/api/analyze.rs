//! Says what a task hides, and how much that costs.

use std::path::PathBuf;
use std::sync::Arc;

use super::execute::monitored;
use super::host::Host;
use super::load::{Input, Loaded, Tables, reference};
use super::pages::{self, Page};
use super::problem::PlanningTask;
use super::ranges::{FRACTION, POSITIVE};
use super::reply::{Remarks, Reply, reply};
use crate::analysis::Options;
use crate::diagnostic::{Checked, Diagnostic};
use crate::experiment::{Monitor, TICKS_PER_RUN, estimate};
use crate::formats::analyzed::{Analyzed, Estimated};
use crate::formats::folder::Argument;
use crate::interface::Rewards;
use crate::model::Model;
use crate::present::html::{DiagramKind, Part, TaskSection};
use crate::present::{analysis, look_alikes};

#[derive(Default)]
pub struct AnalyzeOptions {
    /// What Q-learning is held to: an action, or an expression over the sensors. By default, the best memoryless policy.
    pub policy: Option<String>,
    /// Q-learning's chance of a random action.
    pub exploration: f64,
    /// A multiple of the usual work on each search.
    pub planning_effort: Option<f64>,
    /// Where to write it all as a page.
    pub report: Option<PathBuf>,
}

pub(crate) fn analyze(host: &Host<'_>, input: &Input, options: &AnalyzeOptions) -> Reply<Analyzed> {
    reply(|remarks| {
        let &AnalyzeOptions { ref policy, exploration, planning_effort, ref report } = options;
        FRACTION.check("exploration", Some(exploration))?;
        POSITIVE.check("planning_effort", planning_effort)?;
        let (loaded, model) = input.model(host, remarks)?;
        report.iter().try_for_each(|path| loaded.check_output(host, path))?;
        let found = find(host, &loaded, &model, options, remarks)?;
        if let Some(path) = report {
            let arguments = vec![
                ("policy", Argument::text(policy.as_ref())),
                ("exploration", Argument::number((exploration > 0.0).then_some(exploration))),
                ("planning-effort", Argument::number(planning_effort)),
            ];
            Page { path, verb: "analyze", arguments, section: section(&found, &model) }
                .write(host, input, &loaded, remarks);
        }
        Ok(found)
    })
}

fn section(found: &Analyzed, model: &Model) -> TaskSection {
    let mut parts = vec![Part::Prose(analysis::of(found))];
    if let (Analyzed::Listed { analysis, .. }, Ok(finite), Ok(flat)) = (found, model.finite(), model.flat()) {
        if !analysis.groups.is_empty() {
            let pairs = look_alikes::diagram(&analysis.groups, &flat.pomdp, finite, model);
            parts.extend([Part::Heading("Pairs that look alike"), Part::Diagram(DiagramKind::LookAlikes, Ok(pairs))]);
        }
        parts.extend(pages::world(model));
    }
    TaskSection { name: model.name.clone(), parts }
}

fn find(
    host: &Host<'_>,
    loaded: &Arc<Loaded>,
    model: &Arc<Model>,
    options: &AnalyzeOptions,
    remarks: &mut Remarks,
) -> Checked<Analyzed> {
    let &AnalyzeOptions { ref policy, exploration, planning_effort, .. } = options;
    if let Some(cause) = model.only_code() {
        if policy.is_some() || exploration > 0.0 {
            remarks.note(
                "Q-learning is not analysed in a task that cannot be listed, so its policy and exploration are ignored",
            );
        }
        if let Some(quota) = cause.quota() {
            remarks.note(format!("the exact analysis needs the task listed: {}", quota.remedy()));
        }
        let (rule, effort) = (model.interface.rewards.unwrap_or(Rewards::Hidden), planning_effort.unwrap_or(1.0));
        let work = |monitor: Monitor<'_>| estimate(model, rule, effort, (monitor, TICKS_PER_RUN));
        let estimates = monitored(host, "estimating", 1, remarks, work)?;
        return Ok(Analyzed::Estimated(Box::new(Estimated::new(model, cause.to_string(), estimates))));
    }
    let tables = Tables::of(loaded.clone(), model.clone());
    let problem = PlanningTask::new(&tables)?;
    let policy = policy.as_ref().map(|policy| {
        let agent = reference("--policy", &format!("q_learning(policy = {policy})"))?;
        loaded.project().policy_by_observation(&agent, model)
    });
    let policy = policy.transpose()?;
    let analysis = problem
        .analysis(model, Options { policy: policy.as_ref(), exploration, planning_effort, ..Options::default() })?;
    if let Some(fault) = analysis.fault {
        return Err(Diagnostic::from(fault).into());
    }
    problem.review(analysis.values.optimal, remarks);
    Ok(Analyzed::Listed { task: model.name.clone(), analysis: Box::new(analysis) })
}
