//! What acts: saved agents, and policies that are written, saved, or another solver's.

use std::path::Path;

use super::{COIN, PEEK, PUMP, STEPS, open, show};
use crate::diagnostic::{Diagnostic, Source};
use crate::experiment::{EvaluationMethod, Policy, TrainedAgent};
use crate::formats::{Original, Target, policy_formats, saved, saved_policy};
use crate::interface::Observer;
use crate::model::Model;
use crate::syntax::ast::Reference;

/// Of an exact return: under a millisecond.
const WORK: u64 = 300_000;

/// Loads an agent for the task of `tests/stored/`, and lets it act.
pub fn agent(text: &str) -> bool {
    let (model, Ok(saved)) = (&PEEK.model, saved::read(text)) else { return false };
    saved.interface.mismatch(&model.interface).is_none()
        && saved.trained_agent(&model.interface).is_ok_and(|mut trained_agent| {
            trained_agent
                .evaluate(model, &EvaluationMethod { episodes: 3, ..Default::default() }, saved.seed, saved.steps)
                .is_ok()
                && trained_agent.record(model, 0, 1, STEPS).is_ok()
        })
}

/// Follows a file's first policy, in the task that it is for.
pub fn written_policy(text: &str) -> bool {
    let (project, errors) = open(text);
    let first = project.library.policies().next().filter(|_| !errors.iter().any(Diagnostic::is_error));
    show(errors);
    let followed = first.and_then(|policy| {
        let model = project.model(&Reference::from(&policy.task)).map_err(show).ok()?;
        let call = project.policy_call(&Reference::from(&policy.own.name)).map_err(show).ok()??;
        Some(follow(&project.written_policy(&call, &model).map_err(show).ok()?, &model))
    });
    followed == Some(true)
}

pub fn saved_policy(text: &str) -> bool {
    let Ok(Some(saved)) = saved_policy::read(text) else { return false };
    let mut fitting = [&PUMP.model, &COIN.model].into_iter().filter(|model| saved.mismatch(model).is_none());
    fitting.any(|model| saved.policy(&model.interface).is_ok_and(|own| follow(&Policy::Solved(own.into()), model)))
}

/// Reads the text in each of the other solvers' formats.
pub fn other_policy(text: &str) -> bool {
    let mut is_accepted = false;
    for model in [&PUMP.model, &COIN.model] {
        let pomdp = &model.exact().expect("it is finite").pomdp;
        let original = Original { title: &model.name, pomdp, model: Some(model), horizon: model.interface.horizon };
        for name in ["fuzz.alpha", "fuzz.pg", "fuzz.policy"] {
            let Some(read) = policy_formats::reader(Path::new(name), text) else { continue };
            match read(&Source::new(name, text), &Target { original, model, observed: None }) {
                Ok((policy, _)) => is_accepted |= follow(&policy, model),
                Err(error) => show([error]),
            }
        }
    }
    is_accepted
}

/// A policy that has an exact return can meet no fault in play.
fn follow(policy: &Policy, model: &Model) -> bool {
    let exact = policy.exact_return(model, WORK, &|| false).map_err(|fault| show([fault]));
    let mut agent = TrainedAgent { agent: policy.agent(), observer: Observer::new(&model.interface) };
    let played = agent.record(model, 0, 3, STEPS).map(drop);
    if let Ok(Some(value)) = exact {
        assert!(!value.is_nan() && played.is_ok(), "it is worth {value}, and play gives {played:?}");
    }
    played.map_err(|fault| show([*fault])).is_ok()
}
