//! A loaded file, and one of its tasks.

use std::fmt;
use std::path::Path;

use super::error::{Diagnostic, Error, unpack};
use crate::api::{self, Input, LoadOptions, Origin};
use crate::diagnostic::Source;
use crate::system;

/// A `.task` or `.POMDP` file, with all that it uses. Clones share what has been built, and so may threads.
#[derive(Clone)]
pub struct Project {
    origin: Origin,
    warnings: Vec<Diagnostic>,
}

/// One task, with its parameters fixed. It is cheap to clone, and threads may share it.
#[derive(Clone)]
pub struct Task(pub(super) api::Task);

impl Project {
    /// Reads a file. Its extension gives its format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open(&Origin::Path(path.as_ref().to_owned(), LoadOptions::default()))
    }

    /// Reads text as if it were the file `name`, which gives its format and the folder that `use "path"` starts from.
    pub fn from_text(name: &str, text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self::open(&Origin::Text(Source::new(name, text), LoadOptions::default()))
    }

    fn open(origin: &Origin) -> Result<Self, Error> {
        let (loaded, warnings) = unpack(api::load(&system::host(), origin))?;
        Ok(Self { origin: Origin::Loaded(loaded), warnings })
    }

    /// What loading warned of.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Builds a task, named as in the language: `Tiger` or `Tiger(accuracy = 0.9)`.
    ///
    /// ```
    /// let project = hidden_state::Project::from_text("a.task", "task Dial(n = 2) { action turn(to in 1..n) {} }")?;
    /// assert_eq!(project.task("Dial(n = 3)")?.actions(), ["turn(1)", "turn(2)", "turn(3)"]);
    /// # Ok::<(), hidden_state::Error>(())
    /// ```
    pub fn task(&self, name: &str) -> Result<Task, Error> {
        self.build(Some(name))
    }

    /// Builds the file's first task, or the one model of a `.POMDP` file.
    pub fn first_task(&self) -> Result<Task, Error> {
        self.build(None)
    }

    fn build(&self, name: Option<&str>) -> Result<Task, Error> {
        unpack(api::task(&system::host(), &self.input(name))).map(|(task, _)| Task(task))
    }

    pub(super) fn input(&self, task: Option<&str>) -> Input {
        Input { origin: self.origin.clone(), task: task.map(str::to_owned) }
    }
}

impl Task {
    /// With its arguments, such as `Tiger(accuracy = 0.9)`.
    pub fn name(&self) -> &str {
        &self.0.model.name
    }

    /// The discount that its returns and values are defined by.
    pub fn discount(&self) -> f64 {
        self.0.model.interface.discount
    }

    /// The name of each action. [`World::step`](crate::World::step) takes a position in this list.
    pub fn actions(&self) -> Vec<&str> {
        self.0.model.interface.actions.iter().map(|action| &*action.name).collect()
    }

    /// The name of each sensor, in the order of an observation's values.
    pub fn sensors(&self) -> Vec<&str> {
        self.0.model.interface.own_sensors().iter().map(|sensor| &*sensor.name).collect()
    }
}

impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Project").finish_non_exhaustive()
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Task").field(&self.name()).finish()
    }
}
