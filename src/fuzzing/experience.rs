//! What has happened in a task, as `advise` and `fit` are told it: histories, beliefs and logs.

use super::{COIN, GAUGE, PUMP, Subject, capacity, show, shown};
use crate::api::{self, LearnOptions, LoadOptions, LogOptions, LogSource, Logs, Seen};
use crate::diagnostic::{Diagnostic, Source};
use crate::experiment::{TrainedAgent, beliefs_along};
use crate::formats::belief;
use crate::formats::history::{self, Entry};
use crate::formats::log::Log;
use crate::interface::{Observer, Rewards};
use crate::system::host;

pub fn history(text: &str) -> bool {
    let followed = [&GAUGE, &COIN, &PUMP].map(|subject| replay(subject, history::read(text, &subject.model)));
    followed.contains(&true)
}

pub fn belief(text: &str) -> bool {
    let accepted = [&COIN, &PUMP].map(|subject| {
        let (finite, flat) = subject.model.finite().ok().zip(subject.model.flat().ok()).expect("it is finite");
        let belief = belief::read(text, finite, &flat.pomdp.states);
        belief.map(|belief| assert_is_belief(&belief)).map_err(|error| show([error])).is_ok()
    });
    accepted.contains(&true)
}

/// Reads a log for a written task, to score it and as a history.
pub fn log(text: &str) -> bool {
    let (logs, model) = (logs(text), &PUMP.model);
    let scored = [&PUMP, &GAUGE].map(|subject| {
        let fitted = shown(api::estimate(&host(), &subject.input, &logs, &[]));
        fitted.inspect(|fitted| assert!(!fitted.log_likelihood.is_nan())).is_some()
    });
    let log = Log::read(&Source::new("fuzz.csv", text), &logs.options, Some(&model.interface), capacity());
    replay(&PUMP, log.and_then(|log| log.history(&log.steps_of(None)?, model))) && scored.contains(&true)
}

/// Learns a model from a log. The task that is written for it must compile, and must not rule out a row.
pub fn learn(text: &str) -> bool {
    let options = LearnOptions { out: None, states: None, set_aside: None, seed: 0, load: LoadOptions::default() };
    let reply = api::learn(&host(), &logs(text), &options);
    for error in &reply.errors {
        let is_of_log = ["log", "usage"].contains(&error.code);
        assert!(is_of_log && !error.message.starts_with("`Learned` rules this row out"), "{error:?}");
    }
    shown(reply).is_some()
}

/// The length of the text picks the flags.
fn logs(text: &str) -> Logs {
    let seen = [None, None, Some(Seen::Before), Some(Seen::After)][text.len() % 4];
    let options = LogOptions { seen, decimal_comma: text.len().is_multiple_of(3), ..LogOptions::default() };
    Logs { log: LogSource::Text("fuzz.csv".to_owned(), text.to_owned()), held_out: None, options }
}

/// Works out the belief after a history, and asks the task's policies what they would do.
fn replay(Subject { model, policies, .. }: &Subject, entries: Result<Vec<Entry>, Diagnostic>) -> bool {
    let steps = entries.map(|entries| entries.into_iter().map(|entry| (entry.evidence, entry.span)).collect());
    let followed = steps.and_then(|steps| beliefs_along(model, Rewards::Visible, steps));
    let Ok((belief, replay)) = followed.map_err(|error| show([error])) else { return false };
    assert_is_belief(&belief);
    policies.iter().all(|policy| {
        let mut agent = TrainedAgent { agent: policy.agent(), observer: Observer::new(&model.interface) };
        replay.action(model, &mut agent, policy.reads_rewards()).map_err(|fault| show([*fault])).is_ok()
    })
}

fn assert_is_belief(belief: &[(u32, f64)]) {
    let total: f64 = belief.iter().map(|(_, chance)| chance).sum();
    assert!((total - 1.0).abs() < 1e-9 && belief.iter().all(|(_, chance)| *chance >= 0.0), "{belief:?}");
}
