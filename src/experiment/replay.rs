//! A history that a user gives: the belief that it leads to, and what a policy would do after it.

use std::collections::BTreeSet;

use super::trained::TrainedAgent;
use crate::diagnostic::{Diagnostic, Fallible, Span, counted};
use crate::interface::{Action, Ending, Observation, Reading, Rewards, UNNUMBERED};
use crate::model::{Evidence, Filter, Finite, Model};
use crate::random::{Purpose, Stream};

/// If the opening observation is not given, a policy is asked with each that is possible, up to so many.
const MOST_OPENINGS: usize = 256;

/// A history that has been found possible. Its first step is the start.
pub(crate) struct Replay {
    steps: Vec<Evidence>,
    /// For each, the reward, if that is given or follows from the rest.
    rewards: Vec<Option<f64>>,
    sees_rewards: bool,
}

/// Gives the belief at the end, or an error that names the first step which cannot have happened.
pub(crate) fn beliefs_along(
    model: &Model,
    rule: Rewards,
    mut steps: Vec<(Evidence, Option<Span>)>,
) -> Result<(Vec<(u32, f64)>, Replay), Diagnostic> {
    let (sees_rewards, mut rewards) = (rule == Rewards::Visible, Vec::new());
    let mut filter = Filter::new(model.listed()?, sees_rewards);
    for (number, (evidence, span)) in steps.iter_mut().enumerate() {
        check_goes_on(model, number, evidence, span)?;
        if !filter.update(evidence) {
            return Err(impossible_step(number, span, &cause(&mut filter, evidence, model)));
        }
        rewards.push(filter.reward.or(evidence.reward));
        // A policy must be shown the mask, which need not be given where it follows from the rest.
        let mask = model.interface.has_guards.then(|| filter.mask()).flatten().into_iter().flatten();
        model.interface.mask_sensors().zip(mask).for_each(|(sensor, holds)| evidence.readings[sensor] = Some(holds));
    }
    Ok((
        filter.belief,
        Replay { steps: steps.into_iter().map(|(evidence, _)| evidence).collect(), rewards, sees_rewards },
    ))
}

/// Of the step of a history that has this number.
pub(crate) fn check_goes_on(
    model: &Model,
    number: usize,
    evidence: &Evidence,
    span: &Option<Span>,
) -> Result<(), Diagnostic> {
    if evidence.terminal != Some(true) && model.interface.horizon.is_none_or(|horizon| number < horizon as usize) {
        return Ok(());
    }
    let message = format!("the episode is over after {}, so there is nothing to advise", counted(number, "step"));
    Err(span.iter().fold(Diagnostic::error("history", message), Diagnostic::at))
}

pub(crate) fn impossible_step(number: usize, span: &Option<Span>, cause: &str) -> Diagnostic {
    let step =
        if number == 0 { "the start of the history".to_owned() } else { format!("step {number} of the history") };
    span.iter().fold(Diagnostic::error("history", format!("{step} is impossible: {cause}")), Diagnostic::at)
}

fn cause(filter: &mut Filter<'_>, evidence: &Evidence, model: &Model) -> String {
    let action =
        evidence.action.map_or("the start".to_owned(), |action| format!("`{}`", model.interface.actions[action].name));
    let own = evidence.readings[..model.interface.own_sensors().len()].to_vec();
    let anything = Evidence { action: evidence.action, readings: Vec::new(), reward: None, terminal: None };
    if model.interface.has_guards && !filter.clone().update(&anything) {
        format!("{action} is not allowed here")
    } else if filter.update(&Evidence { readings: own, ..evidence.clone() }) {
        format!("those cannot be the allowed actions after {action} here")
    } else if filter.update(&Evidence { reward: None, ..evidence.clone() }) {
        format!("{action} cannot pay that here")
    } else if filter.update(&Evidence { reward: None, terminal: None, ..evidence.clone() }) {
        format!("the episode would have ended with {action}")
    } else {
        format!("that cannot be seen after {action} here")
    }
}

impl Replay {
    /// How many actions have been taken.
    pub fn steps(&self) -> usize {
        self.steps.len() - 1
    }

    /// The inner error says why the agent has no one action. One that acts at random draws with seed 0.
    pub fn action(
        &self,
        model: &Model,
        agent: &mut TrainedAgent,
        reads_rewards: bool,
    ) -> Fallible<Result<Action, String>> {
        let finite = model.listed()?;
        let later: Result<Vec<_>, String> =
            (1..self.steps.len()).map(|step| self.step(step, finite, reads_rewards)).collect();
        let (later, openings) = match (later, self.openings(finite)) {
            (Ok(later), Some(openings)) => (later, openings),
            (Err(cause), _) => return Ok(Err(cause)),
            (_, None) => return Ok(Err("the opening observation, `start: …`, is not given".to_owned())),
        };
        let mut answers = Vec::new();
        agent.observer.frozen = true;
        for opening in openings {
            let (mut actor, stream) = (agent.agent.frozen(), &mut Stream::new(0, Purpose::EvaluationPolicy));
            let mut chosen =
                actor.begin(&mut Observation::new(&opening, &mut { UNNUMBERED }, &mut agent.observer), stream)?;
            for (step, (action, reward, readings)) in (1..).zip(&later) {
                if chosen != *action && !actor.take_instead(*action) {
                    return Ok(Err(format!(
                        "it would have taken `{}` in step {step}",
                        model.interface.actions[chosen].name
                    )));
                }
                let id = &mut { UNNUMBERED };
                chosen = actor.step(
                    *reward,
                    Ending::Continues,
                    &mut Observation::new(readings, id, &mut agent.observer),
                    stream,
                )?;
            }
            answers.push(chosen);
        }
        let is_settled = answers.iter().all(|answer| *answer == answers[0]);
        Ok(answers
            .first()
            .copied()
            .filter(|_| is_settled)
            .ok_or("it depends on the opening observation, `start: …`".to_owned()))
    }

    fn step(&self, number: usize, finite: &Finite, reads_rewards: bool) -> Result<(Action, f64, Vec<Reading>), String> {
        let step = &self.steps[number];
        let readings =
            completed(&step.readings, finite).ok_or(format!("the observation of step {number} is not known"))?;
        let reward = if reads_rewards { self.rewards[number] } else { Some(0.0) };
        Ok((
            step.action.unwrap_or(0),
            reward.ok_or(format!("it reads rewards, and step {number} does not say what it `pays`"))?,
            readings,
        ))
    }

    /// The opening observations with which the history is possible. There are none to give if they may be too many.
    fn openings(&self, finite: &Finite) -> Option<Vec<Vec<Reading>>> {
        let given = &self.steps[0].readings;
        let unknown: Vec<usize> =
            (0..given.len()).filter(|sensor| given[*sensor].is_none() && finite.sensing.informs(*sensor)).collect();
        let mut openings = BTreeSet::new();
        for emission in BTreeSet::from_iter(finite.start.iter().map(|first| first.emission)) {
            for (shown, _) in finite.sensing.joint(emission as usize, &unknown, MOST_OPENINGS)? {
                let mut readings = given.clone();
                unknown.iter().zip(shown).for_each(|(sensor, reading)| readings[*sensor] = Some(reading));
                openings.insert(readings);
            }
        }
        let is_possible = |readings: &Vec<Option<Reading>>| {
            let mut filter = Filter::new(finite, self.sees_rewards);
            filter.update(&Evidence { readings: readings.clone(), ..self.steps[0].clone() })
                && self.steps[1..].iter().all(|step| filter.update(step))
        };
        (openings.len() <= MOST_OPENINGS)
            .then(|| openings.into_iter().filter(is_possible).filter_map(|own| completed(&own, finite)).collect())
    }
}

/// A sensor that says nothing of the world, and is left out, gets its first reading.
fn completed(readings: &[Option<Reading>], finite: &Finite) -> Option<Vec<Reading>> {
    let idle = |sensor| (!finite.sensing.informs(sensor)).then(|| finite.sensing.distribution(0, sensor)[0].0);
    readings.iter().enumerate().map(|(sensor, reading)| reading.or_else(|| idle(sensor))).collect()
}
