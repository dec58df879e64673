//! An agent that is not ours: a Python program supplies it, or a file gives its curves. A recipe stores this.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Algorithm, Build, Requirements};
use crate::compile::{EXTERNAL, Setting, SettingValue, Value};
use crate::diagnostic::{Diagnostic, Fallible};

/// For `explain` and the editor. Each agent that is declared with it gets an algorithm of its own.
pub(crate) static DECLARATION: Algorithm = Algorithm {
    name: Cow::Borrowed(EXTERNAL),
    summary: "declares an agent that Python supplies, or whose curves a file gives",
    explanation: "After `agent Mine = external(rate = 0.1)`, experiments can name `Mine` and sweep its settings. Run them with \
        `hidden_state.run(file, agents=[Mine])`, where the settings are the keyword arguments of the class `Mine`. Or pass \
        `--curves` a file that has rows for `Mine`.",
    hyperparameters: &[],
    directives: &[],
    requirements: Requirements::NONE,
    build: Build::External(None),
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct External {
    pub(crate) name: String,
    /// The settings that it takes. `None` is any.
    pub(crate) keywords: Option<Vec<String>>,
    pub(crate) source: ExternalSource,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ExternalSource {
    /// With a digest of its code, so that runs of two versions are not mixed.
    Python(String),
    Curves {
        file: String,
        rows: Vec<CurveRow>,
    },
    /// It is declared, and nothing has supplied it.
    Missing,
}

/// One evaluation that was made elsewhere.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CurveRow {
    pub line: usize,
    /// Each of the columns `experiment`, `task` and `sweep_…` that the file has and the row fills.
    pub keys: IndexMap<String, String>,
    pub seed: u64,
    pub steps: u64,
    pub mean_return: f64,
}

impl External {
    pub fn python(name: String, keywords: Option<Vec<String>>, digest: String) -> Self {
        Self { name, keywords, source: ExternalSource::Python(digest) }
    }

    pub(crate) fn missing(name: &str) -> Self {
        Self { name: name.to_owned(), keywords: None, source: ExternalSource::Missing }
    }

    pub(crate) fn algorithm(self) -> Algorithm {
        Algorithm::unlisted(self.name.clone(), Build::External(Some(Arc::new(self))))
    }

    pub(crate) fn is_python(&self) -> bool {
        matches!(self.source, ExternalSource::Python(_))
    }

    pub(super) fn takes(&self, setting: &str) -> bool {
        self.keywords.as_ref().is_none_or(|keywords| keywords.iter().any(|keyword| keyword == setting))
    }

    /// A bare word stands for itself.
    pub(super) fn value(setting: &Setting) -> Result<Value, Diagnostic> {
        match &setting.value {
            SettingValue::Constant(value) => Ok(value.clone()),
            SettingValue::Form(word, arguments) if arguments.is_empty() => Ok(Value::symbol(word.text.clone())),
            _ => {
                let message = "a setting of an external agent is a constant or a word, and is not called `policy`";
                Err(Diagnostic::error("setting", message).at(&setting.span))
            }
        }
    }
}

/// An agent that runs its own loop of training, in worlds that it has been lent.
pub(crate) trait OwnLoop {
    /// Lets it go on until it has taken so many steps, or finished so many episodes, in all.
    fn advance(&mut self, steps: u64, episodes: u64) -> Fallible<LoopProgress>;
}

#[derive(Default)]
pub struct LoopProgress {
    /// How often it has taken each action.
    pub taken: Vec<u64>,
    /// The return of each episode that has ended since it was last asked, and whether that ran out of steps.
    pub episodes: Vec<(f64, bool)>,
    /// In all.
    pub cpu_seconds: f64,
    pub has_policy: bool,
    pub has_returned: bool,
}
