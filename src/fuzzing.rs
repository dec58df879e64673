//! What the targets in `tests/fuzz/` call. Each function panics on a fault of ours, and on nothing else.
//!
//! It is built only for fuzzing and for its own test, so it is no part of the library.

use std::sync::Arc;

use crate::capacity::{Capacity, Quota};
use crate::diagnostic::{Diagnostic, Renderer, Source};
use crate::experiment::{Adjustments, EvaluationMethod, Project};
use crate::formats::{self, ReadOptions, json, saved, snapshot};
use crate::formatter::formatted;
use crate::interface::Observer;
use crate::model::{Model, World};
use crate::random::{Purpose, Stream};
use crate::syntax::parse_file;

const STEPS: usize = 8;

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

fn open(text: &str) -> (Project, Vec<Diagnostic>) {
    let adjustments = Adjustments { capacity: capacity(), ..Adjustments::default() };
    Project::open(Source::new("fuzz.task", text), &mut |_, path| Err(format!("there is no {path}")), adjustments)
}

pub fn parse(text: &str) {
    show(parse_file(&Source::new("fuzz.task", text)).1);
}

pub fn format(text: &str) {
    let source = Source::new("fuzz.task", text);
    match formatted(&source) {
        Ok(once) => assert_eq!(formatted(&Source::new("fuzz.task", &*once)).as_ref().ok(), Some(&once)),
        Err(errors) => assert!(errors.first().is_some_and(|error| error.code != "format"), "{errors:?}"),
    }
}

pub fn pomdp(text: &str) {
    let options = ReadOptions { first_observation: text.len() % 2 == 1, discount: None, capacity: capacity() };
    match formats::pomdp::read(&Source::new("fuzz.POMDP", text), options) {
        Ok(imported) => {
            exercise(&Model::imported("fuzz", &imported, None, Default::default()));
            show(imported.warnings);
        }
        Err(errors) => show(errors),
    }
}

pub fn compile(text: &str) {
    let (project, mut errors) = open(text);
    project.check_all(&mut errors);
    project.models().iter().take(2).for_each(|model| exercise(model));
    show(errors);
}

/// A graph must hold distributions, and a world must show only what its sensors can.
fn exercise(model: &Model) {
    let actions = model.interface.actions.len();
    if let Ok(flat) = model.flat() {
        let pomdp = &flat.pomdp;
        let is_one = |sum: f64| (sum - 1.0).abs() < 1e-6;
        for row in pomdp.transitions.iter().filter(|row| !row.is_empty()).chain([&pomdp.start[..]]) {
            assert!(is_one(row.iter().map(|outcome| outcome.probability).sum()), "{row:?}");
            assert!(row.iter().all(|outcome| outcome.reward.is_finite()));
        }
        assert!(pomdp.emissions.iter().all(|row| is_one(row.iter().map(|(_, chance)| chance).sum())));
    }
    let (mut world, mut observer) = (model.world(), Observer::new(&model.interface));
    let (mut stream, mut has_ended) = (Stream::new(0, Purpose::Search), true);
    for _ in 0..STEPS {
        let action = (!has_ended).then(|| model.interface.allowed(world.readings()).draw(actions, &mut stream));
        match if let Some(action) = action { world.step(action, &mut stream) } else { world.reset(&mut stream) } {
            Ok(step) => has_ended = step.terminal,
            Err(fault) => return show([*fault]),
        }
        world.state();
        for (reading, sensor) in world.observation(&mut observer).features().iter().zip(&model.interface.sensors) {
            let (least, most) = sensor.values.bounds();
            assert!((least..=most).contains(reading), "`{}` shows {reading}", sensor.name);
        }
    }
}

/// Loads an agent for the task of `tests/stored/`, and lets it act. Says whether it got that far.
pub fn agent(text: &str) -> bool {
    thread_local! {
        static PEEK: Arc<Model> = {
            let (project, _) = open(include_str!("../tests/stored/peek.task"));
            project.model(&project.first_task().expect("it has a task")).expect("it compiles")
        };
    }
    PEEK.with(|model| {
        let Ok(saved) = saved::read(text) else { return false };
        saved.interface.mismatch(&model.interface).is_none()
            && saved.trained_agent(&model.interface).is_ok_and(|mut trained_agent| {
                trained_agent
                    .evaluate(model, &EvaluationMethod { episodes: 3, ..Default::default() }, saved.seed, saved.steps)
                    .is_ok()
                    && trained_agent.record(model, 0, 1, STEPS).is_ok()
            })
    })
}

pub fn snapshot(text: &str) {
    if let Ok((_, report)) = snapshot::read(text) {
        assert_eq!(snapshot::read(&snapshot::write(report)).map(|(_, report)| report), Ok(report));
        snapshot::difference(report, "another report");
    }
}

/// Keeps the entry points working between one spell of fuzzing and the next.
#[test]
fn every_beginning_of_a_file_is_survived() {
    let task = include_str!("../tests/examples/doors.task");
    let samples = [
        (parse as fn(&str), task),
        (compile, task),
        (format, task),
        (pomdp, include_str!("../tests/pomdp/start_include.POMDP")),
        (snapshot, &snapshot::write("a report")),
    ];
    for (entry, text) in samples {
        text.char_indices().for_each(|(offset, _)| entry(&text[..offset]));
    }
    let saved = include_str!("../tests/stored/agents-1/q_learning-usual-returned_0.9000.agent");
    assert!(agent(saved) && !agent(&saved[..saved.len() / 2]));
}
