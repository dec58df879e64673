//! Tasks, in the language and in the formats of other tools.

use super::{STEPS, capacity, open, show};
use crate::compile::compile as compile_task;
use crate::diagnostic::{Diagnostic, Source};
use crate::formats::{self, ModelFormat, ReadOptions, Reader};
use crate::formatter::formatted;
use crate::interface::Observer;
use crate::model::{Model, World, compare_with_interpreter};
use crate::random::{Purpose, Stream};
use crate::syntax::parse_file;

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

/// The task that a file becomes is our own work, so only its size may be wrong.
pub fn pomdpx(text: &str) -> bool {
    let source = Source::new("fuzz.pomdpx", text);
    let Reader::Translated(translate) = ModelFormat::for_reading(source.name()).reader else { unreachable!() };
    let options = ReadOptions { capacity: capacity(), ..ReadOptions::default() };
    let Ok(translation) = translate(&source, options).map_err(|error| show([error])) else { return false };
    show(translation.warnings);
    let (project, mut errors) = open(&translation.text);
    project.check_all(&mut errors);
    // Rewards that are each finite may still overflow as they are added up.
    let is_ours = |error: &&Diagnostic| error.is_error() && !["too-large", "fault"].contains(&error.code);
    assert!(!errors.iter().any(|error| is_ours(&error)), "{errors:?} in {}", translation.text);
    project.models().first().inspect(|model| exercise(model)).is_some()
}

/// Holds the machine code of a file's first task to the interpreter, whether or not the task could be listed.
pub fn native(text: &str) -> bool {
    let (project, errors) = open(text);
    let first = project.first_task().ok().filter(|_| !errors.iter().any(Diagnostic::is_error));
    let program = first.and_then(|task| compile_task(&project.library, &project.call(&task).ok()?).ok());
    program.is_some_and(|program| compare_with_interpreter(&program, 5000, 5 * STEPS, text).is_some())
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
        model.cells(&world.state());
        for (reading, sensor) in world.observation(&mut observer).features().iter().zip(&model.interface.sensors) {
            let (least, most) = sensor.values.bounds();
            assert!((least..=most).contains(reading), "`{}` shows {reading}", sensor.name);
        }
    }
}
