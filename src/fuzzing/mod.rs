//! What the targets in `tests/fuzz/` call. Each function panics on a fault of ours, and on nothing else.
//! One that gives a `bool` says whether its input was accepted and put to use.
//!
//! It is built only for fuzzing and for its own test, so it is no part of the library.

mod experience;
mod models;
mod policies;
mod results;
#[cfg(test)]
mod tests;

use std::sync::{Arc, LazyLock};

pub use experience::{belief, history, learn, log};
pub use models::{compile, format, native, parse, pomdp, pomdpx};
pub use policies::{agent, other_policy, saved_policy, written_policy};
pub use results::{curves, snapshot};

use crate::api::{self, Input, LoadOptions, Notice, Origin, Reply};
use crate::capacity::{Capacity, Quota};
use crate::diagnostic::{Diagnostic, Renderer, Source};
use crate::experiment::{Adjustments, Policy, Project};
use crate::formats::json;
use crate::model::Model;
use crate::syntax::parse_reference;
use crate::system::host;

const STEPS: usize = 8;

/// A task that is built once, for input that is read against one.
struct Subject {
    input: Input,
    model: Arc<Model>,
    policies: Vec<Policy>,
}

static PEEK: LazyLock<Subject> = LazyLock::new(|| Subject::new(include_str!("../../tests/stored/peek.task"), "Peek"));
static PUMP: LazyLock<Subject> = LazyLock::new(|| Subject::new(SUBJECTS, "Pump"));
static COIN: LazyLock<Subject> = LazyLock::new(|| Subject::new(SUBJECTS, "Coin"));
static GAUGE: LazyLock<Subject> = LazyLock::new(|| Subject::new(SUBJECTS, "Gauge"));
const SUBJECTS: &str = include_str!("../../tests/fuzz/seeds/subjects.task");

impl Subject {
    fn new(text: &str, task: &str) -> Self {
        let origin = Origin::Text(Source::new("subject.task", text), LoadOptions::default());
        let loaded = api::load(&host(), &origin).value.expect("it loads");
        let input = Input { origin: Origin::Loaded(loaded), task: Some(task.to_owned()) };
        let (project, _) = open(text);
        let model =
            project.model(&parse_reference(&Source::new("task", task)).expect("it is a name")).expect("it compiles");
        Self { input, policies: project.policies_for(&model), model }
    }
}

/// Small, so that an input takes milliseconds and each limit is met often.
fn capacity() -> Capacity {
    let quotas = [
        (Quota::Expansion, 50_000),
        (Quota::Members, 200),
        (Quota::States, 150),
        (Quota::Edges, 1500),
        (Quota::Observations, 1000),
        (Quota::Runs, 100),
    ];
    quotas.into_iter().fold(Capacity::default(), |capacity, (quota, most)| capacity.with(quota, most))
}

fn show(diagnostics: impl IntoIterator<Item = Diagnostic>) {
    for diagnostic in diagnostics.into_iter().take(3) {
        assert!(Renderer { colour: false }.render(&diagnostic).contains(diagnostic.code));
        json::diagnostics(&[(String::new(), diagnostic)]);
    }
}

fn shown<T>(reply: Reply<T>) -> Option<T> {
    let warning = |notice| if let Notice::Warning(warning) = notice { Some(warning) } else { None };
    show(reply.errors.into_iter().chain(reply.notices.into_iter().filter_map(warning)));
    reply.value
}

fn open(text: &str) -> (Project, Vec<Diagnostic>) {
    let adjustments = Adjustments { capacity: capacity(), ..Adjustments::default() };
    Project::open(Source::new("fuzz.task", text), &mut |_, path| Err(format!("there is no {path}")), adjustments)
}
