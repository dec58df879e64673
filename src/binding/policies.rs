//! The calls that find, ask, evaluate and log policies.

use std::path::Path;

use super::{
    Acting, AdviseOptions, Call, EvaluateOptions, Question, Reply, Request, SimulateOptions, SolveOptions, Task,
};
use crate::api;
use crate::formats::json;

impl Call {
    pub fn sweep(&self, request: Request, sweep: &str, timeout: Option<f64>, report: Option<&Path>) -> Reply<String> {
        self.on(request, |host, input| api::sweep(host, input, sweep, timeout, report).map(json::document))
    }

    pub fn advise(&self, request: Request, options: &AdviseOptions) -> Reply<String> {
        self.on(request, |host, input| api::advise(host, input, options).map(json::document))
    }

    pub fn evaluate(&self, request: Request, options: &EvaluateOptions) -> Reply<String> {
        self.on(request, |host, input| api::evaluate(host, input, options).map(json::document))
    }

    /// Gives the headings and the rows, unless they go to a file.
    pub fn simulate(&self, request: Request, options: &SimulateOptions, out: Option<&Path>) -> Reply<String> {
        self.on(request, |host, input| {
            let rows = match out {
                Some(out) => api::simulate(host, input, options, out).map(|()| Vec::new()),
                None => api::simulate_rows(host, input, options),
            };
            rows.map(|rows| serde_json::Value::from(rows).to_string())
        })
    }

    pub fn policy(&self, request: Request, options: &SolveOptions, seed: u64) -> Reply<Acting> {
        self.on(request, |host, input| api::solve_for_policy(host, input, options, seed))
    }

    pub fn load_policy(&self, path: &Path, request: Option<Request>, seed: u64) -> Reply<Acting> {
        match request {
            Some(request) => self.on(request, |host, input| api::load_policy(host, path, Some(input), seed)),
            None => self.hosted(|host| api::load_policy(host, path, None, seed)).into(),
        }
    }

    pub fn action_values(&self, question: &Question, precision: Option<f64>, timeout: Option<f64>) -> Reply<String> {
        self.hosted(|host| api::answer(host, question, [precision, timeout])).map(|values| json::pretty(&values)).into()
    }
}

pub fn load_agent(text: &str, seed: u64) -> Reply<Acting> {
    api::load_agent(text, seed).into()
}

pub fn act(acting: &mut Acting, shown: &[f64], reward: f64, allowed: Option<&[bool]>) -> Reply<usize> {
    acting.act(shown, reward, allowed).into()
}

pub fn question(acting: &mut Acting) -> Reply<Question> {
    acting.question().into()
}

pub fn belief(question: &Question) -> Vec<(String, f64)> {
    question.belief().into_iter().collect()
}

pub fn states(task: &Task) -> Reply<Vec<String>> {
    task.states().into()
}

/// A step is an action, its reward, and whether it ended the episode.
pub fn belief_after(
    task: &Task,
    before: &[f64],
    step: Option<(usize, f64, bool)>,
    shown: &[f64],
    allowed: Option<&[bool]>,
) -> Reply<Vec<f64>> {
    task.belief_after(before, step, shown, allowed).into()
}
